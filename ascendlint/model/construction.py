"""Give cells their first values: declarations, initialisers and constructors."""

from __future__ import annotations

from collections.abc import Sequence

from ascendlint.model import callees, calls, expressions, names, sdk_objects, storage, unrun
from ascendlint.model.cells import Cell, Value
from ascendlint.model.machine import Frame
from ascendlint.model.values import Unknown, constant
from ascendlint.project.scope import Bound, Scope, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.text import split_arguments


def temporary(frame: Frame, spelled: str, arguments: list[Value], node: n.Node) -> Value:
    return initialise(
        frame, storage.new_cell(frame, spelled, spelled), arguments, node, listed=True
    )


def declare(frame: Frame, declaration: n.Declare) -> None:
    machine, name, value = frame.machine, declaration.name, declaration.value
    if declaration.static and declaration in machine.globals:
        frame.locals[name] = machine.globals[declaration]
        return
    cell = storage.new_cell(frame, name, declaration.type)
    cell.rank, cell.is_local = len(declaration.dimensions), True
    cell.is_inert = not value and calls.cannot_matter(frame, cell)
    frame.locals[name] = _initialise_with(frame, cell, value, declaration)
    if declaration.static:
        cell.born, machine.globals[declaration] = 0, frame.locals[name]
    if (
        declaration.constant
        and value
        and machine.remembered((value,), lambda: _is_fixed(frame, value))
    ):
        scope, text = frame.scope, frame.text(value)  # it may serve as a template argument
        frame.scope = machine.remembered(
            (scope, declaration), lambda: scope.binding_of(name, Bound(text, scope))
        )


def _is_fixed(frame: Frame, value: n.Expression) -> bool:
    for node in n.walk(value):
        plain = node.plain if isinstance(node, n.Name) else None
        is_variable = plain in frame.locals and not frame.scope.binding(plain or "")[0]
        if is_variable or isinstance(node, n.Member | n.Index | n.Assign):
            return False
    return True


def _arguments_from(frame: Frame, text: str) -> list[Value]:
    scope = frame.scope
    parts = split_arguments(scope.unit.expand(text, scope.path, scope.offset))
    return [expressions.locate(frame, parse_expression(part)) for part in parts]


def initialise_from(frame: Frame, cell: Cell, text: str) -> Cell:
    """Initialise a global or a member from the text of its value."""
    expression = names.parsed(frame, text, frame.scope)
    return _initialise_with(frame, cell, expression, expression)


def _initialise_with(frame: Frame, cell: Cell, value: n.Expression | None, node: n.Node) -> Cell:
    if not isinstance(value, n.Braces) or value.type:
        return initialise(frame, cell, [expressions.locate(frame, value)] if value else [], node)
    if cell.rank:
        for index, item in enumerate(value.items):
            if isinstance(part := storage.element(frame, cell, constant(index)), Cell):
                cell.members[part.name] = _initialise_with(frame, part, item, node)
        return cell
    arguments = [expressions.locate(frame, item) for item in value.items]
    if not arguments and not storage.is_object(cell):
        arguments = [constant(0)]
    return initialise(frame, cell, arguments, node, listed=True)


def initialise(
    frame: Frame, cell: Cell, arguments: list[Value], node: n.Node, listed: bool = False
) -> Cell:
    """Give a new cell its first value. A reference gives way to the cell that it is bound to."""
    first, type = arguments[0] if len(arguments) == 1 else None, cell.type
    if isinstance(first, Cell) and type and type.reference:
        storage.adopt(frame, first, type)
        return first
    is_copy = isinstance(first, Cell) and (
        not listed or bool(type and first.type and first.type.definition is type.definition)
    )
    if type and not type.is_indirect and not cell.is_inert:
        unrun.lifetime(frame, type)
        if _converts(first, type, is_copy):
            unrun.note(frame, f"the conversion to `{type.name}` is not run by the model")
    if storage.is_object(cell) and not is_copy and not isinstance(first, Unknown):
        _construct(frame, cell, arguments, node)
    elif first is not None:
        storage.store(
            frame, cell, storage.load(frame, first, node) if isinstance(first, Cell) else first
        )
    else:
        sdk_objects.give_away(frame, arguments, f"the constructor of `{cell.name}`")
    return cell


def _converts(value: Value | None, type: Type, is_copy: bool) -> bool:
    """Whether a constructor may run where the value of another type is only stored."""
    own = value.type if isinstance(value, Cell) and is_copy else None
    is_other = isinstance(value, Unknown) or (own and own.definition is not type.definition)
    return bool(is_other and type.inside and type.inside.member(type.name))


def _construct(frame: Frame, made: Cell, arguments: list[Value], node: n.Node) -> None:
    if made.rank and made.type:
        unrun.parts(frame, made.type)
    if made.type and not made.rank and not made.is_inert:
        _construct_as(frame, made, made.type, arguments, node)


def _construct_as(
    frame: Frame, made: Cell, type: Type, arguments: list[Value], node: n.Node
) -> None:
    inside = type.inside
    unrun.lifetime(frame, type)
    if not type.definition or not inside or sdk_objects.is_modelled(type):
        sdk_objects.give_away(frame, arguments, f"the constructor of `{type.name}`")
        return
    given = tuple(map(calls.type_of, arguments))
    own = [found for found in inside.member(type.name) if found.scope is inside]
    rivals = frame.machine.remembered((inside, given), lambda: callees.possible(own, given))
    if type.name in frame.machine.guide.relevance.unseen_lifetimes:
        unrun.note(frame, f"the constructor or destructor of `{type.name}` is out of sight")
    if callee := calls.select(frame, rivals, node):
        calls.invoke(frame, callee, made, arguments, node)
        return
    inherited = arguments if inside.bases else []  # `using Base::Base;`
    construct_parts(Frame(frame.machine, inside, None, made), made, inside, {}, node, inherited)
    for field, argument in zip(type.definition.fields, arguments[len(inherited) :], strict=False):
        part = storage.member(frame, made, field.name)
        made.members[field.name] = initialise(frame, part, [argument], node)


def construct_parts(
    frame: Frame,
    made: Cell,
    inside: Scope,
    initialisers: dict[str, str],
    node: n.Node,
    inherited: Sequence[Value] = (),
) -> None:
    """Construct the bases and members of an object, before its constructor's body runs."""
    frame.machine.tick()
    reader = Frame(frame.machine, frame.scope, None, made, frame.locals)
    if inside.definition and inside.definition.name in initialisers:
        unrun.note(frame, "a constructor that delegates is not modelled")
    for base in inside.bases:
        if base.when:
            unrun.note(frame, f"it is not known whether `{base.name}` is a base class")
        arguments = list(inherited)
        for name, text in initialisers.items():
            if (type := frame.scope.type(name)) and type.name == base.name:
                arguments = _arguments_from(reader, text)
        _construct_as(reader, made, base, arguments, node)
    for field in inside.definition.fields if inside.definition else ():
        value = f"{{{initialisers[field.name]}}}" if field.name in initialisers else field.value
        types = inside.types(field.type)
        is_class = any(t.definition and not t.reference for t in types)
        for unseen in (t for t in types if not t.definition):
            unrun.lifetime(frame, unseen)
        if (value or is_class) and frame.scope.unit.compiles(field):
            part = storage.member(reader, made, field.name)
            if value:
                made.members[field.name] = initialise_from(reader, part, value)
            elif storage.is_object(part):
                _construct(reader, part, [], node)
