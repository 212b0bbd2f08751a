"""Evaluate expressions."""

from __future__ import annotations

from ascendlint.model import (
    branches,
    calls,
    construction,
    names,
    sdk_objects,
    static_types,
    storage,
    unrun,
    values,
)
from ascendlint.model.cells import Cell, Closure, Pointer, Value
from ascendlint.model.machine import Frame
from ascendlint.model.values import Number, Scalar, Unknown, constant
from ascendlint.project.members import meant_by
from ascendlint.project.scope import Type
from ascendlint.syntax import integers
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import BOOL, COMPARISONS
from ascendlint.syntax.lower import parse_expression


def evaluate(frame: Frame, expression: n.Expression) -> Value:
    found = locate(frame, expression)
    return storage.load(frame, found, expression) if isinstance(found, Cell) else found


def scalar(frame: Frame, expression: n.Expression) -> Scalar:
    return storage.as_scalar(frame, evaluate(frame, expression))


def locate(frame: Frame, expression: n.Expression) -> Value:
    """The cell that an expression designates, or its value if it designates none."""
    frame.machine.tick()
    match expression:
        case n.Name():
            return names.named(frame, expression)
        case n.Binary():
            return _binary(frame, expression)
        case n.Member():
            whole = referent(evaluate(frame, expression.owner))
            if not isinstance(whole, Cell):
                return whole
            meant = meant_by(frame.scope, expression)
            return storage.member(frame, whole, expression.name.last.name, meant)
        case n.Call():
            return calls.call(frame, expression)
        case n.Literal(text=text):
            integer = integers.literal(text)
            return Number(integer) if integer else Unknown(f"`{text[:20]}` is not an integer")
        case n.Assign():
            return _assign(frame, expression)
        case n.Index(owner=owner, index=index):
            return storage.element(frame, evaluate(frame, owner), scalar(frame, index))
        case n.Cast(type=target, operand=operand) | n.Braces(type=target, items=[operand]) if (
            target
        ):
            return cast(frame, evaluate(frame, operand), target, expression)
        case n.Unary(operator="&", operand=operand):
            found = locate(frame, operand)
            return Pointer(found) if isinstance(found, Cell) else found
        case n.Unary(operator=symbol, operand=operand):
            return _unary(frame, symbol, evaluate(frame, operand))
        case n.Ternary():
            return _ternary(frame, expression)
        case n.SizeOf(operand=operand):
            return names.size_of(frame, operand)
        case n.Lambda():
            return calls.close_over(frame, expression)
        case n.BuildCondition(text=text):
            return names.compile_time(frame, parse_expression(text), frame.scope)
        case n.Braces(type="", items=[only]):
            return evaluate(frame, only)
        case n.Braces(type=type, items=items) if type:
            return construction.temporary(
                frame, type, [locate(frame, each) for each in items], expression
            )
        case n.Braces(items=parts) | n.Unknown(parts=parts):
            sdk_objects.give_away(
                frame, [locate(frame, each) for each in parts], "an initialiser list"
            )
    return Unknown(f"`{frame.text(expression)[:40]}` is not modelled")


def referent(value: Value) -> Value:
    if isinstance(value, (Number, Closure)):
        return Unknown("a null pointer is followed")
    return value.cell if isinstance(value, Pointer) else value


def _unary(frame: Frame, symbol: str, operand: Value) -> Value:
    unrun.operator(frame, symbol, operand)
    if symbol == "*":
        return referent(operand)
    read = branches.truth if symbol == "!" else storage.as_scalar
    return values.unary(symbol, read(frame, operand))


def _binary(frame: Frame, expression: n.Binary) -> Value:
    symbol = expression.operator
    if symbol in ("&&", "||"):
        return _logical(frame, expression)
    left = evaluate(frame, expression.left)
    if symbol == ",":
        return locate(frame, expression.right)
    return operate(frame, expression, symbol, left, evaluate(frame, expression.right))


def operate(frame: Frame, node: n.Node, symbol: str, left: Value, right: Value) -> Value:
    left, right = storage.as_number(frame, left), storage.as_number(frame, right)
    if isinstance(left, Number) and isinstance(right, Number):
        result = values.binary(symbol, left, right)
        if (left.counts or right.counts) and symbol in COMPARISONS and isinstance(result, Number):
            return frame.machine.trips.compared(node, left, right, result)
        return result
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return values.binary(symbol, left, right)
    unrun.operator(frame, symbol, left, right)
    pointer, other = (left, right) if isinstance(left, Pointer | Cell) else (right, left)
    if isinstance(pointer, Pointer | Cell) and isinstance(other, Number):
        if symbol in ("==", "!=") and not other.value:
            return values.binary(symbol, branches.truth(frame, pointer), other)
        if symbol == "+" and isinstance(moved := storage.element(frame, pointer, other), Cell):
            return Pointer(moved)
    if isinstance(left, Pointer) and isinstance(right, Pointer) and symbol in ("==", "!="):
        return constant((left.cell is right.cell) == (symbol == "=="), BOOL)
    return Unknown(f"`{symbol}` is not modelled for addresses and objects")


