"""Narrows a run to the operators that a change touches."""

import os
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from ascendlint.closure import closure
from ascendlint.engine.targets import Target
from ascendlint.project import Project
from ascendlint.project.folder import is_source
from ascendlint.project.survey import survey


def narrowed(targets: Iterable[Target], changed: Collection[str]) -> list[Target]:
    """Whole operators stay: a deleted line can break one in another file."""
    folders = tuple(os.path.join(path, "") for path in changed if os.path.isdir(path))
    kept = []
    for target in targets:
        project = target.project
        in_submodules = [path for path in project.surveys if path.startswith(folders)]
        touched = _touched_folders(project, [*changed, *in_submodules])
        reported = frozenset(p for p in target.reported if project.folder_of(p) in touched)
        unreadable = tuple(s for s in target.unreadable if project.folder_of(s.path) in touched)
        kept.append(replace(target, reported=reported, unreadable=unreadable))
    return kept


def _touched_folders(project: Project, changed: Collection[str]) -> set[str]:
    # Who included a deleted header shows only with the header put back.
    deleted = {path: survey("") for path in changed if not os.path.lexists(path)}
    before = project.includes_among({**project.surveys, **deleted})
    orphans = [includer for path in deleted for includer in before.includers(path)]
    affected = closure([*changed, *orphans], project.includes.includers)
    return {project.folder_of(path) for path in affected if is_source(path)}
