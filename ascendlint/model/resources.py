"""Pass a run's calls to the core's queues, flags and atomic mode, and judge what comes of them."""

from __future__ import annotations

from collections.abc import Sequence

from ascendlint.model import flag_calls, queue_calls
from ascendlint.model.breaches import Resource, Use
from ascendlint.model.cells import Cell, Value
from ascendlint.model.core import Core
from ascendlint.model.devices import Watch
from ascendlint.model.machine import Event, Frame, Machine, Stop
from ascendlint.model.queues import Queue
from ascendlint.syntax import nodes as n


class Call:
    """A call that no body in sight answers. A free function has no receiver."""

    def __init__(
        self,
        frame: Frame,
        core: Core,
        node: n.Call,
        receiver: Value | None,
        arguments: Sequence[Value],
    ) -> None:
        self.frame, self.core, self.node, self.name = frame, core, node, node.name
        self.receiver, self.arguments = receiver, arguments
        self.is_suspect = bool(frame.body and frame.machine.guide.is_suspect(frame.body, node))

    @property
    def kind(self) -> str:
        """The name of the receiver's type, if that is in sight."""
        receiver = self.receiver
        return receiver.type.name if isinstance(receiver, Cell) and receiver.type else ""

    def use(self) -> Use:
        machine, body = self.frame.machine, self.frame.body
        assert body
        trips = tuple((loop.started, len(loop.marks)) for loop in machine.trips.loops)
        return Use(self.name, body.place(self.node), self.is_suspect, trips)

    def done(self, resource: Resource, effect: str = "") -> None:
        """Enter the call into the run, which ends here if the call confirms the finding."""
        run, body = self.frame.machine.run, self.frame.body
        assert body
        if self.is_suspect:
            run.reached = True
            if resource not in self.core.suspected:
                self.core.suspected.append(resource)
        is_faulty = bool(resource.breaches)
        run.breach = self.core.judge(resource)
        if is_faulty:
            effect = "is the fault" if run.breach else "fails too; the run goes on without it"
        text = f"`{resource.name}`: `{self.name}` {effect}".rstrip()
        run.events.append(Event(body, self.node, text, None if is_faulty else resource))
        if run.breach:
            raise Stop

    def is_beyond_the_model(self, reason: str) -> None:
        if self.is_suspect:
            self.frame.machine.run.reached = True
            self.frame.machine.doubt(reason)


def call(
    frame: Frame, node: n.Call, receiver: Value | None, arguments: Sequence[Value]
) -> Value | None:
    """None if the call is not one of those that the run watches."""
    core = frame.machine.core
    if core is None or frame.body is None:
        return None
    made = Call(frame, core, node, receiver, arguments)
    if core.watch is Watch.EVENTS:
        value = flag_calls.event(made)
    elif core.watch is Watch.ATOMICS:
        value = flag_calls.atomic(made)
    else:
        value = queue_calls.call(made)
    if value is not None:
        return value
    made.is_beyond_the_model(f"the model does not know all that `{node.name}` asks for")
    return None


def finish(machine: Machine) -> None:
    """The kernel's entry has returned."""
    core, run = machine.core, machine.run
    if core:
        for resource in core.suspected:
            resource.finish()
            run.breach = run.breach or core.judge(resource)
            run.wants_trips |= isinstance(resource, Queue) and resource.is_held_by_suspect
