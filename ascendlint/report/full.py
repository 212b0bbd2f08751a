"""Each finding with its code: for `check` with its notes, and for `confirm` with its replay."""

from collections.abc import Callable, Iterator

from ascendlint.engine import Result
from ascendlint.finding import Finding
from ascendlint.report import replay
from ascendlint.report.fixes import offer
from ascendlint.report.frame import CONTEXT_LINES, Frames
from ascendlint.report.listing import listed_findings
from ascendlint.report.sources import Reader, reader
from ascendlint.report.summary import closing_lines
from ascendlint.report.text import SEVERITY_STYLES, Painter

Details = Callable[[Finding, Frames, Reader], Iterator[str]]


def render(result: Result, colour: bool) -> str:
    return _render(result, colour, _notes_and_help)


def render_replays(result: Result, colour: bool) -> str:
    return _render(result, colour, _whole_replay)


def _render(result: Result, colour: bool, details: Details) -> str:
    paint, read, lines = Painter(colour), reader(), []
    for finding in listed_findings(result):
        last = max([finding.place.line + CONTEXT_LINES, *(n.place.line for n in finding.notes)])
        frames = Frames(paint, margin=len(str(last)))
        style = SEVERITY_STYLES[finding.severity]
        title = paint(f"{finding.severity.label}[{finding.rule}]", style)
        lines.append(title + paint(f": {finding.message}", "bold"))
        lines += frames.primary(read(finding.place.path), finding.place, style)
        lines += [*details(finding, frames, read), ""]
    return "\n".join([*lines, *closing_lines(result, paint), ""])


def _notes_and_help(finding: Finding, frames: Frames, read: Reader) -> Iterator[str]:
    for note in finding.notes:
        yield f"{frames.paint('note', 'bold green')}: {frames.paint(note.message)}"
        yield from frames.secondary(read(note.place.path), note.place, "bold green")
    if seen := finding.replay:
        yield from frames.footer(replay.label(seen.verdict), replay.in_a_line(seen))
    if finding.help:
        yield from frames.footer("help", finding.help)
    if finding.fix:
        yield from frames.footer("fix", offer(finding.fix))
    yield from frames.footer("more", f"ascendlint rule {finding.rule}")


def _whole_replay(finding: Finding, frames: Frames, read: Reader) -> Iterator[str]:
    if finding.replay:
        yield from replay.in_full(finding.replay, frames.paint, read)
    else:
        yield frames.paint("not replayed: this rule has no model", "dim")
