"""What tells one finding from another, whatever its line and however the code is formatted."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from ascendlint.finding import Finding
from ascendlint.project.discovery import project_root
from ascendlint.source import Place, digest
from ascendlint.syntax.file import SourceFile

_REACHES = (24, 96)  # characters of code: about a statement, and about a few
_WINDOW = 8192  # holds the longer reach, even past a long comment


def symbol_of(finding: Finding) -> str:
    return _without_space(finding.symbol)


def fingerprints(findings: Iterable[Finding]) -> Iterator[str]:
    """One for each finding, all different. Copies of a fault are numbered in the order given."""
    root_of = cache(project_root)
    seen = Counter[tuple[str, ...]]()
    for finding in findings:
        path = finding.place.path
        inner = os.path.relpath(path, root_of(os.path.dirname(path))).replace(os.sep, "/")
        key = finding.rule, inner, symbol_of(finding)
        seen[key] += 1
        yield digest("\0".join([*key, str(seen[key])]))


def context_of(place: Place, file: SourceFile) -> str:
    """Digests of the code before and from a place, which tell copies of one fault apart."""
    start = file.source.offset(place.line, place.column)
    before = _without_space(file.code[max(0, start - _WINDOW) : start])
    after = _without_space(file.code[start : start + _WINDOW])
    texts = [text for reach in _REACHES for text in (before[-reach:], after[:reach])]
    return "-".join(digest(text)[:4] for text in texts)


def likeness(context: str, other: str) -> int:
    return sum(a == b for a, b in zip(context.split("-"), other.split("-"), strict=False))


def _without_space(text: str) -> str:
    return "".join(text.split())
