"""The machine that follows each buffer of one queue: held, queued, freed or lost."""

from collections.abc import Iterable
from enum import Enum, auto

import msgspec
from msgspec.structs import replace

from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.graph import Call, Step
from ascendlint.flow.queues import Queue
from ascendlint.flow.slicing import Slice
from ascendlint.flow.tensors import GIVES, TAKES, Copy, Name, Tensors, Use, is_one_of_many

MAX_MOVES = 8_000
ASSUMED_BUFFERS = 4  # if their number is not known: only a count that grows without end gets here


class Kind(Enum):
    LEAK = auto()
    STARVED = auto()  # by tensors that leaked
    EXHAUSTED = auto()  # by tensors that are still in use
    EMPTY = auto()
    OVERFLOW = auto()
    ALREADY_QUEUED = auto()
    STILL_QUEUED = auto()  # when it is freed
    ALREADY_FREED = auto()
    NOT_HELD = auto()
    USE_AFTER_FREE = auto()
    FOREIGN = auto()
    NO_BUFFERS = auto()
    NO_SCRATCH = auto()  # a `TBuf` has no memory
    TOO_MANY_BUFFERS = auto()  # for the event ids of one position
    PIPE_FULL = auto()  # it has no record left for another buffer


class Slip(msgspec.Struct, frozen=True):
    """What goes wrong in one move."""

    kind: Kind
    step: Step
    causes: frozenset[Call] = frozenset()


class Buffer(msgspec.Struct, frozen=True, cache_hash=True):
    since: Call  # the call that last moved it
    names: frozenset[Name]  # the variables that hold it and are read again


class Holdings(msgspec.Struct, frozen=True, cache_hash=True):
    held: tuple[Buffer, ...] = ()
    queued: tuple[Buffer, ...] = ()
    freed: frozenset[Buffer] = frozenset()
    leaks: frozenset[Call] = frozenset()
    leaked: int = 0


class Move(msgspec.Struct, frozen=True):
    after: Holdings | None  # None: the kernel hangs
    slips: tuple[Slip, ...] = ()
    returned: Call | None = None  # the call whose tensor was queued or freed


