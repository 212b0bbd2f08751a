"""Run kernels from their entries, and judge a suspect place by the runs."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import msgspec

from ascendlint.closure import closure
from ascendlint.finding import Note, Picture, Replay, Verdict
from ascendlint.layout import macro_structs
from ascendlint.model import calls, intrinsics, resources, sdk_objects, storage, unrun
from ascendlint.model.assumptions import Evidence
from ascendlint.model.cells import Cell
from ascendlint.model.devices import CORE_CALLS, Watch
from ascendlint.model.guide import Guide
from ascendlint.model.machine import Frame, Machine, Run, Stop
from ascendlint.model.names import KEY
from ascendlint.model.search import Budget, Outcome, search
from ascendlint.project import Operator
from ascendlint.project.memo import once
from ascendlint.project.overloads import Callee
from ascendlint.project.scope import Scope, Type
from ascendlint.project.sdk_classes import is_matmul_client
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.integers import IntegerType, integer_type

STEPS_PER_FINDING = 50_000
MAX_SHOWN_STEPS = 40


class Visit(msgspec.Struct, frozen=True):
    reached: bool | None  # None: the search cannot tell
    reason: str = ""  # why not
    steps: tuple[Note, ...] = ()  # of the run that reached it


def replay_call(operator: Operator, place: Place, watch: Watch = Watch.STATE) -> Replay:
    """Look for a run in which the call at `place` is a fault."""
    budget = Budget(STEPS_PER_FINDING // 2 if watch in CORE_CALLS else STEPS_PER_FINDING)
    outcome = _search(
        operator, place, lambda run: bool(run.failure or run.breach), budget, {}, False, watch
    )
    if run := outcome.hit:
        summary, picture = _consequence(run)
        return Replay(Verdict.CONFIRMED, summary, _inputs(run), _steps(run), picture, budget.runs)
    if run := outcome.assumed:
        summary, picture = _consequence(run)
        summary = f"only with assumed values, which may never occur: {summary}"
        return Replay(
            Verdict.INCONCLUSIVE, summary, _inputs(run), _steps(run), picture, budget.runs
        )
    if outcome.gap or not (run := outcome.sample):
        reason = outcome.gap or "no run reaches the call"
        return Replay(Verdict.INCONCLUSIVE, reason, runs=budget.runs)
    summary = "the call is right for every class of input that steers the path to it"
    return Replay(Verdict.REFUTED, summary, _inputs(run), _steps(run), None, budget.runs)


replay_wait = partial(replay_call, watch=Watch.WAITS)
replay_order = partial(replay_call, watch=Watch.ORDER)
replay_leak = partial(replay_call, watch=Watch.LEAKS)
replay_queue = partial(replay_call, watch=Watch.QUEUES)
replay_event = partial(replay_call, watch=Watch.EVENTS)
replay_atomic = partial(replay_call, watch=Watch.ATOMICS)


def _consequence(run: Run) -> tuple[str, Picture | None]:
    if run.breach:
        return run.breach.summary, run.breach.picture
    fault = run.failure
    assert fault
    return (fault.summary, None) if fault.summary else fault.device.consequence(fault)


def visits(operator: Operator, place: Place, key: int) -> Visit:
    """Whether the kernel that is built for a key can enter the branch at `place`."""
    budget = Budget(STEPS_PER_FINDING // 4)
    outcome = _search(operator, place, lambda run: run.reached, budget, {KEY: key}, True)
    if outcome.hit:
        return Visit(True, steps=_steps(outcome.hit))
    return Visit(None if outcome.gap else False, outcome.gap)


def run_entry(unit: Unit, entry: Function, inputs: Mapping[str, int]) -> Run:
    """One whole run with no suspect, for the differential tests."""
    return _run(Guide(unit, None), entry, False, inputs)


def _search(
    operator: Operator,
    place: Place,
    is_hit: Callable[[Run], bool],
    budget: Budget,
    fixed: Mapping[str, int],
    only_reach: bool,
    watch: Watch = Watch.STATE,
) -> Outcome:
    total = Outcome()
    for guide in _guides(operator, place, watch):
        for root in _roots(guide):
            evidence = None if only_reach else Evidence(_has_host(operator, guide.unit.root))
            run_with = partial(_run, guide, root, only_reach)
            outcome = search(run_with, is_hit, budget, fixed, evidence)
            if outcome.hit:
                return outcome
            total.assumed = total.assumed or outcome.assumed
            total.gap = total.gap or outcome.gap
            total.sample = total.sample or outcome.sample
    return total if budget.runs else Outcome(gap="no kernel that holds this code is in sight")


def _has_host(operator: Operator, kernel: str) -> bool:
    """Whether code that launches a kernel is in sight. A tiling struct alone rules nothing out."""
    files = map(operator.project.file, operator.host_files)
    return any(file.functions for file in files) or bool(operator.launches(kernel))


def _guides(operator: Operator, place: Place, watch: Watch) -> Iterator[Guide]:
    project, field_types = operator.project, _field_types(operator)
    for root in operator.roots:
        if place.path in closure([root], project.includes.included):
            for unit in operator.variants(root):
                if (
                    unit.judges(place.path)
                    and (guide := Guide(unit, place, field_types, watch)).homes
                ):
                    yield guide


@once
def _field_types(operator: Operator) -> dict[str, IntegerType]:
    """The kernel's class for a macro struct is generated, so the host tells its fields' types."""
    spellings: dict[str, set[str]] = {}
    for path in operator.host_files:
        for struct in macro_structs(operator, path):
            for field in struct.fields:
                spellings.setdefault(field.name, set()).add(field.type.name)
    only = {name: integer_type(*found) for name, found in spellings.items() if len(found) == 1}
    return {name: type for name, type in only.items() if type}


def _roots(guide: Guide) -> list[Function]:
    """The entries that may reach the suspect, or else the outermost functions that may."""
    leading = [function for function in guide.unit.functions if function in guide.leading]
    called = {each for f in leading for each in guide.unit.calls.callees(f) if each is not f}
    entries = [function for function in leading if function.is_entry]
    return entries or [function for function in leading if function not in called]


def _run(guide: Guide, root: Function, only_reach: bool, inputs: Mapping[str, int]) -> Run:
    machine = Machine(guide, inputs, only_reach)
    scope = machine.remembered((root,), lambda: Scope.around(guide.unit, root))
    frame, this = Frame(machine, scope), None
    if machine.core:
        machine.core.from_entry = root.is_entry
    if root.class_name:
        type = machine.remembered(
            ("this", root), lambda: Type(root.class_name, scope.definition, inside=scope)
        )
        this = Cell("this", type if scope.definition else None, source="this")
    unrun.note(frame, guide.relevance.untraceable)
    unrun.note(
        frame, machine.remembered(("caller", root), lambda: _left_to_caller(guide, scope, root))
    )
    try:
        for function in (*_setup(scope, root)[:1], root):
            found = [each for each in scope.member(function.name) if each.declaration is function]
            callee = Callee(function, (found[0].scope if found else scope).enter(function, None))
            machine.settings.update(*(each.bindings for each in callee.scope.outward()))
            arguments = [
                _argument(frame, callee, index) for index in range(len(function.parameters))
            ]
            calls.invoke(frame, callee, this, arguments, n.Node(0, 0))
        if root.is_entry:
            sdk_objects.finish(machine)
            resources.finish(machine)
    except Stop as reason:
        machine.run.stopped = str(reason)
        if machine.core and machine.core.suspected:
            machine.doubt("a run leaves the kernel's code before its end")
    except RecursionError:
        machine.run.stopped = "the code is nested too deeply"
    if intrinsics.is_beyond_launch(machine.run):
        machine.run.guessed = machine.run.guessed or "a core's index is not below their number"
    if machine.core:
        machine.doubt(machine.core.doubt())
        shown = (None, *machine.core.suspected)
        machine.run.events = [each for each in machine.run.events if each.about in shown]
    return machine.run


def _setup(scope: Scope, root: Function) -> list[Function]:
    """A caller that is out of sight would call `Init` before any other method."""
    found = [each.declaration for each in scope.member("Init")] if root.name != "Init" else []
    return [each for each in found if isinstance(each, Function) and each.body]


def _left_to_caller(guide: Guide, scope: Scope, root: Function) -> str:
    """Why it matters what else a caller that is out of sight does with the root's object."""
    setup = _setup(scope, root)
    if len(setup) > 1:
        return "which `Init` is called"
    if guide.watch in CORE_CALLS or not root.class_name:
        return ""  # a breach says for itself whether a caller can mend it
    run = set(closure([*setup, root], guide.unit.calls.callees))
    others = (f for f in guide.relevant - guide.leading - run if f.class_name == root.class_name)
    return min((f"whether an unseen caller runs `{f.name}`" for f in others), default="")


