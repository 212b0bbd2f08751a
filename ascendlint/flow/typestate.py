"""The machine that takes one object through a protocol's table."""

from collections.abc import Iterable

import msgspec

from ascendlint.flow.graph import Act, Create, Lose, Step
from ascendlint.flow.objects import Object
from ascendlint.flow.protocol import ANY, LOST, Protocol


class State(msgspec.Struct, frozen=True):
    name: str
    origin: Act | Lose | None = None  # the step that led to it


class Typestate:
    def __init__(self, subject: Object, protocol: Protocol) -> None:
        self._protocol, self._identity = protocol, subject.identity()
        self._holders = {each.identity() for each in subject.lineage()}
        self.first = State(LOST if subject.lost else protocol.start)

    def concerns(self, step: Step) -> bool:
        if isinstance(step, Act):
            is_known = step.action in self._protocol.actions
            return is_known and step.subject.identity() == self._identity
        return isinstance(step, Create | Lose) and step.subject.identity() in self._holders

    def is_judged_at(self, step: Step) -> bool:
        return isinstance(step, Act)

    def moved(self, state: State, step: Step) -> Iterable[State]:
        protocol = self._protocol
        if isinstance(step, Act):
            name = protocol.after(state.name, step.action)
            is_new_debt = name in protocol.debts and (ANY, step.action) in protocol.moves
            return [state if name == state.name and not is_new_debt else State(name, step)]
        if isinstance(step, Lose):
            # Unseen code may mend a fault, but is not suspected of undoing a repair.
            return [state if state.name == protocol.repaired else State(LOST, step)]
        return [self.first]
