"""Read a solved queue: which slips lie on a path that there is no reason to doubt.

Pipelines take a tensor under one guard and return it under another. If the two cannot be related,
paths with different numbers of tensors leave a test by the same side, and some of them are
probably impossible. What goes wrong only beyond such a side is not believed.
"""

from collections.abc import Callable, Iterator
from functools import partial

from ascendlint.flow.graph import Call, Region, Step, Test, Turn
from ascendlint.flow.guards import Role, role_of
from ascendlint.flow.queue_machine import Holdings, Kind, Move, QueueMachine, Slip
from ascendlint.flow.queues import Queue
from ascendlint.flow.states import Solution
from ascendlint.flow.terms import objects_in
from ascendlint.flow.trace import Trace
from ascendlint.syntax.nodes import Node

_COUNTS = (Kind.EMPTY, Kind.OVERFLOW, Kind.EXHAUSTED, Kind.NOT_HELD)
_SURVIVED = (Kind.LEAK, Kind.USE_AFTER_FREE)  # after the others, further slips are only echoes

Arrival = tuple[Step, Holdings]


class Paths:
    def __init__(
        self, trace: Trace, queue: Queue, machine: QueueMachine, solution: Solution[Holdings]
    ) -> None:
        self._trace, self._queue, self._machine, self._solution = trace, queue, machine, solution
        self.moves: dict[Step, list[Move]] = {
            step: [machine.move(state, step) for state in states]
            for step, states in solution.before.items()
            if machine.concerns(step)
        }
        moves = [move for each in self.moves.values() for move in each]
        self.slips = list(dict.fromkeys(slip for move in moves for slip in move.slips))
        self._returned = {move.returned for move in moves}
        self._mixed: dict[tuple[Step, int], bool] = {}
        self._roles: dict[Step, Role] = {}

    def is_unavoidable(self, slip: Slip) -> bool:
        """Whether it happens whenever its step is reached."""
        if slip.kind is Kind.LEAK:
            return slip.step not in self._returned
        kinds = ({each.kind for each in move.slips} for move in self.moves[slip.step])
        return all(slip.kind in each for each in kinds)

    def believed(self) -> dict[Slip, Turn | None]:
        """Each with the last turn on the way to it."""
        if not self.slips:
            return {}
        found = dict(self._search(partial(self._is_doubtful, past_repeats=False)))
        for slip, turn in self._search(partial(self._is_doubtful, past_repeats=True)):
            if slip.kind not in _COUNTS or self._has_no_rival_loop(slip.step):
                found.setdefault(slip, turn)
        for slip in self.slips:
            if slip.kind is Kind.LEAK and self.is_unavoidable(slip):
                found[slip] = None
        return found

    def needed_turns(
        self, slip: Slip, is_wanted: Callable[[Test, int], object]
    ) -> Iterator[tuple[Test, int]]:
        """Of some sides of tests, those that every path to a slip takes, believed or not."""

        def is_needed(place: Node, side: int) -> bool:
            found = self._search(lambda t, s: s == side and bool(t.site and t.site.node is place))
            return all(slip != other for other, _ in found)

        tests = self._machine.outline.of_kind(Test)
        turns = {
            (test.site.node, side): test
            for test in tests
            for side in (0, 1)
            if test.site and is_wanted(test, side)
        }
        return ((test, side) for (place, side), test in turns.items() if is_needed(place, side))

    def _search(self, is_barred: Callable[[Test, int], bool]) -> Iterator[tuple[Slip, Turn | None]]:
        machine, graph = self._machine, self._solution.slice
        turns: dict[Arrival, Turn | None] = {(graph.start, machine.first): None}
        pending, seen = list(turns), set[Slip]()
        for step, state in pending:
            turn, after = turns[step, state], state
            if machine.concerns(step):
                move = machine.move(state, step)
                yield from ((slip, turn) for slip in move.slips if slip not in seen)
                seen.update(move.slips)
                if move.after is None or any(slip.kind not in _SURVIVED for slip in move.slips):
                    continue
                after = move.after
            for side, following in enumerate(graph.next[step]):
                if (step, side, state) not in self._solution.taken:
                    continue
                if isinstance(step, Test) and step in machine.outline.next:
                    if is_barred(step, side):
                        continue
                    if step.site and self._role(step) is not Role.LOOP:
                        turn = step.site, side == 0
                if (following, after) not in turns:
                    turns[following, after] = turn
                    pending.append((following, after))

    def _is_doubtful(self, test: Test, side: int, past_repeats: bool) -> bool:
        if self._role(test) is Role.LAST_CASE and side == 1:
            return True
        if self._role(test) is Role.GUESS:
            # Before the queue's first call, it is an unseen caller's choice of method.
            is_first = self._machine.outline.leading_to([test]).isdisjoint(self._queue.calls)
            return not (is_first and self._queue.subject.outside)
        if past_repeats and self._role(test) is Role.LOOP and side == 0:
            return False
        if past_repeats and self._role(test) is Role.CHOICE and self._picks_trips(test):
            return True  # it may single out the last trip, after which the loop does not repeat
        if self._trace.tests_sentinel(test.condition) and self._may_go_either_way(test):
            return True  # such a member tells whether a tensor is held
        if (test, side) not in self._mixed:
            states = [
                s for s in self._solution.before[test] if (test, side, s) in self._solution.taken
            ]
            self._mixed[test, side] = len({self._machine.shape(s, test) for s in states}) > 1
        return self._mixed[test, side]

    def _may_go_either_way(self, test: Test) -> bool:
        before, taken = self._solution.before[test], self._solution.taken
        return any((test, 0, state) in taken and (test, 1, state) in taken for state in before)

    def _picks_trips(self, test: Test) -> bool:
        tests = (step for step in self._machine.outline.next if isinstance(step, Test))
        loops = (each for each in tests if self._role(each) is Role.LOOP)
        return any(objects_in(test.condition) & objects_in(each.condition) for each in loops)

    def _role(self, test: Test) -> Role:
        if test not in self._roles:
            self._roles[test] = role_of(test)
        return self._roles[test]

    def _has_no_rival_loop(self, step: Step) -> bool:
        """Two loops may run equally often, and a short one may use up just what there is."""
        if not isinstance(step, Call):
            return True
        loops = loops_of(step)
        if loops and self._overfills(loops[-1]):
            return True
        is_short = any(isinstance(loop.trips, int) and loop.trips <= 2 for loop in loops)
        return not is_short and all(set(loops_of(c)) <= set(loops) for c in self._queue.calls)

    def _overfills(self, loop: Region) -> bool:
        """Whether it only fills the queue, a constant number of times that cannot fit."""
        inside = {call.name for call in self._queue.calls if loop in call.nesting}
        is_plain = all(c.nesting[-1] is loop for c in self._queue.calls if loop in c.nesting)
        buffers = self._queue.buffers
        is_long = isinstance(loop.trips, int) and buffers is not None and loop.trips > buffers
        return is_long and is_plain and inside == {"AllocTensor", "EnQue"}


def loops_of(call: Call) -> list[Region]:
    return [region for region in call.nesting if region.is_loop]
