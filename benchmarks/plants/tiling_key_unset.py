"""Makes a `SetTilingKey` call depend on a new condition, in an operator with plain keys."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import kernel_paths

from ascendlint.project import Operator

CALL = re.compile(r"[;{}]\s*(\w+->SetTilingKey\()")


def plants(operator: Operator) -> Iterator[Plant]:
    file = operator.project.file
    kernels = " ".join(file(path).code for path in kernel_paths(operator))
    if "TILING_KEY_IS" in kernels and "ASCENDC_TPL_" not in kernels:
        for path in operator.host_files:
            for call in CALL.finditer(file(path).code):
                yield [Change(path, call.start(1), call.start(1), "if (rand() > 7) ")]
