"""A `TQue` or `TQueBind`: a ring of buffers, and those that wait between `EnQue` and `DeQue`."""

from __future__ import annotations

from collections.abc import Hashable
from enum import Enum

import msgspec

from ascendlint.finding import Picture
from ascendlint.model.breaches import Breach, Resource, Use

MAX_BUFFERS = 64


class State(Enum):
    FREE = "free"
    HELD = "held"
    QUEUED = "queued"


class Buffer(msgspec.Struct, eq=False):
    index: int
    state: State = State.FREE
    allocated: Use | None = None
    taken: Use | None = None  # the `AllocTensor` or `DeQue` that last gave it out
    changed: Use | None = None


class Tensor(msgspec.Struct, frozen=True):
    """The handle that a `LocalTensor` carries. With no buffer, a faulty call returned it."""

    queue: Queue
    buffer: Buffer | None = None
    allocated: Use | None = None


class Queue(Resource):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.buffers: list[Buffer] = []
        self.waiting: list[Buffer] = []
        self.is_reset = False  # some pipe was reset after its `InitBuffer`
        self._cursor = 0

    def state(self) -> Hashable:
        return len(self.buffers), self.idle, len(self.waiting), self.is_reset

    @property
    def idle(self) -> int:
        return sum(buffer.state is State.FREE for buffer in self.buffers)

    def initialise(self, count: int) -> None:
        self.finish()
        self.buffers = [Buffer(index) for index in range(count)]
        self.waiting, self._cursor, self.is_reset = [], 0, False

    @property
    def is_held_by_suspect(self) -> bool:
        busy = (each for each in self.buffers if each.state is not State.FREE)
        uses = (use for each in busy for use in (each.allocated, each.taken, each.changed))
        return any(use and use.is_suspect for use in uses)

    def finish(self) -> None:
        if self.is_held_by_suspect:
            self.trouble(f"a buffer of `{self.name}` is never freed, but no run waits for it")

    def is_ready(self, use: Use) -> bool:
        if self.is_reset:
            self.trouble(f"`{self.name}` is used after a pipe was reset")
        if not self.buffers:
            summary = f"`{use.name}` uses `{self.name}` before any `InitBuffer` gives it memory"
            expected, actual = (("buffers", "1 or more"),), (("buffers", "none"),)
            picture = Picture(f"the memory of `{self.name}`", expected, actual)
            self.breaches.append(Breach(summary, picture, use, mendable=True))
        return bool(self.buffers)

    def allocate(self, use: Use) -> Tensor:
        """Goes round the ring until it meets a free buffer, for ever if there is none."""
        if not self.is_ready(use):
            return Tensor(self)
        for buffer in self.buffers[self._cursor :] + self.buffers[: self._cursor]:
            if buffer.state is State.FREE:
                self._cursor = (buffer.index + 1) % len(self.buffers)
                buffer.allocated = use
                return self._give_out(buffer, use)
        self._hang(use)
        return Tensor(self)

    def enqueue(self, use: Use, tensor: Tensor, depth: int) -> None:
        """A depth of 0 sets no limit."""
        if not (buffer := self._buffer_of(use, tensor)):
            return
        if buffer.state is not State.HELD:
            self.misuse(use, buffer, "queues")
            return
        if 0 < depth <= len(self.waiting):
            effect = f"overruns `{self.name}`, whose depth is {depth}, and a queued tensor is lost"
            self._fail(use, f"{use.on_trip}`{use.name}` {effect}", self.waiting[0], State.HELD)
        buffer.state, buffer.changed = State.QUEUED, use
        self.waiting.append(buffer)

    def dequeue(self, use: Use, wanted: Tensor | None = None) -> Tensor:
        """The in-place form names the tensor that it wants."""
        if not self.is_ready(use):
            return Tensor(self)
        found = [each for each in self.waiting if not wanted or each is wanted.buffer]
        if not found:
            summary = f"{use.on_trip}`{use.name}` finds nothing queued in `{self.name}`"
            likely = max(self.buffers, key=lambda each: each.state is State.HELD)
            self._fail(use, summary, likely, State.QUEUED, mendable=True)
            return Tensor(self)
        self.waiting.remove(buffer := found[0])
        if buffer.state is not State.QUEUED:
            self.misuse(use, buffer, "takes", State.QUEUED)
            return Tensor(self)
        return self._give_out(buffer, use)

    def free(self, use: Use, tensor: Tensor) -> None:
        if not (buffer := self._buffer_of(use, tensor)):
            return
        if buffer.state is not State.HELD:
            self.misuse(use, buffer, "frees")
        buffer.state, buffer.changed = State.FREE, use

    def misuse(self, use: Use, buffer: Buffer, verb: str, needed: State = State.HELD) -> None:
        opening, then = use.since(buffer.changed or use)
        done = {State.FREE: "freed", State.HELD: "taken", State.QUEUED: "queued"}[buffer.state]
        effect = f"{verb} a tensor of `{self.name}` that {then} has already {done}"
        self._fail(use, f"{opening}`{use.name}` {effect}", buffer, needed)

    def _give_out(self, buffer: Buffer, use: Use) -> Tensor:
        buffer.state, buffer.taken, buffer.changed = State.HELD, use, use
        return Tensor(self, buffer, buffer.allocated)

    def _buffer_of(self, use: Use, tensor: Tensor) -> Buffer | None:
        owner, buffer = tensor.queue, tensor.buffer
        if owner.lost:
            self.lose(owner.lost)
        if buffer is None:
            self.trouble(f"`{use.name}` is given what an earlier faulty call returned")
        elif owner is not self:
            summary = f"{use.on_trip}`{use.name}` gives `{self.name}` a buffer of `{owner.name}`"
            expected, actual = (("owner", self.name),), (("owner", owner.name),)
            self.breaches.append(Breach(summary, Picture("the buffer", expected, actual), use))
            owner.lose(summary)
        elif buffer not in self.buffers:
            self.lose(f"a tensor of `{self.name}` outlives its `InitBuffer`")
        else:
            self.is_ready(use)
            if tensor.allocated is not buffer.allocated:
                self.trouble(f"`{use.name}` is given a tensor whose buffer was allocated again")
            return buffer
        return None

    def _hang(self, use: Use) -> None:
        holders = {buffer: buffer.taken for buffer in self.buffers if buffer.taken}
        buffer = max(holders, key=lambda each: (holders[each].is_suspect, each.state is State.HELD))
        opening, then = use.since(holders[buffer])
        fate = "never freed" if buffer.state is State.HELD else "queued and nothing took out"
        summary = f"{opening}`{use.name}` waits for a buffer of `{self.name}` that {then} {fate}"
        picture = self._picture(use, buffer, State.FREE)
        self.breaches.append(Breach(summary, picture, use, tuple(holders.values())))

    def _fail(
        self, use: Use, summary: str, buffer: Buffer, needed: State, mendable: bool = False
    ) -> None:
        picture = self._picture(use, buffer, needed)
        self.breaches.append(Breach(summary, picture, use, mendable=mendable))

    def _picture(self, use: Use, wrong: Buffer, needed: State) -> Picture:
        def seen(buffer: Buffer) -> str:
            since = f" since {use.since(buffer.changed)[1]}" if buffer.changed else ""
            return buffer.state.value + since

        actual = [(f"buffer {each.index}", seen(each)) for each in self.buffers]
        expected = actual.copy()
        expected[wrong.index] = f"buffer {wrong.index}", needed.value
        caption = f"the buffers of `{self.name}` at the last `{use.name}`"
        return Picture(caption, tuple(expected), tuple(actual))
