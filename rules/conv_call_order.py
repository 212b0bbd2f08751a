"""A convolution backprop object iterates too early, too late, or for nothing.

`Conv3DBackpropInput` and `Conv3DBackpropFilter` must be called in this order:

1. `Init`, which takes the tiling and sets the buffers up.
2. `SetGradOutput`, `SetWeight` or `SetInput`, and `SetSingleShape`. Each lasts for later rounds.
3. `Iterate`, which computes one block into L0C, and then `GetTensorC`, which writes it out.
4. `End`, which releases the events of the buffers.

Nothing checks this on a device. The rule also covers the private copies that operators carry, with
their `IterateAll`, `SetOutBackprop` and `SetFmap`.

| Severity | When |
|---|---|
| error | No path calls `Init`, or sets an operand, before `Iterate`. `SetSingleShape` comes only after it. No `GetTensorC` follows an `Iterate` before the next `Iterate`, `End` or the kernel's end. |
| warning | Some path leaves a call out. `Iterate` follows `End`. Or the object's type, or the caller that owns it, is out of sight. |
| silent | The vector core, which may call `Iterate` only to keep its cursor in step with the cube core. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

## Limits

A set-up call that is missing altogether is reported only if the kernel's entry is in sight, with no
`...` on the way to `Iterate`. In a snippet, or a method that nothing calls, it is listed as skipped.

A block counts as fetched if any path fetches it. An object whose shape is never set with
`SetSingleShape` is not reported for that, since its context can be filled in other ways. Of a kernel
class that a very large entry instantiates many times, only the first instantiations are followed,
and the class is listed as skipped.

## Bad

```cpp
__global__ __aicore__ void input_gradient(GM_ADDR weight, GM_ADDR dy, GM_ADDR dx)
{
    ConvBackpropApi::Conv3DBackpropInput<WeightType, SizeType, DyType, DxType> conv;
    conv.Init(&convTiling);
    conv.SetSingleShape(m, k, n);
    conv.SetWeight(weightGm);
    while (conv.Iterate()) {
        conv.GetTensorC(dxGm);
    }
    conv.End();
}
```

## Good

```cpp
__global__ __aicore__ void input_gradient(GM_ADDR weight, GM_ADDR dy, GM_ADDR dx)
{
    ConvBackpropApi::Conv3DBackpropInput<WeightType, SizeType, DyType, DxType> conv;
    conv.Init(&convTiling);
    conv.SetSingleShape(m, k, n);
    conv.SetWeight(weightGm);
    conv.SetGradOutput(dyGm);
    while (conv.Iterate()) {
        conv.GetTensorC(dxGm);
    }
    conv.End();
}
```
"""  # noqa: E501

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow import ANY, Act, Call, Effect, Object, Protocol, Sight, Violation, violations
from ascendlint.project import Operator
from ascendlint.project.sdk_classes import CONV_RESET, CONV_SETTERS, MATMUL_INPUTS, is_conv_backprop
from ascendlint.project.unit import Unit

RULE = Rule("conv-call-order")

_ENDS = "Iterate -> false"
_ITERATES = ("Iterate", _ENDS, "IterateAll")
_ACCUMULATES = "[adds to the last block]"


def _is_used_like_conv(subject: Object) -> bool:
    return bool(subject.uses & {*CONV_SETTERS, CONV_RESET}) and not subject.uses & MATMUL_INPUTS


def _needs(*setters: str) -> Protocol:
    """One of these calls must come before the object iterates."""
    return Protocol(
        is_type=is_conv_backprop,
        is_used_like=_is_used_like_conv,
        start="unset",
        moves={(ANY, setter): "set" for setter in setters},
        forbids={("unset", action) for action in _ITERATES},
        repaired="set",
        evidence=CONV_SETTERS | MATMUL_INPUTS,
        given="ASCEND_IS_AIC",
        samples=True,
    )


def _partial_sum(call: Call, _earlier: Sequence[Act]) -> Iterator[Effect]:
    if call.receiver:
        yield Effect(call.receiver, _ACCUMULATES, call.argument(0, False))


