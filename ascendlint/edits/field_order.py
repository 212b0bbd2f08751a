"""Put a macro struct's fields in their best order, each with its comments."""

import re
from bisect import bisect_left
from itertools import pairwise

from ascendlint.edits.lines import ends_line, line_start, line_stop, starts_line
from ascendlint.edits.mirrors import is_read_by_hand
from ascendlint.finding import Edit, Fix
from ascendlint.layout import Struct
from ascendlint.project import Operator
from ascendlint.syntax.file import SourceFile

Span = tuple[int, int]

_SEMICOLON = re.compile(r"\s*;")
_MARKS_A_REGION = re.compile(r"NOLINT(?:BEGIN|END)|clang-format o(?:n|ff)")


def reorder(operator: Operator, struct: Struct, best: Struct) -> Fix | None:
    if best.size is None or any(field.padding for field in best.fields):
        return None
    if any(field.place == field.declaration for field in struct.fields):  # a helper macro's
        return None
    file = operator.project.file(struct.place.path)
    slots = _slots(file, struct)
    if not slots or is_read_by_hand(operator, struct):
        return None
    homes = {field.place: slot for field, slot in zip(struct.fields, slots, strict=True)}
    edits = tuple(
        Edit(file.place(*slot), file.source.text[slice(*homes[field.place])])
        for slot, field in zip(slots, best.fields, strict=True)
        if homes[field.place] != slot
    )
    others = tuple(field.place for field in struct.fields if field.padding)[1:]
    return Fix(f"Reorder the fields of `{struct.name}`", edits, is_safe=False, also_mends=others)


def _slots(file: SourceFile, struct: Struct) -> list[Span] | None:
    """The text that moves with each field. What lies between two slots stays where it is."""
    statements = []
    for field in struct.fields:
        start, end = file.source.span(field.declaration)
        semicolon = _SEMICOLON.match(file.code, end)
        statements.append((start, semicolon.end() if semicolon else end))
    first, last = statements[0][0], line_stop(file, statements[-1][1])
    # A field may depend on a directive or a declaration above it.
    if any(first < directive.start < last for directive in file.directives):
        return None
    if any(file.code[end:start].strip("; \t\n") for (_, end), (start, _) in pairwise(statements)):
        return None
    if all(_is_alone(file, statement) for statement in statements):
        return _with_comments(file, statements)
    # On a shared line, nothing tells whose a comment is.
    has_comment = any(line_start(file, first) <= start < last for start, _ in file.comments)
    return None if has_comment else statements


def _is_alone(file: SourceFile, statement: Span) -> bool:
    start, end = statement
    before = file.code[file.code.rfind("\n", 0, start) + 1 : start]
    return not before.strip() and not file.code[end : line_stop(file, end)].strip("; \t")


def _with_comments(file: SourceFile, statements: list[Span]) -> list[Span]:
    """Whole lines: the field's own, the comments right above, and a trailing comment's rest."""
    source = file.source
    own_lines = [
        (start, end)
        for start, end in file.comments
        if starts_line(file, start) and ends_line(file, end)
        if not _MARKS_A_REGION.search(source.text, start, end)
    ]
    starting_on = {source.line_of(start): start for start, _ in own_lines}
    ending_on = {source.line_of(line_stop(file, end)): start for start, end in own_lines}
    comments = sorted(start for start, _ in file.comments)
    slots: list[Span] = []
    for start, end in statements:
        top, stop = file.code.rfind("\n", 0, start) + 1, line_stop(file, end)
        taken = slots[-1][1] if slots else -1
        while (above := ending_on.get(source.line_of(top) - 1, -1)) > taken:
            top = line_start(file, above)
        trailing = bisect_left(comments, end) < bisect_left(comments, stop)
        while trailing and (below := starting_on.get(source.line_of(stop) + 1)):
            if _column(file, below) <= _column(file, start):
                break  # not indented further, so it is the next field's
            stop = line_stop(file, below)
        slots.append((top, stop))
    return slots


def _column(file: SourceFile, offset: int) -> int:
    return len(file.source.text[line_start(file, offset) : offset].expandtabs(4))
