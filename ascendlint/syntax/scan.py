"""Separate code from comments and preprocessor directives, keeping every offset."""

import re

import msgspec

from ascendlint.syntax.text import STRING, blank

MAX_ARMS = 2_000
MAX_IF_NESTING = 64

# After a byte that did not decode, a backslash is the second half of a GBK character.
_CONTINUATION = re.compile(r"\\(?<![\udc80-\udcff]\\)[ \t]*(?:\r\n?|\n)")
_COMMENT_OR_STRING = re.compile(r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|" + STRING)
_DIRECTIVE = re.compile(r"#[ \t]*(\w*)([^\n]*)")
_GAP_IN_OPERATOR = re.compile(r"(operator\s*[(\[])(\s+)([)\]])")
_ODD_SPACES = "\f\v\x1a\xa0\u200b\u3000\ufeff"


class Directive(msgspec.Struct, frozen=True):
    keyword: str
    text: str
    start: int
    end: int


class Scan(msgspec.Struct, frozen=True):
    code: str  # the text with comments and directives blanked, and `\n` as the only line end
    uncommented: str  # the same, but with the directives
    comments: list[tuple[int, int]]
    directives: list[Directive]
    refusal: str = ""  # why all of it is blank, if it is past a limit


def scan(text: str) -> Scan:
    comments: list[tuple[int, int]] = []
    directives: list[Directive] = []
    raw_strings: list[range] = []

    def without_comment(match: re.Match[str]) -> str:
        if match[0][0] == "/":
            comments.append((match.start(), match.start() + len(match[0].rstrip())))
            return blank(match)
        if match[0][0] == "R":
            raw_strings.append(range(*match.span()))
        return match[0]

    def without_directive(match: re.Match[str]) -> str:
        start = match.start()
        indent = code[code.rfind("\n", 0, start) + 1 : start]
        if indent.strip() or any(start in string for string in raw_strings):
            return match[0]
        directives.append(Directive(match[1], match[2].strip(), start, match.end()))
        return blank(match)

    code = _CONTINUATION.sub(blank, text).replace("\r\n", " \n").replace("\r", "\n")
    code = _COMMENT_OR_STRING.sub(without_comment, code)
    for space in _ODD_SPACES:
        code = code.replace(space, " ")
    code = _GAP_IN_OPERATOR.sub(r"\1\3\2", code)  # the parser knows `operator()` only as one word
    plain = _DIRECTIVE.sub(without_directive, code)
    if refusal := _excess(directives):
        return Scan(" " * len(code), code, comments, [], refusal)
    return Scan(plain, code, comments, directives)


def may_be_commented(text: str, offset: int) -> bool:
    """Rules most places out, at far less cost than a scan."""
    line = text.rfind("\n", 0, offset) + 1
    return (
        text.find("//", line, offset) >= 0
        or text.endswith(("\\\n", "\\\r\n"), 0, line)
        or text.rfind("/*", 0, offset) >= max(text.rfind("*/", 0, offset) - 1, 0)
    )


def _excess(directives: list[Directive]) -> str:
    """An arm's condition repeats those before it and around it, so both are bounded."""
    arms = depth = 0
    for directive in directives:
        arms += directive.keyword.startswith(("if", "el"))
        depth += directive.keyword.startswith("if") - (directive.keyword == "endif")
        if depth > MAX_IF_NESTING:
            return f"its `#if`s nest deeper than the limit of {MAX_IF_NESTING} levels"
    return f"it has more `#if` arms than the limit of {MAX_ARMS:,}" if arms > MAX_ARMS else ""
