"""Narrows both factors of a product with a tiling field, in the address of a `SetGlobalBuffer`."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

PRODUCT = re.compile(
    r"SetGlobalBuffer\([^;,]*\+\s*([a-z]\w*)\s*\*\s*(\w*iling\w*(?:\.|->)\w+)\s*[,)]"
)


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        if "op_kernel" in path:
            for found in PRODUCT.finditer(operator.project.file(path).code):
                yield [Change(path, *found.span(i), f"(uint32_t){found[i]}") for i in (1, 2)]
