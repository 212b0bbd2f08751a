"""Gives an `else if` the key of the branch before it."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import kernel_paths

from ascendlint.project import Operator

PAIR = re.compile(
    r"if\s*\(TILING_KEY_IS\((\w+)\)\)\s*\{[^{}]*\}\s*else if\s*\(TILING_KEY_IS\((\w+)\)"
)


def plants(operator: Operator) -> Iterator[Plant]:
    for path in kernel_paths(operator):
        code = operator.project.file(path).code
        for pair in PAIR.finditer(code):
            yield [Change(path, *pair.span(2), pair[1])]
