"""The cells of a constant array or map that a look-up may give."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ascendlint.keys.host_paths.frames import Frame
from ascendlint.project.scope import Scope
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import Integer
from ascendlint.syntax.lower import parse_expression

_PAIR = ("first", "second")


Picks = tuple[tuple[n.Expression, n.Expression], ...]  # each index, and what it must be


class Cell(NamedTuple):
    item: n.Expression
    number: Integer | None
    place: Place
    picks: Picks


class _Cells(msgspec.Struct, frozen=True):
    items: Sequence[tuple[n.Expression, Picks]]
    type: str  # of the whole table
    number: Callable[[n.Expression], Integer | None]
    place: Callable[[n.Expression], Place]

    def cells(self) -> list[Cell]:
        return [Cell(item, self.number(item), self.place(item), p) for item, p in self.items]

    def column(self, index: int) -> "_Cells | None":
        rows = [(each.items, picks) for each, picks in self.items if isinstance(each, n.Braces)]
        if len(rows) < len(self.items) or any(len(row) <= index for row, _ in rows):
            return None
        return replace(self, items=[(row[index], picks) for row, picks in rows])

    def rows(self, index: n.Expression) -> "_Cells | None":
        """All of them, each with the value of the index that picks it."""
        tables = [(each.items, picks) for each, picks in self.items if isinstance(each, n.Braces)]
        items = [
            (row, (*picks, (index, self._key(row, position))))
            for rows, picks in tables
            for position, row in enumerate(rows)
        ]
        return replace(self, items=items) if len(tables) == len(self.items) else None

    def _key(self, row: n.Expression, position: int) -> n.Expression:
        """In a form that means the same in any function."""
        if "map" in self.type and isinstance(row, n.Braces) and row.items:
            if not (number := self.number(row.items[0])):
                return row.items[0]
            position = number.value
        return parse_expression(str(position))


def looked_up(frame: Frame, node: n.Expression) -> list[Cell]:
    """Empty if the expression is no look-up in a table."""
    cells = _cells(frame, node)
    is_whole = not cells or any(isinstance(item, n.Braces) for item, _ in cells.items)
    return cells.cells() if cells and not is_whole else []


def row_keys(frame: Frame, search: n.Call) -> tuple[list[Cell], n.Expression] | None:
    """For `set.count(x)`, `map.find(x)` or `std::find(...)`: what the table holds, and `x`."""
    match search.name, search.callee, search.arguments:
        case "find" | "count" | "contains", n.Member(owner=table), [wanted]:
            pass
        case "find" | "count", n.Name(), [n.Call(callee=n.Member(owner=table)), _, wanted]:
            pass
        case _:
            return None
    whole = _cells(frame, table)
    rows = whole and whole.rows(wanted)
    keys = rows.column(0) if rows and "map" in rows.type else rows
    return (keys.cells(), wanted) if keys else None


def _cells(frame: Frame, node: n.Expression) -> _Cells | None:
    match node:
        case (
            n.Index(owner=owner, index=index)
            | n.Call(callee=n.Member(owner=owner), arguments=[index])
        ):
            how = node.name if isinstance(node, n.Call) else "at"
            table = _cells(frame, owner) if how in ("at", "find") else None
            is_map = table is not None and "map" in table.type
            rows = table.rows(index) if table and (is_map or how == "at") else None
            is_whole_pair = how == "find" or isinstance(index, n.Unknown)  # or a range `for`
            return rows.column(1) if rows and is_map and not is_whole_pair else rows
        case n.Member(owner=owner, name=name) if rows := _cells(frame, owner):
            row = frame.program.class_in(rows.type, frame.code.function)
            fields = _PAIR if name.last.name in _PAIR or not row else [f.name for f in row.fields]
            return rows.column(fields.index(name.last.name)) if name.last.name in fields else None
        case n.Name():
            return _named(frame, node)
    return None


def _named(frame: Frame, name: n.Name) -> _Cells | None:
    code = frame.code
    if local := code.locals.get(name):
        if not isinstance(local, n.Declare) or not local.value or local in code.named_in_targets:
            return None
        if not isinstance(local.value, n.Braces):
            return _cells(frame, local.value)
        return _Cells([(local.value, ())], local.type, code.constant, code.body.place)
    fields = frame.program.fields(name.name.last.name, frame.inside)
    match [each for each in fields if frame.program.visible(each, code.function)]:
        case [table] if table.value and (table.constant or table.static or not table.owner):
            unit, items = frame.program.unit(table), frame.program.initialiser(table)
            scope = Scope.around(unit, table)
            if isinstance(items, n.Braces):
                return _Cells([(items, ())], table.type, scope.value, lambda _: unit.place(table))
    return None
