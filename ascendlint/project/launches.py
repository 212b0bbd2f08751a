"""Kernels that host code launches by name, with no operator registration."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import msgspec

from ascendlint.closure import closure
from ascendlint.finding import Unresolved
from ascendlint.project.ledger import Surveys
from ascendlint.project.macro_calls import with_wrappers
from ascendlint.project.places import parent
from ascendlint.project.survey import LAUNCH, LAUNCH_SIGNS
from ascendlint.source import Place
from ascendlint.syntax.file import SourceFile

if TYPE_CHECKING:
    from ascendlint.project.operator import Operator
    from ascendlint.project.project import Project


class KernelNames:
    """For each entry's name, the files of a project that define it and that launch it."""

    def __init__(self, surveys: Surveys) -> None:
        self.defined: dict[str, list[str]] = {}
        self.launched: dict[str, list[str]] = {}
        for path, found in surveys.unnoted.items():
            for name in found.entries.split():
                self.defined.setdefault(name, []).append(path)
            for name in found.launches.split():
                self.launched.setdefault(name, []).append(path)


class Launch(msgspec.Struct, frozen=True):
    entry: str  # its name
    place: Place  # of that name, or of the macro that launches it
    unresolved: tuple[Unresolved, ...] = ()  # if it may mean a namesake in another file


def launches_of(operator: Operator, kernel: str) -> Iterator[Launch]:
    """Those of a kernel file's entries. Unit tests and code for CPU tests do not count."""
    project = operator.project
    sources = closure([kernel], project.includes.included)
    entries = {
        name: path
        for path in sources
        if path in project.surveys
        for name in project.surveys[path].entries.split()
    }
    named = (path for name in entries for path in project.files_launching(name))
    # A macro that takes the kernel's name hides it from the survey.
    near = (path for path in operator.files if project.surveys[path].launches)
    for path in sorted({*named, *near}):
        if project.unit_test_folder(path):
            continue
        file = project.file(path)
        for name, start, end in _written(operator, file):
            if name in entries and _is_compiled(operator, file, start):
                place = file.place(start, end)
                meant = [entries[name]]
                if path not in sources:
                    meant = _nearest(project, path, {*meant, *project.files_with_entry(name)})
                if entries[name] in meant:
                    yield Launch(name, place, _unresolved(project, name, place, meant))


def kernels_launched_by(project: Project, launcher: str) -> list[str]:
    names = project.surveys[launcher].launches.split() if launcher in project.surveys else ()
    return [
        p for name in names for p in _nearest(project, launcher, project.files_with_entry(name))
    ]


def _nearest(project: Project, launcher: str, defining: Collection[str]) -> list[str]:
    """Of the files with entries of one name: those that a launcher includes, or the nearest."""
    sources = closure([launcher], project.includes.included)
    if included := [path for path in defining if path in sources]:
        return included
    shared = {path: len(os.path.commonpath((launcher, path))) for path in defining}
    nearest = max(shared.values(), default=0)
    return [path for path in defining if shared[path] == nearest]


def _unresolved(
    project: Project, name: str, place: Place, meant: list[str]
) -> tuple[Unresolved, ...]:
    if len(meant) > 1:
        return (Unresolved(place, f"`{name}` may be the kernel of any of {len(meant)} files"),)
    if project.build_of(place.path).project != project.build_of(meant[0]).project:
        return (Unresolved(place, f"only its name ties `{name}` to a kernel of another build"),)
    return ()


def wrapper_callers(operator: Operator, launch: Launch) -> list[str]:
    """The files that name the function around a launch, in its folder or the one above."""
    project, path = operator.project, launch.place.path
    wrapper = project.file(path).function_around(launch.place)
    if wrapper is None or wrapper.is_fragment or wrapper.name == "main":
        return []
    folder = project.folder_of(path)
    near = (*project.operator(folder).files, *project.operator(parent(folder)).files)
    named = rf"\b{re.escape(wrapper.name)}\b"
    return [
        other
        for other in near
        if project.file(other).mentions(named)
        and not project.unit_test_folder(other)
        and all(function.name != wrapper.name for function in project.file(other).functions)
    ]


def _is_compiled(operator: Operator, file: SourceFile, offset: int) -> bool:
    if not file.arms_at(offset):
        return True
    units = (operator.unit(file.path, None), *operator.variants(file.path))
    return any(unit.preprocessed.conditions_at(file.path, offset) is not None for unit in units)


def _written(operator: Operator, file: SourceFile) -> Iterator[tuple[str, int, int]]:
    """Each kernel's name, and where it is written, or the macro of this file that launches it."""
    for launch in LAUNCH.finditer(file.bare):
        group = launch.lastindex or 0
        yield launch[group], *launch.span(group)
    macros = [name for name in with_wrappers(LAUNCH_SIGNS, [file]) if name not in LAUNCH_SIGNS]
    for call in file.invocations("|".join(macros)) if macros else ():
        text = operator.unit(file.path, None).expand(
            file.code[call.start : call.end], file.path, call.start
        )
        for launch in LAUNCH.finditer(text):
            yield launch[launch.lastindex or 0], call.start, call.end
