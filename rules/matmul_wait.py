"""A Matmul wait that nothing releases, or a result that is read before its wait.

On chips with separate cube and vector cores, `WaitIterateAll` and `WaitIterateBatch` block until
the cube core signals. The cube signals once for each asynchronous start that asks for it:

| Start | Its wait flag |
|---|---|
| `IterateAll<false>(c, enAtomic, enSequentialWrite, true)` | The fourth argument |
| `IterateBatch<false, true>(...)`, `IterateNBatch<false, true>(...)` | The second template argument |

The flag is false by default, and a synchronous start uses its signal up itself. A wait with no
signal to take hangs the core. Only a CPU debug build asserts, and only after a synchronous start.

Until the wait returns, the cube may still be writing C. A `DataCopy`, `DataCopyPad` or `GetValue`
from it then gets old or partial values.

| Severity | When |
|---|---|
| error | No path to a wait leaves a signal for it. Or every path reads C between its start and the wait. |
| warning | A branch just before the wait leaves out its start or the flag. Or only some paths read C early. Or something out of sight could make it right: the object's type, its caller, or a template argument. |
| silent | A start with no flag whose result is not read back. Several starts and then several waits. A wait on a later trip of a loop, or in another method, than its start. Reading the other half of a ping-pong buffer. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

## Limits

Signals are counted up to two. In a software pipeline, where guards such as `taskId > 0` pair waits
with the starts of earlier trips, the rule checks only that some start can release each wait.

Of a kernel class that a very large entry instantiates many times, only the first instantiations are
followed, and the class is listed as skipped.

A read counts if it begins at the very offset that the start was given, on the first trip if it is
in a loop. After a wait or a synchronous call on any Matmul object, or a barrier between cores, C is
taken to be complete.

## Bad

```cpp
__global__ __aicore__ void scores(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.template IterateAll<false>(result);
    mm.WaitIterateAll();
    DataCopy(block, result, count);
}
```

## Good

```cpp
__global__ __aicore__ void scores(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.template IterateAll<false>(result, 0, false, true);
    mm.WaitIterateAll();
    DataCopy(block, result, count);
}
```
"""  # noqa: E501

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow import (
    ANY,
    Act,
    Call,
    Effect,
    Object,
    Protocol,
    Sight,
    Trace,
    Violation,
    violations,
)
from ascendlint.flow.terms import Term, combine, negation
from ascendlint.project import Operator
from ascendlint.project.sdk_classes import CORE_BARRIERS, GLOBAL_COPIES, is_matmul_client
from ascendlint.rules._matmul import MAY_BE_ASYNC, WAITS, is_used_like_matmul, mix_units

RULE = Rule("matmul-wait")

_WRITERS = ("IterateAll", "IterateBatch")  # their first argument is C
_BARRIERS = (*CORE_BARRIERS, "GetTensorC")

_SYNC, _FLAGGED, _UNFLAGGED, _STREAMED = "[sync]", "[flagged]", "[unflagged]", "[streamed]"
_READS, _COMPLETES = "[reads C]", "[completes C]"

_EMPTY = {  # the states with no signal, and how each came about
    "idle": "",
    "synchronous": "this start is synchronous, and takes its signal itself",
    "unflagged": "this start does not set the wait flag",
    "drained": "this wait takes the last signal",
}


def _start(call: Call, earlier: Sequence[Act]) -> Iterator[Effect]:
    if not call.receiver:
        return
    flag: Term = call.template_argument(1, False)
    if call.name == "IterateAll":  # a fake message signals too
        flag = combine("||", call.argument(3, False), call.argument(4, False))
    yield Effect(call.receiver, _SYNC, call.template_argument(0, True))
    output = call.argument(0) if call.name in _WRITERS else None
    about = output if isinstance(output, Object) else None
    yield Effect(call.receiver, _FLAGGED, flag, about)
    yield Effect(call.receiver, _UNFLAGGED if call.name in _WRITERS else _STREAMED, True, about)
    for writer in _writers(earlier):
        if writer is not call.receiver:
            yield Effect(writer, _COMPLETES, call.template_argument(0, True))


def _iterate(call: Call, earlier: Sequence[Act]) -> Iterator[Effect]:
    if call.receiver:
        yield Effect(call.receiver, _STREAMED, negation(call.template_argument(0, True)))
    yield from (
        Effect(each, _COMPLETES, call.template_argument(0, True)) for each in _writers(earlier)
    )


def _barrier(_call: Call, earlier: Sequence[Act]) -> Iterator[Effect]:
    return (Effect(writer, _COMPLETES) for writer in _writers(earlier))


def _access(call: Call, earlier: Sequence[Act]) -> Iterator[Effect]:
    tensor = call.argument(1) if call.name in GLOBAL_COPIES else call.receiver
    if isinstance(tensor, Object):
        action = _COMPLETES if call.name == "SetGlobalBuffer" else _READS  # it is other memory now
        for act in earlier:
            if act.action in (_FLAGGED, _UNFLAGGED) and act.about and act.about.base is tensor.base:
                yield Effect(act.subject, action, about=tensor)


