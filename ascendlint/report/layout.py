"""The report of `ascendlint layout`: a table and a byte map for people, JSON for programs."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_letters

from ascendlint.layout import Field, Form, Struct, best_order
from ascendlint.layout.wording import in_bytes, order_of, saving
from ascendlint.phrases import counted
from ascendlint.report.text import Painter, display_path

ROW_BYTES, WORD_BYTES = 32, 8

_PADDING = ".", "bold red"
_UNKNOWN = "?", "dim"
_STYLES = tuple(f"black on {colour}" for colour in ("cyan", "green", "yellow", "magenta", "white"))

Mark = tuple[str, str]  # a character of the byte map, and its style


def render_json(structs: Sequence[Struct]) -> str:
    return json.dumps({"version": 1, "structs": list(map(_struct_json, structs))}, indent=2) + "\n"


def _struct_json(struct: Struct) -> dict[str, object]:
    best = best_order(struct)
    return {
        "name": struct.name,
        "path": display_path(struct.place.path),
        "line": struct.line,
        "size": struct.size,
        "reason": struct.unknown or None,
        "kind": struct.keyword,
        "namespace": "::".join(filter(None, struct.namespace)),
        "template_arguments": struct.arguments,
        "alignment": struct.alignment,
        "tail_padding": struct.tail_padding,
        "fields": list(map(_field_json, struct.named_fields())),
        "best_order": best and [field.name for field in best.named_fields()],
        "best_size": best and best.size,
    }


def _field_json(field: Field) -> dict[str, object]:
    bits = {} if field.bits is None else {"bits": field.bits, "first_bit": field.first_bit}
    return {
        "name": field.name,
        "type": field.type.spelling,
        "offset": field.offset,
        "size": field.size,
        "reason": field.unknown or None,
        "count": field.type.count,
        "padding": field.padding,
        "line": field.place.line,
        **bits,
    }


def render_text(structs: Sequence[Struct], colour: bool) -> str:
    paint = Painter(colour)
    sections = ["\n".join(_section(struct, paint)) for struct in structs]
    return "\n\n".join([*sections, f"{counted(len(structs), 'struct')}.\n"])


def instance_name(struct: Struct) -> str:
    return struct.name + (f"<{', '.join(struct.arguments)}>" if struct.arguments else "")


def measures(struct: Struct, size: int) -> str:
    padding = f"{struct.padding} of them padding" if struct.padding else "no padding"
    return f"{in_bytes(size)}, {padding}, aligned to {struct.alignment}"


def _section(struct: Struct, paint: Painter) -> Iterator[str]:
    kind = "macro struct" if struct.is_macro else f"plain {struct.keyword}"
    where = f"{display_path(struct.place.path)}:{struct.line}"
    yield f"{paint(instance_name(struct), 'bold')}  {kind}, {paint(where)}"
    if struct.size is None:
        yield paint(f"Size unknown: {struct.unknown}.", "yellow")
    else:
        yield f"{measures(struct, struct.size)}."
    yield ""
    yield from _table(struct, paint)
    if byte_map := list(_byte_map(struct, paint)):
        yield from ("", *byte_map)
    if best := best_order(struct):
        better = f"Smallest order: {order_of(best, struct)} ({saving(best, struct)})."
        if best is not struct:
            yield from ("", paint(better, "green"))
        elif struct.size is not None:
            yield from ("", "This order is already the smallest.")


def _mark(index: int) -> Mark:
    return ascii_letters[index % len(ascii_letters)], _STYLES[index % len(_STYLES)]


def _table(struct: Struct, paint: Painter) -> Iterator[str]:
    rows: list[tuple[Mark, int | None, int | None, str, str]] = []

    def add_padding(size: int | None, end: int | None, label: str) -> None:
        if size:
            rows.append((_PADDING, None if end is None else end - size, size, label, ""))

    def add(field: Field, mark: Mark, indent: str) -> None:
        add_padding(field.padding, field.offset, f"{indent}(padding)")
        name = field.name or ("(base)" if field.form is Form.BASE else "(anonymous)")
        width = "" if field.bits is None else f" : {field.bits}"
        rows.append((mark, field.offset, field.size, indent + name, field.type_text + width))
        for inner in field.inner:
            add(inner, mark, indent + "  ")

    for index, field in enumerate(struct.fields):
        add(field, _mark(index), "")
    add_padding(struct.tail_padding, struct.size, "(tail padding)")
    width = max([len("field"), *(len(row[3]) for row in rows)])
    yield paint(f"     offset   size  {'field':<{width}}  type", "dim")
    for mark, *numbers, name, type in rows:
        offset, size = ("?" if number is None else number for number in numbers)
        text = f"{offset:>8} {size:>6}  {name:<{width}}  {type}".rstrip()
        yield f"  {paint(*mark)}{paint(text, 'red' if mark == _PADDING else '')}"


def _byte_map(struct: Struct, paint: Painter) -> Iterator[str]:
    """One character a byte, as far as offsets are known. Rows within one long field are cut."""
    spans = [
        (field.offset, field.offset + field.size, _mark(index))
        for index, field in enumerate(struct.fields)
        if field.offset is not None and field.size
    ]
    known = struct.size if struct.size is not None else max((s[1] for s in spans), default=0)
    if not spans:
        return

    def mark_at(byte: int) -> Mark:
        if byte >= known:
            return _UNKNOWN
        return next((mark for start, end, mark in spans if start <= byte < end), _PADDING)

    total = known + (struct.size is None)
    edges = {0, total - 1, *(byte for start, end, _ in spans for byte in (start, end - 1))}
    previous = -1
    for row in sorted({byte // ROW_BYTES for byte in edges}):
        if row > previous + 1:
            yield paint(f"{':':>11}", "dim")
        previous, start = row, row * ROW_BYTES
        words = [
            [mark_at(byte) for byte in range(word, min(word + WORD_BYTES, total))]
            for word in range(start, min(start + ROW_BYTES, total), WORD_BYTES)
        ]
        painted = (
            "".join(paint(letter * len(list(run)), style) for (letter, style), run in groupby(word))
            for word in words
        )
        yield f"{paint(f'{start:>11}', 'dim')}  {' '.join(painted)}"
