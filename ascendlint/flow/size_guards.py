"""The undecided guards and unseen helpers that may keep a constant size from a call."""

from collections.abc import Iterator, Sequence

from ascendlint.closure import closure
from ascendlint.finding import Unresolved
from ascendlint.flow.constants import Constants
from ascendlint.flow.graph import Call, Loan, Test
from ascendlint.flow.guards import Role, role_of
from ascendlint.flow.objects import Object
from ascendlint.flow.roots import Root
from ascendlint.flow.terms import Operation, Term
from ascendlint.flow.unseen_code import overridable_macros

_ALIGNS = ("%", "&")


def open_guards(root: Root, constants: Constants, call: Call) -> list[Test]:
    """The `if`s and early exits that decide whether a call runs, and that no constant settles."""
    return [
        test
        for test in root.guesses.guarding([call])
        if test.site and role_of(test) is not Role.LOOP
        if constants.value(test.condition, test) is None
    ]


def size_guards(
    root: Root, constants: Constants, call: Call, sizes: Sequence[Term], by_type: bool = True
) -> Iterator[Unresolved]:
    """One that only compares the size with a run-time value may well let it through.

    So may a test of a type, unless the size is at fault only `by_type`.
    """
    if not sizes:
        return
    variables = {each for each in sources_of(root, sizes) if isinstance(each, Object)}
    yield from _changes(root, call, variables)
    yield from _defaults(call, is_direct=not variables)
    numbers = {constants.value(size, call) for size in sizes} - {None, 0, 1, 2}
    for test in open_guards(root, constants, call):
        assert test.site
        sources = sources_of(root, [test.condition])
        symbols = [each.symbol for each in sources if isinstance(each, Operation)]
        is_fixed = not any(_is_input(root, each) for each in sources)
        is_related = not variables.isdisjoint(sources) or not numbers.isdisjoint(sources)
        if is_fixed and (is_related or any(map(_is_about_type, symbols))):
            reason = f"a test of {'this size' if is_related else 'a type'} is not decided"
            yield Unresolved(test.site.place, reason, hides_code=is_related or by_type)
        elif is_related:
            aligns = not variables.isdisjoint(sources) and any(each in _ALIGNS for each in symbols)
            yield Unresolved(test.site.place, "a guard depends on this size", hides_code=aligns)


def _changes(root: Root, call: Call, variables: set[Object]) -> list[Unresolved]:
    loans = [loan for loan in root.steps.of_kind(Loan) if loan.variable in variables]
    earlier = root.steps.leading_to([call]) if loans else ()
    return [loan.unresolved for loan in loans if loan in earlier]


def _defaults(call: Call, is_direct: bool) -> Iterator[Unresolved]:
    """Macros leave no trace in a term, so a variable may come from any that its callers name."""
    unit, site = call.scope.unit, call.site
    if not (macros := overridable_macros(unit)):
        return
    if is_direct:
        origin = site.body.expanded.origin
        text = site.body.file.code[origin(site.node.start)[0] : origin(site.node.end - 1)[1]]
        named = unit.words_in(text)
    else:
        named = frozenset(word for each in site.chain for word in unit.words(each.body.function))
    for name in sorted(named & macros.keys()):
        yield Unresolved(macros[name], f"a header that is out of sight may define `{name}` first")


def _is_about_type(symbol: str) -> bool:
    return symbol.startswith(("sizeof", "IsSameType", "is_same"))


def _is_input(root: Root, term: Term) -> bool:
    """Whether it may be a run-time value."""
    if isinstance(term, Object):
        return not root.assignments.stores(term)
    if isinstance(term, Operation):
        return term.symbol.startswith(("TILING_KEY", "call GetBlock", "call GetSubBlock"))
    return term is None


def sources_of(root: Root, terms: Sequence[Term]) -> list[Term]:
    """The terms, their parts, and all that their variables are computed from."""

    def parts(term: Term) -> Sequence[Term]:
        if not isinstance(term, Object):
            return term.operands if isinstance(term, Operation) else ()
        stores = root.assignments.stores(term)
        is_flag = len(stores) > 1 and all(isinstance(each.value, int) for each in stores)
        tests = root.guesses.choosing(stores) if is_flag else ()
        return [*(each.value for each in stores), *(each.condition for each in tests)]

    return list(closure(terms, parts))
