"""Rewrite Ascend C into C++ that tree-sitter parses rightly, keeping every offset.

The result is ASCII, so the parser's byte offsets are offsets into the original text. What is
hidden and still matters is recorded by its range, and read from the unmasked code.
"""

import re

import msgspec

from ascendlint.syntax.nesting import check_nesting
from ascendlint.syntax.text import (
    blank,
    blank_strings,
    closing,
    closing_angle,
    next_character,
    skip_space,
    skip_space_back,
)

QUALIFIER = (
    r"__(?:aicore|aicpu|host_aicore|host|device|global|cube|vector|gm|ubuf|local_mem|cbuf|ssbuf"
    r"|fbuf|ca|cb|cc|biasbuf|VEC_SCOPE|BLOCK_LOCAL|sim[td]_(?:vf|callee)|callee|restrict"
    r"|(?:force_?|no_?)?inline|volatile|tiling_data_ptr|WORKGROUP_LOCAL|shared)__\b|__restrict\b"
    # Each toolkit adds some: any such word that stands right before another.
    r"|__(?<!\w__)(?!asm_)\w+__(?=[ \t]+[A-Za-z_])"
)
_MACRO_NAME = r"[A-Z][A-Z0-9_]{2,}\b"

# Patterns that scan whole files start with a literal where they can: it is many times faster.
_QUALIFIERS = re.compile(QUALIFIER)
_ATTRIBUTES = [
    re.compile(rf"{name}\s*\(")
    for name in (
        r"__(?:attribute|launch_bounds|(?:in|out|inout)_pipe|mix|schedmode|maxnreg|[A-Z_]{1,64})__",
        "LAUNCH_BOUND",
        "alignas",
        "_Pragma",
    )
]
_PLACEHOLDER = re.compile(r"\.\.\.+")
_REST_IS_BLANK = re.compile(r"[ \t]*(?:\n|$)")
_MEMBER_TEMPLATE = [
    re.compile(
        rf"{access}\s*(?:(template)\s+(operator\(\)|\w+)\s*(<)?|([A-Za-z_]\w*)\s*(<)(?![<=]))"
    )
    for access in (r"\.", "->")
]
_LESS_THAN = re.compile(
    r"<(?<=\s<)(?=\s[^;{}]*?(?:&&|\|\||\?|>[>=]))"
    r"|<(?<!<<)(?![<=])(?=[^;{}<>]*(?:&&|\|\||,)[^;{}<>]*>=)"
)
_BARE_CONDITION = re.compile(r"if\s+(?:constexpr\s+)?(?!constexpr\b)([A-Za-z_]\w*)")
_FORGOTTEN_IF = re.compile(r"else(\s*)(?=\(?\s*TILING_KEY_IS\b)")
_MACRO_USE = re.compile(_MACRO_NAME)
_AFTER_MACRO = re.compile(r"[(}~A-Za-z_]")
_OPENS_BLOCK = re.compile(r"(?:\)|\belse|\bnamespace[\w\s:]*)\s*\{\s*$")
_DECORATION = re.compile(
    r"\w*(?:_DEVICE|_API|INLINE|EXTERN_C|_AICORE|_EXPORT|_VISIBILITY|UNUSED)\w*"
)
_WORD = re.compile(r"[A-Za-z_]\w*")
_LAST_WORD = re.compile(r"\w+$")
_STARTS_DECLARATION = re.compile(
    r"~|(?:inline|static|void|constexpr|template|class|struct|extern|explicit|bool|auto|namespace)\b"
)
_LAYOUT_MACRO = re.compile(r"(?:PACK|ALIGN)\w*\b(?:\s*\([^();{}]*\))?(?=\s*([;=]|\w+\s*;))")
_AFTER_CLASS_BODY = re.compile(r"\}[ \t]*([A-Z0-9_]*)$")
_CLASS_HEAD_MACRO = re.compile(
    r"(?:struct|class|union)\s+([A-Z_][A-Z0-9_]+\b(?:\s*\([^;{}]*\))?)\s*(?!final\b)\w+\s*[{:](?!:)"
)
_DECLARATOR = re.compile(
    r"(?:\]|(?:[>*&]|\b(?!(?:const|constexpr|static|inline|volatile|extern|mutable|typedef|struct"
    r"|class|enum|typename)\b)\w+[ \t])[ \t]*"
    r"\b(?!(?:const|constexpr|auto|bool|char|short|int|long|unsigned|float|double|\w+_t)\b)"
    r"[a-z]\w*)[ \t]+([A-Z0-9_]*)$"
)
_BEFORE_EXPRESSION = ("return", "else", "do", "case", "throw")


