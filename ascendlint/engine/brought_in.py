"""The operators that the given paths bring in: an edit to one file can break any other."""

import os
from collections.abc import Collection, Container, Iterable, Iterator, Sequence

from ascendlint.closure import closure
from ascendlint.patterns import is_within
from ascendlint.project import Operator, Project
from ascendlint.project.cmake import CMAKE_FILES
from ascendlint.project.launches import kernels_launched_by
from ascendlint.project.places import is_header, side_folder

# By the operator's folder: the files for which its findings and skips are reported.
BroughtIn = dict[str, Container[str]]


def sources_in(project: Project, paths: Sequence[str]) -> list[str]:
    """A file that the project knows only through a link may be given by its own name."""
    named, folders = set(paths), tuple(os.path.join(p, "") for p in paths if os.path.isdir(p))
    own = project.surveys.unnoted
    real = ((path, project.links.resolved(path)) for path in own if project.links.targets)
    lent = [
        p for p, name in real if name not in own and (name in named or name.startswith(folders))
    ]
    return [path for path in own if path in named or path.startswith(folders)] + lent


def whole_operators(project: Project, files: Iterable[str]) -> BroughtIn:
    return dict.fromkeys(map(project.folder_of, files), project.surveys.unnoted)


def brought_in(project: Project, paths: Sequence[str], sources: Collection[str]) -> BroughtIn:
    """`sources` are those that lie in the given paths."""
    whole = tuple(os.path.join(p, "") for p in paths if _holds_an_operator(project, p, sources))
    named = set(paths)
    parts = [path for path in sources if path in named or not path.startswith(whole)]
    users = {*sources, *_users_of(project, parts), *kernels_configured_by(project, paths)}
    return {
        folder: _files_that_count(project.operator(folder), users)
        for folder in set(map(project.folder_of, users))
    }


def _users_of(project: Project, paths: Collection[str]) -> list[str]:
    """The files under each name, those that they are compiled into, and the kernels launched."""
    found = closure(paths, lambda path: [*project.links.names(path), *project.compiled_into(path)])
    own = [path for path in found if path in project.surveys.unnoted]
    return [*own, *(kernel for path in own for kernel in kernels_launched_by(project, path))]


def kernels_configured_by(project: Project, paths: Collection[str]) -> Iterator[str]:
    """The kernel files that may take their chip from one of these files."""
    folders = tuple(
        os.path.dirname(p) + os.sep for p in paths if os.path.basename(p) in CMAKE_FILES
    )
    if folders:
        for path in project.surveys:
            if path.startswith(folders) and project.surveys.has_entry(path):
                definitions = project.operator(project.folder_of(path)).definitions_of(path)
                if not any(definition.configs for definition in definitions):
                    yield path


def _holds_an_operator(project: Project, folder: str, sources: Collection[str]) -> bool:
    """Who names such a folder asks about its operators, not about those that borrow from them."""
    return os.path.isdir(folder) and any(
        is_within(project.folder_of(path), folder)
        for path in sources
        if is_within(path, folder) and project.surveys[path].has_entry
    )


def _files_that_count(operator: Operator, users: set[str]) -> Container[str]:
    """A plain folder may hold many kernels that have nothing to do with each other."""
    everything = operator.project.surveys.unnoted
    if users.issuperset(operator.files) or any(map(side_folder, operator.files)):
        return everything
    related = _built_with(operator, users.intersection(operator.files))
    return everything if related.issuperset(operator.files) else related.intersection(everything)


def _built_with(operator: Operator, files: set[str]) -> set[str]:
    """The files, their hosts or their kernels, and what all those include."""
    surveys, found = operator.project.surveys, set(files)
    has_host_code = any(not is_header(path) and not surveys.has_entry(path) for path in files)
    for kernel in filter(surveys.has_entry, operator.files):
        if kernel in files or has_host_code or operator.host_files:
            both = {kernel, *operator.host_files, *operator.launching_files(kernel)}
            found |= set() if both.isdisjoint(files) else both
    if not found.isdisjoint(operator.host_files):
        found.update(operator.host_files)
    return set(closure(found, operator.project.includes.included))
