"""Moves every `MatmulType` to VECIN in ND, in an operator that iterates asynchronously."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import code_by_path

from ascendlint.project import Operator

PLACE = re.compile(r"MatmulType\s*<([^,;]*,[^,;]*),")
PLANTED = "TPosition::VECIN, CubeFormat::ND"


def plants(operator: Operator) -> Iterator[Plant]:
    codes = code_by_path(operator)
    places = [(path, found) for path, code in codes.items() for found in PLACE.finditer(code)]
    has_it = any("VECIN" in found[1] and "ND" in found[1] for _, found in places)
    if places and not has_it and any("Iterate<false>" in code for code in codes.values()):
        yield [Change(path, *found.span(1), PLANTED) for path, found in places]
