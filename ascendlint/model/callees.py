"""Every body that a call may run. An overload is left out only if it surely does not fit."""

from collections.abc import Sequence

from ascendlint.project.meanings import Bound, Found, Type
from ascendlint.project.overloads import Callee, overloads
from ascendlint.project.scope import Scope
from ascendlint.syntax.declarations import Function

_TENSORS = ("LocalTensor", "GlobalTensor")

Given = Sequence[Type | None]  # the type of each argument, if it is known


def possible(found: Sequence[Found], given: Given, explicit: Sequence[Bound] = ()) -> list[Callee]:
    """A function that is only declared is among them too, with no body."""
    bodies = overloads(found, [()] * len(given), explicit)
    defined = set(map(_signature, bodies))
    declared = [
        Callee(function, each.scope.enter(function, None))
        for each in found
        if isinstance(function := each.declaration, Function) and bodies and not function.body
        if len(function.parameters) == len(given)
    ]
    rivals = [*bodies, *(each for each in declared if _signature(each) not in defined)]
    return [each for each in rivals if _may_take(each, given)]


def with_hidden(found: Sequence[Found], given: Given) -> list[Found]:
    """Add what lookup passes over: overloads beside an argument's class, or in a base class."""
    if not found:
        return []
    name, scope = found[0].declaration.name, found[0].scope
    if scope.definition:
        code = scope.unit.preprocessed.files[scope.definition.path].code
        bases = scope.bases if f"::{name};" in code else []  # `using Base::name;`
        others = [each for base in bases if base.inside for each in base.inside.member(name)]
    else:
        homes = {type.definition.namespace for type in given if type and type.definition}
        beside = (each for each in scope.unit.named(name) if each.namespace in homes)
        others = [Found(each, Scope.at(scope.unit, each)) for each in beside]
    seen = {each.declaration for each in found}
    return [*found, *(each for each in others if each.declaration not in seen)]


def _signature(callee: Callee) -> tuple[str, ...]:
    """As far as a prototype and its body surely spell it alike."""
    opened = Scope.of_body(callee.scope.unit, callee.function)
    types = (opened.type(each.type) for each in callee.function.parameters)
    return tuple(type.name if type and not type.is_open else "" for type in types)


def _may_take(callee: Callee, given: Given) -> bool:
    for parameter, type in zip(callee.function.parameters, given, strict=False):
        wanted = callee.scope.type(parameter.type)
        if not wanted or not type or wanted.name == type.name or wanted.pointers or type.pointers:
            continue
        is_closed = all(each.is_scalar or _never_converts(each) for each in (wanted, type))
        if is_closed and not (wanted.is_scalar and type.is_scalar):
            return False
    return True


def _never_converts(type: Type) -> bool:
    """A tensor, or a class with no base, no constructor and no operator."""
    if not type.definition:
        return type.name in _TENSORS
    methods = (each for each in type.definition.members if isinstance(each, Function))
    converts = any(each.is_constructor or each.is_operator for each in methods)
    return not converts and not type.definition.bases
