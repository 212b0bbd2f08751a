"""Macro structs of one name: which can meet in a binary, whose they are, and who nests them."""

import re

from ascendlint.closure import closure
from ascendlint.layout.macro_structs import macro_structs
from ascendlint.layout.records import Field, Form, Struct
from ascendlint.layout.registrations import Registration, sent_structs
from ascendlint.project import Operator, Project, sdk
from ascendlint.project.places import folders
from ascendlint.source import Place
from ascendlint.syntax.arms import Arm, exclusive


def namesakes(operator: Operator, name: str) -> list[Struct]:
    """Every macro struct of this name in the project."""
    paths = operator.project.files_defining(name)
    return [struct for path in paths for struct in macro_structs(operator, path, name)]


def built_together(
    project: Project, first: Struct | Registration, second: Struct | Registration
) -> bool:
    if second.place.path in project.links.names(first.place.path)[1:]:  # it is one file
        return False
    if project.build_of(first.place.path) != project.build_of(second.place.path):
        return False
    return not exclusive(_arms(project, first.place), _arms(project, second.place))


def _arms(project: Project, place: Place) -> list[Arm]:
    file = project.file(place.path)
    return file.arms_at(file.source.offset(place.line, place.column))


def first_difference(first: Struct, second: Struct) -> tuple[Field | None, Field | None] | None:
    """The first fields that are not the same; None for identical copies."""
    for index in range(max(len(first.fields), len(second.fields))):
        one, other = (s.fields[index] if index < len(s.fields) else None for s in (first, second))
        if not one or not other or not _same_field(one, other):
            return one, other
    return None


def _same_field(one: Field, other: Field) -> bool:
    if (one.name, one.type.name, one.form) != (other.name, other.type.name, other.form):
        return False
    if one.type.size is None or other.type.size is None:
        return one.dimensions == other.dimensions
    return one.type.size == other.type.size


def of_one_operator(project: Project, first: Struct, second: Struct) -> bool:
    """Whether two structs are alternatives within an operator. A folder may hold many of those."""
    one, other = first.place.path, second.place.path
    if project.folder_of(one) != project.folder_of(other):
        return False
    if one == other:
        return _arms(project, first.place) != _arms(project, second.place)
    owners, other_owners = registered_operators(project, one), registered_operators(project, other)
    if owners and other_owners:
        return not owners.isdisjoint(other_owners)
    return len({d.type for d in project.operator(project.folder_of(one)).definitions}) == 1


def registered_operators(project: Project, path: str) -> set[str]:
    """The operators that a file registers tiling data for."""
    return {re.sub(r"_\d+$", "", name) for name, _ in sent_structs(project.file(path))}


def nesters(operator: Operator, struct: Struct) -> list[tuple[Struct, Field]]:
    """Each macro struct that has this one as a field."""
    paths = closure([struct.place.path], operator.project.compiled_into)
    return [
        (outer, field)
        for path in sorted(paths)
        for outer in macro_structs(operator, path)
        for field in outer.fields
        if field.form is Form.STRUCT and field.type.declared in (struct.place, None)
        if field.type.name == struct.name
    ]


def stands_for_sdk(project: Project, struct: Struct) -> bool:
    """Whether it lies in a copy of the SDK's headers, or in a unit test's stub of them."""
    path = struct.place.path
    names = folders(path, project.root)
    in_copy = any(sdk.HEADER.match("/".join(names[index:]) + "/") for index in range(len(names)))
    return in_copy or project.unit_test_folder(path) is not None
