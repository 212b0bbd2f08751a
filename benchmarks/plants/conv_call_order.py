"""Deletes all of an operator's calls of one method of its backprop objects."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import code_by_path

from ascendlint.project import Operator

METHODS = ("Init", "SetOutBackprop", "SetGradOutput", "SetWeight", "SetFmap", "GetTensorC")
RECEIVER = re.compile(r"(\w+)\.Set(?:OutBackprop|GradOutput)\(")


def plants(operator: Operator) -> Iterator[Plant]:
    codes = code_by_path(operator)
    for name in sorted({name for code in codes.values() for name in RECEIVER.findall(code)}):
        for method in METHODS:
            call = re.compile(rf"(?:this->)?\b{name}\.{method}\s*\([^;]*(?=;)")
            plant = [Change(p, *found.span()) for p in codes for found in call.finditer(codes[p])]
            if plant:
                yield plant
