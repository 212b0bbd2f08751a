"""Record the code that lowering leaves out of a graph, and find what no call leads to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ascendlint.finding import Unresolved
from ascendlint.flow.frame import Closure, Frame
from ascendlint.flow.graph import Gap, Store
from ascendlint.flow.objects import Object
from ascendlint.project.meanings import Found, Type, with_bases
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
from ascendlint.syntax.text import IDENTIFIER, words

_NEEDS_NO_BODY = re.compile(r"[^;]*=\s*(?:default|delete|0)\s*;")
_HOST_HEADER = re.compile(
    r"(?:std\w+|math|string|assert|limits|float|inttypes|unistd|fcntl|time|errno|securec)\.h$"
    r"|(?:sys|torch\w*|ATen|c10|pybind11|gtest)/"
)
_DEVICE_FUNCTION = re.compile(r"^(?!.*__global__).*__aicore__")
_LAMBDA = "a lambda that is stored or handed on is not followed"


def leave_out(frame: Frame, node: n.Node, reason: str) -> Gap | None:
    """For code that is in sight."""
    if not (site := frame.site(node)):
        return None
    text = frame.body.text(node) if frame.body else frame.source[node.start : node.end]
    gap = Gap(hiding(site.place, reason), frame.scope.unit.words_in(text), lasts=True)
    frame.graph.add(gap)
    return gap


def closure_of(frame: Frame, code: n.Lambda) -> Closure:
    """A lambda is a gap until it turns out that the graph has all its calls."""
    closure = Closure(code, frame)
    if gap := leave_out(frame, code, _LAMBDA):
        frame.run.closures[gap] = closure
    return closure


def store_closure(frame: Frame, closure: Closure, variable: Object) -> None:
    """Functions that are passed over may call a lambda in a member, and so change its captures."""
    closure.is_wrapped |= not all(type.name == "auto" or type.is_open for type in variable.types)
    if variable.parent or variable.outside:
        closure.escapes = True
        for name in sorted(closure.assigned):
            if isinstance(captured := closure.frame.locals.get(name), Object):
                frame.graph.add(Store(captured, None))


def leave_out_pointer(frame: Frame, meant: Sequence[Found], name: n.Name) -> None:
    """For a function of the device that is named, but not called."""
    for each in (found.declaration for found in meant):
        if each in frame.run.context.relevant and _DEVICE_FUNCTION.search(each.head):
            leave_out(frame, name, "calls through a function pointer are not followed")


def leave_out_body(frame: Frame, function: Function) -> None:
    unit = frame.scope.unit
    unresolved = hiding(unit.place(function), f"`{function.name}` cannot be parsed")
    frame.graph.add(Gap(unresolved, unit.words(function), is_call=True))


def leave_out_macro(frame: Frame, statement: n.Expression) -> None:
    """Bodies are expanded, so a statement that starts with a name in capitals is left over."""
    if is_macro(statement) and (site := frame.site(statement)):
        name = procedure_of(statement)
        if name not in frame.locals and not frame.scope.binding(name)[0]:
            _add(frame, unseen_procedure(frame.scope.unit, name, site.place))


def leave_out_function(frame: Frame, call: n.Call, used: bool) -> None:
    """For a name that lookup does not find."""
    unit = frame.scope.unit
    if is_spelled_as_sdk(call):
        return
    if bound := frame.scope.binding(call.name)[1]:  # a function as a template argument
        _call_by_name(frame, call, unit.words_in(bound.text), None)
    elif unit.calls.defines(call.name):
        _call_by_name(frame, call, frozenset([call.name]), None)
    elif not (used or is_sdk_procedure(call.name) or is_macro(call)) and (site := frame.site(call)):
        this = frame.this if frame.this and any(map(_has_unseen_base, frame.this.types)) else None
        _add(frame, unseen_procedure(unit, call.name, site.place, this))


def leave_out_method(frame: Frame, receiver: Object, call: n.Call, used: bool) -> None:
    """For a method that the receiver's classes are not seen to have."""
    unit, protocol = frame.scope.unit, frame.protocol
    is_defined = unit.calls.defines(call.name)
    if call.name in protocol.readers or (not is_defined and (used or is_sdk_procedure(call.name))):
        return
    if not (site := frame.site(call)) or any(map(protocol.governs, receiver.types)):
        return
    is_foreign = protocol.is_in_doubt(receiver) and call.name not in protocol.words
    if not is_foreign and not any(map(_has_unseen_base, receiver.types)):
        return
    if is_defined:
        _call_by_name(frame, call, frozenset([call.name]), receiver)
    elif not (receiver.types and all(is_sdk_or_data(t.name) for t in receiver.types)):
        unresolved = Unresolved(site.place, f"`{call.name}` is out of sight", lacks_header(unit))
        if receiver.types or unresolved.hides_code:
            frame.graph.add(Gap(unresolved, is_call=True, receiver=receiver))


