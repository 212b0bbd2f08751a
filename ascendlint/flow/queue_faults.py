"""Find what goes wrong with the queues of a kernel."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial
from math import prod

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Skip, SkipKind, Unresolved
from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.graph import Call, Site, Step, Turn
from ascendlint.flow.queue_machine import Kind, QueueMachine, Slip
from ascendlint.flow.queue_paths import Paths, loops_of
from ascendlint.flow.queue_severity import is_fatal, may_be_clamped
from ascendlint.flow.queue_unresolved import unresolved_setup, unresolved_slip, unseen_users
from ascendlint.flow.queues import Queue, Queues
from ascendlint.flow.reaching import MAX_STEPS_TO_CLEAR, is_reached
from ascendlint.flow.roots import Root
from ascendlint.flow.slicing import Slice
from ascendlint.flow.states import Solution
from ascendlint.flow.tensors import GIVES, Use


class Fault(msgspec.Struct, frozen=True):
    kind: Kind
    queue: Queue
    site: Site
    causes: tuple[Call, ...] = ()  # for a leak, the `AllocTensor` that it starves
    is_unavoidable: bool = True  # on every path through its place
    is_fatal: bool = True  # the counts are exact, and a device does not get away with it
    turn: Turn | None = None
    is_fragment: bool = False  # the queue's setup and the loop around the call are out of sight
    unresolved: tuple[Unresolved, ...] = ()


def queue_faults(queues: Queues, has_entry: bool) -> Iterator[Fault | Skip]:
    """`has_entry` says whether any root of the build is a kernel entry."""
    root = queues.root
    steps: set[Step] = {root.frame.graph.tail}
    judged = list({_likeness(queue): queue for queue in queues if queue.calls}.values())
    for queue in judged:
        steps.update(queue.calls, queue.elsewhere, queue.setups, queue.events)
    outline = root.steps.keeping(steps)
    for queue in judged:
        for found in _Judge(queues, queue, outline, has_entry).verdicts():
            if isinstance(found, Fault) and found.is_fatal and found.is_unavoidable:
                is_grave = is_fatal(root, queue, found.kind, found.site)
                users = unseen_users(root, queue) if is_grave else ()
                yield replace(found, is_fatal=is_grave, unresolved=(*found.unresolved, *users))
            else:
                yield found


def _likeness(queue: Queue) -> Hashable:
    """Equal for one queue in instantiations of its class that make the same calls."""
    calls = tuple((each.site.node, len(each.nesting)) for each in (*queue.setups, *queue.calls))
    return queue.subject.declared, queue.subject.name, queue.buffers, queue.depth, calls


def _is_deeper(step: Step, others: tuple[Call, ...]) -> bool:
    """Whether a call may be left out when the others run."""
    return isinstance(step, Call) and not any(set(step.nesting) <= set(c.nesting) for c in others)


class _Judge:
    def __init__(self, queues: Queues, queue: Queue, outline: Slice, has_entry: bool) -> None:
        self._queues, self._queue, self._outline = queues, queue, outline
        self._root: Root = queues.root
        self._is_whole = self._root.is_entry or not queue.subject.outside
        self._is_fragment = not (has_entry or self._is_whole or queue.setups)
        roots = {call.site.root for call in queue.calls}
        # With no entry in sight, one method that does everything is taken to run after `Init`.
        is_driven = not has_entry and len(roots) == 1 and bool(queue.calls_named("AllocTensor"))
        self._is_counted = not queue.blur and (self._is_whole or (is_driven and bool(queue.setups)))

    def verdicts(self) -> Iterator[Fault | Skip]:
        queue = self._queue
        if queue.blur:
            yield self._skip(queue.calls[0].site, f"is not counted: {queue.blur}")
        if queue.is_handed_out:
            return
        for call in queue.calls_named(*GIVES):
            owners = self._queues.owners_of(call)
            if queue in owners or self._comes_from_caller(call):
                continue
            self._is_counted = False
            if owners and not any(each.blur for each in (queue, *owners)):
                sources = self._queues.tensors.sources[self._queues.tensors.name_of[call]]
                causes = tuple(c for each in owners for c in each.calls if c in sources)
                yield Fault(Kind.FOREIGN, queue, call.site, causes)
            if not owners:
                yield self._skip(call.site, "is not checked: it is not known which tensor this is")
                return
        try:
            if self._is_counted and (bare := self._without_buffers()):
                unresolved = tuple(unresolved_setup(self._root, queue, bare))
                yield Fault(Kind.NO_BUFFERS, queue, bare.site, unresolved=unresolved)
                if unresolved:
                    return
            yield from self._follow()
        except TooComplex:
            yield self._skip(
                queue.calls[0].site, "is not checked: it has too many states", SkipKind.LIMIT
            )

    def _comes_from_caller(self, call: Call) -> bool:
        name = self._queues.tensors.name_of.get(call)
        return not self._is_whole and name in self._queues.tensors.outliving

    def _without_buffers(self) -> Call | None:
        """The first `AllocTensor`, if it can run and each `InitBuffer` comes after it."""
        for call in self._queue.calls_named("AllocTensor")[:1]:
            earlier = self._outline.leading_to([call])
            is_first = all(
                setup not in earlier and call in self._outline.leading_to([setup])
                for setup in self._queue.setups
            )
            if is_first and is_reached(self._root, call, self._outline):
                return call
        return None

    def _follow(self) -> Iterator[Fault | Skip]:
        queue, root = self._queue, self._root
        end = root.frame.graph.tail
        machine = QueueMachine(queue, self._queues.tensors, self._outline, end, self._is_counted)
        solution = Solution(root, machine, machine.outline)
        stages = solution.refinements(True)
        next(stages)
        paths = Paths(root.trace, queue, machine, solution)
        rough, is_refined = paths.believed(), False
        believed = {slip: turn for slip, turn in rough.items() if paths.is_unavoidable(slip)}
        if paths.slips and (rough or self._is_small()):
            with suppress(TooComplex):
                for _ in stages:
                    if not (refined := Paths(root.trace, queue, machine, solution)).slips:
                        return
                paths, is_refined = refined, True
                believed = {
                    slip: turn
                    for slip, turn in paths.believed().items()
                    if not queue.blur or paths.is_unavoidable(slip)
                }
        # A `DeQue` from an empty queue gives the last tensor again, so nothing is lost there.
        if any(slip.kind is Kind.EMPTY for slip in believed):
            for call in queue.calls_named("DeQue"):
                believed.pop(Slip(Kind.LEAK, call), None)
        may_repeat = any(slip.kind is Kind.EMPTY for slip in paths.slips)
        leaks = {slip.step for slip in believed if slip.kind is Kind.LEAK}
        starved = [s for s in paths.slips if s.kind is Kind.STARVED and s.causes <= leaks]
        # These only follow from a leak, or from a tensor that went to another queue.
        sequels = {Kind.STARVED, Kind.NOT_HELD} if starved or queue.elsewhere else {Kind.STARVED}
        for slip, turn in believed.items():
            is_unavoidable = paths.is_unavoidable(slip)
            turn = None if is_unavoidable else turn
            is_exact = is_refined and self._is_counted
            unresolved = partial(unresolved_slip, root, queue, paths, slip)
            if slip.kind is Kind.LEAK:
                assert isinstance(slip.step, Call)
                is_exact &= not (may_repeat and slip.step.name == "DeQue")
                for leak in self._leak(slip.step, starved, is_unavoidable, is_exact, turn):
                    yield replace(leak, unresolved=tuple(unresolved()))
            elif slip.kind not in sequels:
                causes = tuple(c for c in (*queue.calls, *queue.elsewhere) if c in slip.causes)
                site = self._site(slip)
                if slip.kind in (Kind.EXHAUSTED, Kind.OVERFLOW) and _is_deeper(slip.step, causes):
                    # The host may pick few buffers just when a later loop makes no trip.
                    is_exact = False
                    if self._has_roomier_twin():
                        yield self._skip(site, "is not checked: the host picks its buffer count")
                        continue
                fault = Fault(slip.kind, queue, site, causes, is_unavoidable, is_exact, turn)
                yield replace(fault, unresolved=tuple(unresolved()))
        if paths.slips and not believed and not queue.blur:
            reason = "is not checked: its calls depend on guards that could not be related"
            yield self._skip(self._site(paths.slips[0]), reason)

    def _has_roomier_twin(self) -> bool:
        """Whether another instantiation of the class gives this queue more buffers."""
        declared, buffers = self._queue.subject.declared, self._queue.buffers
        twins = (each for each in self._queues if declared and each.subject.declared == declared)
        return any(buffers and (each.buffers or 0) > buffers for each in twins)

    def _is_small(self) -> bool:
        return len(self._root.steps.leading_to(self._queue.calls)) <= MAX_STEPS_TO_CLEAR

    def _leak(
        self,
        call: Call,
        starved: list[Slip],
        is_unavoidable: bool,
        is_exact: bool,
        turn: Turn | None,
    ) -> Iterator[Fault]:
        if not self._root.is_entry and call.site.root.returns.split()[-1:] not in ([], ["void"]):
            return  # it may be the result
        is_kept = call in self._queues.tensors.in_members
        steps = {slip.step for slip in starved if call in slip.causes}
        victims = [each for each in self._queue.calls if each in steps]
        if victims and not self._queue.blur and self._may_outrun_buffers(call):
            recurs = bool(call.nesting) and call.nesting[-1].is_loop
            recurs = recurs and not may_be_clamped(self._root, call.nesting[-1].trips)
            follows = any(set(each.nesting) <= set(call.nesting) for each in victims)
            is_exact &= recurs or (follows and not loops_of(call))
        elif victims and self._queue.blur and loops_of(call) and not is_kept:
            is_exact = False
        elif is_kept:
            return  # allocated once and kept
        else:
            victims = []
        causes = tuple(victims[:1])
        leak = Fault(Kind.LEAK, self._queue, call.site, causes, is_unavoidable, is_exact, turn)
        yield replace(leak, is_fragment=self._is_fragment)

    def _may_outrun_buffers(self, call: Call) -> bool:
        """False for a loop that makes no more trips than there are buffers."""
        trips = [self._root.trace.constant(loop.trips) for loop in loops_of(call)]
        buffers, allocations = self._queue.buffers, self._queue.calls_named("AllocTensor")
        if not buffers or not trips or None in trips or len(allocations) > 1:
            return True
        return prod(filter(None, trips)) > buffers

    def _site(self, slip: Slip) -> Site:
        event = self._queue.events.get(slip.step)
        if isinstance(event, Use):
            return event.site
        assert isinstance(slip.step, Call)
        return slip.step.site

    def _skip(self, site: Site, reason: str, kind: SkipKind = SkipKind.UNRESOLVED) -> Skip:
        return Skip.at(site.place, f"the queue `{self._queue.name}` {reason}", kind)
