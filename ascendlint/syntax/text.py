"""Bracket matching and splitting, for the parts of C++ that are read without the parser."""

import re
from functools import lru_cache

STRING = (
    r'R"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)'
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|'(?<!\w')(?:\\.[^'\n]{0,8}|[^'\\\n]{1,4})'"
)
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
KEYWORDS = frozenset(  # but for those that are whole types, such as `int`
    IDENTIFIER.findall(
        "alignof and bitand bitor break case catch class compl const consteval constexpr continue"
        " default delete do else enum explicit extern final for friend goto if inline long mutable"
        " namespace new noexcept not operator or override private protected public register"
        " requires return short signed sizeof static struct switch template thread_local throw try"
        " typedef typename union unsigned using virtual volatile while xor"
    )
)

_STRINGS = re.compile(STRING)
_BRACKETS = re.compile(STRING + r"|[(\[{}\])]")
_SEPARATORS = re.compile(STRING + r"|->|<<|[<>]=|[(\[{<>}\]),;]")
_SPACE = re.compile(r"\s*")


def blank(match: re.Match[str]) -> str:
    return " " * (match.end() - match.start())


def blank_strings(code: str) -> str:
    """Empty every string literal, so that nothing in one looks like code."""

    def emptied(match: re.Match[str]) -> str:
        size = len(match[0])
        return "'x'".ljust(size) if match[0][0] == "'" else '"'.ljust(size - 1) + '"'

    return _STRINGS.sub(emptied, code)


def blank_ranges(code: str, ranges: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(ranges):
        start = max(start, position)
        if end > start:
            pieces += (code[position:start], " " * (end - start))
            position = end
    return "".join(pieces) + code[position:]


def search(pattern: str, text: str) -> int:
    """The offset of some match, or -1. Plain words are sought singly: `a|b` is far slower."""
    if (choices := _plain_choices(pattern)) is not None:
        return max(map(text.find, choices))
    match = re.search(pattern, text)
    return match.start() if match else -1


@lru_cache(maxsize=1 << 10)
def _plain_choices(pattern: str) -> list[str] | None:
    choices = pattern.split("|")
    return choices if all(map(str.isidentifier, choices)) else None


def skip_space(code: str, position: int) -> int:
    match = _SPACE.match(code, position)
    return match.end() if match else position


def skip_space_back(code: str, position: int) -> int:
    """Where the last token before `position` ends."""
    while position > 0:
        window = code[max(position - 256, 0) : position]
        kept = len(window.rstrip())
        position -= len(window) - kept
        if kept:
            break
    return position


def next_character(code: str, position: int) -> str:
    position = skip_space(code, position)
    return code[position : position + 1]


def previous_character(code: str, position: int) -> str:
    position = skip_space_back(code, position)
    return code[position - 1] if position else ""


def closing(code: str, opening: int) -> int | None:
    """The offset just after the bracket that closes the one at `opening`."""
    depth = 0
    for match in _BRACKETS.finditer(code, opening):
        if match[0] in "([{":
            depth += 1
        elif match[0] in ")]}":
            depth -= 1
            if depth == 0:
                return match.end()
    return None


def closing_angle(code: str, opening: int) -> int | None:
    """The offset just after the `>` that closes the template arguments at `opening`."""
    angles = brackets = 0
    for match in _SEPARATORS.finditer(code, opening):
        token = match[0]
        if token in "([{":
            brackets += 1
        elif token in ")]}":
            brackets -= 1
        elif not brackets and token in "<>":
            angles += 1 if token == "<" else -1
        if brackets < 0 or token == ";":
            return None
        if angles == 0:
            return match.end()
    return None


def argument_ranges(code: str, start: int, end: int, *, angles: bool) -> list[tuple[int, int]]:
    """Split at top-level commas. The preprocessor does not count `<...>` as brackets."""
    if skip_space(code, start) >= end:
        return []
    commas, position = [start - 1], start
    while match := _SEPARATORS.search(code, position, end):
        position = match.end()
        if match[0] in "([{":
            position = closing(code, match.start()) or end
        elif match[0] == "<" and angles:
            after = closing_angle(code, match.start())
            position = after if after and after <= end else position
        elif match[0] == ",":
            commas.append(match.start())
    return [(left + 1, right) for left, right in zip(commas, [*commas[1:], end], strict=True)]


def split_arguments(text: str, *, angles: bool = True) -> list[str]:
    return [text[a:b].strip() for a, b in argument_ranges(text, 0, len(text), angles=angles)]


def squeeze(text: str) -> str:
    return " ".join(text.split())


def words(text: str) -> set[str]:
    return set(IDENTIFIER.findall(text))
