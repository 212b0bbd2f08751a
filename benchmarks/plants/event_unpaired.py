"""Deletes one `SetFlag` statement."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

OPERATORS = 70

SET = re.compile(r"(?<=[;{})])\s*((?:AscendC::)?SetFlag\s*<[^;{}]*\))\s*;")


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        for statement in SET.finditer(operator.project.file(path).code):
            yield [Change(path, *statement.span(1))]
