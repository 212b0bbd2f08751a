"""Missing semicolons: line ends at which a `;` makes the parser accept what it rejected."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from ascendlint.errors import Unanalysable
from ascendlint.syntax.hollow import body_ranges
from ascendlint.syntax.lower import SyntaxFault, check_statements
from ascendlint.syntax.malformed import Malformation, MayBeMacro, bracket_pairs, word_before
from ascendlint.syntax.outline import read_outline
from ascendlint.syntax.text import KEYWORDS, blank_ranges, skip_space, skip_space_back

MAX_TRIALS = 32  # parses of one body, or of the declarations

_NEXT_WORD = re.compile(r"\w*")
# What may end a statement, and then what may start the next one.
_JUNCTION = re.compile(r"""(?:\w|[)\]}"']|\+\+|--)(?=[ \t]*\n\s*[A-Za-z_]|\s+\}|\s+\Z)""")
_ENDS_STATEMENT = ("break", "continue", "return", "const")


def missing_semicolons(code: str, may_be_macro: MayBeMacro) -> Iterator[Malformation]:
    """Those that make a body, or all the declarations, parse. Brackets must match."""
    bodies = body_ranges(code)
    openings = {right: left for left, right in bracket_pairs(code)}
    junctions = [
        match.end()
        for match in _JUNCTION.finditer(code)
        if _may_end_statement(code, match.end(), openings.get(match.start()), may_be_macro)
    ]
    found = []
    for start, end in bodies:
        inside = junctions[bisect_right(junctions, start) : bisect_right(junctions, end - 1)]
        mended = _semicolons(code[start:end], [each - start for each in inside], _fault_in_body)
        found += [start + each for each in mended]
    outline = blank_ranges(code, bodies)
    outside = [each for each in junctions if not outline[each - 1].isspace()]
    for end in sorted(found + _semicolons(outline, outside, _fault_in_outline)):
        yield Malformation(end - 1, end, "a `;` is missing after this", "add the `;`", ";")


def _may_end_statement(code: str, end: int, opening: int | None, may_be_macro: MayBeMacro) -> bool:
    """Whether a line break here cannot be explained by a macro, or by a type before its name."""
    following = _NEXT_WORD.match(code, skip_space(code, end))
    if following and may_be_macro(following[0]):
        return False
    if opening is not None and code[opening] == "{" and _opens_block(code, opening, may_be_macro):
        return False
    if opening is not None:
        head = word_before(code, opening) if code[opening] == "(" else ""
        return head not in ("if", "constexpr", "for", "switch") and not may_be_macro(head)
    word = word_before(code, end)
    line = code[code.rfind("\n", 0, end) + 1 : end - len(word)].strip()
    if word in KEYWORDS:
        return word in _ENDS_STATEMENT
    may_be_type = word and (not line or (line.endswith("::") and "=" not in line))
    return not may_be_type and not may_be_macro(word)


def _opens_block(code: str, opening: int, may_be_macro: MayBeMacro) -> bool:
    """A block needs no `;`, unlike a class, a list or a lambda."""
    end = skip_space_back(code, opening)
    line, word = code[code.rfind("\n", 0, end) + 1 : end], word_before(code, opening)
    if line.endswith(")"):
        return not re.search(r"=\s*\[", line)
    return line[-1:] in ";{}:" or word in ("else", "do", "try") or may_be_macro(word)


def _semicolons(
    code: str, junctions: Sequence[int], first_fault: Callable[[str], int | None]
) -> list[int]:
    """The junctions at which a `;` each mends the whole text; none if it stays broken."""
    found: list[int] = []
    try:
        fault = first_fault(code) if junctions else None
        line = code.rfind("\n", 0, fault or 0) + 1
        near = code.rfind("\n", 0, skip_space_back(code, line))  # it may be seen a line late
        for junction in [each for each in junctions if each > near][:MAX_TRIALS]:
            if fault is None:
                break
            trial = f"{code[:junction]};{code[junction + 1 :]}"
            later = first_fault(trial)
            if later is None or later > max(fault, skip_space(code, junction)):
                code, fault = trial, later
                found.append(junction)
    except Unanalysable:
        return []
    return found if fault is None else []


def _fault_in_body(code: str) -> int | None:
    try:
        check_statements(f"{{{code}}}")  # a snippet's last statement needs no `;`
    except SyntaxFault as fault:
        return max(fault.offset - 1, 0)
    return None


def _fault_in_outline(code: str) -> int | None:
    return min(read_outline("", code).faults, default=None)
