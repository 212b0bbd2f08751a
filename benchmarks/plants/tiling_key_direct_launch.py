"""Makes a direct-launch project of an operator: adds a launch, and drops `OP_ADD`."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import kernel_paths

from ascendlint.project import Operator


def plants(operator: Operator) -> Iterator[Plant]:
    file = operator.project.file
    added = [(p, call) for p in operator.host_files for call in file(p).invocations("OP_ADD")]
    unregister = [Change(path, call.start, call.end) for path, call in added]
    for path in kernel_paths(operator):
        code = file(path).code
        entry = re.search(r"__global__[\w\s]*\bvoid\s+(\w+)", code)
        if entry and "TILING_KEY_IS" in code:
            launch = f"\nvoid Launch(void *s) {{ {entry[1]}<<<8, nullptr, s>>>(); }}\n"
            yield [Change(path, len(code), len(code), launch), *unregister]
