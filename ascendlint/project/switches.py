"""Code that is built only if a switch is set: a macro of the project's own that no source defines.

The analyses keep both arms of such an `#if`, since a build may define it.
"""

import os
import re
from collections.abc import Iterable, Iterator

from ascendlint.closure import closure
from ascendlint.finding import Finding, Severity, Unresolved
from ascendlint.project import sdk
from ascendlint.project.build_files import Naming
from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.project.places import folders, is_header
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.integers import LONG, Integer
from ascendlint.syntax.lower import parse_expression

_MAX_DEPTH = 4  # of callers, and of macros that are defined under one another


def unset_switches(operator: Operator, finding: Finding) -> list[Unresolved]:
    """The switch that a finding's code needs. One at a note's place only rules out an error."""
    if found := _needed_at(operator, finding.place):
        return [found]
    notes = finding.notes if finding.severity is Severity.ERROR else ()
    needed = filter(None, (_needed_at(operator, note.place) for note in notes))
    return [Unresolved(each.place, each.reason) for each in needed][:1]


def _needed_at(operator: Operator, place: Place) -> Unresolved | None:
    offset = operator.project.file(place.path).source.offset(place.line, place.column)
    needs: dict[Unit, set[str]] = {}
    for unit in _units(operator, place.path):
        if unit.preprocessed.conditions_at(place.path, offset) is not None:
            needs[unit] = _switches_at(unit, place.path, offset)
            if not needs[unit]:
                return None
    if not needs:
        return None
    names = sorted(set().union(*needs.values()))
    naming = max(
        operator.project.naming(folder, name) for folder in _folders(operator) for name in names
    )
    is_all_seen = not any(is_header(u.root) or u.preprocessed.missing_code for u in needs)
    is_unset = is_all_seen and naming is Naming.UNNAMED
    setter = "no source or build file defines" if is_unset else "the build may leave undefined"
    listed = " or ".join(f"`{name}`" for name in names)
    reason = f"this code needs {listed}, which {setter}; `-D {names[0]}` checks it as built"
    return Unresolved(place, reason, hides_code=is_unset)


def _units(operator: Operator, path: str) -> Iterator[Unit]:
    for root, paths in _sources(operator).items():
        if path in paths:
            yield from (unit for unit in operator.units(root) if unit.judges(path))


@once
def _sources(operator: Operator) -> dict[str, set[str]]:
    included = operator.project.includes.included
    return {root: set(closure([root], included)) for root in operator.roots}


def _folders(operator: Operator) -> set[str]:
    """Those whose build files may bear on the operator: its own, and those above."""
    top = operator.project.root
    trails = (folders(path, top) for path in operator.files)
    return {os.path.join(top, *names[:end]) for names in trails for end in range(len(names) + 1)}


def _switches_at(unit: Unit, path: str, offset: int, depth: int = 0) -> set[str]:
    """Those around a place, or else those around every use of its function."""
    if not _has_switch(unit):
        return set()
    if around := _switches_of(unit, unit.preprocessed.conditions_at(path, offset) or ()):
        return around
    function = unit.preprocessed.files[path].function_at(offset)
    if not function or function.is_entry or depth == _MAX_DEPTH:
        return set()
    found: set[str] = set()
    for file, use in _uses(unit, function):
        if not (needed := _switches_at(unit, file.path, use, depth + 1)):
            return set()
        found |= needed
    return found


@once
def _has_switch(unit: Unit) -> bool:
    conditions = {condition for _, condition in unit.preprocessed.signature if condition}
    return bool(_switches_of(unit, conditions))


def _uses(unit: Unit, function: Function) -> Iterator[tuple[SourceFile, int]]:
    """Where its name is compiled, other than in the head of a function of that name."""
    if not function.name.isidentifier():
        return
    name = re.compile(rf"\b{function.name}\b")
    for file in unit.preprocessed.files.values():
        for use in (match.start() for match in name.finditer(file.uncommented)):
            is_head = not file.function_at(use) and any(
                isinstance(each, Function) and each.name == function.name
                for each in file.declarations
                if each.start <= use < each.end
            )
            if not is_head and unit.preprocessed.conditions_at(file.path, use) is not None:
                yield file, use


def _switches_of(unit: Unit, conditions: Iterable[str], depth: int = 0) -> set[str]:
    """The switches in the first of these open conditions that fails when none is set."""
    tested: set[str] = set()

    def leaf(node: n.Expression) -> Integer | None:
        name = node.plain if isinstance(node, n.Name) else None
        behind = _switches_behind(unit, name.removeprefix("__defined_"), depth) if name else set()
        tested.update(behind)
        return LONG(0) if behind else None

    for condition in conditions:
        tested.clear()
        value = evaluate(parse_expression(condition), leaf)
        if value and not value.value and tested:
            return tested
    return set()


def _switches_behind(unit: Unit, name: str, depth: int) -> set[str]:
    """The name itself if it is a switch, or those that all its definitions need."""
    if sdk.PREDEFINED.fullmatch(name) or depth == _MAX_DEPTH:
        return set()
    macros = unit.preprocessed.macros_named(name)
    needs = [_switches_of(unit, macro.condition, depth + 1) for macro in macros]
    if not needs:
        return {name}
    return set().union(*needs) if all(needs) else set()
