"""A baseline on disk: JSON with one entry a line, in a fixed order."""

import json
import os
from collections.abc import Iterable

import msgspec

from ascendlint.errors import Unanalysable, UserError
from ascendlint.finding import Severity
from ascendlint.saving import save
from ascendlint.settings import SEVERITIES
from ascendlint.source import Source

VERSION = 1

_KEYS = ("path", "rule", "symbol", "severity", "context")


class Entry(msgspec.Struct, frozen=True, order=True):
    """One accepted finding."""

    path: str  # from the baseline's folder, with `/`
    rule: str
    symbol: str
    severity: Severity  # as its rule graded it, before any `[severity]` setting
    context: str


class Baseline(msgspec.Struct, frozen=True):
    path: str
    entries: tuple[Entry, ...]


def read_baseline(path: str, *, may_be_new: bool = False) -> Baseline:
    try:
        text = _text_of(path)
        if may_be_new and not (text and text.strip()):
            return Baseline(path, ())
        if text is None:
            raise UserError("no such file; `--write-baseline` makes one")
        return Baseline(path, _entries(text))
    except (UserError, Unanalysable) as error:
        raise UserError(f"baseline {path}: {error}") from error


def write_baseline(path: str, entries: Iterable[Entry]) -> None:
    rows = ",".join(f"\n    {_row(entry)}" for entry in sorted(entries))
    text = f'{{\n  "version": {VERSION},\n  "findings": [{rows}\n  ]\n}}\n'
    try:
        # A byte of a name that did not decode becomes a JSON escape.
        save(path, text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise UserError(f"baseline {path}: cannot be written: {error.strerror}") from error


def _text_of(path: str) -> str | None:
    if not os.path.exists(path):
        return None
    if not os.path.isfile(path):
        raise UserError("not a file")
    try:
        with open(path, "rb") as file:
            return Source.decode(path, file.read()).text
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}") from error


def _entries(text: str) -> tuple[Entry, ...]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"not valid JSON: {error}") from error
    match document:
        case {"version": int(version)} if version > VERSION:
            raise UserError(f"its version {version} needs a newer ascendlint than this one")
        case {"version": 1, "findings": list(rows)}:
            return tuple(_entry(number, row) for number, row in enumerate(rows, start=1))
    raise UserError("not a baseline: expected an object with `version` 1 and a list `findings`")


def _entry(number: int, row: object) -> Entry:
    if not isinstance(row, dict) or not all(isinstance(row.get(key), str) for key in _KEYS):
        raise UserError(f"entry {number}: expected the strings {', '.join(_KEYS)}")
    if row["severity"] not in SEVERITIES:
        raise UserError(f"entry {number}: unknown severity `{row['severity']}`")
    severity = SEVERITIES[row["severity"]]
    return Entry(row["path"], row["rule"], row["symbol"], severity, row["context"])


def _row(entry: Entry) -> str:
    values = entry.path, entry.rule, entry.symbol, entry.severity.label, entry.context
    return json.dumps(dict(zip(_KEYS, values, strict=True)), ensure_ascii=False)
