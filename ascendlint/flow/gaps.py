"""Record the code that lowering leaves out of a graph."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ascendlint.finding import Unresolved
from ascendlint.flow.frame import Closure, Frame
from ascendlint.flow.graph import Gap, Store
from ascendlint.flow.objects import Object
from ascendlint.flow.unseen_code import (
    STORED_LAMBDA,
    has_unseen_base,
    hiding,
    is_macro,
    is_spelled_as_sdk,
    is_stub,
    is_unseen,
    lacks_header,
    procedure_of,
    undefined_function,
    undefined_methods,
    unseen_procedure,
)
from ascendlint.project.meanings import Found, Type
from ascendlint.project.sdk_calls import (
    is_sdk_or_data,
    is_sdk_procedure,
)
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.text import words

_DEVICE_FUNCTION = re.compile(r"^(?!.*__global__).*__aicore__")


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
    if gap := leave_out(frame, code, STORED_LAMBDA):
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
        this = frame.this if frame.this and any(map(has_unseen_base, frame.this.types)) else None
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
    if not is_foreign and not any(map(has_unseen_base, receiver.types)):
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
    elif site and not all(map(is_stub, declared)):
        frame.graph.add(undefined_function(call.name, site.place))


def leave_out_local(frame: Frame, variable: Object, declaration: n.Declare) -> None:
    """An object that is never named again is there for its constructor or its destructor."""
    if declaration.dimensions:
        leave_out_temporary(frame, variable.types, declaration)
    for type in filter(is_unseen, variable.types) if lacks_header(frame.scope.unit) else ():
        later = frame.body.expanded.text[declaration.end :] if frame.body else ""
        if "AscendC" not in declaration.type and variable.name not in words(later):
            leave_out_lifetime(frame, variable, type, declaration)


def leave_out_lifetime(frame: Frame, made: Object, type: Type, node: n.Node) -> None:
    """For a constructor or destructor that is out of sight."""
    unit = frame.scope.unit
    if type.definition:
        lacks_code = not undefined_methods(unit).isdisjoint((type.name, f"~{type.name}"))
    else:
        lacks_code = is_unseen(type) and lacks_header(unit)
    if lacks_code and not type.is_indirect and (site := frame.site(node)):
        unresolved = hiding(site.place, f"the code of the class `{type.name}` is out of sight")
        # A class in sight may keep references. Another has lost the objects that it was given.
        frame.graph.add(Gap(unresolved, is_call=not type.definition, receiver=made, lasts=True))


def leave_out_temporary(frame: Frame, types: Sequence[Type], node: n.Node) -> None:
    """Only a plain variable is followed from its constructor to its destructor."""
    for type in types:
        if type.name in frame.run.context.acting_classes and (site := frame.site(node)):
            unresolved = hiding(site.place, f"the life of this `{type.name}` is not followed")
            frame.graph.add(Gap(unresolved, frozenset([type.name]), lasts=True))


def _call_by_name(
    frame: Frame, call: n.Call, names: frozenset[str], receiver: Object | None
) -> None:
    if site := frame.site(call):
        unresolved = hiding(site.place, f"the call of `{call.name}` is not followed")
        frame.graph.add(Gap(unresolved, names, is_call=True, receiver=receiver))


def _add(frame: Frame, gap: Gap | None) -> None:
    if gap:
        frame.graph.add(gap)
