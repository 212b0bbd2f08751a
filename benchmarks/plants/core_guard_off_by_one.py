"""Turns `>=` into `>` in an `if` that sends the cores from some count upward home."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

GUARD = re.compile(
    r"if\s*\([^;{}]*?(?:GetBlockIdx\(\)|\b(?:cur)?(?:block|core)_?idx?_?)\)?\s*>(=)"
    r"[\w\s.>:_-]+\)\s*{?\s*return\b",
    re.IGNORECASE,
)


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        if "op_kernel" in path:
            for found in GUARD.finditer(operator.project.file(path).code):
                yield [Change(path, *found.span(1))]
