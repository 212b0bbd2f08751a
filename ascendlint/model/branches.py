"""Take a branch, and keep account of what depended on it."""

from __future__ import annotations

from ascendlint.model import expressions, sdk_objects, storage
from ascendlint.model.cells import Cell, Closure, Pointer, Value
from ascendlint.model.machine import Frame
from ascendlint.model.values import (
    Dependences,
    Input,
    Number,
    Scalar,
    Unknown,
    constant,
)
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import BOOL


def truth(frame: Frame, value: Value) -> Scalar:
    value = storage.as_number(frame, value)
    if isinstance(value, Pointer):
        return value.present or constant(1, BOOL)
    if isinstance(value, Scalar):
        return value.converted(BOOL) if isinstance(value, Number) else value
    return Unknown("an object is used as a condition")


def steers(frame: Frame, node: n.Node) -> bool:
    """Whether the way taken through a piece of code can matter to the suspect."""
    if frame.body is None:
        return False
    guide = frame.machine.guide
    found = guide.contents.of(node)
    if guide.acts(frame.body, node) or not found.called.isdisjoint(frame.locals):
        return True
    passed = [frame.locals[name] for name in found.passed & frame.locals.keys()]
    if any(sdk_objects.may_hold_device(each) or _is_lambda(each) for each in passed):
        return True
    escapes = found.returns and (
        frame.body.function in guide.relevant or any(map(_is_lambda, frame.locals.values()))
    )
    return escapes or (found.leaves_loop and frame.loop_steers and not isinstance(node, n.Loop))


def _is_lambda(cell: Cell) -> bool:
    return isinstance(cell.value, Closure)


def test(frame: Frame, condition: n.Expression, steering: bool, guess: bool) -> Number:
    """Evaluate a condition. If it is unknown and steers, each way is tried, `guess` first."""
    value = truth(frame, expressions.evaluate(frame, condition))
    if isinstance(value, Number):
        return value
    if not steering:
        return Number(BOOL(0), value.tangled)
    assumed = frame.machine.read(Input(f"guess: {frame.text(condition)}", BOOL, guess, (0, 1)))
    return assumed.also(assumed.threshold(0) | value.tangled)


def pass_on(frame: Frame, node: n.Node, depends: Dependences) -> None:
    """After a branch that did not steer: all that it may assign depends on its condition."""
    if not depends or frame.body is None:
        return
    guide = frame.machine.guide
    found = guide.contents.of(node)
    if found.returns or found.leaves_loop:
        frame.control |= depends
    doubted: list[Cell | str] = list(guide.contents.assigned_by_calls(found))
    for name in found.assigned:
        cell = frame.locals.get(name)
        doubted += [cell or name]
        if cell and isinstance(cell.value, Pointer):
            doubted.append(cell.value.cell)
    frame.machine.distrust(doubted, depends)
