"""The padding that a macro struct's constructor inserts, against the smallest order."""

from bisect import bisect_right
from collections.abc import Iterator
from string import ascii_letters

from ascendlint.errors import Unanalysable
from ascendlint.finding import Note, Picture, Replay, Verdict
from ascendlint.layout import Struct, macro_structs
from ascendlint.layout.wording import in_bytes
from ascendlint.model.tiling_bytes import STRUCT_ALIGNMENT, Member, Record, construct, round_trips
from ascendlint.project import Operator
from ascendlint.project.memo import once
from ascendlint.source import Place

_ROW_BYTES = 8
_ROWS_AROUND = 2


def replay_padding(operator: Operator, place: Place) -> Replay | None:
    """None for a packed plain struct: what a chip does with a misaligned load is not modelled."""
    files = _replays_by_file(operator)
    if place.path not in files:
        structs = macro_structs(operator, place.path)
        files[place.path] = dict(pair for struct in structs for pair in _replays(struct))
    return files[place.path].get(place)


@once
def _replays_by_file(_: Operator) -> dict[str, dict[Place, Replay]]:
    """One run of a constructor serves all its fields."""
    return {}


def _replays(struct: Struct) -> Iterator[tuple[Place, Replay]]:
    """A later pair for a place replaces an earlier one."""
    try:
        record = construct(struct)
    except Unanalysable as reason:
        yield from ((f.place, Replay(Verdict.INCONCLUSIVE, str(reason))) for f in struct.fields)
        return
    for field in struct.fields:
        summary = f"the host puts no padding before `{field.name}`"
        yield field.place, Replay(Verdict.INCONCLUSIVE, summary, runs=1)

    widest_first = sorted(record.fields, key=_alignment, reverse=True)
    smallest = construct(struct, [member.written for member in widest_first if member.written])
    saved = record.size - smallest.size
    cost = f"would save {in_bytes(saved)}" if saved else "would be no smaller"
    read_back = "every field reads back right" if round_trips(record) else "a field is misread"
    members = record.members
    for before, gap, member in zip(members, members[1:], members[2:], strict=False):
        if gap.written or not before.written or not member.written:
            continue
        inserts = f"the host inserts `uint8_t {gap.name}[{gap.size}]`"
        steps = (
            Note(before.written.place, f"`{before.name}` moves the cursor to {gap.offset}"),
            Note(
                member.written.place,
                f"{inserts}, and puts `{member.name}` at offset {member.offset}",
            ),
            Note(struct.place, f"the kernel copies {in_bytes(record.size)}, and {read_back}"),
        )
        summary = (
            f"the host pads {in_bytes(gap.size)} before `{member.name}`; {read_back}, and the best "
            f"order {cost}"
        )
        picture = _byte_map(smallest, record, gap)
        yield member.written.place, Replay(Verdict.CONFIRMED, summary, (), steps, picture, 1)


def _alignment(member: Member) -> int:
    return STRUCT_ALIGNMENT if member.nested else member.element_size


def _byte_map(smallest: Record, actual: Record, gap: Member) -> Picture:
    """The rows around the gap, and the last row of each order."""
    middle = gap.offset // _ROW_BYTES
    rows = {*range(max(0, middle - _ROWS_AROUND), middle + _ROWS_AROUND + 1)}
    rows |= {record.size // _ROW_BYTES - 1 for record in (smallest, actual)}
    letters: dict[str, str] = {}

    def cell(record: Record, byte: int) -> str:
        owner = record.members[bisect_right(record.members, byte, key=lambda m: m.offset) - 1]
        if not owner.written:
            return "."
        return letters.setdefault(owner.name, ascii_letters[len(letters) % len(ascii_letters)])

    def grid(record: Record) -> tuple[tuple[str, ...], ...]:
        starts = [row * _ROW_BYTES for row in sorted(rows) if row * _ROW_BYTES < record.size]
        return tuple(
            (f"{start}:", *(cell(record, start + byte) for byte in range(_ROW_BYTES)))
            for start in starts
        )

    as_written = grid(actual)  # first, so that the letters follow the source
    best = grid(smallest)
    caption = f"bytes in the smallest order ({smallest.size}) and as written ({actual.size})"
    legend = ", ".join([*(f"{letter} {name}" for name, letter in letters.items()), ". padding"])
    return Picture(caption, best, as_written, legend)
