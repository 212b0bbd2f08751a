"""A macro struct's way from host to kernel, as bytes.

The host's constructor records the members and their offsets. The build generates the kernel's
class from that record, and the kernel's compiler lays the class out afresh. Of what `layout`
knows, only the list of fields and the sizes of numbers are used here.
"""

from __future__ import annotations

import struct as binary
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

import msgspec
from msgspec.structs import replace

from ascendlint.errors import Unanalysable
from ascendlint.layout import Field, Form, Struct
from ascendlint.syntax.conditions import contradict

STRUCT_ALIGNMENT = 8
MAX_BYTES = 2 * 1024 * 1024  # the most that any build allows

_BYTE_VALUES = range(1, 114)  # never 0, which padding holds, and never the top of a NaN
_INTEGER_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_FLOAT_CODES = {"float": "f", "double": "d"}

Values = tuple[float, ...]  # a scalar's one value, or an array's


class Throws(Unanalysable):
    """The host's constructor does not return."""


class Member(msgspec.Struct, frozen=True):
    """A field as the constructor recorded it, or the placeholder that it put before one."""

    name: str
    offset: int
    element_size: int
    count: int = 1
    written: Field | None = None  # None: a placeholder
    nested: Record | None = None

    @property
    def size(self) -> int:
        return self.element_size * self.count

    def decode(self, data: bytes | bytearray, offset: int) -> Values:
        name = self.written.type.name if self.written else ""
        code = _FLOAT_CODES.get(name) or _INTEGER_CODES.get(self.element_size)
        if code:
            return binary.unpack_from(f"<{self.count}{code}", data, offset)
        return tuple(data[offset : offset + self.size])


class Record(msgspec.Struct):
    """What a constructor leaves behind. A struct whose fields are out of sight has only a size."""

    name: str
    members: list[Member] = []
    size: int = 0

    @property
    def fields(self) -> list[Member]:
        return [member for member in self.members if member.written]

    def align(self, name: str, alignment: int) -> None:
        if missing := -self.size % alignment:
            self.add(Member(f"{name}PH", self.size, 1, missing))

    def add(self, member: Member) -> None:
        self.members.append(member)
        self.size += member.size
        if self.size > MAX_BYTES:
            raise Unanalysable(f"`{self.name}` is larger than {MAX_BYTES >> 20} MiB")


class Library(msgspec.Struct):
    """One host process. In its table of structs, the first of each bare name wins."""

    structs: dict[str, Record] = {}
    assumed: dict[str, str] = {}  # in place of what is out of sight

    def construct(self, struct: Struct, fields: Sequence[Field] | None = None) -> Record:
        record = Record(struct.name)
        for gap in struct.gaps:
            self.assumed[f"fields declared on line {gap.place.line}"] = "none"
        for written in compiled_with(struct.fields, ()) if fields is None else fields:
            self.assumed |= {f"#if {condition}": "true" for condition in written.conditions}
            nested = self._construct_nested(written) if written.form is Form.STRUCT else None
            size = self._size_of_nested(written) if nested else self._size_of_number(written)
            record.align(written.name, STRUCT_ALIGNMENT if nested else size)
            record.add(
                Member(written.name, record.size, size, self._count(written), written, nested)
            )
        record.align(struct.name, STRUCT_ALIGNMENT)
        self.structs.setdefault(struct.name, record)
        return record

    def _construct_nested(self, written: Field) -> Record:
        type = written.type
        if type.struct and type.struct.is_macro:
            return self.construct(type.struct)
        size = type.element_size or self._assume(f"sizeof({type.spelling})", STRUCT_ALIGNMENT)
        record = Record(type.name, size=size)
        self.structs.setdefault(type.name, record)
        return record

    def _size_of_nested(self, written: Field) -> int:
        spelling = written.type.spelling
        if spelling not in self.structs:
            raise Throws(
                f"the constructor throws `std::out_of_range`: the table of sizes holds "
                f"`{written.type.name}`, and is asked for `{spelling}`"
            )
        return self.structs[spelling].size

    def _size_of_number(self, written: Field) -> int:
        return written.type.element_size or self._assume(f"sizeof({written.type.spelling})", 4)

    def _count(self, written: Field) -> int:
        count = written.type.count
        return self._assume(written.dimensions[0], 1) if count is None else count

    def _assume(self, name: str, value: int) -> int:
        self.assumed[name] = str(value)
        return value

    def kernel_members(self, record: Record) -> dict[str, tuple[Member, int]]:
        """The numbers of the generated class, at the offsets that C++ gives them."""
        found: dict[str, tuple[Member, int]] = {}
        cursor = 0
        for member in record.members:
            # A nested class is generated from the struct that is registered under its name.
            inner = self.structs[member.nested.name] if member.nested else None
            inside = self.kernel_members(inner) if inner else {}
            sizes = [_alignment(each) for each, _ in inside.values()]
            cursor += -cursor % max(sizes, default=_alignment(member))
            for name, (number, offset) in inside.items():
                found[f"{member.name}.{name}"] = number, cursor + offset
            if member.written and not inside:
                found[member.name] = member, cursor
            cursor += member.size
        return found


