"""The types that a name stands for, through aliases, templates and specialisations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ascendlint.project.meanings import Bound, Found, Guard, Type
from ascendlint.syntax.declarations import Alias, Class, Variable
from ascendlint.syntax.names import Segment, parse_name
from ascendlint.syntax.text import squeeze

if TYPE_CHECKING:
    from ascendlint.project.scope import Scope

MAX_ALTERNATIVES = 32

_CONDITIONALS = ("conditional", "Conditional", "conditional_t")
_UNWRAPPED = ("remove_reference_t", "remove_cv_t", "remove_const_t", "remove_cvref_t", "decay_t")


def read(scope: Scope, text: str) -> tuple[Type, ...]:
    name = parse_name(scope.unit.expand(text, scope.path, scope.offset))
    if name is None:
        return (Type(squeeze(text)),)
    types = tuple(resolve(scope, name.segments)[:MAX_ALTERNATIVES])
    if not name.pointers and not name.reference:
        return types
    return tuple(
        replace(t, pointers=t.pointers + name.pointers, reference=t.reference or name.reference)
        for t in types
    )


def resolve(scope: Scope, segments: Sequence[Segment]) -> list[Type]:
    *qualifier, last = segments
    arguments = scope.arguments_of(last)
    if not qualifier:
        is_bound, bound = scope.binding(last.name)
        if bound and last.arguments is not None:  # a template template parameter
            return _instantiate(bound.scope, bound.text, arguments)
        if is_bound:
            return list(bound.scope.types(bound.text)) if bound else [Type(f"<{last.name}>")]
        if last.arguments is None and (itself := _enclosing(scope, last.name)):
            return [itself]
    if last.name == "decltype" and arguments:
        return _declared_type(scope, arguments[0].text)
    if last.name in _UNWRAPPED and len(arguments) == 1:
        return [replace(type, reference=False) for type in scope.types(arguments[0].text)]
    chooser = qualifier[-1] if qualifier and last.name == "type" else last
    if chooser.name in _CONDITIONALS and len(chooser.arguments or ()) == 3:
        return _choose(scope, *scope.arguments_of(chooser))
    if qualifier and (owners := [t for t in resolve(scope, qualifier) if t.inside]):
        return [
            type.only_if(owner.when)
            for owner in owners
            if owner.inside
            for type in _declared(owner.inside.member(last.name), arguments)
        ] or [Type(f"<{last.name}>")]
    if qualifier and scope.binding(qualifier[0].name)[0]:
        return [Type(f"<{last.name}>")]
    found = scope.lookup(segments)
    inside = found[0].scope if found and not qualifier else None
    if inside and inside.parent and inside.definition and inside.definition.name == last.name:
        # A constructor hides the name of its class, in that class and in those derived from it.
        if last.arguments is None:
            return [Type(last.name, inside.definition, inside=inside)]
        found = inside.parent.lookup(segments)
    return _declared(found, arguments) or [Type(last.name, None, arguments)]


def _enclosing(scope: Scope, name: str) -> Type | None:
    for outer in scope.outward():
        if outer.definition and outer.definition.name == name:
            return Type(name, outer.definition, inside=outer)
    return None


def _instantiate(scope: Scope, template: str, arguments: tuple[Bound, ...]) -> list[Type]:
    name = parse_name(template)
    if name is None:
        return [Type(template)]
    is_bound, bound = scope.binding(name.last.name)
    if is_bound:
        unknown = [Type(f"<{template}>")]
        if bound is None:
            return unknown
        return scope.guarded(lambda: _instantiate(bound.scope, bound.text, arguments), unknown)
    found = _declared(scope.lookup(name.segments), arguments)
    return found or [Type(name.last.name, None, arguments)]


def _declared_type(scope: Scope, expression: str) -> list[Type]:
    name = parse_name(expression.removeprefix("this->"))
    return [
        type
        for found in (scope.lookup(name.segments) if name else ())
        if isinstance(found.declaration, Variable)
        for type in found.scope.types(found.declaration.type)
    ] or [Type("<decltype>")]


def _choose(scope: Scope, condition: Bound, then: Bound, otherwise: Bound) -> list[Type]:
    if value := scope.constant(condition.text):
        return list(scope.types((then if value.value else otherwise).text))
    return [
        type.only_if((Guard(condition, holds),))
        for holds, arm in ((True, then), (False, otherwise))
        for type in scope.types(arm.text)
    ]


def same_type(first: Bound, second: Bound) -> bool | None:
    """None unless both are surely known."""
    one, other = first.scope.type(first.text), second.scope.type(second.text)
    if not one or not other or not all(t.definition or t.builtin_size for t in (one, other)):
        return None
    if (one.integer or one.name, one.pointers) != (other.integer or other.name, other.pointers):
        return False
    return None if one.arguments or other.arguments else one.definition is other.definition


def _declared(candidates: Sequence[Found], arguments: tuple[Bound, ...]) -> list[Type]:
    """The types that declarations of one name stand for, given its template arguments."""
    named = [found for found in candidates if isinstance(found.declaration, Alias | Class)]
    primaries = [
        found for found in named if getattr(found.declaration, "specialises", None) is None
    ]
    types: list[Type] = []
    undecided: tuple[Guard, ...] = ()
    for found in named:
        if found not in primaries and isinstance(found.declaration, Class):
            inside, fits = _specialise(found.declaration, found.scope, arguments)
            type = Type(found.declaration.name, found.declaration, arguments, inside)
            if fits:
                return [type]
            if fits is None:
                chosen = Bound(f"__specialisation_{found.declaration.start}", found.scope)
                types.append(replace(type, when=(*undecided, Guard(chosen, True))))
                undecided += (Guard(chosen, False),)
    for found in primaries:
        declaration = found.declaration
        when = undecided + (found.scope.guards_of(declaration) if len(primaries) > 1 else ())
        if isinstance(declaration, Alias):
            aliased = found.scope.enter(declaration, arguments).types(declaration.type)
            types += [type.only_if(when) for type in aliased]
        elif isinstance(declaration, Class):
            inside = found.scope.enter_class(declaration, arguments)
            types.append(Type(declaration.name, declaration, arguments, inside, when=when))
    # In `typedef struct X {...} X;` the alias only repeats the class.
    return [type for type in types if type.definition] if _is_c_style(primaries) else types


def _is_c_style(primaries: Sequence[Found]) -> bool:
    return {type(found.declaration) for found in primaries} == {Alias, Class} and all(
        getattr(found.declaration, "type", found.declaration.name) == found.declaration.name
        for found in primaries
    )


def _specialise(
    definition: Class, outer: Scope, arguments: tuple[Bound, ...]
) -> tuple[Scope, bool | None]:
    """The scope of a specialisation, and whether the arguments select it."""
    key = definition, outer.origins(arguments)
    if key not in outer.specialisations:
        outer.specialisations[key] = _match(definition, outer, key[1])
    return outer.specialisations[key]


def _match(
    definition: Class, outer: Scope, arguments: tuple[Bound, ...]
) -> tuple[Scope, bool | None]:
    inside = replace(outer.enter_class(definition, None))
    inside.bindings = dict(inside.bindings)
    patterns = definition.specialises or ()
    verdicts: list[bool | None] = [None] * (len(arguments) < len(patterns))
    for pattern, argument in zip(patterns, arguments, strict=False):
        if pattern in inside.bindings:
            if earlier := inside.bindings[pattern]:  # as in `is_same<T, T>`
                verdicts.append(_agree(earlier, argument))
            inside.bindings[pattern] = earlier or argument
        else:
            verdicts.append(_agree(Bound(pattern, inside), argument))
    return inside, False if False in verdicts else None if None in verdicts else True


def _agree(first: Bound, second: Bound) -> bool | None:
    """Whether two template arguments are the same value or the same type."""
    if (one := first.scope.constant(first.text)) and (other := second.scope.constant(second.text)):
        return one.value == other.value
    return same_type(first, second)
