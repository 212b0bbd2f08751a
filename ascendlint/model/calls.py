"""Make a call: run a body, ask the model of an SDK object, or hand over to unseen code."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

from msgspec.structs import replace

from ascendlint.model import (
    branches,
    callees,
    construction,
    expressions,
    intrinsics,
    names,
    resources,
    sdk_objects,
    statements,
    storage,
    transfers,
    unrun,
)
from ascendlint.model.cells import Cell, Closure, Pointer, Value
from ascendlint.model.machine import Frame, Stop
from ascendlint.model.values import INDEPENDENT, VOID, Number, Unknown
from ascendlint.project.bodies import Unreadable
from ascendlint.project.members import meant_by
from ascendlint.project.overloads import Callee
from ascendlint.project.scope import Bound, Found, Type
from ascendlint.project.sdk_classes import SDK_CLASSES
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable


def call(frame: Frame, node: n.Call) -> Value:
    callee = node.callee
    if isinstance(callee, n.Member):
        receiver = expressions.referent(expressions.evaluate(frame, callee.owner))
        arguments = [expressions.locate(frame, each) for each in node.arguments]
        if not isinstance(receiver, Cell):
            if (value := resources.call(frame, node, receiver, arguments)) is not None:
                return value
            _doubt_receiver(frame, node)
            unrun.method(frame, node, receiver)
            return _out_of_sight(frame, node, arguments)
        meant = meant_by(frame.scope, callee)
        if meant and not _is_dispatched(frame, callee, receiver, meant[0]):
            return _enter(frame, meant, receiver, arguments, node)
        return _method(frame, receiver, arguments, node)
    if (value := intrinsics.macro(frame, node)) is not None:
        return value
    arguments = [expressions.locate(frame, each) for each in node.arguments]
    if isinstance(callee, n.Name) and callee.plain not in frame.locals:
        return _function(frame, callee, arguments, node)
    return _call_object(frame, expressions.evaluate(frame, callee), arguments, node)


def _call_object(frame: Frame, target: Value, arguments: list[Value], node: n.Call) -> Value:
    if isinstance(target, Closure):
        return _run_closure(frame, target, arguments, node)
    if isinstance(target, Cell) and target.type and target.type.inside:
        return _enter(frame, target.type.inside.member("operator()"), target, arguments, node)
    if node is frame.machine.statement:  # or it may read an element of a tensor
        unrun.note(frame, f"what `{frame.text(node.callee)}` calls is not known")
    return _out_of_sight(frame, node, arguments)


def _is_dispatched(frame: Frame, callee: n.Name | n.Member, this: Cell, method: Found) -> bool:
    """Whether the object says what a call means: the method is virtual, or the SDK's."""
    *qualifier, last = callee.name.segments
    is_virtual = not qualifier and last.name in frame.machine.guide.unit.calls.virtual
    return is_virtual or sdk_objects.provides(this, method)


def _function(frame: Frame, name: n.Name, arguments: list[Value], node: n.Call) -> Value:
    scope, this = frame.scope, frame.this
    found = scope.lookup(name.name.segments)
    if not found and frame.body:
        found = scope.beside(frame.body.function, node.name)
    if any(isinstance(each.declaration, Function) for each in found):
        if this and found[0].scope.definition and _is_dispatched(frame, name, this, found[0]):
            return _method(frame, this, arguments, node)
        return _enter(frame, found, this, arguments, node)
    if any(isinstance(each.declaration, Variable) for each in found):
        return _call_object(frame, expressions.evaluate(frame, name), arguments, node)
    if (value := intrinsics.function(frame, node, arguments)) is not None:
        return value
    if this and name.plain and sdk_objects.device_of(frame, this):
        return _method(frame, this, arguments, node)
    spelled = frame.text(name) if frame.body else node.name
    type = scope.type(spelled)
    if type and (type.definition or type.builtin_size):
        return construction.temporary(frame, spelled, arguments, node)
    if (value := resources.call(frame, node, None, arguments)) is not None:
        return value
    transfers.observe(frame, node, None, arguments)
    frame.machine.run.calls.append((node.name, tuple(storage.numbers(frame, arguments, node))))
    unrun.function(frame, node, arguments)
    return _out_of_sight(frame, node, arguments)


