"""Selects an undeclared value, renames a declared parameter, or adds a value to a host call."""

from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

OPERATORS = 45


def plants(operator: Operator) -> Iterator[Plant]:
    for file in map(operator.project.file, shipped_paths(operator)):
        for call in file.invocations("ASCENDC_TPL_(?:UINT|BOOL|DTYPE)_SEL")[:1]:
            yield [Change(file.path, call.end - 1, call.end - 1, ", 201")]
        for call in file.invocations("ASCENDC_TPL_(?:UINT|BOOL|DTYPE)_DECL")[:1]:
            name = call.arguments[0]
            yield [Change(file.path, name.end, name.end, "_2")]
        for call in file.invocations("GET_TPL_TILING_KEY|ASCENDC_TPL_SEL_PARAM")[:1]:
            last = call.arguments[-1]
            yield [Change(file.path, last.start, last.start, "0, ")]
