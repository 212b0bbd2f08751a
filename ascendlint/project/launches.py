"""Kernels that host code launches by name, with no operator registration."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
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
    # A macro that takes the kernel's name hides it from the survey.
    launchers = {path for path in operator.files if project.surveys[path].launches}
    for name, defining in entries.items():
        rivals = project.files_with_entry(name)
        users = closure([defining], project.includes.includers) if rivals[1:] else ()
        launchers.update(
            path
            for path in project.files_launching(name)
            if path in sources or path in users or defining in _nearest(path, [defining, *rivals])
        )
    for path in sorted(launchers):
        if project.unit_test_folder(path):
            continue
        file = project.file(path)
        for name, start, end in _written(operator, file):
            if name in entries and _is_compiled(operator, file, start):
                place = file.place(start, end)
                if path in sources:
                    yield Launch(name, place)
                elif entries[name] in (meant := _meant(project, path, name, entries[name])):
                    yield Launch(name, place, _unresolved(project, name, place, meant))


def kernels_launched_by(project: Project, launcher: str) -> list[str]:
    names = project.surveys[launcher].launches.split() if launcher in project.surveys else ()
    return [path for name in names for path in _meant(project, launcher, name)]


def _meant(project: Project, launcher: str, name: str, *known: str) -> list[str]:
    """Of the files with an entry of this name: those that a launcher includes, or the nearest."""
    defining = sorted({*known, *project.files_with_entry(name)})
    sources = closure([launcher], project.includes.included)
    return [path for path in defining if path in sources] or _nearest(launcher, defining)


def _nearest(launcher: str, paths: Sequence[str]) -> list[str]:
    folder = launcher
    while folder != (folder := parent(folder)):
        if below := [path for path in paths if path.startswith(folder + os.sep)]:
            return below
    return list(paths)


def _unresolved(
    project: Project, name: str, place: Place, meant: list[str]
) -> tuple[Unresolved, ...]:
    if len(meant) > 1:
        return (Unresolved(place, f"`{name}` may be the kernel of any of {len(meant)} files"),)
    is_included = meant[0] in closure([place.path], project.includes.included)
    if (
        not is_included
        and project.build_of(place.path).project != project.build_of(meant[0]).project
    ):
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