def _method(frame: Frame, receiver: Cell, arguments: list[Value], node: n.Call) -> Value:
    type = receiver.type
    found = type.inside.member(node.name) if type and type.inside else []
    if found and sdk_objects.provides(receiver, found[0]):
        found = []
    if not type and receiver is frame.this and frame.body:
        found = frame.scope.beside(frame.body.function, node.name)
    if found and isinstance(found[0].declaration, Variable):
        member = storage.load(frame, storage.member(frame, receiver, node.name), node)
        return _call_object(frame, member, arguments, node)
    if found and not receiver.is_inert:
        return _enter(frame, found, receiver, arguments, node)
    if (value := resources.call(frame, node, receiver, arguments)) is not None:
        return value
    if device := sdk_objects.device_of(frame, receiver):
        return sdk_objects.ask(frame, device, node.name, arguments, node)
    if not type or not (type.definition or type.name in SDK_CLASSES):
        _doubt_receiver(frame, node)
    transfers.observe(frame, node, receiver, arguments)
    if (value := intrinsics.method(frame, receiver, node, arguments)) is not None:
        return value
    if not found:
        unrun.method(frame, node, receiver)
    return _out_of_sight(frame, node, arguments)


def _doubt_receiver(frame: Frame, node: n.Call) -> None:
    machine = frame.machine
    if frame.body and "Iterate" in node.name and machine.guide.is_suspect(frame.body, node):
        machine.run.reached = True
        machine.doubt("the type of the object is out of sight")


def _out_of_sight(frame: Frame, node: n.Call, arguments: Sequence[Value | None]) -> Value:
    sdk_objects.give_away(frame, arguments, f"`{node.name}`")
    return Unknown(f"what `{node.name}` returns is not known")


def cannot_matter(frame: Frame, cell: Cell) -> bool:
    """Whether a local is another kernel object, in a block that does not lead to the suspect."""
    guide, body, type = frame.machine.guide, frame.body, cell.type
    if not (guide.homes and body and body.function.is_entry and frame.block and type):
        return False
    if guide.relevance.is_shared:
        return False
    if not type.definition or guide.leads(body, frame.scope, frame.block):
        return False
    return any(function.class_name == type.name for function in guide.relevant)


def _enter(
    frame: Frame, found: Sequence[Found], this: Cell | None, arguments: list[Value], node: n.Call
) -> Value:
    scope = frame.scope
    given = tuple(map(type_of, arguments))
    rivals = frame.machine.remembered(
        (scope, node, found[0].scope if found else None, given),
        lambda: callees.possible(
            callees.with_hidden(found, given),
            given,
            [Bound(text, scope) for text in node.template_arguments],
        ),
    )
    functions = [each.function for each in rivals]
    is_harmless = all(f.body and f not in frame.machine.guide.relevant for f in functions)
    if _are_ambiguous(rivals) and is_harmless and node.name:
        return unrun.bodies(frame, functions, arguments)
    if callee := select(frame, rivals, node):
        return invoke(frame, callee, this, arguments, node)
    unrun.body(frame, node)
    prototypes = [each.declaration for each in found if isinstance(each.declaration, Function)]
    for parameter, argument in zip(
        prototypes[0].parameters if prototypes else (), arguments, strict=False
    ):
        if parameter.type.endswith("&") and not parameter.constant and isinstance(argument, Cell):
            sdk_objects.give_away(frame, [Pointer(argument)], f"`{node.name}`")
    may_touch = [this] * any(p.class_name and "static" not in p.head for p in prototypes)
    return _out_of_sight(frame, node, [*arguments, *may_touch, *frame.machine.globals.values()])


def type_of(value: Value) -> Type | None:
    return value.type if isinstance(value, Cell) and not value.rank else None


def _are_ambiguous(rivals: Sequence[Callee]) -> bool:
    """Whether a call has several bodies that no `#if` tells apart."""
    guards = {each.scope.unit.conditions_of(each.function) or () for each in rivals}
    return len(rivals) > 1 and (len(guards) < len(rivals) or () in guards)


