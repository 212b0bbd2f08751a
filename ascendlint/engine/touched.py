"""Narrows a run to the operators that a change touches."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from ascendlint.closure import closure
from ascendlint.engine.brought_in import kernels_configured_by, whole_operators
from ascendlint.engine.targets import Target
from ascendlint.project import Project
from ascendlint.project.folder import is_source
from ascendlint.project.launches import kernels_launched_by
from ascendlint.project.survey import survey


def narrowed(targets: Iterable[Target], changed: Collection[str]) -> list[Target]:
    """Whole operators stay: a deleted line can break one in another file."""
    kept = []
    for target in targets:
        project = target.project
        touched = _touched_folders(project, changed)
        reported = frozenset(p for p in target.reported if project.folder_of(p) in touched)
        brought_in = whole_operators(project, reported)
        brought_in |= {k: files for k, files in target.brought_in.items() if k in touched}
        unreadable = tuple(s for s in target.unreadable if project.folder_of(s.path) in touched)
        kept.append(
            replace(target, reported=reported, brought_in=brought_in, unreadable=unreadable)
        )
    return kept


def _touched_folders(project: Project, changed: Collection[str]) -> set[str]:
    """Includes are followed forwards, since they may lead through files of other projects."""
    own, includes = project.surveys.unnoted, project.includes
    # Who included a deleted header shows only with the header put back.
    deleted = {path: survey("") for path in changed if not os.path.lexists(path)}
    before = project.includes_among(own | deleted)
    orphans = [includer for path in deleted for includer in before.includers(path)]
    users = defaultdict(list)
    read = closure(own, includes.included)
    for path in read:
        for included in includes.included(path):
            users[included].append(path)

    is_changed = _Changes(changed)
    edited = [
        path
        for path in read
        if is_changed(path)
        or is_changed(project.links.resolved(path) if path in own else os.path.realpath(path))
    ]
    affected = closure([*edited, *orphans], users.__getitem__)
    lost = [name for path in filter(is_source, deleted) for name in project.links.names(path)]
    broken = [link for link in project.links.targets if is_source(link) and is_changed(link)]
    launched = [kernel for path in affected for kernel in kernels_launched_by(project, path)]
    sources = [*filter(own.__contains__, affected), *launched, *lost, *broken]
    return set(map(project.folder_of, [*sources, *kernels_configured_by(project, changed)]))


class _Changes:
    """A submodule, or a link to a folder, stands for all that it holds."""

    def __init__(self, changed: Collection[str]) -> None:
        folders = {os.path.dirname(path) for path in changed}
        real = {folder: os.path.realpath(folder) for folder in folders}
        self._paths = {*changed, *(real[f] + os.sep + n for f, n in map(os.path.split, changed))}
        wholes = [path for path in self._paths if os.path.isdir(path)]
        self._folders = tuple(path + os.sep for path in (*wholes, *map(os.path.realpath, wholes)))

    def __call__(self, path: str) -> bool:
        return path in self._paths or path.startswith(self._folders)
