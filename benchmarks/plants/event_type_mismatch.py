"""Changes the event of one `FetchEventID` or `AllocEventID`."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

EVENT = re.compile(r"\b(?:Fetch|Alloc)EventID\s*[<(]\s*(?:AscendC::)?HardEvent::(\w+)")


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        for event in EVENT.finditer(operator.project.file(path).code):
            other = "MTE3_V" if event[1] == "V_MTE2" else "V_MTE2"
            yield [Change(path, *event.span(1), other)]