def select(frame: Frame, rivals: Sequence[Callee], node: n.Node) -> Callee | None:
    """Of several bodies, the one whose open `#if` arm this run's build settings choose."""
    chosen: Callee | None = rivals[0] if rivals else None
    if _are_ambiguous(rivals):
        frame.machine.guess(f"which `{rivals[0].function.name}` is called")
    elif len(rivals) > 1:
        arms = [Type("", when=each.scope.guards_of(each.function)) for each in rivals]
        arm, depends = names.chosen(frame, arms)
        frame.machine.steer(node, arms.index(arm) if arm else -1, depends)
        chosen = rivals[arms.index(arm)] if arm else None
    return chosen if chosen and chosen.function.body else None


def invoke(
    frame: Frame, callee: Callee, this: Cell | None, arguments: Sequence[Value], node: n.Node
) -> Value:
    machine, function = frame.machine, callee.function
    try:
        body = machine.guide.unit.body(function)
    except Unreadable as failure:
        raise Stop(failure.skip.reason) from None
    if frame.body:  # what a call leaves open, the compiler deduces
        machine.settings -= {name for name, bound in callee.scope.bindings.items() if not bound}
    inner = Frame(machine, callee.scope, body, this if function.class_name else None)
    for index, parameter in enumerate(function.parameters):
        cell = storage.new_cell(
            inner, parameter.name, parameter.type + "*" * len(parameter.dimensions)
        )
        cell.is_local = True
        if index < len(arguments):
            cell = construction.initialise(frame, cell, [arguments[index]], node)
        elif parameter.value:
            cell = construction.initialise_from(Frame(machine, callee.scope), cell, parameter.value)
        is_deduced = callee.scope.binding(parameter.type) == (True, None)
        if is_deduced and isinstance(cell.value, Number):
            cell.integer = cell.value.integer.type
        inner.locals[parameter.name] = cell
    if function.is_variadic:
        sdk_objects.give_away(
            frame, arguments[len(function.parameters) - 1 :], f"`{function.name}`"
        )
    if function in machine.guide.leading and frame.body:
        frame.note(node, f"`{function.name}` is called")
    if function.is_constructor and this and callee.scope.parent:
        construction.construct_parts(
            inner, this, callee.scope.parent, dict(function.initialisers), node
        )
    value = _run(inner, body.block, node)
    if not isinstance(value, Cell) and not function.is_constructor:
        for type in callee.scope.types(function.returns):
            unrun.parts(frame, type)
    if isinstance(value, Number) and not function.returns.endswith("&"):
        return expressions.cast(inner, value, function.returns or "auto", node)
    return value


def _run(frame: Frame, block: n.Statement, node: n.Node) -> Value:
    machine = frame.machine
    machine.descend()
    jump = statements.execute(frame, block)
    machine.depth -= 1
    if jump and isinstance(jump.statement, n.Goto):
        raise Stop("a `goto` into a block is not modelled")
    value = jump.value if jump and jump.value is not None else VOID
    if frame.control and frame.body and machine.guide.contents.of(block).returns:
        branches.pass_on(frame, block, frame.control)
        return storage.depending(frame, value, frame.control, node)
    return value


def close_over(frame: Frame, code: n.Lambda) -> Closure:
    """What is captured by value is copied now."""
    captures = [each.strip() for each in code.captures.strip("[]").split(",")]
    if any(each != "=" and ("=" in each or "*" in each) for each in captures):
        unrun.note(frame, "a capture that makes a new variable is not modelled")
    captured = dict(frame.locals)
    for name, cell in frame.locals.items():
        if name in captures or ("=" in captures and f"&{name}" not in captures):
            captured[name] = own = replace(cell, members={})
            own.copy_from(cell)
            frame.machine.distrust([own], frame.machine.doubts.get(cell, INDEPENDENT))
    return Closure(code, copy(frame), captured)


def _run_closure(frame: Frame, closure: Closure, arguments: list[Value], node: n.Node) -> Value:
    home = closure.frame
    inner = Frame(frame.machine, home.scope, home.body, home.this, dict(closure.locals))
    for parameter, argument in zip(closure.code.parameters, arguments, strict=False):
        cell = storage.new_cell(inner, parameter.name, parameter.type)
        cell.is_local = True
        inner.locals[parameter.name] = construction.initialise(frame, cell, [argument], node)
    return _run(inner, closure.code.body, node)
