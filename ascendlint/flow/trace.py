"""Facts about the calls of one root: what they are given, and what happens between them."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ascendlint.flow.assignments import Assignments
from ascendlint.flow.graph import Call, Graph, Lose, Step, Store, Test
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import (
    Operation,
    Term,
    atoms_of,
    combine,
    objects_in,
    storage_of,
    wrapped,
)

MAX_COPIES = 8  # how many assignments a value is followed back through

_CEILINGS = {
    f"call {name}()" for name in ("Ceil", "CeilDiv", "DivCeil", "CeilDivision", "ConstCeil")
}


class Trace:
    def __init__(self, graph: Graph, assignments: Assignments) -> None:
        self._assignments, self._steps = assignments, assignments.steps
        self.calls = [call for call in graph.calls if call in self._steps.next]  # in text order
        self._between: dict[tuple[Step, Step], set[Step]] = {}

    def calls_on(self, subject: Object, *names: str) -> list[Call]:
        identity = subject.identity()
        return [
            call
            for call in self.calls
            if call.name in names and call.receiver and call.receiver.identity() == identity
        ]

    def leads_to(self, first: Step, later: Step, avoiding: Collection[Step] = ()) -> bool:
        behind = self._steps.leading_to([later], avoiding)
        return not behind.isdisjoint(self._steps.next[first])

    def last_before(self, step: Step, calls: Sequence[Call]) -> Call | None:
        """The one of some calls that every path to a step runs last."""
        behind = self._steps.leading_to([step], avoiding=calls)
        last = set(calls) & self._steps.just_before(behind)
        return last.pop() if len(last) == 1 and self._steps.start not in behind else None

    def loses(self, subject: Object) -> bool:
        """Whether code that is out of sight ever has an object."""
        holders = {each.identity() for each in subject.lineage()}
        lost = self._steps.of_kind(Lose)
        return subject.lost or any(step.subject.identity() in holders for step in lost)

    def constant(self, term: Term) -> int | None:
        """A number, followed through variables and parameters that are assigned once."""
        value = self._expanded(term, None, {}, MAX_COPIES)
        return value if isinstance(value, int) else None

    def expanded(self, term: Term) -> Term:
        """A term, followed through variables and parameters that are assigned once."""
        return self._expanded(term, None, {}, MAX_COPIES)

    def without_dead_branches(self, steps: Slice) -> Slice:
        """Leave out the branches that a constant argument turns off."""

        def following(step: Step) -> list[Step]:
            sides = steps.next[step]
            value = self.constant(step.condition) if type(step) is Test else None
            return sides if value is None else [sides[not value]] * len(sides)

        return Slice(steps.start, following)

    def maker_of(self, term: Term) -> Call | None:
        """The recorded call whose result a variable holds."""
        value = self._expanded(term, None, {}, MAX_COPIES)
        return value.made_by if isinstance(value, Object) else None

    def is_setting(self, term: Term) -> bool:
        """Whether it is a field that gets at most a default, and copies such as a tiling value."""
        if not isinstance(term, Object) or not term.parent:
            return False
        values = [store.value for store in self._assignments.stores(term)]
        return sum(not isinstance(value, Object) for value in values) <= 1

    def tests_sentinel(self, condition: Term) -> bool:
        """Whether it compares a member with a first value, such as -1, that means "none yet"."""
        match list(atoms_of(condition)):
            case [Operation("==", (Object() as member, mark))] if member.parent:
                values = [store.value for store in self._assignments.stores(member)]
                return len(values) > 1 and values[0] == mark
        return False

    def same_place(self, first: Step, one: Object, later: Step, other: Object) -> bool:
        """Whether a tensor at a later step starts where another did at an earlier one.

        Of a loop that begins between the steps, the first trip counts.
        """
        if one.base is not other.base or any(p.name == ANY_ELEMENT for p in one.base.lineage()):
            return False
        between = self.between(first, later)
        counters = {
            step.variable: step.value
            for step in between
            if isinstance(step, Store) and step.variable.counts_up and isinstance(step.value, int)
        }
        here, there = self._offsets(one, first, {}), self._offsets(other, later, counters)
        if here != there or None in here:
            return False
        moving = {one.base}.union(*map(storage_of, here))
        return not self._changes(between, moving)

    def same_value(self, first: Step, one: Term, later: Step, other: Term) -> bool:
        """Whether a term at a later step has the value that another had at an earlier one."""
        here = self._expanded(one, first, {}, MAX_COPIES)
        there = self._expanded(other, later, {}, MAX_COPIES)
        is_alike = here is not None and here == there
        return is_alike and not self._changes(self.between(first, later), storage_of(here))

    def between(self, first: Step, later: Step) -> set[Step]:
        """The steps on the ways from one step to the next arrival at another."""
        if (first, later) not in self._between:
            behind = self._steps.leading_to([later], avoiding=[first]) - {later}
            ahead = Slice(first, lambda step: [s for s in self._steps.next[step] if s in behind])
            self._between[first, later] = ahead.next.keys() - {first}
        return self._between[first, later]

    def _offsets(self, tensor: Object, at: Step, given: Mapping[Object, int]) -> list[Term]:
        offsets = [self._expanded(index, at, given, MAX_COPIES) for index in _indexes(tensor)]
        while offsets and offsets[-1] == 0:
            offsets.pop()
        return offsets

    def _expanded(
        self, term: Term, at: Step | None, given: Mapping[Object, int], copies: int
    ) -> Term:
        """A term in the variables that it comes from, as far as they still hold at a step."""
        if isinstance(term, Operation) and term.operands:
            operands = [self._expanded(each, at, given, copies) for each in term.operands]
            return simplified(term, operands)
        if not isinstance(term, Object):
            return term
        if term in given:
            return given[term]
        if any(each.name == ANY_ELEMENT for each in term.lineage()):
            return None
        store = self._only_store(term) if copies else None
        value = self._expanded(store.value, at, given, copies - 1) if store else None
        if store and at and objects_in(value):
            sources = storage_of(store.value) | storage_of(value)
            value = None if self._changes(self.between(store, at), sources) else value
        return term if value is None else value

    def _only_store(self, variable: Object) -> Store | None:
        stores = [store for each in variable.lineage() for store in self._assignments.stores(each)]
        if len(stores) != 1 or stores[0].variable is not variable or variable.outside:
            return None
        return None if variable.parent and self._assignments.clobbers(variable) else stores[0]

    def _changes(self, steps: set[Step], variables: set[Object]) -> bool:
        stored = (step.variable for step in steps if isinstance(step, Store))
        return any(each in variables or each.base in variables for each in stored) or any(
            not steps.isdisjoint(self._assignments.clobbers(each)) for each in variables
        )


def _indexes(tensor: Object) -> Iterator[Term]:
    if tensor.parent and tensor is not tensor.base:
        yield from _indexes(tensor.parent)
        yield tensor.index


def simplified(operation: Operation, operands: list[Term]) -> Term:
    """An offset or a size is taken to fit its types, so conversions of variables are dropped."""
    match operation.symbol, operands:
        case "as", [only]:
            return (
                wrapped(only, operation.type) if operation.type and isinstance(only, int) else only
            )
        case "*", [0, _] | [_, 0]:
            return 0
        case ("+", [0, other] | [other, 0]) | ("*", [1, other] | [other, 1]):
            return other
        case symbol, [int(count), int(size)] if symbol in _CEILINGS and size > 0:
            return -(-count // size)
        case "call AlignUp()", [int(count), int(size)] if size > 0:
            return -(-count // size) * size
    return combine(operation.symbol, *operands)
