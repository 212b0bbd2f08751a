"""Lower expressions: their effects go into the graph, and their values come back as terms."""

from __future__ import annotations

from functools import lru_cache

from msgspec.structs import replace

from ascendlint.finding import Unresolved
from ascendlint.flow import calls, gaps, variables, widths
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Step, Store
from ascendlint.flow.objects import Object, integer_of
from ascendlint.flow.terms import Operation, Term, combine, negation, wrapped
from ascendlint.project.members import meant_by
from ascendlint.project.scope import Bound, Guard
from ascendlint.syntax import integers
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import BOOL, Integer
from ascendlint.syntax.lower import parse_expression


def evaluate(frame: Frame, expression: n.Expression, used: bool = True) -> Term:
    match expression:
        case n.Name():
            found = variables.named(frame, expression)
            return found.target or found if isinstance(found, Object) else found
        case n.Call():
            return calls.call(frame, expression, used)
        case n.Literal():
            return _literal(expression.text)
        case n.Binary() if expression.operator != "," and not _short_circuits(expression):
            left, right = evaluate(frame, expression.left), evaluate(frame, expression.right)
            return widths.operate(expression.operator, left, right)
        case n.Member() | n.Index():
            found = locate(frame, expression)
            return found.resolved() if isinstance(found, Object) else found
        case n.Assign():
            return variables.assign(frame, expression)
        case n.Unary(operator="*" | "&", operand=operand):
            return evaluate(frame, operand)
        case n.Unary(operator=operator, operand=operand):
            return widths.operate(operator, evaluate(frame, operand))
        case n.Binary(operator=","):
            evaluate(frame, expression.left, used=False)
            return evaluate(frame, expression.right, used)
        case n.Binary():
            return _choose(frame, expression, _TRUE, _FALSE)
        case n.Ternary(condition=condition, then=then, otherwise=otherwise):
            return _choose(frame, condition, then, otherwise)
        case n.Cast(type=type, operand=operand):
            value = evaluate(frame, operand, used and type != "void")
            return widths.convert(value, integer_of(frame.scope.types(type)))
        case n.Braces(type="", items=[only]):
            return evaluate(frame, only)
        case n.Braces(items=parts) | n.Unknown(parts=parts):
            calls.lose_all(frame, [evaluate(frame, part) for part in parts], expression)
            if isinstance(expression, n.Braces) and expression.type:
                gaps.leave_out_temporary(frame, frame.scope.types(expression.type), expression)
        case n.BuildCondition(text=text):
            return evaluate(frame, parse_expression(text))
        case n.SizeOf(operand=operand):
            sized = frame.scope.type(operand)
            name = sized.name if sized and sized.name.startswith("DTYPE_") else operand
            return number(frame.scope.leaf(expression)) or Operation(f"sizeof({name})")
        case n.Lambda():
            return Object("lambda", closure=gaps.closure_of(frame, expression))
    return None


def locate(frame: Frame, expression: n.Expression) -> Term:
    """As `evaluate`, but a pointer or reference stands for itself, so that it can be bound."""
    match expression:
        case n.Name():
            return variables.named(frame, expression)
        case n.Member(owner=owner, name=name):
            whole = evaluate(frame, owner)
            if not isinstance(whole, Object):
                return None
            meant = meant_by(frame.scope, expression)
            return whole.member_meant(meant) if meant else whole.member(name.last.name)
        case n.Index(owner=owner, index=index):
            whole, position = evaluate(frame, owner), evaluate(frame, index)
            return _element(frame, whole, position) if isinstance(whole, Object) else None
    return evaluate(frame, expression)


def _element(frame: Frame, whole: Object, position: Term) -> Object:
    if isinstance(position, int):
        return whole.element(position)
    element = whole.element(None)
    if not frame.protocol.readers or (whole.types and not whole.is_global_tensor):
        return element
    index = Object("index")  # a tensor keeps the offset that it was taken at
    frame.graph.add(Store(index, position))
    return replace(element, index=index, parent=whole)


