"""NOLINT comments, as clang-tidy reads them."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

import msgspec

from ascendlint.finding import Finding
from ascendlint.source import Place, Source

_DIRECTIVE = re.compile(r"\bNOLINT(NEXTLINE|BEGIN|END)?\(([^)\r\n]*)\)")
_NAME = re.compile(r"[^,\s](?:[^,]*[^,\s])?")


class Suppression(msgspec.Struct, frozen=True):
    """One name in one directive. It may be another tool's."""

    pattern: str
    place: Place  # of the name
    lines: range  # empty for a NOLINTBEGIN that is never ended, so a slip cannot silence a file

    def names(self, rule: str) -> bool:
        return fnmatchcase(rule, self.pattern)

    def hides(self, finding: Finding) -> bool:
        place = finding.place
        return (
            place.path == self.place.path and place.line in self.lines and self.names(finding.rule)
        )


def suppressions_in(source: Source, comments: Iterable[tuple[int, int]]) -> Iterator[Suppression]:
    begun: dict[str, list[Place]] = {}
    for kind, pattern, place in _directives(source, comments):
        if kind == "BEGIN":
            begun.setdefault(pattern, []).append(place)
        elif kind != "END":
            line = place.line + 1 if kind == "NEXTLINE" else place.line
            yield Suppression(pattern, place, range(line, line + 1))
        elif begun.get(pattern):
            begin = begun[pattern].pop()
            yield Suppression(pattern, begin, range(begin.line, place.line + 1))
    for pattern, places in begun.items():
        yield from (Suppression(pattern, place, range(0)) for place in places)


def _directives(
    source: Source, comments: Iterable[tuple[int, int]]
) -> Iterator[tuple[str | None, str, Place]]:
    for start, end in comments:
        for directive in _DIRECTIVE.finditer(source.text, start, end):
            for name in _NAME.finditer(source.text, *directive.span(2)):
                if name[0].strip("*"):  # NOLINT(*), like a bare NOLINT, is meant for another tool
                    yield directive[1], name[0], source.place(*name.span())
