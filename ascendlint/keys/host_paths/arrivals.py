"""Whether a host path gets to a `return`, for a type and a chip that the `OpDef` declares."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ascendlint.errors import Unanalysable
from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.builds import declared_builds
from ascendlint.keys.host_paths.declared import is_left_over_type
from ascendlint.keys.host_paths.effects import Effects
from ascendlint.keys.host_paths.expressions import MAX_STEPS, Results
from ascendlint.keys.host_paths.frames import Frame, Target
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.outcomes import MAX_EXACT_STEPS, MAX_ROUNDS, registered_functions
from ascendlint.keys.host_paths.program import Program
from ascendlint.keys.host_paths.routes import Route
from ascendlint.keys.host_paths.statements import Run
from ascendlint.keys.host_paths.states import State, Trail, Value
from ascendlint.keys.host_paths.stores import Stores
from ascendlint.project.op_def import Definition
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.integers import BOOL

_FLAG, _RAISED = "@flag", Value(BOOL(1))


class Goal(NamedTuple):
    """A `return` that counts only while a flag is raised."""

    function: Function
    exit: Place
    calls: Mapping[tuple[str, Place], bool]  # by name and place: each raises the flag, or lowers it


def guesses_to(program: Program, goal: Goal) -> Sequence[Unresolved] | None:
    """The least that must be guessed to get there. None if no path does."""
    try:
        routes = list(_routes(program, goal))
    except (Unanalysable, RecursionError):
        return [Unresolved(goal.exit, "the paths that lead here are not all followed")]
    return min(routes, key=lambda each: each.gravity).unresolved if routes else None


def _routes(program: Program, goal: Goal) -> Iterator[Route]:
    """From each registered tiling function that calls the goal's, or else from that one."""
    definitions, callers = program.operator.definitions, program.leading_to({goal.function.name})
    found = [
        _search(program, [definition], root, goal)
        for definition in definitions
        for root in registered_functions(program, {definition.type})[0]
        if root in callers or root is goal.function
    ]
    if not any(goal.function in run.visited for run in found):
        found = [_search(program, definitions, goal.function, goal)]
    return (Route(run.guards, run.arrived, goal.exit, False) for run in found if run.arrived)


class _Watch(Run):
    def __init__(
        self, program: Program, guards: Guards, followed: Set[str], steps: int, goal: Goal
    ) -> None:
        super().__init__(program, guards, followed, steps, True)
        self._goal = goal
        self._mattering |= {goal.function, *program.leading_to({goal.function.name})}
        self.arrived: list[Trail] = []

    def _raises(self, frame: Frame, call: n.Call) -> bool | None:
        return self._goal.calls.get((call.name, frame.code.body.place(call)))

    def _own_effects(self, frame: Frame, call: n.Call) -> Effects:
        own = super()._own_effects(frame, call)
        return own._replace(matters=own.matters or self._raises(frame, call) is not None)

    def call(self, frame: Frame, call: n.Call, state: State, need: bool) -> Results:
        if (raises := self._raises(frame, call)) is not None:
            state = state.storing(_FLAG, _RAISED) if raises else state.without({_FLAG})
        return super().call(frame, call, state, need)

    def _return(self, frame: Frame, node: n.Return, state: State) -> Iterator[State]:
        if _FLAG in state.values and frame.code.body.place(node) == self._goal.exit:
            reason = "only a data type that is not tested for leads here, and there may be none"
            guess = Unresolved(state.trail.turn or self._goal.exit, reason, hides_code=True)
            self.arrived.append(state.guessing(guess if is_left_over_type(state) else None).trail)
        return super()._return(frame, node, state)


def _search(
    program: Program, definitions: Sequence[Definition], root: Function, goal: Goal
) -> _Watch:
    """A host that is too large to be run exactly is run with its paths merged."""
    guards = Guards(Stores(program, is_deep=True), declared_builds(program.operator, definitions))
    try:
        return _last_round(program, guards, root, goal, is_exact=True)
    except Unanalysable:
        return _last_round(program, guards, root, goal, is_exact=False)


def _last_round(
    program: Program, guards: Guards, root: Function, goal: Goal, is_exact: bool
) -> _Watch:
    start = State(Trail((1 << len(guards.builds)) - 1, is_exact))
    followed, steps = set[str](), MAX_EXACT_STEPS if is_exact else MAX_STEPS
    for _ in range(MAX_ROUNDS):
        run = _Watch(program, guards, followed, steps, goal)
        if is_exact:
            run.enter_checks()
        list(run.start(Target(root, program.class_of(root)), start))
        if not run.wanted:
            return run
        followed, steps = followed | run.wanted, run.steps_left
    raise Unanalysable(f"its variables need more rounds than the limit of {MAX_ROUNDS}")
