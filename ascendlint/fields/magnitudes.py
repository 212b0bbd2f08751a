"""How large a value that comes from a shape or an attribute may be, after arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum, auto

import msgspec
from msgspec.structs import replace

from ascendlint.source import Place


class Kind(IntEnum):
    """The later, the likelier not to fit."""

    SHARE = auto()  # a quotient, such as one core's part
    DIMENSION = auto()
    SIZE = auto()  # a number of elements
    ATTRIBUTE = auto()
    FRACTION = auto()
    FLOAT_ATTRIBUTE = auto()


class Magnitude(msgspec.Struct, frozen=True):
    """Where one is optional, None stands for a value that is small or not understood."""

    kind: Kind
    origin: Place
    bits: int = 64  # that it needs at most
    dividend: Magnitude | None = None  # of a share
    divisors: tuple[str, ...] = ()  # as written: multiplying by one of them undoes the division

    @property
    def is_float(self) -> bool:
        return self.kind >= Kind.FRACTION


def largest(values: Iterable[Magnitude | None]) -> Magnitude | None:
    return max(filter(None, values), key=lambda each: (each.bits, each.kind), default=None)


def at_most(value: Magnitude | None, limit: int | None) -> Magnitude | None:
    """A limit that is not a constant, such as a buffer's size, is taken to be small."""
    if value and value.is_float:
        return value
    if not value or limit is None:
        return None
    bits = min(value.bits, max(abs(limit) - 1, 0).bit_length())
    return replace(value, bits=bits, dividend=None, divisors=())


def derived(value: Magnitude | None) -> Magnitude | None:
    """What is computed from an attribute is no longer just what the caller chose."""
    weaker = {Kind.ATTRIBUTE: Kind.DIMENSION, Kind.FLOAT_ATTRIBUTE: Kind.FRACTION}
    return value and replace(value, kind=weaker.get(value.kind, value.kind))


def quotient(value: Magnitude | None, *divisors: str) -> Magnitude | None:
    if not value or value.is_float or value.bits < 64:
        return derived(value) if value and value.is_float else None
    dividend = None if value.kind is Kind.SHARE else derived(value)
    return Magnitude(Kind.SHARE, value.origin, 64, dividend, divisors)


def product(factors: Iterable[tuple[Magnitude | None, str]]) -> Magnitude | None:
    """Each factor comes with its text."""
    values, texts = zip(*factors, strict=True)
    undone = [v.dividend or v if v and set(v.divisors) & set(texts) else v for v in values]
    extents = [v for v in undone if v and v.kind in (Kind.DIMENSION, Kind.SIZE) and v.bits == 64]
    result = derived(largest(undone))
    if result and not result.is_float and len(extents) > 1:
        return replace(result, kind=Kind.SIZE)
    return result
