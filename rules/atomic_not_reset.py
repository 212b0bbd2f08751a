"""A path leaves the kernel in atomic mode.

After `SetAtomicAdd`, `SetAtomicMax` or `SetAtomicMin`, every copy to global memory on that core is
combined with what is there already. The mode lasts until `SetAtomicNone`, or `DisableDmaAtomic` as
it is now called, and the vendor asks for that call once the atomic copies are done. Without it,
later writes are combined too: those of this kernel, and of code that is fused after it.

The mode is followed from the kernel's entry through calls. A reset under the same guard as the
`SetAtomicAdd` is fine, and so is one in a later method or in a destructor. `InitSocState` and
`TPipe::Reset` also end the mode, and `SetAtomicType` also begins it. The C API's
`asc_set_atomic_*` calls and `asc_init` act on the same mode.

| Severity | When |
|---|---|
| warning | Some path, or every path, reaches the end of the kernel in atomic mode. Or a function whose caller is out of sight ends the mode on some paths only, or copies in it and never ends it. |
| skipped | A function whose caller is out of sight only turns the mode on, or the reset has a guard that may pick the last trip of a loop or that is repeated but cannot be followed, or only an argument other than the default leads past it and the kernel's calls of that function cannot be followed, or a call that cannot be resolved may lead to a reset, or too many guards bear on it. |

Behind something [unresolved](../adding-a-rule.md#what-is-unresolved), such as one of several
overloads, a finding is a warning at most. If that may make the code right, it is listed as skipped.

## Limits

Only the mode at the end is judged. A reset that comes too late for some copy is not reported.

## Bad

```cpp
__global__ __aicore__ void accumulate(GM_ADDR y, uint32_t tail)
{
    AscendC::SetAtomicAdd<float>();
    AscendC::DataCopy(yGm, sums, 64);
    if (tail == 0) {
        return;
    }
    AscendC::DataCopy(yGm[64], sums[64], 64);
    AscendC::SetAtomicNone();
}
```

## Good

```cpp
__global__ __aicore__ void accumulate(GM_ADDR y, uint32_t tail)
{
    AscendC::SetAtomicAdd<float>();
    AscendC::DataCopy(yGm, sums, 64);
    if (tail != 0) {
        AscendC::DataCopy(yGm[64], sums[64], 64);
    }
    AscendC::SetAtomicNone();
}
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.flow.atomics import LeftAtomic, left_atomic
from ascendlint.flow.detours import turn_notes
from ascendlint.flow.omissions import any_word
from ascendlint.flow.resources import ATOMIC_MODES, ATOMIC_RESETS, resource_roots
from ascendlint.flow.roots import Root
from ascendlint.project import Operator
from ascendlint.project.sdk_classes import C_GLOBAL_WRITES, GLOBAL_COPIES
from ascendlint.syntax.declarations import Function

RULE = Rule("atomic-not-reset")

MAX_RESETS = 3


def check(operator: Operator) -> Iterator[Finding | Skip]:
    roots = [root for _, root in resource_roots(operator, "|".join(ATOMIC_MODES))]
    called = {each for root in roots if isinstance(root, Root) for each in _setting_mode(root)}
    for root in roots:
        if isinstance(root, Skip):
            yield root
            continue
        for found in left_atomic(root):
            if not found.resets and not root.is_entry and found.call.site.root in called:
                continue  # it is judged with its caller, in another kernel file
            if not found.is_sure:
                yield found.call.site.unchecked("the guards of its resets cannot be followed")
            elif root.is_entry or found.resets or _is_used(root, found):
                yield _finding(root, found)
            else:
                yield found.call.site.unchecked("a caller that is out of sight may end the mode")


def _setting_mode(root: Root) -> Iterator[Function]:
    """The functions that a root calls on its ways to an atomic mode."""
    for call in root.trace.calls:
        if call.name in ATOMIC_MODES:
            yield from (site.body.function for site in call.site.chain[1:])


def _is_used(root: Root, found: LeftAtomic) -> bool:
    """A function that makes the atomic copy itself is more than a switch for its caller."""
    copies = (call for call in root.trace.calls if call.name in (*GLOBAL_COPIES, *C_GLOBAL_WRITES))
    return any(root.trace.leads_to(found.call, copy) for copy in copies)


def _finding(root: Root, found: LeftAtomic) -> Finding:
    site = found.call.site
    body, extent = site.chain[0].body, "on some paths " if found.resets else ""
    resets = list(dict.fromkeys(reset.site.place for reset in found.resets))
    return RULE.finding(
        Severity.WARNING,
        site.place,
        f"{extent}the mode of `{found.call.name}` is never ended, "
        "so later writes to global memory are atomic too",
        notes=[
            *turn_notes(found.detours),
            *(Note(place, "other paths end the mode here") for place in resets[:MAX_RESETS]),
            *found.call.site.callers,
            Note(
                body.place_of(body.block.end - 1, body.block.end),
                f"`{body.function.name}` ends in atomic mode",
            ),
        ],
        help="call `SetAtomicNone()` or `DisableDmaAtomic()` after the last atomic copy",
        symbol=site.symbol(found.call.name),
        unresolved=[
            *root.guesses.steering([found.call, *found.resets]),
            *root.guesses.deciding(found.detours),
            *root.omissions.bearing_on(
                found.call, any_word(ATOMIC_RESETS), later=True, is_own_duty=bool(resets)
            ),
        ],
    )
