"""Phrases about layouts that findings and reports share."""

from ascendlint.layout.records import Struct
from ascendlint.phrases import counted

SHORTEST_RANGE = 5


def in_bytes(count: int) -> str:
    return counted(count, "byte")


def order_of(best: Struct, original: Struct) -> str:
    """The names in order. A long run that stays as it was written is `first ... last`."""
    positions = {field.name: index for index, field in enumerate(original.fields)}
    runs: list[list[str]] = []
    for name in (field.name for field in best.fields if field.name):
        if runs and positions[runs[-1][-1]] + 1 == positions[name]:
            runs[-1].append(name)
        else:
            runs.append([name])
    return ", ".join(
        f"{run[0]} ... {run[-1]}" if len(run) >= SHORTEST_RANGE else ", ".join(run) for run in runs
    )


def saving(best: Struct, original: Struct) -> str:
    if best.size is None or original.size is None:
        return "no padding between fields"
    if best.size == original.size:
        return f"still {in_bytes(best.size)}, with the padding at the end"
    return f"{in_bytes(best.size)} instead of {original.size}"
