"""Source text and places in it. Offsets count code points; paths are absolute strings."""

import codecs
import hashlib
import os
import re
import stat
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property

import msgspec

from ascendlint.errors import Unanalysable

MAX_FILE_BYTES = 4 * 1024 * 1024

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # it starts like that of UTF-16
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Two high bytes, a character that ends in `\`, or one of GB18030's four-byte characters.
_CHINESE = re.compile(rb"[\x81-\xfe](?:[\x80-\xfe\\]|\d[\x81-\xfe]\d)")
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
        """Trust a byte-order mark, or else guess. A byte that does not fit is one character."""
        mark, marked = next((m for m in _MARKS if data.startswith(m[0])), (b"", ""))
        data = data[len(mark) :]
        encoding = marked or "utf-8"
        with suppress(UnicodeDecodeError):
            return cls(path, data.decode(encoding), encoding, mark)
        if not marked and _is_gb18030(data):
            encoding = "gb18030"
        errors = "surrogateescape" if encoding in ("utf-8", "gb18030") else "replace"
        return cls(path, data.decode(encoding, errors), encoding, mark)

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


def _is_gb18030(data: bytes) -> bool:
    """UTF-8 or ASCII with a few stray bytes often decodes as GB18030 too, into nonsense."""
    votes = 0
    for line in data.splitlines():
        if not line.isascii():
            text = line.decode("utf-8", "replace")
            lead = len(re.findall("[\u0800-\ufffc]", text)) - text.count("\ufffd")
            votes += -1 if lead > 0 else bool(lead and _CHINESE.search(line))
    return votes > 0
