"""Faults in how buffers are set up: too many of them, or none for a `TBuf`."""

from collections import defaultdict
from collections.abc import Iterator

from ascendlint.finding import Skip, SkipKind
from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.capacity import most_together, overflows, run_together
from ascendlint.flow.claims import records_of
from ascendlint.flow.constants import Constants
from ascendlint.flow.graph import Call, Store
from ascendlint.flow.objects import Object
from ascendlint.flow.queue_faults import Fault
from ascendlint.flow.queue_machine import Kind
from ascendlint.flow.queues import Queue, Queues
from ascendlint.flow.roots import Root
from ascendlint.project import Operator
from ascendlint.project.chips import A2, CHIPS, Chip
from ascendlint.project.dtypes import chips_sharing
from ascendlint.project.unit import Unit

_MAX_BUFFERS = 64  # of one pipe, unless the build defines `QBUF_MAX_LEN`
_RELEASES = frozenset({"FreeAllEvent", "Reset", "Destroy"})


def tightest_chip(operator: Operator, unit: Unit) -> Chip:
    """The one with the fewest event ids that compiles a unit. Only chips that are named count.

    A CMake file lists the chips of a whole project, of which an operator may support only some.
    """
    named = operator.chips_of(unit.root)
    is_own = operator.project.options.chips or any(each.configs for each in operator.definitions)
    is_sure = named is not CHIPS and (is_own or len(named) == 1)
    chips = chips_sharing(operator, unit) if is_sure else ()
    return min((A2, *chips), key=lambda chip: chip.event_ids)


def crowded_positions(queues: Queues, ids: int) -> Iterator[Fault]:
    """At the `InitBuffer` that goes over the limit, with the earlier ones that surely ran too."""
    earlier: dict[tuple[str, ...], dict[Call, int]] = defaultdict(dict)
    by_setup = {queue.setups[0]: queue for queue in queues if _keeps_events(queue)}
    reported = set()
    for call in queues.root.trace.calls:
        if call.name in _RELEASES:
            return
        if (queue := by_setup.get(call)) and queue.buffers and queue.position not in reported:
            counts = earlier[queue.position]
            counts[call] = queue.buffers
            together = [c for c in counts if c.nesting == call.nesting[: len(c.nesting)]]
            if sum(counts[each] for each in together) > ids:
                before = queues.root.steps.leading_to([call])
                together = [c for c in together if c in before and c.receiver is call.receiver]
            # Kernels with surplus buffers pass on a device if nothing at the position is queued.
            is_queued = any(by_setup[each].calls_named("EnQue") for each in together)
            if (sum(counts[each] for each in together) if is_queued else queue.buffers) > ids:
                reported.add(queue.position)
                yield Fault(Kind.TOO_MANY_BUFFERS, queue, call.site, tuple(together[:-1]))


def full_pipes(root: Root, unit: Unit) -> Iterator[Fault | Skip]:
    """At the `InitBuffer` that takes a pipe past its table of buffers."""
    constants = Constants(root.assignments)
    if most_together(records_of(root, constants)) <= _MAX_BUFFERS:
        return
    if any(file.mentions("QBUF_MAX_LEN") for file in unit.preprocessed.files.values()):
        return  # the kernel sizes the table itself
    claims = list(records_of(root, constants.feasible))
    try:
        for *earlier, last in filter(run_together, overflows(root, claims, _MAX_BUFFERS)):
            causes = tuple(claim.call for claim in earlier)
            yield Fault(Kind.PIPE_FULL, Queue(last.buffer), last.call.site, causes)
    except TooComplex:
        reason = "too many paths set up buffers to count them"
        yield Skip.at(claims[0].call.site.place, reason, SkipKind.LIMIT)


def bare_scratch(queues: Queues, unit: Unit) -> Iterator[Fault]:
    """Each `TBuf` that is read, though no function that calls `InitBuffer` even names it."""
    root, known = queues.root, {queue.subject.base for queue in queues}
    for call in root.trace.calls if root.is_entry else ():
        buffer = call.receiver.base if call.receiver and call.name == "Get" else None
        if not buffer or buffer in known or [type.name for type in buffer.types] != ["TBuf"]:
            continue
        known.add(buffer)
        is_named = any({"InitBuffer", buffer.name} <= unit.words(f) for f in unit.functions)
        if not is_named and not _is_ever_assigned(buffer, root) and not root.trace.loses(buffer):
            yield Fault(Kind.NO_SCRATCH, Queue(buffer), call.site)


def _is_ever_assigned(buffer: Object, root: Root) -> bool:
    """Whether it may be a copy of another, here or in a function that is not followed."""
    holders = list(buffer.lineage())
    is_stored = any(store.variable.base in holders for store in root.steps.of_kind(Store))
    return is_stored or bool(root.assignments.clobbers(buffer))


def _keeps_events(queue: Queue) -> bool:
    """A buffer holds an event id from its `FreeTensor` until it is allocated again."""
    is_plain = len(queue.setups) == 1 and not queue.blur and bool(queue.position)
    return is_plain and bool(queue.calls_named("FreeTensor"))