def decide(frame: Frame, condition: n.Expression | None) -> tuple[bool | None, Step, Step]:
    """The verdict if it is a constant, and where to go on if the condition holds, and if not."""
    graph = frame.graph
    match condition:
        case n.Unary(operator="!", operand=operand):
            verdict, holds, fails = decide(frame, operand)
            return None if verdict is None else not verdict, fails, holds
        case n.Binary(operator=operator, left=left, right=right) if _short_circuits(condition):
            decisive = operator == "||"
            first, holds, fails = decide(frame, left)
            if first is decisive:
                return first, holds, fails
            graph.tail = fails if decisive else holds
            second, holds_too, fails_too = decide(frame, right)
            (holds if decisive else fails).next.append(holds_too if decisive else fails_too)
            known = first is not None or second is decisive
            return second if known else None, holds_too, fails_too
    term = widths.bare(evaluate(frame, condition)) if condition else True
    sides = graph.fork(term, frame.site(condition) if condition else None)
    return bool(term) if isinstance(term, int) else None, *sides


def number(value: Integer | None) -> Term:
    if value is None:
        return None
    return bool(value.value) if value.type == BOOL else wrapped(value.value, value.type)


def compile_time(frame: Frame, bound: Bound) -> Term:
    """The term for a template argument or another constant expression."""
    scope = bound.scope
    if value := scope.constant(bound.text):
        return number(value)
    expression = parse_expression(scope.unit.expand(bound.text, scope.path, scope.offset))
    reader = Frame(frame.run, scope, caller=frame.caller)
    return scope.guarded(lambda: evaluate(reader, expression), None)


def all_hold(frame: Frame, guards: tuple[Guard, ...]) -> Term:
    terms = [(compile_time(frame, guard.condition), guard.holds) for guard in guards]
    return combine("&&", *(term if holds else negation(term) for term, holds in terms))


_TRUE, _FALSE = n.Literal(0, 0, "true"), n.Literal(0, 0, "false")


@lru_cache(maxsize=1 << 12)
def _literal(text: str) -> Term:
    return number(integers.literal(text))


def _short_circuits(expression: n.Binary) -> bool:
    """Whether its right side may not run, and has effects."""
    return expression.operator in ("&&", "||") and _has_effects(expression.right)


@lru_cache(maxsize=1 << 10)
def _has_effects(expression: n.Expression) -> bool:
    return any(
        isinstance(node, n.Assign) or (isinstance(node, n.Call) and not node.name.isupper())
        for node in n.walk(expression)
    )


def _choose(
    frame: Frame, condition: n.Expression, then: n.Expression, otherwise: n.Expression
) -> Term:
    graph = frame.graph
    verdict, holds, fails = decide(frame, condition)
    if verdict is not None:
        graph.tail = holds if verdict else fails
        return evaluate(frame, then if verdict else otherwise)
    outcomes = []
    for graph.tail, arm in ((holds, then), (fails, otherwise)):
        with frame.run.branch():
            value = evaluate(frame, arm)
        outcomes.append((graph.tail, value))
    return merge(frame, outcomes, condition)


def merge(
    frame: Frame, outcomes: list[tuple[Step, Term]], node: n.Node, guess: Unresolved | None = None
) -> Term:
    """Join paths that each bring a value. A `guess` says that only one of them is real."""
    graph = frame.graph
    type = widths.shared_type([value for _, value in outcomes]) if outcomes else None
    outcomes = [(end, widths.convert(value, type)) for end, value in outcomes]
    values = list(dict.fromkeys(value for _, value in outcomes))
    if len(values) <= 1:
        graph.join(end for end, _ in outcomes)
        return values[0] if values else None
    # Which of several objects it is cannot be told, so none of them is followed any further.
    objects = [v for v in values if isinstance(v, Object) and (v.closure or frame.tracks(v))]
    result = Object("result", objects[0].types if objects else (), lost=True, deduced=type)
    result.guess = guess if any(isinstance(value, int) for value in values) else None
    ends = []
    for graph.tail, value in outcomes:
        graph.add(Store(result, widths.bare(value)))
        ends.append(graph.tail)
    graph.join(ends)
    calls.lose_all(frame, objects, node)
    return result
