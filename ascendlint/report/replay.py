"""A replay for people: its verdict in a line, or the whole run with its picture."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ascendlint.finding import Picture, Replay, Verdict
from ascendlint.phrases import counted
from ascendlint.report.sources import Reader, code_at
from ascendlint.report.text import Painter, location, printable

VERDICT_STYLES = {
    Verdict.CONFIRMED: "bold magenta",
    Verdict.INCONCLUSIVE: "bold yellow",
    Verdict.REFUTED: "bold green",
}

_MAX_INPUTS_IN_A_LINE = 6

Grid = Sequence[Sequence[str]]


def label(verdict: Verdict) -> str:
    return f"{verdict.value} in the model"


def in_a_line(replay: Replay) -> str:
    inputs = [f"{name} = {value}" for name, value in replay.inputs]
    if len(inputs) > _MAX_INPUTS_IN_A_LINE:
        inputs[_MAX_INPUTS_IN_A_LINE - 1 :] = [f"{len(inputs) - _MAX_INPUTS_IN_A_LINE + 1} more"]
    return f"{replay.summary} (with {', '.join(inputs)})" if inputs else replay.summary


def in_full(replay: Replay, paint: Painter, read: Reader) -> Iterator[str]:
    runs = paint(f" ({counted(replay.runs, 'run')})", "dim") if replay.runs > 1 else ""
    verdict = paint(label(replay.verdict), VERDICT_STYLES[replay.verdict])
    yield f"{verdict}: {paint(replay.summary)}{runs}"
    if replay.inputs:
        yield paint("inputs:", "bold")
        yield from (paint(f"  {name} = {value}") for name, value in replay.inputs)
    if replay.steps:
        yield paint("steps:", "bold")
    for number, step in enumerate(replay.steps, start=1):
        code = code_at(step.place, read)
        yield f"{number:>4}. {paint(step.message)}"
        yield f"      {paint(f'{location(step.place)} |', 'blue')} {paint(code, 'dim')}"
    if replay.picture:
        yield from _picture(replay.picture, paint)


def _picture(picture: Picture, paint: Painter) -> Iterator[str]:
    """Brackets mark the cells that differ, so that the picture reads without colour."""
    left = _side("expected", picture.expected, picture.actual, paint, "bold green")
    right = _side("actual", picture.actual, picture.expected, paint, "bold red")
    yield paint(f"{picture.caption}:", "bold")
    for one, other in zip(left, right, strict=True):
        yield f" {one} {paint('|', 'blue')} {other}".rstrip()
    marks = "[ ] marks what differs" if picture.expected != picture.actual else "nothing differs"
    yield "  " + paint("; ".join(filter(None, [picture.legend, marks])), "dim")


def _side(title: str, grid: Grid, other: Grid, paint: Painter, style: str) -> Iterator[str]:
    """Lines of one width: the title, then a line for each row of the taller grid."""
    from rich.cells import cell_len

    def width(cell: str) -> int:
        return cell_len(printable(cell))

    widths = [max(map(width, column)) for column in zip_longest(*grid, fillvalue="")]
    used = sum(widths) + 2 * len(widths)
    total = max(used, len(title) + 2)
    yield " " + paint(title, "bold") + " " * (total - len(title) - 1)
    for row, facing in zip_longest(grid, other, fillvalue=()):
        line = ""
        for index, room in enumerate(widths):
            cell = row[index] if index < len(row) else ""
            differs = index < len(row) and (index >= len(facing) or facing[index] != cell)
            line += paint(f"[{cell}]", style) if differs else paint(f" {cell} ")
            line += " " * (room - width(cell))
        yield line + " " * (total - used)
