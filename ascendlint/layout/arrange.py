"""Give fields their offsets, and find the order that wastes least."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from math import gcd

import msgspec
from msgspec.structs import replace

from ascendlint.layout.records import Field, Form, Gap, Struct

BYTE = 8


class _Cursor(msgspec.Struct):
    """The next free bit. After something of unknown size it is known only modulo `period`."""

    bit: int = 0
    period: int = 0
    reason: str = ""

    def padding_to(self, alignment: int | None) -> int | None:
        if (self.bit, self.period) == (0, 0):
            return 0
        if alignment is None or self.period % (alignment * BYTE):
            return None
        return -self.bit % (alignment * BYTE) // BYTE

    def align(self, alignment: int) -> int | None:
        padding = self.padding_to(alignment)
        if padding is None:
            self.bit, self.period = 0, alignment * BYTE
        self.bit += -self.bit % (alignment * BYTE)
        return padding

    def skip_unknown(self, multiple_of: int, reason: str) -> None:
        self.align(1)
        self.period = gcd(self.period, multiple_of * BYTE)
        self.reason = self.reason or reason

    def put(self, field: Field) -> Field:
        type = field.type
        reason = f"`{field.name or type.spelling}`: {type.unknown}" if type.unknown else ""
        if field.form is Form.BASE and type.size == 0:
            return replace(field, offset=0, padding=0)
        padding = self.padding_to(field.alignment)
        if field.alignment is None and padding is None:
            self.skip_unknown(1, reason)
        elif self._may_start_here(field):
            padding = None if self.period else 0
        else:
            self.align(field.alignment or 1)
        offset, first_bit = (None, 0) if self.period else divmod(self.bit, BYTE)
        unknown = self.reason or (reason if type.size is None else "")
        if field.bits is not None:
            self.bit += field.bits
        elif type.size is not None:
            self.bit += type.size * BYTE
        else:
            self.skip_unknown(type.element_size or type.alignment or 1, reason)
        return replace(field, offset=offset, first_bit=first_bit, padding=padding, unknown=unknown)

    def _may_start_here(self, field: Field) -> bool:
        """A bit-field follows on at once, unless it would straddle two units of its type."""
        unit = (field.type.element_size or 1) * BYTE
        return field.bits is not None and self.bit % unit + field.bits <= unit


def arrange(struct: Struct, members: Sequence[Field | Gap], conditions: Sequence[str]) -> Struct:
    """The struct with these members laid out. `conditions` are the open `#if`s around it all."""
    cursors, fields = [_Cursor()], []
    for member in _with_open_arms(struct, members, conditions):
        if struct.keyword == "union":
            cursors.append(_Cursor())
        if isinstance(member, Gap):
            cursors[-1].skip_unknown(1, member.reason)
        else:
            fields.append(cursors[-1].put(member))
    end = max(cursors, key=lambda cursor: (bool(cursor.period), cursor.bit))
    gaps = tuple(member for member in members if isinstance(member, Gap))
    alignments = [struct.least_alignment, *(field.alignment for field in fields)]
    alignment: int | None = max(filter(None, alignments))
    if not struct.is_macro and (None in alignments or gaps or _any_optional(fields, conditions)):
        alignment = None
        end.skip_unknown(1, next((f.type.unknown for f in fields if f.type.unknown), ""))
    if not struct.is_macro and (end.bit, end.period) == (0, 0) and _is_empty(fields):
        size, tail = alignment, alignment  # every C++ object has an address of its own
    else:
        tail = end.align(alignment) if alignment else None
        size = None if end.period else end.bit // BYTE
    return replace(
        struct,
        fields=tuple(fields),
        gaps=gaps,
        size=size,
        alignment=alignment,
        tail_padding=tail,
        unknown=end.reason,
    )


def _is_empty(fields: Sequence[Field]) -> bool:
    return all(field.form is Form.BASE for field in fields)


def _any_optional(fields: Sequence[Field], conditions: Sequence[str]) -> bool:
    return any(set(field.conditions) - set(conditions) for field in fields)


def _with_open_arms(
    struct: Struct, members: Sequence[Field | Gap], outer: Sequence[str]
) -> Iterator[Field | Gap]:
    """Inside an open `#if` arm offsets go on; after it, nobody knows if it was compiled."""

    def leaving(previous: Sequence[str], current: Sequence[str]) -> list[Gap]:
        ended = [condition for condition in previous if condition not in (*current, *outer)]
        spelled = ended[0].replace("__defined_", "defined ") if ended else ""
        return [Gap(struct.place, f"the build decides `#if {spelled}`")] if ended else []

    previous = outer
    for member in members:
        if isinstance(member, Field):
            yield from leaving(previous, member.conditions)
            previous = member.conditions
        yield member
    yield from leaving(previous, outer)


def best_order(struct: Struct) -> Struct | None:
    """The struct with the least padding; None if its fields cannot be moved safely.

    Each next field is the one that needs the least padding, and of those the most aligned. That is
    the optimum whenever sizes are multiples of alignments, which only `alignas` and bases upset.
    """
    fields = struct.fields
    if (
        struct.keyword == "union"
        or struct.gaps
        or len({field.conditions for field in fields if field.form is not Form.BASE}) > 1
        or any(field.alignment is None or field.bits is not None for field in fields)
    ):
        return None
    cursor = _Cursor()
    order = [cursor.put(field) for field in fields if field.form is Form.BASE]
    waiting: dict[int, deque[Field]] = defaultdict(deque)  # by alignment
    for field in fields[len(order) :]:
        waiting[field.alignment or 1].append(field)
    while left := [alignment for alignment, queue in waiting.items() if queue]:
        cheapest = min(left, key=lambda alignment: (cursor.padding_to(alignment) or 0, -alignment))
        order.append(cursor.put(waiting[cheapest].popleft()))
    best = arrange(struct, order, fields[-1].conditions if fields else ())
    return best if _cost(best) < _cost(struct) else struct


def _cost(struct: Struct) -> tuple[int, int]:
    return struct.size or 0, sum(field.padding or 0 for field in struct.fields)
