"""A small macro expander, run on demand over one function body, type or condition."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.syntax.nesting import MAX_NESTING, TOO_DEEP
from ascendlint.syntax.text import (
    STRING,
    closing,
    next_character,
    previous_character,
    skip_space,
    split_arguments,
)

MAX_DEPTH = 64
MAX_CALLS = 10_000  # different ones, in one body or condition
MAX_EXPANDED_CHARACTERS = 8_000_000  # all the steps of an expansion count

# `if (MAYBE_COMPILED("condition")) {...}` stands for an `#if` that the build leaves open.
MAYBE_COMPILED = "__maybe_compiled"

_TOKEN_COST = 16  # in characters, for each one that is read or written
_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?\s*(.*)", re.DOTALL)
_NAME = re.compile(STRING + r"|\b(?P<name>[A-Za-z_]\w*)")
_BODY_TOKEN = re.compile(STRING + r"|\s*##\s*|#\s*\w+|\w+|\s+|.")
_LAST_NAME = re.compile(r"\b[A-Za-z_]\w*(?=\s*$)")


class Macro(msgspec.Struct, frozen=True):
    name: str
    parameters: tuple[str, ...] | None  # None: object-like
    body: str
    condition: tuple[str, ...] = ()  # the open `#if` conditions that it is defined under

    @classmethod
    def parse(cls, definition: str, condition: tuple[str, ...] = ()) -> "Macro | None":
        match = _DEFINITION.match(definition)
        if not match:
            return None
        parameters = None if match[2] is None else tuple(split_arguments(match[2]))
        return cls(match[1], parameters, match[3].strip(), condition)


class Replacement(msgspec.Struct, frozen=True):
    start: int
    end: int
    text: str


def guarded_by(condition: str) -> str:
    """The head of an `if` that stands for an open `#if` condition."""
    quoted = condition.replace("\\", " ").replace('"', " ")
    return f'if ({MAYBE_COMPILED}("{quoted}")) {{'


class Expander:
    """Expands text. `definitions` gives each definition of a name that some build may use."""

    def __init__(self, definitions: Callable[[str], Sequence[Macro]]) -> None:
        self._definitions = definitions
        self._budget = MAX_EXPANDED_CHARACTERS
        self._depth = 0
        self._results: dict[tuple[Macro, str, frozenset[str]], str] = {}

    def expand(self, text: str, active: frozenset[str] = frozenset()) -> str:
        pieces: list[str] = []
        position = 0
        for replacement in self.replacements(text, active):
            pieces += (text[position : replacement.start], replacement.text)
            position = replacement.end
        return "".join(pieces) + text[position:]

    def replacements(
        self, text: str, active: frozenset[str] = frozenset()
    ) -> Iterator[Replacement]:
        position = 0
        while match := _NAME.search(text, position):
            position = match.end()
            self._budget -= _TOKEN_COST
            if match["name"] and (replacement := self._invoke(match["name"], text, match, active)):
                yield replacement
                position = replacement.end

    def _invoke(
        self, name: str, text: str, at: re.Match[str], active: frozenset[str]
    ) -> Replacement | None:
        macros = self._definitions(name)
        if not macros or name in active:
            return None
        if len(active) >= MAX_DEPTH:
            raise Unanalysable(f"macro `{name}` nests deeper than the limit of {MAX_DEPTH}")
        start, end = at.span()
        arguments = ""
        if macros[0].parameters is not None:
            opening = skip_space(text, end)
            after = closing(text, opening) if text.startswith("(", opening) else None
            if after is None:
                return None
            arguments, end = text[opening + 1 : after - 1], after
        bodies = [self._result(macro, arguments, active) for macro in macros]
        if len(set(bodies)) > 1:
            if previous_character(text, start) in ";{}" and next_character(text, end) == ";":
                arms = zip(macros, bodies, strict=True)
                tests = [(guarded_by(" && ".join(m.condition) or "1"), b) for m, b in arms]
                bodies = [" else ".join(f"{test} {body}; }}" for test, body in reversed(tests))]
            elif macros[0].parameters is None:
                return None  # its value depends on the build, so it stays an unknown name
        body = bodies[0]
        # `#define SHORT LONG_NAME` and `SHORT(x)`: the arguments follow the expansion.
        last = _LAST_NAME.search(body[-200:]) if next_character(text, end) == "(" else None
        if last and self._definitions(last[0]) and (after := closing(text, end)):
            body, end = self.expand(body + text[end:after], active | {name}), after
        return Replacement(start, end, f" {body} ")

    def _result(self, macro: Macro, arguments: str, active: frozenset[str]) -> str:
        """A macro that doubles at each level repeats its calls, and so reaches the limit fast."""
        call = macro, arguments, active
        if call in self._results:
            self._spend(len(self._results[call]), macro)
        elif len(self._results) < MAX_CALLS:
            self._spend(len(arguments) + _TOKEN_COST * arguments.count("("), macro)
            self._depth += 1  # unlike `active`, it counts calls in arguments too
            if self._depth > MAX_NESTING:
                raise Unanalysable(TOO_DEEP)
            self._results[call] = self._substitute(*call)
            self._depth -= 1
        else:
            raise Unanalysable(f"it makes more macro calls than the limit of {MAX_CALLS:,}")
        return self._results[call]

    def _spend(self, characters: int, macro: Macro) -> None:
        self._budget -= characters
        if self._budget < 0:
            raise Unanalysable(f"macro `{macro.name}` expands past the size limit")

    def _substitute(self, macro: Macro, arguments: str, active: frozenset[str]) -> str:
        values = _bind(macro.parameters or (), split_arguments(arguments, angles=False))
        tokens = [match[0] for match in _BODY_TOKEN.finditer(macro.body)]
        pasted = [token.strip() == "##" for token in tokens] + [False]
        expanded: dict[str, str] = {}
        pieces: list[str] = []
        for index, token in enumerate(tokens):
            if pasted[index]:
                continue
            if token[0] == "#" and token[1:].strip() in values:
                token = '"' + re.sub(r'["\\\n]', " ", values[token[1:].strip()]) + '"'
            elif token in values and (pasted[index - 1] or pasted[index + 1]):
                token = values[token]
                if not token and pasted[index - 1] and pieces[-1:] == [","]:
                    pieces.pop()
            elif token in values:
                if token not in expanded:
                    expanded[token] = self.expand(values[token], active)
                token = expanded[token].strip()
            self._spend(len(token) + _TOKEN_COST, macro)
            pieces.append(token)
        return self.expand("".join(pieces), active | {macro.name}).strip()


def _bind(parameters: Sequence[str], arguments: Sequence[str]) -> dict[str, str]:
    values = {}
    for index, parameter in enumerate(parameters):
        if parameter.endswith("..."):
            values[parameter[:-3].strip() or "__VA_ARGS__"] = ", ".join(arguments[index:])
        else:
            values[parameter] = arguments[index] if index < len(arguments) else ""
    return values
