"""Between places, which count code points from 1, and the client's positions."""

from pathlib import Path

import msgspec
from lsprotocol import types

from ascendlint.project import Project
from ascendlint.source import Place

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions(msgspec.Struct, frozen=True):
    """pygls has its own, but it also ends a line at a form feed, and no editor does."""

    project: Project
    encoding: str
    uris: dict[str, str]  # of the open files, as the client spells them

    def uri(self, path: str) -> str:
        return self.uris.get(path) or Path(path).as_uri()

    def range(self, place: Place) -> types.Range:
        return types.Range(
            self._position(place.path, place.line, place.column),
            self._position(place.path, place.end_line, place.end_column),
        )

    def location(self, place: Place) -> types.Location:
        return types.Location(self.uri(place.path), self.range(place))

    def column(self, path: str, position: types.Position) -> int:
        units, text = 0, self._line(path, position.line + 1)
        for column, character in enumerate(text, start=1):
            units += self._units(character)
            if units > position.character:
                return column
        return len(text) + 1

    def _position(self, path: str, line: int, column: int) -> types.Position:
        return types.Position(line - 1, self._units(self._line(path, line)[: column - 1]))

    def _line(self, path: str, line: int) -> str:
        return self.project.file(path).source.line_text(line)

    def _units(self, text: str) -> int:
        codec, width = _CODECS[self.encoding]
        return len(text.encode(codec, "replace")) // width