def _argument(frame: Frame, callee: Callee, index: int) -> Cell:
    parameter = callee.function.parameters[index]
    cell = storage.new_cell(Frame(frame.machine, callee.scope), parameter.name, parameter.type)
    cell.source, cell.field_types = parameter.name, frame.machine.guide.field_types
    if cell.type and is_matmul_client(cell.type):
        cell.lost = "the object belongs to a caller that is out of sight"
    return cell


def _inputs(run: Run) -> tuple[tuple[str, str], ...]:
    """The inputs that steered a run. Pointers that are simply not null go without saying."""
    steering = {getattr(each, "input", None) for d in run.decisions for each in d.depends}
    return tuple(
        (each.name, str(value))
        for each, value in run.inputs.items()
        if each in steering or (run.failure and each == run.failure.device.tiles)
        if not (each.domain == (0, 1) and value == each.default)
    )


def _steps(run: Run) -> tuple[Note, ...]:
    events = run.events
    if len(events) > MAX_SHOWN_STEPS:
        events = [*events[: MAX_SHOWN_STEPS // 4], *events[-3 * MAX_SHOWN_STEPS // 4 :]]
    notes = [Note(event.body.place(event.node), event.text) for event in events]
    if left_out := len(run.events) - len(events):
        after = notes[MAX_SHOWN_STEPS // 4]
        notes[MAX_SHOWN_STEPS // 4] = Note(after.place, f"{left_out} steps later: {after.message}")
    return tuple(notes)
