"""Why a fault that is certain in the graph may still do no harm on a device."""

from ascendlint.flow.graph import Site
from ascendlint.flow.objects import Object
from ascendlint.flow.queue_machine import Kind
from ascendlint.flow.queues import Queue
from ascendlint.flow.roots import Root
from ascendlint.flow.terms import Operation, Term


def is_fatal(root: Root, queue: Queue, kind: Kind, site: Site) -> bool:
    # A build that leaves out part of a queue's calls often has no use for its tensors either.
    is_optional = queue.subject.base.name in root.frame.run.context.ruled_out
    return (
        root.is_entry
        and not is_optional
        and not _may_work_anyway(queue, kind)
        and _always_runs(root, queue, site)
    )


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
