"""The code that the graph of a root leaves out, and which of it may bear on a fault."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from ascendlint.closure import closure
from ascendlint.finding import Skip, Unresolved
from ascendlint.flow import unseen_code
from ascendlint.flow.frame import Run
from ascendlint.flow.graph import Call, Clobber, Gap, Step, Test
from ascendlint.flow.objects import Object
from ascendlint.flow.sampling import STEPS_BEFORE_SAMPLING
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import objects_in
from ascendlint.project.bodies import Unreadable
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.text import words as words_of

Wanted = Callable[[frozenset[str]], bool]  # says by the words of some code whether it matters


def any_word(words: Collection[str]) -> Wanted:
    return lambda mentioned: not mentioned.isdisjoint(words)


def unit_skips(unit: Unit, is_wanted: Wanted) -> Iterator[Skip]:
    """For the code that matters and that stands outside all functions."""
    for gap in _wanted_outside(unit, is_wanted):
        if unit.judges(gap.unresolved.place.path):
            yield _skip(gap)


def _wanted_outside(unit: Unit, is_wanted: Wanted) -> Iterator[Gap]:
    """By their own words: a macro's are too general to tell which functions it calls."""
    return (gap for gap in unseen_code.unit_gaps(unit) if gap.words and is_wanted(gap.words))


