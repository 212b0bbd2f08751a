"""Declare, find, bind and assign variables."""

from __future__ import annotations

from ascendlint.flow import calls, construction, expressions, gaps, sampling, widths
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Act, Create, Store
from ascendlint.flow.objects import Object, describe
from ascendlint.flow.terms import Operation, Term, objects_in, symbol
from ascendlint.project.scope import Bound, Found, Guard, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable

_THE_PIPE = Operation("call GetTPipePtr()")


def named(frame: Frame, name: n.Name) -> Term:
    plain, segments = name.plain, name.name.segments
    if plain == "this":
        return frame.this
    if plain and plain in frame.locals:
        return frame.locals[plain]
    is_bound, bound = frame.scope.binding(plain or "")
    if is_bound:
        return expressions.compile_time(frame, bound) if bound else symbol(f"<{plain}>")
    candidates = frame.scope.lookup(segments)
    if found := [f for f in candidates if isinstance(f.declaration, Variable)]:
        return _declared(frame, name, found)
    gaps.leave_out_pointer(frame, candidates, name)
    if value := frame.scope.leaf(name):
        return expressions.number(value)
    if not plain or plain.isupper() or plain.startswith("__") or plain == "g_coreType":
        return symbol(_spelling(frame, name))
    if frame.this:  # a member of a base class that is out of sight
        return frame.this.member(plain)
    return frame.run.globals.setdefault(plain, Object(plain, outside=True))


def _spelling(frame: Frame, name: n.Name) -> str:
    """The name of an unknown constant, without namespaces, and with the types it depends on."""
    *qualifier, last = name.name.segments
    owner = qualifier[-1:] if qualifier and qualifier[-1].name not in ("AscendC", "std") else []
    parts = []
    for segment in (*owner, last):
        types = [frame.scope.type(text) for text in segment.arguments or ()]
        parts.append(segment.name + "".join(f" {type and type.name}" for type in types))
    return "::".join(parts)


def _declared(frame: Frame, name: n.Name, found: list[Found]) -> Term:
    variable, scope = found[0].declaration, found[0].scope
    assert isinstance(variable, Variable)
    if variable.owner and not variable.static and frame.this:
        return frame.this.member_meant(found)
    if variable.constant and variable.value and not variable.dimensions:
        if value := frame.scope.leaf(name):
            return expressions.number(value)
        if len(found) == 1 and (
            term := expressions.compile_time(frame, Bound(variable.value, scope))
        ):
            return term
        if any(segment.arguments for segment in name.name.segments):
            return symbol(_spelling(frame, name))  # a trait, whose specialisation is not known
    if variable not in frame.run.globals:
        made = Object(variable.name, *describe(found), outside=True)
        made.borrowed = made.is_indirect
        frame.run.globals[variable] = made
    return frame.run.globals[variable]


def declare(frame: Frame, declaration: n.Declare) -> None:
    name, value = declaration.name, declaration.value
    variable = _new_local(frame, declaration)
    if isinstance(value, n.Braces):
        arguments = [expressions.evaluate(frame, item) for item in value.items]
    else:
        arguments = [expressions.evaluate(frame, value)] if value else []
    is_fixed = all(each is not None and not objects_in(each) for each in arguments)
    if declaration.constant and is_fixed and value and frame.body:  # it may be a template argument
        frame.scope = frame.scope.binding_of(name, Bound(frame.body.text(value), frame.scope))
        if len(arguments) == 1 and isinstance(arguments[0], int) and not declaration.dimensions:
            frame.locals[name] = widths.convert(arguments[0], variable.integer)
            return
    frame.locals[name] = variable
    if not declaration.static and not (frame.body and frame.body.function.is_fragment):
        frame.graph.add(Create(variable))
        gaps.leave_out_local(frame, variable, declaration)
    if declaration.dimensions or sampling.leaves_out_object(frame, variable):
        fill(frame, variable, arguments)
        calls.lose_all(frame, arguments, declaration)
    else:
        initialise(frame, variable, arguments, declaration, listed=isinstance(value, n.Braces))


def fill(frame: Frame, array: Object, values: list[Term]) -> None:
    """Give an array its first values, if they are event ids or local tensors."""
    if holds_event_ids(array.types) or any(type.name == "LocalTensor" for type in array.types):
        for index, value in enumerate(values):
            frame.graph.add(Store(array.element(index), value))


def holds_event_ids(types: tuple[Type, ...]) -> bool:
    return any(type.name in ("event_t", "TEventID") for type in types)