def _logical(frame: Frame, expression: n.Binary) -> Scalar:
    decisive = expression.operator == "||"
    steering = branches.steers(frame, expression.right)
    left: Scalar
    if steering:
        left = branches.test(frame, expression.left, steering, guess=not decisive)
        frame.machine.steer(expression, left.value, left.depends)
    else:
        left = branches.truth(frame, evaluate(frame, expression.left))
    right = left
    if isinstance(left, Unknown) or bool(left.value) != decisive:
        right = branches.truth(frame, evaluate(frame, expression.right))
    if not steering:
        branches.pass_on(frame, expression.right, left.tangled)
    if isinstance(left, Unknown):
        return right if isinstance(right, Number) and bool(right.value) == decisive else left
    return right.also(left.depends) if isinstance(right, Number) else right


def _ternary(frame: Frame, expression: n.Ternary) -> Value:
    steering = any(branches.steers(frame, arm) for arm in (expression.then, expression.otherwise))
    condition = branches.test(frame, expression.condition, steering, guess=True)
    if steering:
        frame.machine.steer(expression, condition.value, condition.depends)
    found = locate(frame, expression.then if condition.value else expression.otherwise)
    type = static_types.type_of(frame, expression)
    if type and isinstance(found, Cell) and found.integer != type:
        found = storage.load(frame, found, expression)
    if type and isinstance(found, Number):
        found = found.converted(type)
    if not steering:
        branches.pass_on(frame, expression, condition.depends)
    if not condition.depends:
        return found
    value = storage.load(frame, found, expression) if isinstance(found, Cell) else found
    return storage.depending(frame, value, condition.depends, expression)


def _assign(frame: Frame, assignment: n.Assign) -> Value:
    value = evaluate(frame, assignment.value)
    cell = locate(frame, assignment.target)
    if not isinstance(cell, Cell):
        sdk_objects.give_away(frame, [value], "a place that is not known")
        return cell
    old, step = None, None
    if assignment.operator:
        old, amount = storage.load(frame, cell, assignment), value
        value = operate(frame, assignment, assignment.operator, old, amount)
        adds = assignment.operator in ("+", "-")
        step = amount.value if adds and isinstance(amount, Number) and not amount.tangled else 0
    elif cell.integer != BOOL:
        step = frame.machine.remembered((assignment,), lambda: _step_of(frame, assignment))
    if isinstance(value, Number):
        value = frame.machine.trips.stored(assignment, value, cell.born, step)
    storage.store(frame, cell, value)
    if cell.name == "isFirstIter_":
        frame.note(assignment, "the flag is set")
    return old if assignment.yields_old and old else cell


def _step_of(frame: Frame, assignment: n.Assign) -> int | None:
    """1 for `i = i + 1`, 0 for any other use of the old value, and None for no use of it."""
    target = frame.text(assignment.target)
    match assignment.value:
        case n.Binary(operator="+" | "-", left=left, right=n.Literal(text="1")):
            if frame.text(left) == target:
                return 1
    return 0 if any(frame.text(node) == target for node in n.walk(assignment.value)) else None


def cast(frame: Frame, value: Value, spelled: str, node: n.Node) -> Value:
    holder = storage.new_cell(frame, spelled, spelled)
    if holder.type and holder.type.reference:
        return value
    if storage.is_object(holder):
        return construction.temporary(frame, spelled, [value], node)
    if isinstance(value, Cell) and not holder.integer:
        return value
    if isinstance(value, Pointer) and holder.type and _regroups_bytes(value.cell, holder.type):
        read_as = holder.type.referent
        return Pointer(Cell(value.cell.name, read_as, read_as.integer), value.present)
    storage.store(frame, holder, value)
    return holder.value or value


def _regroups_bytes(memory: Cell, pointer: Type) -> bool:
    """Whether an input is read as wider or other integers, whose values are then not known."""
    integer = pointer.referent.integer if pointer.pointers and memory.source else None
    is_other = integer and integer.bits > 8 and integer != memory.integer
    return bool(is_other) and not storage.is_object(memory)
