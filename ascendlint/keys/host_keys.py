"""The tiling keys that an operator's host code can leave set when it succeeds.

A key that is computed from anything but constants and choices among them is unknown, and its
`HostKey` has no number. `host_paths` does the work.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from ascendlint.closure import closure
from ascendlint.finding import Skip
from ascendlint.keys.host_paths.declared import declared_only, is_left_over_pairing
from ascendlint.keys.host_paths.outcomes import Outcome, outcomes, registered_functions
from ascendlint.keys.host_paths.program import GETTER, SETTERS, Program
from ascendlint.keys.host_paths.states import KEY, State, Value
from ascendlint.project.chips import Chip
from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.project.places import side_folder
from ascendlint.source import Place
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.integers import ULONG

_ABOUT_KEYS = "|".join((*SETTERS, GETTER))
_NO_KEY = {0, *(2**bits - 1 for bits in (31, 32, 63, 64))}


class Certainty(IntEnum):
    POSSIBLE = 0  # on a path that may be dead, such as the fallback after a list of cases
    SUMMED = 1  # from several choices, which may depend on each other
    SURE = 2  # the host names this very key


class HostKey(msgspec.Struct, frozen=True):
    key: int | None  # None: this call may also set keys that are not known
    place: Place  # of the call
    certainty: Certainty = Certainty.POSSIBLE
    origins: tuple[Place, ...] = ()  # the constants that it is chosen or summed from
    tiler: str = ""  # the file of the tiling function or class that gives it
    is_exact: bool = False  # every check of the input on its path was followed


class KeylessPath(msgspec.Struct, frozen=True):
    """A way through a tiling function that succeeds and sets no key."""

    function: str
    exit: Place
    turn: Place | None  # the last test on the way
    setter: Place  # where another path sets one


class _Analysis(NamedTuple):
    keys: list[HostKey]
    keyless: list[KeylessPath]
    given_up: list[Skip]


def host_keys(operator: Operator, kernel: str, *, thorough: bool = False) -> list[HostKey]:
    """For one kernel file. Empty if no `SetTilingKey` is in sight.

    `thorough` also follows the flags and modes that branches test. That costs more, and rules out
    paths that cannot be taken.
    """
    return _analysed(operator, kernel, thorough).keys


def settable_keys(operator: Operator, kernel: str, chips: Sequence[Chip]) -> frozenset[int] | None:
    """Every key that a kernel file may be launched with on these chips; None if that is not known.

    The host surely never sets any other. Ask only once there is a finding to rule out.
    """
    found = _analysed(operator, kernel, True)
    keys = {each.key for each in found.keys}
    if not keys or None in keys or found.given_up or not chips:
        return None
    return frozenset(key or 0 for key in keys) | ({0} if found.keyless else set())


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
    if any(p not in operator.files or project.file(p).mentions(_ABOUT_KEYS) for p in sources):
        return []
    program = Program(operator, paths)
    found, _ = registered_functions(program, {d.type for d in operator.definitions_of(kernel)})
    is_whole = not any(
        each in program.delegating or program.unit(each).preprocessed.missing for each in found
    )
    return found if is_whole else []


def _analysed(operator: Operator, kernel: str, thorough: bool) -> _Analysis:
    types = frozenset(definition.type for definition in operator.definitions_of(kernel))
    strangers = {definition.type for definition in operator.definitions} - types
    paths = _naming(operator, types) if strangers else operator.host_files
    if not paths or not side_folder(kernel):
        paths = [*paths, kernel]  # one file may hold both sides
    known = _shared(operator)
    if (memo := (types, *paths, thorough)) not in known:
        found, skips = list[Outcome](), list[Skip]()
        if any(operator.project.file(path).mentions(_ABOUT_KEYS) for path in paths):
            found, skips = outcomes(Program(operator, paths), types, thorough)
        found = declared_only(found, operator, kernel)
        known[memo] = _Analysis(_keys(found), list(dict.fromkeys(_keyless(found))), skips)
    return known[memo]


def _naming(operator: Operator, types: frozenset[str]) -> list[str]:
    """A flat `op_host` folder serves many operators. Each file names those that it is for."""
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(types)))})\b")
    return [path for path in operator.host_files if named.search(operator.project.file(path).code)]


def _keys(found: list[Outcome]) -> list[HostKey]:
    ends = [(each, key) for each in found if (key := each.state.values.get(KEY))]
    numbers: dict[object, set[object]] = {}
    for outcome, key in ends:
        numbers.setdefault(outcome.root, set()).add(key.number)
    keys = set()
    for outcome, key in ends:
        if key.setter:
            number = ULONG(key.number.value).value if key.number else None
            certainty = _certainty(number, key, outcome.state, len(numbers[outcome.root]) - 1)
            tiler, is_exact = outcome.root.path, outcome.state.is_exact
            keys.add(HostKey(number, key.setter, certainty, key.origins, tiler, is_exact))
    return sorted(
        keys,
        key=lambda k: (k.place, k.key is None, k.key, -k.certainty, k.origins, k.tiler, k.is_exact),
    )


def _certainty(number: int | None, key: Value, state: State, other_keys: int) -> Certainty:
    if number is None or state.is_doubtful or is_left_over_pairing(state):
        return Certainty.POSSIBLE
    is_written_in_call = any(_holds(key.setter, origin) for origin in key.origins)
    fell_through = any(len(fact.excluded) > 1 for fact in state.facts.values())
    is_left_over = fell_through or (key.is_initial and other_keys > 1)
    if number in _NO_KEY and (number or (is_left_over and not is_written_in_call)):
        return Certainty.POSSIBLE
    return Certainty.SUMMED if key.is_sum else Certainty.SURE


def _holds(outer: Place | None, inner: Place) -> bool:
    return bool(outer and outer.path == inner.path and outer.line <= inner.line <= outer.end_line)


def _keyless(found: list[Outcome]) -> Iterator[KeylessPath]:
    for outcome in found:
        state, exits = outcome.state, outcome.result.origins
        if KEY not in state.values and not state.is_doubtful and exits:
            keys = (each.state.values.get(KEY) for each in found if each.root is outcome.root)
            if setters := [key.setter for key in keys if key and key.setter]:
                yield KeylessPath(outcome.root.name, exits[0], state.turn, min(setters))


@once
def _shared(_: Operator) -> dict[object, _Analysis]:
    """Kernel files of one operator type have the same host."""
    return {}
