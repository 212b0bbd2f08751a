"""Text that is safe and pleasant on a terminal. rich is imported only when it is needed."""

import os
import re

import msgspec

from ascendlint.finding import Severity
from ascendlint.source import Place

SEVERITY_STYLES = {
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.INFO: "bold cyan",
}

# Controls, line and paragraph separators, bidirectional overrides, and bytes that did not decode.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with nothing in it that could steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def display_path(path: str) -> str:
    """Relative to the working directory, with `/`."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return path.replace(os.sep, "/")


def location(place: Place) -> str:
    return f"{display_path(place.path)}:{place.line}:{place.column}"


class Painter(msgspec.Struct, frozen=True):
    """Makes any text printable, and gives it a rich style if colour is on. It reads no markup."""

    colour: bool

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        if not (self.colour and style):
            return text
        from rich.style import Style

        return Style.parse(style).render(text)
