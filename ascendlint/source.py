"""Source text and places in it. Offsets count code points; paths are absolute strings."""

import hashlib
import os
import re
import stat
from bisect import bisect_right
from functools import cached_property

import msgspec

from ascendlint.errors import Unanalysable

MAX_FILE_BYTES = 4 * 1024 * 1024

_LINE_END = re.compile(r"\r\n?|\n")


class Place(msgspec.Struct, frozen=True, order=True):
    """A range of a file. Lines and columns start at 1, and the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class Source(msgspec.Struct, frozen=True, dict=True):
    """A decoded file. Line ends stay as they were saved."""

    path: str
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def read(cls, path: str) -> "Source":
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise Unanalysable("not a regular file")
            if status.st_size > MAX_FILE_BYTES:
                raise Unanalysable(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
            with open(path, "rb", buffering=0) as file:
                data = file.readall()
        except OSError as error:
            raise Unanalysable(f"cannot be read: {error.strerror}") from error
        source = cls.decode(path, data)
        if b"\0" in data and "\0" in source.text:  # bytes are far quicker to search
            raise Unanalysable("not a text file: it holds NUL bytes")
        if source.text.startswith("#!"):
            raise Unanalysable("not C++: it is a script")
        return source

    @classmethod
    def decode(cls, path: str, data: bytes) -> "Source":
        from ascendlint.decoding import decoded  # slow to load, and a cached run may read nothing

        return cls(path, *decoded(data))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _LINE_END.finditer(self.text))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_text(self, line: int) -> str:
        """The text of a line without its line end; empty past the end of the file."""
        starts = self._line_starts[line - 1 : line + 1]
        if not starts:
            return ""
        return self.text[starts[0] : starts[1] if starts[1:] else None].rstrip("\r\n")

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1

    def span(self, place: Place) -> tuple[int, int]:
        return self.offset(place.line, place.column), self.offset(place.end_line, place.end_column)

    def line_end(self, offset: int = 0) -> str:
        """As the line of this offset ends, or else the first one."""
        found = _LINE_END.search(self.text, offset) or _LINE_END.search(self.text)
        return found[0] if found else "\n"

    def place(self, start: int, end: int) -> Place:
        first, last = self.line_of(start), self.line_of(end)
        starts = self._line_starts
        return Place(
            self.path, first, start - starts[first - 1] + 1, last, end - starts[last - 1] + 1
        )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]