def leave_out_unmatched(frame: Frame, declared: Sequence[Function], call: n.Call) -> None:
    """For a call that none of the bodies in sight fits."""
    site = frame.site(call)
    if frame.scope.unit.calls.defines(call.name):
        _call_by_name(frame, call, frozenset([call.name]), None)
    elif site and not all(map(_is_stub, declared)):
        frame.graph.add(_undefined(call.name, site.place))


def leave_out_local(frame: Frame, variable: Object, declaration: n.Declare) -> None:
    """An object that is never named again is there for its constructor or its destructor."""
    if declaration.dimensions:
        leave_out_temporary(frame, variable.types, declaration)
    for type in filter(_is_unseen, variable.types) if lacks_header(frame.scope.unit) else ():
        later = frame.body.expanded.text[declaration.end :] if frame.body else ""
        if "AscendC" not in declaration.type and variable.name not in words(later):
            leave_out_lifetime(frame, variable, type, declaration)


def leave_out_lifetime(frame: Frame, made: Object, type: Type, node: n.Node) -> None:
    """For a constructor or destructor that is out of sight."""
    unit = frame.scope.unit
    if type.definition:
        is_unseen = not undefined_methods(unit).isdisjoint((type.name, f"~{type.name}"))
    else:
        is_unseen = _is_unseen(type) and lacks_header(unit)
    if is_unseen and not type.is_indirect and (site := frame.site(node)):
        unresolved = hiding(site.place, f"the code of the class `{type.name}` is out of sight")
        # A class in sight may keep references. Another has lost the objects that it was given.
        frame.graph.add(Gap(unresolved, is_call=not type.definition, receiver=made, lasts=True))


def leave_out_temporary(frame: Frame, types: Sequence[Type], node: n.Node) -> None:
    """Only a plain variable is followed from its constructor to its destructor."""
    for type in types:
        if type.name in frame.run.context.acting_classes and (site := frame.site(node)):
            unresolved = hiding(site.place, f"the life of this `{type.name}` is not followed")
            frame.graph.add(Gap(unresolved, frozenset([type.name]), lasts=True))


def unseen_procedure(unit: Unit, name: str, place: Place, this: Object | None = None) -> Gap | None:
    """The gap of a statement that calls a name with no body, unless that is the SDK's."""
    if is_sdk_procedure(name) or unit.calls.defines(name):
        return None
    if name in undefined_methods(unit):
        return Gap(_undefined(name, place).unresolved)  # it reaches the members of its object
    if declared := unit.named(name):
        functions = (each for each in declared if isinstance(each, Function))
        return None if all(map(_is_stub, functions)) else _undefined(name, place)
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
    return not all(map(_HOST_HEADER.match, unit.preprocessed.missing_code))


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
        if not _is_stub(member) and not _NEEDS_NO_BODY.match(file.code, member.start)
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
                    yield Gap(hiding(unit.place(each), _LAMBDA), unit.words_in(value))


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


def _call_by_name(
    frame: Frame, call: n.Call, names: frozenset[str], receiver: Object | None
) -> None:
    if site := frame.site(call):
        unresolved = hiding(site.place, f"the call of `{call.name}` is not followed")
        frame.graph.add(Gap(unresolved, names, is_call=True, receiver=receiver))


def _undefined(name: str, place: Place) -> Gap:
    return Gap(hiding(place, f"`{name}` is declared, but its body is out of sight"), is_call=True)


def _is_stub(function: Function) -> bool:
    return "AscendC" in function.namespace or is_sdk_procedure(function.name)


def _is_unseen(type: Type) -> bool:
    return not type.definition and type.name[:1].isupper() and not is_sdk_or_data(type.name)


def _has_unseen_base(type: Type) -> bool:
    return bool(type.definition) and any(map(_is_unseen, with_bases(type)))


def hiding(place: Place, reason: str) -> Unresolved:
    return Unresolved(place, reason, hides_code=True)


def _add(frame: Frame, gap: Gap | None) -> None:
    if gap:
        frame.graph.add(gap)
