"""Gives two neighbouring buffers of the vector core 130 KiB each: one fits, and both do not."""

import re
from collections.abc import Iterator
from itertools import pairwise

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

NEXT_STATEMENT = re.compile(r";\s*[\w.>-]*")


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        file = operator.project.file(path)
        is_plain = not re.search(r"Position::(?:[AB][12]|CO1|TSCM)|TBufPool", file.code)
        if "op_kernel" in path and is_plain:
            for one, other in pairwise(file.invocations("InitBuffer")):
                if NEXT_STATEMENT.fullmatch(file.code, one.end, other.start):
                    lengths = (call.arguments[-1] for call in (one, other))
                    yield [Change(path, each.start, each.end, "130 * 1024") for each in lengths]