def _alignment(member: Member) -> int:
    return 1 if member.nested else member.element_size


def compiled_with(fields: Iterable[Field], conditions: Iterable[str]) -> list[Field]:
    """The fields of one build: of rival `#if` arms, those given or else the first."""
    holding, chosen = set(conditions), []
    for each in fields:
        if not contradict({*holding, *each.conditions}):
            holding.update(each.conditions)
            chosen.append(each)
    return chosen


def distinct_bytes() -> Iterator[int]:
    return cycle(_BYTE_VALUES)


class Reading(msgspec.Struct, frozen=True):
    """One field: what the host set, and what the kernel got."""

    name: str
    member: Member
    sent: Values
    received: Values = ()
    trouble: str = ""  # why no value arrived

    @property
    def is_right(self) -> bool:
        return not self.trouble and self.sent == self.received[: len(self.sent)]


def transfer(library: Library, own: Record, linked: Record | None = None) -> list[Reading]:
    """Call each setter of `own` with a distinct value, and read each field in the kernel.

    `linked` is the record of the constructor that really ran, if that is another struct's.
    """
    linked = linked or own
    buffer, source = bytearray(linked.size), distinct_bytes()
    written = []
    for name, member, offset in setters(own, linked, 0):
        data, trouble = bytes(islice(source, member.size)), ""
        if offset is None:
            trouble = "written through an offset that was never set"
        elif offset + len(data) > len(buffer):
            trouble = "written past the end of the buffer"
        else:
            buffer[offset : offset + len(data)] = data
        written.append(Reading(name, member, member.decode(data, 0), trouble=trouble))

    kernel = library.kernel_members(linked)

    def read(sent: Reading) -> Reading:
        if sent.trouble:
            return sent
        if sent.name not in kernel:
            return replace(sent, trouble="missing from the kernel's class")
        member, offset = kernel[sent.name]
        return replace(sent, received=member.decode(buffer, offset))

    return [read(each) for each in written]


def setters(own: Record, linked: Record, base: int) -> Iterator[tuple[str, Member, int | None]]:
    """A setter finds its offset in a slot of the object, which the constructor fills in order.

    A nested struct's slot has a size of its own, so slots stop lining up where two records differ
    in what they nest.
    """
    slots, lined_up = iter(linked.fields), True
    for member in own.fields:
        slot = next(slots, None)
        lined_up &= slot is not None and _nests(slot) == _nests(member)
        offset = base + slot.offset if slot and lined_up else None
        if member.nested and member.nested.fields:
            for name, inner, at in setters(member.nested, member.nested, offset or 0):
                yield f"{member.name}.{name}", inner, None if offset is None else at
        else:
            yield member.name, member, offset


def _nests(member: Member) -> str:
    return member.nested.name if member.nested else ""


def shown(value: float) -> str:
    return f"{value:#x}" if isinstance(value, int) else f"{value:g}"