def _new_local(frame: Frame, declaration: n.Declare) -> Object:
    types = frame.scope.types(declaration.type)
    if (body := frame.body) and isinstance(rival := frame.local_of_block(declaration.name), Object):
        # Declared in an open `#if` arm, it is one alternative of the variable.
        arms = frame.scope.unit.preprocessed.conditions_at(body.file.path, body.offset(declaration))
        if arms:
            condition = Bound(arms[-1], frame.scope)
            rival.types = tuple(
                type.only_if((Guard(condition, holds),))
                for alternatives, holds in ((rival.types, False), (types, True))
                for type in alternatives
            )
            return rival
    made = Object(declaration.name, types, frame.body.place(declaration) if frame.body else None)
    made.lost = made.is_indirect  # until it is bound
    made.outside = bool(frame.body and frame.body.function.is_fragment)
    return made


def initialise(
    frame: Frame, variable: Object, arguments: list[Term], node: n.Node, listed: bool = False
) -> None:
    """Give a new variable, parameter or member its first value."""
    first = arguments[0] if len(arguments) == 1 else None
    is_class = not variable.is_indirect and any(type.definition for type in variable.types)
    if is_class and not variable.is_scalar and (listed or not isinstance(first, Object)):
        construction.construct(frame, variable, arguments, node)
    elif isinstance(first, Object) and (
        variable.is_indirect
        or is_class
        or first.closure
        or frame.tracks(first)
        or first.is_global_tensor  # a copy names the same memory
    ):
        _bind(frame, variable, first, node)
    elif arguments:
        frame.graph.add(Store(variable, widths.bare(widths.convert(first, variable.integer))))
        calls.lose_all(frame, arguments[first is not None :], node)
        if any(type.name == "auto" for type in variable.types):
            variable.lost, variable.deduced = True, widths.type_of(first)
            variable.types = frame.scope.types("TPipe*") if first == _THE_PIPE else variable.types


def _bind(frame: Frame, variable: Object, target: Object, node: n.Node) -> None:
    earlier = variable.target
    if target.closure:
        gaps.store_closure(frame, target.closure, variable)
    if earlier and earlier is not target and variable.bound_in is not frame.run.region:
        # It now points at one or the other, depending on the path.
        calls.lose_all(frame, [earlier, target], node)
        target = Object(variable.name, target.types, variable.declared, lost=True)
    elif not any(type.definition or frame.protocol.governs(type) for type in target.types):
        named_type = [type for type in variable.types if type.name != "auto"]
        if any(type.definition or frame.protocol.governs(type) for type in named_type):
            target.types = tuple(type.referent for type in named_type)
    variable.target, variable.bound_in = target, frame.run.region


def assign(frame: Frame, assignment: n.Assign) -> Term:
    value = expressions.evaluate(frame, assignment.value)
    variable = expressions.locate(frame, assignment.target)
    if not isinstance(variable, Object):
        calls.lose_all(frame, [value], assignment)
        return None
    takes_address = isinstance(assignment.value, n.Unary) and assignment.value.operator == "&"
    is_pointer = takes_address or any(type.pointers for type in variable.types)
    rebinds = is_pointer and not assignment.operator and not isinstance(assignment.target, n.Unary)
    if isinstance(value, Object) and (rebinds or value.closure):
        _bind(frame, variable, value, assignment)
        return value
    if variable.target and variable.target.is_global_tensor and not variable.is_indirect:
        variable.target = None
    variable = variable.resolved()
    if assignment.operator:
        value = widths.operate(assignment.operator, variable, value)
    value = widths.bare(widths.convert(value, variable.integer))
    _act_on_member(frame, variable, value, assignment)
    frame.graph.add(Store(variable, value))
    return None if assignment.yields_old else variable


def _act_on_member(frame: Frame, variable: Object, value: Term, assignment: n.Assign) -> None:
    """An assignment such as `conv.ctx.isFirstIter_ = true` is an action on `conv`."""
    graph, site, path = frame.graph, frame.site(assignment), ""
    if variable.name not in frame.protocol.words or site is None:
        return
    for part in variable.lineage():
        if not frame.protocol.actions.isdisjoint((f"{path} = true", f"{path} = false")):
            part.uses |= {path}
            acts = (Act(part, f"{path} = {spelled}", site) for spelled in ("true", "false"))
            graph.add_either(value, *acts)
        path = f".{part.name}{path}"
