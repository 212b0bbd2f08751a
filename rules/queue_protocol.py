"""A queue's calls come in an order that it cannot serve.

A buffer of a `TQue` or `TQueBind` goes round: `AllocTensor`, `EnQue`, `DeQue`, `FreeTensor`. The
queue keeps the count, and sets and waits for the events that order the pipes. A device checks none
of it: a step out of turn gives a stale tensor, a race or a hang. Only a CPU debug build asserts.

| Fault | What happens |
|---|---|
| `AllocTensor`, or a `TBuf`'s `Get`, with no `InitBuffer` before it | It reads buffer records through a pointer that was never set. |
| `AllocTensor` while all buffers are held or queued | It spins for ever. |
| `DeQue` from an empty queue | It returns a stale or null buffer, and waits for no copy. |
| `EnQue` on a queue that already holds `depth` tensors | It overwrites the oldest, whose buffer is lost. |
| A second `EnQue` or `FreeTensor` of a tensor, or a free while it is queued | An event is set that nothing waits for, so the event ids run out. |
| `EnQue` or `FreeTensor` of a tensor that was not taken on this path | It writes through a stale or unset buffer handle. |
| `EnQue` or `FreeTensor` on another queue than the tensor's | The wrong event is set, and both queues miscount. |
| A tensor is used after `FreeTensor` | The next copy into the buffer does not wait for that use. |
| More than 8 buffers in one queue, or at one position where tensors are queued (4 if `AddConfig` or `--soc` names `ascend910` or a Kirin chip) | Each buffer holds an event id, and there are no more. |
| More than 64 buffers on one pipe, in all its queues and `TBuf`s | `InitBuffer` writes past the pipe's table of buffers, unless the build raises `QBUF_MAX_LEN`. |

| Severity | When |
|---|---|
| error | It happens whenever the call is reached from a kernel entry, and the call is in no further branch than the `InitBuffer`. |
| warning | It happens on some paths, or code that is out of sight or never seen called could make it right. Also what breaks a documented constraint but often works: a use after free, a free of a tensor that is freed, queued or was not taken, a tensor given to another queue, a `DeQue` or `EnQue` repeated on a queue of depth 1 (which gives its last tensor again), too many buffers, a `Get` whose tensor may go unused. |
| silent | Prefetching before a loop and draining after it; the same guard in two methods; buffers from a `TBufPool`; the in-place calls of a queue of depth 0; more buffers after `FreeAllEvent` or `Reset`. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

## Limits

Those of [queue-tensor-leak](queue-tensor-leak.md). Tensors are not counted in an array of queues
that is indexed at run time, nor in a queue that is copied by value, that the code asks how full it
is, or of whose calls an `#if` leaves some out; these are listed as skipped.

A missing `InitBuffer` is reported only if the kernel has none, or has it too late; one that some
paths pass by is not. For a `TBuf` it is reported only if no instantiation has one, and the `Get` is
in a function that also copies or uses a queue or a flag. A queue that is used after `Reset` with no
new `InitBuffer` is not noticed.

## Bad

```cpp
__global__ __aicore__ void load(GM_ADDR x)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 1024);
    LocalTensor<float> in = queue.AllocTensor<float>();
    DataCopy(in, xGm, 256);
    in = queue.DeQue<float>();
    Abs(in, in, 256);
    queue.FreeTensor(in);
}
```

## Good

```cpp
__global__ __aicore__ void load(GM_ADDR x)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 1024);
    LocalTensor<float> in = queue.AllocTensor<float>();
    DataCopy(in, xGm, 256);
    queue.EnQue(in);
    in = queue.DeQue<float>();
    Abs(in, in, 256);
    queue.FreeTensor(in);
}
```
"""  # noqa: E501

from collections.abc import Iterator
from typing import NamedTuple

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow.queue_faults import Fault
from ascendlint.flow.queue_machine import Kind
from ascendlint.flow.queue_setup import tightest_chip
from ascendlint.project import Operator
from ascendlint.project.chips import A2, Chip
from ascendlint.rules._queues import buffers_of, cause_of, faults, story

RULE = Rule("queue-protocol")


class Wording(NamedTuple):
    message: str
    cause: str
    help: str
    gravest: Severity = Severity.ERROR


