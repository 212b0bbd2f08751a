"""A macro struct's way from host to kernel, as bytes.

The host's constructor records the members and their offsets. The build generates the kernel's
class from that record, and the kernel's compiler lays the class out afresh. Of what `layout`
knows, only the list of fields and the sizes of numbers are used here.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.layout import Field, Form, Struct

STRUCT_ALIGNMENT = 8
MAX_BYTES = 2 * 1024 * 1024  # the most that any build allows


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


class Record(msgspec.Struct):
    """What a constructor leaves behind. A struct of the SDK has only a size."""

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


def construct(struct: Struct, fields: Sequence[Field] | None = None) -> Record:
    """Raises `Unanalysable` if a field, a size or a length would have to be guessed."""
    if struct.unknown:
        raise Unanalysable(struct.unknown)
    record = Record(struct.name)
    for written in struct.fields if fields is None else fields:
        type, nested = written.type, None
        if type.element_size is None or type.count is None:
            raise Unanalysable(type.unknown)
        if written.form is Form.STRUCT:
            of_sdk = Record(type.name, size=type.element_size)
            nested = construct(type.struct) if type.struct else of_sdk
        size = nested.size if nested else type.element_size
        record.align(written.name, STRUCT_ALIGNMENT if nested else size)
        record.add(Member(written.name, record.size, size, type.count, written, nested))
    record.align(struct.name, STRUCT_ALIGNMENT)
    return record


def round_trips(record: Record) -> bool:
    """Whether the kernel's class has each number where the host's setter writes it."""
    return list(_host_offsets(record)) == [offset for _, offset in _kernel_members(record)]


def _host_offsets(record: Record, base: int = 0) -> Iterator[int]:
    for member in record.fields:
        if member.nested and member.nested.fields:
            yield from _host_offsets(member.nested, base + member.offset)
        else:
            yield base + member.offset


def _kernel_members(record: Record) -> Iterator[tuple[Member, int]]:
    """The numbers of the generated class, at the offsets that C++ gives them."""
    cursor = 0
    for member in record.members:
        inside = list(_kernel_members(member.nested)) if member.nested else []
        cursor += -cursor % max(
            (_alignment(each) for each, _ in inside), default=_alignment(member)
        )
        yield from ((number, cursor + offset) for number, offset in inside)
        if member.written and not inside:
            yield member, cursor
        cursor += member.size


def _alignment(member: Member) -> int:
    return 1 if member.nested else member.element_size
