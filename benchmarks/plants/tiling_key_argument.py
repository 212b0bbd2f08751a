"""Puts the argument of a key test in parentheses."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import kernel_paths

from ascendlint.project import Operator


def plants(operator: Operator) -> Iterator[Plant]:
    for path in kernel_paths(operator):
        code = operator.project.file(path).code
        for test in re.finditer(r"TILING_KEY_IS\((\w+)\)", code):
            yield [Change(path, *test.span(1), f"({test[1]})")]
