"""Deletes the registration of a default or a nested struct, or turns a key expression to prose."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator


def plants(operator: Operator) -> Iterator[Plant]:
    for file in map(operator.project.file, shipped_paths(operator)):
        for call in file.invocations("REGISTER_TILING_DATA_CLASS"):
            if not re.search(r"_\d+$", call.arguments[0].text):
                yield [Change(file.path, call.start, call.end)]
        for call in file.invocations("REGISTER_TILING_FOR_TILINGKEY")[:1]:
            text = call.arguments[0]
            yield [Change(file.path, text.start, text.end, '"the large shapes"')]
