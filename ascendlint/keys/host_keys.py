"""The tiling keys that an operator's host code can leave set when it succeeds.

A key that is computed from anything but constants and choices among them is unknown, and its
`HostKey` has no number. `host_paths` does the work.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from ascendlint.closure import closure
from ascendlint.finding import Skip, Unresolved
from ascendlint.keys.host_chips import chips_served
from ascendlint.keys.host_paths.builds import declared_builds
from ascendlint.keys.host_paths.declared import declared_only, is_left_over_pairing
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.outcomes import Outcome, outcomes, registered_functions
from ascendlint.keys.host_paths.program import GETTER, REQUESTS, SETTERS, Program
from ascendlint.keys.host_paths.routes import Route
from ascendlint.keys.host_paths.states import KEY, REQUEST, State, Trail, Value, gravity
from ascendlint.keys.host_paths.stores import Stores
from ascendlint.project.chips import Chip
from ascendlint.project.dtypes import DataTypes
from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.source import Place
from ascendlint.syntax.declarations import Class, Function
from ascendlint.syntax.integers import ULONG

_SETS_KEYS = "|".join((*SETTERS, GETTER))
_ABOUT_KEYS = "|".join((_SETS_KEYS, *REQUESTS))
_NO_KEY = {0, *(2**bits - 1 for bits in (31, 32, 63, 64))}


class Certainty(IntEnum):
    POSSIBLE = 0  # on a path that may be dead, such as the fallback after a list of cases
    SUMMED = 1  # from several choices, which may depend on each other
    SURE = 2  # the host names this very key


_Ending = tuple[int | None, Place, Certainty, tuple[Place, ...], str, bool]  # as `HostKey` starts


class HostKey(msgspec.Struct, frozen=True):
    key: int | None  # None: this call may also set keys that are not known
    place: Place  # of the call
    certainty: Certainty
    origins: tuple[Place, ...]  # the constants that it is chosen or summed from
    tiler: str  # the file of the tiling function or class that gives it
    is_exact: bool  # every check of the input on its path was followed
    chips: frozenset[Chip]  # on which it may be set
    route: Route


class KeylessPath(msgspec.Struct, frozen=True):
    """A way through a tiling function that succeeds and sets no key."""

    function: str
    exit: Place
    turn: Place | None  # the last test on the way
    setter: Place  # where another path sets one
    route: Route


class Asked(NamedTuple):
    """The values that some paths give a request for a template key."""

    values: tuple[int | None, ...]
    route: Route


class _Analysis(NamedTuple):
    keys: list[HostKey]
    keyless: list[KeylessPath]
    given_up: list[Skip]
    found: list[Outcome]
    guards: Guards


def host_keys(operator: Operator, kernel: str, *, thorough: bool = False) -> list[HostKey]:
    """For one kernel file, on its own chips. Empty if no `SetTilingKey` is in sight.

    `thorough` also follows the flags and modes that branches test. That costs more, and rules out
    paths that cannot be taken. Only then does a key's `route` say what was guessed.
    """
    keys = keys_on_any_chip(operator, kernel, thorough=thorough)
    return [each for each in keys if not each.chips.isdisjoint(operator.chips_of(kernel))]


def keys_on_any_chip(operator: Operator, kernel: str, *, thorough: bool) -> list[HostKey]:
    """Also those for the other kernel files of the same operator type."""
    return _analysed(operator, kernel, thorough).keys


def settable_keys(
    operator: Operator, kernel: str, chips: Sequence[Chip], types: DataTypes
) -> frozenset[int] | None:
    """Every key that a kernel file may be launched with for these chips and types, if known.

    The host surely never sets any other. Ask only once there is a finding to rule out.
    """
    analysis = _analysed(operator, kernel, True)
    on_chips = (
        each
        for each in analysis.found
        if _chips(operator, analysis.guards, each).intersection(chips)
        if any(build.may_have(types) for build in analysis.guards.among(each.state.trail.builds))
    )
    keys = [each.state.values.get(KEY, Value(ULONG(0))).number for each in on_chips]
    if not analysis.keys or not keys or analysis.given_up or not all(keys):
        return None
    return frozenset(ULONG(key.value).value for key in keys if key)


def unknown_key(operator: Operator, kernel: str) -> Place | None:
    """The first place where the host sets a key that is not known, or may have it set unseen.

    A request for a template key is not such a place.
    """
    analysis = _analysed(operator, kernel, False)
    if any(KEY in each.state.values for each in analysis.found):
        return next(_unknown(operator, analysis), None)
    types = {definition.type for definition in operator.definitions_of(kernel)}
    program = Program(operator, operator.host_files)
    tilers = [] if keyless_tilers(operator, kernel) else registered_functions(program, types)[0]
    return min((program.unit(each).place(each) for each in tilers), default=None)


def _unknown(operator: Operator, analysis: _Analysis) -> Iterator[Place]:
    """Those on a path that is surely taken come first, and then those of a `SetTilingKey`."""
    states = (each.state for each in analysis.found if _chips(operator, analysis.guards, each))
    unknown = [
        (gravity(state.trail.unresolved) > 1, not key.setter, key.setter or key.origins[0])
        for state in states
        if (key := state.values.get(KEY)) and not key.number and not _requests(state)
    ]
    return (place for _, _, place in sorted(unknown))


def asked_at(operator: Operator, kernel: str, request: Place) -> list[Asked] | None:
    """Empty if no path that succeeds gets to a request. None if the paths are not all followed."""
    analysis = _analysed(operator, kernel, True)
    trails: dict[tuple[int | None, ...], list[Trail]] = defaultdict(list)
    asking = [each for each in analysis.found if _chips(operator, analysis.guards, each)]
    for state in (each.state for each in asking if not each.state.trail.is_doubtful):
        requests = _requests(state)
        for name in (name for name, place in requests.items() if _holds(place, request)):
            numbers = (v.number for k, v in state.values.items() if k.startswith(f"{name} "))
            if len(requests) > 1:
                state = state.guessing(Unresolved(request, "its path asks for several keys"))
            trails[tuple(each.value if each else None for each in numbers)].append(state.trail)
    is_only = len(trails) == 1 and sum(map(len, trails.values())) == len(asking)
    found = [Asked(k, Route(analysis.guards, v, request, is_only)) for k, v in trails.items()]
    is_whole = not analysis.given_up and request.path in _paths(operator, kernel)
    return found if is_whole and (found or not any(_unknown(operator, analysis))) else None


def _requests(state: State) -> dict[str, Place]:
    values = state.values.items()
    return {name: each.setter for name, each in values if name.startswith(REQUEST) and each.setter}


def keyless_paths(operator: Operator, kernel: str, *, thorough: bool = False) -> list[KeylessPath]:
    return _analysed(operator, kernel, thorough).keyless


def given_up(operator: Operator, kernel: str, *, thorough: bool) -> list[Skip]:
    """The tiling functions whose search met a limit, each once."""
    found = _analysed(operator, kernel, False).given_up
    told = {(skip.path, skip.line) for skip in found}
    later = _analysed(operator, kernel, thorough).given_up
    return found + [skip for skip in later if (skip.path, skip.line) not in told]


def keyless_tilers(operator: Operator, kernel: str) -> list[Function]:
    """The registered tiling functions of a host that is all in sight and never sets a key."""
    project, paths = operator.project, operator.host_files
    sources = closure(paths, project.includes.included)
    if any(p not in operator.files or project.file(p).mentions(_SETS_KEYS) for p in sources):
        return []
    program = Program(operator, paths)
    found, _ = registered_functions(program, {d.type for d in operator.definitions_of(kernel)})
    is_whole = not any(
        each in program.delegating or program.unit(each).preprocessed.missing for each in found
    )
    return found if is_whole else []


def _analysed(operator: Operator, kernel: str, thorough: bool) -> _Analysis:
    definitions, paths = operator.definitions_of(kernel), _paths(operator, kernel)
    types, known = frozenset(each.type for each in definitions), _shared(operator)
    if (memo := (types, *paths, thorough)) not in known:
        is_keyed = any(operator.project.file(path).mentions(_ABOUT_KEYS) for path in paths)
        program = Program(operator, paths if is_keyed else ())
        builds = declared_builds(operator, definitions if is_keyed else ())
        guards = Guards(Stores(program, is_deep=thorough), builds)
        found, skips = outcomes(program, guards, types, thorough)
        found = declared_only(found, operator, kernel)
        keys, keyless = _keys(operator, guards, found), _keyless(operator, guards, found)
        known[memo] = _Analysis(keys, keyless, skips, found, guards)
    return known[memo]


def _paths(operator: Operator, kernel: str) -> list[str]:
    types = frozenset(definition.type for definition in operator.definitions_of(kernel))
    strangers = {definition.type for definition in operator.definitions} - types
    paths = _naming(operator, types) if strangers else operator.host_files
    is_apart = paths and operator.project.side_of(kernel)
    return paths if is_apart else [*paths, kernel]  # one file may hold both sides


def _chips(operator: Operator, guards: Guards, outcome: Outcome) -> frozenset[Chip]:
    named = {build.chip for build in guards.among(outcome.state.trail.builds)}
    served = chips_served(operator, outcome.root.path)
    return served if None in named else served.intersection(named)


def _naming(operator: Operator, types: frozenset[str]) -> list[str]:
    """A flat `op_host` folder serves many operators. Each file names those that it is for."""
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(types)))})\b")
    return [path for path in operator.host_files if named.search(operator.project.file(path).code)]


def _keys(operator: Operator, guards: Guards, found: list[Outcome]) -> list[HostKey]:
    ends = [(each, key) for each in found if (key := each.state.values.get(KEY))]
    numbers: dict[object, set[object]] = defaultdict(set)
    for outcome, key in ends:
        numbers[outcome.root].add(key.number)
    is_only = len(ends) == len(found) and len({key.number for _, key in ends}) == 1
    alike: dict[_Ending, list[Outcome]] = defaultdict(list)
    for outcome, key in ends:
        if key.setter:
            number = ULONG(key.number.value).value if key.number else None
            certainty = _certainty(number, key, outcome.state, len(numbers[outcome.root]) - 1)
            tiler, is_exact = outcome.root.path, outcome.state.trail.is_exact
            alike[number, key.setter, certainty, key.origins, tiler, is_exact].append(outcome)
    keys = []
    for ending, paths in alike.items():
        route = Route(guards, [each.state.trail for each in paths], ending[1], is_only)
        if chips := frozenset[Chip]().union(*(_chips(operator, guards, each) for each in paths)):
            keys.append(HostKey(*ending, chips, route))
    return sorted(
        keys,
        key=lambda k: (k.place, k.key is None, k.key, -k.certainty, k.origins, k.tiler, k.is_exact),
    )


def _certainty(number: int | None, key: Value, state: State, other_keys: int) -> Certainty:
    if number is None or state.trail.is_doubtful or is_left_over_pairing(state):
        return Certainty.POSSIBLE
    is_written_in_call = any(_holds(key.setter, origin) for origin in key.origins)
    fell_through = any(len(fact.excluded) > 1 for fact in state.facts.values())
    is_left_over = fell_through or (key.is_initial and other_keys > 1)
    if number in _NO_KEY and (number or (is_left_over and not is_written_in_call)):
        return Certainty.POSSIBLE
    return Certainty.SUMMED if key.is_sum else Certainty.SURE


def _holds(outer: Place | None, inner: Place) -> bool:
    return bool(outer and outer.path == inner.path and outer.line <= inner.line <= outer.end_line)


def _keyless(operator: Operator, guards: Guards, found: list[Outcome]) -> list[KeylessPath]:
    setters: dict[object, list[Place]] = defaultdict(list)
    trails: dict[tuple[Function | Class, Place, Place | None], list[Trail]] = defaultdict(list)
    for outcome in found:
        key, trail = outcome.state.values.get(KEY), outcome.state.trail
        if key and key.setter:
            setters[outcome.root].append(key.setter)
        elif not key and not trail.is_doubtful and _chips(operator, guards, outcome):
            for exit in outcome.result.origins[:1]:
                trails[outcome.root, exit, trail.turn].append(trail)
    return [
        KeylessPath(root.name, exit, turn, min(setters[root]), Route(guards, alike, exit, False))
        for (root, exit, turn), alike in trails.items()
        if setters[root]
    ]


@once
def _shared(_: Operator) -> dict[object, _Analysis]:
    """Kernel files of one operator type have the same host."""
    return {}
