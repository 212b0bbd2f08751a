"""Two macro structs of one name in one host library, in either order."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Note, Picture, Replay, Verdict
from ascendlint.layout import Field, Struct
from ascendlint.layout.namesakes import built_together, namesakes, nesters, stands_for_sdk
from ascendlint.layout.sdk_structs import SDK_STRUCTS
from ascendlint.layout.wording import in_bytes
from ascendlint.model.tiling_bytes import Library, Reading, Record, shown, transfer
from ascendlint.project import Operator

_MAX_ROWS = 12


class Load(msgspec.Struct, frozen=True):
    """One order of loading, and what the kernel of the struct that came second then reads."""

    story: str
    steps: tuple[Note, ...]
    readings: list[Reading]
    assumed: dict[str, str]

    @property
    def wrong(self) -> list[Reading]:
        return [reading for reading in self.readings if not reading.is_right]


def replay_link(operator: Operator, struct: Struct) -> Replay:
    runs, doubt = 0, None
    for runs, load in enumerate(loads(operator, struct), start=1):
        if load.wrong and not load.assumed:
            return _told(load, runs)
        if load.wrong:
            doubt = doubt or load
    if struct.name in SDK_STRUCTS and not stands_for_sdk(operator.project, struct):
        return _against_sdk(operator, struct)
    if doubt:
        told = _told(doubt, runs)
        summary = f"{told.summary}, but parts of the structs had to be assumed"
        return replace(told, verdict=Verdict.INCONCLUSIVE, summary=summary)
    summary = "every field reads back right, whichever struct comes first"
    return Replay(Verdict.INCONCLUSIVE, summary, runs=runs)


def loads(operator: Operator, struct: Struct) -> Iterator[Load]:
    for other in namesakes(operator, struct.name):
        if other.place != struct.place and built_together(operator.project, struct, other):
            for first, second in (other, struct), (struct, other):
                if _are_one_symbol(first, second):
                    yield _linked(first, second)
                else:
                    yield _loaded_after(first, second, second, None)
                    for outer, field in nesters(operator, second):
                        yield _loaded_after(first, second, outer, field)


def _are_one_symbol(first: Struct, second: Struct) -> bool:
    is_private = "" in first.namespace and first.place.path != second.place.path
    return first.namespace == second.namespace and not is_private


def _linked(winner: Struct, loser: Struct) -> Load:
    library, alone = Library(), Library()
    linked, own = library.construct(winner), alone.construct(loser)
    steps = (
        Note(winner.place, f"the linker keeps this constructor, for {in_bytes(linked.size)}"),
        Note(loser.place, "these setters use its offsets, and the kernel gets its class"),
    )
    story = f"when one `{winner.name}` wins the link"
    return Load(story, steps, transfer(library, own, linked), library.assumed | alone.assumed)


def _loaded_after(first: Struct, second: Struct, used: Struct, nesting: Field | None) -> Load:
    """Each keeps its constructor, but the two share one entry in the table of structs."""
    library = Library()
    size = in_bytes(library.construct(first).size)
    steps = [Note(first.place, f"constructed first, it enters the table of structs with {size}")]
    steps.append(Note(second.place, "the name is taken, so this one does not"))
    if nesting:
        steps.append(Note(nesting.place, f"`{used.name}` gets the first one's size and class"))
    readings = transfer(library, library.construct(used))
    story = f"when `{first.qualified_name}` is constructed first"
    return Load(story, tuple(steps), readings, library.assumed)


def _against_sdk(operator: Operator, struct: Struct) -> Replay:
    """The fields of the SDK's struct are out of sight, so only sizes can be compared."""
    sdk_size = SDK_STRUCTS[struct.name].macro_size
    own_size = Library().construct(struct).size
    clash = f"the table of structs gives `{struct.name}` the SDK's {in_bytes(sdk_size)}"
    for outer, field in nesters(operator, struct):
        library = Library({struct.name: Record(struct.name, size=sdk_size)})
        expected, actual = Library().construct(outer), library.construct(outer)
        if expected.size != actual.size and not library.assumed:
            summary = f"{clash}, so `{outer.name}` measures {actual.size}, not {expected.size}"
            steps = (
                Note(struct.place, f"it takes {in_bytes(own_size)}, but the name is taken"),
                Note(field.place, f"`{outer.name}` gets the SDK's size"),
            )
            picture = Picture("the bytes of each field", _spans(expected), _spans(actual))
            return Replay(Verdict.CONFIRMED, summary, (), steps, picture, 1)
    summary = f"{clash} for its own {own_size}, but no struct in sight changes size by it"
    return Replay(Verdict.INCONCLUSIVE, summary, runs=1)


def _spans(record: Record) -> tuple[tuple[str, ...], ...]:
    return tuple((m.name, f"{m.offset}..{m.offset + m.size}") for m in record.fields[:_MAX_ROWS])


def _told(load: Load, runs: int) -> Replay:
    first = load.wrong[0]
    name, fate = fate_of(first)
    more = f" ({len(load.wrong)} of {len(load.readings)} fields go wrong)"
    summary = f"{load.story}, the other's `{name}` {fate}{more if load.wrong[1:] else ''}"
    steps = load.steps
    if first.member.written:
        steps += (Note(first.member.written.place, f"`{name}` {fate}"),)
    picture = side_by_side(load.readings, first)
    return Replay(Verdict.CONFIRMED, summary, tuple(load.assumed.items()), steps, picture, runs)


def side_by_side(readings: Sequence[Reading], around: Reading) -> Picture:
    start = max(0, readings.index(around) - _MAX_ROWS // 4)
    rows = [_cells(reading) for reading in readings[start : start + _MAX_ROWS]]
    return Picture(
        "what the host sets and what the kernel reads",
        tuple((name, sent) for name, sent, _ in rows),
        tuple((name, received) for name, _, received in rows),
    )


def fate_of(reading: Reading) -> tuple[str, str]:
    """A field's name, and the rest of a sentence about it."""
    name, sent, received = _cells(reading)
    return name, f"is {received}" if reading.trouble else f"is set to {sent} and read as {received}"


def _cells(reading: Reading) -> tuple[str, str, str]:
    """An array is shown by its first wrong element."""
    sent, received = reading.sent, reading.received
    index = next((i for i, value in enumerate(sent) if received[i : i + 1] != (value,)), 0)
    name = f"{reading.name}[{index}]" if reading.member.count > 1 else reading.name
    if not sent:
        return name, "nothing", reading.trouble or "nothing"
    got = shown(received[index]) if received[index:] else "memory past the array"
    return name, shown(sent[index]), reading.trouble or got
