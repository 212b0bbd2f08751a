"""Puts `int64_t` into the `sizeof` of a copy's length, in an operator with no 64-bit tensor."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import code_by_path

from ascendlint.project import Operator

LENGTH = re.compile(
    r"(?:DataCopyExtParams\s+\w+\s*=?\s*{[^,;]*,|\.blockLen\s*=)[^,;/]*\*\s*sizeof\((\w+)\)"
)


def plants(operator: Operator) -> Iterator[Plant]:
    codes = code_by_path(operator)
    if not any(re.search("DT_U?INT64|DT_DOUBLE", code) for code in codes.values()):
        for path, code in codes.items():
            if "op_kernel" in path and not operator.project.unit_test_folder(path):
                for found in LENGTH.finditer(code):
                    if "64" not in found[1]:
                        yield [Change(path, *found.span(1), "int64_t")]
