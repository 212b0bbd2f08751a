"""Shrink a graph to some of its steps and the tests that steer between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from heapq import heappop, heappush
from math import inf
from typing import Any, TypeVar

from ascendlint.flow.graph import Step

NOWHERE = Step()  # where paths go that cannot go on

Kind = TypeVar("Kind", bound=Step)


class Slice:
    """`next` holds the kept steps in reverse postorder, which suits a forward analysis."""

    def __init__(self, start: Step, following: Callable[[Step], list[Step]]) -> None:
        self.start = start
        order, sides = [], {start: following(start)}
        pending = [(start, iter(sides[start]))]
        while pending:
            for step in pending[-1][1]:
                if step not in sides:
                    sides[step] = ahead = following(step)
                    pending.append((step, iter(ahead)))
                    break
            else:
                order.append(pending.pop()[0])
        self.next = {step: sides[step] for step in reversed(order)}

    def of_kind(self, kind: type[Kind]) -> Sequence[Kind]:
        """The steps of exactly this class, in order."""
        return self._kinds.get(kind, ())

    @cached_property
    def _kinds(self) -> dict[type, list[Any]]:
        kinds = defaultdict(list)
        for step in self.next:
            kinds[type(step)].append(step)
        return kinds

    @cached_property
    def runs(self) -> "Runs":
        return Runs(self.next)

    def keeping(self, wanted: Iterable[Step]) -> "Slice":
        """A step is passed over if all its paths meet the same kept step first, loops or not."""
        runs, rank = self.runs, self.runs.rank
        kept: dict[int, list[Step]] = {}
        for step in sorted(rank.keys() & {self.start, *wanted}, key=rank.__getitem__):
            kept.setdefault(runs.of[step], []).append(step)
        first_kept = runs.settle(kept)
        following: dict[Step, list[Step]] = {NOWHERE: []}
        for run, steps in kept.items():
            following.update(zip(steps, ([step] for step in steps[1:]), strict=False))
            beyond = [first_kept.get(each, NOWHERE) for each in runs.next[run]]
            if steps[-1] is not runs.last[run]:  # its fork is passed over, so all sides agree
                beyond = [next((each for each in beyond if each is not NOWHERE), NOWHERE)]
            following[steps[-1]] = beyond
        return Slice(self.start, following.__getitem__)

    def without_loops(self) -> "Slice":
        rank = self.runs.rank
        return Slice(self.start, lambda step: [s for s in self.next[step] if rank[s] > rank[step]])

    @cached_property
    def _previous(self) -> dict[Step, list[Step]]:
        previous: dict[Step, list[Step]] = {step: [] for step in self.next}
        for step, following in self.next.items():
            for each in following:
                previous[each].append(step)
        return previous

    def just_before(self, steps: Iterable[Step]) -> set[Step]:
        return {earlier for step in steps for earlier in self._previous.get(step, ())}

    def leading_to(
        self, targets: Iterable[Step], avoiding: Iterable[Step] = (), enough: float = inf
    ) -> set[Step]:
        """The search stops once it has found `enough`."""
        pending, barred, previous = list(targets), set(avoiding), self._previous
        found = set(pending)
        while pending and len(found) < enough:
            for earlier in previous.get(pending.pop(), ()):
                if earlier not in found and earlier not in barred:
                    found.add(earlier)
                    pending.append(earlier)
        return found


class Runs:
    """A graph cut into numbered runs of steps that nothing enters or leaves midway.

    There are far fewer runs than steps, so a large graph is searched by these.
    """

    def __init__(self, following: dict[Step, list[Step]]) -> None:
        self.rank = {step: index for index, step in enumerate(following)}
        self.of: dict[Step, int] = {}
        self.last: list[Step] = []
        heads = {next(iter(following))}
        for index, sides in enumerate(following.values(), start=1):
            if len(sides) != 1 or self.rank[sides[0]] != index:
                heads.update(sides)
        for step in following:
            if step in heads:
                self.last.append(step)
            self.of[step], self.last[-1] = len(self.last) - 1, step
        self.next = [[self.of[each] for each in following[step]] for step in self.last]
        self._previous: list[list[int]] = [[] for _ in self.last]
        for run, sides_of_run in enumerate(self.next):
            for each in sides_of_run:
                self._previous[each].append(run)

    def settle(self, kept: dict[int, list[Step]]) -> dict[int, Step]:
        """The first kept step from each run on. Forks between kept steps are added to `kept`."""
        first_kept = {run: steps[0] for run, steps in kept.items()}
        queued = {earlier for run in kept for earlier in self._previous[run]}
        pending = sorted(-run for run in queued)
        while pending:
            queued.remove(run := -heappop(pending))
            own, fork = kept.get(run), self.last[run]
            if own and own[-1] is fork:
                continue
            target = None
            for each in self.next[run]:
                if (met := first_kept.get(each)) and met is not target:
                    if target:
                        kept.setdefault(run, []).append(target := fork)
                        break
                    target = met
            if target and not own and target is not first_kept.get(run):
                first_kept[run] = target
                for earlier in self._previous[run]:
                    if earlier not in queued:
                        queued.add(earlier)
                        heappush(pending, -earlier)
        return first_kept

    def leading_to(self, targets: Iterable[Step]) -> Callable[[Step], bool]:
        """Tells the targets, and the steps from which a path leads to one."""
        reach: dict[int, float] = {}  # the highest rank that does, in each run
        for step in filter(self.of.__contains__, targets):
            reach[self.of[step]] = max(reach.get(self.of[step], 0), self.rank[step])
        pending = list(reach)
        while pending:
            for earlier in self._previous[pending.pop()]:
                if earlier not in reach:
                    pending.append(earlier)
                reach[earlier] = inf
        return lambda step: step in self.of and self.rank[step] <= reach.get(self.of[step], -1)
