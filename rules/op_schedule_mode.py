"""The kernel synchronises across cores, and the host never sets schedule mode 1.

By default the runtime starts a kernel on each core as soon as that core is free. With several
streams, two kernels can each get a part of the cores that they need. If both then wait for all
their cores, neither ever finishes. `SetScheduleMode(1)`, the batch mode, starts a kernel only when
all its cores are free.

The calls that wait for all cores are `SyncAll`, and `CrossCoreSetFlag` in mode 0. Modes 1, 2 and 4
stay within one AI Core.

| Severity | When |
|---|---|
| warning | The entry can reach such a call on one of the operator's chips, and the host has no `SetScheduleMode`, or only passes it 0. It is reported once for each operator, with notes at the other calls. |
| silent | The call is in code that is never called or that the chip does not compile. The entry has `__schedmode__(1)`. The host always asks for one core. |

One `SetScheduleMode` that may pass 1 is enough. The rule does not check that it runs for every
tiling key and every chip that synchronises. An operator whose tiling function is out of sight,
or whose host has a `...` in it, is listed as skipped.

## Bad

```cpp
// op_host/total.cpp
static ge::graphStatus Tiling(gert::TilingContext *context)
{
    context->SetBlockDim(8);
    return ge::GRAPH_SUCCESS;
}

class Total : public OpDef {
public:
    explicit Total(const char *name) : OpDef(name)
    {
        this->Input("x");
        this->Output("y");
        this->AICore().SetTiling(Tiling);
    }
};
OP_ADD(Total);
```

```cpp
// op_kernel/total.cpp
__global__ __aicore__ void total(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    SumOwnPart(x, workspace);
    AscendC::SyncAll();
    SumParts(workspace, y);
}
```

## Good

```cpp
// op_host/total.cpp
static ge::graphStatus Tiling(gert::TilingContext *context)
{
    context->SetBlockDim(8);
    context->SetScheduleMode(1);
    return ge::GRAPH_SUCCESS;
}

class Total : public OpDef {
public:
    explicit Total(const char *name) : OpDef(name)
    {
        this->Input("x");
        this->Output("y");
        this->AICore().SetTiling(Tiling);
    }
};
OP_ADD(Total);
```

```cpp
// op_kernel/total.cpp
__global__ __aicore__ void total(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    SumOwnPart(x, workspace);
    AscendC::SyncAll();
    SumParts(workspace, y);
}
```
"""  # noqa: E501

import re
from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.opdef.entries import entries_of
from ascendlint.opdef.host_roles import HostRoles
from ascendlint.opdef.launch_settings import LaunchSettings
from ascendlint.opdef.reach import SdkCall, sdk_calls
from ascendlint.project import Operator
from ascendlint.project.kernel_builds import KernelBuild
from ascendlint.source import Place

RULE = Rule("op-schedule-mode")

_SYNCS = ("SyncAll", "CrossCoreSetFlag")
_BATCH_QUALIFIER = re.compile(r"__schedmode__\s*\((?!\s*0\s*\))")
_MAX_OTHER_CALLS = 8


def check(operator: Operator) -> Iterator[Finding | Skip]:
    kernels = operator.roots_mentioning("|".join(_SYNCS)) if operator.definitions else []
    builds = [build for build in operator.kernel_builds if build.path in kernels] if kernels else []
    roles = HostRoles(operator)
    for definition in dict.fromkeys(build.definition for build in builds):
        host = LaunchSettings(operator, definition, roles)
        if host.may_set_batch_mode:
            continue
        own = [build for build in builds if build.definition is definition]
        found = list(_syncs(operator, own))
        calls = [each for each in found if isinstance(each, SdkCall)]
        if not calls:
            yield from (each for each in found if isinstance(each, Skip))
        elif not host.tiling_place or host.is_abridged:
            reason = "the schedule mode is not checked: the tiling function is not all in sight"
            yield Skip(calls[0].place.path, calls[0].place.line, reason)
        elif not host.uses_one_core:
            yield _finding(own, calls, host.tiling_place, host.mode_places)


def _syncs(operator: Operator, all_builds: list[KernelBuild]) -> Iterator[SdkCall | Skip]:
    for path in dict.fromkeys(build.path for build in all_builds):
        builds = [build for build in all_builds if build.path == path]
        chips = [build.config.chip for build in builds if build.config.chip]
        for unit in operator.variants(path, chips or None):
            entries = [
                entry
                for entry in dict.fromkeys(e for build in builds for e in entries_of(build, unit))
                if not _BATCH_QUALIFIER.search(unit.expand(entry.head, entry.path, entry.start))
            ]
            for found in sdk_calls(unit, entries, _SYNCS):
                if isinstance(found, Skip) or _waits_for_all(found):
                    yield found


def _waits_for_all(found: SdkCall) -> bool:
    return found.receiver is None and (
        found.call.name == "SyncAll" or found.template_argument(0) == 0
    )


def _finding(
    builds: list[KernelBuild], calls: list[SdkCall], tiling: Place, settings: list[Place]
) -> Finding:
    definition, first = builds[0].definition, calls[0]
    others = sorted({call.place for call in calls} - {first.place})[:_MAX_OTHER_CALLS]
    host = [Note(place, "this sets mode 0") for place in settings]
    return RULE.finding(
        Severity.WARNING,
        first.place,
        f"`{first.call.name}` makes the cores wait for each other, but `{definition.type}` does "
        "not set schedule mode 1, so it can deadlock when several streams run",
        notes=[
            *(host or [Note(tiling, "this tiling never calls `SetScheduleMode`")]),
            *first.trail,
            *(Note(place, "the cores wait for each other here too") for place in others),
        ],
        help="call `context->SetScheduleMode(1)` in the tiling function",
        symbol=definition.type,
        unresolved=[*first.way.unresolved, *(each for b in builds for each in b.unresolved)],
    )
