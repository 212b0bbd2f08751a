"""A convolution backprop object starts a new round without `ctx.isFirstIter_ = true`.

`Conv3DBackpropInput` and `Conv3DBackpropFilter` keep a cursor over the blocks of the current
shape. `Iterate` moves it back to the first block only if `ctx.isFirstIter_` is true. `Init` sets
the flag and the first `Iterate` clears it. Nothing else sets it again: not the `Iterate` that
returns false, not `SetSingleShape` or `SetStartPosition`, and not `End`. So a second round goes
on from where the first stopped. It skips blocks, computes none, or adds a block that lies outside
the tile into the result.

A round has finished when `Iterate` returned false, or when a new shape or position is set. A
counted loop of bare `Iterate()` calls is one round. The rule covers the public classes and the
private copies that operators carry, whose `IterateAll` sets the flag when it ends.

| Severity | When |
|---|---|
| error | A round follows a finished one, and no path resets this object's flag between them. |
| warning | Some path does not. Or the type is out of sight, and the object is used like one of these classes. |
| info | A round ends with no reset, and the caller, which may start another, is out of sight. |
| silent | The kernel's entry runs one round only. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

A flag of the same name in another object, or in the kernel's own class, is no reset.

## Fix

Unsafe, since the kernel then computes other blocks. The reset is inserted after the loop that ends
the round, with braces if that loop is the bare body of another statement. If a new shape or
position ends the round and no loop counts its blocks, the reset follows that call. There is no fix
inside a macro, or for an object that nothing shows to be of these classes.

## Bad

```cpp
__global__ __aicore__ void input_gradient(GM_ADDR dy, GM_ADDR dx, uint32_t batches)
{
    ConvBackpropApi::Conv3DBackpropInput<WeightType, SizeType, DyType, DxType> conv;
    conv.Init(&convTiling);
    conv.SetWeight(weightGm);
    conv.SetSingleShape(m, k, n);
    for (uint32_t batch = 0; batch < batches; ++batch) {
        conv.SetGradOutput(dyGm[batch * dyStride]);
        while (conv.Iterate()) {
            conv.GetTensorC(dxGm[batch * dxStride]);
        }
    }
    conv.End();
}
```

## Good

```cpp
__global__ __aicore__ void input_gradient(GM_ADDR dy, GM_ADDR dx, uint32_t batches)
{
    ConvBackpropApi::Conv3DBackpropInput<WeightType, SizeType, DyType, DxType> conv;
    conv.Init(&convTiling);
    conv.SetWeight(weightGm);
    conv.SetSingleShape(m, k, n);
    for (uint32_t batch = 0; batch < batches; ++batch) {
        conv.SetGradOutput(dyGm[batch * dyStride]);
        while (conv.Iterate()) {
            conv.GetTensorC(dxGm[batch * dxStride]);
        }
        conv.ctx.isFirstIter_ = true;
    }
    conv.End();
}
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.edits.reset import insert_reset
from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow import Object, Protocol, Sight, Violation, violations
from ascendlint.flow.protocol import LOST
from ascendlint.project import Operator
from ascendlint.project.sdk_classes import (
    CONV_RESET,
    CONV_SETTERS,
    MATMUL_INPUTS,
    is_conv_backprop,
)

RULE = Rule("conv-first-iter-reset")

_RESET = f"{CONV_RESET} = true"
_ENDS = "Iterate -> false"
_NEW_SHAPE = ("SetSingleShape", "SetStartPosition", "SetStartIdx")
_SIGNS = {*CONV_SETTERS, CONV_RESET}
_USED = ("running", "finished", "abandoned", LOST)


def _is_used_like_conv(subject: Object) -> bool:
    if subject.uses & MATMUL_INPUTS:
        return False
    undeclared = not subject.types and "IterateAll" not in subject.uses
    return undeclared or bool(subject.uses & _SIGNS)


PROTOCOL = Protocol(
    is_type=is_conv_backprop,
    is_used_like=_is_used_like_conv,
    start="fresh",
    moves={
        **{(state, "Iterate"): "running" for state in ("fresh", "reset", *_USED)},
        **{(state, _ENDS): "finished" for state in ("fresh", "reset", *_USED)},
        **{("running", setter): "abandoned" for setter in _NEW_SHAPE},
        **{(state, by): "reset" for state in _USED for by in (_RESET, "Init", "IterateAll")},
        ("reset", f"{CONV_RESET} = false"): "abandoned",
    },
    forbids={
        (state, action)
        for state in ("finished", "abandoned")
        for action in ("Iterate", _ENDS, "IterateAll")
    },
    repaired="reset",
    evidence=CONV_SETTERS | MATMUL_INPUTS,
    unfinished={"finished"},
)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    iterates = r"Iterate\s*(?:<[^;()]*>\s*)?\("
    signs = "|".join((r"Conv[23]DBackprop", r"ctx\.isFirstIter_", *sorted(CONV_SETTERS)))
    candidates = operator.roots_mentioning(iterates)
    with_matmul = set(operator.roots_mentioning(iterates, "Matmul"))
    with_conv = set(operator.roots_mentioning(iterates, signs))
    for root in candidates:
        if root in with_conv or root not in with_matmul:
            for unit in operator.variants(root):
                for found in violations(unit, PROTOCOL):
                    yield found if isinstance(found, Skip) else _finding(found)


def _finding(found: Violation) -> Finding:
    name, events = found.name, []
    if found.unfinished:
        severity = Severity.INFO
        message = f"this round of `{name}` ends with no reset, so another one would skip blocks"
    else:
        severity = found.severity
        extent = "on some paths " if found.repairs else ""
        message = (
            f"{extent}`{name}` starts a new round with `ctx.isFirstIter_` still false, "
            "so it skips or misplaces blocks"
        )
        if (origin := found.state.origin) and origin.site:
            events.append(Note(origin.site.place, "the round before ends here"))
        events += found.repair_notes("other paths reset the flag here")
    if found.sight is not Sight.TYPE:
        message += ", if it is a convolution backprop object"
    has_flag = found.sight is Sight.TYPE or found.subject.uses & _SIGNS
    return RULE.finding(
        severity,
        found.act.site.place,
        message,
        notes=found.path(*events),
        help=f"set `{name}.ctx.isFirstIter_ = true;` after each round",
        symbol=found.symbol,
        fix=insert_reset(found) if has_flag else None,
        unresolved=found.unresolved,
    )
