"""A kernel can reach an API that one of its chips lacks.

The SDK declares most APIs for every chip. Where a chip lacks one, the call either does not compile,
or compiles to nothing: on 310P, `DataCopyPad` copies no data, and only a CPU debug build says so.

| API | Chips that lack it |
|---|---|
| `DataCopyPad` | 310P, 910 |
| `CrossCoreSetFlag`, `CrossCoreWaitFlag` | 310P, 310B, 910 |
| Matmul's `Iterate`, `IterateAll`, `GetTensorC` | 910 |
| Matmul's `IterateBatch` | 310B, 910 |
| Matmul's `IterateNBatch` | 310P, 310B, 910, Kirin |
| Matmul's `WaitIterateAll`, `WaitIterateBatch`, `GetBatchTensorC`, `AsyncGetTensorC`, `WaitGetTensorC` | 310P, 310B, 910 |
| Matmul's `SetWorkspace` and `GetTensorC<false>` | 310P, 310B, 910; there they work as if synchronous |
| `Conv3DBackpropInput`, `Conv3DBackpropFilter` | 950, 310P, 310B, 910 |

Here 910 is `ascend910`, the first Atlas training chip. The chips come from `--soc`, or else from
the operator's `AddConfig` calls, or else from a CMake file that fixes them. With none of these,
nothing is reported. Where CMake names several chips and an operator's `AddConfig` calls are out of
sight, a call is listed as skipped.

| Severity | When |
|---|---|
| error | The entry that is built for the chip leads to the call, with no undecided branch on the way. |
| warning | The way depends on a tiling key or another run-time value, or on a method that is known only by its name. Or the call works although it is not supported. Or `--soc` names a chip that the operator does not list, or CMake leaves out one that it lists. |
| info | The operator has other chips too, and may well keep this one off the path: its host asks which chip it is on, or the path depends on a data type or an `#if` that the build decides. |
| silent | The chip's `#if` arms, constant conditions or kernel file leave the call out; so do `ASCEND_IS_AIC` and `ASCEND_IS_AIV` on a chip without separate cores. Nothing calls or instantiates it. The operator has its own function of that name. |

Each API is reported once for each kernel file, at the call that is most surely reached.

## Bad

```cpp
// op_host/trim.cpp
class Trim : public OpDef {
public:
    explicit Trim(const char *name) : OpDef(name)
    {
        this->AICore().AddConfig("ascend910b").AddConfig("ascend310p");
    }
};
OP_ADD(Trim);
```

```cpp
// op_kernel/trim.cpp
__global__ __aicore__ void trim(GM_ADDR workspace, GM_ADDR tiling)
{
    AscendC::DataCopyPad(output, block, exactBytes);
}
```

## Good

```cpp
// op_host/trim.cpp
class Trim : public OpDef {
public:
    explicit Trim(const char *name) : OpDef(name)
    {
        this->AICore().AddConfig("ascend910b").AddConfig("ascend310p");
    }
};
OP_ADD(Trim);
```

```cpp
// op_kernel/trim.cpp
__global__ __aicore__ void trim(GM_ADDR workspace, GM_ADDR tiling)
{
#if __CCE_AICORE__ == 200
    AscendC::DataCopy(output, block, alignedCount);
#else
    AscendC::DataCopyPad(output, block, exactBytes);
#endif
}
```
"""  # noqa: E501

import os
from collections.abc import Callable, Iterator
from functools import cache

import msgspec

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.opdef.entries import entries_of
from ascendlint.opdef.launch_settings import tells_chips_apart
from ascendlint.opdef.reach import Choice, SdkCall, sdk_calls
from ascendlint.project import Operator
from ascendlint.project.chips import Chip, chip_named
from ascendlint.project.kernel_builds import KernelBuild
from ascendlint.project.kernel_chips import cmake_setting
from ascendlint.project.places import is_header, side_folder
from ascendlint.project.unit import Unit
from ascendlint.rules._matmul import ALL_WAITS
from ascendlint.source import Place
from ascendlint.syntax.declarations import Function

