"""Storage: variables, their members and elements, and pointers to them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import msgspec

from ascendlint.model.values import Number, Scalar, Setter
from ascendlint.project.scope import Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import IntegerType

if TYPE_CHECKING:
    from ascendlint.model.devices import Device
    from ascendlint.model.machine import Frame
    from ascendlint.model.queues import Queue, Tensor


class Cell(msgspec.Struct, eq=False):
    name: str
    type: Type | None = None
    integer: IntegerType | None = None  # what is stored here is converted to this
    value: Scalar | Pointer | Closure | None = None  # None: not written yet, or an object
    members: dict[str, Cell] = {}
    source: str = ""  # what is read here before any write is the input of this name
    setter: Setter = Setter.HOST  # of that input
    field_types: Mapping[str, IntegerType] | None = None  # of a tiling struct made by macros
    device: Device | None = None
    rank: int = 0  # how many array dimensions it has
    is_local: bool = False
    is_aggregate: bool = False  # known to be a struct, though its type is out of sight
    is_inert: bool = False  # its methods cannot matter, and are not run
    born: int = 0  # the step at which it was declared
    lost: str = ""  # why the SDK objects in it are in a state that is not known
    origin: Address | None = None  # if it is an element, or a copy of a tensor
    resource: Queue | Tensor | None = None

    @property
    def address(self) -> Address:
        return self.origin or (self, ())

    def devices(self) -> Iterator[Device]:
        """The SDK objects that can be reached from here."""
        pending, seen = [self], {self}
        for cell in pending:
            if cell.device:
                yield cell.device
            pointed = [cell.value.cell] if isinstance(cell.value, Pointer) else []
            fresh = [each for each in (*cell.members.values(), *pointed) if each not in seen]
            seen.update(fresh)
            pending += fresh

    def copy_from(self, other: Cell) -> None:
        self.value, self.source, self.field_types = other.value, other.source, other.field_types
        self.origin, self.resource, self.setter = other.address, other.resource, other.setter
        self.device, self.lost, self.is_aggregate = other.device, other.lost, other.is_aggregate
        if not (self.type and self.type.definition):
            self.type, self.integer = other.type, other.integer
        for name, member in other.members.items():
            if member.device or member.name != name or member.is_local:  # a reference
                self.members[name] = member
            else:
                self.members[name] = Cell(name, member.type, member.integer, rank=member.rank)
                self.members[name].copy_from(member)


class Pointer(msgspec.Struct):
    cell: Cell
    present: Number | None = None  # for a kernel argument, whether it is not null


class Closure(msgspec.Struct):
    code: n.Lambda
    frame: Frame
    locals: dict[str, Cell]


Address = tuple[Cell, tuple[int, ...]]  # a variable, and the indexes into it
Value = Scalar | Pointer | Closure | Cell  # a cell stands for the object or array that it holds
