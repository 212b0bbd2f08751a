"""Carries the states of all paths through the statements of a host function."""

import re
from collections.abc import Iterator, Set
from functools import cache

import msgspec
from msgspec.structs import replace

from ascendlint.errors import Unanalysable
from ascendlint.keys.host_paths.calls import Caller
from ascendlint.keys.host_paths.error_logs import error_log_in
from ascendlint.keys.host_paths.frames import FAILURE, SUCCESS, Frame
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.program import Program
from ascendlint.keys.host_paths.states import RESULT, UNKNOWN, State, Value, merged
from ascendlint.syntax import nodes as n

MAX_TRIPS = 3

_EXITS_IF = re.compile(r"\w+_IF|\w+_TILING_CHECK|OPS_CHECK")  # the vendor's `(test, log, return)`
_JUMPS = (n.Return, n.Break, n.Continue, n.Goto)


class _Exits(msgspec.Struct):
    returned: list[State]
    broken: list[State] = []
    continued: list[State] = []


class Run(Caller):
    def __init__(
        self, program: Program, guards: Guards, followed: Set[str], steps: int, thorough: bool
    ) -> None:
        super().__init__(program, guards, followed, steps, thorough)
        self._logs: dict[n.Node, int | None] = {}
        self._jumps: dict[n.Node, list[n.Node]] = {}
        self._statements = cache(_with_checks_as_ifs)

    def run_body(self, frame: Frame, states: list[State]) -> list[State]:
        exits, body = _Exits([]), frame.code.body
        log, has_result = self._error_log(frame, body.block), False
        for statement in self._statements(body.block):
            # A log that no successful return comes before is on every path, and means nothing.
            if has_result and log is not None and log < body.offset(statement):
                states = [each.doubted() for each in states]
            states = self._run(frame, statement, states, exits)
            has_result = has_result or (log is not None and self._succeeds(frame, statement))
        return [*exits.returned, *(each.storing(RESULT, UNKNOWN) for each in states)]

    def _error_log(self, frame: Frame, block: n.Statement) -> int | None:
        if block not in self._logs:
            unit = self.program.unit(frame.code.function)
            self._logs[block] = error_log_in(unit, frame.code.body, block)
        return self._logs[block]

    def _unless_logged(self, frame: Frame, block: n.Statement, states: list[State]) -> list[State]:
        is_logged = states and self._error_log(frame, block) is not None
        return [each.doubted() for each in states] if is_logged else states

    def _run(self, frame: Frame, node: n.Node, states: list[State], exits: _Exits) -> list[State]:
        self.spend(len(states))
        if not states or not (self.matters(frame, node) or self._jumps_in(node)):
            return [self.skip(frame, node, each) for each in states]
        match node:
            case n.Block():
                for statement in self._statements(node):
                    states = self._run(frame, statement, states, exits)
                return states
            case n.If():
                return self._chain(frame, node, states, exits)
            case n.Switch():
                return self._switch(frame, node, states, exits)
            case n.Loop():
                return self._loop(frame, node, states, exits)
            case n.Declare() if frame.fields_stored(node):
                return merged(self.initialised(frame, node, each) for each in states)
            case n.Declare(value=n.Expression() as value) if "&" not in node.type:
                return merged(a for s in states for _, a in self.assign(frame, node, value, s))
            case n.Evaluate() if _ends_process(node):
                pass
            case n.Evaluate(expression=value):
                return merged(a for s in states for _, a in self.value(frame, value, s, False))
            case n.Return():
                exits.returned += (end for s in states for end in self._return(frame, node, s))
            case n.Break():
                exits.broken += states
            case n.Continue():
                exits.continued += states
            case n.Goto():
                raise Unanalysable("it has a `goto`")
            case _:
                return [self.skip(frame, node, each) for each in states]
        return []

    def _jumps_in(self, node: n.Node) -> list[n.Node]:
        if node not in self._jumps:
            parts = () if isinstance(node, n.Expression) else n.children(node)
            below = [jump for part in parts for jump in self._jumps_in(part)]
            self._jumps[node] = [node] if isinstance(node, _JUMPS) or _ends_process(node) else below
        return self._jumps[node]

    def _decides(self, frame: Frame, body: n.Node) -> bool:
        """Whether a branch does more than to turn bad input down."""
        return self.matters(frame, body) or self._succeeds(frame, body)

    def _succeeds(self, frame: Frame, body: n.Node) -> bool:
        """Whether it may leave with anything but a failure."""
        return not all(
            isinstance(jump, n.Return) and jump.value and frame.code.constant(jump.value) == FAILURE
            for jump in self._jumps_in(body)
        )

    def _return(self, frame: Frame, node: n.Return, state: State) -> Iterator[State]:
        code = frame.code
        if code.body.text(node).startswith("throw"):
            return
        if node.value is None:
            yield state.storing(RESULT, UNKNOWN)
        elif "graphStatus" in code.function.returns:
            is_kept = state.trail.is_exact and node.value in code.locals
            for fails, after in self.test(frame, node.value, state, is_kept):
                status = Value(FAILURE) if fails else Value(SUCCESS, (code.body.place(node),))
                yield after.storing(RESULT, status)
        else:
            for value, after in self.value(frame, node.value, state, frame.gives_key):
                number = code.converted(value.number, code.function.returns)
                yield after.storing(RESULT, value._replace(number=number) if number else UNKNOWN)

    def _chain(self, frame: Frame, chain: n.If, states: list[State], exits: _Exits) -> list[State]:
        decides = any(self._decides(frame, branch.body) for branch in chain.branches)
        # Rival definitions of a macro cover every build, and one may be a stub for tests.
        are_builds = sum(isinstance(b.condition, n.BuildCondition) for b in chain.branches) > 1
        ends: list[State] = []
        for branch in chain.branches:
            taken, rest = states, list[State]()
            if test := branch.condition:
                taken, turn = [], frame.code.body.place(test)
                for state in states:
                    verdicts = list(self.test(frame, test, state, self.steers(decides)))
                    is_turn = decides and len({holds for holds, _ in verdicts}) > 1
                    for holds, after in verdicts:
                        after = after.turning_at(turn) if is_turn else after
                        (taken if holds else rest).append(after)
            taken = self._unless_logged(frame, branch.body, taken)
            if are_builds and _is_empty(branch.body):
                taken = [each.doubted() for each in taken]
            ends += self._run(frame, branch.body, merged(taken), exits)
            states = merged(rest)
        if are_builds or _adds_a_term_for_each_case(chain):
            states = [each.doubted() for each in states]
        return merged([*ends, *states])

    def _switch(
        self, frame: Frame, switch: n.Switch, states: list[State], exits: _Exits
    ) -> list[State]:
        entering: dict[n.Case, list[State]] = {case: [] for case in switch.cases}
        states = [each.turning_at(frame.code.body.place(switch.subject)) for each in states]
        for case in switch.cases:
            if case.value:
                verdicts = [
                    verdict
                    for each in states
                    for verdict in self.compare(
                        frame, switch.subject, "==", case.value, each, self._thorough
                    )
                ]
                entering[case] = [after for holds, after in verdicts if holds]
                states = merged(after for holds, after in verdicts if not holds)
        inner, falling = replace(exits, broken=[]), list[State]()
        for case in switch.cases:
            if not case.value:
                entering[case], states = states, []
            taken = self._unless_logged(frame, case.body, [*falling, *entering[case]])
            falling = self._run(frame, case.body, merged(taken), inner)
        return merged([*inner.broken, *falling, *states])

    def _loop(self, frame: Frame, loop: n.Loop, states: list[State], exits: _Exits) -> list[State]:
        ends: list[State] = []
        seen = {each.identity for each in states}
        for trip in range(MAX_TRIPS + 1):
            if trip == MAX_TRIPS:  # still changing
                states = merged(self.skip(frame, loop, each) for each in states)
            if loop.condition and (trip or not loop.tests_last):
                states = self._repeating(frame, loop.condition, states, ends, is_first=not trip)
            inner = _Exits(exits.returned)
            states = merged([*self._run(frame, loop.body, states, inner), *inner.continued])
            ends += inner.broken
            if step := loop.step:
                states = merged(a for s in states for _, a in self.value(frame, step, s, False))
            if loop.condition:
                self._repeating(frame, loop.condition, states, ends, is_first=False)
            states = [each for each in states if each.identity not in seen]
            seen.update(each.identity for each in states)
        return merged(ends)

    def _repeating(
        self,
        frame: Frame,
        test: n.Expression,
        states: list[State],
        ends: list[State],
        is_first: bool,
    ) -> list[State]:
        """The states that go round again. The others are added to `ends`."""
        going = []
        for state in states:
            verdicts = list(self.test(frame, test, state, False))
            may_go = any(holds for holds, _ in verdicts)
            for holds, after in verdicts:
                after = after.knowing(state.facts)  # the next trip tests anew
                if holds:
                    going.append(after)
                else:  # few loops can really run no trip at all
                    ends.append(after.doubted() if is_first and may_go else after)
        return merged(going)


