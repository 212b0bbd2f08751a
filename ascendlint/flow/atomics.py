"""Find the paths that end in atomic mode."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.detours import detours
from ascendlint.flow.graph import Call, Step, Store, Test, Turn
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.resources import ATOMIC_MODES, ATOMIC_RESETS, is_pipe
from ascendlint.flow.roots import Root
from ascendlint.flow.states import Solution
from ascendlint.flow.terms import Operation, Term, atoms_of, storage_of, substitute


class LeftAtomic(msgspec.Struct, frozen=True):
    call: Call  # the last that chose an atomic mode
    resets: list[Call]  # those that other paths from it reach
    detours: tuple[Turn, ...]  # the tests that lead past those, and which way
    is_sure: bool  # false if the guards, which might clear it, could not be followed


class _Mode:
    """Its state is the call that chose the mode."""

    first: Call | None = None

    def __init__(self, calls: list[Call], end: Step) -> None:
        self._steps = {*calls, end}

    def concerns(self, step: Step) -> bool:
        return step in self._steps

    is_judged_at = concerns

    def moved(self, _state: Call | None, step: Step) -> Iterable[Call | None]:
        return [step if isinstance(step, Call) and step.name in ATOMIC_MODES else None]


def left_atomic(root: Root) -> Iterator[LeftAtomic]:
    modes = [call for call in root.trace.calls if call.name in ATOMIC_MODES]
    if not modes:
        return
    resets, end = list(filter(_is_reset, root.trace.calls)), root.frame.graph.tail
    solution = Solution(root, _Mode([*modes, *resets], end), root.steps)
    is_sure = True
    try:
        for _ in solution.refinements(True):
            if not any(solution.before.get(end, ())):
                return
    except TooComplex:
        is_sure = False
    for call in modes:
        if call in solution.before.get(end, ()):
            reached = [each for each in resets if call in solution.before.get(each, ())]
            tests = detours(solution, call, [end], reached)
            passed = {site.node for site, holds in tests if not holds}
            guards = [
                step
                for step in solution.slice.next
                if isinstance(step, Test) and step.site and step.site.node in passed
            ]
            may_come = not (is_sure and solution.has_all_guards)
            may_come = may_come or _may_hold_later(root, call, guards)
            may_come = may_come or _repeats_opaque_guard(solution, call)
            may_come = may_come or _defaults_avoid(root, solution, tests)
            yield LeftAtomic(call, reached, tests, not (reached and may_come))


def _defaults_avoid(root: Root, solution: Solution[Call | None], turns: Sequence[Turn]) -> bool:
    """Whether each way past a reset needs an option that an unseen caller may never pass."""
    avoided = set()
    for step in solution.slice.next:
        if isinstance(step, Test) and step.site:
            condition = root.trace.expanded(step.condition)
            for parameter, default in root.frame.run.defaults.items():
                condition = substitute(condition, parameter, default)
            if isinstance(condition, int):
                avoided.add((step.site.node, not condition))
    has_caller = any(function.is_entry for function in root.frame.scope.unit.functions)
    return has_caller and bool(turns) and all((s.node, holds) in avoided for s, holds in turns)


def _repeats_opaque_guard(solution: Solution[Call | None], call: Call) -> bool:
    """Whether a guard that cannot be followed, such as `tasks[i].adds`, stands on both sides."""
    before: set[str] = set()
    after: set[str] = set()
    for step in solution.slice.next:
        site = step.site if isinstance(step, Test) and _is_opaque(step.condition) else None
        if site and site.body is call.site.body:
            side = before if site.node.start < call.site.node.start else after
            side.add("".join(site.text.split()))
    return not before.isdisjoint(after)


def _is_opaque(term: Term) -> bool:
    if isinstance(term, Operation):
        return any(map(_is_opaque, term.operands))
    return term is None or any(o.made_by or o.name == ANY_ELEMENT for o in storage_of(term))


def _may_hold_later(root: Root, call: Call, guards: list[Test]) -> bool:
    """Whether the guard of a reset may pick the last trip, or the last of several calls."""
    atoms = [atom for guard in guards for atom in atoms_of(guard.condition)]
    if not root.is_entry and any(isinstance(atom, Object) and atom.outside for atom in atoms):
        return True
    loop = {call, *root.trace.between(call, call)}
    stored = {step.variable for step in loop if isinstance(step, Store)}
    inside = (guard for guard in guards if loop.issuperset(root.steps.next[guard]))
    return any(not stored.isdisjoint(storage_of(guard.condition)) for guard in inside)


def _is_reset(call: Call) -> bool:
    return call.name in ATOMIC_RESETS or (call.name == "Reset" and is_pipe(call.receiver))
