"""A tensor is taken from a queue and never given back, so a later `AllocTensor` waits for ever.

`InitBuffer` gives a queue a fixed number of buffers. `AllocTensor` spins until one of them is free,
and only `FreeTensor` makes one free. So each tensor from `AllocTensor` or `DeQue` must go on to
`EnQue` or `FreeTensor`. If one is dropped on each trip of a loop, the kernel passes the tests that
have few tiles and hangs on larger inputs. Only a CPU debug build asserts.

A tensor is followed through copies, members, parameters, results, `x[offset]`, `ReinterpretCast`
and the queue itself. The finding is at the call whose tensor is lost.

| Severity | When |
|---|---|
| error | A kernel entry leads to the call, in no further branch than the `InitBuffer`. No path gives the tensor back, and it is lost on each trip of a loop, or before an `AllocTensor` that then finds no buffer. |
| warning | The queue can run dry, but only on some paths, or the queue or its caller is out of sight, or a method that is never seen called works on it too, or the loop's length is clamped. |
| info | The tensor is lost, but the queue's whole use is in sight, and no `AllocTensor` can starve. |
| silent | A tensor that is kept in a member and starves nothing; one that is handed to a caller out of sight. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

Tensors that one branch leaves behind make one finding, with a note at each of the others.

## Limits

A loop whose length is not a constant is taken to be able to make more trips than there are
buffers. An `else if` chain or a `switch` with no default is taken to cover all values.

If a tensor is taken under one guard and given back under another, and the two cannot be related,
the queue is listed as skipped. So is one whose tensors pass through code that cannot be followed.
So is a leak that needs both a certain `DTYPE_X` and a certain value of a tiling flag, since a host
picks its modes by data type. In a very large entry, only the first instantiations of a kernel class are followed.

## Bad

```cpp
__global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y, uint32_t tiles)
{
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 1024);
    for (uint32_t i = 0; i < tiles; i++) {
        LocalTensor<float> in = queue.AllocTensor<float>();
        DataCopy(in, xGm[i * 256], 256);
        queue.EnQue(in);
        LocalTensor<float> out = queue.DeQue<float>();
        DataCopy(yGm[i * 256], out, 256);
    }
}
```

## Good

```cpp
__global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y, uint32_t tiles)
{
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 1024);
    for (uint32_t i = 0; i < tiles; i++) {
        LocalTensor<float> in = queue.AllocTensor<float>();
        DataCopy(in, xGm[i * 256], 256);
        queue.EnQue(in);
        LocalTensor<float> out = queue.DeQue<float>();
        DataCopy(yGm[i * 256], out, 256);
        queue.FreeTensor(out);
    }
}
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow.queue_faults import Fault
from ascendlint.flow.queue_machine import Kind
from ascendlint.project import Operator
from ascendlint.rules._queues import buffers_of, cause_of, faults, story

RULE = Rule("queue-tensor-leak")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    by_cause: dict[object, list[Fault]] = {}
    for _, found in faults(operator):
        if isinstance(found, Skip):
            yield found
        elif found.kind is Kind.LEAK:
            # One early return that leaves several tensors behind is one fault.
            cause = (found.turn[0].place, found.turn[1]) if found.turn and found.causes else found
            by_cause.setdefault(cause, []).append(found)
    for leaks in by_cause.values():
        yield _finding(*sorted(leaks, key=lambda leak: leak.site.place))


def _finding(leak: Fault, *others: Fault) -> Finding:
    name, call = leak.queue.name, leak.site.callee
    extent = "" if leak.is_unavoidable else "on some paths "
    message = f"{extent}the tensor from `{name}.{call}` is neither queued nor freed"
    if leak.causes or leak.is_fragment:
        severity = Severity.ERROR if leak.is_unavoidable and leak.is_fatal else Severity.WARNING
        is_wait = all(each.name == "AllocTensor" for each in leak.causes)
        outcome = "`AllocTensor` waits for ever" if is_wait else "`DeQue` finds nothing"
        message += f", so {outcome} once `{name}` has lost {buffers_of(leak)}"
    else:
        severity = Severity.INFO
        message += ", though no `AllocTensor` in sight needs its buffer"
    waits = [
        Note(each.site.place, "this waits for a buffer that is never freed")
        for each in leak.causes
        if each.name == "AllocTensor" and each.site.place != leak.site.place
    ]
    also = sorted({other.site.place for other in others} - {leak.site.place})
    waits += [Note(place, "this tensor is lost on the same paths") for place in also]
    mend = "`EnQue` or `FreeTensor`" if call == "AllocTensor" else f"`{name}.FreeTensor`"
    return RULE.finding(
        severity,
        leak.site.place,
        message,
        notes=story(leak, *waits),
        help=f"pass the tensor to {mend} after its last use, on every path",
        symbol=leak.site.symbol(f"{name}.{call}"),
        unresolved=leak.unresolved,
        cause=cause_of(leak),
    )
