"""What the two queue rules share: one analysis of each build, and the notes of a finding."""

from collections.abc import Iterator

from msgspec.structs import replace

from ascendlint.finding import Note, Skip
from ascendlint.flow.detours import turn_notes
from ascendlint.flow.queue_faults import Fault, queue_faults
from ascendlint.flow.queue_machine import Kind
from ascendlint.flow.queue_setup import bare_scratch, crowded_positions, full_pipes, tightest_chip
from ascendlint.flow.queue_unresolved import unresolved_fault
from ascendlint.flow.queues import Queues
from ascendlint.flow.resources import resource_roots
from ascendlint.flow.roots import Root
from ascendlint.project import Operator
from ascendlint.project.memo import once
from ascendlint.project.unit import Unit


@once
def faults(operator: Operator) -> list[tuple[Unit, Fault | Skip]]:
    roots = list(resource_roots(operator, "AllocTensor|DeQue|TBuf"))
    entered = {unit for unit, root in roots if isinstance(root, Root) and root.is_entry}
    return [
        (unit, found)
        for unit, root in roots
        for found in _judge(operator, unit, root, unit in entered)
    ]


def _judge(
    operator: Operator, unit: Unit, root: Root | Skip, has_entry: bool
) -> Iterator[Fault | Skip]:
    if isinstance(root, Skip):
        yield root
    else:
        queues = Queues(root)
        for found in (
            *queue_faults(queues, has_entry),
            *crowded_positions(queues, tightest_chip(operator, unit).event_ids),
            *full_pipes(root, unit),
            *bare_scratch(queues, unit),
        ):
            yield found if isinstance(found, Skip) else _graded(root, found)


def _graded(root: Root, fault: Fault) -> Fault:
    unresolved = unresolved_fault(root, fault.queue, fault.kind, fault.site, fault.causes)
    return replace(fault, unresolved=(*fault.unresolved, *unresolved))


def story(fault: Fault, *events: Note) -> list[Note]:
    """The queue's buffers, a rule's own events, the deciding guard and the calls."""
    queue, notes = fault.queue, []
    if queue.setups:
        notes.append(Note(queue.setups[0].site.place, f"`{queue.name}` gets its buffers here"))
    elif queue.subject.declared:
        notes.append(Note(queue.subject.declared, f"`{queue.name}` is declared here"))
    notes += events
    notes += turn_notes([fault.turn] if fault.turn else [])
    notes += fault.site.callers
    return list(dict.fromkeys(notes))


def cause_of(fault: Fault) -> str:
    """A missing `EnQue` both loses a tensor and leaves the queue empty."""
    is_lost = fault.kind is Kind.LEAK and fault.site.callee == "AllocTensor"
    declared = fault.queue.subject.declared
    is_missing = fault.is_unavoidable and (is_lost or fault.kind is Kind.EMPTY)
    return f"not queued: {declared}" if declared and is_missing else ""


def buffers_of(fault: Fault) -> str:
    count = fault.queue.buffers
    return "its only buffer" if count == 1 else f"all {count} buffers" if count else "all buffers"
