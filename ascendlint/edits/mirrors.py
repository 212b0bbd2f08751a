"""Kernel code that relies on a macro struct's offsets, and would not follow a new order."""

import re

from ascendlint.closure import closure
from ascendlint.layout import Struct
from ascendlint.layout.sides import in_kernel_folder
from ascendlint.project import Operator, Project
from ascendlint.syntax.declarations import Class, Function, Variable
from ascendlint.syntax.file import SourceFile

_CAST_OF_TILING = re.compile(r"__gm__\s+(?:const\s+)?([\w:]+)\s*\*\s*[>)][\s(]*\w*(?i:tiling)")


def is_read_by_hand(operator: Operator, struct: Struct) -> bool:
    """Through a C++ struct written to match it, or by casting the address of the tiling data."""
    project = operator.project
    kernels = [
        path
        for user in project.operators_around([struct.place.path])
        for path in user.files
        if in_kernel_folder(path) or project.surveys[path].has_entry
        if not project.unit_test_folder(path)
    ]
    files = map(project.file, closure(kernels, project.includes.included))
    return any(_casts_tiling(project, file) or _mirrors(file, struct) for file in files)


def _casts_tiling(project: Project, file: SourceFile) -> bool:
    """The class that the build generates from a macro struct follows it, so that cast is fine."""
    types = _CAST_OF_TILING.findall(file.code)
    return any(not project.files_defining(type.rpartition("::")[2]) for type in types)


def _mirrors(file: SourceFile, struct: Struct) -> bool:
    """By its name; or it is plain data, and has most of the struct's fields."""
    names = {field.name.rstrip("_") for field in struct.fields}

    def are_most(found: set[str]) -> bool:
        return 2 * len(found & names) > len(names)

    text = file.source.text
    if struct.name not in text and not are_most({name for name in names if name in text}):
        return False  # and the file need not be parsed
    for each in file.declarations:
        if isinstance(each, Class):
            data = {m.name.rstrip("_") for m in each.members if isinstance(m, Variable)}
            has_methods = any(isinstance(member, Function) for member in each.members)
            if data and (each.name == struct.name or (are_most(data) and not has_methods)):
                return True
    return False
