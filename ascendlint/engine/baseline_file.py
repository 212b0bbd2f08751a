"""A baseline on disk: JSON with one entry a line, in a fixed order."""

import json
import os
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec.structs import asdict

from ascendlint.errors import Unanalysable, UserError
from ascendlint.finding import Severity
from ascendlint.saving import save
from ascendlint.settings import SEVERITIES
from ascendlint.source import Source
from ascendlint.validation import validated

VERSION = 1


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


class _Row(msgspec.Struct):
    """An entry as the file spells it."""

    path: str
    rule: str
    symbol: str
    severity: Literal["error", "warning", "info"]
    context: str


class _Document(msgspec.Struct):
    findings: list[_Row]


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
        case {"version": 1, "findings": _}:
            return tuple(map(_entry, validated(document, _Document).findings))
    raise UserError("not a baseline: expected an object with `version` 1 and a list `findings`")


def _entry(row: _Row) -> Entry:
    return Entry(row.path, row.rule, row.symbol, SEVERITIES[row.severity], row.context)


def _row(entry: Entry) -> str:
    return json.dumps(asdict(entry) | {"severity": entry.severity.label}, ensure_ascii=False)
