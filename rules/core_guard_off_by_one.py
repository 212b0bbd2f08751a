"""An idle-core guard lets through the core whose index equals the number of cores in use.

`GetBlockIdx()` counts from 0, so with `n` cores in use the last one is `n - 1`. A guard such as
`if (index > n) return;` or `if (index <= n) { ... }` gives work to core `n` too. Whenever more cores
are launched than are used, that core reads and writes past the end of the data.

The index is followed through variables, members, arguments and casts. The other side is taken for a
count of cores if the host passes it to `SetBlockDim`, if the kernel finds its last core by
`index == n - 1`, or if it or what it is copied from has a name such as `usedCoreNum` or `blockDim`.

| Severity | When |
|---|---|
| warning | Core `n` gets past the guard, and the cores above it do not. The host may launch it, or the launch is out of sight. |
| info | The count is `GetBlockNum()`, or a tiling field that holds just what the host passes to `SetBlockDim`, and the kernel does not change it. No such core is launched, so the guard never acts. |
| silent | `index > n - 1`; the index of the last core, on the host or in the kernel; head and tail splits, in which both sides work; a kernel that gives core `n` a task of its own by `index == n`, or by `index < n` in the same function. |

The field and the launch are matched by name, in each host file that fills the field. A kernel that
starts two vector cores for each block keeps its warning, unless it divides the index.

## Bad

```cpp
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (GetBlockIdx() > data.usedCoreNum) {
        return;
    }
    Scale(x, y, GetBlockIdx() * data.rowsPerCore);
}
```

## Good

```cpp
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (GetBlockIdx() >= data.usedCoreNum) {
        return;
    }
    Scale(x, y, GetBlockIdx() * data.rowsPerCore);
}
```
"""  # noqa: E501

import re
from collections.abc import Iterator

import msgspec

from ascendlint.fields.code import Code
from ascendlint.fields.core_guards import (
    INDEX_WORDS,
    MAX_COPIES,
    Comparison,
    comparisons,
    idles_upper_cores,
    index_names,
    name_of,
    with_offset,
)
from ascendlint.fields.host import host_of
from ascendlint.fields.kernel import Kernel, kernels
from ascendlint.fields.launches import core_settings, is_never_exceeded
from ascendlint.fields.stores import stores
from ascendlint.fields.structs import TilingStructs
from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.project import Operator
from ascendlint.syntax import nodes as n

RULE = Rule("core-guard-off-by-one")

_COUNT = re.compile(
    r"(core|block|blk|aiv|aic)s?(num|count|cnt|dim|used)|(num|use|used|need|real|active)"
    r"(of|used)?(core|block|aiv|aic)|^n?cores$"
)
_NO_COUNT = re.compile(
    "last|tail|head|former|front|big|small|rem|main|full|per|each|idx|index|id$|size|len"
)


class _Bound(msgspec.Struct):
    """What a guard compares with, and what that is a copy of."""

    names: list[str] = []
    is_lowered: bool = False  # somewhere on the way, something is taken off


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for kernel in kernels(operator, TilingStructs(operator, ()), "|".join(INDEX_WORDS)):
        for code in kernel.to_judge(index_names(kernel), r"\b(?:if|bool|auto|return)\b"):
            if isinstance(code, Skip):
                yield code
                continue
            guards = list(filter(idles_upper_cores, comparisons(kernel, code, first_above=1)))
            splits = {name_of(e.bound) for e in comparisons(kernel, code, 0)} if guards else set()
            for guard in guards:
                if name_of(guard.bound) not in splits:
                    yield from _judge(operator, kernel, guard)


def _judge(operator: Operator, kernel: Kernel, guard: Comparison) -> Iterator[Finding]:
    bound = _Bound()
    _follow(kernel, guard.code, guard.bound, bound, MAX_COPIES)
    if not bound.names:
        return
    tested = set(_equal_offsets(kernel, guard, bound.names))
    launches = list(_launches(operator, bound))
    if bound.is_lowered or (0 in tested and -1 not in tested):
        return
    spelled = [name.replace("_", "").lower() for name in bound.names]
    is_named = any(map(_COUNT.search, spelled)) and not any(map(_NO_COUNT.search, spelled))
    if launches or is_named or -1 in tested:
        is_dead = is_never_exceeded(host_of(operator), kernel, guard)
        yield _finding(guard, bound, launches, is_dead)


def _follow(kernel: Kernel, code: Code, value: n.Expression, bound: _Bound, copies: int) -> None:
    base, offset = with_offset(code, value)
    bound.is_lowered |= offset < 0
    if name := name_of(base):
        bound.names.append(name)
        for source in kernel.sources(code, base) if copies else ():
            bound.is_lowered |= source.operator == "-"
            _follow(kernel, source.code, source.value, bound, copies - 1)


def _equal_offsets(kernel: Kernel, guard: Comparison, names: list[str]) -> Iterator[int]:
    """Each `k` of a test `index == bound + k` in the guard's file."""
    for code in (code for name in names for code in kernel.codes(name, "[=!]=")):
        if code.function.path == guard.code.function.path:
            for each in comparisons(kernel, code, first_above=None):
                if name_of(each.bound) in names:
                    yield each.offset


def _launches(operator: Operator, bound: _Bound) -> Iterator[Note]:
    """Where the host launches as many cores as it puts into a field of one of these names."""
    host, values = host_of(operator), set(bound.names)
    for code in host.codes([*bound.names, *(f"set_{name}" for name in bound.names)]):
        for store in stores(host, code):
            named = (slot if isinstance(slot, str) else slot.name for slot in store.slots)
            if store.value and not set(named).isdisjoint(bound.names):
                base, offset = with_offset(code, store.value)
                bound.is_lowered |= offset < 0
                values.add(name_of(base))
    for code, call in core_settings(host):
        base, offset = with_offset(code, call.arguments[0])
        if name_of(base) and name_of(base) in values:
            bound.is_lowered |= offset > 0
            yield Note(code.body.place(call), "the host takes it for a number of cores")


def _finding(guard: Comparison, bound: _Bound, notes: list[Note], is_dead: bool) -> Finding:
    body = guard.code.body
    count = body.text(guard.bound)
    return RULE.finding(
        Severity.INFO if is_dead else Severity.WARNING,
        body.place(guard.node),
        f"this guard lets the core with index `{count}` through, "
        + ("though no such core is launched" if is_dead else "one more than are in use"),
        notes=notes,
        help=f"cores count from 0: only those with an index below `{count}` have work",
        symbol=guard.code.symbol(bound.names[0]),
    )