RULE = Rule("api-unsupported-chip")


class _Api(msgspec.Struct, frozen=True):
    names: tuple[str, ...]
    lacking: tuple[str, ...]
    classes: tuple[str, ...] = ()  # none: they are free functions
    works: bool = False  # all the same
    only_async: bool = False


_MATMUL = ("Matmul", "MatmulImpl", "MatmulClient")
_CONV = ("Conv3DBackpropInput", "Conv3DBackpropFilter")
_NO_MIX = ("ascend310p", "ascend310b", "ascend910")
_APIS = (
    _Api(("DataCopyPad",), ("ascend310p", "ascend910")),
    _Api(("CrossCoreSetFlag", "CrossCoreWaitFlag"), _NO_MIX),
    _Api(("Iterate", "IterateAll", "GetTensorC"), ("ascend910",), _MATMUL),
    _Api(("IterateBatch",), ("ascend310b", "ascend910"), _MATMUL),
    _Api(("IterateNBatch",), (*_NO_MIX, "kirinx90", "kirin9030"), _MATMUL),
    _Api((*ALL_WAITS, "GetBatchTensorC", "AsyncGetTensorC"), _NO_MIX, _MATMUL),
    _Api(("SetWorkspace",), _NO_MIX, _MATMUL, works=True),
    _Api(("GetTensorC",), _NO_MIX, _MATMUL, works=True, only_async=True),
    _Api(("Init", "Iterate", "GetTensorC"), (*_NO_MIX, "ascend950"), _CONV),
)


# Operators carry copies of these classes, made by a macro in a namespace of their own.
_OWN_CONV = r"\(\s*Conv3DBackprop(?:Input|Filter)\s*,|Backprop::Conv3DBackprop"


def check(operator: Operator) -> Iterator[Finding | Skip]:
    found: dict[tuple[str, str], list[_Use]] = {}
    mentioning = cache(operator.roots_mentioning)
    for path, chip, build in _kernels(operator):
        apis = [a for a in _APIS if chip.socs[0] in a.lacking and _may_use(mentioning, path, a)]
        if not apis:
            continue
        unit = operator.unit(path, chip)
        roots = entries_of(build, unit) if build else _loose_roots(unit)
        is_built = _is_listed(build) if build else all(root.is_entry for root in roots)
        for call in sdk_calls(unit, roots, {name for api in apis for name in api.names}):
            if isinstance(call, Skip):
                yield call
                continue
            if api := next((each for each in apis if _is(call, each)), None):
                severity = Severity.WARNING
                if call.way.choice and _may_avoid(operator, build, call.way.choice):
                    severity = Severity.INFO
                elif is_built and not api.works:
                    severity = Severity.ERROR
                unbuilt = tuple(_unless_built(operator, unit, build, call.place))
                use = _Use(call, api, chip, build, severity, unbuilt)
                found.setdefault((path, use.name), []).append(use)
    yield from map(_finding, found.values())


def _may_use(mentioning: Callable[[str], list[str]], path: str, api: _Api) -> bool:
    if api.classes != _CONV:
        return path in mentioning("|".join(api.names))
    return path in mentioning("|".join(_CONV)) and path not in mentioning(_OWN_CONV)


def _is_listed(build: KernelBuild) -> bool:
    return bool(build.config.place or not build.definition.configs)


def _unless_built(
    operator: Operator, unit: Unit, build: KernelBuild | None, call: Place
) -> Iterator[Unresolved]:
    """A registered kernel is built only for a chip that both its `OpDef` and CMake name."""
    setting = None if operator.project.options.chips else cmake_setting(operator, unit.root)
    if not setting:
        return
    chips = set(map(chip_named, setting.names))
    if build and build.config.place:
        if not setting.is_default and unit.chip not in chips:
            source, names = os.path.basename(setting.path), ", ".join(setting.names)
            yield Unresolved(build.config.place, f"{source} builds only for {names}")
    elif len(chips) > 1 and (build or side_folder(unit.root)):
        reason = "CMake names several chips, and no `AddConfig` in sight chooses among them"
        yield Unresolved(call, reason, hides_code=True)


