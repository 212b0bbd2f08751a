"""Lower a call: an action of the protocol, a body to inline, or code that is out of sight."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ascendlint.errors import Unanalysable
from ascendlint.flow import (
    construction,
    effects,
    expressions,
    gaps,
    loans,
    statements,
    variables,
    widths,
)
from ascendlint.flow.frame import Activation, Closure, Frame, Run
from ascendlint.flow.graph import Act, Clobber, Lose, Step, Store
from ascendlint.flow.objects import Object, integer_of
from ascendlint.flow.terms import Operation, Term, combine, wrapped
from ascendlint.project.bodies import Unreadable
from ascendlint.project.members import inherits, meant_by
from ascendlint.project.overloads import Callee, overloads
from ascendlint.project.scope import Bound, Found, Guard
from ascendlint.project.sdk import ABORTS
from ascendlint.project.sdk_classes import LAST_ARGUMENT_IS_RESULT, REGISTRATIONS
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

MAX_CALL_DEPTH = 40
MAX_UNROLLING = 8

_IDENTITIES = ("move", "forward", "ref", "addressof")


def call(frame: Frame, node: n.Call, used: bool) -> Term:
    callee, receiver = node.callee, None
    if isinstance(callee, n.Member):
        owner = expressions.evaluate(frame, callee.owner)
        receiver = owner if isinstance(owner, Object) else Object("temporary", lost=True)
    arguments = [expressions.evaluate(frame, argument) for argument in node.arguments]
    if receiver and receiver.left_out:
        lose_all(frame, arguments, node)
        return None
    if isinstance(callee, n.Member) and receiver:
        meant = meant_by(frame.scope, callee)
        is_static = meant and not _is_dispatched(frame, callee, receiver, meant[0])
        if is_static or (not meant and len(callee.name.segments) > 1):
            return _enter(frame, meant, receiver, arguments, node)
        return _method(frame, receiver, arguments, node, used)
    if isinstance(callee, n.Name):
        return _function(frame, callee, arguments, node, used)
    if isinstance(callee, n.Unknown):  # as in `(object->*method)(tensor)`: one callee gets both
        parts = [expressions.evaluate(frame, part) for part in callee.parts]
        lose_all(frame, [*parts, *arguments], node)
        return None
    return _call_object(frame, expressions.evaluate(frame, callee), arguments, node)


def _is_dispatched(frame: Frame, callee: n.Name | n.Member, this: Object, method: Found) -> bool:
    """Whether the object says what a call means: the method is virtual, or the protocol's."""
    *qualifier, last = callee.name.segments
    is_virtual = not qualifier and last.name in frame.run.context.calls.virtual
    return is_virtual or inherits(this.types, method, frame.protocol.is_type)


def _call_object(frame: Frame, functor: Term, arguments: list[Term], node: n.Call) -> Term:
    if not isinstance(functor, Object) or functor.left_out:
        lose_all(frame, arguments, node)
        return None
    if functor.closure:
        return _run_closure(frame, functor.closure, arguments, node)
    insides = [type.inside for type in functor.types if type.inside]
    operators = [each for inside in insides for each in inside.member("operator()")]
    return _enter(frame, operators, functor, arguments, node)


def _method(
    frame: Frame, receiver: Object, arguments: list[Term], node: n.Call, used: bool
) -> Term:
    alternatives = [
        (type, found)
        for type in receiver.types
        if type.inside and (found := type.inside.member(node.name))
        if not inherits([type], found[0], frame.protocol.is_type)
    ]
    if len(alternatives) == 1:
        return _enter(frame, alternatives[0][1], receiver, arguments, node)
    if alternatives:
        graph, outcomes = frame.graph, []
        for type, found in alternatives:
            graph.tail, rest = construction.fork_on_type(frame, type, node)
            value = _enter(frame, found, receiver, arguments, node)
            outcomes.append((graph.tail, value))
            graph.tail = rest
        guess = construction.guess_of_type(frame, alternatives[0][0], node)
        return expressions.merge(frame, outcomes, node, guess)
    if not receiver.types and receiver is frame.this and frame.body:
        found = frame.scope.beside(frame.body.function, node.name)
        if found:
            return _enter(frame, found, receiver, arguments, node)
    receiver.uses |= {node.name}
    gaps.leave_out_method(frame, receiver, node, used)
    loans.to_method(frame, receiver, arguments, node, used)
    lose_all(frame, arguments, node)
    made = effects.read(frame, receiver, arguments, node)
    if made or node.name in frame.protocol.words:
        return effects.act(frame, receiver, node, used) or made
    is_getter = node.name.lower().startswith(("get", "is")) and node.name != "GetValue"
    return combine(node.name, receiver, *arguments) if is_getter else None


