"""An event id is fetched or allocated for one `HardEvent`, and used or released as another.

`TPipe` keeps a pool of ids for each event. `FetchEventID` gives the lowest free id of one pool, and
`AllocEventID` also reserves it. That says nothing about the other pools, where a queue or another
allocation may hold the same number. Two users of one flag then take each other's signals, so that
data is read too early or a wait never ends. `ReleaseEventID` with the wrong event frees somebody
else's id, and leaves its own reserved.

The id is followed through casts, variables, parameters, members, arrays and both arms of a `?:`.
The finding is at the first wrong use of each id, with notes at the others.

It is a warning: the kernel works for as long as the number happens to be free in both pools.

## Limits

A variable or array that may also hold an id of the right event at that place is not reported. Nor
is an id that went through arithmetic. Where a `switch` or an `if` on the event picks the flag, only
the branch of that event counts; if that test cannot be decided, the use is listed as skipped.

## Bad

```cpp
__global__ __aicore__ void first_value(GM_ADDR x)
{
    AscendC::TPipe pipe;
    event_t loaded = static_cast<event_t>(pipe.FetchEventID(AscendC::HardEvent::MTE2_V));
    AscendC::SetFlag<AscendC::HardEvent::MTE2_S>(loaded);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_S>(loaded);
}
```

## Good

```cpp
__global__ __aicore__ void first_value(GM_ADDR x)
{
    AscendC::TPipe pipe;
    event_t loaded = static_cast<event_t>(pipe.FetchEventID(AscendC::HardEvent::MTE2_S));
    AscendC::SetFlag<AscendC::HardEvent::MTE2_S>(loaded);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_S>(loaded);
}
```
"""

from collections import defaultdict
from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.flow.event_ids import MAKERS, EventIds, event_of
from ascendlint.flow.graph import Call, Test
from ascendlint.flow.reaching import MAX_STEPS_TO_CLEAR, may_run
from ascendlint.flow.resources import EVENT_CALLS, resource_roots
from ascendlint.flow.roots import Root
from ascendlint.flow.terms import Operation, Term, is_event, objects_in
from ascendlint.project import Operator
from ascendlint.source import Place

RULE = Rule("event-type-mismatch")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for _, root in resource_roots(operator, "|".join(MAKERS)):
        if isinstance(root, Skip):
            yield root
        elif any(call.name in MAKERS for call in root.trace.calls):
            yield from _mismatches(root)


def _mismatches(root: Root) -> Iterator[Finding]:
    ids = EventIds(root)
    wrong: dict[tuple[Place, str, bool], list[tuple[Call, Call]]] = defaultdict(list)
    for use in root.trace.calls:
        is_use = use.name in EVENT_CALLS and use.name not in MAKERS and use.arguments
        if is_use and (event := event_of(root, use)):
            for makers in ids.makers(use.arguments[-1], use):
                if all(event_of(root, maker) not in (event, "") for maker in makers):
                    key = makers[0].site.place, event, use.name == "ReleaseEventID"
                    wrong[key].append((makers[0], use))
    if not wrong:
        return
    live = root.trace.without_dead_branches(root.steps)
    is_small = len(root.steps.next) <= MAX_STEPS_TO_CLEAR
    for pairs in wrong.values():
        uses = [
            (maker, use)
            for maker, use in pairs
            if use in live.next and (not is_small or may_run(root, use))
        ]
        if uses:
            (maker, first), *others = uses
            yield _finding(root, maker, first, [use for _, use in others])


def _finding(root: Root, maker: Call, use: Call, others: list[Call]) -> Finding:
    meant, used = event_of(root, maker), event_of(root, use)
    made = "fetched" if maker.name == "FetchEventID" else "allocated"
    if use.name == "ReleaseEventID":
        effect = f"released as `{used}`, which frees another id and keeps this one reserved"
    else:
        effect = f"used for `{used}`, where the same id may be in use already"
    again = dict.fromkeys(each.site.place for each in others if each.site.place != use.site.place)
    return RULE.finding(
        Severity.WARNING,
        use.site.place,
        f"an id that is {made} for `{meant}` is {effect}",
        notes=[
            Note(maker.site.place, f"it is {made} for `{meant}` here"),
            *(Note(place, f"it is also used for `{used}` here") for place in again),
            *use.site.callers,
        ],
        help="name one event where the id is obtained and wherever it is used or released",
        symbol=use.site.symbol(f"{use.name}<{used}> of {meant}"),
        unresolved=[*_open_tests(root, maker, use), *root.guesses.steering([maker, use])],
    )


def _open_tests(root: Root, maker: Call, use: Call) -> Iterator[Unresolved]:
    """The undecided tests of the event that may keep the id away from a use."""
    if use.nesting == maker.nesting:
        return
    holders = objects_in(maker.argument(0))
    for test in root.trace.between(maker, use):
        if isinstance(test, Test) and test.site:
            condition = root.trace.expanded(test.condition)
            is_about_event = holders & objects_in(test.condition) or _names_event(condition)
            if is_about_event and not isinstance(condition, int):
                reason = "a test of the event cannot be decided"
                yield Unresolved(test.site.place, reason, hides_code=True)


def _names_event(term: Term) -> bool:
    return is_event(term) or (isinstance(term, Operation) and any(map(_names_event, term.operands)))
