"""What is known on one path: the values that are followed, and the outcomes of earlier tests."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from math import inf
from typing import NamedTuple

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.frames import Holder
from ascendlint.keys.host_paths.guards import Guard
from ascendlint.source import Place
from ascendlint.syntax.integers import Integer

MAX_STATES = 600
MAX_CHOICES = 16  # a range with more numbers than this is not taken apart

KEY, RESULT = "@key", "@result"
REQUEST = "@request"  # starts the name of each argument of a request for a template key

Constant = int | str  # a number, or the name of an SDK constant such as `DT_FLOAT`


class Value(NamedTuple):
    number: Integer | None = None
    origins: tuple[Place, ...] = ()  # the constants that it was chosen or summed from
    is_sum: bool = False
    is_initial: bool = False  # what a variable was declared with
    setter: Place | None = None  # of the key: its `SetTilingKey`, unless that is not followed
    holder: Holder | None = None  # of a member


UNKNOWN = Value()


class Range(NamedTuple):
    """The values that tests have left to an unknown quantity."""

    among: frozenset[Constant] | None = None
    excluded: frozenset[Constant] = frozenset()
    low: float = -inf
    high: float = inf

    def allows(self, value: Constant) -> bool:
        if value in self.excluded or (self.among is not None and value not in self.among):
            return False
        return isinstance(value, str) or self.low <= value <= self.high

    def narrowed(self, symbol: str, value: Constant) -> Range | None:
        """After `quantity symbol value` held; None if it cannot."""
        if symbol == "==":
            return Range(frozenset({value})) if self.allows(value) else None
        if symbol == "!=" or isinstance(value, str):
            left = self._replace(excluded=self.excluded | {value})
        elif symbol in (">", ">="):
            left = self._replace(low=max(self.low, value + (symbol == ">")))
        else:
            left = self._replace(high=min(self.high, value - (symbol == "<")))
        choices = left.choices()
        return left if choices is None else Range(choices) if choices else None

    def meets(self, low: int, high: int | None) -> bool:
        left = self.narrowed(">=", low)
        return bool(left and (high is None or left.narrowed("<=", high)))

    def choices(self) -> frozenset[Constant] | None:
        if self.among is None and self.high - self.low >= MAX_CHOICES:
            return None
        span = self.among or range(int(self.low), int(self.high) + 1)
        return frozenset(filter(self.allows, span))

    def joined(self, other: Range) -> Range:
        if self.among and other.among:
            return Range(self.among | other.among)
        excluded = (
            v for v in self.excluded | other.excluded if not (self.allows(v) or other.allows(v))
        )
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Range(None, frozenset(excluded), low, high)


ANY = Range()


class Trail(NamedTuple):
    """How a path came to be taken."""

    builds: int  # those that may take it, as a bit mask
    is_exact: bool = False  # it is never merged with a path that knows other facts
    is_doubtful: bool = False  # it may well be one that no input takes
    turn: Place | None = None  # the last test that went either way, input checks aside
    guards: tuple[Guard, ...] = ()  # of an exact path: the tests that the build does not decide
    unresolved: Unresolved | None = None  # the gravest of the other guesses


class State(msgspec.Struct, eq=False):
    """Never changed. It is copied so often that `frozen` and `replace` would cost too much."""

    trail: Trail
    values: Mapping[str, Value] = {}  # by variable
    facts: Mapping[str, Range] = {}  # by the text of a quantity

    def storing(self, variable: str, value: Value) -> State:
        return self._holding({**self.values, variable: value})

    def without(self, variables: Set[str]) -> State:
        if variables.isdisjoint(self.values):
            return self
        return self._holding({k: v for k, v in self.values.items() if k not in variables})

    def changing(self, variables: Set[str]) -> State:
        """After these variables were assigned, what was learnt about them no longer holds."""
        kept = self.without(variables)
        if all(map(variables.isdisjoint, map(_variables, self.facts))):
            return kept
        facts = self.facts.items()
        return kept.knowing({k: v for k, v in facts if variables.isdisjoint(_variables(k))})

    def assuming(self, quantity: str, symbol: str, value: Constant) -> State | None:
        left = self.facts.get(quantity, ANY).narrowed(symbol, value)
        return self.knowing({**self.facts, quantity: left}) if left else None

    def _holding(self, values: Mapping[str, Value]) -> State:
        return State(self.trail, values, self.facts)

    def knowing(self, facts: Mapping[str, Range]) -> State:
        return State(self.trail, self.values, facts)

    def _along(self, trail: Trail) -> State:
        return State(trail, self.values, self.facts)

    def doubted(self) -> State:
        return self._along(self.trail._replace(is_doubtful=True))

    def turning_at(self, test: Place) -> State:
        return self._along(self.trail._replace(turn=test))

    def within(self, builds: int) -> State | None:
        left = self.trail.builds & builds
        if left == self.trail.builds:
            return self
        return self._along(self.trail._replace(builds=left)) if left else None

    def passing(self, guard: Guard) -> State:
        trail = self.trail
        return (
            self._along(trail._replace(guards=(*trail.guards, guard))) if trail.is_exact else self
        )

    def guessing(self, guess: Unresolved | None) -> State:
        is_graver = gravity(guess) > gravity(self.trail.unresolved)
        return self._along(self.trail._replace(unresolved=guess)) if is_graver else self

    def joined(self, other: State) -> State:
        """Of two paths with the same values: what both know, and the milder guess."""
        trail, theirs, facts = self.trail, other.trail, self.facts
        if trail is not theirs:
            trail = min(trail, theirs, key=lambda each: gravity(each.unresolved))
            trail = trail._replace(builds=self.trail.builds | theirs.builds)
        if facts is not other.facts:
            shared = ((k, v, other.facts[k]) for k, v in facts.items() if k in other.facts)
            joined = ((k, a if a is b else a.joined(b)) for k, a, b in shared)
            facts = {k: v for k, v in joined if v != ANY}
        return State(trail, self.values, facts)

    @property
    def identity(self) -> object:
        trail = self.trail
        known = (frozenset(self.facts.items()), trail.builds) if trail.is_exact else None
        return frozenset(self.values.items()), trail.is_doubtful, known


def gravity(guess: Unresolved | None) -> int:
    return 1 + guess.hides_code if guess else 0


def merged(states: Iterable[State]) -> list[State]:
    """Paths with the same values become one, which knows what they all know."""
    states = list(states)
    if len(states) < 2:
        return states
    found: dict[object, State] = {}
    for state in states:
        first = found.setdefault(identity := state.identity, state)
        if first is not state:
            found[identity] = first.joined(state)
    if len(found) > MAX_STATES:
        raise Unanalysable(f"its paths have more different states than the limit of {MAX_STATES}")
    return list(found.values())


@lru_cache(maxsize=1 << 12)
def _variables(quantity: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w@]+", quantity))
