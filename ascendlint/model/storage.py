"""Find, read and write cells."""

from __future__ import annotations

from collections.abc import Sequence

from ascendlint.model import (
    branches,
    construction,
    expressions,
    names,
    queue_calls,
    sdk_objects,
    unrun,
)
from ascendlint.model.cells import Cell, Closure, Pointer, Value
from ascendlint.model.machine import Frame
from ascendlint.model.queues import Tensor
from ascendlint.model.values import INDEPENDENT, Dependences, Input, Number, Scalar, Unknown
from ascendlint.project.members import storage_name
from ascendlint.project.scope import Found, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.integers import BOOL, UINT

_NOWHERE = n.Node(0, 0)


def new_cell(frame: Frame, name: str, spelled: str) -> Cell:
    return _cell_of(frame, name, frame.scope.types(spelled))


def _cell_of(frame: Frame, name: str, types: Sequence[Type]) -> Cell:
    type, depends = names.chosen(frame, types)
    if depends and not any(each.builtin_size for each in types):
        kinds = {(each.name, each.definition) for each in types}
        if len(kinds) > 1:
            frame.machine.steer(_NOWHERE, types.index(type) if type else -1, depends)
    return Cell(name, type, type.integer if type else None, born=frame.machine.run.steps)


def is_object(cell: Cell) -> bool:
    type = cell.type
    is_class = type and type.definition and not type.pointers and not cell.integer
    return bool(is_class or cell.rank or cell.members or cell.device or cell.is_aggregate)


def member(frame: Frame, whole: Cell, name: str, meant: Sequence[Found] = ()) -> Cell:
    """`meant` is what the name means in the class whose code uses it."""
    own_name = name
    if meant and whole.type:
        own = (whole.type,)
        name = frame.machine.remembered(
            (whole.type.inside, meant[0].declaration), lambda: storage_name(own, meant)
        )
    if name not in whole.members:
        sdk_objects.device_of(frame, whole)  # an SDK object brings members of its own
    if name not in whole.members:
        inside = whole.type.inside if whole.type else None
        candidates = inside.member(name) if inside and name == own_name else meant
        fields = [found for found in candidates if isinstance(found.declaration, Variable)]
        made, variable = Cell(name), fields[0].declaration if fields else None
        unrun.member(frame, whole, name, variable if isinstance(variable, Variable) else None)
        if isinstance(variable, Variable):
            types = [
                type.only_if(found.scope.guards_of(found.declaration) if fields[1:] else ())
                for found in fields
                for type in found.scope.types(getattr(found.declaration, "type", ""))
            ]
            made = _cell_of(frame, name, types)
            made.rank = len(variable.dimensions)
            if variable.static and variable.value:
                reader = Frame(frame.machine, fields[0].scope)
                construction.initialise_from(reader, made, variable.value)
        elif whole.field_types:
            made.integer = whole.field_types.get(name)
        whole.members[name] = _part_of(whole, made, f".{name}")
    if whole in frame.machine.doubts:
        _doubt(frame, whole.members[name], frame.machine.doubts[whole])
    return whole.members[name]


def _doubt(frame: Frame, cell: Cell, depends: Dependences) -> None:
    if depends:
        frame.machine.distrust([cell], depends)


def _part_of(whole: Cell, part: Cell, suffix: str) -> Cell:
    part.source = whole.source and (whole.source + suffix).removeprefix("this.")
    part.field_types, part.lost, part.born = whole.field_types, whole.lost, whole.born
    part.setter = whole.setter
    return part


def element(frame: Frame, whole: Value, index: Scalar) -> Value:
    array = expressions.referent(whole)
    if not isinstance(array, Cell):
        return array
    unrun.operator(frame, "[]", whole)
    if whole is array and isinstance(array.resource, Tensor):  # a slice keeps the buffer's handle
        return Cell(array.name, array.type, is_local=True, resource=array.resource)
    if isinstance(index, Unknown):
        sdk_objects.give_away(frame, [array], "an index that is not known")
        return index
    _doubt(frame, array, index.tangled)  # another index would read or write another element
    if isinstance(whole, Pointer) and not index.value and not array.rank:
        return array
    name = f"[{index.value}]"
    if name not in array.members:
        is_array = array.rank or isinstance(whole, Pointer)
        made = Cell(
            name, array.type if is_array else None, array.integer, rank=max(array.rank - 1, 0)
        )
        made.origin = (array.address[0], (*array.address[1], index.value))
        array.members[name] = _part_of(array, made, name)
    found = array.members[name]
    for each in (array, array.name):
        _doubt(frame, found, frame.machine.doubts.get(each, INDEPENDENT))
    return found