class Mask(msgspec.Struct):
    """Masked text, and by the offset of a name in it, the range of what was hidden there."""

    data: bytearray
    template_arguments: dict[int, tuple[int, int]] = {}
    macro_arguments: dict[int, tuple[int, int]] = {}
    conditions: dict[int, tuple[int, int]] = {}
    operands: dict[int, tuple[int, int]] = {}  # each stands as a `0`
    forgotten_ifs: set[int] = set()  # the offset of each `else`

    def overwrite(self, start: int, end: int, text: str = "") -> None:
        self.data[start:end] = text.ljust(end - start).encode()

    def hide_operand(self, start: int, end: int) -> None:
        self.overwrite(start, end, "0")
        self.operands[start] = (start, end)

    def current(self) -> str:
        return self.data.decode()


def mask(code: str) -> Mask:
    """Mask code that `scan` has cleared of comments and directives. Raises `Unanalysable`."""
    code = _QUALIFIERS.sub(blank, blank_strings(code)).replace("…", " ")
    data = code.encode("ascii", "replace")
    check_nesting(data)
    masked = Mask(bytearray(data))
    for step in (
        _attributes,
        _layout_macros,
        _placeholders,
        _conditions,
        _member_templates,
        _macros,
    ):
        step(masked, masked.current())
    return masked


def mask_comparisons(masked: Mask) -> None:
    """In a body, `a < b && c >= d` would parse, with no error, as an assignment to `a<b && c>`."""
    for match in _LESS_THAN.finditer(masked.current()):
        masked.overwrite(*match.span(), ">")


def _starts_word(code: str, position: int) -> bool:
    return position == 0 or not (code[position - 1].isalnum() or code[position - 1] == "_")


def _attributes(masked: Mask, code: str) -> None:
    for pattern in _ATTRIBUTES:
        for match in pattern.finditer(code):
            end = closing(code, match.end() - 1)
            if end and _starts_word(code, match.start()):
                masked.overwrite(match.start(), end)


def _layout_macros(masked: Mask, code: str) -> None:
    """Macros for attributes: `struct PACKED Name {`, `} PACKED name;`, `int size ALIGNED(8);`."""
    for match in _CLASS_HEAD_MACRO.finditer(code):
        if _starts_word(code, match.start()):
            masked.overwrite(*match.span(1))
    for match in _LAYOUT_MACRO.finditer(code):
        pattern = _DECLARATOR if match[1] in ";=" else _AFTER_CLASS_BODY
        line_start = code.rfind("\n", 0, match.start()) + 1
        if before := pattern.search(code, max(line_start, match.start() - 200), match.start()):
            masked.overwrite(before.start(1), match.end())


def _placeholders(masked: Mask, code: str) -> None:
    """The `...` of a pasted snippet, where a statement or an argument would stand."""
    for match in _PLACEHOLDER.finditer(code):
        start, end = match.span()
        before = skip_space_back(code, start)
        previous = code[before - 1 : before]
        alone = "\n" in code[before:start] and _REST_IS_BLANK.match(code, end)
        if previous in ";{}" or (alone and previous not in ",("):
            masked.overwrite(start, end)
        elif previous in "(,<":
            masked.overwrite(start, end, "_")


def _conditions(masked: Mask, code: str) -> None:
    """`if ASCEND_IS_AIV {`, and `else (TILING_KEY_IS(1)) {` whose `if` was forgotten."""
    for match in _BARE_CONDITION.finditer(code):
        start, end = match.span(1)
        if code.startswith("(", skip_space(code, end)):
            end = closing(code, end) or end
        if end - start > 2 and _starts_word(code, match.start()):
            masked.overwrite(start, end, "(_".ljust(end - start - 1) + ")")
            masked.conditions[start + 1] = (start, end)
    for match in _FORGOTTEN_IF.finditer(code):
        start, after = match.end(), closing(code, match.end())
        if after and next_character(code, after) not in ("?", "&", "|", ";"):
            masked.overwrite(start, after, " if(_".ljust(after - start - 1) + ")")
            masked.conditions[start + 4] = (start, after)
            masked.forgotten_ifs.add(match.start())


