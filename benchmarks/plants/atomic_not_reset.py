"""Deletes one `SetAtomicNone` or `DisableDmaAtomic` statement."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

OPERATORS = 50

RESET = re.compile(
    r"(?<=[;{})])\s*((?:AscendC::)?(?:SetAtomicNone|DisableDmaAtomic)\s*\(\s*\))\s*;"
)


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        for statement in RESET.finditer(operator.project.file(path).code):
            yield [Change(path, *statement.span(1))]
