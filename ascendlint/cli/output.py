"""Where a command's text goes: the report to standard output or a file, the rest to stderr."""

import os
import sys
from typing import TextIO

from ascendlint.errors import UserError
from ascendlint.report.text import printable
from ascendlint.saving import save


def use_colour(output_file: str | None = None) -> bool:
    if output_file or os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or is_terminal(sys.stdout)


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def emit(report: str | bytes, output_file: str | None = None) -> None:
    """A patch comes as bytes, since none of it may be re-encoded and no line end changed."""
    try:
        if not output_file:
            _write(sys.stdout, report)
        elif isinstance(report, bytes):
            save(output_file, report)
        else:
            save(output_file, report.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise UserError(f"cannot write {output_file or 'the report'}: {error.strerror}") from error


def complain(message: str) -> None:
    _write(sys.stderr, f"ascendlint: {printable(message)}\n")


def aside(text: str) -> None:
    """Lines for people, while the report goes to a program."""
    _write(sys.stderr, text)


def _write(stream: TextIO | None, text: str | bytes) -> None:
    if stream is None:  # it was closed before the start
        return
    encoding = stream.encoding or "utf-8"
    try:
        if isinstance(text, bytes):
            stream.buffer.write(text)
        else:
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        # Python flushes again on exit, and would fail again, loudly.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has seen enough
            raise
