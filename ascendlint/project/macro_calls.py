"""The calls of the SDK's macros that a unit compiles, those inside its own macros too.

They are read from the text, as the build reads them, so no function is parsed.
"""

import re
from collections.abc import Collection, Iterable, Iterator

import msgspec

from ascendlint.closure import closure
from ascendlint.errors import Unanalysable
from ascendlint.project.bodies import Expanded
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import (
    IDENTIFIER,
    blank_ranges,
    closing,
    skip_space,
    split_arguments,
)


class MacroCall(msgspec.Struct, frozen=True):
    name: str
    text: str  # between the parentheses, with macros expanded
    place: Place  # of the name, or of the macro that expands to it
    offset: int
    conditions: frozenset[str]  # the open `#if` conditions around it
    has_open_arms: bool  # among its arguments

    @property
    def arguments(self) -> list[str]:
        return split_arguments(self.text, angles=False)


def macro_calls(unit: Unit, names: Collection[str], nested: str = "") -> Iterator[MacroCall]:
    """In the order of the text. Calls that match `nested` count only among their arguments."""
    files = [file for file in unit.preprocessed.files.values() if unit.judges(file.path)]
    spellings = with_wrappers(names, files)
    mention = re.compile(rf"\b(?:{'|'.join(spellings)})\b")
    call = re.compile(rf"\b({'|'.join(filter(None, [*names, nested]))})\s*\(")
    for file in files:
        position = min((at for each in spellings if (at := file.code.find(each)) >= 0), default=-1)
        while position >= 0 and (match := mention.search(file.bare, position)):
            start, position = match.span()
            if unit.preprocessed.conditions_at(file.path, start) is not None:
                opening = skip_space(file.bare, position)
                if file.bare.startswith("(", opening):
                    position = closing(_live(unit, file, opening), opening) or position
                yield from _calls(unit, file, range(start, position), call)


def with_wrappers(names: Collection[str], files: Iterable[SourceFile]) -> list[str]:
    """The names, and every macro of the files that may expand to one of them."""
    defines = [d.text for file in files for d in file.directives if d.keyword == "define"]

    def wrappers(name: str) -> list[str]:
        return [m[0] for text in defines if name in text and (m := IDENTIFIER.match(text))]

    return closure(names, wrappers)


def _live(unit: Unit, file: SourceFile, start: int) -> str:
    """The file without the arms after `start` that are left out."""
    dead = (a for a in file.arms if a.start > start and unit.preprocessed.condition_of(a) is None)
    return blank_ranges(file.code, [(arm.start, arm.end) for arm in dead])


def _calls(unit: Unit, file: SourceFile, span: range, call: re.Pattern[str]) -> Iterator[MacroCall]:
    preprocessed, code = unit.preprocessed, _live(unit, file, span.start)[span.start : span.stop]
    try:
        expander = preprocessed.expander(file.path, span.start, span.stop)
        expanded = Expanded(code, span.start, list(expander.replacements(code)))
    except Unanalysable:
        return
    open_arms = [a.start for a in file.arms if a.start in span and preprocessed.condition_of(a)]
    for match in call.finditer(expanded.text):
        if end := closing(expanded.text, match.end() - 1):
            start, last = expanded.origin(match.start())[0], expanded.origin(end - 1)[0]
            yield MacroCall(
                match[1],
                expanded.text[match.end() : end - 1],
                file.place(start, expanded.origin(match.end(1) - 1)[1]),
                start,
                frozenset(preprocessed.conditions_at(file.path, start) or ()),
                any(start < arm < last for arm in open_arms),
            )
