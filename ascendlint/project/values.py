"""The values of named constants, type traits and `constexpr` calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ascendlint.project.bodies import Unreadable
from ascendlint.project.meanings import Bound
from ascendlint.project.type_names import is_base_of, same_type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable
from ascendlint.syntax.integers import BOOL, LIMITS, ULONG, Integer
from ascendlint.syntax.names import Segment

if TYPE_CHECKING:
    from ascendlint.project.scope import Scope

_TRAITS: dict[str, Callable[[Bound, Bound], bool | None]] = {
    **dict.fromkeys(("is_same", "is_same_v", "IsSameType", "SupportType"), same_type),
    **dict.fromkeys(("is_base_of", "is_base_of_v"), is_base_of),
}


def leaf(scope: Scope, expression: n.Expression) -> Integer | None:
    match expression:
        case n.Name(name=name):
            return _named_value(scope, name.segments)
        case n.Cast(type=target, operand=operand) | n.Braces(type=target, items=[operand]):
            return scope.convert(scope.value(operand), target)
        case n.SizeOf(operand=operand):
            size = (type := scope.type(operand)) and type.builtin_size
            return ULONG(size) if size else None
        case n.Call(callee=n.Name(name=name)):
            return _call_value(scope, expression, name.segments)
    return None


def _named_value(scope: Scope, segments: Sequence[Segment]) -> Integer | None:
    *qualifier, last = segments
    is_bound, bound = scope.binding(last.name)
    if is_bound and not qualifier:
        return bound.scope.constant(bound.text) if bound else None
    if last.name in LIMITS and not scope.lookup(segments):
        return LIMITS[last.name]
    trait = qualifier[-1] if qualifier and last.name == "value" else last
    if trait.name in _TRAITS and len(trait.arguments or ()) == 2:
        holds = _TRAITS[trait.name](*scope.arguments_of(trait))
        return None if holds is None else BOOL(holds)
    values = set()
    for found in scope.lookup(segments):
        variable = found.declaration
        if not isinstance(variable, Variable) or not variable.constant or variable.dimensions:
            return None
        if variable.value is not None:
            inner = found.scope.enter(variable, scope.arguments_of(last))
            values.add(inner.convert(inner.constant(variable.value), variable.type))
    return values.pop() if len(values) == 1 else None


def _call_value(scope: Scope, call: n.Call, segments: Sequence[Segment]) -> Integer | None:
    values = [scope.value(argument) for argument in call.arguments]
    known = [value for value in values if value]
    if len(known) < len(values):
        return None
    functions = [
        (found.declaration, found.scope)
        for found in scope.lookup(segments)
        if isinstance(found.declaration, Function) and found.declaration.body
    ]
    if not functions and len(known) == 2 and call.name in ("max", "min"):
        return (max if call.name == "max" else min)(known, key=lambda each: each.value)
    if not functions and len(known) == 1:
        return scope.convert(known[0], "::".join(segment.name for segment in segments))
    if len(functions) != 1 or "constexpr" not in functions[0][0].head:
        return None
    function, outer = functions[0]
    # The values are bound in it, so this call cannot share a scope with others.
    inner = outer.enter_anew(function, scope.arguments_of(segments[-1]))
    for parameter, value in zip(function.parameters, known, strict=False):
        spelled = f"{value.value}{'' if value.type.signed else 'U'}{'L' * (value.type.bits > 32)}"
        inner.bindings[parameter.name] = Bound(spelled, inner)
    try:
        match scope.unit.body(function).block.statements:
            case [n.Return(value=n.Expression() as result)]:
                returned = inner.value(result)
                return inner.convert(returned, function.returns) or returned
    except Unreadable:
        pass
    return None