class QueueMachine:
    first = Holdings()

    def __init__(
        self, queue: Queue, tensors: Tensors, outline: Slice, end: Step, is_counted: bool
    ) -> None:
        """Unless it `is_counted`, other code may put tensors in the queue and take them out."""
        self._queue, self._names, self._is_counted = queue, tensors.name_of, is_counted
        self._own, self._depth = set(queue.calls), queue.depth
        self._steps = {*queue.calls, *queue.elsewhere, end, *queue.setups, *queue.events}
        self._moves: dict[tuple[Holdings, Step], Move] = {}
        self._work = 0
        self.outline = outline.keeping(self._steps)
        self._owed = self._live({end: frozenset(tensors.outliving)}, with_uses=False)
        self._read = self._live({end: frozenset(tensors.outliving)}, with_uses=True)

    def concerns(self, step: Step) -> bool:
        return step in self._steps

    def is_judged_at(self, step: Step) -> bool:
        return step in self._own or isinstance(self._queue.events.get(step), Use)

    def moved(self, state: Holdings, step: Step) -> Iterable[Holdings]:
        self._work += 1
        if self._work > MAX_MOVES:
            raise TooComplex
        after = self.move(state, step).after
        return [] if after is None else [after]

    def move(self, state: Holdings, step: Step) -> Move:
        if (move := self._moves.get((state, step))) is None:
            before, leaks = self._pruned(state, step)
            move = self._act(before, step)
            if leaks:
                move = replace(move, slips=(*leaks, *move.slips))
            self._moves[state, step] = move
        return move

    def shape(self, state: Holdings, step: Step) -> tuple[int, int]:
        """How many tensors are still to be dealt with at a step: held, and queued."""
        owed = self._owed[step]
        return sum(not each.names.isdisjoint(owed) for each in state.held), len(state.queued)

    def _live(self, given: dict[Step, frozenset[Name]], with_uses: bool) -> dict[Step, set[Name]]:
        """The variables whose tensor, as a step begins, may yet be given back (or used)."""
        live = {step: set(given.get(step, ())) for step in self.outline.next}
        growing = True
        while growing:
            growing = False
            for step, following in reversed(self.outline.next.items()):
                names = set[Name]().union(*(live[each] for each in following))
                event = self._queue.events.get(step)
                if isinstance(event, Copy) and event.target in names:
                    names -= _overwritten(event.target)
                    names.update([event.source] if event.source else ())
                elif isinstance(event, Use) and with_uses:
                    names.add(event.name)
                elif isinstance(step, Call) and (name := self._names.get(step)):
                    if step.name in GIVES:
                        names.add(name)
                    elif step.name == "AllocTensor" or not step.arguments:
                        names -= _overwritten(name)
                growing |= not names <= live[step]
                live[step] |= names
        return live

    def _pruned(self, state: Holdings, step: Step) -> tuple[Holdings, list[Slip]]:
        """Forget the variables that are not read again. A tensor that is left with none leaks."""
        owed, read = self._owed[step], self._read[step]

        def trimmed(buffers: Iterable[Buffer]) -> list[Buffer]:
            return [b if b.names <= read else Buffer(b.since, b.names & read) for b in buffers]

        gone = [each.since for each in state.held if each.names.isdisjoint(owed)]
        buffers = (*state.held, *state.queued, *state.freed)
        if not gone and all(each.names and each.names <= read for each in buffers):
            return state, []
        pruned = Holdings(
            tuple(trimmed(each for each in state.held if not each.names.isdisjoint(owed))),
            tuple(trimmed(state.queued)),
            frozenset(each for each in trimmed(state.freed) if each.names),
            state.leaks.union(gone),
            state.leaked + len(gone),
        )
        return pruned, [Slip(Kind.LEAK, call) for call in gone]

    def _act(self, state: Holdings, step: Step) -> Move:
        event = self._queue.events.get(step)
        if isinstance(event, Use):
            frees = frozenset(each.since for each in state.freed if event.name in each.names)
            return Move(state, (Slip(Kind.USE_AFTER_FREE, step, frees),) if frees else ())
        if isinstance(event, Copy):
            return Move(_copied(state, event.target, event.source))
        if event:
            return Move(replace(state, freed=_copied(state, event.target, None).freed))
        if not isinstance(step, Call) or step.name == "InitBuffer":
            return Move(self.first)
        name = self._names.get(step)
        if step.name not in TAKES:
            return self._give(state, step, name)
        if step.name == "AllocTensor":
            return self._allocate(state, step, name)
        return self._dequeue(state, step, name)

    def _allocate(self, state: Holdings, call: Call, name: Name | None) -> Move:
        buffers, in_use = self._queue.buffers, (*state.held, *state.queued)
        if len(in_use) + state.leaked >= (buffers or ASSUMED_BUFFERS):
            if state.leaked:
                return Move(None, (Slip(Kind.STARVED, call, state.leaks),))
            if not self._is_counted or not buffers:
                return Move(None)
            return Move(None, (Slip(Kind.EXHAUSTED, call, frozenset(b.since for b in in_use)),))
        return Move(_holding(state, call, name, frozenset()))

    def _dequeue(self, state: Holdings, call: Call, name: Name | None) -> Move:
        if not state.queued:
            if len(state.held) + state.leaked > 2 * (self._queue.buffers or ASSUMED_BUFFERS):
                return Move(None, (Slip(Kind.STARVED, call, state.leaks),) * bool(state.leaked))
            slips = (Slip(Kind.EMPTY, call),) * self._is_counted
            return Move(_holding(state, call, name, frozenset()), slips)
        index = (_index(state.queued, name) or 0) if call.arguments else 0
        rest = replace(state, queued=_without(state.queued, index))
        return Move(_holding(rest, call, name, state.queued[index].names))

    def _give(self, state: Holdings, call: Call, name: Name | None) -> Move:
        index, is_own = _index(state.held, name), call in self._own
        if index is not None:
            since, names = state.held[index].since, state.held[index].names
            state = replace(state, held=_without(state.held, index))
        elif not is_own:
            return Move(state)
        elif slip := self._misuse(state, call, name):
            return Move(state, (slip,))
        else:
            since, names = None, frozenset([name] if name else ())
        if call.name == "FreeTensor":
            names = frozenset(each for each in names if not is_one_of_many(each))
            return Move(replace(state, freed=state.freed | {Buffer(call, names)}), (), since)
        if not is_own:
            return Move(state, (), since)
        queued = (*state.queued, Buffer(call, names))
        if self._is_counted and self._depth and len(queued) > self._depth:
            waiting = frozenset(each.since for each in state.queued)
            return Move(None, (Slip(Kind.OVERFLOW, call, waiting),), since)
        return Move(replace(state, queued=queued[-2 * ASSUMED_BUFFERS :]), (), since)

    def _misuse(self, state: Holdings, call: Call, name: Name | None) -> Slip | None:
        """What is wrong with giving back a tensor that is not held."""
        if frees := frozenset(each.since for each in state.freed if name in each.names):
            return Slip(Kind.ALREADY_FREED, call, frees)
        if not self._is_counted:
            return None
        if (index := _index(state.queued, name)) is not None:
            kind = Kind.ALREADY_QUEUED if call.name == "EnQue" else Kind.STILL_QUEUED
            return Slip(kind, call, frozenset([state.queued[index].since]))
        return Slip(Kind.NOT_HELD, call)


def _overwritten(name: Name) -> set[Name]:
    return set() if is_one_of_many(name) else {name}


def _index(buffers: tuple[Buffer, ...], name: Name | None) -> int | None:
    return next((index for index, each in enumerate(buffers) if name in each.names), None)


def _without(buffers: tuple[Buffer, ...], index: int) -> tuple[Buffer, ...]:
    return buffers[:index] + buffers[index + 1 :]


def _holding(state: Holdings, call: Call, name: Name | None, others: frozenset[Name]) -> Holdings:
    if name:
        state, others = _copied(state, name, None), others | {name}
    return replace(state, held=(*state.held, Buffer(call, others)))


def _copied(state: Holdings, target: Name, source: Name | None) -> Holdings:
    def renamed(buffer: Buffer) -> Buffer:
        since, names = buffer.since, buffer.names
        if source not in names and target not in names:
            return buffer
        return Buffer(since, names | {target} if source in names else names - _overwritten(target))

    freed = state.freed if is_one_of_many(target) else frozenset(map(renamed, state.freed))
    held, queued = tuple(map(renamed, state.held)), tuple(map(renamed, state.queued))
    return replace(state, held=held, queued=queued, freed=freed)
