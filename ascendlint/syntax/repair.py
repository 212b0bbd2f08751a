"""A second mask, for valid but rare code that tree-sitter rejects.

It runs only on text that failed to parse, so common code does not pay for it. It must leave the
meaning of the rest alone: types and template headers are read from the original text by range.
"""

import re

from ascendlint.syntax.mask import Mask
from ascendlint.syntax.text import KEYWORDS, argument_ranges, closing, closing_angle

_NAME = rf"(?!(?:{'|'.join(sorted(KEYWORDS))})\b)[A-Za-z_]\w*\b"

# Group 1 of each pattern is overwritten with the text, padded with blanks. Most runs need none
# of them, so they are not compiled ahead.
_REWRITES = [
    (r"(<<<[^;{}]*?>>>)", ""),  # a direct kernel launch
    (r"(\[\s*(?:host\s*,\s*)?aicore\s*\])", ""),
    (r"(\[\[\s*[a-z][^\[\]]*\]\])", ""),
    (r"\b(PRI[diouxX](?:\d+|PTR|MAX))\b", ""),
    (r"\b(template\s+(?:class|struct)\s[^;{}=]*>\s*;)", ""),  # an explicit instantiation
    (r"\b(typeid)\s*\(", "sizeof"),
    (r"\b__builtin_bit_cast\s*\(([^;{}(),]+),", "_"),  # a type as an argument
    (r"(?:[=(,]|\breturn)\s*(typename)\s[\w:<> ]+\{", ""),  # `typename T::Size{}`
    (r"(?:->|(?<!\d)\.)(\*)", ""),  # `object.*member`
    (r"\b((?:\w+::)+)\*", ""),  # `int (Class::*member)()`
    (r"->\s*(enum|struct)\b", ""),
    (r"\benum (: )", "_:"),  # an underlying type but no name
    (r"<\s*\w+\s*(\*)\s*\w+\s*>", "+"),  # `Int<ROWS * COLUMNS>` is no pointer
    (r"\bnew\b[^;(){}\[]*?(\*+)\s*\[", ""),
    (r"\bdelete\s*(\[\s*\])", ""),
    (r"\busing\s+[\w:]+\s*(,[^;{}]*);", ""),
    (r"\boperator\s*\(\)\s*(<[^;{}()]*>)", ""),
    (r"\(\s*\*\s*\w*\)\s*([A-Z][A-Z0-9_]+)\s*;", "()"),  # a macro for a parameter list
    # Macros for specifiers, whatever their spelling: `KERNEL void Run(int* RESTRICT out)`.
    (
        rf"(?m)(?:^|[;{{}}(,]|\binline\b)[ \t]*({_NAME})[ \t]+"
        rf"(?=(?:inline|static|constexpr)\b|(?:const\s+)?{_NAME}(?:::\w+)*(?:<[^;{{}}]*?>)?"
        rf"[ \t*&]+{_NAME})",
        "",
    ),
    (rf"\*[ \t]*([A-Z][A-Z0-9_]+)[ \t]+{_NAME}", ""),
]
_OPERATOR_CALL = re.compile(r"(?:\.|->)\s*(operator\s*(?:\(\)|[^\w\s(]+))")
_ALIASED = re.compile(r"\busing\s+\w+\s*=\s*((?:[=!<>]=|[^;{}=])*[^;{}\s=])\s*;")
_DECLTYPE = re.compile(r"\bdecltype\s*\(")
_ASSEMBLY = re.compile(r"\b(?:__)?asm(?:__)?(?:\s+volatile)?\s*\(")
_TEMPLATE_HEADER = re.compile(r"\btemplate\s*<")
_BRACED_DEFAULT = re.compile(r"=\s*(\{[^{};]*\})(?=\s*(?:,(?:[^;{}]|\{[^;{}]*\})*)?\))")
_FIRST_ASSIGNS = re.compile(
    r"(?:[^\w\s]|\b(?:return|else|do))\s*(\()\s*\*?(?:\w+|\(\s*\w+\s*\))"
    r"(?:(?:\.|->|::)\w+|\[[^;\[\]]*\])*\s*(?:[-+*/%&|^]|<<|>>)?=(?!=)"
)


def repair(masked: Mask) -> None:
    code = masked.current()
    for pattern, text in _REWRITES:
        for match in re.finditer(pattern, code):
            masked.overwrite(*match.span(1), text)
    for match in _BRACED_DEFAULT.finditer(code):
        masked.overwrite(*match.span(1), '"'.ljust(len(match[1]) - 1) + '"')
    for match in _ASSEMBLY.finditer(code):
        masked.overwrite(match.start(), closing(code, match.end() - 1) or match.start())
    for match in _TEMPLATE_HEADER.finditer(code):
        masked.overwrite(match.start(), closing_angle(code, match.end() - 1) or match.start())

    # What only has to be found, not taken apart, becomes one long name.
    names = [m.span(1) for pattern in (_OPERATOR_CALL, _ALIASED) for m in pattern.finditer(code)]
    names += [(m.start(), closing(code, m.end() - 1) or 0) for m in _DECLTYPE.finditer(code)]
    for start, end in names:
        if end > start and not masked.data[start:end].isspace():
            masked.overwrite(start, end, "_" * (end - start))
    _comma_expressions(masked, code)


def _comma_expressions(masked: Mask, code: str) -> None:
    """In `(a = b, c)`, the parser expects the `)` right after the assignment."""
    position = 0
    while match := _FIRST_ASSIGNS.search(code, position):
        position = match.end(1)
        end = closing(code, match.start(1))
        operands = argument_ranges(code, match.end(1), end - 1, angles=True) if end else []
        if len(operands) > 1:
            masked.hide_operand(*operands[0])
            position = operands[0][1]
