"""The host serialises one struct, and the kernel reads the bytes as another."""

from collections.abc import Iterator
from itertools import islice

from ascendlint.errors import Unanalysable
from ascendlint.finding import Note, Replay, Verdict
from ascendlint.layout import Struct
from ascendlint.layout.exchanges import Exchange, Named
from ascendlint.layout.misreads import slots
from ascendlint.model.tiling_bytes import (
    MAX_BYTES,
    Library,
    Member,
    Reading,
    distinct_bytes,
    setters,
    shown,
)
from ascendlint.model.tiling_link import fate_of, side_by_side

Members = dict[str, tuple[Member, int]]  # each number or array by name, with its offset


def replay_exchange(exchange: Exchange) -> Replay:
    """Confirmed only if each struct that the host may send is misread."""
    options = exchange.filled or exchange.registered
    replays = [_replay(exchange, sent) for sent in options]
    unclear = [replay for replay in replays if replay.verdict is not Verdict.CONFIRMED]
    if not replays:
        return Replay(Verdict.INCONCLUSIVE, "what the host sends is out of sight")
    return (unclear or replays)[0]


def _replay(exchange: Exchange, sent: Named) -> Replay:
    library, name = Library(), sent.struct.name
    readings = list(_readings(exchange, library, sent.struct))
    wrong = next((reading for reading in readings if not reading.is_right), None)
    if not wrong:
        summary = f"if the host sends `{name}`, each field that is used reads back right"
        return Replay(Verdict.INCONCLUSIVE, f"{summary}; the size is not modelled", runs=1)
    field, fate = fate_of(wrong)
    inputs = {"launched with": exchange.key or "any key", **library.assumed}
    if not exchange.filled:
        inputs["the host sends"] = f"`{name}`, as registered"
    steps = [
        Note(sent.place, f"the host gives each field of `{name}` a value of its own"),
        Note(exchange.place, f"the kernel takes the bytes for `{exchange.read.name}`"),
    ]
    if wrong.member.written:
        steps.append(Note(wrong.member.written.place, f"`{field}` {fate}"))
    verdict = Verdict.INCONCLUSIVE if library.assumed else Verdict.CONFIRMED
    summary = f"the host sends `{name}`, and the kernel's `{field}` {fate}"
    picture = side_by_side(readings, wrong)
    return Replay(verdict, summary, tuple(inputs.items()), tuple(steps), picture, 1)


def _readings(exchange: Exchange, library: Library, sent: Struct) -> Iterator[Reading]:
    written = _host_members(library, sent)
    data = _serialised(written)
    read = _kernel_members(library, exchange.read)
    # A mirror may rename a field; its place in the order then says which is meant.
    pairs = () if exchange.is_known_to_host else zip(read, written, strict=False)
    renamed = {own: theirs for own, theirs in pairs if theirs not in read}
    lying_at = {(at, name.rpartition(".")[2]): name for name, (_, at) in written.items()}
    for name, (member, offset) in read.items():
        if not exchange.is_used(name.split(".")):
            continue
        regrouped = lying_at.get((offset, name.rpartition(".")[2]))
        meant = written.get(name) or written.get(regrouped or renamed.get(name, ""))
        value = meant[0].decode(data, meant[1]) if meant else ()
        if offset + member.size > len(data):
            yield Reading(name, member, value, trouble="read past the last field that is sent")
        elif not meant:
            stray = shown(member.decode(data, offset)[0])
            yield Reading(name, member, value, trouble=f"not sent, and read as {stray}")
        else:
            received = member.decode(data, offset)
            trouble = "longer than the host's array" if len(received) > len(value) else ""
            yield Reading(name, member, value[: len(received)], received, trouble)


def _serialised(members: Members) -> bytearray:
    size = max((offset + member.size for member, offset in members.values()), default=0)
    if size > MAX_BYTES:
        raise Unanalysable(f"the struct is larger than {MAX_BYTES >> 20} MiB")
    data, source = bytearray(size), distinct_bytes()
    for member, offset in members.values():
        data[offset : offset + member.size] = bytes(islice(source, member.size))
    return data


def _host_members(library: Library, struct: Struct) -> Members:
    if not struct.is_macro:
        return _plain_members(struct)
    record = library.construct(struct)
    return {name: (member, at) for name, member, at in setters(record, record, 0) if at is not None}


def _kernel_members(library: Library, struct: Struct) -> Members:
    if not struct.is_macro:
        return _plain_members(struct)
    return library.kernel_members(library.construct(struct))


def _plain_members(struct: Struct) -> Members:
    members = {}
    for slot in slots(struct):
        size = slot.field.type.element_size or slot.size
        member = Member(slot.name, slot.offset, size, slot.size // size, slot.field)
        members[slot.name] = member, slot.offset
    return members