def _function(frame: Frame, name: n.Name, arguments: list[Term], node: n.Call, used: bool) -> Term:
    site = frame.site(node)
    if site and (f"{node.name}()" in frame.protocol.actions or node.name in REGISTRATIONS):
        for argument in arguments:
            if isinstance(argument, Object):
                argument.uses |= {f"{node.name}()"}
                frame.graph.add(Act(argument, f"{node.name}()", site))
        return None
    if node.name == "TILING_KEY_IS" and arguments:
        return combine("==", Operation("TILING_KEY_VAR"), arguments[0])
    if node.name == "GET_TILING_DATA_WITH_STRUCT" and len(arguments) == 3 and frame.body:
        struct, variable, _ = map(frame.body.text, node.arguments)
        frame.locals[variable] = Object(variable, frame.scope.types(struct), outside=True)
        return None
    if node.name in _IDENTITIES and len(arguments) == 1:
        return arguments[0]
    found = frame.scope.lookup(name.name.segments)
    qualifier = [segment.name for segment in name.name.segments[:-1]]
    if not found and frame.body and "AscendC" not in qualifier:
        found = frame.scope.beside(frame.body.function, node.name)
    if name.plain not in frame.locals and any(isinstance(f.declaration, Function) for f in found):
        if (
            frame.this
            and found[0].scope.definition
            and _is_dispatched(frame, name, frame.this, found[0])
        ):
            return _method(frame, frame.this, arguments, node, used)
        return _enter(frame, found, frame.this, arguments, node)
    if name.plain in frame.locals or any(not f.declaration.names_a_type for f in found):
        return _call_object(frame, expressions.evaluate(frame, name), arguments, node)
    if frame.this and any(map(frame.protocol.governs, frame.this.types)):
        return _method(frame, frame.this, arguments, node, used)
    types = frame.scope.types(frame.body.text(name)) if frame.body else ()
    if len(arguments) == 1 and types and all(type.builtin_size for type in types):
        return widths.convert(arguments[0], integer_of(types))
    if any(type.definition for type in types):
        temporary = Object(node.name, types)
        construction.construct(frame, temporary, arguments, node)
        if construction.needs_destroying(frame, temporary):
            gaps.leave_out_temporary(frame, types, node)
        return temporary
    if node.name in ABORTS:
        frame.graph.tail = Step()
        return None
    lose_all(frame, arguments, node)
    for argument, written in zip(arguments, node.arguments, strict=True):
        is_address = isinstance(written, n.Unary) and written.operator == "&"
        is_result = node.name in LAST_ARGUMENT_IS_RESULT and written is node.arguments[-1]
        if not isinstance(argument, Object) or frame.tracks(argument):
            continue
        if node.name == "swap" or is_result or (is_address and argument.is_scalar):
            frame.graph.add(Store(argument, None))
    if not effects.read(frame, None, arguments, node):
        gaps.leave_out_function(frame, node, used)
        loans.to_function(frame, arguments, node, used)
    return combine(f"call {node.name}{node.template_arguments}", *arguments)


def _enter(
    frame: Frame, found: Sequence[Found], this: Object | None, arguments: list[Term], node: n.Call
) -> Term:
    given = [each.types if isinstance(each, Object) else () for each in arguments]
    explicit = [Bound(text, frame.scope) for text in node.template_arguments]
    callees = overloads(found, given, explicit)
    # If overloads cannot be told apart, a function more likely calls another than itself.
    others = [
        each for each in callees if not frame.body or each.function is not frame.body.function
    ]
    functions = [each.declaration for each in found if isinstance(each.declaration, Function)]
    is_method = not found or any(each.owner for each in functions)  # not `this->tensor(0)`
    if not callees:
        gaps.leave_out_unmatched(frame, functions, node)
        loans.to_prototypes(frame, functions, arguments, node)
    return any_of(frame, others or callees, this if is_method or callees else None, arguments, node)


