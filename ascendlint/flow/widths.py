"""C++ arithmetic on terms. Terms are exact numbers, so what may wrap is marked as a conversion.

A term whose type is out of sight is taken to fit wherever it goes.
"""

from functools import cache, reduce

from ascendlint.flow.objects import Object
from ascendlint.flow.terms import (
    CONNECTIVES,
    Constant,
    Operation,
    Term,
    combine,
    negation,
    without_offset,
    wrapped,
)
from ascendlint.syntax.integers import BOOL, COMPARISONS, IntegerType, common_type, promoted

_TRUTHS = (*CONNECTIVES, "<", "==")


def type_of(term: Term) -> IntegerType | None:
    if isinstance(term, Object):
        return term.integer
    if isinstance(term, Operation):
        return BOOL if term.symbol in _TRUTHS else term.type
    if isinstance(term, Constant):
        return term.type
    return BOOL if isinstance(term, bool) else None


def shared_type(terms: list[Term]) -> IntegerType | None:
    """The type of a value that may be any of these."""
    types = [type for term in terms if (type := type_of(term))]
    if len(types) < len(terms):
        return None
    return types[0] if len(set(types)) == 1 else reduce(common_type, types)


def convert(term: Term, type: IntegerType | None) -> Term:
    source = type_of(term)
    if type is None or source == type:
        return term
    if type == BOOL:
        return operate("!", negation(bare(term)))
    return wrapped(bare(term), type) if source else term


def bare(term: Term) -> Term:
    """Without a conversion that cannot change the value."""
    if isinstance(term, Operation) and term.type and (inner := _limits(term.operands[0])):
        low, high = _range(term.type)
        if low <= inner[0] and inner[1] <= high:
            return term.operands[0]
    return term


def operate(symbol: str, *operands: Term) -> Term:
    types = [type for each in operands if (type := type_of(each))]
    common = None
    if symbol not in CONNECTIVES and len(types) == len(operands):
        common = promoted(types[0])
        if symbol not in ("<<", ">>") and set(types) != {BOOL}:
            common = reduce(common_type, types, common)
            operands = tuple(convert(each, common) for each in operands)
    operands = tuple(map(bare, operands))
    if symbol in COMPARISONS and any(map(_counts_up, operands)):
        operands = tuple(map(_unwrapped, operands))
    result = combine(symbol, *operands)
    if symbol in COMPARISONS or symbol in CONNECTIVES:
        return bool(result) if isinstance(result, int) else result
    return wrapped(result, common) if common else result


def _limits(term: Term) -> tuple[int, int] | None:
    base, offset = without_offset(term)
    if isinstance(term, int):
        return offset, offset
    if not (type := type_of(base)):
        return None
    low, high = _range(type)
    return low + offset, high + offset


@cache
def _range(type: IntegerType) -> tuple[int, int]:
    low = -(1 << type.bits - 1) if type.signed else 0
    return low, low + (1 << type.bits) - 1


def _counts_up(term: Term) -> bool:
    """A loop's counter and its bound are taken not to wrap, or `i + 1 < n` would say nothing."""
    base, offset = without_offset(_unwrapped(term))
    return isinstance(base, Object) and base.counts_up and offset >= 0


def _unwrapped(term: Term) -> Term:
    while isinstance(term, Operation) and term.type and term.type.bits >= 32:
        term = term.operands[0]
    return term
