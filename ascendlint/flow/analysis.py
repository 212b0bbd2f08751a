"""Find where a unit breaks a protocol."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Note, Severity, Skip, SkipKind, Unresolved
from ascendlint.flow import expressions
from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.detours import detours, turn_notes
from ascendlint.flow.frame import Context
from ascendlint.flow.graph import Act, Create, Lose, Step, Turn
from ascendlint.flow.objects import Object
from ascendlint.flow.omissions import any_word
from ascendlint.flow.protocol import LOST, Protocol, Sight, word_of
from ascendlint.flow.roots import Root, build_roots, left_out
from ascendlint.flow.states import Solution
from ascendlint.flow.terms import Term, combine
from ascendlint.flow.typestate import State, Typestate
from ascendlint.project.scope import Bound
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

MAX_REFINED_STEPS = 4_000


class Violation(msgspec.Struct, frozen=True):
    """A forbidden action; or, with `unfinished`, the action that leaves the object in a bad way."""

    protocol: Protocol
    act: Act
    sight: Sight
    state: State
    repairs: tuple[Act | Lose, ...] = ()  # what other paths to this place did, and this one did not
    detours: tuple[Turn, ...] = ()  # the tests that lead past those, and which way
    unfinished: bool = False
    unresolved: tuple[Unresolved, ...] = ()

    @property
    def subject(self) -> Object:
        return self.act.subject

    @property
    def name(self) -> str:
        """The object as it is spelled at the call."""
        return self.act.site.receiver or self.subject.name

    @property
    def has_unseen_past(self) -> bool:
        """Whether a caller that is out of sight may have used the object before."""
        root = self.act.site.root
        is_declared_here = root.is_fragment and self.subject.declared
        return self.subject.outside and not root.is_entry and not is_declared_here

    @property
    def severity(self) -> Severity:
        """Of the fault itself, whatever is `unresolved`."""
        return Severity.WARNING if self.repairs else Severity.ERROR

    @property
    def is_undecided(self) -> bool:
        """Whether its finding will only be a skipped place."""
        return any(each.hides_code for each in self.unresolved)

    @property
    def symbol(self) -> str:
        return self.act.site.symbol(self.name)

    def is_abridged(self, unit: Unit) -> bool:
        """Whether a function on the way here has a `...` in place of some statements."""
        return any(unit.is_abridged(site.body.function) for site in self.act.site.chain)

    def skip(self, reason: str) -> Skip:
        """For a rule that cannot tell after all."""
        return self.act.site.unchecked(reason)

    def repair_notes(self, message: str) -> list[Note]:
        return [Note(each.site.place, message) for each in self.repairs if each.site]

    def path(self, *events: Note) -> list[Note]:
        """Notes that tell the story: the declaration, a rule's own events, guards and calls."""
        declared = self.subject.declared
        notes = [Note(declared, f"`{self.subject.name}` is declared here")] if declared else []
        notes += events
        notes += turn_notes(self.detours)
        notes += self.act.site.callers
        if expansion := self.act.site.body.macro_at(self.act.site.node):
            notes.append(Note(self.act.site.place, f"the call comes from the macro `{expansion}`"))
        return list(dict.fromkeys(notes))


def violations(unit: Unit, *protocols: Protocol) -> Iterator[Violation | Skip]:
    """Several protocols of one class share their graphs."""
    vocabulary = reduce(Protocol.joined, protocols)
    built = build_roots(narrow := Context(unit, vocabulary))
    subjects = [s for root in built if isinstance(root, Root) for s in root.subjects]
    if vocabulary.evidence and any(map(vocabulary.is_in_doubt, subjects)):
        # What such an object is may show only in functions that do nothing else of interest.
        wide = Context(unit, vocabulary, vocabulary.evidence)
        built = built if wide.relevant == narrow.relevant else build_roots(wide)
    yield from (each for each in built if isinstance(each, Skip))
    yield from left_out(unit, built, any_word(vocabulary.suspect_words))
    roots = [each for each in built if isinstance(each, Root)]
    for protocol in protocols:
        repairs = [a for r in roots for a in r.frame.graph.acts if a.action in protocol.repairs]
        for root in roots:
            for subject in root.subjects:
                if sight := protocol.sight_of(subject):
                    yield from _Judge(protocol, root, subject, sight, repairs).verdicts()