def any_of(
    frame: Frame, callees: list[Callee], this: Object | None, arguments: list[Term], node: n.Node
) -> Term:
    """Call one of the functions that a name may mean."""
    if not callees:
        lose_all(frame, [this, *arguments, *frame.run.globals.values()], node)
        return None
    graph, outcomes, guess = frame.graph, [], None
    for callee in callees:
        rest = Step()
        if callee is not callees[-1]:
            if guards := _telling_guards(callee, callees):
                graph.tail, rest = graph.fork(expressions.all_hold(frame, guards))
            else:
                reason = f"`{callee.function.name}` may be any of {len(callees)} definitions"
                graph.tail, rest = graph.fork(None, guess=(guess := frame.guess(node, reason)))
        own_this = this if callee.function.owner or callee.function.qualifier else None
        if _matters(frame, callee.function, arguments):
            value = inline(frame, callee, own_this, arguments, node)
        else:
            value = _pass_over(frame, callee, own_this, arguments, node)
        outcomes.append((graph.tail, value))
        graph.tail = rest
    return expressions.merge(frame, outcomes, node, guess)


def _telling_guards(callee: Callee, callees: list[Callee]) -> tuple[Guard, ...]:
    """The open `#if` conditions of a function, unless a rival has the same."""
    unit, own = callee.scope.unit, callee.scope.unit.conditions_of(callee.function)
    has_twin = sum(unit.conditions_of(each.function) == own for each in callees) > 1
    return () if has_twin else callee.scope.guards_of(callee.function)


def _matters(frame: Frame, function: Function, arguments: list[Term]) -> bool:
    """Whether a call may act on an object, keep a pointer to one, or name a guard."""
    context, is_dealing = frame.run.context, bool(frame.run.dealings)
    return (
        function in context.relevant
        or (is_dealing and function in context.relevant_meanwhile)
        or function.is_constructor
        or context.unit.only_returns(function)
        or any(
            each.closure
            or each.name in context.protocol.words
            or (is_dealing and each.base.name in context.followed)
            or context.holds_subject(each)
            for each in arguments
            if isinstance(each, Object)
        )
    )


def _pass_over(
    frame: Frame, callee: Callee, this: Object | None, arguments: list[Term], node: n.Node
) -> Term:
    graph, function = frame.graph, callee.function
    words = frame.run.context.unit.words(function)
    unused = [i for i, each in enumerate(function.parameters) if each.name not in words]
    given = [each for index, each in enumerate(arguments) if index not in unused]
    objects = [each for each in (this, *given) if isinstance(each, Object)]
    assigned_by = frame.run.context.calls.assigned_by
    graph.add(Clobber(tuple(objects), function, assigned_by, frame.site(node)))
    for parameter, argument in zip(function.parameters, arguments, strict=False):
        writable = not parameter.constant and parameter.type.endswith(("&", "*"))
        if writable and isinstance(argument, Object) and not frame.tracks(argument):
            graph.add(Store(argument, None))
    returned = callee.scope.type(function.returns)
    if not returned or not returned.integer:
        return None
    # A getter such as `IsIdle()` gives the same answer while what it reads stays the same.
    inside = callee.scope.parent
    read = [this.member(w) for w in sorted(words) if this and inside and inside.member(w)]
    is_pure = not assigned_by(function) & {each.name for each in read}
    result = combine(f"call {function.name}", *read, *arguments) if is_pure else None
    return wrapped(result, returned.integer)


