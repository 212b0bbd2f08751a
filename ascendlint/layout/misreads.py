"""What goes wrong when the bytes of one struct are read as another."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.layout.records import Field, Struct
from ascendlint.layout.wording import in_bytes

MAX_SLOTS = 10_000  # with those of nested structs


class Slot(msgspec.Struct, frozen=True):
    """A number, an array, or a struct whose fields are out of sight."""

    path: tuple[str, ...]
    offset: int
    size: int
    field: Field

    @property
    def name(self) -> str:
        return ".".join(self.path)

    def is_typed_like(self, other: "Slot") -> bool:
        """A sign makes no difference to the bytes."""
        own, theirs = self.field.type, other.field.type
        floats = {type.name in ("float", "double", "half") for type in (own, theirs)}
        return own.element_size == theirs.element_size and len(floats) == 1


class Misread(msgspec.Struct, frozen=True):
    read: Slot
    sent: Slot | None  # the field that was meant, or else the one that lies there
    account: str


def slots(struct: Struct, base: int = 0, path: tuple[str, ...] = ()) -> Iterator[Slot]:
    """Those whose place is known."""
    for field in struct.fields:
        inner = (*path, field.name) if field.name else path
        if field.offset is None or field.bits is not None:
            continue
        if field.type.struct and field.type.count == 1:
            yield from slots(field.type.struct, base + field.offset, inner)
        elif field.name and field.size:
            yield Slot(inner, base + field.offset, field.size, field)


def _listed(struct: Struct) -> list[Slot]:
    found = list(islice(slots(struct), MAX_SLOTS + 1))
    if len(found) > MAX_SLOTS:
        raise Unanalysable(f"`{struct.name}` has more fields than the limit of {MAX_SLOTS:,}")
    return found


def first_misread(
    read: Struct, sent: Struct, is_used: Callable[[Sequence[str]], bool], names_matter: bool
) -> Misread | None:
    """A mirror may rename its fields. Between two structs of the host, the names matter."""
    if (read.place, read.arguments) == (sent.place, sent.arguments):
        return None
    own, theirs = _listed(read), _listed(sent)
    by_name = {slot.path: slot for slot in theirs}
    own_names = {slot.path for slot in own}
    for slot in (each for each in own if is_used(each.path)):
        meant = by_name.get(slot.path)
        there = meant or next((s for s in theirs if 0 <= slot.offset - s.offset < s.size), None)
        if there and not meant and there.offset == slot.offset:
            is_renamed = not names_matter and there.path not in own_names
            meant = there if is_renamed or there.path[-1] == slot.path[-1] else None
        if account := _differ(slot, meant) if meant else _stray(slot, there, sent):
            return Misread(slot, meant or there, f"`{slot.name}` {account}")
    return None


def _differ(slot: Slot, meant: Slot) -> str:
    if slot.offset != meant.offset:
        return f"is read at offset {slot.offset} and written at {meant.offset}"
    if not slot.is_typed_like(meant) or slot.size > meant.size:
        return f"is read as `{slot.field.type_text}` and written as `{meant.field.type_text}`"
    return ""


def _stray(slot: Slot, there: Slot | None, sent: Struct) -> str:
    if there:
        return f"gets the bytes of `{there.name}`"
    if sent.size is None:
        return ""
    if slot.offset < sent.size:
        return "gets padding"
    return f"lies past the {in_bytes(sent.size)} that are sent"
