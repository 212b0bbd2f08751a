"""Proofs that a text is not C++.

That the parser rejects a text proves nothing: it may lack a feature, or a macro. Each fault here
is one that no compiler accepts, unless a macro that the caller does not rule out steps in.
"""

import re
from collections.abc import Callable, Iterator

import msgspec

from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.hollow import body_ranges
from ascendlint.syntax.text import KEYWORDS, skip_space_back

_PARTNER = {"(": ")", "[": "]", "{": "}"}
_LOOKALIKES = dict(zip("；，（）：｛｝【】“”‘’！？。", ";,():{}[]\"\"''!?.", strict=True))
_STRAY = re.compile(rf"(?<!')[`\\{''.join(_LOOKALIKES)}]")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_WORDS = re.compile(r"\b[A-Za-z]+(?:[ \t]+[A-Za-z]+\b){3,}")
_NO_OPERAND = re.compile(r"(?<![=+\-])[=+\-/%^|]\s*;|(?<=\s)=[ \t]+=(?=\s)")
_BRACKET = re.compile(r"[(\[{}\])]")
_LAST_WORD = re.compile(r"\w+$")

MayBeMacro = Callable[[str], bool]


class Malformation(msgspec.Struct, frozen=True):
    start: int
    end: int
    message: str
    help: str
    kind: str
    opened_at: int | None = None


def unclosed_text(file: SourceFile) -> Malformation | None:
    """A comment or an `#if` that runs to the end of the file. The rest may well parse."""
    text = file.source.text
    for start, end in file.comments[-1:]:
        if text.startswith("/*", start) and not text.endswith("*/", start + 2, end):
            message = "this comment is never closed"
            return Malformation(start, start + 2, message, "end it with `*/`", "comment")
    opened = []
    for directive in file.directives:
        span = directive.start, directive.start + len(directive.keyword) + 1
        if directive.keyword in ("if", "ifdef", "ifndef"):
            opened.append(span)
        elif directive.keyword in ("elif", "else", "endif") and not opened:
            message = f"this `#{directive.keyword}` has no `#if`"
            return Malformation(*span, message, "remove it, or restore the `#if`", "#if")
        elif directive.keyword == "endif":
            opened.pop()
    if opened:
        help = "add the `#endif`, or restore the end of the file"
        return Malformation(*opened[-1], "this `#if` is never closed", help, "#if")
    return None


def foreign_text(code: str, may_be_macro: MayBeMacro) -> Malformation | None:
    """The first text that is of another language. Strings must be blank."""
    found = [*_conflicts(code), *_prose(code, may_be_macro), *_strays(code), *_open_strings(code)]
    arguments = _macro_arguments(code, may_be_macro) if found else []
    outside = (each for each in found if not any(a <= each.start < b for a, b in arguments))
    return min(outside, key=lambda each: each.start, default=None)


def _conflicts(code: str) -> Iterator[Malformation]:
    for match in _CONFLICT.finditer(code):
        message, help = "a merge conflict is not resolved", "keep one side, and delete the markers"
        yield Malformation(match.start(), match.end() - 1, message, help, "conflict")


def _prose(code: str, may_be_macro: MayBeMacro) -> Iterator[Malformation]:
    """At most a type and a name stand side by side with no keyword between them."""
    for match in _WORDS.finditer(code):
        kinds = "".join("k" if w in KEYWORDS or may_be_macro(w) else "n" for w in match[0].split())
        if "nnnn" in kinds:
            help = "delete it, or make it a comment"
            yield Malformation(*match.span(), "this is prose, not C++", help, "prose")


def _strays(code: str) -> Iterator[Malformation]:
    for match in _STRAY.finditer(code):
        if plain := _LOOKALIKES.get(match[0]):
            message = f"the full-width `{match[0]}` is not C++"
            help = f"write `{plain}`, or make this text a comment"
        elif match[0] == "`":
            message, help = "a backtick is not C++", "delete the Markdown around the code"
        else:
            message = "a backslash stands outside any string"
            help = "delete it; if the file is an escaped string, save its text instead"
        yield Malformation(*match.span(), message, help, "stray")


def _open_strings(code: str) -> Iterator[Malformation]:
    for match in re.finditer(r'" *"|(?<!\')(")', code):
        if match[1]:
            help = 'end it with `"` on the same line'
            yield Malformation(*match.span(), "this string is never closed", help, "string")


def _macro_arguments(code: str, may_be_macro: MayBeMacro) -> list[tuple[int, int]]:
    """A macro may drop its arguments, or make a string of them."""
    spans = [(a, b) for a, b in bracket_pairs(code) if a is not None and b and code[a] == "("]
    return [(a, b) for a, b in spans if may_be_macro(word_before(code, a))]


def bracket_pairs(code: str) -> Iterator[tuple[int | None, int | None]]:
    """Each closing bracket with the innermost open one, and then those that stay open."""
    opened: list[int] = []
    for match in _BRACKET.finditer(code):
        if match[0] in _PARTNER:
            opened.append(match.start())
        else:
            yield opened.pop() if opened else None, match.start()
    yield from ((start, None) for start in reversed(opened))


def word_before(code: str, position: int) -> str:
    end = skip_space_back(code, position)
    word = _LAST_WORD.search(code, max(end - 200, 0), end)
    return word[0] if word else ""


def unmatched_bracket(code: str) -> Malformation | None:
    """Sure only if no macro holds a lone bracket. Strings must be blank."""
    if not (whole := _unmatched(code)):
        return None
    last = skip_space_back(code, len(code)) - 1
    if whole.opened_at is not None and code[last] != "}" and not code.endswith("};", 0, last + 1):
        message = f"the file ends inside a `{code[whole.opened_at]}`"
        return Malformation(last, last + 1, message, "restore its end", "bracket", whole.opened_at)
    # Indentation tells which function is at fault; counting alone blames the outermost brace.
    for start, end in body_ranges(code):
        if inner := _unmatched(code, start - 1, end + code.startswith("}", end)):
            return msgspec.structs.replace(inner, opened_at=None)
    return msgspec.structs.replace(whole, opened_at=None)


def _unmatched(code: str, start: int = 0, end: int | None = None) -> Malformation | None:
    text = code[start:end]
    for left, right in bracket_pairs(text):
        if left is not None and right is not None and _PARTNER[text[left]] == text[right]:
            continue
        if left is not None and (right is None or text[left] != "{"):
            at, help = start + left, f"add the `{_PARTNER[text[left]]}`"
            message = f"this `{text[left]}` is never closed"
            return Malformation(at, at + 1, message, help, "bracket", None if right else at)
        assert right is not None
        at, message = start + right, f"this `{text[right]}` closes nothing"
        return Malformation(at, at + 1, message, "remove it, or add its partner", "bracket")
    return None


def missing_operands(code: str, may_be_macro: MayBeMacro) -> Iterator[Malformation]:
    matches = [m for m in _NO_OPERAND.finditer(code) if word_before(code, m.start()) != "operator"]
    arguments = _macro_arguments(code, may_be_macro) if matches else []
    for match in matches:
        line = code[code.rfind("\n", 0, match.start()) + 1 : match.start()]
        if "operator" not in line and not any(a <= match.start() < b for a, b in arguments):
            message, help = "an operator has nothing after it", "complete the expression"
            yield Malformation(*match.span(), message, help, "operand")