def _may_avoid(operator: Operator, build: KernelBuild | None, choice: Choice) -> bool:
    """Whether a path may be there for another chip alone."""
    if build and len(set(build.definition.chips)) == 1 and build.config.place:
        return False
    return choice is Choice.BUILD or (build is not None and tells_chips_apart(operator))


class _Use(msgspec.Struct, frozen=True):
    found: SdkCall
    api: _Api
    chip: Chip
    build: KernelBuild | None
    severity: Severity
    unbuilt: tuple[Unresolved, ...]

    @property
    def unresolved(self) -> tuple[Unresolved, ...]:
        return (
            *self.unbuilt,
            *self.found.way.unresolved,
            *(self.build.unresolved if self.build else ()),
        )

    @property
    def name(self) -> str:
        if self.api.classes == _CONV and self.found.receiver:
            return self.found.receiver[0].name
        return self.found.call.name + "<false>" * self.api.only_async


def _kernels(operator: Operator) -> Iterator[tuple[str, Chip, KernelBuild | None]]:
    for build in operator.kernel_builds:
        if build.config.chip:
            yield build.path, build.config.chip, build
        elif not build.config.place and operator.kernel_chips(build.path).is_named:
            yield from ((build.path, chip, build) for chip in operator.chips_of(build.path))
    for root in () if operator.definitions else operator.roots:
        if operator.kernel_chips(root).is_named:
            yield from ((root, chip, None) for chip in operator.chips_of(root))


def _loose_roots(unit: Unit) -> list[Function]:
    """The entries. In a snippet, which has none, the root file's code that nothing calls."""
    if entries := [function for function in unit.functions if function.is_entry]:
        return entries
    if is_header(unit.root) and not unit.project.options.chips:
        return []  # CMake compiles it only for a kernel that includes it
    called = {word for f in unit.functions for word in unit.words(f) - {f.name}}
    return [f for f in unit.functions if f.path == unit.root and f.name not in called]


def _is(found: SdkCall, api: _Api) -> bool:
    if found.call.name not in api.names or (api.only_async and found.template_argument(0) != 0):
        return False
    if found.receiver is None:
        return not api.classes
    if not found.receiver and found.function.is_fragment:  # a snippet need not declare it
        return found.call.name in ALL_WAITS
    return any(type.name in api.classes and not type.definition for type in found.receiver)


def _gravity(use: _Use) -> tuple[bool, Severity, int]:
    severity = min(use.severity, Severity.WARNING) if use.unresolved else use.severity
    return not any(each.hides_code for each in use.unresolved), severity, -use.found.way.choice


def _finding(uses: list[_Use]) -> Finding:
    use = max(uses, key=_gravity)
    here = {each.chip: each.build for each in uses if each.found.place == use.found.place}
    chips = " or ".join(chip.socs[0] for chip in here)
    outcome = "will not compile or will do nothing there"
    if use.api.works:
        outcome = "has no asynchronous effect there"
    elif use.found.way.unresolved:
        chooser = "build" if use.found.way.choice is Choice.BUILD else "host"
        outcome += f", if the {chooser} chooses this path"
    configs = [
        Note(build.config.place, f"the kernel is built for {chip.socs[0]} here")
        for chip, build in here.items()
        if build and build.config.place
    ]
    return RULE.finding(
        use.severity,
        use.found.place,
        f"`{use.name}` is not supported on {chips}: it {outcome}",
        notes=[*configs, *use.found.trail],
        help=f"give the chip other code under `#if __NPU_ARCH__ == {use.chip.npu_arch}`, "
        "or do not build for it",
        symbol=use.name,
        unresolved=use.unresolved,
    )
