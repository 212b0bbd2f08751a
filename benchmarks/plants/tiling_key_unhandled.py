"""Gives a kernel's branch another key, so that the host's key is no longer built."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import kernel_paths

from ascendlint.project import Operator


def plants(operator: Operator) -> Iterator[Plant]:
    if not any("TilingKey" in operator.project.file(p).code for p in operator.host_files):
        return
    for path in kernel_paths(operator):
        code = operator.project.file(path).code
        for test in re.finditer(r"TILING_KEY_IS\((\w+)\)", code):
            if code.count(test[0]) == 1:
                yield [Change(path, *test.span(1), "987654")]
