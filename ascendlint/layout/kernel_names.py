"""Whether the kernel has a type name too, since a field's type is pasted into it as spelled."""

import re

from ascendlint.closure import closure
from ascendlint.project import Operator
from ascendlint.syntax.declarations import Alias


def kernel_declares(operator: Operator, name: str) -> bool:
    """As an alias or a macro, in the operator's kernel files or what they include, or by `-D`."""
    project = operator.project
    if name in dict(project.options.defines):
        return True
    word = re.compile(rf"\b{re.escape(name)}\b")
    files = map(project.file, closure(operator.kernel_files, project.includes.included))
    return any(
        any(each.keyword == "define" and word.match(each.text) for each in file.directives)
        or any(isinstance(each, Alias) and each.name == name for each in file.outline.declarations)
        for file in files
        if word.search(file.source.text)
    )
