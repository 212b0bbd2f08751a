"""Read the calls on pipes, queues and their tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendlint.model import names, storage
from ascendlint.model.cells import Cell, Pointer, Value
from ascendlint.model.devices import Watch
from ascendlint.model.queues import MAX_BUFFERS, Queue, State, Tensor
from ascendlint.model.values import VOID, Number, Unknown, constant
from ascendlint.project.scope import Type
from ascendlint.syntax.integers import BOOL

if TYPE_CHECKING:
    from ascendlint.model.resources import Call

_DEPTH_ARGUMENT = {"TQue": 1, "TSCM": 1, "TQueBind": 2}
_TRANSFERS = ("AllocTensor", "EnQue", "DeQue", "FreeTensor")
_TENSOR = Type("LocalTensor")


def is_tracked(value: Value) -> bool:
    """Whether it matters to the queues which object this is."""
    cell = value.cell if isinstance(value, Pointer) else value
    if not isinstance(cell, Cell) or cell.source:
        return isinstance(cell, Cell) and bool(cell.resource)
    is_queue = cell.type and cell.type.name in (*_DEPTH_ARGUMENT, "TBuf")
    return bool(cell.resource or is_queue or any(map(is_tracked, _parts(cell))))


def _parts(cell: Cell) -> list[Cell]:
    """Not those that are references, which may lead back to the whole."""
    return [part for name, part in cell.members.items() if part.name == name and not part.is_local]


def call(made: Call) -> Value | None:
    receiver, kind = made.receiver, made.kind
    if isinstance(receiver, Cell) and receiver.type and receiver.type.definition:
        return None
    if isinstance(receiver, Cell) and kind in _DEPTH_ARGUMENT:
        return _on_queue(made, receiver, _queue_in(made, receiver))
    if isinstance(receiver, Cell) and kind == "TBuf":
        queue = _queue_in(made, receiver)
        queue.is_ready(made.use())
        made.done(queue)
        return Unknown("a tensor of a `TBuf`")
    if receiver is None:
        return _on_tensors(made)
    if made.name == "InitBuffer" and made.arguments:
        return _initialise(made)
    if made.name in _TRANSFERS:
        made.frame.machine.guess(f"which queue `{made.name}` is called on is not known")
    elif made.name in ("Reset", "Destroy") and kind in ("", "TPipe", "TBufPool"):
        for queue in made.core.homes:
            queue.is_reset = True
    return _on_tensors(made)


def _queue_in(made: Call, cell: Cell) -> Queue:
    storage.load(made.frame, cell, made.node)  # what chose this queue steers the run
    if not isinstance(cell.resource, Queue):
        array, indexes = cell.address
        cell.resource = Queue(array.name + "".join(f"[{index}]" for index in indexes))
        made.core.homes[cell.resource] = cell
    queue, home = cell.resource, made.core.homes[cell.resource]
    if home is not cell:
        queue.lose(f"`{queue.name}` is copied")
    queue.lose(home.lost)
    return queue


def _tensor_in(made: Call, value: Value | None) -> Tensor | None:
    if not isinstance(value, Cell) or not isinstance(value.resource, Tensor):
        return None
    storage.load(made.frame, value, made.node)
    queue = value.resource.queue
    queue.lose(made.core.homes[queue].lost)
    return value.resource


def _initialise(made: Call) -> Value:
    made.is_beyond_the_model("the model does not know how many buffers the chip allows")
    cell = made.arguments[0]
    if not isinstance(cell, Cell):
        made.frame.machine.guess("which queue `InitBuffer` is given is not known")
        return VOID
    queue, count = _queue_in(made, cell), 1
    if not (cell.type and cell.type.name == "TBuf"):
        given = storage.scalars(made.frame, made.arguments[1:-1], made.node)
        count = 0
        if len(given) == 1 and isinstance(given[0], Number):
            count = given[0].value
            made.frame.machine.steer(made.node, count, given[0].tangled)
        if not 0 < count <= MAX_BUFFERS:
            queue.lose(f"the number of buffers of `{queue.name}` is not known")
            return VOID
    queue.initialise(count)
    made.done(queue, f"gives it {count} buffer{'s' * (count != 1)}")
    return constant(1, BOOL)


def _on_queue(made: Call, cell: Cell, queue: Queue) -> Value:
    if made.name not in _TRANSFERS:
        made.is_beyond_the_model(f"the model does not know all that `{made.name}` asks for")
        return _ask(made, cell, queue)
    use, given = made.use(), made.arguments[0] if made.arguments else None
    tensor = _tensor_in(made, given)
    if made.name == "AllocTensor":
        tensor = queue.allocate(use)
        if isinstance(given, Cell):
            given.copy_from(Cell(given.name, _TENSOR, resource=tensor))
    elif made.name == "DeQue" and (tensor or not given):
        tensor = queue.dequeue(use, tensor)
    elif tensor is None:
        queue.lose(f"which tensor `{made.name}` is given is not known")
    elif made.name == "EnQue":
        queue.enqueue(use, tensor, _depth(made, cell, queue) if queue.waiting else 0)
    else:
        queue.free(use, tensor)
    made.done(queue, f"of buffer {tensor.buffer.index}" if tensor and tensor.buffer else "")
    if given:
        return constant(1, BOOL)
    return Cell(made.name, _TENSOR, is_local=True, resource=tensor)


def _depth(made: Call, cell: Cell, queue: Queue) -> int:
    assert cell.type
    for bound in cell.type.arguments[_DEPTH_ARGUMENT[cell.type.name] :][:1]:
        if isinstance(depth := names.read(made.frame, bound), Number):
            made.frame.machine.steer(made.node, depth.value, depth.tangled)
            return depth.value
    queue.lose(f"the depth of `{queue.name}` is not known")
    return 0


def _ask(made: Call, cell: Cell, queue: Queue) -> Value:
    match made.name:
        case "FreeAllEvent":
            return VOID
        case "HasTensorInQue":
            answer = constant(bool(queue.waiting), BOOL)
        case "GetTensorCountInQue":
            answer = constant(len(queue.waiting))
        case "HasIdleBuffer":
            answer = constant(bool(queue.idle), BOOL)
        case "VacantInQue":
            answer = constant(len(queue.waiting) < _depth(made, cell, queue), BOOL)
        case _:
            queue.lose(f"`{made.name}` is not modelled")
    return Unknown(queue.lost) if queue.lost else answer


def _on_tensors(made: Call) -> Value | None:
    """Any other call. It may use a freed tensor, or give a tensor another name or buffer."""
    if made.is_suspect and made.core.watch is Watch.QUEUES:
        for value in (made.receiver, *made.arguments):
            tensor = _tensor_in(made, value)
            if tensor and tensor.buffer and tensor.buffer.state is State.FREE:
                tensor.queue.misuse(made.use(), tensor.buffer, "uses")
                made.done(tensor.queue)
    receiver = made.receiver
    if isinstance(receiver, Cell) and isinstance(receiver.resource, Tensor):
        if made.name == "ReinterpretCast":
            made.is_beyond_the_model("the model does not follow what a cast tensor is used for")
            return Cell(receiver.name, _TENSOR, is_local=True, resource=receiver.resource)
        if made.name.startswith("SetAddr"):
            receiver.resource = None
    return None
