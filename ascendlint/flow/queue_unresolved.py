"""What the analysis of a queue had to guess on the way to a fault."""

from collections.abc import Iterator

from msgspec.structs import replace

from ascendlint.finding import Unresolved
from ascendlint.flow.graph import Call, Site, Test
from ascendlint.flow.objects import describe
from ascendlint.flow.omissions import any_word
from ascendlint.flow.queue_machine import Kind, Slip
from ascendlint.flow.queue_paths import Paths
from ascendlint.flow.queues import Queue, is_queue
from ascendlint.flow.resources import PIPE_RESETS, QUEUE_CALLS
from ascendlint.flow.roots import Root
from ascendlint.flow.tensors import GIVES, TAKES
from ascendlint.flow.terms import Operation, Term, atoms_of
from ascendlint.project.dtypes import type_test
from ascendlint.project.scope import Scope

# The calls that could mend each fault, if they are not just those that take a tensor.
_MENDED_BY = {
    Kind.LEAK: GIVES,
    Kind.EXHAUSTED: ("FreeTensor",),
    Kind.EMPTY: ("EnQue",),
    Kind.NO_BUFFERS: ("InitBuffer",),
    Kind.NO_SCRATCH: ("InitBuffer",),
    Kind.TOO_MANY_BUFFERS: ("FreeAllEvent", *PIPE_RESETS),
    Kind.PIPE_FULL: PIPE_RESETS,
}


def unresolved_fault(
    root: Root, queue: Queue, kind: Kind, site: Site, causes: tuple[Call, ...]
) -> Iterator[Unresolved]:
    step = next(each for each in root.steps.next if getattr(each, "site", None) is site)
    is_leak = kind is Kind.LEAK  # its causes are what comes of it
    yield from root.guesses.steering([step] if is_leak else [*causes, step])
    is_wanted = any_word(_MENDED_BY.get(kind, TAKES))
    if kind in (Kind.TOO_MANY_BUFFERS, Kind.PIPE_FULL):
        yield from root.omissions.between((*causes, step)[0], step, is_wanted)
    else:
        yield from root.omissions.bearing_on(step, is_wanted, queue.subject, later=is_leak)
    if queue.calls and not is_queue(queue.subject):
        yield Unresolved(site.place, f"the type of `{queue.name}` is out of sight")


def unresolved_setup(root: Root, queue: Queue, first: Call) -> Iterator[Unresolved]:
    """A member that is used only in a branch may be set up by a method that is not run here."""
    member, unit = queue.subject.base, root.frame.scope.unit
    if queue.setups or not member.parent or all(region.is_loop for region in first.nesting):
        return
    users = {call.site.body.function for call in queue.calls}
    for function in unit.functions:
        if function not in users and {"InitBuffer", member.name} <= unit.words(function):
            reason = f"only some variants set `{queue.name}` up"
            yield Unresolved(unit.place(function), reason, hides_code=True)


def unresolved_slip(root: Root, queue: Queue, paths: Paths, slip: Slip) -> Iterator[Unresolved]:
    """What the paths to a slip rest on."""
    place = queue.calls[0].site.place
    if slip.kind in (Kind.EMPTY, Kind.OVERFLOW) and _has_calls_left_out(root, queue):
        reason = f"an `#if` leaves out some of the calls on `{queue.name}`"
        yield Unresolved(place, reason, hides_code=True)
    if paths.is_unavoidable(slip):
        return
    if slip.kind is Kind.LEAK and _is_up_to_host(root, paths, slip):
        yield Unresolved(place, "it needs a certain mode for a certain data type", hides_code=True)
    around = set(root.guesses.steering([slip.step]))
    for test, side in paths.needed_turns(slip, root.guesses.at):
        if (guess := root.guesses.at(test, side)) and guess not in around:
            yield replace(guess, hides_code=True)


def _is_up_to_host(root: Root, paths: Paths, slip: Slip) -> bool:
    """Whether it needs a certain data type and a certain mode. Hosts pick modes by data type."""

    def picks_type(test: Test, _side: int) -> bool:
        atoms = atoms_of(test.condition)
        return any(isinstance(atom, Operation) and type_test(atom.symbol) for atom in atoms)

    def picks_mode(test: Test, _side: int) -> bool:
        compared = list(map(_compared, atoms_of(test.condition)))
        return bool(compared) and all(map(root.trace.is_setting, compared))

    kinds = picks_type, picks_mode
    return root.is_entry and all(any(paths.needed_turns(slip, each)) for each in kinds)


def _compared(atom: Term) -> Term:
    match atom:
        case Operation("==", (quantity, int())):
            return quantity
    return atom


def _has_calls_left_out(root: Root, queue: Queue) -> bool:
    """A chip that lacks a copy leaves it out with its queue calls; its host avoids the case."""
    users = {call.site.body.function for call in queue.calls}
    return queue.subject.base.name in root.frame.scope.unit.words_left_out(users)


def unseen_users(root: Root, queue: Queue) -> Iterator[Unresolved]:
    """The methods that work on the queue, though no call that was followed leads to them."""
    member, unit = queue.subject.base, root.frame.scope.unit
    for function in unit.functions if member.parent and root.is_entry else ():
        if function in root.frame.run.inlined or function.is_entry:
            continue
        if member.name in unit.words(function) and not unit.words(function).isdisjoint(QUEUE_CALLS):
            _, declared = describe(Scope.around(unit, function).member(member.name))
            if declared in (None, member.declared):
                reason = f"`{function.name}` works on `{queue.name}`, and no call of it is followed"
                yield Unresolved(unit.place(function), reason)
