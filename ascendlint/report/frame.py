"""Code frames: numbered source lines, with marks under a place."""

from collections.abc import Iterator

import msgspec

from ascendlint.report.text import Painter, location, printable
from ascendlint.source import Place, Source

CONTEXT_LINES = 1

_GUTTER_STYLE = "bold blue"
_MAX_COLUMNS = 160
_COLUMNS_BEFORE_MARK = 40  # kept when a line is too long to show whole
_TAB_SIZE = 4


class Frames(msgspec.Struct, frozen=True):
    """Draws the frames of one finding, which share a margin as wide as its line numbers."""

    paint: Painter
    margin: int

    def primary(self, source: Source, place: Place, style: str) -> Iterator[str]:
        yield self._arrow(place)
        yield self._row("")
        for line in range(max(1, place.line - CONTEXT_LINES), place.line + CONTEXT_LINES + 1):
            if line == place.line:
                yield from self._marked(source, place, "^", style)
            elif (text := source.line_text(line)).strip():
                yield self._row(line, self.paint(_shown(_clipped(text, 0))))
        yield self._row("")

    def secondary(self, source: Source, place: Place, style: str) -> Iterator[str]:
        yield self._arrow(place)
        yield from self._marked(source, place, "-", style)

    def footer(self, label: str, text: str) -> Iterator[str]:
        first, *rest = text.split("\n")
        sign = self.paint("=", _GUTTER_STYLE)
        yield f"{' ' * self.margin} {sign} {self.paint(label, 'bold')}: {self.paint(first)}"
        for line in rest:
            yield " " * (self.margin + len(f" = {label}: ")) + self.paint(line)

    def _marked(self, source: Source, place: Place, mark: str, style: str) -> Iterator[str]:
        from rich.cells import cell_len

        text = source.line_text(place.line)
        start = place.column - 1
        end = place.end_column - 1 if place.end_line == place.line else len(text.rstrip())
        first = max(0, start - _COLUMNS_BEFORE_MARK) if end > _MAX_COLUMNS else 0
        left, right = (cell_len(_shown(_clipped(text[:stop], first))) for stop in (start, end))
        yield self._row(place.line, self.paint(_shown(_clipped(text, first))))
        yield self._row("", " " * left + self.paint(mark * max(1, right - left), style))

    def _arrow(self, place: Place) -> str:
        arrow = self.paint("-->", _GUTTER_STYLE)
        return f"{' ' * self.margin}{arrow} {self.paint(location(place))}"

    def _row(self, line: int | str, text: str = "") -> str:
        return f"{self.paint(f'{line:>{self.margin}} |', _GUTTER_STYLE)} {text}".rstrip()


def _clipped(text: str, first: int) -> str:
    """As much of a line as is shown, from a column on."""
    last = first + _MAX_COLUMNS
    return ("..." if first else "") + text[first:last] + ("..." if text[last:] else "")


def _shown(text: str) -> str:
    return printable(text.expandtabs(_TAB_SIZE))