def inline(
    frame: Frame, callee: Callee, this: Object | None, arguments: list[Term], node: n.Node | None
) -> Term:
    """With no `node`, the function is a root, and its parameters belong to an unseen caller."""
    run, function = frame.run, callee.function
    run.context.reached.add(function)
    run.inlined.add(function)
    try:
        body = run.context.unit.body(function)
    except Unreadable as failure:
        run.context.skipped.add(failure.skip)
        gaps.leave_out_body(frame, function)
        for each in (this, *arguments, *run.globals.values()):
            if isinstance(each, Object):
                frame.graph.add(Lose(each, frame.site(node) if node else None))
        return None
    instance = _instance(run, callee, this)
    if instance in run.calls:
        _recurse(frame, run.calls[instance])
        return None
    if len(run.calls) >= MAX_CALL_DEPTH:
        raise Unanalysable(f"its calls nest deeper than {MAX_CALL_DEPTH}")
    run.count((node, function), function.name)
    activation = Activation(function, [])
    inner = Frame(run, callee.scope, body, frame.site(node) if node else None, this)
    for index, parameter in enumerate(function.parameters):
        place = run.context.unit.place(parameter)
        variable = Object(parameter.name, callee.scope.types(parameter.type), place)
        inner.locals[parameter.name] = variable
        activation.parameters.append(variable)
        if node is None:
            variable.outside = variable.borrowed = not function.is_entry
            if parameter.value:
                run.defaults[variable] = expressions.number(callee.scope.constant(parameter.value))
        elif index < len(arguments):
            _pass(frame, variable, arguments[index], node)
        elif parameter.value:
            default = expressions.compile_time(frame, Bound(parameter.value, callee.scope))
            _pass(frame, variable, default, node)
    if function.parameters and node:
        lose_all(frame, arguments[len(function.parameters) - function.is_variadic :], node)
    run.calls[instance] = activation
    frame.graph.continue_at(activation.start)
    if function.is_constructor and this and callee.scope.parent:
        initialisers = dict(function.initialisers)
        construction.construct_parts(inner, this, callee.scope.parent, initialisers, body.block)
    returns = integer_of(callee.scope.types(function.returns))
    outcomes = statements.lower_body(inner, body.block)
    outcomes = [(end, widths.convert(value, returns)) for end, value in outcomes]
    value = expressions.merge(inner, outcomes, body.block)
    del run.calls[instance]
    for resume in activation.resumes:
        returned, frame.graph.tail = frame.graph.fork(None)
        returned.next.append(resume)
    return value


def _instance(run: Run, callee: Callee, this: Object | None) -> object:
    """Equal for calls that repeat each other: `Unroll<1>` is not a repetition of `Unroll<2>`."""
    outer = [key for key, each in run.calls.items() if each.function is callee.function]
    if len(outer) >= MAX_UNROLLING:
        return outer[-1]
    return callee.function, this, *map(callee.scope.constant, callee.scope.bindings)


def _recurse(frame: Frame, activation: Activation) -> None:
    for parameter in activation.parameters:
        frame.graph.add(Store(parameter, None))
    frame.graph.jump(activation.start)
    activation.resumes.append(frame.graph.tail)


def _pass(frame: Frame, parameter: Object, argument: Term, node: n.Node) -> None:
    parameter.lost = not isinstance(argument, Object)
    variables.initialise(frame, parameter, [argument], node)


def _run_closure(frame: Frame, closure: Closure, arguments: list[Term], node: n.Node) -> Term:
    home, run = closure.frame, frame.run
    closure.has_run = True
    if closure.code in run.active:
        return None
    inner = Frame(run, home.scope, home.body, frame.site(node), home.this, dict(home.locals))
    for index, parameter in enumerate(closure.code.parameters):
        variable = Object(parameter.name, home.scope.types(parameter.type))
        inner.locals[parameter.name] = variable
        _pass(frame, variable, arguments[index] if index < len(arguments) else None, node)
    run.active.append(closure.code)
    outcomes = statements.lower_body(inner, closure.code.body)
    run.active.pop()
    return expressions.merge(inner, outcomes, closure.code)


def lose_all(frame: Frame, values: Iterable[Term], node: n.Node) -> None:
    """Hand objects to code that is out of sight."""
    for value in values:
        if isinstance(value, Object) and value.closure:
            value.closure.escapes = True
            guess = frame.guess(node, "a lambda is handed to code that is not followed")
            frame.graph.tail, unused = frame.graph.fork(None, guess=guess)
            _run_closure(frame, value.closure, [], node)
            frame.graph.join([frame.graph.tail, unused])
        elif isinstance(value, Object) and not value.is_scalar:
            frame.graph.add(Lose(value, frame.site(node)))
