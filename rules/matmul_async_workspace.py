"""An asynchronous Matmul `Iterate` has no workspace to put its results in.

On chips with separate cube and vector cores, `Iterate<false>()` tells the cube core to compute
every block of C at once and to leave them in the object's workspace, where `GetTensorC` picks them
up. The workspace's address is taken at that moment. With none set, the cube writes to global
memory from address 0, which ends in an address fault or wrong numbers. `IterateNBatch` writes to
the workspace too, even when it is synchronous. Only a CPU debug build asserts.

`SetWorkspace` lasts through later rounds and `End`. `Init` and `REGIST_MATMUL_OBJ` clear it, so
call it after them.

| Severity | When |
|---|---|
| error | No path sets this object's workspace before the call. |
| warning | Some path does not. Or none does, but something out of sight could make it right: the object's type, the caller that owns it, or a template argument. Or the code is built only for Ascend 950, where `ENABLE_CV_COMM_VIA_SSBUF` can remove the need. |
| silent | `MatmulImpl`, kernels with `ASCENDC_CUBE_ONLY`, chips without MIX mode such as 310P, and other classes that have an `Iterate`. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

The chips come from `--soc`, or else from the operator's `AddConfig` calls. If your build passes
`ASCENDC_CUBE_ONLY` as a compiler flag, pass it to ascendlint too, with `-D`.

## Bad

```cpp
__global__ __aicore__ void scaled_matmul(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.template Iterate<false>();
    mm.template GetTensorC<false>(block);
}
```

## Good

```cpp
__global__ __aicore__ void scaled_matmul(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling)
{
    Matmul<AType, BType, CType> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &cubeTiling);
    mm.SetWorkspace(workspace + GetBlockIdx() * bytesPerCore, bytesPerCore);
    mm.SetTensorA(left);
    mm.SetTensorB(right);
    mm.template Iterate<false>();
    mm.template GetTensorC<false>(block);
}
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow import ANY, Protocol, Sight, Violation, violations
from ascendlint.project import Operator
from ascendlint.project.chips import A2
from ascendlint.project.sdk_classes import is_matmul_client
from ascendlint.project.unit import Unit
from ascendlint.rules._matmul import (
    MAY_BE_ASYNC,
    REGISTERED,
    SIGNS,
    is_used_like_matmul,
    mix_units,
)

RULE = Rule("matmul-async-workspace")

PROTOCOL = Protocol(
    is_type=is_matmul_client,
    is_used_like=is_used_like_matmul,
    start="bare",
    moves={
        (ANY, "SetWorkspace"): "ready",
        **{(ANY, action): "bare" for action in ("Init", *REGISTERED)},
    },
    forbids={("bare", "Iterate<false>"), ("bare", "IterateNBatch")},
    repaired="ready",
    evidence=SIGNS,
    given="ASCEND_IS_AIV",  # on the cube core the object is a server, whose methods do nothing
)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for unit in mix_units(operator, f"Iterate(?:NBatch|{MAY_BE_ASYNC})"):
        for found in violations(unit, PROTOCOL):
            yield found if isinstance(found, Skip) else _finding(found, unit)


def _finding(found: Violation, unit: Unit) -> Finding:
    name, call = found.name, found.act.action
    events = found.repair_notes("other paths set the workspace here")
    if (origin := found.state.origin) and origin.site:
        events.append(Note(origin.site.place, "this clears the workspace that was set before"))
    extent = "on some paths " if found.repairs else ""
    message = f"{extent}`{name}` has no workspace when `{call}` writes its results there"
    if found.sight is not Sight.TYPE:
        message += ", if it is a `Matmul`"
    elif found.subject.borrowed:
        message += ", unless a caller that is out of sight sets one"
    elif unit.chip is not A2:
        message += ", unless the kernel is built with `ENABLE_CV_COMM_VIA_SSBUF`"
    return RULE.finding(
        found.severity if unit.chip is A2 else Severity.WARNING,
        found.act.site.place,
        message,
        notes=found.path(*events),
        help=f"call `{name}.SetWorkspace(...)` on every path, after `Init` and before `{call}`",
        symbol=found.symbol,
        unresolved=found.unresolved,
    )
