"""The hashes by which GitHub's code scanning follows an alert from one commit to the next.

They equal those of its upload action, which warns of any that differs from its own.
"""

import re
import struct
from collections import Counter
from pathlib import Path

_WINDOW = 100  # UTF-16 code units from the start of a line, without blanks
_BASE = 37
_END = "\uffff"
_LINE_END = re.compile(r"\r\n?")


def line_hashes(path: str, lines: set[int]) -> dict[int, str]:
    """For each of the lines that the file still has."""
    try:
        text = Path(path).read_bytes().decode("utf-8", "replace")  # the action knows no other
    except OSError:
        return {}
    text = _LINE_END.sub("\n", text).replace(" ", "").replace("\t", "") + _END
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    copies = Counter[bytes]()
    hashes = {}
    for line, start in enumerate(starts, start=1):
        window = text[start : start + _WINDOW].ljust(_WINDOW, "\0")
        units = window.encode("utf-16-be")[: 2 * _WINDOW]
        copies[units] += 1
        if line in lines:
            hashes[line] = f"{_polynomial(units):x}:{copies[units]}"
    return hashes


def _polynomial(units: bytes) -> int:
    value = 0
    for unit in struct.unpack(f">{_WINDOW}H", units):
        value = (value * _BASE + unit) % 2**64
    return value
