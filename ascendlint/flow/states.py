"""The fixpoint: which states a machine can be in at each step, and under which conditions."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from typing import Generic, Protocol, TypeVar

from ascendlint.closure import closure
from ascendlint.errors import Unanalysable
from ascendlint.flow.bdd import FALSE, TooComplex
from ascendlint.flow.graph import Step, Store, Test
from ascendlint.flow.objects import Object
from ascendlint.flow.predicates import Predicates
from ascendlint.flow.roots import Root
from ascendlint.flow.slicing import Slice
from ascendlint.flow.terms import Term, atoms_of

MAX_WORK = 1_500_000  # for one kind of machine on one root

_GUARD_ROUNDS = 2  # the guards of the object's steps, then the guards of assignments to those


S = TypeVar("S", bound=Hashable)


class Machine(Protocol[S]):
    """What is followed through a graph: one object's state, a count, or a set of pairs."""

    @property
    def first(self) -> S: ...

    def concerns(self, step: Step) -> bool:
        """Whether a step may move it, or its state there is of interest."""

    def is_judged_at(self, step: Step) -> bool:
        """Of the steps that concern it. The guards on the way to these are followed."""

    def moved(self, state: S, step: Step) -> Iterable[S]:
        """What a step that concerns it may make of a state. There must be finitely many."""


class Solution(Generic[S]):
    def __init__(self, root: Root, machine: Machine[S], outline: Slice) -> None:
        """`outline` has at least the steps that concern the machine."""
        self._machine, self._root = machine, root
        self._moving = set(filter(machine.concerns, outline.next))
        self._charge(len(outline.next))
        self.slice = outline.keeping([*self._moving, root.frame.graph.tail])
        self.before: dict[Step, dict[S, int]] = {}
        self.taken: set[tuple[Step, int, S]] = set()  # the sides of steps that a state can take
        self.has_all_guards = False  # whether the last refinement had room for them

    def _charge(self, steps: int) -> None:
        work = self._root.work
        work[type(self._machine)] += steps
        if work[type(self._machine)] > MAX_WORK:
            raise Unanalysable(f"its paths take more than {MAX_WORK:,} steps to follow")

    def refinements(self, given: Term) -> Iterator[None]:
        """Solve with ever more guards. None of the solutions misses a state."""
        whole, assignments = self._root.steps, self._root.assignments
        self._solve(Predicates(assignments), True)
        yield
        acts = [step for step in self.slice.next if step in self._moving]
        acts = list(filter(self._machine.is_judged_at, acts))
        leads = whole.runs.leading_to(acts)
        ahead = closure(acts, self.slice.next.__getitem__)
        near = [*self._moving.intersection(ahead), *filter(leads, self._moving)]

        def track(
            predicates: Predicates,
            conditions: list[Term],
            stores: Callable[[Object], Iterable[Store]] = lambda _: (),
        ) -> None:
            for condition in conditions:
                predicates.track(condition, stores)
            informers = predicates.informers(leads)
            self._charge(len(whole.runs.last) + len(informers))
            self.slice = whole.keeping([*near, *informers, self._root.frame.graph.tail])

        repeated = Predicates(assignments)
        counts = Counter(atom for each in (given, *self._guards()) for atom in atoms_of(each))
        track(repeated, [atom for atom, count in counts.items() if count > 1])
        self._solve(repeated, given)
        yield

        everything = Predicates(assignments)
        for _ in range(_GUARD_ROUNDS):
            track(
                everything,
                [given, *self._guards()],
                lambda variable: filter(leads, assignments.stores(variable)),
            )
        self.has_all_guards = not everything.is_full
        self._solve(everything, given, () if self.has_all_guards else self._not_taken())
        yield
        if repeated.is_full:
            raise TooComplex  # a repeated guard that was left out might clear the suspicion

    def _guards(self) -> list[Term]:
        """The nearest to the end come first, in case there are too many."""
        return [step.condition for step in reversed(self.slice.next) if isinstance(step, Test)]

    def _not_taken(self) -> set[tuple[Step, int, S]]:
        """The sides of tests that the solution at hand closes to a state."""
        tests: list[Step] = [step for step in self.before if isinstance(step, Test)]
        arrivals = ((test, state) for test in tests for state in self.before[test])
        return {(test, side, state) for test, state in arrivals for side in (0, 1)} - self.taken

    def _solve(
        self, predicates: Predicates, given: Term, closed: Container[tuple[Step, int, S]] = ()
    ) -> None:
        diagrams, steps = predicates.diagrams, list(self.slice.next)
        rank = {step: index for index, step in enumerate(steps)}
        needed = predicates.needed_at(self.slice)
        before: dict[Step, dict[S, int]] = {step: {} for step in steps}
        before[steps[0]][self._machine.first] = predicates.assuming(given, needed[steps[0]])
        news = {steps[0]: dict(before[steps[0]])}  # the states that have grown since the last visit
        pending, taken = [0], set()
        while pending:
            step = steps[heappop(pending)]
            arrivals, is_moving = news.pop(step), step in self._moving
            self._charge(len(arrivals))
            for side, following in enumerate(self.slice.next[step]):
                learnt = predicates.learnt(step, side, needed[following])
                unneeded, there = needed[step] & ~needed[following], before[following]
                for state, known in arrivals.items():
                    known = diagrams.forget(diagrams.both(learnt, known), unneeded)
                    if known == FALSE or (step, side, state) in closed:
                        continue
                    taken.add((step, side, state))
                    for after in self._machine.moved(state, step) if is_moving else (state,):
                        earlier = there.get(after, FALSE)
                        if (joined := diagrams.either(earlier, known)) != earlier:
                            if following not in news:
                                news[following] = {}
                                heappush(pending, rank[following])
                            there[after] = news[following][after] = joined
        self.before, self.taken = before, taken
