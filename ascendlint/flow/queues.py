"""The queues of one root: their declarations, their buffers and the steps that bear on each."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from ascendlint.flow.graph import Call, Lose, Step, Store
from ascendlint.flow.objects import Object
from ascendlint.flow.roots import Root
from ascendlint.flow.tensors import GIVES, TAKES, Event, Name, Tensors, is_one_of_many
from ascendlint.project.scope import Bound
from ascendlint.syntax import nodes as n

_POSITIONS = {"TQue": 1, "TQueBind": 2, "TSCM": 1}  # how many template arguments precede the depth
_HANDLE_CALLS = ("AllocBuffer", "FreeBuffer", "InitBufHandle", "InitStartBufHandle")
_QUERIES = ("HasTensorInQue", "HasIdleBuffer", "VacantInQue", "GetTensorCountInQue")


class Queue(msgspec.Struct, eq=False):
    subject: Object
    setups: list[Call] = []  # its `InitBuffer` calls
    calls: list[Call] = []
    elsewhere: list[Call] = []  # where other queues get its tensors
    events: dict[Step, Event] = {}
    buffers: int | None = None
    blur: str = ""  # why its tensors cannot be counted
    is_handed_out: bool = False  # code that is out of sight gets it together with a tensor

    @property
    def name(self) -> str:
        """As the first call spells it, unless that is a parameter's name for it."""
        base = self.subject.base
        return base.name if base.declared or not self.calls else self.calls[0].site.receiver

    @property
    def depth(self) -> int | None:
        depths = {
            depth.value if (depth := bound.scope.constant(bound.text)) else None
            for type in self.subject.types
            for bound in type.arguments[_POSITIONS.get(type.name, len(type.arguments)) :][:1]
        }
        return depths.pop() if len(depths) == 1 else None

    @property
    def position(self) -> tuple[str, ...]:
        """`("VECIN",)`, or both ends of a `TQueBind`; empty if it is not known."""
        positions = {
            tuple(map(_position, type.arguments[: _POSITIONS.get(type.name, 0)]))
            for type in self.subject.types
        }
        return positions.pop() if len(positions) == 1 else ()

    def calls_named(self, *names: str) -> list[Call]:
        return [call for call in self.calls if call.name in names]


def _position(bound: Bound) -> str:
    _, given = bound.scope.binding(bound.text)
    return _position(given) if given else bound.text.rpartition("::")[2].strip()


def is_queue(subject: Object) -> bool:
    return bool(subject.types) and all(type.name in _POSITIONS for type in subject.types)


class Queues:
    def __init__(self, root: Root) -> None:
        self.root = root
        self._by_identity: dict[Name, Queue] = {}
        self.of_call: dict[Call, Queue] = {}
        for call in root.trace.calls:
            if call.name == "InitBuffer" and isinstance(subject := call.argument(0), Object):
                self._queue(subject).setups.append(call)
            elif call.receiver and _is_queue_call(call, call.receiver):
                self.of_call[call] = self._queue(call.receiver)
                self.of_call[call].calls.append(call)
        self.tensors = Tensors(root.assignments, list(self.of_call))
        for step, name, event in self.tensors.events():
            for queue in self._owners(name):
                queue.events[step] = event
        for call, queue in self.of_call.items():
            for owner in self.owners_of(call) if call.name in GIVES else ():
                if owner is not queue:
                    owner.elsewhere.append(call)
        lost: dict[Name, set[n.Node | None]] = defaultdict(set)  # by the calls that get it
        for step in root.steps.of_kind(Lose):
            if not (step.site and step.site.callee == "InitBuffer"):
                lost[step.subject.identity()].add(step.site.node if step.site else None)
        strangers = [queue.subject for queue in self if queue.subject.lost and queue.calls]
        copies = set(self._copies())
        for queue in self:
            counts = [root.trace.constant(call.argument(1)) for call in queue.setups]
            queue.buffers = max(filter(None, counts)) if counts and all(counts) else None
            takers = {node for each in queue.subject.lineage() for node in lost[each.identity()]}
            queue.blur = _blur(queue.subject, bool(takers), queue in copies, strangers)
            queue.is_handed_out = bool(takers) and any(
                queue in self._owners(name) and not takers.isdisjoint(lost[name])
                for name in self.tensors.sources
            )

    def __iter__(self) -> Iterator[Queue]:
        return iter(self._by_identity.values())

    def owners_of(self, call: Call) -> list[Queue]:
        """The queues that the tensor of a call may come from."""
        name = self.tensors.name_of.get(call)
        return self._owners(name) if name else []

    def _owners(self, name: Name) -> list[Queue]:
        owners = {self.of_call[call] for call in self.tensors.sources.get(name, ())}
        return [queue for queue in self if queue in owners] if len(owners) > 1 else list(owners)

    def _copies(self) -> Iterator[Queue]:
        """The queues on both sides of an assignment: they share their buffers from then on."""
        for step in self.root.steps.of_kind(Store):
            copy = self._by_identity.get(step.variable.identity())
            if copy and not step.variable.is_indirect:
                yield copy
                if isinstance(step.value, Object):
                    yield self._by_identity.get(step.value.identity(), copy)

    def _queue(self, subject: Object) -> Queue:
        return self._by_identity.setdefault(subject.identity(), Queue(subject))


def _is_queue_call(call: Call, receiver: Object) -> bool:
    if call.name not in (*TAKES, *GIVES):
        return False
    if any(type.name == "TBuf" for type in receiver.types):
        return False  # it has these methods too, but they only hand out its one buffer
    return is_queue(receiver) or len(call.arguments) == (call.name in GIVES)


def _blur(subject: Object, is_lost: bool, is_copied: bool, strangers: list[Object]) -> str:
    if is_one_of_many(subject.identity()):
        return "it is an array that is indexed at run time"
    if subject.lost:
        return "it is not known which queue it is"
    if not is_queue(subject):
        return "its type is out of sight"
    if is_lost:
        return "code that cannot be followed has it"
    if is_copied:
        return "it is copied by value"
    if any(each.name in (subject.name, "temporary") for each in strangers):
        return "a queue that could not be told may be this one"
    if not subject.uses.isdisjoint(_HANDLE_CALLS):
        return "it is used through buffer handles"
    if not subject.uses.isdisjoint(_QUERIES):
        return "the code asks it how full it is"
    return ""