def traces(unit: Unit, protocol: Protocol) -> list[Root | Skip]:
    """The `trace` of each root has the calls that the protocol has readers for."""
    built = build_roots(Context(unit, protocol))
    return [*built, *left_out(unit, built, any_word(protocol.suspect_words))]


class _Judge:
    """Judges one object of one root."""

    def __init__(
        self, protocol: Protocol, root: Root, subject: Object, sight: Sight, repairs: Sequence[Act]
    ) -> None:
        self._root, self._subject, self._sight, self._repairs = root, subject, sight, repairs
        self._protocol, self._end = protocol, root.frame.graph.tail
        self._solution = Solution(root, Typestate(subject, protocol), root.outline)

    def verdicts(self) -> list[Violation | Skip]:
        """Take more guards into account for as long as a suspicion remains."""
        suspected: list[Violation | Skip] = []
        try:
            for _ in self._solution.refinements(self._premise()):
                suspected = list(self._read())
                # The only path that pays a debt may be one that the guards rule out.
                if not suspected and not self._owes():
                    break
                if self._is_too_dear(suspected):
                    raise TooComplex
        except TooComplex:
            return [
                each.act.site.unchecked("too many guards bear on it", SkipKind.LIMIT)
                if isinstance(each, Violation) and each.repairs
                else self._graded(each)
                for each in suspected
            ]
        return list(map(self._graded, suspected))

    def _graded(self, found: Violation | Skip) -> Violation | Skip:
        if isinstance(found, Skip):
            return found
        return replace(found, unresolved=tuple(self._unresolved(found)))

    def _unresolved(self, found: Violation) -> Iterator[Unresolved]:
        root, act, subject = self._root, found.act, self._subject
        yield from self._sight.unresolved(subject, act.site.place)
        if subject.borrowed and not found.state.origin:
            yield Unresolved(act.site.place, f"the owner of `{found.name}` is out of sight")
        if not act.certain:
            yield Unresolved(act.site.place, "the value of an argument is not known")
        holders = list(subject.lineage())
        made = [step for step in root.steps.of_kind(Create) if step.subject in holders]
        origin = [found.state.origin] if found.state.origin else []
        yield from root.guesses.steering([*made, *origin, *found.repairs, act])
        is_wanted = any_word(self._protocol.mending_words)
        yield from root.omissions.bearing_on(act, is_wanted, subject, later=found.unfinished)
        if found.has_unseen_past and not origin:
            yield from root.omissions.in_callers(act.site.root, is_wanted)

    def _is_too_dear(self, suspected: list[Violation | Skip]) -> bool:
        """In a huge root, guards are followed only for a fault that no path avoids."""
        is_huge = self._protocol.samples and len(self._root.steps.next) > MAX_REFINED_STEPS
        is_partial = (isinstance(each, Skip) or each.repairs for each in suspected)
        return is_huge and bool(suspected) and all(is_partial)

    def _owes(self) -> bool:
        debts = self._protocol.debts
        return any(s.name in debts for states in self._solution.before.values() for s in states)

    def _premise(self) -> Term:
        """When the object has the protocol's type, and the protocol matters."""
        frame, protocol = self._root.frame, self._protocol
        governed = filter(protocol.governs, self._subject.types)
        typed = [expressions.all_hold(frame, type.when) for type in governed] or [True]
        given = expressions.compile_time(frame, Bound(protocol.given, frame.scope))
        return combine("&&", given, combine("||", *typed))

    def _read(self) -> Iterator[Violation | Skip]:
        protocol, before = self._protocol, self._solution.before
        calls: dict[n.Node, list[Act]] = defaultdict(list)  # one call, in each chain of callers
        for step in before:
            if isinstance(step, Act) and step.action in protocol.forbidden_actions:
                calls[step.site.node].append(step)
        for acts in calls.values():
            arrivals = [(act, state) for act in acts for state in before[act]]
            faults = [
                (a, state) for a, state in arrivals if (state.name, a.action) in protocol.forbids
            ]
            if fault := next((each for each in faults if self._is_fault(*each)), None):
                sound = (protocol.repaired, LOST, *protocol.adequate)
                good = [s.origin for _, s in arrivals if s.name in sound]
                act, state = fault
                repairs = tuple(
                    r for r in dict.fromkeys(good) if r and self._in_time(r, acts, state)
                )
                tests = detours(self._solution, state, acts, repairs)
                yield Violation(protocol, act, self._sight, state, repairs, tests)
            elif lost := [(act, state) for act, state in arrivals if state.name == LOST]:
                yield lost[0][0].site.unchecked(_why_lost(lost[0][1]))
        if self._subject.outside and not self._root.is_entry:
            for state in before.get(self._end, ()):
                last = state.origin if state.name in protocol.unfinished else None
                if isinstance(last, Act) and not self._repairs_first(last.site.root):
                    yield Violation(protocol, last, self._sight, state, unfinished=True)
        yield from self._debts()

    def _debts(self) -> Iterator[Violation]:
        """The actions that no path follows with what they call for."""
        debts, is_paid = self._protocol.debts, dict[State, bool]()
        has_caller = self._subject.outside and not self._root.is_entry
        for step, states in self._solution.before.items():
            for state in (each for each in states if each.name in debts):
                pays = isinstance(step, Act) and step.action in debts[state.name]
                may_pay = isinstance(step, Lose) or (step is self._end and has_caller)
                is_paid[state] = is_paid.get(state, False) or pays or may_pay
        for state, paid in is_paid.items():
            if not paid and isinstance(state.origin, Act):
                yield Violation(self._protocol, state.origin, self._sight, state, unfinished=True)

    def _is_fault(self, act: Act, state: State) -> bool:
        is_related, origin = self._protocol.is_related, state.origin
        if is_related and isinstance(origin, Act) and not is_related(self._root.trace, origin, act):
            return False
        return not self._is_excused(act, state)

    def _is_excused(self, act: Act, state: State) -> bool:
        """Whether a caller that is out of sight has the means to do it right."""
        subject = self._subject
        if self._root.is_entry or not subject.outside:
            return False
        if not act.certain:
            return True  # it chooses the template argument
        if state.name != self._protocol.start:
            return False
        same = [a for a in self._repairs if _same_member(a.subject, subject)]
        own = [a for a in same if a in self._solution.before and self._precedes(a, act)]
        if any(a.site.root is not act.site.root for a in same) and not own:
            return True
        unit, words = self._root.frame.scope.unit, map(word_of, self._protocol.repairs)
        return unit.is_mentioned_by_other_users(act.site.body.file.path, set(words))

    def _precedes(self, repair: Act, act: Act) -> bool:
        return repair.site.root is act.site.root or repair in self._solution.slice.leading_to([act])

    def _in_time(self, repair: Step, acts: list[Act], state: State) -> bool:
        """A repair that only a path through the fault can reach comes too late."""
        graph = self._solution.slice
        sources = [graph.start, *(graph.next[state.origin] if state.origin else ())]
        return not graph.leading_to([repair], avoiding=acts).isdisjoint(sources)

    def _repairs_first(self, function: Function) -> bool:
        """Whether a root mends the object before it uses it, so that it may be called again."""
        graph, protocol = self._solution.slice, self._protocol
        own = [step for step in graph.next if isinstance(step, Act) and step.site.root is function]
        uses = [act for act in own if act.action in protocol.forbidden_actions]
        repairs = [act for act in own if act.action in protocol.repairs]
        return graph.start not in graph.leading_to(uses, avoiding=repairs)


def _same_member(one: Object, other: Object) -> bool:
    return one.declared == other.declared and one.name == other.name


def _why_lost(state: State) -> str:
    if state.origin and state.origin.site:
        place = state.origin.site.place
        return f"code that cannot be followed has the object (line {place.line})"
    return "it is not known which object this is"
