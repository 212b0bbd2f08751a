"""Deletes the only statement that sets a field whose name a kernel file reads."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import code_by_path

from ascendlint.project import Operator

_STORE = re.compile(
    r"^[ \t]*\w*[tT]iling\w*(?:\.|->)(?:\w+\.)*(?:set_(\w+)\(|(\w+) = )[^;]*;", re.MULTILINE
)


def plants(operator: Operator) -> Iterator[Plant]:
    codes = code_by_path(operator)
    kernel = " ".join(code for path, code in codes.items() if "/op_kernel/" in path)
    host = " ".join(codes[path] for path in operator.host_files)
    for path in operator.host_files:
        for store in _STORE.finditer(codes[path]):
            name = store[1] or store[2]
            setting = rf"\bset_{name}\(" if store[1] else rf"[.>]{name} [-+*/]?= "
            is_read = re.search(rf"[tT]iling\w*(?:\.|->)(?:\w+\.)*{name}\b", kernel)
            is_declared = re.search(rf"(?:_t|float),? {name}\s*[);=]", host + kernel)
            if is_read and is_declared and len(re.findall(setting, host)) == 1:
                yield [Change(path, store.start(), store.end(), ";")]
