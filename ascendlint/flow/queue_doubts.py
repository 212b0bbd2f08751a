"""Why a fault that is certain in the graph may still never happen on a device."""

from ascendlint.flow.graph import Call, Site, Test
from ascendlint.flow.objects import Object, describe
from ascendlint.flow.queue_machine import Kind, Slip
from ascendlint.flow.queue_paths import Paths
from ascendlint.flow.queues import Queue
from ascendlint.flow.resources import QUEUE_CALLS
from ascendlint.flow.roots import Root
from ascendlint.flow.terms import Operation, Term, atoms_of
from ascendlint.project.dtypes import type_test
from ascendlint.project.scope import Scope


def is_beyond_doubt(root: Root, queue: Queue, kind: Kind, site: Site) -> bool:
    # A build that leaves out part of a queue's calls often has no use for its tensors either.
    is_optional = queue.subject.base.name in root.frame.run.context.ruled_out
    return (
        root.is_entry
        and not is_optional
        and not _may_work_anyway(queue, kind)
        and _always_runs(root, queue, site)
        and not _has_unseen_user(root, queue)
    )


def is_for_another_variant(root: Root, queue: Queue, first: Call) -> bool:
    """Whether a member is used only in a branch, and set up by a method that is not run here."""
    member, unit = queue.subject.base, root.frame.scope.unit
    if queue.setups or not member.parent or all(region.is_loop for region in first.nesting):
        return False
    users = {call.site.body.function for call in queue.calls}
    others = (function for function in unit.functions if function not in users)
    return any({"InitBuffer", member.name} <= unit.words(function) for function in others)


def is_up_to_host(root: Root, paths: Paths, slip: Slip) -> bool:
    """Whether it needs a certain data type and a certain mode. Hosts pick modes by data type."""

    def picks_type(test: Test) -> bool:
        atoms = atoms_of(test.condition)
        return any(isinstance(atom, Operation) and type_test(atom.symbol) for atom in atoms)

    def picks_mode(test: Test) -> bool:
        compared = list(map(_compared, atoms_of(test.condition)))
        return bool(compared) and all(map(root.trace.is_setting, compared))

    return root.is_entry and all(paths.needs_turn(slip, each) for each in (picks_type, picks_mode))


def _compared(atom: Term) -> Term:
    match atom:
        case Operation("==", (quantity, int())):
            return quantity
    return atom


def may_be_clamped(root: Root, trips: Term) -> bool:
    """Whether a loop's length is the least of two, so that it may never pass the buffers."""
    match term := root.trace.expanded(trips):
        case Operation(symbol, operands):
            is_least = symbol.lower().startswith("call min")
            return is_least or any(may_be_clamped(root, each) for each in operands)
        case Object() if not term.parent:
            values = [root.trace.constant(each.value) for each in root.assignments.stores(term)]
            return any(values)
    return False


def has_calls_left_out(root: Root, queue: Queue) -> bool:
    """A chip that lacks a copy leaves it out with its queue calls; its host avoids the case."""
    users = {call.site.body.function for call in queue.calls}
    return queue.subject.base.name in root.frame.scope.unit.words_left_out(users)


def _may_work_anyway(queue: Queue, kind: Kind) -> bool:
    """With depth 1, `DeQue` gives the tensor that was queued last, whatever the count says."""
    if kind in (Kind.OVERFLOW, Kind.ALREADY_QUEUED) and not queue.calls_named("DeQue"):
        return True
    has_one_slot = queue.depth in (0, 1, None) and bool(queue.calls_named("EnQue"))
    return has_one_slot and kind in (Kind.EMPTY, Kind.ALREADY_QUEUED)


def _always_runs(root: Root, queue: Queue, site: Site) -> bool:
    """In no further branch than its setup: the host may never pick that one for this class."""
    setups = queue.setups or [call for call in root.trace.calls if call.name == "InitBuffer"]
    branches = {
        region
        for call in queue.calls
        if call.site is site
        for region in call.nesting
        if not region.is_loop
    }
    return not branches or any(branches <= set(setup.nesting) for setup in setups)


def _has_unseen_user(root: Root, queue: Queue) -> bool:
    """Whether a method works on the queue, and no call that was followed leads to it."""
    member, unit = queue.subject.base, root.frame.scope.unit
    seen = {link.body.function for call in root.trace.calls for link in call.site.chain}
    for function in unit.functions if member.parent else ():
        if function in seen or function.is_entry or member.name not in unit.words(function):
            continue
        if not unit.words(function).isdisjoint(QUEUE_CALLS):
            _, declared = describe(Scope.around(unit, function).member(member.name))
            if declared in (None, member.declared):
                return True
    return False
