"""Which of the functions with one name a call may mean."""

from collections.abc import Sequence

import msgspec

from ascendlint.project.scope import Bound, Found, Scope, Type
from ascendlint.syntax.declarations import Function


class Callee(msgspec.Struct, frozen=True):
    function: Function
    scope: Scope  # inside it, with its template parameters bound


def overloads(
    candidates: Sequence[Found], given: Sequence[Sequence[Type]], explicit: Sequence[Bound] = ()
) -> list[Callee]:
    """The bodies that fit best. `given` holds the possible types of each argument."""
    functions = [
        (f.declaration, f.scope) for f in candidates if isinstance(f.declaration, Function)
    ]
    callees = []
    for body, outer in functions:
        if body.body:
            prototypes = inherit_defaults(body, candidates)
            if _takes(body, len(given)) and (callee := _bind(body, outer, explicit, prototypes)):
                callees.append(callee)
    if len(callees) < 2:
        return callees
    fits = [_fit(callee, given) for callee in callees]
    return [callee for callee, fit in zip(callees, fits, strict=True) if fit == max(fits)]


def constructors(inside: Scope, given: Sequence[Sequence[Type]]) -> list[Callee]:
    name = inside.definition.name if inside.definition else ""
    return overloads([found for found in inside.member(name) if found.scope is inside], given)


def inherit_defaults(body: Function, candidates: Sequence[Found]) -> list[Function]:
    """Default arguments are written on the prototype alone. Gives the body's prototypes."""
    prototypes = [
        other
        for found in candidates
        if isinstance(other := found.declaration, Function) and not other.body
        if len(other.parameters) == len(body.parameters)
    ]
    for prototype in prototypes[:1]:
        for own, declared in zip(body.parameters, prototype.parameters, strict=True):
            own.value = own.value or declared.value
    return prototypes


def _takes(function: Function, count: int) -> bool:
    required = sum(parameter.value is None for parameter in function.parameters)
    if function.is_variadic:
        return count >= required - 1
    return required <= count <= len(function.parameters)


def _bind(
    function: Function, outer: Scope, explicit: Sequence[Bound], prototypes: Sequence[Function]
) -> Callee | None:
    arguments = list(explicit)
    for headers in [outer.headers(prototype) for prototype in prototypes[:1]]:
        for parameter in headers[-1][len(arguments) :] if headers else ():
            if parameter.default is None:
                break
            arguments.append(Bound(parameter.default, outer))
    if explicit and not outer.headers(function):
        return None
    return Callee(function, outer.enter(function, arguments))


def _fit(callee: Callee, given: Sequence[Sequence[Type]]) -> int:
    """Arguments of the very class or built-in type count for a body, those of another against."""
    score = 0
    for parameter, types in zip(callee.function.parameters, given, strict=False):
        wanted = callee.scope.type(parameter.type)
        if not wanted or len(types) != 1:
            continue
        if wanted.is_open:  # a rival that names the same template may have other arguments
            score += bool(types[0].arguments)
        elif wanted.name == types[0].name:
            score += 1
        elif bool(wanted.builtin_size) != bool(types[0].builtin_size):
            score -= 1
    return score
