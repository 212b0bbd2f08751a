"""Lines of a file, so that an edit looks like the text around it."""

from ascendlint.finding import Edit
from ascendlint.syntax.file import SourceFile


def insertion(file: SourceFile, offset: int, text: str) -> Edit:
    return Edit(file.place(offset, offset), text)


def line_start(file: SourceFile, offset: int) -> int:
    return file.source.offset(file.source.line_of(offset), 1)


def line_stop(file: SourceFile, offset: int) -> int:
    """Just before the next line end that is not inside a comment."""
    stop = file.code.find("\n", offset)
    if stop < 0:
        return len(file.code)
    return stop - 1 if file.source.text[stop - 1 : stop + 1] == "\r\n" else stop


def starts_line(file: SourceFile, offset: int) -> bool:
    return not file.source.text[line_start(file, offset) : offset].strip()


def ends_line(file: SourceFile, offset: int) -> bool:
    """Whether only comments follow."""
    return not file.code[offset : line_stop(file, offset)].strip()


def new_line_like(file: SourceFile, offset: int) -> str:
    """A line end and an indentation, both as on the line of `offset`."""
    line = file.source.line_text(file.source.line_of(offset))
    return file.source.line_end(offset) + line[: len(line) - len(line.lstrip(" \t"))]
