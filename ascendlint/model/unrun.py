"""Notice code that would run on a device and that the interpreter does not run.

Where such code may matter, the run rests on a guess.
"""

from __future__ import annotations

from collections.abc import Sequence

from ascendlint.model.cells import Cell, Closure, Pointer, Value
from ascendlint.model.machine import Frame
from ascendlint.model.values import Unknown
from ascendlint.project.meanings import Type, with_bases
from ascendlint.project.sdk_calls import is_sdk_or_data, is_sdk_procedure
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable


def note(frame: Frame, reason: str) -> None:
    if reason and not frame.machine.only_reach:  # the SDK's objects do not bear on a key's branch
        frame.machine.guess(reason)


def lifetime(frame: Frame, type: Type) -> None:
    """An object comes to be, whose class may have code that no call names."""
    relevance = frame.machine.guide.relevance
    note(frame, relevance.implicit.get(type.name, "") if type.definition else "")
    if relevance.is_shared and _is_unseen(type):
        note(frame, f"the class `{type.name}` is out of sight")


def parts(frame: Frame, type: Type, depth: int = 3) -> None:
    """An object is not constructed, nor are its bases and members: an array's element, or `{}`."""
    for each in () if type.builtin_size or type.reference else with_bases(type):
        lifetime(frame, each)
        if each.name in frame.machine.guide.relevance.acting_classes:
            note(frame, f"the constructor of a `{each.name}` is not run here")
        for field in each.definition.fields if each.definition and depth else ():
            for part in each.inside.types(field.type) if each.inside else ():
                parts(frame, part, depth - 1)


def member(frame: Frame, whole: Cell, name: str, declared: Variable | None) -> None:
    """Each member gets a cell of its own, which some do not have."""
    inside = whole.type.inside if whole.type else None
    if not declared:
        if inside and inside.member("operator->"):
            operator(frame, "->", whole)
        return
    is_overlaid = declared.owner and declared.owner.keyword == "union"
    if is_overlaid or declared.bits or (declared.static and not declared.constant):
        frame.machine.distrust([name], Unknown(f"the storage of `{name}` is not modelled").tangled)


def operator(frame: Frame, symbol: str, *operands: Value) -> None:
    """An operator on an object of a class is a function."""
    for each in operands:
        type = each.type if isinstance(each, Cell) and not each.rank else None
        if type and type.definition and not type.builtin_size:
            note(frame, f"`operator{symbol}` of `{type.name}` is not run by the model")


def seen_as(frame: Frame, target: Cell, type: Type) -> None:
    """A pointer or reference names a base class, but calls go by the object's own class."""
    own = target.type
    if own and own.inside and type.definition and own.definition is not type.definition:
        for each in type.definition.members:
            found = own.inside.member(each.name)
            is_hidden = found and found[0].scope.definition is not type.definition
            if is_hidden and each.name not in frame.scope.unit.calls.virtual:
                note(frame, f"`{own.name}` hides `{each.name}` of `{type.name}`")


def stored(frame: Frame, holder: Cell, value: Value) -> None:
    """A lambda is followed only through local variables and parameters."""
    if isinstance(value, Closure) and not holder.is_local:
        note(frame, "a lambda that is stored is not followed")


def macro(frame: Frame, name: str) -> None:
    """One that is left after expansion is out of sight, and may name any variable."""
    if name.isupper() and not is_sdk_procedure(name):
        note(frame, f"the macro `{name}` is out of sight")


def function(frame: Frame, call: n.Call, arguments: Sequence[Value]) -> None:
    """A call of a name that lookup does not find."""
    assert isinstance(call.callee, n.Name)
    name, guide = call.name, frame.machine.guide
    if call.callee.name.segments[0].name in ("AscendC", "std") or is_sdk_procedure(name):
        return
    if name in guide.acting_names or frame.scope.binding(name)[1]:
        note(frame, f"the call of `{name}` cannot be followed")
    elif _may_be_helper(frame, call):
        macro(frame, name)
        if guide.relevance.is_shared:
            note(frame, f"`{name}` is out of sight")
        may_write(frame, arguments, name)


def method(frame: Frame, call: n.Call, receiver: Value) -> None:
    """A call of a method that the receiver is not seen to have."""
    name, guide = call.name, frame.machine.guide
    type = receiver.type if isinstance(receiver, Cell) else None
    if type and not (type.definition or type.is_open or type.name == "auto" or _is_unseen(type)):
        return
    is_watched = name in guide.relevance.decisive and (type or not frame.machine.core)
    if name in guide.acting_names or is_watched:
        note(frame, f"it is not known which object `{name}` is called on")
    may_reach = guide.relevance.is_shared or (type and type.definition)
    if may_reach and not is_sdk_procedure(name) and _may_be_helper(frame, call):
        note(frame, f"`{name}` is out of sight")


def body(frame: Frame, call: n.Call) -> None:
    """A call that no body in sight answers. It needs no argument to reach a flag or the mode."""
    guide = frame.machine.guide
    if guide.relevance.is_shared or call.name in guide.acting_names:
        note(frame, f"the call of `{call.name}` cannot be followed")


def bodies(frame: Frame, rivals: Sequence[Function], arguments: Sequence[Value]) -> Unknown:
    """One of some functions runs, none of which acts. All that they may assign is unknown."""
    machine, unit = frame.machine, frame.scope.unit
    result = Unknown(f"which `{rivals[0].name}` is called")
    if any(
        isinstance(each.value if isinstance(each, Cell) else each, Closure) for each in arguments
    ):
        note(frame, result.reason)
    for rival in rivals:
        machine.distrust(unit.calls.assigned_by(rival), result.tangled)
        pairs = zip(rival.parameters, arguments, strict=False)
        written = [
            given for each, given in pairs if each.type.endswith(("&", "*")) or each.dimensions
        ]
        may_write(frame, written, rival.name)
    return result


def may_write(frame: Frame, arguments: Sequence[Value], taker: str) -> None:
    cells = [each.cell if isinstance(each, Pointer) else each for each in arguments]
    pointed = [c.value.cell for c in cells if isinstance(c, Cell) and isinstance(c.value, Pointer)]
    written = (each for each in (*cells, *pointed) if isinstance(each, Cell))
    frame.machine.distrust(written, Unknown(f"`{taker}` may write its arguments").tangled)


def _may_be_helper(frame: Frame, call: n.Call) -> bool:
    """The SDK's functions that give a value are not listed, but a kernel's need a header."""
    lacks_header = bool(frame.scope.unit.preprocessed.missing_code)
    return call is frame.machine.statement or (lacks_header and not call.name.startswith("Get"))


def _is_unseen(type: Type) -> bool:
    is_known = type.definition or type.builtin_size or type.is_open or is_sdk_or_data(type.name)
    return not is_known and not type.is_indirect and type.name[:1].isupper()
