"""One source file. Each fact about it is computed when first asked for."""

import re
from functools import cached_property

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.source import Place, Source, digest
from ascendlint.syntax.arms import Arm, find_arms, rival_ranges
from ascendlint.syntax.declarations import Class, Declaration, Function, Outline
from ascendlint.syntax.lower import parse_statements
from ascendlint.syntax.mask import mask
from ascendlint.syntax.nesting import TOO_DEEP
from ascendlint.syntax.nodes import Block
from ascendlint.syntax.outline import read_outline
from ascendlint.syntax.parser import parse
from ascendlint.syntax.scan import Directive, Scan, may_be_commented, scan
from ascendlint.syntax.text import (
    IDENTIFIER,
    argument_ranges,
    blank_ranges,
    blank_strings,
    closing,
    search,
    skip_space,
    words,
)

_OMISSION = re.compile(r"(?:^|[;{}])\s*(?:\.\.\.|…)")
_BLANK = re.compile(r"\{\{ ?\w+ ?\}\}\w|\$\{\w+\}|@\w+@")


class Argument(msgspec.Struct, frozen=True):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Invocation(msgspec.Struct, frozen=True):
    """`NAME(a, b)`, read from the text rather than the tree."""

    name: str
    arguments: tuple[Argument, ...]
    start: int
    end: int


class SourceFile:
    def __init__(self, source: Source, unreadable: str = "") -> None:
        self.source = source
        self.path = source.path
        self.unreadable = unreadable  # the reason, if the text is empty for one
        self.entry_macros: tuple[str, ...] = ()  # those of its project
        self._mentions: dict[str, bool] = {}
        self._words: dict[Function, frozenset[str]] = {}
        self._blocks: dict[tuple[Function, str], Block] = {}

    @classmethod
    def read(cls, path: str) -> "SourceFile":
        try:
            return cls(Source.read(path))
        except Unanalysable as reason:
            return cls(Source(path, ""), str(reason))

    @cached_property
    def digest(self) -> str:
        return self.unreadable or digest(self.source.text)

    def mentions(self, pattern: str) -> bool:
        """Whether the text outside comments matches a regular expression, even within a word."""
        if pattern not in self._mentions:
            offset = search(pattern, self.source.text)
            if offset >= 0 and may_be_commented(self.source.text, offset):
                offset = search(pattern, self.uncommented)
            self._mentions[pattern] = offset >= 0
        return self._mentions[pattern]

    @cached_property
    def _scan(self) -> Scan:
        return scan(self.source.text)

    @property
    def refusal(self) -> str:
        """Why nothing of the file is seen; empty if it is."""
        return self.unreadable or self._scan.refusal

    @property
    def code(self) -> str:
        """The text with comments and directives blanked."""
        return self._scan.code

    @property
    def uncommented(self) -> str:
        """The text with only its comments blanked."""
        return self._scan.uncommented

    @property
    def comments(self) -> list[tuple[int, int]]:
        return self._scan.comments

    @property
    def directives(self) -> list[Directive]:
        return self._scan.directives

    @cached_property
    def arms(self) -> list[Arm]:
        return find_arms(self.directives, len(self.code))

    def arms_at(self, offset: int) -> list[Arm]:
        return [arm for arm in self.arms if offset in arm]

    def place(self, start: int, end: int) -> Place:
        return self.source.place(start, end)

    def _joined(self, *, strict: bool) -> str:
        return blank_ranges(self.code, rival_ranges(self.arms, self.code, strict=strict))

    @cached_property
    def parses_clean(self) -> bool:
        """Whether the whole text parses as it stands, with no macro expanded."""
        try:
            return not parse(mask(self._joined(strict=False))).has_error
        except Unanalysable:
            return False

    @cached_property
    def outline(self) -> Outline:
        outline = self._read_outline()
        for found in outline.declarations if self.entry_macros else ():
            if isinstance(found, Function):
                found.has_entry_macro = not words(found.head).isdisjoint(self.entry_macros)
        return outline

    def _read_outline(self) -> Outline:
        try:
            outline = read_outline(self.path, self._joined(strict=False))
            if outline.faults and self.arms:
                other = read_outline(self.path, self._joined(strict=True))
                return min(outline, other, key=lambda found: len(found.faults))
        except Unanalysable as reason:
            return Outline(refusal=str(reason))
        except RecursionError:
            return Outline(refusal=TOO_DEEP)
        return outline

    @cached_property
    def declarations(self) -> list[Declaration]:
        """Every declaration, those inside classes too."""
        found = list(self.outline.declarations)
        for declaration in found:
            if isinstance(declaration, Class) and declaration.keyword != "enum":
                found += declaration.members
        return found

    @cached_property
    def functions(self) -> list[Function]:
        """Every function that has a body here."""
        return [d for d in self.declarations if isinstance(d, Function) and d.body]

    def function_at(self, offset: int) -> Function | None:
        """The function whose body holds a place."""
        return next((f for f in self.functions if any(a <= offset < b for a, b in f.body)), None)

    def is_abridged(self, function: Function) -> bool:
        """Whether `...` or `……` stands for statements in a body, as in a pasted example."""
        return any(_OMISSION.search(self.bare, max(a - 1, 0), b) for a, b in function.body)

    @property
    def has_placeholders(self) -> bool:
        """Whether it is an abridged example, or a template that a generator fills in."""
        return bool(_OMISSION.search(self.bare) or _BLANK.search(self.bare))

    def function_around(self, place: Place) -> Function | None:
        return self.function_at(self.source.offset(place.line, place.column))

    def words_of(self, function: Function) -> frozenset[str]:
        """The identifiers in a body and its initialisers, as written."""
        if function not in self._words:
            texts = [self.code[start:end] for start, end in function.body]
            texts += [text for initialiser in function.initialisers for text in initialiser]
            self._words[function] = frozenset(IDENTIFIER.findall(" ".join(texts)))
        return self._words[function]

    def block_of(self, function: Function, expanded: str) -> Block:
        """Most bodies expand to one text for all chips and operators, and are parsed once."""
        if (function, expanded) not in self._blocks:
            self._blocks[function, expanded] = parse_statements(expanded)
        return self._blocks[function, expanded]

    @cached_property
    def bare(self) -> str:
        """`code`, with string literals blanked too."""
        return blank_strings(self.code)

    def invocations(self, names: str) -> list[Invocation]:
        """Each call, outside directives, of a name that matches the pattern `names`."""
        found = []
        for match in re.finditer(rf"({names})\s*\(", self.bare):
            start, end = match.start(), closing(self.bare, match.end() - 1)
            if end is None or re.match(r"\w", self.bare[max(start - 1, 0) : start]):
                continue
            arguments = tuple(
                Argument(self.code[left:right].strip(), min(skip_space(self.code, left), right))
                for left, right in argument_ranges(self.bare, match.end(), end - 1, angles=False)
            )
            found.append(Invocation(match[1], arguments, start, end))
        return found
