"""The tiling keys that the build compiles a kernel for.

The build reads them off the preprocessed text, and never looks at control flow. So does this
module: a function that does not parse still gives its keys.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, SkipKind
from ascendlint.keys.template_keys import DECLARE, SELECT
from ascendlint.project.bodies import Body, Expanded, Unreadable
from ascendlint.project.macro_calls import with_wrappers
from ascendlint.project.memo import once
from ascendlint.project.scope import Bound, Scope
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.conditions import contradict
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.integers import BOOL, ULONG, Integer
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.text import IDENTIFIER, blank_strings, closing, split_arguments

Key = int | str  # a number, or the name of a macro whose value is out of sight

KEY_TESTS = ("TILING_KEY_IS", "TILING_KEY_LIST")
KEY_VARIABLE = "TILING_KEY_VAR"
DEFAULT_KEY = 0

_SPELT_OUT = f"{KEY_VARIABLE} == ("  # what a test expands to, and what the build searches for
_KEY_TEST = re.compile(rf"\b(?:(?:{'|'.join(KEY_TESTS)})\s*\(|{KEY_VARIABLE} +== +\()")
_DECIMAL = re.compile(r"(?:0|[1-9]\d*)[uUlL]*")


class KeyUse(msgspec.Struct, frozen=True):
    """One argument of a `TILING_KEY_IS` that the build sees."""

    argument: str  # with macros expanded
    key: Key | None  # what the build makes of it: `0x10` gives 0, and `(7)` nothing
    place: Place
    conditions: frozenset[str]  # the open `#if` conditions around it

    @property
    def is_plain(self) -> bool:
        """A decimal number, or a macro out of sight that is taken for one."""
        return isinstance(self.key, str) or bool(_DECIMAL.fullmatch(self.argument))


class KeyedBuild(NamedTuple):
    """One compilation of a kernel: its key, and the open `#if` conditions known to hold in it."""

    key: Key
    conditions: frozenset[str]


class Keys:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._files = list(unit.preprocessed.files.values())

    @cached_property
    def uses(self) -> list[KeyUse]:
        return [found for found in self._scraped if isinstance(found, KeyUse)]

    @cached_property
    def unread(self) -> list[Skip]:
        """Places that may name further keys."""
        return [found for found in self._scraped if isinstance(found, Skip)]

    @cached_property
    def functions(self) -> list[Function]:
        """The functions that may test a key, themselves or through a macro."""
        return [
            function
            for file in self._testing_files
            for function in file.functions
            if any(self._spellings.search(file.code, *part) for part in function.body)
            and (function.is_fragment or self.unit.compiles(function))
        ]

    def bodies(self) -> Iterator[Body | Skip]:
        """Of those `functions` that this unit judges."""
        for function in self.functions:
            if self.unit.judges(function.path):
                try:
                    yield self.unit.body(function)
                except Unreadable as failure:
                    yield failure.skip

    def conditions_around(self, body: Body, node: n.Node) -> frozenset[str]:
        """The open `#if` conditions, in the form that `builds` takes."""
        around = self.unit.preprocessed.conditions_at(body.file.path, body.offset(node))
        return frozenset(around or ())

    @cached_property
    def are_templates(self) -> bool:
        """Whether `ASCENDC_TPL_*` combinations replace the keys that the text names."""
        if all(map(self._is_invoked, (DECLARE, SELECT))):
            return True
        # A templated entry needs them, so they are in the header that is out of sight.
        entries = (f for file in self._testing_files for f in file.functions if f.is_entry)
        return bool(self.unit.preprocessed.missing) and any(
            "template" in entry.head and self.unit.compiles(entry) for entry in entries
        )

    def builds(self, given: frozenset[str] = frozenset()) -> frozenset[KeyedBuild]:
        """The compilations in which the open `#if` conditions `given` hold."""
        return frozenset(
            KeyedBuild(use.key, use.conditions | given)
            for use in self.uses
            if use.key is not None and not contradict(use.conditions | given)
        ) or frozenset({KeyedBuild(DEFAULT_KEY, given)})

    def compared_with(self, use: KeyUse) -> int | None:
        """The value that C++ gives an argument, which need not be the key that is built."""
        file = self.unit.project.file(use.place.path)
        offset = file.source.offset(use.place.line, use.place.column)
        function = file.function_at(offset)
        scope = self._with_constants(function) if function else Scope(self.unit, file.path, offset)
        value = scope.constant(use.argument)
        return None if value is None else value.value

    def _with_constants(self, function: Function) -> Scope:
        scope = Scope.of_body(self.unit, function)
        with suppress(Unanalysable):
            body = self.unit.body(function)
            for node in n.walk(body.block):
                if isinstance(node, n.Declare) and node.constant and node.value:
                    scope = scope.binding_of(node.name, Bound(body.text(node.value), scope))
        return scope

    def _is_invoked(self, macro: str) -> bool:
        return any(
            self.unit.preprocessed.conditions_at(file.path, call.start) is not None
            for file in self._files
            if macro in file.code
            for call in file.invocations(macro)
        )

    @cached_property
    def _spellings(self) -> re.Pattern[str]:
        """Matches the key tests, and every macro that may expand to one."""
        spellings = with_wrappers((*KEY_TESTS, _SPELT_OUT), self._files)
        return re.compile("|".join(map(re.escape, spellings)).replace(r"\ ", " +"))

    @cached_property
    def _testing_files(self) -> list[SourceFile]:
        return [file for file in self._files if self._spellings.search(file.code)]

    @cached_property
    def _scraped(self) -> list[KeyUse | Skip]:
        found: list[KeyUse | Skip] = []
        for file in self._testing_files:
            # Between two directives, neither the macros nor the conditions change.
            starts = [0, *(directive.end for directive in file.directives)]
            for start, end in zip(starts, [*starts[1:], len(file.code)], strict=True):
                if mention := self._spellings.search(file.code, start, end):
                    try:
                        found += self._scrape(file, start, end, mention.start())
                    except Unanalysable as reason:
                        line = file.source.line_of(mention.start())
                        message = f"tiling keys are not read: {reason}"
                        found.append(Skip(file.path, line, message, SkipKind.LIMIT))
        return found

    def _scrape(self, file: SourceFile, start: int, end: int, inside: int) -> Iterator[KeyUse]:
        preprocessed, code = self.unit.preprocessed, file.code[start:end]
        conditions = preprocessed.conditions_at(file.path, inside)
        if conditions is None or any(map(_hides_keys, conditions)):
            return
        replacements = preprocessed.expander(file.path, inside, inside).replacements(code)
        expanded = Expanded(code, start, list(replacements))
        text = blank_strings(expanded.text)
        for test in _KEY_TEST.finditer(text):
            after = closing(text, test.end() - 1) or test.end()
            place = file.place(expanded.origin(test.start())[0], expanded.origin(after - 1)[1])
            for argument in split_arguments(expanded.text[test.end() : after - 1], angles=False):
                yield KeyUse(argument, self._key(argument, file), place, frozenset(conditions))

    def _key(self, argument: str, file: SourceFile) -> Key | None:
        if digits := re.match(r"-?[0-9]{1,40}", argument):
            return int(digits[0])
        if not IDENTIFIER.fullmatch(argument) or self.unit.named(argument):
            return None
        is_variable = re.search(rf"\w\s+{argument}\s*[=,;>){{]", file.bare)
        return None if is_variable else argument


@once
def keys_of(unit: Unit) -> Keys:
    return Keys(unit)


def holds_for(condition: str, key: int) -> bool | None:
    """An `#if` condition in the compilation for a key. None if more than the key decides it."""

    def leaf(node: n.Expression) -> Integer | None:
        if isinstance(node, n.Call) and node.name in KEY_TESTS:
            values = [evaluate(argument, leaf) for argument in node.arguments]
            return BOOL(any(each and each.value == key for each in values)) if all(values) else None
        return ULONG(key) if isinstance(node, n.Name) and node.plain == KEY_VARIABLE else None

    value = evaluate(parse_expression(condition), leaf)
    return None if value is None else bool(value.value)


def _hides_keys(condition: str) -> bool:
    """While keys are collected the key is a variable, which `#if` takes for 0."""
    return holds_for(condition, 0) is False
