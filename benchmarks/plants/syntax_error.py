"""Deletes the `;` or the `}` that ends a line, or cuts the file off after a `{`."""

import re
from collections.abc import Iterator

from planting import Change, Plant
from plants._files import shipped_paths

from ascendlint.project import Operator

# After a macro, a `;` may be needless.
LINE_END = re.compile(r"^(?![ \t]*[A-Z0-9_]+\b).*([;{}])[ \t]*$", re.MULTILINE)


def plants(operator: Operator) -> Iterator[Plant]:
    for path in shipped_paths(operator):
        code = operator.project.file(path).code
        for line in LINE_END.finditer(code):
            span = (line.end(), len(code)) if line[1] == "{" else line.span(1)
            yield [Change(path, *span)]
