"""Pair each `SetFlag` with a `WaitFlag` of the same event and id."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import msgspec
from msgspec.structs import replace

from ascendlint.closure import closure
from ascendlint.finding import Unresolved
from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.event_ids import MAX_IDS, EventIds, Id, event_of
from ascendlint.flow.folds import is_folded
from ascendlint.flow.graph import Call, Step
from ascendlint.flow.reaching import may_run
from ascendlint.flow.resources import SET_FLAGS, WAIT_FLAGS
from ascendlint.flow.roots import Root, sets_up
from ascendlint.flow.slicing import Slice
from ascendlint.flow.states import Solution
from ascendlint.flow.tally import Balance, Imbalance, Tally
from ascendlint.flow.terms import objects_in

MAX_FAULTS = 4  # of one lane
MAX_SEARCHED_STEPS = 300  # in a larger root, guards are followed only to clear a suspicion
MAX_REFINED_STEPS = 6_000

_EVENT = re.compile(r"(?:PIPE|MTE\d|FIX|[MSV])_(?:MTE\d|FIX|[MSV])")
_PING_PONG = 2  # ids
_PRIMED_BY_PIPE = {"M_MTE1": 3}  # `TPipe` sets this many ids when it is made, and waits at its end

# What the SDK's calls are made of. They are not counted.
_INNER_SETS = ("SetFlagImpl", "__builtin_cce_set_flag")
_INNER_WAITS = ("WaitFlagImpl", "__builtin_cce_wait_flag")

Key = Id | str  # all the fetches for one event give one id, which that event's name stands for


class Flag(msgspec.Struct, frozen=True):
    """A call that sets a flag, or waits for it."""

    call: Call
    event: str  # empty if it cannot be told
    ids: frozenset[Key] | None

    @property
    def change(self) -> int:
        return 1 if self.call.name in SET_FLAGS else -1

    @property
    def is_numbered(self) -> bool:
        return all(isinstance(id, int) for id in self.ids or ())

    @property
    def is_local(self) -> bool:
        """Whether the code in sight obtains the id, and keeps it to itself."""
        holders = objects_in(self.call.arguments[-1])
        makers = (id for id in self.ids or () if isinstance(id, Call))
        is_own = all(maker.site.root is self.call.site.root for maker in makers)
        return is_own and not self.is_numbered and not any(each.outside for each in holders)

    def may_pair_with(self, other: "Flag") -> bool:
        return self.change != other.change and other.event in (self.event, "")


class Lane(msgspec.Struct, frozen=True):
    """Flags that are counted together."""

    own: list[Flag]
    possible: list[Flag]  # those that may have one of its ids, or another

    @property
    def most(self) -> int:
        """A little more than it has ids, so that a set too many is still counted."""
        ids = {id for flag in self.own for id in flag.ids or [None]}
        is_counted = all(isinstance(id, int | str) for id in ids)  # a loop may allocate several
        return 1 + min(MAX_IDS, len(ids) + 1 if is_counted else len(self.own))


class Unpaired(msgspec.Struct, frozen=True):
    flag: Flag
    imbalance: Imbalance
    partners: list[Flag]  # the calls of the opposite kind that may have its event
    is_in_sight: bool  # false if a caller that is out of sight may do the other half
    is_refined: bool  # false if the guards, which might clear it, could not be followed
    root: Root

    def unresolved(self, unpaired: Sequence[Flag]) -> Iterator[Unresolved]:
        """`unpaired` holds the other faults of the build, which may be the other half."""
        root, call, fork = self.root, self.flag.call, self.imbalance.fork
        if reason := self._why_uncounted(unpaired):
            yield Unresolved(call.site.place, reason, hides_code=True)
            return
        if fork and (guess := root.guesses.at(*fork)):
            yield replace(guess, hides_code=True)
        yield from root.guesses.steering([call])
        names_partner = partial(self._names_other_half, sets=SET_FLAGS, waits=WAIT_FLAGS)
        yield from root.omissions.bearing_on(call, names_partner, later=self.flag.change > 0)
        yield from root.omissions.at_large(call)
        if self.flag.change < 0 and not all(region.is_loop for region in call.nesting):
            # A build that leaves out the set usually turns off the guard of the wait too.
            run, reason = root.frame.run, "this build leaves out a set, and the wait has a guard"
            left_out = run.context.unit.words_left_out(run.inlined)
            if self.flag.event in left_out and names_partner(left_out):
                yield Unresolved(call.site.place, reason, hides_code=True)
            elif names_partner(frozenset(run.context.ruled_out)):
                yield Unresolved(call.site.place, reason)

    def _why_uncounted(self, unpaired: Sequence[Flag]) -> str:
        flag = self.flag
        if not flag.event:
            return "its event cannot be told"
        if not self.is_in_sight:
            return "its other half may be in a caller that is out of sight"
        for other in (each for each in unpaired if each.may_pair_with(flag)):
            root = other.call.site.root
            if not root.is_entry and root is not flag.call.site.root:
                return f"its other half may be in `{root.name}`, whose caller is out of sight"
        if self._may_pair_uncounted():
            return "its other half may be in a fold expression, or an inner call of the SDK"
        return ""

    def _may_pair_uncounted(self) -> bool:
        unit, flag = self.root.frame.scope.unit, self.flag
        reached = closure([flag.call.site.root], unit.calls.callees)
        words = frozenset[str]().union(*map(unit.words, reached))
        return self._names_other_half(words, _INNER_SETS, _INNER_WAITS) or any(
            event_of(self.root, call) in (flag.event, "") and is_folded(call)
            for call in self.root.trace.calls
            if call.name in (WAIT_FLAGS if flag.change > 0 else SET_FLAGS)
        )

    def _names_other_half(
        self, words: frozenset[str], sets: tuple[str, ...], waits: tuple[str, ...]
    ) -> bool:
        """Code that names no event gets one as an argument."""
        event = self.flag.event
        has_event = event in words or all(f"PIPE_{pipe}" in words for pipe in event.split("_"))
        is_generic = not any(map(_EVENT.fullmatch, words))
        has_call = not words.isdisjoint(waits if self.flag.change > 0 else sets)
        return has_call and (has_event or is_generic)

    @property
    def may_coincide(self) -> bool:
        """Whether a partner has an id from another source, which may yet be the same number."""
        own = self.flag.ids
        return any(
            {*map(type, own)} != {*map(type, other.ids)}
            or self._is_released_between(own | other.ids)
            for other in self.partners
            if own and other.ids and own.isdisjoint(other.ids)
        )

    def _is_released_between(self, ids: frozenset[Key]) -> bool:
        """An allocation after a release may give the same id again."""
        calls = self.root.trace.calls
        made = [index for index, call in enumerate(calls) if call in ids]
        between = calls[made[0] : made[-1]] if made else []
        releases = (call for call in between if call.name == "ReleaseEventID")
        return any(event_of(self.root, call) == self.flag.event for call in releases)


class Pairing:
    def __init__(self, root: Root) -> None:
        self._root, self._end = root, root.frame.graph.tail
        self._calls = [
            call
            for call in root.trace.calls
            if call.name in (*SET_FLAGS, *WAIT_FLAGS) and call.arguments
        ]
        self._events = {call: event_of(root, call) for call in self._calls}

    @cached_property
    def flags(self) -> list[Flag]:
        """Without the sets that are waited for at once, and those waits."""
        if not self._calls:
            return []
        left = {
            call
            for event in dict.fromkeys(self._events.values())
            for call in self._not_adjacent([c for c in self._calls if self._events[c] == event])
        }
        return [
            self._flag(call) for call in self._calls if call in left and call in self._outline.next
        ]

    @property
    def is_whole(self) -> bool:
        """Whether it starts at an entry, or at the one method that drives a kernel class."""
        if self._root.is_entry:
            return True
        drivers = {call.site.root for call in self._calls if not sets_up(call.site.root)}
        has_entry = any(function.is_entry for function in self._root.frame.scope.unit.functions)
        owns_pipe = any(
            call.name == "InitBuffer" and call.receiver and not call.receiver.borrowed
            for call in self._root.trace.calls
        )
        return len(drivers) == 1 and owns_pipe and not has_entry

    def unpaired(self) -> Iterator[Unpaired]:
        for event in dict.fromkeys(flag.event for flag in self.flags):
            flags = [flag for flag in self.flags if flag.event in (event, "")]
            outline = self._slice(self._outline, [flag.call for flag in flags])
            blamed: set[Step] = set()  # from then on they may count or not
            for lane in _lanes(event, flags):
                yield from islice(self._faults(lane, outline, blamed), MAX_FAULTS)
            if event and not blamed:
                yield from islice(self._never_primed(flags), 1)

    def _never_primed(self, flags: list[Flag]) -> Iterator[Unpaired]:
        """A count cannot tell ping from pong: one id may be set only after a wait for itself."""
        waits: dict[Key, Flag] = {}
        for flag in flags:
            is_repeated = any(region.is_loop for region in flag.call.nesting)
            if flag.change < 0 and flag.ids and len(flag.ids) == _PING_PONG and is_repeated:
                for id in flag.ids.difference(range(_PRIMED_BY_PIPE.get(flag.event, 0))):
                    waits.setdefault(id, flag)
        for id, wait in waits.items():
            users = [each for each in flags if each.ids is None or id in each.ids]
            sets = [each for each in users if each.change > 0]
            if sets and all(self._echoes(each, users) for each in sets):
                imbalance = Imbalance(wait.call, on_repeat=True)
                partners = list(filter(wait.may_pair_with, self.flags))
                yield Unpaired(wait, imbalance, partners, self.is_whole, True, self._root)

    def _echoes(self, flag: Flag, users: list[Flag]) -> bool:
        """Whether a set always follows a wait for the very same id."""
        call, trace = flag.call, self._root.trace
        last = trace.last_before(call, [each.call for each in users])
        if not last or last.name not in WAIT_FLAGS:
            return False
        return trace.same_value(last, last.arguments[-1], call, call.arguments[-1])

    @cached_property
    def _outline(self) -> Slice:
        return self._root.trace.without_dead_branches(self._slice(self._root.steps, self._calls))

    @cached_property
    def _ids(self) -> EventIds:
        return EventIds(self._root)

    def _slice(self, steps: Slice, calls: list[Call]) -> Slice:
        return steps.keeping([self._end, *calls])

    def _flag(self, call: Call) -> Flag:
        ids = self._ids.of(call)
        return Flag(call, self._events[call], ids and frozenset(map(self._key, ids)))

    def _key(self, id: Id) -> Key:
        is_fetched = isinstance(id, Call) and id.name == "FetchEventID"
        return event_of(self._root, id) if isinstance(id, Call) and is_fetched else id

    def _not_adjacent(self, calls: list[Call]) -> list[Call]:
        steps = self._slice(self._outline, calls)
        ways_in = Counter(each for following in steps.next.values() for each in following)
        paired: set[Step] = set()
        for call in calls:
            for wait in steps.next.get(call, ()) if call.name in SET_FLAGS else ():
                is_wait = isinstance(wait, Call) and wait.name in WAIT_FLAGS and ways_in[wait] == 1
                if isinstance(wait, Call) and is_wait and _is_same_id(call, wait):
                    paired |= {call, wait}
        return [call for call in calls if call not in paired]

    def _faults(self, lane: Lane, outline: Slice, blamed: set[Step]) -> Iterator[Unpaired]:
        flags: dict[Step, Flag] = {flag.call: flag for flag in (*lane.own, *lane.possible)}
        changes = {call: flag.change for call, flag in flags.items()}
        while True:
            tally = Tally(changes, blamed.union(flag.call for flag in lane.possible), lane.most)
            imbalance, is_refined = self._judge(tally, outline)
            primed = (replace(tally, first=count + 1) for count in range(_primed(lane)))
            if not imbalance or not all(self._judge(each, outline)[0] for each in primed):
                return
            is_unchecked = imbalance.is_plain and not is_refined
            if is_unchecked and not may_run(self._root, imbalance.call, self._outline):
                del changes[imbalance.call]
                continue
            flag = _likeliest(flags[imbalance.call], lane)
            if any(each.call in blamed and each.change != flag.change for each in lane.own):
                return  # the other side of a fault that is known
            partners = list(filter(flag.may_pair_with, self.flags))
            is_in_sight = self.is_whole or flag.is_local
            yield Unpaired(flag, imbalance, partners, is_in_sight, is_refined, self._root)
            blamed.update(
                each.call for each in lane.own if each.call.site.node is flag.call.site.node
            )

    def _judge(self, tally: Tally, outline: Slice) -> tuple[Imbalance | None, bool]:
        """Guards may show that a failing path cannot be taken, or that a balanced one cannot."""
        solution, size = Solution(self._root, tally, outline), len(self._root.steps.next)
        stages = solution.refinements(True)
        next(stages)
        found = Balance(tally, solution, self._end).imbalance()
        if size > (MAX_REFINED_STEPS if found else MAX_SEARCHED_STEPS):
            return found, False
        try:
            for _ in stages:
                pass
        except TooComplex:
            return found, False
        found = Balance(tally, solution, self._end).imbalance()
        # Among nested loops, a guard that holds only once is not recognised.
        return found, not (found and found.on_repeat and size > MAX_SEARCHED_STEPS)


def _is_same_id(one: Call, other: Call) -> bool:
    first, second = one.arguments[-1], other.arguments[-1]
    spelled = [call.site.text.partition("(")[2] for call in (one, other)]
    return (first is not None and first == second) or (
        one.site.caller is other.site.caller and spelled[0] == spelled[1]
    )


def _likeliest(blamed: Flag, lane: Lane) -> Flag:
    """A count cannot tell ping from pong. Of calls in a row, it is the one with no counterpart."""
    answered = {flag.ids for flag in lane.own if flag.change != blamed.change}
    at = blamed.call
    lonely = (
        flag
        for flag in (blamed, *lane.own)
        if flag.change == blamed.change and flag.ids and flag.ids not in answered
        if flag.call.site.caller is at.site.caller and flag.call.nesting == at.nesting
    )
    return next(lonely, blamed)


def _primed(lane: Lane) -> int:
    count = _PRIMED_BY_PIPE.get(lane.own[0].event, 0)
    is_pipes = (flag.ids is None or not flag.ids.isdisjoint(range(count)) for flag in lane.own)
    return count if any(is_pipes) else 0


def _lanes(event: str, flags: list[Flag]) -> Iterator[Lane]:
    """Each id alone, then the ids that calls choose between, then all. Each count must even out."""
    known = list(dict.fromkeys(flag.ids for flag in flags if flag.ids and flag.event == event))
    groups: list[frozenset[Key]] = []
    for ids in known:
        joined = ids.union(*(group for group in groups if group & ids))
        groups = [*(group for group in groups if not group & ids), joined]
    widest = [flag for flag in flags if flag.event == event]
    for ids in dict.fromkeys([*(each for each in known if len(each) == 1), *groups]):
        own = [flag for flag in widest if flag.ids and flag.ids <= ids]
        others = [f for f in flags if not (f.event == event and f.ids and f.ids <= ids)]
        if own != widest:
            yield Lane(own, [flag for flag in others if flag.ids is None or flag.ids & ids])
    if len(groups) < 2 or not all(flag.ids for flag in widest):
        yield Lane(widest, [flag for flag in flags if flag.event != event])
