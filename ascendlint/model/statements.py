"""Execute statements."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from ascendlint.model import branches, construction, expressions, storage, unrun
from ascendlint.model.cells import Value
from ascendlint.model.machine import Frame, Stop
from ascendlint.model.trips import OpenLoop
from ascendlint.model.values import INDEPENDENT, Number, Tangle, Threshold, Unknown, constant
from ascendlint.project.scope import Bound
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import BOOL


class Jump(msgspec.Struct):
    """Control leaves by a `return`, `break`, `continue` or `goto`."""

    statement: n.Statement
    value: Value | None = None


def execute(frame: Frame, statement: n.Statement) -> Jump | None:
    frame.machine.tick()
    match statement:
        case n.Evaluate(expression=expression):
            frame.machine.statement = expression
            if isinstance(expression, n.Name) and expression.plain not in frame.locals:
                unrun.macro(frame, expression.plain or "")
            expressions.evaluate(frame, expression)
        case n.DeclareClass():
            unrun.note(frame, "a class that is defined in a function is not run by the model")
        case n.Declare():
            construction.declare(frame, statement)
        case n.Block():
            return _block(frame, statement)
        case n.If():
            return _chain(frame, statement)
        case n.Loop():
            return _loop(frame, statement)
        case n.Switch():
            return _switch(frame, statement)
        case n.DeclareAlias(name=name, type=aliased):
            scope = frame.scope
            frame.scope = frame.machine.remembered(
                (scope, statement), lambda: scope.binding_of(name, Bound(aliased, scope))
            )
        case n.Return(value=value):
            by_reference = frame.body and frame.body.function.returns.endswith("&")
            read = expressions.locate if by_reference else expressions.evaluate
            return Jump(statement, read(frame, value) if value else None)
        case n.Break() | n.Continue() | n.Goto():
            return Jump(statement)
    return None


def _block(frame: Frame, block: n.Block) -> Jump | None:
    outer = frame.scope, frame.locals, frame.block
    if block.scoped:
        frame.locals, frame.block = dict(frame.locals), block
    jump = _sequence(frame, block.statements)
    if block.scoped:
        frame.scope, frame.locals, frame.block = outer
    return jump


def _sequence(frame: Frame, statements: Sequence[n.Statement]) -> Jump | None:
    index = 0
    while index < len(statements):
        jump = execute(frame, statements[index])
        index += 1
        if jump:
            labels = [each.name if isinstance(each, n.Label) else "" for each in statements]
            if not isinstance(jump.statement, n.Goto) or jump.statement.label not in labels:
                return jump
            if (target := labels.index(jump.statement.label)) < index:
                frame.machine.doubt("a `goto` forms a loop")
            index = target
    return None


def _leads(frame: Frame, node: n.Node) -> bool:
    return bool(frame.body and frame.machine.guide.leads(frame.body, frame.scope, node))


def _chain(frame: Frame, chain: n.If) -> Jump | None:
    machine, steering = frame.machine, branches.steers(frame, chain)
    depends, jump = INDEPENDENT, None
    for index, branch in enumerate(chain.branches):
        if machine.only_reach and frame.body and machine.guide.is_suspect(frame.body, branch):
            machine.run.reached = True
            raise Stop
        holds = True
        if branch.condition:
            wanted = _wanted(frame, chain, index) if steering else None
            value = branches.test(frame, branch.condition, steering, guess=bool(wanted))
            holds, depends = bool(value.value), depends | value.depends
            if steering:
                machine.steer(
                    branch, holds, value.depends, None if wanted is None else holds == wanted
                )
                if value.depends:
                    frame.note(branch.condition, f"this is {holds}".lower())
        if holds:
            jump = execute(frame, branch.body)
            break
    branches.pass_on(frame, chain, INDEPENDENT if steering else depends)
    return jump


def _wanted(frame: Frame, chain: n.If, index: int) -> bool | None:
    """Which way a condition of a chain must go for the suspect to be reached, if that is clear."""
    guide, body, branch = frame.machine.guide, frame.body, chain.branches[index]
    if body is None or body.function not in guide.leading:
        return None
    if _leads(frame, branch.body):
        return True
    last = frame.machine.remembered(
        ("last", chain),
        lambda: max((i for i, each in enumerate(chain.branches) if _leads(frame, each)), default=0),
    )
    own = guide.contents.of(branch.body)
    leaves = (own.returns or own.leaves_loop) and not own.calls
    return False if leaves or index < last else None


def _loop(frame: Frame, loop: n.Loop) -> Jump | None:
    machine, steering = frame.machine, branches.steers(frame, loop)
    if isinstance(loop.condition, n.Literal) and loop.condition.text in ("0", "false"):
        return _once(frame, loop, steering) if loop.tests_last else None
    outer, frame.loop_steers = frame.loop_steers, steering
    leads = steering and _leads(frame, loop)
    machine.trips.loops.append(OpenLoop(machine.run.steps))
    depends, jump, trip = INDEPENDENT, None, 0
    while True:
        value = constant(1, BOOL)
        if loop.condition and (trip or not loop.tests_last):
            value = branches.test(frame, loop.condition, steering and trip < 2, guess=True)
            depends |= value.depends
            if steering:
                toward = bool(value.value) if leads and trip < 2 else None
                machine.steer(loop, value.value, value.depends, toward)
        if not value.value:
            break
        trip += 1
        machine.trips.start_trip(value.depends)
        if steering and machine.core:
            machine.trips.loops[-1].states.append(machine.core.state())
        if steering and loop.condition and not isinstance(loop.condition, n.Call):
            frame.note(loop.condition, f"trip {trip}")
        jump = execute(frame, loop.body)
        if jump and not isinstance(jump.statement, n.Continue):
            break
        if loop.step:
            expressions.evaluate(frame, loop.step)
    if drift := machine.trips.drift(depends):
        machine.run.drift = max(machine.run.drift, trip * leads)
        machine.steer(loop, -2, drift, toward=False if leads else None)
    longer = machine.trips.finish()
    frame.loop_steers = outer
    if steering:
        machine.steer(loop, -1, longer)
    else:
        unbounded = {Tangle(each.input) for each in depends if isinstance(each, Threshold)}
        branches.pass_on(frame, loop, depends | unbounded | frame.control)
    return jump if jump and isinstance(jump.statement, (n.Return, n.Goto)) else None


def _once(frame: Frame, loop: n.Loop, steering: bool) -> Jump | None:
    """`do { ... } while (0)`, which macros wrap their statements in."""
    outer, frame.loop_steers = frame.loop_steers, steering
    jump = execute(frame, loop.body)
    frame.loop_steers = outer
    branches.pass_on(frame, loop, INDEPENDENT if steering else frame.control)
    return jump if jump and isinstance(jump.statement, (n.Return, n.Goto)) else None


def _switch(frame: Frame, switch: n.Switch) -> Jump | None:
    steering = branches.steers(frame, switch)
    subject = expressions.scalar(frame, switch.subject)
    depends = INDEPENDENT
    start = next(
        (i for i, case in enumerate(switch.cases) if case.value is None), len(switch.cases)
    )
    for index, case in enumerate(switch.cases):
        if case.value:
            equal = expressions.operate(
                frame, case, "==", subject, expressions.scalar(frame, case.value)
            )
            depends |= storage.as_scalar(frame, equal).tangled
            if isinstance(equal, Number) and equal.value:
                start = index
                break
    if steering:
        toward = any(_leads(frame, case) for case in switch.cases[start:][:1])
        frame.machine.steer(switch, start, depends, toward if _leads(frame, switch) else None)
        if depends and not isinstance(subject, Unknown):
            frame.note(switch.subject, f"this is {subject.value}")
    outer, frame.loop_steers = frame.loop_steers, frame.loop_steers or steering
    jump = _sequence(frame, [case.body for case in switch.cases[start:]])
    frame.loop_steers = outer
    branches.pass_on(frame, switch, INDEPENDENT if steering else depends | frame.control)
    return None if jump and isinstance(jump.statement, n.Break) else jump
