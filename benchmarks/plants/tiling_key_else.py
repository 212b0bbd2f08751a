"""Turns the last `else if (TILING_KEY_IS(n))` of a file into a bare `else`."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import kernel_paths

from ascendlint.project import Operator

BRANCH = re.compile(r"else(\s+if\s*\(\s*TILING_KEY_IS\(\w+\)\s*\))\s*\{[^{}]*\}(?!\s*else)")


def plants(operator: Operator) -> Iterator[Plant]:
    for path in kernel_paths(operator):
        code = operator.project.file(path).code
        for last in list(BRANCH.finditer(code))[-1:]:
            yield [Change(path, *last.span(1))]
