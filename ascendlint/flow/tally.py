"""Count the flags that are set and not yet waited for, and find the code that never evens out.

The graph has more paths than the kernel, since few guards are understood. So a path that fails
proves little, but a step that lies on no balanced path fails whenever it runs.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec

from ascendlint.closure import closure
from ascendlint.flow.graph import Call, Step, Test, Turn
from ascendlint.flow.states import Solution
from ascendlint.flow.terms import ON_CUBE_CORE, atoms_of

Point = tuple[Step, int]  # a step, and the count on arrival


class Tally(msgspec.Struct, frozen=True):
    """The machine. A path ends at a wait that finds no flag."""

    changes: Mapping[Step, int]  # 1 for a set, and -1 for a wait
    optional: Collection[Step]  # those that may be about other flags
    most: int  # how many flags can be set at once
    first: int = 0

    def concerns(self, step: Step) -> bool:
        return step in self.changes

    is_judged_at = concerns

    def moved(self, state: int, step: Step) -> Iterable[int]:
        counts = [state + self.changes[step], *[state] * (step in self.optional)]
        return [count for count in counts if 0 <= count <= self.first + self.most]


class Imbalance(msgspec.Struct, frozen=True):
    call: Call  # the wait that hangs, or the set that is left over
    fork: tuple[Test, int] | None = None  # if only the paths that leave it by this side fail
    on_repeat: bool = False  # if only the paths that run a loop twice fail

    @property
    def turn(self) -> Turn | None:
        test, side = self.fork or (None, 0)
        return (test.site, side == 0) if test and test.site else None

    @property
    def is_plain(self) -> bool:
        return not self.fork and not self.on_repeat


class Balance:
    """The paths of one solution, told apart by whether they end with the count they began with."""

    def __init__(self, tally: Tally, solution: Solution[int], end: Step) -> None:
        self._tally, self._end, self._steps = tally, end, solution.slice
        self._before, self._taken = solution.before, solution.taken
        self._next: dict[Point, list[Point]] = defaultdict(list)
        self._previous: dict[Point, list[Point]] = defaultdict(list)
        for step, sides in self._steps.next.items():
            for count in self._before[step]:
                for point in (
                    p for side in range(len(sides)) for p in self._after(step, side, count)
                ):
                    self._next[step, count].append(point)
                    self._previous[point].append((step, count))
        self._balanced = set(closure([(end, tally.first)], self._previous.__getitem__))
        self._ending = self._steps.leading_to([end])
        self._calls = [
            step
            for step in tally.changes
            if isinstance(step, Call) and step not in tally.optional and step in self._ending
        ]

    def imbalance(self) -> Imbalance | None:
        """The surest one."""
        return next(self._imbalances(), None)

    def _imbalances(self) -> Iterator[Imbalance]:
        doomed = [point for call in self._calls for point in self._doomed(self._arrivals(call))]
        if call := self._culprit(doomed):
            yield Imbalance(call)
        tests = self._steps.of_kind(Test)
        yield from self._at_forks(test for test in tests if test.site and _is_choice(test))
        for repeated in self._calls:
            if any(region.is_loop for region in repeated.nesting) and not self._recurs(repeated):
                later = closure(self._beyond(self._balanced_at(repeated)), self._next.__getitem__)
                again = [point for point in later if point[0] is repeated]
                if call := self._culprit(self._doomed(again)):
                    yield Imbalance(call, on_repeat=True)
        yield from self._at_forks(test for test in tests if test.guess)

    def _at_forks(self, tests: Iterable[Test]) -> Iterator[Imbalance]:
        for test in filter(self._balanced_at, tests):
            for side, following in enumerate(self._steps.next[test]):
                points = [p for n in self._before[test] for p in self._after(test, side, n)]
                if following in self._ending and (call := self._culprit(self._doomed(points))):
                    yield Imbalance(call, fork=(test, side))

    def _recurs(self, call: Call) -> bool:
        """Whether a balanced path runs a call twice."""
        pending, seen = deque(self._balanced_at(call)), set[Point]()
        while pending:
            for point in self._next[pending.popleft()]:
                if point in self._balanced and point not in seen:
                    if point[0] is call:
                        return True
                    seen.add(point)
                    pending.append(point)
        return False

    def _after(self, step: Step, side: int, count: int) -> list[Point]:
        if (step, side, count) not in self._taken:
            return []
        counts = self._tally.moved(count, step) if self._tally.concerns(step) else [count]
        return [(self._steps.next[step][side], each) for each in counts]

    def _arrivals(self, step: Step) -> list[Point]:
        return [(step, count) for count in self._before[step]]

    def _balanced_at(self, step: Step) -> list[Point]:
        return [point for point in self._arrivals(step) if point in self._balanced]

    def _beyond(self, points: list[Point]) -> list[Point]:
        return [each for point in points for each in self._next[point]]

    def _doomed(self, points: list[Point]) -> list[Point]:
        return points if self._balanced.isdisjoint(points) else []

    def _culprit(self, doomed: list[Point]) -> Call | None:
        """If the paths through some points can end, a flag is left over. If not, they hang."""
        if not doomed:
            return None
        ahead = set(closure(doomed, self._next.__getitem__))
        if left := [count for step, count in ahead if step is self._end]:
            return self._last_set(doomed, ahead, min(left))
        waits = [c for c in self._calls if self._tally.changes[c] < 0 and (c, 0) in ahead]
        return waits[0] if waits else None

    def _last_set(self, doomed: list[Point], ahead: set[Point], left: int) -> Call | None:
        """The set after which the count never falls back, on a path through a doomed point."""
        near = ahead.union(closure(doomed, self._previous.__getitem__))

        def earlier(point: Point) -> list[Point]:
            return self._previous[point] if point[1] >= left and point in near else []

        behind = near.intersection(closure([(self._end, left)], earlier))
        sets = [c for c in self._calls if self._tally.changes[c] > 0 and (c, left - 1) in behind]
        return sets[-1] if sets else None


def _is_choice(test: Test) -> bool:
    """The SDK drops the calls for pipes that a kind of core lacks, so the kind is no choice."""
    return ON_CUBE_CORE not in atoms_of(test.condition)
