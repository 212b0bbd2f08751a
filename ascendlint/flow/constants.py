"""The constant that a term holds at a step, through the assignments that reach it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

from ascendlint.flow.assignments import Assignments
from ascendlint.flow.graph import Clobber, Lose, Step, Store, Test
from ascendlint.flow.objects import Object
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import Operation, Term, objects_in
from ascendlint.flow.trace import simplified
from ascendlint.project.dtypes import DataTypes, value_in
from ascendlint.project.sdk_constants import SDK_CONSTANTS

MAX_DEPTH = 60
MAX_STORES = 500  # a variable with more counts as unknown
MAX_DISTANCE = 3_000  # steps between an assignment and its use


class Constants:
    def __init__(self, assignments: Assignments) -> None:
        self._assignments, self.steps = assignments, assignments.steps
        self.build: DataTypes = {}
        self._key: int | None = None
        self._stored: dict[Store, int | None] = {}
        self._depth = 0
        self._reached: dict[tuple[Object, Step], list[Store]] = {}  # the same for all builds
        self._handed_over = {step.subject for step in self.steps.of_kind(Lose)}
        self._handed_over.update(*(step.owners for step in self.steps.of_kind(Clobber)))

    def given(self, build: DataTypes) -> Constants:
        """The same, with types for the `DTYPE_X` macros."""
        other = copy(self)
        other.build, other._stored = build, {}
        return other

    def reaches(self, step: Step, key: int) -> bool:
        """Whether a step may run under a tiling key."""
        keyed = self.given(self.build)
        keyed._key = key
        return step in keyed._pruned().next

    @cached_property
    def feasible(self) -> Constants:
        """The same without the branches that constants rule out. It costs far more."""
        return Constants(Assignments(self._pruned())).given(self.build)

    def _pruned(self) -> Slice:
        def taken(step: Step) -> list[Step]:
            sides = self.steps.next[step]
            verdict = self.value(step.condition, step) if type(step) is Test else None
            return sides if verdict is None else [sides[not verdict]]

        return Slice(self.steps.start, taken)

    def value(self, term: Term, at: Step) -> int | None:
        """If it is the same on every path."""
        if isinstance(term, Object):
            return self._held(term, at)
        if isinstance(term, Operation):
            if not term.operands:
                if term.symbol in SDK_CONSTANTS:
                    return SDK_CONSTANTS[term.symbol]
                is_key = term.symbol == "TILING_KEY_VAR"
                return self._key if is_key else value_in(self.build, term.symbol)
            term = simplified(term, [self.value(each, at) for each in term.operands])
        return term if isinstance(term, int) else None

    def choices(self, term: Term, at: Step, copies: int = 4) -> Iterator[int]:
        """The constants that some path may give a variable."""
        if (value := self.value(term, at)) is not None:
            yield value
        elif isinstance(term, Operation) and term.type:
            yield from self.choices(term.operands[0], at, copies)
        elif isinstance(term, Object) and copies and not term.parent and not term.counts_up:
            stores = self._reaching(term, at)
            # A guard on the variable itself may keep a value from arriving, as when it rounds up.
            for store in stores if len(stores) < 2 or term not in self._tested else ():
                yield from self.choices(store.value, store, copies - 1)

    @cached_property
    def _tested(self) -> set[Object]:
        return {each for test in self.steps.of_kind(Test) for each in objects_in(test.condition)}

    def _held(self, variable: Object, at: Step) -> int | None:
        stores = self._assignments.stores(variable)
        if variable.counts_up or variable.base is not variable or len(stores) > MAX_STORES:
            return None
        values = {self._assigned(store) for store in stores}
        if values <= {None} or values == {None, 0}:  # a zero and a tiling value: not worth a search
            return None
        if len(values) > 1 or variable.outside:
            values = {self._assigned(store) for store in self._reaching(variable, at)}
        return values.pop() if len(values) == 1 and not self._changes_unseen(variable) else None

    def _assigned(self, store: Store) -> int | None:
        if store not in self._stored and self._depth < MAX_DEPTH:
            self._stored[store] = None  # it may depend on itself, around a loop
            self._depth += 1
            self._stored[store] = self.value(store.value, store)
            self._depth -= 1
        return self._stored.get(store)

    def _reaching(self, variable: Object, at: Step) -> Sequence[Store]:
        """None at all, if the value may be an unseen caller's, or comes from too far."""
        stores = self._assignments.stores(variable)
        if len(stores) < 2 and not variable.outside:
            return stores
        if len(stores) > MAX_STORES:
            return []
        if (variable, at) not in self._reached:
            self._reached[variable, at] = self._search(variable, stores, at)
        return self._reached[variable, at]

    def _search(self, variable: Object, stores: Sequence[Store], at: Step) -> list[Store]:
        behind = self.steps.leading_to([at], stores, MAX_DISTANCE)
        if len(behind) >= MAX_DISTANCE or (variable.outside and self.steps.start in behind):
            return []
        return [store for store in stores if not behind.isdisjoint(self.steps.next[store])]

    def _changes_unseen(self, variable: Object) -> bool:
        """A struct may be filled as a whole, and a call that is not inlined may assign members."""
        _, *wholes = variable.lineage()
        for whole in wholes:
            is_class = any(t.definition and t.definition.keyword == "class" for t in whole.types)
            is_filled = whole in self._handed_over and not is_class
            if is_filled or self._assignments.stores(whole) or whole.base is not whole:
                return True
        return bool(self._assignments.clobbers(variable))