INIT = _needs("Init")
GRADIENT = _needs("SetGradOutput", "SetOutBackprop")
OPERAND = _needs("SetWeight", "SetInput", "SetFmap")
SHAPE = _needs("SetSingleShape")
END = replace(
    INIT,
    start="open",
    moves={(ANY, "End"): "ended", (ANY, "Init"): "open"},
    forbids={("ended", action) for action in _ITERATES},
    repaired="open",
)
FETCH = replace(
    INIT,
    start="empty",
    moves={
        (ANY, "Iterate"): "computed",
        **{("computed", by): "empty" for by in (_ENDS, "End", "GetTensorC", _ACCUMULATES)},
    },
    forbids=(),
    repaired="empty",
    debts={"computed": ("GetTensorC", _ACCUMULATES)},
    readers={"Iterate": _partial_sum},
)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    signs = "|".join((r"Conv[23]DBackprop(?:Input|Filter)\b", *sorted(GRADIENT.repairs)))
    for root in operator.roots_mentioning(r"Iterate(?:All)?\s*[<(/]", signs):
        for unit in operator.variants(root):
            yield from _check_unit(unit)


def _check_unit(unit: Unit) -> Iterable[Finding | Skip]:
    told: dict[object, Finding | Skip] = {}  # one telling a call: that of the first protocol
    for found in violations(unit, INIT, GRADIENT, OPERAND, SHAPE, END, FETCH):
        if isinstance(found, Skip):
            told[found] = found
        elif found.protocol is SHAPE and "SetSingleShape" not in found.subject.uses:
            continue  # its context can be filled in other ways
        elif found.protocol is FETCH and unit.is_abridged(found.act.site.body.function):
            told[found.act.site.node] = found.skip("some statements are left out")
        elif found.state.name == "unset" and _may_be_set_unseen(unit, found):
            told[found.act.site.node] = found.skip("its set-up is out of sight")
        else:
            told.setdefault((found.act.site.node, found.subject), _finding(found))
    return told.values()


def _may_be_set_unseen(unit: Unit, found: Violation) -> bool:
    """A call that is absent, and not just late, is a fault only in a whole kernel."""
    subject = found.subject
    if found.has_unseen_past and (subject.borrowed or not subject.declared):
        return True
    if found.protocol.repairs & subject.uses:
        return False
    return not found.act.site.root.is_entry or found.is_abridged(unit)


def _finding(found: Violation) -> Finding:
    name, call = found.name, found.act.site.callee
    events, severity = [], found.severity
    if found.protocol is FETCH:
        message = f"no `GetTensorC` follows `{name}.{call}`, so its block is never written out"
        advice = f"call `{name}.GetTensorC(...)` after each `{call}` that returns true"
    elif found.protocol is END:
        message = f"`{name}.{call}` runs after `End` has released the events of its buffers"
        advice, severity = f"call `{name}.End()` once, after the last round", Severity.WARNING
        if (origin := found.state.origin) and origin.site:
            events.append(Note(origin.site.place, "the object is ended here"))
    else:
        missing, effect = _missing(found)
        extent = "on some paths " if found.repairs else ""
        message = f"{extent}`{name}.{call}` runs before `{missing}`, so it {effect}"
        advice = f"call `{name}.{missing}(...)` on every path, before `{call}`"
        events = found.repair_notes("other paths call it here")
        severity = Severity.WARNING if found.has_unseen_past else severity
    if found.sight is not Sight.TYPE:
        message += ", if it is a convolution backprop object"
    return RULE.finding(
        severity,
        found.act.site.place,
        message,
        notes=found.path(*events),
        help=advice,
        symbol=found.symbol,
        unresolved=found.unresolved,
    )


def _missing(found: Violation) -> tuple[str, str]:
    """The call that is left out, and what comes of that."""
    if found.protocol is INIT:
        return "Init", "has no tiling and no buffers"
    if found.protocol is SHAPE:
        return "SetSingleShape", "works on a shape that was never set"
    is_filter = any(type.name.endswith("Filter") for type in found.subject.types)
    usual = (
        "SetGradOutput" if found.protocol is GRADIENT else "SetInput" if is_filter else "SetWeight"
    )
    spelled = min(found.protocol.repairs & found.subject.uses, default=usual)
    return spelled, "reads an operand from an address that was never set"