def _member_templates(masked: Mask, code: str) -> None:
    """`mm.Iterate<false>(x)` would parse, with no error, as two comparisons."""
    for match in (match for pattern in _MEMBER_TEMPLATE for match in pattern.finditer(code)):
        keyword = bool(match[1])
        if keyword:
            masked.overwrite(*match.span(1))
        opening = match.start(3 if keyword else 5)
        end = closing_angle(code, opening) if opening >= 0 else None
        if end is None:
            continue
        called = code.startswith("(", skip_space(code, end))
        outer = re.sub(r"\([^()]*\)", "", code[opening:end])
        if keyword or (called and not re.search(r"&&|\|\||\?", outer)):
            masked.template_arguments[match.start(2 if keyword else 4)] = (opening + 1, end - 1)
            masked.overwrite(opening, end)


def _macros(masked: Mask, code: str) -> None:
    """Names in capitals may take anything as an argument and stand for anything."""
    position, last_statement_end = 0, -1
    while match := _MACRO_USE.search(code, position):
        start, position = match.span()
        following = skip_space(code, position)
        called = code.startswith("(", following)
        if not _starts_word(code, start) or not _AFTER_MACRO.match(code, following):
            continue
        before = skip_space_back(code, start)
        previous = ";" if before in (0, last_statement_end) else code[before - 1]
        if called:
            word = (
                _LAST_WORD.search(code[max(before - 12, 0) : before]) if previous != ";" else None
            )
            declared = word and word[0] not in (*_BEFORE_EXPRESSION, "const", "typename")
            end = None if declared or previous == "~" else closing(code, following)
            if end is None:
                continue
            position = end
            if _macro_call(masked, code, match, following, end, previous):
                last_statement_end = end
        elif _is_decoration(code, match, following, previous):
            masked.overwrite(start, position)
            last_statement_end = position


def _macro_call(
    masked: Mask, code: str, name: re.Match[str], opening: int, end: int, previous: str
) -> bool:
    """Hide a call's arguments. Says whether it ends a statement that has no `;`."""
    following = skip_space(code, end)
    word = _WORD.match(code, following)
    new_line = "\n" in code[end:following] or following == len(code)
    if code.startswith(":", following) and previous in ";{}":
        return False  # a constructor
    if word and not new_line and word[0] not in ("else", "and", "or", "const"):
        decorates = _STARTS_DECLARATION.match(word[0]) or _MACRO_USE.fullmatch(word[0])
        masked.overwrite(name.start() if decorates else opening, end)  # otherwise it is a type
        return bool(decorates)
    masked.macro_arguments[name.start()] = (opening + 1, end - 1)
    masked.overwrite(opening, end, "(".ljust(end - opening - 1) + ")")
    closes = code.startswith("}", following)
    if closes and _OPENS_BLOCK.search(code, max(name.start() - 120, 0), name.start()):
        previous = ";"  # it is alone in a block, not in an initialiser
    ends_statement = new_line and (
        word or following == len(code) or (closes and previous not in "{,")
    )
    if not ends_statement and not (closes and previous in ";}"):
        return False
    if end - opening > 2:
        masked.overwrite(opening, end, "();")
    elif end < following:
        masked.overwrite(end, end + 1, ";")
    return True


def _is_decoration(code: str, name: re.Match[str], following: int, previous: str) -> bool:
    """A macro with no arguments that stands for specifiers, a template header or statements."""
    if code.startswith("}", following):
        return previous == ";"
    if _STARTS_DECLARATION.match(code, following):
        return True
    if previous in ";{}" and "_" in name[0] and "\n" in code[name.end() : following]:
        return True
    word = _WORD.match(code, following)
    named_type = word and next_character(code, word.end()) in (",", ")", ";", "=", "[")
    return not named_type and bool(_DECORATION.fullmatch(name[0]))
