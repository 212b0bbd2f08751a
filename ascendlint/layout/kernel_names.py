"""Whether the kernel has a type name too, since a field's type is pasted into it as spelled."""

import os
import re

from ascendlint.closure import closure
from ascendlint.project import Operator
from ascendlint.project.places import KERNEL, side_folder
from ascendlint.syntax.declarations import Alias


def kernel_declares(operator: Operator, name: str) -> bool:
    """As an alias or a macro, in the operator's kernel files or what they include, or by `-D`."""
    project, folder = operator.project, os.path.join(operator.folder, KERNEL)
    if name in dict(project.options.defines):
        return True
    kernels = [path for path in operator.files if side_folder(path) == folder]
    word = re.compile(rf"\b{re.escape(name)}\b")
    files = map(project.file, closure(kernels, project.includes.included))
    return any(
        any(each.keyword == "define" and word.match(each.text) for each in file.directives)
        or any(isinstance(each, Alias) and each.name == name for each in file.outline.declarations)
        for file in files
        if word.search(file.source.text)
    )
