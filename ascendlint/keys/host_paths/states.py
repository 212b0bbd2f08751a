"""What is known on one path: the values that are followed, and the outcomes of earlier tests."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from math import inf
from typing import NamedTuple

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.source import Place
from ascendlint.syntax.integers import Integer

MAX_STATES = 600
MAX_CHOICES = 16  # a range with more numbers than this is not taken apart

KEY, RESULT = "@key", "@result"

Constant = int | str  # a number, or the name of an SDK constant such as `DT_FLOAT`


class Value(NamedTuple):
    number: Integer | None = None
    origins: tuple[Place, ...] = ()  # the constants that it was chosen or summed from
    is_sum: bool = False
    is_initial: bool = False  # what a variable was declared with
    setter: Place | None = None  # of the key: its `SetTilingKey`, unless that is not followed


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


class State(msgspec.Struct, eq=False):
    """Never changed. It is copied so often that `frozen` and `replace` would cost too much."""

    values: Mapping[str, Value] = {}  # by variable
    facts: Mapping[str, Range] = {}  # by the text of a quantity
    is_doubtful: bool = False  # the path may well be one that no input takes
    turn: Place | None = None  # the last test that went either way, input checks aside
    is_exact: bool = False  # it is never merged with a path that knows other facts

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
        return State(values, self.facts, self.is_doubtful, self.turn, self.is_exact)

    def knowing(self, facts: Mapping[str, Range]) -> State:
        return State(self.values, facts, self.is_doubtful, self.turn, self.is_exact)

    def doubted(self) -> State:
        return State(self.values, self.facts, True, self.turn, self.is_exact)

    def turning_at(self, test: Place) -> State:
        return State(self.values, self.facts, self.is_doubtful, test, self.is_exact)

    @property
    def identity(self) -> object:
        facts = frozenset(self.facts.items()) if self.is_exact else None
        return frozenset(self.values.items()), self.is_doubtful, facts


def merged(states: Iterable[State]) -> list[State]:
    """Paths with the same values become one, which knows what they all know."""
    states = list(states)
    if len(states) < 2:
        return states
    found: dict[object, State] = {}
    for state in states:
        first = found.setdefault(identity := state.identity, state)
        if first.facts is not state.facts:
            shared = ((k, v, state.facts[k]) for k, v in first.facts.items() if k in state.facts)
            facts = {k: a if a is b else a.joined(b) for k, a, b in shared}
            found[identity] = first.knowing({k: v for k, v in facts.items() if v != ANY})
    if len(found) > MAX_STATES:
        raise Unanalysable(f"its paths have more different states than the limit of {MAX_STATES}")
    return list(found.values())


@lru_cache(maxsize=1 << 12)
def _variables(quantity: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w@]+", quantity))