WORDINGS = {
    Kind.NO_BUFFERS: Wording(
        "`{queue}` has had no `InitBuffer`, so `AllocTensor` hangs or returns invalid memory",
        "",
        "call `InitBuffer({queue}, count, bytes)` on the pipe before the queue is used",
    ),
    Kind.NO_SCRATCH: Wording(
        "`{queue}` has had no `InitBuffer`, so `Get` returns a tensor with no valid address",
        "",
        "call `InitBuffer({queue}, bytes)` on the pipe before the buffer is used",
        Severity.WARNING,
    ),
    Kind.EXHAUSTED: Wording(
        "`AllocTensor` waits for ever: `{queue}` has {buffers} in use",
        "a buffer is in use since this call",
        "free a tensor first, or give `{queue}` more buffers in `InitBuffer`",
    ),
    Kind.EMPTY: Wording(
        "`{queue}` is empty at this `DeQue`, which gives a stale tensor and waits for no copy",
        "",
        "call `{queue}.EnQue` once before each `DeQue`",
    ),
    Kind.OVERFLOW: Wording(
        "`{queue}` has depth {depth} and is full, so this `EnQue` overwrites a queued tensor",
        "this tensor is still in the queue",
        "take a tensor out with `DeQue` first, or declare `{queue}` with a greater depth",
    ),
    Kind.ALREADY_QUEUED: Wording(
        "`EnQue` gets a tensor that is already queued in `{queue}`, so its buffer comes out twice",
        "it is queued here",
        "queue a tensor once for each `DeQue`",
    ),
    Kind.STILL_QUEUED: Wording(
        "a tensor is freed while it is queued in `{queue}`, so its event is never waited for",
        "it is queued here",
        "take the tensor out with `DeQue` before it is freed",
        Severity.WARNING,
    ),
    Kind.ALREADY_FREED: Wording(
        "`{call}` gets a tensor that was already freed, so `{queue}` loses track of its buffers",
        "it is freed here",
        "free a tensor once, after all else that is done with it",
        Severity.WARNING,
    ),
    Kind.NOT_HELD: Wording(
        "`{call}` gets a variable that holds no tensor of `{queue}`, so its handle is invalid",
        "",
        "give the tensor back under the same condition under which it is taken",
        Severity.WARNING,
    ),
    Kind.FOREIGN: Wording(
        "`{queue}.{call}` gets a tensor of another queue, so both queues miscount their buffers",
        "the tensor comes from here",
        "call `{call}` on the queue that the tensor came from",
        Severity.WARNING,
    ),
    Kind.USE_AFTER_FREE: Wording(
        "`{call}` uses a tensor that was freed, so the next user of `{queue}` may overwrite it",
        "it is freed here",
        "move `FreeTensor` behind the tensor's last use",
        Severity.WARNING,
    ),
    Kind.TOO_MANY_BUFFERS: Wording(
        "with `{queue}`, the queues at `{position}` have more buffers than the {ids}",
        "these buffers count too",
        "use fewer buffers, merge queues, or call `FreeAllEvent` on a queue that is done with",
        Severity.WARNING,
    ),
    Kind.PIPE_FULL: Wording(
        "with `{queue}`, the pipe has more than the 64 buffers that it can keep track of",
        "these buffers count too",
        "use fewer buffers, or cut several tensors from one `TBuf`",
        Severity.WARNING,
    ),
}


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for unit, found in faults(operator):
        if isinstance(found, Skip):
            yield found
        elif found.kind in WORDINGS:
            yield _finding(found, tightest_chip(operator, unit))


def _finding(fault: Fault, chip: Chip) -> Finding:
    wording, queue = WORDINGS[fault.kind], fault.queue
    words = {
        "queue": queue.name,
        "call": fault.site.callee,
        "buffers": buffers_of(fault),
        "depth": queue.depth,
        "position": ", ".join(queue.position),
        "ids": f"{chip.event_ids} event ids" + f" of {chip.socs[0]}" * (chip is not A2),
    }
    extent = "" if fault.is_unavoidable else "on some paths "
    causes = [Note(call.site.place, wording.cause) for call in fault.causes]
    return RULE.finding(
        wording.gravest if fault.is_unavoidable and fault.is_fatal else Severity.WARNING,
        fault.site.place,
        extent + wording.message.format_map(words),
        notes=story(fault, *causes),
        help=wording.help.format_map(words),
        symbol=fault.site.symbol(f"{queue.name} {fault.kind.name.lower()}"),
        unresolved=fault.unresolved,
        cause=cause_of(fault),
    )