def _ends_process(node: n.Node) -> bool:
    match node:
        case n.Evaluate(expression=n.Call(callee=n.Name()) as call):
            return call.name in ("abort", "exit", "terminate")
    return False


def _adds_a_term_for_each_case(chain: n.If) -> bool:
    """Such a list of cases is as a rule complete, though it has no `else`."""
    return len(chain.branches) > 1 and all(
        branch.condition
        and any(isinstance(e, n.Binary) and e.operator == "==" for e in n.walk(branch.condition))
        and any(isinstance(e, n.Assign) and e.operator for e in n.walk(branch.body))
        for branch in chain.branches
    )


def _is_empty(body: n.Statement) -> bool:
    return isinstance(body, n.Block) and not body.statements


def _with_checks_as_ifs(block: n.Block) -> list[n.Statement]:
    """A check macro that is out of sight parses as a call, and an exit under no known test."""
    statements, found, skipped = block.statements, list[n.Statement](), None
    for statement, following in zip(statements, [*statements[1:], None], strict=False):
        match statement, following:
            case (
                n.Evaluate(expression=n.Call(arguments=[test, *logs]) as call),
                n.If(branches=[n.Branch(condition=n.Unknown()) as exit]) as skip,
            ) if skip.start == call.start and _EXITS_IF.fullmatch(call.name):
                skipped = skip
                steps = [n.Evaluate(each.start, each.end, each) for each in logs]
                body = n.Block(exit.start, exit.end, [*steps, exit.body])
                found.append(replace(skip, branches=[replace(exit, condition=test, body=body)]))
            case _ if statement is not skipped:
                found.append(statement)
    return found