def load(frame: Frame, cell: Cell, node: n.Node) -> Value:
    value: Value | None = cell.value
    if value is None:
        value = _first_read(frame, cell)
    depends = _doubts_about(frame, cell)
    if depends and value is cell and frame.machine.core and queue_calls.is_tracked(cell):
        frame.machine.steer(node, 0, depends)
    return depending(frame, value, depends, node) if depends and value is not cell else value


def _doubts_about(frame: Frame, cell: Cell) -> Dependences:
    doubts = frame.machine.doubts
    by_name = INDEPENDENT if cell.is_local else doubts.get(cell.name, INDEPENDENT)
    return doubts[cell] | by_name if cell in doubts else by_name


def _first_read(frame: Frame, cell: Cell) -> Value:
    type = cell.type
    if type and (type.pointers or type.name == "GM_ADDR") and cell.source and not cell.rank:
        target = _part_of(cell, Cell(cell.name, type.referent, type.referent.integer), "")
        present = frame.machine.read(Input(f"{cell.source} != nullptr", BOOL, 1, (0, 1)))
        cell.value = Pointer(target, present.also(present.threshold(0)))
        return cell.value
    if is_object(cell) or not (cell.integer or (type and type.builtin_size)):
        return cell  # with no type in sight, its use will tell whether it is a number
    return number_in(frame, cell)


def number_in(frame: Frame, cell: Cell) -> Scalar:
    if cell.source and not (cell.type and cell.type.builtin_size and not cell.integer):
        type, typed = cell.integer or UINT, bool(cell.integer)
        return frame.machine.read(Input(cell.source, type, typed=typed, setter=cell.setter))
    return Unknown(f"`{cell.name}` has a value that is not known")


def as_number(frame: Frame, value: Value) -> Value:
    """A cell whose type is out of sight is a number once it is used as one."""
    if isinstance(value, Cell) and not is_object(value):
        number = number_in(frame, value)
        return number.also(_doubts_about(frame, value)) if isinstance(number, Number) else number
    return value


def as_scalar(frame: Frame, value: Value) -> Scalar:
    value = as_number(frame, value)
    return value if isinstance(value, Scalar) else Unknown("it is not a number")


def scalars(frame: Frame, arguments: Sequence[Value], node: n.Node) -> list[Scalar]:
    loaded = (load(frame, each, node) if isinstance(each, Cell) else each for each in arguments)
    return [as_scalar(frame, each) for each in loaded]


def numbers(frame: Frame, arguments: Sequence[Value], node: n.Node) -> list[int | None]:
    return [
        value.value if isinstance(value, Number) else None
        for value in scalars(frame, arguments, node)
    ]


def depending(frame: Frame, value: Value, depends: Dependences, node: n.Node) -> Value:
    """A value that would be another one if the inputs were others."""
    if isinstance(value, Cell) and value.source and not value.type:
        value = value if value.members else as_number(frame, value)
    if isinstance(value, Number):
        return value.also(depends)
    if frame.machine.core:
        matters = queue_calls.is_tracked(value)
    else:
        matters = sdk_objects.may_hold_device(expressions.referent(value))
    if matters or isinstance(value, Closure):
        frame.machine.steer(node, 0, depends)
    elif isinstance(value, Pointer):
        present = branches.truth(frame, value)
        return Pointer(value.cell, present.also(depends) if isinstance(present, Number) else None)
    return value


def store(frame: Frame, cell: Cell, value: Value) -> None:
    frame.machine.doubts.pop(cell, None)
    unrun.stored(frame, cell, value)
    if value is not cell:
        cell.resource = None
    if cell.integer and not cell.rank:
        number = branches.truth(frame, value) if cell.integer == BOOL else as_scalar(frame, value)
        cell.value = number.converted(cell.integer) if isinstance(number, Number) else number
    elif isinstance(value, Cell):
        if cell.type and cell.type.pointers:
            cell.value = Pointer(value)
        else:
            cell.copy_from(value)
            _doubt(frame, cell, frame.machine.doubts.get(value, INDEPENDENT))
    elif (
        isinstance(value, Number)
        and cell.type
        and cell.type.builtin_size
        and not cell.type.pointers
    ):
        is_address = cell.type.name == "GM_ADDR"
        cell.value = value if is_address else Unknown(f"`{cell.name}` is not an integer")
    else:
        if isinstance(value, Number) and cell.type and cell.type.name == "auto":
            cell.integer = value.integer.type
        if isinstance(value, Pointer) and cell.type:
            adopt(frame, value.cell, cell.type)
        cell.value = value


def adopt(frame: Frame, cell: Cell, type: Type) -> None:
    """Memory that came from the host takes the type that it is read as."""
    unrun.seen_as(frame, cell, type)
    if cell.source and type.definition and not (cell.type and cell.type.definition):
        cell.type, cell.integer = type.referent, None
