"""A function's body as one build sees it: arms chosen, macros expanded, then parsed."""

import re
from bisect import bisect_right

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, SkipKind
from ascendlint.project.preprocess import Preprocessed
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.arms import Arm, by_group, holds_whole_statements, rival_ranges
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.lower import SyntaxFault
from ascendlint.syntax.macros import Replacement, guarded_by
from ascendlint.syntax.text import IDENTIFIER, blank_ranges, squeeze

MAX_BODY_CHARACTERS = 1_000_000  # with its macros expanded, but without blanks


class Unreadable(Unanalysable):
    """A function whose body cannot be had."""

    def __init__(self, file: SourceFile, function: Function, offset: int, reason: str) -> None:
        subject = "the code at file scope" if function.is_fragment else f"`{function.name}`"
        line = file.source.line_of(offset)
        self.skip = Skip(file.path, line, f"{subject} is not analysed: {reason}", SkipKind.UNPARSED)
        super().__init__(self.skip.reason)


class Expanded:
    """Text with replacements made, and the way back to offsets in the file."""

    def __init__(self, code: str, base: int, replacements: list[Replacement]) -> None:
        self._starts: list[int] = [0]
        self._origins: list[tuple[int, int | None]] = [(base, None)]
        pieces: list[str] = []
        position = size = 0
        for each in sorted(replacements, key=lambda each: each.start):
            if each.start < position:
                continue
            pieces += (code[position : each.start], each.text)
            size += each.start - position
            self._starts += (size, size + len(each.text))
            self._origins += ((base + each.start, base + each.end), (base + each.end, None))
            position, size = each.end, size + len(each.text)
        self.text = "".join(pieces) + code[position:]

    def origin(self, offset: int) -> tuple[int, int]:
        """The range of the file that a character came from: itself, or a whole macro call."""
        index = max(bisect_right(self._starts, offset) - 1, 0)
        start, end = self._origins[index]
        if end is None:
            start += offset - self._starts[index]
        return start, end or start + 1


class Body(msgspec.Struct, eq=False):
    function: Function
    file: SourceFile
    expanded: Expanded
    block: n.Block
    _places: dict[n.Node, Place] = {}

    def offset(self, node: n.Node) -> int:
        return self.expanded.origin(node.start)[0]

    def place(self, node: n.Node) -> Place:
        if node not in self._places:
            self._places[node] = self.place_of(node.start, node.end)
        return self._places[node]

    def place_of(self, start: int, end: int) -> Place:
        return self.file.place(self.expanded.origin(start)[0], self.expanded.origin(end - 1)[1])

    def macro_at(self, node: n.Node) -> str | None:
        """The macro whose expansion a node starts in."""
        start, end = self.expanded.origin(node.start)
        name = IDENTIFIER.match(self.file.code, start, end) if end > start + 1 else None
        return name[0] if name else None

    def text(self, node: n.Node) -> str:
        return squeeze(self.expanded.text[node.start : node.end])


def read_body(preprocessed: Preprocessed, function: Function) -> Body:
    file = preprocessed.files[function.path]
    try:
        return _read(preprocessed, file, function, strict=False)
    except Unreadable as first_failure:
        if not file.arms:  # they are all that a second try changes
            raise
        try:
            return _read(preprocessed, file, function, strict=True)
        except Unreadable:
            raise first_failure from None


def _read(preprocessed: Preprocessed, file: SourceFile, function: Function, strict: bool) -> Body:
    start, end = function.body[0][0], function.body[-1][1]
    arms = [arm for arm in file.arms if start <= arm.group[0].start < end]
    live = [arm for arm in arms if preprocessed.condition_of(arm) is not None]
    hidden = [(arm.start, arm.end) for arm in arms if preprocessed.condition_of(arm) is None]
    hidden += rival_ranges(live, file.code, strict=strict)
    hidden += [(a[1], b[0]) for a, b in zip(function.body, function.body[1:], strict=False)]
    code = blank_ranges(file.code[start:end], [(a - start, min(b, end) - start) for a, b in hidden])
    shown = [arm for arm in live if not any(a <= arm.start < b for a, b in hidden)]
    replacements = _open_arms(preprocessed, shown, file.code, start)
    try:
        if preprocessed.macros_among(file.words_of(function)):
            replacements += preprocessed.expander(file.path, start, end).replacements(code)
        expanded = Expanded(code, start, replacements)
        size = len(expanded.text)
        if size > MAX_BODY_CHARACTERS and size - expanded.text.count(" ") > MAX_BODY_CHARACTERS:
            raise Unanalysable(f"it is longer than the limit of {MAX_BODY_CHARACTERS:,} characters")
        return Body(function, file, expanded, file.block_of(function, expanded.text))
    except SyntaxFault as fault:
        raise Unreadable(file, function, expanded.origin(fault.offset)[0], str(fault)) from None
    except Unanalysable as reason:
        raise Unreadable(file, function, function.start, str(reason)) from None


def _open_arms(
    preprocessed: Preprocessed, arms: list[Arm], code: str, base: int
) -> list[Replacement]:
    """Turn open `#if` groups into `if` chains, in the blanks that their directives left."""
    replacements = []
    for group in by_group(arms):
        conditions = [preprocessed.condition_of(arm) or "" for arm in group]
        has_label = re.search(r"\b(?:case\b|default\s*:)", code[group[0].start : group[-1].end])
        if has_label or not all(conditions) or not holds_whole_statements(group[0].group, code):
            continue
        for arm, condition in zip(group, conditions, strict=True):
            head = "" if arm is group[0] else "else "
            start, end = arm.start - base, arm.end - base
            replacements.append(Replacement(start - 1, start, head + guarded_by(condition)))
            replacements.append(Replacement(end, end + 1, ";}"))
    return replacements
