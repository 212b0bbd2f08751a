"""Makes one branch of a kernel read the struct that another branch reads."""

from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator


def plants(operator: Operator) -> Iterator[Plant]:
    for file in map(operator.project.file, shipped_paths(operator)):
        types = [call.arguments[0] for call in file.invocations("GET_TILING_DATA_WITH_STRUCT")]
        for type in types:
            if other := next((each.text for each in types if each.text != type.text), None):
                yield [Change(file.path, type.start, type.end, other)]
