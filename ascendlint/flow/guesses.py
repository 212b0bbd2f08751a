"""The tests whose sides are not all real, and which of them steer the way to a fault."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from ascendlint.finding import Unresolved
from ascendlint.flow.frame import Run
from ascendlint.flow.graph import Step, Store, Test, Turn
from ascendlint.flow.guards import is_at_compile_time, reads_own_array, side_that_idles
from ascendlint.flow.objects import Object
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import Operation, Term, atoms_of, objects_in, parts_of
from ascendlint.flow.trace import Trace
from ascendlint.syntax import nodes as n

# Symbols that take several values: from build to build, from core to core, or from call to call.
_VARYING = re.compile(r"TILING_KEY|DTYPE|FORMAT_|ASCEND_IS_|g_coreType|^call |^__")
_OWN_CALL = re.compile(r"call \w+")  # those of the SDK end in their template arguments
_CORE_INDEXES = ("call GetBlockIdx()", "call get_block_idx()")
_MAX_COPIES = 4  # how many assignments a core's index is followed back through

Met = tuple[bool, ...]  # for each of some steps, whether a path leads to it


class Guesses:
    def __init__(self, run: Run, steps: Slice, trace: Trace) -> None:
        self._steps, self._end, self._trace = steps, run.graph.tail, trace
        self._is_macro = run.context.unit.preprocessed.may_define
        # Below an entry that is no template, an open template parameter was only not deduced.
        entries = [each for each in run.inlined if each.is_entry]
        self._is_generic = not entries or any("template" in each.head for each in entries)

    def at(self, test: Test, side: int) -> Unresolved | None:
        """Why no run may leave a test by this side."""
        return self._of_compiler(test) or self._of_host(test, side)

    def steering(self, witnesses: Sequence[Step]) -> Iterator[Unresolved]:
        """The guesses that decide which of a finding's steps run.

        Behind one that leads to all of them, the fault is real if the code runs at all. One that
        leads to some may bring steps together that never meet, or keep a repair away.
        """
        turns = self._turns(witnesses)
        real = {way for turn, way in turns.items() if not self.at(*turn)}
        for (test, side), way in turns.items():
            here, there = way
            # An idle core is beside the point if a busy one can go the same way.
            guess = self._of_compiler(test) if way in real else self.at(test, side)
            if guess and any(here):
                yield replace(guess, hides_code=not all(here) or any(there))
            if test.site and reads_own_array(test):
                yield Unresolved(test.site.place, "the elements of an array are not followed")
            elif test.site and self._has_own_call(test.condition):
                yield Unresolved(test.site.place, "the function in this guard is not followed")

    def guarding(self, steps: Sequence[Step]) -> list[Test]:
        """The tests that decide which of some steps run."""
        return [test for test, side in self._turns(steps) if side == 0]

    def parting(self, one: Step, other: Step) -> list[Test]:
        """The tests with a side for each of two steps."""
        apart = (True, False), (False, True)
        return [test for (test, _), way in self._turns([one, other]).items() if way == apart]

    def choosing(self, stores: Sequence[Store]) -> list[Test]:
        """The tests that decide which of some assignments runs last."""
        turns = self._turns(stores).items()
        return [test for (test, _), (here, _) in turns if any(here) and not all(here)]

    def behind(self, term: Term) -> Iterator[Unresolved]:
        """The guesses that a value comes from."""
        for variable in sorted(objects_in(term) & self._guessed_values.keys(), key=repr):
            yield replace(self._guessed_values[variable], hides_code=True)

    def deciding(self, turns: Collection[Turn]) -> Iterator[Unresolved]:
        """The guesses that lead past a repair, unless a real test does so too."""
        found = [
            self.at(test, side)
            for test in self._steps.of_kind(Test)
            for side in (0, 1)
            if (test.site, side == 0) in turns
        ]
        if all(found):
            yield from (replace(each, hides_code=True) for each in found if each)

    def _turns(self, witnesses: Sequence[Step]) -> dict[tuple[Test, int], tuple[Met, Met]]:
        """Which of the steps follow a side of a test, and which its other side, if they differ."""
        graph = self._steps.keeping([*witnesses, self._end])
        forward = graph.without_loops()
        behind = [forward.leading_to([each]) for each in witnesses if each in forward.next]
        turns: dict[tuple[Test, int], tuple[Met, Met]] = {}
        for test in graph.of_kind(Test):
            ahead = (side if side in forward.next[test] else None for side in graph.next[test])
            met = [tuple(side in each for each in behind) for side in ahead]
            if len(set(met)) == 2:
                turns |= {(test, side): (met[side], met[1 - side]) for side in (0, 1)}
        return turns

    def _of_compiler(self, test: Test) -> Unresolved | None:
        """For a test that has only one real side."""
        if test.guess or not test.site or isinstance(test.site.node, n.BuildCondition):
            return test.guess
        for guess in self.behind(test.condition):
            return replace(guess, hides_code=False)
        condition = self._trace.expanded(test.condition)
        is_opaque = any(map(_is_opaque, parts_of(condition))) and is_at_compile_time(test)
        if is_opaque or any(map(self._is_unknown_constant, atoms_of(condition))):
            return Unresolved(test.site.place, "a guard is a constant whose value is not known")
        return None

    def _of_host(self, test: Test, side: int) -> Unresolved | None:
        """For the side that only a core takes which the host has no work for."""
        if not test.site or side != side_that_idles(test):
            return None
        if self._is_beyond(self._trace.expanded(test.condition), holds=side == 0):
            return Unresolved(test.site.place, "only the host decides whether a core is idle")
        return None

    @cached_property
    def _guessed_values(self) -> dict[Object, Unresolved]:
        """The results of guessed calls, and the variables that are computed from them."""
        stores = self._steps.of_kind(Store)
        found = {each.variable: each.variable.guess for each in stores if each.variable.guess}
        for store in stores if found else ():
            for source in sorted(objects_in(store.value) & found.keys(), key=repr):
                found.setdefault(store.variable, found[source])
        return found

    def _has_own_call(self, condition: Term) -> bool:
        parts = parts_of(self._trace.expanded(condition))
        return any(isinstance(p, Operation) and _OWN_CALL.fullmatch(p.symbol) for p in parts)

    def _is_unknown_constant(self, term: Term) -> bool:
        if not isinstance(term, Operation) or _VARYING.search(term.symbol):
            return False
        if not term.operands:
            is_open = "<" in term.symbol or term.symbol.startswith("sizeof")
            is_open &= "..." not in term.symbol  # the length of a pack is not followed
            # A macro that is left over has a value for each of several open `#if` arms.
            return not (is_open and self._is_generic) and not self._is_macro(term.symbol)
        unknown = [each for each in term.operands if not isinstance(each, int)]
        return bool(unknown) and all(map(self._is_unknown_constant, unknown))

    def _is_beyond(self, condition: Term, holds: bool) -> bool:
        """Whether an outcome says that the index of the core is past some limit."""
        match condition:
            case Operation("!", (operand,)):
                return self._is_beyond(operand, not holds)
            case Operation("<", (lower, upper)):
                index, limit = (upper, lower) if holds else (lower, upper)
                is_first_core = isinstance(limit, int) and limit + holds <= 1
                return not is_first_core and self._is_core_index(index)
        return False

    def _is_core_index(self, term: Term, copies: int = _MAX_COPIES) -> bool:
        if isinstance(term, Operation):
            return term.symbol in _CORE_INDEXES or any(
                self._is_core_index(each, copies) for each in term.operands
            )
        if not isinstance(term, Object) or not copies or term.counts_up:
            return False
        if term.made_by or (term.name == "block_idx" and not term.declared):
            return not term.made_by or term.made_by.name == "GetBlockIdx"
        stores = (each for each in self._steps.of_kind(Store) if each.variable is term)
        return any(self._is_core_index(each.value, copies - 1) for each in stores)


def _is_opaque(term: Term) -> bool:
    """Of a part of a constant expression: whether it stands for no choice of the build."""
    if isinstance(term, Operation):
        return bool(_OWN_CALL.fullmatch(term.symbol))
    return not isinstance(term, int)