def _writers(acts: Sequence[Act]) -> list[Object]:
    return list(dict.fromkeys(act.subject for act in acts if act.about))


def _reads_its_output(trace: Trace, start: Act, read: Act) -> bool:
    return bool(
        start.about and read.about and trace.same_place(start, start.about, read, read.about)
    )


_COUNTS = ("one", "two", "many")
_ACCESSES = (*GLOBAL_COPIES, "GetValue", "SetGlobalBuffer")

SIGNALS = Protocol(
    is_type=is_matmul_client,
    is_used_like=is_used_like_matmul,
    start="idle",
    moves={
        **{(state, _SYNC): "synchronous" for state in _EMPTY},
        **{(state, _UNFLAGGED): "unflagged" for state in _EMPTY},
        **{(state, _FLAGGED): "one" for state in _EMPTY},
        **{(fewer, _FLAGGED): more for fewer, more in pairwise(_COUNTS)},
        **{("two", wait): "one" for wait in WAITS},
        **{("one", wait): "drained" for wait in WAITS},
        (ANY, _STREAMED): "many",
    },
    forbids={(state, wait) for state in _EMPTY for wait in WAITS},
    repaired="many",
    adequate=_COUNTS,
    samples=True,
    readers={**dict.fromkeys((*_WRITERS, "IterateNBatch"), _start), "Iterate": _iterate},
    given="ASCEND_IS_AIV",
)

RESULT = Protocol(
    is_type=is_matmul_client,
    is_used_like=lambda subject: is_used_like_matmul(subject) or not subject.types,
    start="complete",
    moves={
        **{(ANY, start): "in flight" for start in (_FLAGGED, _UNFLAGGED)},
        **{("in flight", action): "awaited" for action in (_SYNC, _COMPLETES)},
    },
    forbids={("in flight", _READS)},
    repaired="awaited",
    readers={**dict.fromkeys((*WAITS, *_BARRIERS), _barrier), **dict.fromkeys(_ACCESSES, _access)},
    incidental=(*_ACCESSES, *CORE_BARRIERS),
    interludes=CORE_BARRIERS,
    triggers=_WRITERS,
    is_related=_reads_its_output,
    given="ASCEND_IS_AIV",
)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for unit in mix_units(operator, f"WaitIterate|Iterate(?:All|Batch){MAY_BE_ASYNC}"):
        for found in violations(unit, SIGNALS, RESULT):
            if isinstance(found, Skip):
                yield found
            elif found.protocol is RESULT:
                yield _early_read(found)
            elif found.state.name == SIGNALS.start and found.has_unseen_past:
                yield found.skip("its start would be in a caller that is out of sight")
            elif found.state.name == SIGNALS.start and found.is_abridged(unit):
                yield found.skip("its start may be among the statements that are left out")
            elif not found.repairs or found.is_undecided or _is_skipped_nearby(found):
                yield _hang(found)


def _is_skipped_nearby(found: Violation) -> bool:
    """Whether a plain branch decides it. The counters that pair up a pipeline are not followed."""
    wait = found.act.site
    sites = [step.site for step in found.repairs] + [site for site, _ in found.detours]
    return bool(found.detours) and all(
        site and site.caller == wait.caller and site.node.end <= wait.node.start for site in sites
    )


def _hang(found: Violation) -> Finding:
    name, wait = found.name, found.act.action
    events = found.repair_notes("other paths get their signal from here")
    if (origin := found.state.origin) and origin.site:
        events.insert(0, Note(origin.site.place, _EMPTY[found.state.name]))
    start = "IterateAll<false>(c, 0, false, true)"
    if wait == "WaitIterateBatch":
        start = "IterateBatch<false, true>(...)"
    extent = "on some paths " if found.repairs else ""
    return RULE.finding(
        Severity.WARNING if found.has_unseen_past else found.severity,
        found.act.site.place,
        f"{extent}nothing releases `{name}.{wait}`, so the kernel hangs{_proviso(found)}",
        notes=found.path(*events),
        help=f"start with `{start}` once for each wait, or remove the wait",
        symbol=found.symbol,
        unresolved=found.unresolved,
    )


def _early_read(found: Violation) -> Finding:
    start, read = found.state.origin, found.act
    assert isinstance(start, Act) and read.about
    name, tensor = start.site.receiver or found.subject.name, read.about.base.name
    events = [Note(start.site.place, "the cube core starts to write it here")]
    events += found.repair_notes("other paths wait here")
    advice = f"call `{name}.Wait{start.site.callee}()` before this read"
    if start.action == _UNFLAGGED:
        advice = f"set the start's wait flag, and {advice}"
    extent = "on some paths " if found.repairs else ""
    return RULE.finding(
        found.severity if start.certain else Severity.WARNING,
        read.site.place,
        f"{extent}`{tensor}` is read while `{name}` may still be writing it{_proviso(found)}",
        notes=found.path(*events),
        help=advice,
        symbol=read.site.symbol(tensor),
        unresolved=found.unresolved,
    )


def _proviso(found: Violation) -> str:
    return "" if found.sight is Sight.TYPE else ", if the object is a `Matmul`"