class Omissions:
    def __init__(self, run: Run, steps: Slice) -> None:
        self._run, self._steps, self._unit = run, steps, run.context.unit
        self._words: dict[tuple[frozenset[str], bool], frozenset[str]] = {}
        self._unseen: dict[Function, list[tuple[Gap, set[str]]]] = {}

    def skips(self, is_wanted: Wanted) -> Iterator[Skip]:
        """For the code that matters and that is not checked. A function is a root of its own."""
        for gap in self._in_graph:
            if gap.words and not gap.is_call and is_wanted(self._words_of(gap)):
                yield _skip(gap)

    def bearing_on(
        self,
        step: Step,
        is_wanted: Wanted,
        subject: Object | None = None,
        later: bool = False,
        is_own_duty: bool = False,
    ) -> Iterator[Unresolved]:
        """What may make a wanted call before a step, or `later`. The call is on the `subject`.

        Code that makes it on other paths has it as its `own_duty`, and hardly leaves it to code
        that is out of sight.
        """

        def unseen(code: Unresolved) -> Unresolved:
            return replace(code, hides_code=False) if is_own_duty else code

        before = self._steps.leading_to([step])
        span = Slice(step, self._steps.next.__getitem__).next.keys() if later else before
        found = [gap for gap in self._in_graph if gap in span or (gap.lasts and gap in before)]
        for gap in (*found, *self._operators):
            if _reaches(gap, subject) and (
                gap.words is None or is_wanted(self._words_of(gap)) or self._sets_guard(gap)
            ):
                yield unseen(gap.unresolved) if gap.words is None else gap.unresolved
        yield from (gap.unresolved for gap in _wanted_outside(self._unit, is_wanted))
        for call in filter(span.__contains__, self._steps.of_kind(Clobber)):
            yield from map(unseen, self._unseen_behind(call, subject))

    def between(self, first: Step, last: Step, is_wanted: Wanted) -> Iterator[Unresolved]:
        """What may make a wanted call after one step and before another."""
        after = set(self.bearing_on(first, is_wanted, later=True) if first is not last else ())
        return filter(after.__contains__, self.bearing_on(last, is_wanted))

    def assigning(self, name: str) -> Iterator[Unresolved]:
        """The lambdas that may change a variable when the graph does not show it."""
        return (gap.unresolved for gap in self._in_graph if name in self._assigned_in(gap))

    def in_callers(self, root: Function, is_wanted: Wanted) -> Iterator[Unresolved]:
        """For a root that an entry may well call, in a way that is not followed."""
        unit = self._unit
        reached = closure([each for each in unit.functions if each.is_entry], unit.calls.callees)
        if root in reached or root.is_operator:
            for each in reached:
                if each not in self._run.inlined and is_wanted(unit.words(each)):
                    yield unseen_code.hiding(
                        unit.place(each), f"the call of `{root.name}` is not followed"
                    )

    def at_large(self, step: Call) -> Iterator[Unresolved]:
        """What may change the state of a core with no call that shows it."""
        if self._run.graph.size > STEPS_BEFORE_SAMPLING:
            yield Unresolved(step.site.place, "parts of so large a kernel are not followed")
        for header in self._unit.preprocessed.missing_code[:1]:
            yield Unresolved(step.site.place, f"`{header}` is out of sight")

    @cached_property
    def _in_graph(self) -> list[Gap]:
        closures = self._run.closures
        whole = {gap for gap, each in closures.items() if each.is_followed}
        return [gap for gap in self._steps.of_kind(Gap) if gap not in whole]

    @cached_property
    def _operators(self) -> list[Gap]:
        """An operator is called without its name, so a call of it may be anywhere."""
        unit, run = self._unit, self._run
        classes = {*run.constructed, *filter(None, (each.owner for each in run.inlined))}
        in_use = {*classes, "", *(each.name for each in classes)}
        return [
            Gap(
                unseen_code.hiding(unit.place(each), f"`{each.name}` is not followed"),
                unit.words(each),
            )
            for each in unit.functions
            if each.is_operator and (each.owner or each.class_name) in in_use
            if each not in run.inlined
        ]

    def _words_of(self, gap: Gap) -> frozenset[str]:
        """With those of the functions that it may call."""
        key = words, _ = gap.words or frozenset(), gap.is_call
        if key not in self._words:
            unit, known = self._unit, self._run.inlined if gap.is_call else ()
            meant = [f for f in unit.functions if f.name.lstrip("~") in words and f not in known]
            self._words[key] = words.union(*map(unit.words, closure(meant, unit.calls.callees)))
        return self._words[key]

    def _sets_guard(self, gap: Gap) -> bool:
        """Whether it is a lambda that assigns a variable which the graph tests."""
        assigned = self._assigned_in(gap)
        tests = self._steps.of_kind(Test) if assigned else ()
        tested = (each for test in tests for each in objects_in(test.condition))
        return any(each.name in assigned for each in tested if not each.counts_up)

    def _assigned_in(self, gap: Gap) -> set[str]:
        return self._run.closures[gap].assigned if gap in self._run.closures else set()

    def _unseen_behind(self, call: Clobber, subject: Object | None) -> Iterator[Unresolved]:
        """A function is passed over by its words, but what it calls may be out of sight."""
        if subject and not _is_global(subject) and {*call.owners}.isdisjoint(subject.lineage()):
            return
        if call.function not in self._unseen:
            behind = closure([call.function], self._unit.calls.callees)
            self._unseen[call.function] = [g for f in behind for g in _unseen_in(self._unit, f)]
        names = {"this", subject.base.name} if subject else set()
        for gap, given in self._unseen[call.function]:
            if _reaches(gap, subject) or names & given:
                yield gap.unresolved


def _unseen_in(unit: Unit, function: Function) -> Iterator[tuple[Gap, set[str]]]:
    """Each with the words of its statement."""
    with suppress(Unreadable):
        body = unit.body(function)
        for node in n.walk(body.block):
            if isinstance(node, n.Evaluate) and not unseen_code.is_spelled_as_sdk(node.expression):
                name = unseen_code.procedure_of(node.expression)
                if name and (gap := unseen_code.unseen_procedure(unit, name, body.place(node))):
                    yield gap, words_of(body.text(node).replace("this->", ""))


def _reaches(gap: Gap, subject: Object | None) -> bool:
    """What a call gets as an argument is lost already."""
    if not subject or not gap.is_call or _is_global(subject):
        return True
    return any(whole is gap.receiver for whole in subject.lineage() if whole is not subject)


def _is_global(subject: Object) -> bool:
    *_, whole = subject.lineage()
    return whole.outside and bool(whole.declared) and not whole.borrowed


def _skip(gap: Gap) -> Skip:
    return Skip.at(gap.unresolved.place, f"some calls are not checked: {gap.unresolved.reason}")
