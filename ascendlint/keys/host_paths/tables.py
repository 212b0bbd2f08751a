"""The cells of a constant array or map that a look-up may give."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from ascendlint.keys.host_paths.frames import Frame
from ascendlint.keys.host_paths.states import Value
from ascendlint.project.scope import Scope
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import Integer
from ascendlint.syntax.lower import parse_expression

_PAIR = ("first", "second")


class _Cells(msgspec.Struct, frozen=True):
    items: Sequence[n.Expression]
    type: str  # of the whole table
    number: Callable[[n.Expression], Integer | None]
    place: Callable[[n.Expression], Place]

    def column(self, index: int | None) -> "_Cells | None":
        """One item of each row, or all of them."""
        rows = [each.items for each in self.items if isinstance(each, n.Braces)]
        if len(rows) < len(self.items) or any(len(row) <= (index or 0) for row in rows):
            return None
        picked = [row if index is None else [row[index]] for row in rows]
        return replace(self, items=[item for row in picked for item in row])


def looked_up(frame: Frame, node: n.Expression) -> list[Value]:
    """Empty if the expression is no look-up in a table."""
    cells = _cells(frame, node)
    return (
        [Value(cells.number(each), (cells.place(each),)) for each in cells.items] if cells else []
    )


def _cells(frame: Frame, node: n.Expression) -> _Cells | None:
    match node:
        case (
            n.Index(owner=owner, index=index)
            | n.Call(callee=n.Member(owner=owner), arguments=[index])
        ):
            how = node.name if isinstance(node, n.Call) else "at"
            table = _cells(frame, owner) if how in ("at", "find") else None
            is_map = table is not None and "map" in table.type
            position = None if is_map else frame.code.constant(index)
            rows = table and table.column(position.value if position else None)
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
        return _Cells([local.value], local.type, code.constant, code.body.place)
    fields = frame.program.fields(name.name.last.name, frame.inside)
    match [each for each in fields if frame.program.visible(each, code.function)]:
        case [table] if table.value and (table.constant or table.static or not table.owner):
            unit = frame.program.unit(table)
            items = parse_expression(unit.expand(table.value, table.path, table.start))
            scope = Scope.around(unit, table)
            if isinstance(items, n.Braces):
                return _Cells([items], table.type, scope.value, lambda _: unit.place(table))
    return None
