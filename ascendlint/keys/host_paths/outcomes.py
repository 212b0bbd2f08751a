"""Where the host's tiling starts, and how each of its successful paths ends."""

import re
from collections.abc import Collection, Iterator

import msgspec
from msgspec.structs import replace

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, SkipKind, Unresolved
from ascendlint.keys.host_paths.expressions import MAX_STEPS
from ascendlint.keys.host_paths.frames import FAILURE, Target
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.program import DRIVER, REQUESTS, SETTERS, Program
from ascendlint.keys.host_paths.statements import Run
from ascendlint.keys.host_paths.states import KEY, State, Trail, Value
from ascendlint.syntax.declarations import Class, Function

MAX_ROUNDS = 12
MAX_EXACT_STEPS = 5_000  # a host that takes more is run again, with its paths merged

_REGISTRATION = re.compile(
    r"\b(?:IMPL_OP\w*\s*\(\s*(\w+)|class\s+(\w+)\s*:\s*public\s+(?:\w+::)?OpDef)"
    r"|\.\s*(?:Set)?Tiling\s*\(\s*&?(?:\w+::)*(\w+)"
)


class Outcome(msgspec.Struct, frozen=True):
    root: Function | Class
    result: Value
    state: State


class _Round(msgspec.Struct, frozen=True):
    """The last round of a search that came to its end."""

    outcomes: list[Outcome] | None = None  # None: not even the first did
    is_final: bool = False  # it followed all that it needed
    limit: str = ""  # why the search was given up, in whole or in part


def outcomes(
    program: Program, guards: Guards, types: Collection[str], thorough: bool
) -> tuple[list[Outcome], list[Skip]]:
    """For the operators `types`, if any are known. `thorough` also follows what tests read."""
    explorer = _Explorer(program, guards, thorough)
    explore, visited = explorer.explore, explorer.visited
    functions, foreign = registered_functions(program, types)
    classes = list(_registered_classes(program, types))
    setting = program.setting
    own = [function for function in program.own if function in setting]
    uncalled = [f for f in own if not program.is_called(f) and f not in foreign]
    registered: list[Function | Class] = [*(f for f in functions if f in setting), *classes]
    for root in registered:
        explore(root, is_reached=True)
    # What no registration leads to may be dead code, or be called in a way that is not followed.
    is_registered = bool(functions or classes or foreign)
    for function in (f for f in uncalled if f not in visited):
        explore(function, is_reached=not is_registered)
    for function in own if not foreign else ():
        if function not in visited and not program.words(function).isdisjoint(
            (*SETTERS, *REQUESTS)
        ):
            explore(function, is_reached=False)
    return explorer.found, explorer.given_up


class _Explorer:
    def __init__(self, program: Program, guards: Guards, thorough: bool) -> None:
        self._program, self._guards, self._thorough = program, guards, thorough
        self.visited: set[Function] = set()
        self.found: list[Outcome] = []
        self.given_up: list[Skip] = []

    def explore(self, root: Function | Class, is_reached: bool) -> None:
        """A small host is run exactly. A large one gets the best of the rounds that end."""
        last, place = _Round(), self._program.unit(root).place(root)
        unseen = Unresolved(place, f"no call of `{root.name}` is followed", hides_code=True)
        trail = Trail(
            (1 << len(self._guards.builds)) - 1, unresolved=None if is_reached else unseen
        )
        start = State(trail)
        if self._thorough:
            last = self._search(root, State(trail._replace(is_exact=True)), MAX_EXACT_STEPS)
        if not last.is_final:
            last = self._search(root, start, MAX_STEPS)
        # Following what tests read can draw in the whole program, and is only a refinement.
        if last.outcomes is not None and (last.is_final or self._thorough):
            self.found += (each for each in last.outcomes if is_reached or _has_key(each.state))
        else:
            self.found.append(Outcome(root, Value(), start.storing(KEY, Value(setter=place))))
        if last.limit:
            reason = f"the tiling keys of `{root.name}` are not all followed: {last.limit}"
            self.given_up.append(Skip.at(place, reason, SkipKind.LIMIT))

    def _search(self, root: Function | Class, start: State, steps: int) -> _Round:
        """Each round follows the variables that the one before it found to be needed."""
        last, followed = _Round(), set[str]()
        for _ in range(MAX_ROUNDS):
            run = Run(self._program, self._guards, followed, steps, self._thorough)
            if start.trail.is_exact:
                run.enter_checks()
            try:
                ends = [Outcome(root, *end) for end in _started(run, root, start)]
            except Unanalysable as reason:
                return replace(last, limit=str(reason))
            except RecursionError:
                return replace(last, limit="its code nests too deeply")
            finally:
                self.visited |= run.visited
            ends = [each for each in ends if each.result.number != FAILURE]
            if not run.wanted:
                return _Round(ends, is_final=True, limit=run.limit)
            # That a path sets no key is believed only once its tests are all followed.
            last = _Round([each for each in ends if KEY in each.state.values])
            followed, steps = followed | run.wanted, run.steps_left
        return replace(last, limit=f"its variables need more rounds than the limit of {MAX_ROUNDS}")


def _has_key(state: State) -> bool:
    """Set or asked for. A function that merely names one that does so has none."""
    return any(value.setter for value in state.values.values())


def _started(run: Run, root: Function | Class, start: State) -> Iterator[tuple[Value, State]]:
    if isinstance(root, Function):
        return run.start(Target(root, run.program.class_of(root)), start)
    drivers = run.program.methods(root, DRIVER)
    return run.start(Target(drivers[0], root), start) if drivers else run.drive(root, start)


def registered_functions(
    program: Program, types: Collection[str]
) -> tuple[list[Function], list[Function]]:
    """The operator's tiling functions, and those of others that share its files."""
    own: list[Function] = []
    foreign: list[Function] = []
    for path in program.paths:
        type = ""
        for found in _REGISTRATION.finditer(program.operator.project.file(path).bare):
            type = found[1] or found[2] or type
            named = program.named(found[3]) if found[3] else []
            (own if _is_among(type, types) else foreign).extend(
                [f for f in named if f.path == path] or named
            )
    return list(dict.fromkeys(own)), foreign


def _registered_classes(program: Program, types: Collection[str]) -> Iterator[Class]:
    for path in program.paths:
        file = program.operator.project.file(path)
        user = next((f for f in program.own if f.path == path), None)
        for call in file.invocations(r"REGISTER_\w*TEMPLATE\w*") if user else ():
            texts = [argument.text for argument in call.arguments]
            if user and texts[1:] and _is_among(texts[0].strip('"'), types):
                yield from filter(None, [program.class_in(texts[1], user)])


def _is_among(type: str, types: Collection[str]) -> bool:
    return not type or not types or type in types
