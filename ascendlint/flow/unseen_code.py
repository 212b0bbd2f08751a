"""The code of a unit that is out of sight, or that stands outside the bodies of functions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ascendlint.finding import Unresolved
from ascendlint.flow.graph import Gap
from ascendlint.flow.objects import Object
from ascendlint.project.meanings import Type, with_bases
from ascendlint.project.memo import once
from ascendlint.project.sdk_calls import (
    SDK_METHODS,
    SDK_NAMESPACES,
    is_sdk_or_data,
    is_sdk_procedure,
)
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Function, Variable
from ascendlint.syntax.text import IDENTIFIER

_NEEDS_NO_BODY = re.compile(r"[^;]*=\s*(?:default|delete|0)\s*;")
STORED_LAMBDA = "a lambda that is stored or handed on is not followed"


def unseen_procedure(unit: Unit, name: str, place: Place, this: Object | None = None) -> Gap | None:
    """The gap of a statement that calls a name with no body, unless that is the SDK's."""
    if is_sdk_procedure(name) or unit.calls.defines(name):
        return None
    if name in undefined_methods(unit):
        return Gap(
            undefined_function(name, place).unresolved
        )  # it reaches the members of its object
    if declared := unit.named(name):
        functions = (each for each in declared if isinstance(each, Function))
        return None if all(map(is_stub, functions)) else undefined_function(name, place)
    if name.isupper():
        return Gap(Unresolved(place, f"the macro `{name}` is out of sight", lacks_header(unit)))
    if not lacks_header(unit):
        return None  # only the SDK can declare it
    return Gap(hiding(place, f"`{name}` is out of sight"), is_call=True, receiver=this)


def procedure_of(statement: n.Expression) -> str:
    """The function, method or macro that a statement calls."""
    if isinstance(statement, n.Call):
        return statement.name
    return (statement.plain or "") if isinstance(statement, n.Name) and is_macro(statement) else ""


def is_macro(statement: n.Expression) -> bool:
    head = statement.callee if isinstance(statement, n.Call) else statement
    return isinstance(head, n.Name) and bool(head.plain and head.plain.isupper())


def is_spelled_as_sdk(call: n.Expression) -> bool:
    match call:
        case n.Call(callee=n.Name(name=name)):
            return name.segments[0].name in SDK_NAMESPACES
        case n.Call(callee=n.Member(owner=n.Member() | n.Name() as owner)):
            return call.name in SDK_METHODS and owner.name.last.name != "this"
    return False


@once
def lacks_header(unit: Unit) -> bool:
    """Whether a header is missing that may well hold helpers of the kernel."""
    return bool(unit.preprocessed.missing_code)


@once
def overridable_macros(unit: Unit) -> dict[str, Place]:
    """The defaults under `#ifndef`, if a header that is missing may define them first."""
    return {
        IDENTIFIER.findall(arm.test)[-1]: file.place(arm.start - 1, arm.start)
        for file in (unit.preprocessed.files.values() if lacks_header(unit) else ())
        for arm in file.arms
        if arm.is_default and unit.preprocessed.condition_of(arm) is not None
    }


@once
def undefined_methods(unit: Unit) -> set[str]:
    """The names of those that are declared, and that no body in sight has."""
    defined = {function.name for function in unit.functions}
    return {
        member.name
        for file in unit.preprocessed.files.values()
        for outer in file.outline.declarations
        for member in (outer.members if isinstance(outer, Class) else ())
        if isinstance(member, Function) and not member.body and member.name not in defined
        if not is_stub(member) and not _NEEDS_NO_BODY.match(file.code, member.start)
    }


@once
def unit_gaps(unit: Unit) -> list[Gap]:
    """Code outside the bodies of functions: lambdas in variables, and functions in macros."""
    return [*_stored_lambdas(unit), *_generated_functions(unit)]


def _stored_lambdas(unit: Unit) -> Iterator[Gap]:
    for file in unit.preprocessed.files.values():
        for outer in file.outline.declarations:
            for each in outer.members if isinstance(outer, Class) else [outer]:
                value = each.value if isinstance(each, Variable) else None
                if value and value.startswith("[") and unit.compiles(each):
                    yield Gap(hiding(unit.place(each), STORED_LAMBDA), unit.words_in(value))


def _generated_functions(unit: Unit) -> Iterator[Gap]:
    files = unit.preprocessed.files.values()
    for file in files:
        for directive in file.directives:
            text = directive.text
            if directive.keyword == "define" and "__aicore__" in text and "{" in text:
                name = IDENTIFIER.findall(text)[0]
                uses = [use for each in files for use in each.invocations(name)]
                given = " ".join(each.text for use in uses for each in use.arguments)
                if "__global__" not in text and any(name in each.code for each in files):
                    reason = f"the functions that the macro `{name}` defines are not followed"
                    place = file.place(directive.start, directive.start + 1)
                    yield Gap(hiding(place, reason), unit.words_in(f"{text} {given}"))


def undefined_function(name: str, place: Place) -> Gap:
    return Gap(hiding(place, f"`{name}` is declared, but its body is out of sight"), is_call=True)


def is_stub(function: Function) -> bool:
    return "AscendC" in function.namespace or is_sdk_procedure(function.name)


def is_unseen(type: Type) -> bool:
    return not type.definition and type.name[:1].isupper() and not is_sdk_or_data(type.name)


def has_unseen_base(type: Type) -> bool:
    return bool(type.definition) and any(map(is_unseen, with_bases(type)))


def hiding(place: Place, reason: str) -> Unresolved:
    return Unresolved(place, reason, hides_code=True)
