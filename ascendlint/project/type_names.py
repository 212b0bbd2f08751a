"""The types that a name stands for, through aliases, templates and specialisations."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ascendlint.project.meanings import Bound, Found, Guard, Type, with_bases
from ascendlint.syntax.declarations import Alias, Class, Variable
from ascendlint.syntax.names import Segment, parse_name
from ascendlint.syntax.text import squeeze

if TYPE_CHECKING:
    from ascendlint.project.scope import Scope

MAX_ALTERNATIVES = 32

_CONDITIONALS = ("conditional", "Conditional", "conditional_t")
_ENABLERS = ("enable_if", "enable_if_t")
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
    ones, others = first.scope.types(first.text), second.scope.types(second.text)
    verdicts = {_is_same(one, other) for one in ones for other in others}
    return verdicts.pop() if len(verdicts) == 1 else None


def _is_same(one: Type, other: Type) -> bool | None:
    if any(type.is_open or not (type.definition or type.builtin_size) for type in (one, other)):
        return None
    if (one.integer or one.name, one.pointers) != (other.integer or other.name, other.pointers):
        return False
    return None if one.arguments or other.arguments else one.definition is other.definition


def is_base_of(base: Bound, derived: Bound) -> bool | None:
    """None unless all the bases are in sight, and the template arguments play no part."""
    wanted = base.scope.types(base.text)
    lineage = [each for type in derived.scope.types(derived.text) for each in with_bases(type)]
    if not all(type.definition for type in (*wanted, *lineage)):
        return None
    alike = [type for type in lineage if any(type.name == each.name for each in wanted)]
    if not alike:
        return False
    is_plain = not any(type.arguments or type.when for type in (*wanted, *lineage))
    return True if is_plain and alike[0].definition is wanted[0].definition else None


def _declared(candidates: Sequence[Found], arguments: tuple[Bound, ...]) -> list[Type]:
    """The types that declarations of one name stand for, given its template arguments."""
    named = [found for found in candidates if isinstance(found.declaration, Alias | Class)]
    primaries = [
        found for found in named if getattr(found.declaration, "specialises", None) is None
    ]
    types: list[Type] = []
    undecided: tuple[Guard, ...] = ()
    specialisations, is_specialised = _specialisations(named, arguments)
    for found, type in specialisations:
        if is_specialised and type is specialisations[-1][1]:
            return [*types, type.only_if(undecided)]
        chosen = _choice_of(found, arguments)
        types.append(replace(type, when=(*undecided, Guard(chosen, True, is_guess=True))))
        undecided += (Guard(chosen, False, is_guess=True),)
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


def _specialisations(
    named: Sequence[Found], arguments: tuple[Bound, ...]
) -> tuple[list[tuple[Found, Type]], bool]:
    """Those that the arguments may select, and whether they surely select one."""
    possible, any_fits = [], False
    for found in named:
        definition = found.declaration
        if isinstance(definition, Class) and definition.specialises is not None:
            inside, fits = _specialise(definition, found.scope, arguments)
            type = Type(definition.name, definition, arguments, inside)
            if fits and not inside.bindings:  # no partial one can be a better match
                return [(found, type)], True
            if fits is not False:
                possible.append((found, type))
                any_fits |= bool(fits)
    return possible, any_fits


def _choice_of(specialisation: Found, arguments: tuple[Bound, ...]) -> Bound:
    """A flag for whether these arguments select it. Other arguments choose on their own."""
    declaration, scope = specialisation.declaration, specialisation.scope
    spelled = " ".join(each.text for each in scope.origins(arguments))
    return Bound(f"__specialisation_{declaration.start}_{spelled.encode().hex()}", scope)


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
    head = outer.enter_anew(definition, None)  # patterns see the parameters, but no member or base
    verdicts: list[bool | None] = []
    for pattern, argument in zip_longest(definition.specialises or (), arguments):
        if pattern is None or False in verdicts:
            break
        if (condition := _enabling_condition(pattern)) is not None:
            value = head.constant(condition)
            verdicts.append(bool(value.value) if value else None)
        elif pattern not in head.bindings:
            verdicts.append(_agree(Bound(pattern, head), argument))
        elif earlier := head.bindings[pattern]:  # as in `is_same<T, T>`
            verdicts.append(_agree(earlier, argument))
        else:
            head.bindings[pattern] = argument
    inside = replace(head, definition=definition)
    return inside, False if False in verdicts else None if None in verdicts else True


def _enabling_condition(pattern: str) -> str | None:
    """The `X` of `enable_if_t<X>` or `enable_if<X>::type`."""
    name = parse_name(pattern)
    for segment in name.segments[-2:] if name else ():
        if segment.name in _ENABLERS and len(segment.arguments or ()) == 1:
            return "".join(segment.arguments or ())
    return None


def _agree(first: Bound, second: Bound | None) -> bool | None:
    """Whether two template arguments are the same value or the same type."""
    if second is None:
        return None
    if (one := first.scope.constant(first.text)) and (other := second.scope.constant(second.text)):
        return one.value == other.value
    return same_type(first, second)
