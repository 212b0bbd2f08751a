"""Tie cells to the models of SDK objects, and note when unseen code gets hold of one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ascendlint.model import branches, names, storage, transfers
from ascendlint.model.cells import Cell, Closure, Pointer, Value
from ascendlint.model.conv import Conv
from ascendlint.model.devices import Device, Request, Watch
from ascendlint.model.machine import Frame, Machine, Stop
from ascendlint.model.matmul import Matmul
from ascendlint.model.queues import Tensor
from ascendlint.model.values import VOID, Number, Unknown
from ascendlint.project.meanings import with_bases
from ascendlint.project.members import inherits
from ascendlint.project.scope import Bound, Found, Type
from ascendlint.project.sdk_classes import is_conv_backprop, is_matmul_client
from ascendlint.syntax import nodes as n


def is_modelled(type: Type) -> bool:
    return is_matmul_client(type) or is_conv_backprop(type)


def provides(cell: Cell, method: Found) -> bool:
    """Whether a method is the SDK's, though a stub of it may be in sight."""
    return cell.type is not None and inherits([cell.type], method, is_modelled)


def _sdk_class(type: Type) -> Type | None:
    return next(filter(is_modelled, with_bases(type)), None)


def may_hold_device(value: Value | None) -> bool:
    if not isinstance(value, Cell) or value.type is None or value.integer:
        return False
    if isinstance(value.value, Pointer):
        value = value.value.cell
    return bool(value.type and _sdk_class(value.type)) or (
        not value.source and any(value.devices())
    )


def device_of(frame: Frame, cell: Cell) -> Device | None:
    if cell.device or cell.rank or cell.type is None or cell.type.pointers:
        return cell.device
    machine, unit, own = frame.machine, frame.scope.unit, cell.type
    type = machine.remembered(("class", cell.type), lambda: _sdk_class(own))
    if type and is_conv_backprop(type):
        context = cell.members["ctx"] = Cell("ctx", source=f"{cell.name}.ctx")
        cell.device = Conv(cell.name, machine.read, context, type.name.endswith("Filter"))
    elif type and unit.is_mix:
        cell.device = Matmul(cell.name, machine.read)
    if cell.device:
        cell.device.lost, cell.device.watch = cell.lost, machine.guide.watch
        machine.devices.append(cell.device)
    return cell.device


def ask(
    frame: Frame, device: Device, method: str, arguments: Sequence[Value], node: n.Call
) -> Value:
    machine, run, body = frame.machine, frame.machine.run, frame.body
    if body is None:
        return VOID
    if isinstance(device, Matmul) and run.inputs.get(names.CUBE_CORE):
        return Unknown("on the cube core a `Matmul` is a server")
    flags = []
    for text in node.template_arguments:
        flag = branches.truth(frame, names.read(frame, Bound(text, frame.scope)))
        flags.append(bool(flag.value) if isinstance(flag, Number) else None)
        machine.steer(node, flags[-1] is True, flag.tangled)
    for argument in arguments[device.steering_arguments(method)]:
        flag = branches.truth(frame, storage.scalars(frame, [argument], node)[0])
        machine.steer(node, isinstance(flag, Number) and flag.value, flag.tangled)
    known = len(device.faults)
    request = Request(
        method, flags, storage.numbers(frame, arguments, node), lambda: body.place(node)
    )
    result = device.call(request)
    outcome = f" returns {bool(result.value)}".lower() if isinstance(result, Number) else ""
    faults = [fault for fault in device.faults[known:] if fault.place == body.place(node)]
    frame.note(node, f"`{device.name}`: `{method}`{outcome}" + ", the fault" * bool(faults))
    if device.watch is Watch.WAITS:
        transfers.follow(machine, device, request, arguments)
    if machine.guide.is_suspect(body, node) and not machine.only_reach:
        run.reached = True
        if device.lost:
            machine.doubt(device.lost)
    _judge(machine, device, known)
    if (failure := run.failure) and (failure.summary or failure.device.is_settled(failure)):
        raise Stop
    return VOID if result is None else result


def finish(machine: Machine) -> None:
    """The kernel's entry has returned."""
    for device in machine.devices:
        known = len(device.faults)
        device.finish()
        _judge(machine, device, known)


def _judge(machine: Machine, device: Device, known: int) -> None:
    """Enter a device's new faults into the run."""
    run = machine.run
    if device.watch is Watch.ORDER and run.inputs.get(names.CUBE_CORE) == 0:
        return  # the vector core only moves the cursor
    for fault in device.faults[known:]:
        run.faults.append(fault)
        if machine.guide.is_at_suspect(fault.place) and not machine.only_reach:
            if device.lost:
                machine.doubt(device.lost)
            else:
                run.failure = run.failure or fault


def give_away(frame: Frame, given: Iterable[Value | None], taker: str) -> None:
    """Hand values to code that is out of sight, which may do anything with what they reach."""
    reason = f"the object is handed to {taker}, which cannot be followed"
    for value in given:
        if isinstance(value, Cell) and isinstance(value.value, (Pointer, Closure)):
            value = value.value
        if isinstance(value, Closure):
            unknown = Unknown(f"when {taker} runs a lambda")
            if branches.steers(value.frame, value.code):
                frame.machine.guess(unknown.reason)
            branches.pass_on(value.frame, value.code, unknown.tangled)
        elif isinstance(value, Pointer) and _is_plain_value(value.cell):
            value.cell.value = Unknown(f"{taker} may write `{value.cell.name}`")
            value.cell.resource = None
        elif isinstance(value, Pointer) and value.cell.integer and value.cell.integer.bits > 8:
            frame.machine.doubts[value.cell] = Unknown(f"{taker} may write an input").tangled
        elif isinstance(value, (Pointer, Cell)):
            _lose(value.cell if isinstance(value, Pointer) else value, reason)


def _is_plain_value(cell: Cell) -> bool:
    """A number, an event id or a tensor, and none of them an input."""
    holds_one = isinstance(cell.value, Number) or isinstance(cell.resource, Tensor)
    return bool(cell.integer or holds_one) and not cell.source


def _lose(cell: Cell, reason: str) -> None:
    if not cell.lost and not cell.integer:
        cell.lost = reason
        if cell.device:
            cell.device.lost = reason
        for part in cell.members.values():
            _lose(part.value.cell if isinstance(part.value, Pointer) else part, reason)
