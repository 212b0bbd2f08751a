"""Values as expressions over objects, so that a guard is known again wherever it is repeated."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from ascendlint.flow.objects import Object
from ascendlint.syntax import integers
from ascendlint.syntax.integers import IntegerType


class Operation(msgspec.Struct, frozen=True, cache_hash=True):
    """An operator or a pure function applied to operands; with none, an unknown constant."""

    symbol: str
    operands: tuple[Term, ...] = ()
    type: IntegerType | None = None  # if it is a conversion


class Constant(int):
    type: IntegerType


Term = int | Object | Operation | None  # None: nothing is known, not even that it stays the same

CONNECTIVES = ("!", "&&", "||")
ON_CUBE_CORE = Operation("ASCEND_IS_AIC")
_EXACT = IntegerType(256, True)  # wide enough for any operation on 64 bits
_MIRRORED = {">": "<", "<=": ">="}
_CORE_TYPE, _CORES = Operation("g_coreType"), (Operation("AIC"), Operation("AIV"))


def symbol(name: str) -> Term:
    """A constant of the SDK or of the build."""
    if name in ("ASCEND_IS_AIV", "ASCEND_IS_NOT_AIC"):
        return negation(ON_CUBE_CORE)
    return ON_CUBE_CORE if name == "ASCEND_IS_NOT_AIV" else Operation(name)


def negation(term: Term) -> Term:
    return combine("!", term)


def wrapped(term: Term, type: IntegerType) -> Term:
    """The value of this type that has the same low bits."""
    if not isinstance(term, int):
        return term and Operation("as", (term,), type)
    constant = Constant(type(term).value)
    constant.type = type
    return constant


def combine(operator: str, *operands: Term) -> Term:
    """Apply an operator, folding constants. Comparisons come out as `<`, `==` and negations."""
    if operator in ("&&", "||"):
        decisive = operator == "||"
        if any(isinstance(each, int) and bool(each) == decisive for each in operands):
            return decisive
        open_ones = tuple(each for each in operands if not isinstance(each, int))
        return Operation(operator, open_ones) if open_ones else not decisive
    if None in operands:
        return None
    may_fold = not operator[0].isalpha() and isinstance(operands[0], int)
    numbers = [_EXACT(each) for each in operands if isinstance(each, int)] if may_fold else []
    if may_fold and len(numbers) == len(operands):
        if len(numbers) == 1:
            folded = integers.unary(operator, numbers[0])
        else:
            folded = integers.binary(operator, *numbers)
        return folded.value if folded else None
    if operator in _MIRRORED:
        return combine(_MIRRORED[operator], *reversed(operands))
    if operator in (">=", "!="):
        return negation(combine("<" if operator == ">=" else "==", *operands))
    if operator in ("<", "==") and operands[0] is operands[1]:
        return operator == "=="
    if operator == "==":
        return _equality(*operands)
    return Operation(operator, operands)


def _equality(left: Term, right: Term) -> Term:
    if isinstance(left, int) or right == _CORE_TYPE:
        left, right = right, left
    if left == _CORE_TYPE and right in _CORES:
        return ON_CUBE_CORE if right == _CORES[0] else negation(ON_CUBE_CORE)
    if is_event(left) and is_event(right):
        return left == right
    if right is True:
        return negation(negation(left))
    return negation(left) if right == 0 else Operation("==", (left, right))


def is_event(term: Term) -> bool:
    """Whether it is an enumerator of `HardEvent`. No two of them have one value."""
    return isinstance(term, Operation) and term.symbol.startswith("HardEvent::")


def atoms_of(condition: Term) -> Iterator[Term]:
    if isinstance(condition, Operation) and condition.symbol in CONNECTIVES:
        for operand in condition.operands:
            yield from atoms_of(operand)
    elif isinstance(condition, Operation | Object):
        yield condition


def parts_of(term: Term) -> Iterator[Term]:
    """A term, its operands, and theirs."""
    yield term
    for operand in term.operands if isinstance(term, Operation) else ():
        yield from parts_of(operand)


def objects_in(term: Term) -> set[Object]:
    if isinstance(term, Operation):
        return {found for operand in term.operands for found in objects_in(operand)}
    return {term} if isinstance(term, Object) else set()


def storage_of(term: Term) -> set[Object]:
    """The objects in a term, and those that they are part of."""
    return {whole for each in objects_in(term) for whole in each.lineage()}


def substitute(term: Term, variable: Object, value: Term) -> Term:
    if isinstance(term, Operation) and term.type:
        return wrapped(substitute(term.operands[0], variable, value), term.type)
    if isinstance(term, Operation) and term.operands:
        return combine(term.symbol, *(substitute(each, variable, value) for each in term.operands))
    if isinstance(term, Object) and term.parent and variable in term.parent.lineage():
        whole = substitute(term.parent, variable, value)  # a struct is copied with its fields
        return whole.member(term.name).resolved() if isinstance(whole, Object) else None
    return value if term is variable else term


def without_offset(term: Term) -> tuple[Term, int]:
    """`n - 1` is `n` and -1; a constant is nothing and itself."""
    if isinstance(term, int):
        return None, term
    if isinstance(term, Operation) and term.symbol in ("+", "-") and len(term.operands) == 2:
        left, right = term.operands
        if isinstance(right, int):
            return left, right if term.symbol == "+" else -right
        if isinstance(left, int) and term.symbol == "+":
            return right, left
    return term, 0
