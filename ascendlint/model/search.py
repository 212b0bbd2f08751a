"""Search for inputs that make the suspect fail, or show that none does.

Each run tells at which values of which inputs its path would change. Those values and their
neighbours are tried next, first where a run just missed the way to the suspect.
"""

from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count, product

import msgspec

from ascendlint.model.assumptions import Evidence
from ascendlint.model.machine import Decision, Run
from ascendlint.model.values import Dependence, Guess, Input, Tangle, Threshold
from ascendlint.syntax import nodes as n

MAX_RUNS = 1_500
_SMALL_VALUES = (2, 0, 1, 3, 4, 64)
_LARGE_VALUES = (64, 1 << 16)  # the last is several tiles of any constant size
_HOLDING = 100_000  # the worth of a run that leaks, and of each trip that leaks more


class Budget(msgspec.Struct):
    """Counted in steps of the interpreter, so that the outcome is the same on every machine."""

    steps: int
    runs: int = 0


class Outcome(msgspec.Struct):
    hit: Run | None = None
    assumed: Run | None = None  # it shows the fault, but only with values that may never occur
    sample: Run | None = None  # a clean run that reaches the suspect
    gap: str = ""  # why the runs do not stand for every input


def search(
    run_with: Callable[[Mapping[str, int]], Run],
    is_hit: Callable[[Run], bool],
    budget: Budget,
    fixed: Mapping[str, int],
    evidence: Evidence | None,
) -> Outcome:
    outcome, order = Outcome(), count()
    pending: list[tuple[tuple[int, ...], int, dict[str, int]]] = [((), next(order), dict(fixed))]
    tried: set[frozenset[tuple[str, int]]] = set()
    paths: set[object] = set()
    while pending:
        if budget.steps <= 0 or budget.runs >= MAX_RUNS:
            outcome.gap = "the search reached its limit before all inputs were tried"
            break
        run = run_with(heappop(pending)[2])
        budget.steps -= run.steps + 20
        budget.runs += 1
        if is_hit(run) and not run.guessed:
            if not evidence or evidence.confirms(run):
                outcome.hit = run
                break
            outcome.assumed = evidence.first
        elif evidence and not is_hit(run):
            evidence.passes(run)
        outcome.gap = outcome.gap or _gap(run)
        if run.reached and (
            not outcome.sample or len(run.events) > len(outcome.sample.events) < 12
        ):
            outcome.sample = run
        path = tuple((each.node, each.outcome, each.depends) for each in run.decisions)
        if path in paths:
            continue
        paths.add(path)
        inputs = {each.name: value for each, value in run.inputs.items() if value != each.default}
        single = ((priority, {each: value}) for priority, each, value in _next_inputs(run))
        for priority, changes in (*single, *_longer_loops(run)):
            following = inputs | {each.name: value for each, value in changes.items()}
            for each, value in changes.items():
                if value == each.default:
                    del following[each.name]
            following |= fixed
            if (key := frozenset(following.items())) not in tried:
                tried.add(key)
                heappush(pending, (priority, next(order), following))
    return outcome


def _gap(run: Run) -> str:
    if run.guessed:
        return f"the path depends on something unknown: {run.guessed}"
    tangles = (each for d in run.decisions for each in d.depends if isinstance(each, Tangle))
    tangled = [each.input.name for each in tangles if len(each.input.domain) < 2]
    if tangled and not (run.stopped or run.doubt):
        return f"the path depends on `{min(tangled)}` in a way that a few values do not cover"
    return run.stopped or run.doubt


def _next_inputs(run: Run) -> Iterator[tuple[tuple[int, ...], Input, int]]:
    """Changes of one input, each with its priority: the lower, the sooner."""
    passed = {(each.node, each.outcome) for each in run.decisions if each.toward}
    missed = [each for each in run.decisions if each.toward is False]
    progress = 100 * len(passed) + max((len(each.depends) for each in missed), default=0)
    progress += _HOLDING * (run.wants_trips + run.drift)
    recency = {each: -index for index, each in enumerate(run.inputs)}
    offered, seen = set(), set[Dependence]()
    for position, decision in enumerate((*missed, *run.decisions)):
        changes = [change for each in decision.depends - seen for change in _changes(each, run)]
        seen |= decision.depends
        for rank, changed, value in sorted(changes, key=lambda c: (recency[c[1]], c[0], c[2])):
            if (changed, value) not in offered:
                offered.add((changed, value))
                yield _priority(decision, progress, position, rank), changed, value


def _longer_loops(run: Run) -> Iterator[tuple[tuple[int, ...], dict[Input, int]]]:
    """A leak needs trips. Their number is often a quotient, so raise all its inputs but one."""
    if not run.wants_trips or run.drift:
        return
    for decision in run.decisions:
        if decision.toward is False and isinstance(decision.node, n.Loop):
            tangled = {each.input for each in decision.depends if isinstance(each, Tangle)}
            sizes = [e for e in run.inputs if e in tangled and e.default and not e.domain]
            for large, kept in product(_LARGE_VALUES, sizes):
                raised = {each: large for each in sizes if each != kept or not sizes[1:]}
                yield (False, -_HOLDING - _HOLDING // 2), raised


def _priority(decision: Decision, progress: int, position: int, rank: int) -> tuple[int, ...]:
    return decision.toward is not False, -progress, rank > 1, position


def _changes(dependence: Dependence, run: Run) -> Iterator[tuple[int, Input, int]]:
    if isinstance(dependence, Guess) or dependence.input not in run.inputs:
        return
    changed = dependence.input
    values = []
    if isinstance(dependence, Threshold):
        values = [dependence.value + step for step in (0, 1, -1)]
    if changed.domain:
        values = [*(each for each in values[:1] if each in changed.domain), *changed.domain]
    for rank, value in enumerate(values or _SMALL_VALUES):
        is_possible = changed.least is None or value >= changed.least
        if is_possible and changed.type(value).value == value != run.inputs[changed]:
            yield rank, changed, value
