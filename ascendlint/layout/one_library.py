"""Whether the host code of two macro structs is surely linked into one library."""

import os
import re
from collections.abc import Iterator

from ascendlint.layout.namesakes import registered_operators
from ascendlint.layout.records import Struct
from ascendlint.project import Project
from ascendlint.project.leftovers import why_left_over
from ascendlint.project.places import is_header, parent, side_folder

_CMAKE = "CMakeLists.txt"
# As the SDK's project template writes it: the folder's sources make a whole tiling library.
_OWN_LIBRARY = re.compile(r"\b(?:add_library\s*\(\s*cust_optiling\s+SHARED|npu_op_library\s*\()")


def are_versions(project: Project, first: Struct, second: Struct) -> bool:
    """Two folders that define one operator cannot be built together."""
    one, other = (project.folder_of(each.place.path) for each in (first, second))
    return one != other and not _defined(project, one).isdisjoint(_defined(project, other))


def why_maybe_apart(project: Project, first: Struct, second: Struct) -> Iterator[str]:
    """For two structs that no folder's name and no `#if` keeps apart."""
    paths = first.place.path, second.place.path
    folders = [project.folder_of(path) for path in paths]
    for path, folder in zip(paths, folders, strict=True):
        if reason := why_left_over(project.operator(folder), path):
            yield reason
        elif _is_left_over(project, path):
            yield f"no source file includes `{os.path.basename(path)}`"
    if folders[0] == folders[1]:
        return
    defined = [_defined(project, folder) for folder in folders]
    one, other = (registered_operators(project, path) for path in paths)
    if not all(defined) and not one.isdisjoint(other):
        yield f"both are registered for `{min(one & other)}`, so they may be versions of it"
    for side in filter(None, map(side_folder, paths)):
        if _OWN_LIBRARY.search(_cmake_in(project, side)):
            yield f"the `{_CMAKE}` beside one of them makes a library of its own"
    top = project.build_of(paths[0]).project
    if top in folders and side_folder(paths[folders.index(top)]):
        yield "one of them lies in a subfolder of the other's project"
    # Loose host files side by side are taken for parts of one tree.
    are_parts = not any(defined) and parent(folders[0]) == parent(folders[1])
    if not are_parts and not _cmake_in(project, top):
        yield f"no `{_CMAKE}` at the top of their project builds the two together"


def _defined(project: Project, folder: str) -> set[str]:
    return {definition.type for definition in project.operator(folder).definitions}


def _cmake_in(project: Project, folder: str) -> str:
    return project.file(os.path.join(folder, _CMAKE)).source.text


def _is_left_over(project: Project, path: str) -> bool:
    """A header that nothing compiles, beside sources that have another struct."""
    if not all(map(is_header, project.roots_of(path))):
        return False
    files = project.operator(project.folder_of(path)).files
    others = (each for each in files if project.surveys[each].macro_structs)
    return any(not is_header(root) for each in others for root in project.roots_of(each))
