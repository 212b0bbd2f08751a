"""The SDK's macros and small functions, as far as they bear on control flow."""

from __future__ import annotations

from collections.abc import Sequence

from ascendlint.model import expressions, names, sdk_objects, storage
from ascendlint.model.cells import Cell, Pointer, Value
from ascendlint.model.machine import Frame, Run, Stop
from ascendlint.model.values import VOID, Input, Number, Unknown, binary, constant
from ascendlint.project.sdk import ABORTS
from ascendlint.project.sdk_classes import REGISTRATIONS
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import UINT

_LAUNCH_VALUES = {
    "GetBlockIdx": Input("GetBlockIdx()", UINT, 0),
    "GetBlockNum": Input("GetBlockNum()", UINT, 1, least=1),
    "GetSubBlockIdx": Input("GetSubBlockIdx()", UINT, 0, (0, 1)),
    "GetSubBlockNum": Input("GetSubBlockNum()", UINT, 1, (1, 2)),
    "GetTaskRation": Input("GetTaskRation()", UINT, 1, (1, 2)),
}
_CEILINGS = ("Ceil", "DivCeil", "CeilDiv", "CeilDivision")
# Where the variable's name stands among the arguments.
_TILING_READERS = {
    "GET_TILING_DATA": 0,
    "GET_TILING_DATA_WITH_STRUCT": 1,
    "GET_TILING_DATA_PTR_WITH_STRUCT": 1,
    "GET_TILING_DATA_MEMBER": 2,
}


def is_beyond_launch(run: Run) -> bool:
    """Whether a run is on a core that only some kinds of launch have."""
    index, count = (run.inputs.get(_LAUNCH_VALUES[name]) for name in ("GetBlockIdx", "GetBlockNum"))
    return index is not None and count is not None and index >= count


def macro(frame: Frame, node: n.Call) -> Value | None:
    """Run a macro whose arguments are not all values; None for any other call."""
    name, arguments = node.name, node.arguments
    if name in _TILING_READERS and len(arguments) > _TILING_READERS[name]:
        _read_tiling(frame, name, [frame.text(each) for each in arguments])
    elif name == "REGISTER_TILING_DEFAULT" and arguments:
        frame.machine.default_tiling = frame.scope.type(frame.text(arguments[0]))
    elif name in REGISTRATIONS:
        _register(frame, node)
    elif name == "TILING_KEY_IS" and arguments:
        return binary("==", names.key(frame), expressions.scalar(frame, arguments[0]))
    elif name == "TILING_KEY_LIST" and len(arguments) == 2:
        listed = (binary("==", names.key(frame), expressions.scalar(frame, a)) for a in arguments)
        return binary("|", *listed)
    else:
        return None
    return VOID


def _read_tiling(frame: Frame, macro_name: str, texts: Sequence[str]) -> None:
    index = _TILING_READERS[macro_name]
    variable = texts[index]
    type = frame.scope.type(texts[0]) if index else frame.machine.default_tiling
    type = type if type and type.definition else None
    data = Cell(variable, type, source=variable, field_types=frame.machine.guide.field_types)
    if macro_name.endswith("MEMBER"):
        data.source = "tiling"
        data = storage.member(frame, data, texts[1])
    elif "PTR" in macro_name:
        data = Cell(variable, value=Pointer(data))
    else:
        data.is_aggregate = True
    frame.locals[variable] = data


def _register(frame: Frame, node: n.Call) -> None:
    """Initialises each object. The cube core then serves the vector cores, and goes no further."""
    for argument in node.arguments[2:]:
        cell = expressions.referent(expressions.locate(frame, argument))
        if isinstance(cell, Cell) and (device := sdk_objects.device_of(frame, cell)):
            sdk_objects.ask(frame, device, "Init", [], node)
    if frame.scope.unit.is_mix:
        on_cube = frame.machine.read(names.CUBE_CORE)
        frame.machine.steer(
            node, on_cube.value, on_cube.threshold(0), toward=None if on_cube.value else True
        )
        if on_cube.value:
            raise Stop


def function(frame: Frame, node: n.Call, arguments: Sequence[Value]) -> Value | None:
    name = node.name
    if name in ABORTS:
        raise Stop
    if name in _LAUNCH_VALUES:
        return frame.machine.read(_LAUNCH_VALUES[name])
    if name in ("GetUserWorkspace", "GetSysWorkSpacePtr"):
        return Pointer(Cell("workspace", source="workspace"))
    if name in ("move", "forward") and arguments:
        return arguments[0]
    if name in ("swap", "Swap") and len(arguments) == 2:
        return _swap(frame, node, *arguments)
    if len(arguments) != 2 or name not in (*_CEILINGS, "AlignUp", "Min", "min", "Max", "max"):
        return None
    first, second = storage.scalars(frame, arguments, node)
    if name.lower() in ("min", "max"):
        if isinstance(first, Unknown) or isinstance(second, Unknown):
            return binary("<", first, second)
        chosen = (min if name.lower() == "min" else max)(first, second, key=lambda each: each.value)
        return Number(chosen.integer, first.tangled | second.tangled)
    quotient = binary("/", binary("-", binary("+", first, second), constant(1)), second)
    return quotient if name in _CEILINGS else binary("*", quotient, second)


def _swap(frame: Frame, node: n.Call, one: Value, other: Value) -> Value | None:
    if not (isinstance(one, Cell) and isinstance(other, Cell)):
        return None
    spare = Cell(one.name, one.type, one.integer, is_local=True)
    for target, source in ((spare, one), (one, other), (other, spare)):
        storage.store(frame, target, storage.load(frame, source, node))
    return VOID


def method(frame: Frame, receiver: Cell, node: n.Call, arguments: Sequence[Value]) -> Value | None:
    """What is read from a tensor in global memory is an input."""
    type = receiver.type
    if type and type.name == "GlobalTensor" and node.name == "GetValue" and len(arguments) == 1:
        index = storage.scalars(frame, arguments, node)[0]
        if isinstance(index, Number):
            stored = Input(f"{receiver.name}[{index.value}]", UINT, typed=False)
            # By now the memory may have been written, or the name may mean another tensor.
            may_differ = stored in frame.machine.run.inputs
            value = frame.machine.read(stored)
            return value.also(index.tangled | value.tangled if may_differ else index.tangled)
    return None
