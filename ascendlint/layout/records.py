"""A struct's layout as plain data. Sizes are in bytes, and None means that one cannot be known."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

import msgspec
from msgspec.structs import replace

from ascendlint.source import Place


class Category(Enum):
    """What a type is, once aliases and macros are seen through."""

    NUMBER = auto()
    DEVICE_NUMBER = auto()  # `half` and its kin, which a host compiler does not know
    POINTER = auto()
    ENUM = auto()
    CLASS = auto()
    MACRO_STRUCT = auto()
    SDK_STRUCT = auto()
    OUT_OF_SIGHT = auto()


class Form(Enum):
    """How a field is declared."""

    SCALAR = auto()
    ARRAY = auto()
    STRUCT = auto()  # by `TILING_DATA_FIELD_DEF_STRUCT`, whatever its type turns out to be
    BASE = auto()


class FieldType(msgspec.Struct, frozen=True):
    spelling: str  # as written, without the array's dimensions
    name: str  # the unqualified name that the spelling comes down to
    category: Category
    element_size: int | None = None
    alignment: int | None = None
    count: int | None = 1
    struct: Struct | None = None
    declared: Place | None = None
    unknown: str = ""  # why a number is missing
    is_packable: bool = True  # a `packed` struct leaves alone what is neither POD nor packed

    @property
    def size(self) -> int | None:
        if self.element_size is None or self.count is None:
            return None
        return self.element_size * self.count

    @property
    def is_tiling_struct(self) -> bool:
        """One that a macro struct can nest."""
        return self.category in (Category.MACRO_STRUCT, Category.SDK_STRUCT)

    @property
    def natural_alignment(self) -> int | None:
        """What the numbers in it need, whatever packing and `alignas` say."""
        if not self.struct:
            return self.alignment
        return max((f.type.natural_alignment or 1 for f in self.struct.fields), default=1)


class Field(msgspec.Struct, frozen=True):
    name: str  # empty for a base or an anonymous struct or union
    type: FieldType
    form: Form
    alignment: int | None  # in this struct, so after packing
    place: Place  # of the name
    declaration: Place  # all of it; for a field that a helper macro makes, that macro's call
    dimensions: tuple[str, ...] = ()  # as written
    conditions: tuple[str, ...] = ()  # the open `#if` conditions around it
    bits: int | None = None  # the width of a bit-field
    first_bit: int = 0  # within the byte at `offset`
    offset: int | None = None
    padding: int | None = None  # in front; often known even when the offset is not
    unknown: str = ""  # why the offset or the size is missing

    @property
    def size(self) -> int | None:
        if self.bits is None:
            return self.type.size
        return None if self.offset is None else (self.first_bit + self.bits + 7) // 8

    @property
    def type_text(self) -> str:
        return self.type.spelling + "".join(f"[{size}]" for size in self.dimensions)

    @property
    def inner(self) -> list[Field]:
        """The fields that a base or an anonymous member adds to this struct, at their offsets."""
        if self.name or not self.type.struct:
            return []
        return [
            replace(field, offset=None, unknown=field.unknown or self.unknown)
            if self.offset is None or field.offset is None
            else replace(field, offset=self.offset + field.offset)
            for field in self.type.struct.fields
        ]


class Gap(msgspec.Struct, frozen=True):
    """Something in a struct that takes an unknown number of bytes."""

    place: Place
    reason: str


class Struct(msgspec.Struct, frozen=True):
    name: str
    namespace: tuple[str, ...]  # an unnamed namespace is ""
    place: Place  # of the name
    line: int  # where the definition starts
    keyword: str  # `macro`, `struct`, `class` or `union`
    fields: tuple[Field, ...] = ()
    gaps: tuple[Gap, ...] = ()  # what could not be read, and may hold more fields
    arguments: tuple[str, ...] = ()  # of a template
    least_alignment: int = 1  # the whole is rounded up to this, whatever its fields need
    is_packed: bool = False  # by an attribute
    is_pod: bool = True  # if not, a derived struct puts fields into its tail padding
    size: int | None = None
    alignment: int | None = None
    tail_padding: int | None = None
    unknown: str = ""  # why the size is missing

    @property
    def is_macro(self) -> bool:
        return self.keyword == "macro"

    @property
    def qualified_name(self) -> str:
        return "::".join((*filter(None, self.namespace), self.name))

    @property
    def padding(self) -> int | None:
        """All the bytes between the fields and after them."""
        amounts = [self.tail_padding, *(field.padding for field in self.fields)]
        return None if None in amounts else sum(filter(None, amounts))

    def named_fields(self) -> Iterator[Field]:
        """What `object.name` can reach: inherited fields and those of anonymous members too."""
        pending = list(reversed(self.fields))
        while pending:
            field = pending.pop()
            pending += reversed(field.inner)
            if field.name:
                yield field

    def with_nested(self) -> list[Struct]:
        """This struct and each one inside it, at any depth, once."""
        found = [self]
        seen = {id(self)}
        for struct in found:
            for nested in (field.type.struct for field in struct.fields):
                if nested and id(nested) not in seen:
                    seen.add(id(nested))
                    found.append(nested)
        return found
