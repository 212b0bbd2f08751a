"""Concrete values that remember how they depend on the inputs.

A run is an ordinary execution. The memory is for the search: it tells which other inputs would take
another path, and whether a few of them can stand for all.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import msgspec

from ascendlint.syntax import integers
from ascendlint.syntax.integers import BOOL, COMPARISONS, Integer, IntegerType


class Setter(Enum):
    """Who gives an input its value."""

    NOBODY = auto()  # each of its values occurs
    HOST = auto()  # or the caller, if the run does not start at an entry
    BUILD = auto()
    UNSEEN = auto()  # a declaration that is out of sight


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one is slow to make
class Input:
    """Known by its name alone, which is more than a `msgspec.Struct` can say."""

    name: str
    type: IntegerType = field(compare=False)
    default: int = field(default=1, compare=False)
    domain: tuple[int, ...] = field(default=(), compare=False)  # all its values, if they are few
    least: int | None = field(default=None, compare=False)
    typed: bool = field(default=True, compare=False)  # false: `type` is assumed
    setter: Setter = field(default=Setter.HOST, compare=False)


class Threshold(NamedTuple):
    """The outcome may change where the input passes this value."""

    input: Input
    value: int


class Tangle(NamedTuple):
    """The outcome depends on the input in a way that thresholds do not capture."""

    input: Input


class Guess(NamedTuple):
    """The outcome depends on something that the model cannot know."""

    reason: str


Dependence = Threshold | Tangle | Guess
Dependences = frozenset[Dependence]
INDEPENDENT: Dependences = frozenset()


class Number(msgspec.Struct):
    integer: Integer
    depends: Dependences = INDEPENDENT
    input: Input | None = None  # it is `sign` times this input, plus a constant
    sign: int = 1
    origin: int = 0  # the input's value in this run
    counts: Input | None = None  # it goes up or down by one on each trip of a loop this input ends

    @property
    def value(self) -> int:
        return self.integer.value

    @property
    def tangled(self) -> Dependences:
        """Its dependences, once it goes through an operation that is not linear."""
        if self.input is None and self.counts is None:
            return self.depends
        return self.depends | {Tangle(each) for each in (self.input, self.counts) if each}

    def also(self, depends: Dependences) -> Number:
        joined = self.depends | depends
        return Number(self.integer, joined, self.input, self.sign, self.origin, self.counts)

    def threshold(self, target: int) -> Dependences:
        """Where the input would make this number equal `target`."""
        if self.input is None:
            return INDEPENDENT
        return frozenset({Threshold(self.input, self.origin + self.sign * (target - self.value))})

    def wraps(self, type: IntegerType) -> Dependences:
        """Where the input would take this number past an end of a type."""
        if self.input is None:
            return INDEPENDENT
        low = -(1 << (type.bits - 1)) if type.signed else 0
        edges = INDEPENDENT
        for outside in (low - 1, low + (1 << type.bits)):
            needed = self.origin + self.sign * (outside - self.value)
            if self.input.type(needed).value == needed:
                edges |= {Threshold(self.input, needed)}
        return edges

    def converted(self, type: IntegerType) -> Number:
        if type == self.integer.type:
            return self.also(self.threshold(0)) if type == BOOL and self.input else self
        result = type(self.value)
        if type == BOOL:
            depends = self.tangled if self.counts else self.depends | self.threshold(0)
            return Number(result, depends)
        if type.bits < min(self.integer.type.bits, 32) or (type.bits < 32 and self.counts):
            return Number(result, self.tangled)
        moved = Number(result, self.depends, self.input, self.sign, self.origin, self.counts)
        if self.input and type.bits < self.input.type.bits:  # it wraps again and again
            moved.depends |= self.tangled
        moved.depends |= moved.wraps(type)
        return moved


class Unknown(msgspec.Struct):
    reason: str

    @property
    def tangled(self) -> Dependences:
        return frozenset({Guess(self.reason)})


Scalar = Number | Unknown
VOID = Unknown("nothing is returned")


def constant(value: int, type: IntegerType = integers.INT) -> Number:
    return Number(type(value))


def unary(symbol: str, operand: Scalar) -> Scalar:
    if isinstance(operand, Unknown) or symbol == "+":
        return operand
    if symbol == "-":
        return binary("-", constant(0), operand)
    if symbol == "!":
        operand = operand.converted(BOOL)
    result = integers.unary(symbol, operand.integer)
    return Number(result, operand.tangled) if result else Unknown(f"the operator `{symbol}`")


def binary(symbol: str, left: Scalar, right: Scalar) -> Scalar:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return left if isinstance(left, Unknown) else right
    result = integers.binary(symbol, left.integer, right.integer)
    if result is None:
        return Unknown(f"`{left.value} {symbol} {right.value}` is undefined")
    if not (left.input or right.input or left.counts or right.counts):
        return Number(result, left.depends | right.depends)
    if symbol not in COMPARISONS and symbol not in "+-":
        return Number(result, left.tangled | right.tangled | _steps_of(symbol, left, right))
    common = integers.common_type(left.integer.type, right.integer.type)
    left, right = left.converted(common), right.converted(common)
    if symbol in COMPARISONS:
        return Number(result, _compared(symbol, left, right))
    moving, still = (left, right) if left.input or left.counts else (right, left)
    if still.input or still.counts:
        return Number(result, left.tangled | right.tangled)
    sign = -moving.sign if symbol == "-" and moving is right else moving.sign
    total = Number(result, left.depends | right.depends, moving.input, sign, moving.origin)
    total.counts = moving.counts
    if not moving.counts:
        total.depends |= total.wraps(common)
    return total


def _steps_of(symbol: str, left: Number, right: Number) -> Dependences:
    """Inputs worth a try: those at which a quotient by a constant becomes 1 and 2."""
    if symbol not in ("/", "%", ">>") or right.tangled:
        return INDEPENDENT
    divisor = 1 << right.value if symbol == ">>" else right.value
    return left.threshold(divisor) | left.threshold(2 * divisor)


def _compared(symbol: str, left: Number, right: Number) -> Dependences:
    depends = (
        left.depends | right.depends | left.threshold(right.value) | right.threshold(left.value)
    )
    if left.input and right.input and (left.input, left.sign) != (right.input, right.sign):
        return depends | left.tangled | right.tangled
    for side, other, below in ((left, right, ("<", ">=")), (right, left, (">", "<="))):
        # A field whose type is out of sight is taken as `uint32_t`, unless a test says otherwise.
        fits = (symbol in below) <= other.value < (1 << 32) - 1
        if side.input and not side.input.typed and not fits:
            depends |= side.tangled
    return depends
