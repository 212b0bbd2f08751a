"""Hover and inlay hints: where the bytes of a tiling struct lie."""

import re
from collections.abc import Iterator, Sequence

from lsprotocol import types

from ascendlint.layout import Field, Struct, best_order
from ascendlint.layout.listing import tiling_structs_of
from ascendlint.layout.wording import in_bytes, order_of, saving
from ascendlint.lsp.positions import Positions
from ascendlint.project import Project
from ascendlint.report.layout import instance_name, measures
from ascendlint.source import Place

Subject = tuple[Struct, Field | None]  # what a hover is about: a field, or the whole struct

_WORD = re.compile(r"(\.\s*|->\s*)?(\w+)")
_ACCESSOR = re.compile(r"^[gs]et_")


def structs_around(project: Project, path: str) -> list[Struct]:
    """The tiling structs of the operators that a file is part of."""
    return [
        nested
        for operator in project.operators_around([path])
        for struct in tiling_structs_of(operator, {path, *operator.files})
        for nested in struct.with_nested()
    ]


def hover(
    structs: Sequence[Struct],
    path: str,
    position: types.Position,
    positions: Positions,
    kind: types.MarkupKind,
) -> types.Hover | None:
    line, column = position.line + 1, positions.column(path, position)
    words = _WORD.finditer(positions.project.file(path).source.line_text(line))
    word = next((word for word in words if word.start(2) < column <= word.end(2)), None)
    if word is None:
        return None
    place = Place(path, line, word.start(2) + 1, line, word.end(2) + 1)
    subjects = list(_defined_at(structs, place)) or _named(structs, word[2], bool(word[1]))
    is_markdown = kind is types.MarkupKind.Markdown
    texts = dict.fromkeys(
        _field_text(struct, field) if field else _struct_text(struct, is_markdown)
        for struct, field in subjects
    )
    text = "\n\n---\n\n".join(texts) if is_markdown else "\n\n".join(texts).replace("`", "")
    return types.Hover(types.MarkupContent(kind, text), positions.range(place)) if text else None


def inlay_hints(
    structs: Sequence[Struct], path: str, lines: range, positions: Positions
) -> Iterator[types.InlayHint]:
    """One for each line of fields. A template's instances may give a field several offsets."""
    by_line: dict[int, dict[str, None]] = {}
    for field in (field for struct in structs for field in struct.fields):
        end = field.declaration
        if end.path == path and end.end_line - 1 in lines and field.offset is not None:
            padding = f" after {in_bytes(field.padding)} of padding" if field.padding else ""
            by_line.setdefault(end.end_line, {})[f"{field.offset}{padding}"] = None
    file = positions.project.file(path)
    for line, offsets in sorted(by_line.items()):
        start = file.source.offset(line, 1)
        column = len(file.code[start : start + len(file.source.line_text(line))].rstrip()) + 1
        position = positions.range(Place(path, line, column, line, column)).start
        yield types.InlayHint(position, f"offset {', '.join(offsets)}", padding_left=True)


def _defined_at(structs: Sequence[Struct], place: Place) -> Iterator[Subject]:
    for struct in structs:
        if struct.place == place:
            yield struct, None
        yield from ((struct, f) for f in struct.fields if f.place == place and f.name)


def _named(structs: Sequence[Struct], word: str, is_member: bool) -> Iterator[Subject]:
    """A use is matched by name alone, so each answer says which struct it is about."""
    for struct in structs:
        if is_member:
            names = (word, _ACCESSOR.sub("", word) if struct.is_macro else word)
            yield from ((struct, f) for f in struct.named_fields() if f.name in names)
        elif struct.name == word:
            yield struct, None


def _field_text(struct: Struct, field: Field) -> str:
    facts = f"offset {_number(field.offset)}, size {_number(field.size)}"
    if field.padding is not None:
        facts += f", {in_bytes(field.padding) + ' of' if field.padding else 'no'} padding in front"
    unknown = f"\n\nUnknown: {field.unknown}." if field.unknown else ""
    return f"`{instance_name(struct)}::{field.name}` (`{field.type_text}`): {facts}{unknown}"


def _struct_text(struct: Struct, is_markdown: bool) -> str:
    size = struct.size
    facts = f"size unknown: {struct.unknown}" if size is None else measures(struct, size)
    row = "| {} | {} | {} | {} |" if is_markdown else "{:>6}  {:>6}  {:>16}  {}"
    lines = [
        f"`{instance_name(struct)}`: {facts}",
        "",
        row.format("offset", "size", "padding in front", "field"),
        *(["|--:|--:|--:|---|"] if is_markdown else []),
    ]
    for field in struct.named_fields():
        numbers = map(_number, (field.offset, field.size, field.padding))
        lines.append(row.format(*numbers, f"`{field.name}`"))
    if (best := best_order(struct)) and best is not struct:
        lines += ["", f"Smallest order: `{order_of(best, struct)}` ({saving(best, struct)})."]
    return "\n".join(lines)


def _number(number: int | None) -> str:
    return "?" if number is None else str(number)
