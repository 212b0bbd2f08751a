"""A packed plain struct, read by loads that take their addresses to be aligned."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from ascendlint.finding import Note, Picture, Replay, Verdict
from ascendlint.layout import Field, Struct, TilingUse
from ascendlint.model.tiling_bytes import distinct_bytes

_ELEMENTS_TRIED = 2  # the second shows whether the stride keeps the alignment


class Load(msgspec.Struct, frozen=True):
    """One number of a field. The struct itself starts at an aligned address."""

    name: str
    address: int
    size: int

    @property
    def aligned(self) -> int:
        return self.address - self.address % self.size


def loads_of(field: Field, base: int = 0, prefix: str = "") -> Iterator[Load]:
    type = field.type
    if field.offset is None or field.bits is not None:
        return
    count = 1 if type.count is None or type.element_size is None else type.count
    for index in range(min(count, _ELEMENTS_TRIED)):
        name = prefix + field.name + (f"[{index}]" if field.dimensions else "")
        address = base + field.offset + index * (type.element_size or 0)
        if type.struct:
            for inner in type.struct.fields:
                yield from loads_of(inner, address, f"{name}." if field.name else name)
        elif type.alignment:
            yield Load(name, address, type.alignment)


def replay_packing(use: TilingUse, struct: Struct, field: Field) -> Replay:
    for load in loads_of(field):
        start, end = load.aligned, load.address + load.size
        memory = bytes(islice(distinct_bytes(), end - start))  # from the aligned address on
        sent, received = memory[-load.size :], memory[: load.size]
        if sent != received:
            return _misread(use, struct, field, load, sent, received)
    return Replay(Verdict.INCONCLUSIVE, f"every load of `{field.name}` is aligned", runs=1)


def _misread(
    use: TilingUse, struct: Struct, field: Field, load: Load, sent: bytes, received: bytes
) -> Replay:
    def number(data: bytes) -> str:
        return f"{int.from_bytes(data, 'little'):#x}"

    def grid(start: int, data: bytes) -> tuple[tuple[str, ...], ...]:
        offsets = map(str, range(start, start + len(data)))
        return ("offset", *offsets), ("byte", *(f"{byte:02x}" for byte in data))

    summary = (
        f"`{load.name}` lies at offset {load.address}, no multiple of {load.size}; a reader that "
        f"assumes alignment gets {number(received)}"
    )
    steps = (
        Note(field.place, f"the host writes `{load.name}` at offset {load.address}"),
        Note(use.place, f"the bytes of `{struct.name}` are copied to an aligned address"),
        Note(field.place, f"a load that drops the low address bits starts at {load.aligned}"),
    )
    picture = Picture(
        f"the bytes of `{load.name}`, and those that an aligned load takes",
        grid(load.address, sent),
        grid(load.aligned, received),
        "what a chip does with the misaligned load is not modelled",
    )
    return Replay(Verdict.CONFIRMED, summary, ((load.name, number(sent)),), steps, picture, 1)
