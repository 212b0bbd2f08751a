"""A `WaitFlag` has no `SetFlag` before it, or a `SetFlag` is left over when the kernel ends.

A flag is named by its `HardEvent` and its id. `SetFlag` raises it, and `WaitFlag` blocks a pipe
until it is raised and then lowers it. A wait with no set blocks until the launch times out. A flag
that is still raised at the end stays so, and lets a wait in the next kernel through too early.
`set_flag`, `wait_flag`, `asc_sync_notify`, `asc_sync_wait` and `TQueSync` are treated alike.

Flags are counted along the paths from the kernel's entry, through calls, constructors and
destructors. An id may be a constant, a ping-pong expression, or the result of `FetchEventID` or
`AllocEventID`, kept in variables, members or arrays. `FetchEventID` reserves nothing, so two fetches
for one event give the same id. Code is reported only if no path through it evens out. So priming
before a loop and draining after it is fine, and so is `if (i > 0)` on the wait with
`if (i + 1 < n)` on the set. Of two ping-pong ids, each must be primed.

| Severity | When |
|---|---|
| error | Every run that reaches a `WaitFlag` hangs. |
| warning | A `SetFlag` is left over. Or the fault needs one side of a branch, or a second trip of a loop. Or the flag pairs only if a fetched or allocated id happens to equal another. Or there is no entry, but the id is fetched on the spot or the class owns its `TPipe`. Or the kernel is too large to tell whether the call can be reached. Or a header is missing. Or an array's element, or a function that is not followed, guards the wait. |
| skipped | The event cannot be told, the other half may be in code whose caller is out of sight or behind a call that cannot be resolved, or in a fold expression or an inner call such as `SetFlagImpl`, or too many guards bear on it. Or only a core that returns early for its index misses the other half, since the host may launch no such core. Or the wait has a guard, and an `#if` leaves a set of its event out of this build. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

## Limits

- A set and a wait under different guards are taken to agree, unless the guards exclude each other.
- Trips are not counted, so a loop that primes is taken to match any number of waits, and a wait
  that lags its set by the wrong number of trips is not noticed.
- A second `SetFlag` before the wait is not reported if a second wait follows.
- A set that is missing may go unseen if other calls for that id are guarded and could make up for it.
- Cross-core flags are not checked.

## Bad

```cpp
__global__ __aicore__ void copy_rows(GM_ADDR x, GM_ADDR y, uint32_t rows)
{
    for (uint32_t row = 0; row < rows; ++row) {
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
        CopyRow(x, y, row);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
    }
}
```

## Good

```cpp
__global__ __aicore__ void copy_rows(GM_ADDR x, GM_ADDR y, uint32_t rows)
{
    AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
    for (uint32_t row = 0; row < rows; ++row) {
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
        CopyRow(x, y, row);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
    }
    AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
}
```
"""  # noqa: E501

from collections import defaultdict
from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, SkipKind
from ascendlint.flow.detours import turn_notes
from ascendlint.flow.events import Flag, Pairing, Unpaired
from ascendlint.flow.resources import SET_FLAGS, WAIT_FLAGS, resource_roots
from ascendlint.project import Operator
from ascendlint.project.unit import Unit

RULE = Rule("event-unpaired")

MAX_PARTNERS = 4


def check(operator: Operator) -> Iterator[Finding | Skip]:
    by_unit: dict[Unit, list[Unpaired]] = defaultdict(list)
    for unit, root in resource_roots(operator, "|".join((*SET_FLAGS, *WAIT_FLAGS))):
        if isinstance(root, Skip):
            yield root
        else:
            by_unit[unit] += Pairing(root).unpaired()
    for faults in by_unit.values():
        for found in faults:
            if found.is_refined or found.imbalance.is_plain:
                yield _finding(found, [each.flag for each in faults])
            else:
                yield found.flag.call.site.unchecked("too many guards bear on it", SkipKind.LIMIT)


def _finding(found: Unpaired, unpaired: list[Flag]) -> Finding:
    flag, imbalance = found.flag, found.imbalance
    site, is_wait = flag.call.site, flag.change < 0
    if is_wait:
        message = f"no `SetFlag<{flag.event}>` with this id precedes the wait, so the kernel hangs"
        help = "set the flag before each wait, with the same event and id; prime it before a loop"
    else:
        message = (
            f"no `WaitFlag<{flag.event}>` with this id follows, "
            "so the flag stays set for the next kernel"
        )
        help = "wait once for each set, with the same event and id; drain it after a loop"
    notes = []
    if imbalance.turn:
        message = f"on some paths {message}"
        notes = turn_notes([imbalance.turn])
    elif imbalance.on_repeat:
        message = f"if the loop runs twice, {message}"
    if found.may_coincide:
        message += ", unless two ids happen to be equal"
    verb = "set" if is_wait else "waited for"
    places = list(dict.fromkeys(each.call.site.place for each in found.partners))
    notes += [Note(place, f"this event is {verb} here") for place in places[:MAX_PARTNERS]]
    always = imbalance.is_plain and found.is_refined and not found.may_coincide
    return RULE.finding(
        Severity.ERROR if is_wait and always and found.root.is_entry else Severity.WARNING,
        site.place,
        message,
        notes=[*notes, *flag.call.site.callers],
        help=help,
        symbol=site.symbol(f"{flag.call.name}<{flag.event}>"),
        unresolved=found.unresolved(unpaired),
    )
