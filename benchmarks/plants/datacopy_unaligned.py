"""Makes 101 the count of a `DataCopy`."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

COUNT = re.compile(r"(?!.*(?:param|{)).*(?:len|num|count|size)", re.IGNORECASE | re.DOTALL)


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        if "op_kernel" in path:
            for call in operator.project.file(path).invocations("DataCopy"):
                if len(call.arguments) == 3 and COUNT.match((count := call.arguments[2]).text):
                    yield [Change(path, count.start, count.end, "101")]
