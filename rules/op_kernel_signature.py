"""A kernel's entry does not have the name or the parameters that its `OpDef` implies.

The build generates a wrapper that calls the entry by name, with one address for each input, one
for each output, then the workspace and then the tiling data. Optional and dynamic inputs count as
one each. `OutputShapeDependOnCompute` adds one address before the workspace, for all such outputs
together. A chip's configuration may add inputs and outputs of its own.

The kernel's file and its entry are both named after the operator's type, in snake case:
`AddCustom` gives `add_custom`, and `Conv3DV2` gives `conv3_dv2`. `ExtendCfgInfo` overrides them
for one `AddConfig`, with `opFile.value` and `opInterface.value`.

| Severity | When |
|---|---|
| error | The kernel's file has entries, but none with the name. The entry has too few or too many parameters. `GET_TILING_DATA` reads another parameter than the last. |
| warning | One of those, in a file that is only taken to be the kernel because there is no other, or under an `#if` that the build decides. The entries are in headers, and one that may have the right name is out of sight. The last two parameters are named as tiling data and workspace, in that order, and their use is out of sight. |
| info | One of those, but the operator's own host code launches the entry directly, so the `OpDef` may be in no build. |
| silent | The kernel is in another operator's folder, or is a namesake of one that lies in `op_kernel` itself. Parameters have odd names, but are used rightly. |

An `OpDef` that declares its inputs through a loop, a helper, a macro or a base class is listed as
skipped. So is an entry that is out of sight, or whose parameters come from a macro that is. Where two
files define one operator, a finding is a warning for the nearer one and a skip for the other.

## Bad

```cpp
// op_host/negate.cpp
class Negate : public OpDef {
public:
    explicit Negate(const char *name) : OpDef(name)
    {
        this->Input("x");
        this->Output("y");
    }
};
OP_ADD(Negate);
```

```cpp
// op_kernel/negate.cpp
__global__ __aicore__ void negate(GM_ADDR x, GM_ADDR y, GM_ADDR tiling, GM_ADDR workspace)
{
    GET_TILING_DATA(data, tiling);
}
```

## Good

```cpp
// op_host/negate.cpp
class Negate : public OpDef {
public:
    explicit Negate(const char *name) : OpDef(name)
    {
        this->Input("x");
        this->Output("y");
    }
};
OP_ADD(Negate);
```

```cpp
// op_kernel/negate.cpp
__global__ __aicore__ void negate(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
}
```
"""  # noqa: E501

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.opdef.entries import (
    entries_named,
    entries_of,
    open_conditions,
    parameters_of,
    tiling_reads,
)
from ascendlint.phrases import counted
from ascendlint.project import Operator
from ascendlint.project.kernel_builds import KernelBuild
from ascendlint.project.unit import Unit
from ascendlint.project.unpaired import unseen_entry
from ascendlint.source import Place
from ascendlint.syntax.declarations import Function

RULE = Rule("op-kernel-signature", compares_sides=True)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    found: dict[object, Finding | Skip] = {}
    for build in operator.kernel_builds:
        chip = build.config.chip
        if chip or not build.config.place:
            for unit in operator.variants(build.path, [chip] if chip else None):
                for each in _check(build, unit):
                    if isinstance(each, Skip):
                        found.setdefault(each, each)
                    elif (key := (each.place, each.symbol)) not in found:
                        launch = _launch_by_host(operator, build.path, entries_of(build, unit))
                        found[key] = _if_registered(each, launch) if launch else each
    yield from found.values()


def _launch_by_host(operator: Operator, kernel: str, entries: list[Function]) -> Place | None:
    """A launch beside the kernel says nothing: registered kernels often keep one for tests."""
    names = {entry.name for entry in entries}
    places = (launch.place for launch in operator.launches(kernel) if launch.entry in names)
    return next((place for place in places if operator.is_host_only(place.path)), None)


def _if_registered(finding: Finding, launch: Place) -> Finding:
    return replace(
        finding,
        severity=Severity.INFO,
        message=f"if it is built as a registered operator, {finding.message}",
        notes=(*finding.notes, Note(launch, "the host launches it directly, with no `OpDef`")),
    )


def _check(build: KernelBuild, unit: Unit) -> Iterator[Finding | Skip]:
    config, place = build.config, build.definition.place
    entries = entries_named(unit, config.entry) if config.entry else []
    if config.entry and not entries:
        yield from _misnamed(build, unit, config.entry)
    elif config.entry is None or config.inputs is None or config.outputs is None:
        reason = "the kernel's parameters are not checked: the `OpDef` is not all in sight"
        yield Skip.at(place, reason)
    else:
        shapes = ["output shapes"] * build.definition.computes_shapes
        passed = [*config.inputs, *config.outputs, *shapes, "workspace", "tiling"]
        found = {entry: list(_parameters(build, unit, entry, passed)) for entry in entries}
        # Beside an overload that fits, the build does not call the others.
        fitting = {unit.conditions_of(entry) for entry in entries if not found[entry]}
        for entry in (each for each in entries if unit.conditions_of(each) not in fitting):
            yield from found[entry]


def _misnamed(build: KernelBuild, unit: Unit, name: str) -> Iterator[Finding | Skip]:
    others = [function for function in unit.functions if function.is_entry]
    preprocessed = unit.preprocessed
    if (
        not others
        or preprocessed.may_define(name)
        or any(preprocessed.may_define(f.name) for f in others)
    ):
        yield unseen_entry(build.path)
        return
    entry = min(others, key=lambda function: function.path != build.path)
    yield _finding(
        build,
        unit.place(entry),
        f"the build calls `{name}`, but the entry is named `{entry.name}`, so it will fail",
        help=f'rename it to `{name}`, or set `ExtendCfgInfo("opInterface.value", "{entry.name}")`',
        symbol="name",
        unresolved=[
            Unresolved(unit.place(entry), f"`{name}` may be in `{header}`, which is out of sight")
            for header in preprocessed.missing
            if entry.path != build.path
        ],
    )


def _parameters(
    build: KernelBuild, unit: Unit, entry: Function, passed: list[str]
) -> Iterator[Finding | Skip]:
    parameters = parameters_of(unit, entry)
    if parameters is None:
        place = unit.place(entry)
        yield Skip.at(place, "the parameters are not checked: some are left out")
        return
    guesses = open_conditions(unit, entry)
    required = sum(not parameter.has_default for parameter in parameters)
    help = f"give it these parameters, in this order: {', '.join(passed)}"
    if not required <= len(passed) <= len(parameters):
        message = (
            f"`{entry.name}` takes {counted(len(parameters), 'parameter')}, "
            f"but the build calls it with {len(passed)}, so it will fail"
        )
        yield _finding(
            build, unit.place(entry), message, help=help, symbol="count", unresolved=guesses
        )
        return
    names = [parameter.name for parameter in parameters[: len(passed)]]
    reads = tiling_reads(unit, entry, names)
    if reads and names[-1] not in reads:
        name, place = next(iter(reads.items()))
        receives = passed[names.index(name)]
        message = f"the tiling data is read from `{name}`, which receives `{receives}`"
        note = Note(place, "it is read here, but it comes in the last parameter")
        yield _finding(
            build, unit.place(entry), message, note, help=help, symbol="order", unresolved=guesses
        )
    elif not reads and "tiling" in names[-2].lower() and "workspace" in names[-1].lower():
        message = f"`{names[-2]}` receives the workspace, and `{names[-1]}` the tiling data"
        guesses.append(Unresolved(unit.place(entry), "only their names tell what they are for"))
        yield _finding(
            build, unit.place(entry), message, help=help, symbol="order", unresolved=guesses
        )


def _finding(
    build: KernelBuild,
    place: Place,
    message: str,
    *notes: Note,
    help: str,
    symbol: str,
    unresolved: Iterable[Unresolved] = (),
) -> Finding:
    definition = build.definition
    return RULE.finding(
        Severity.ERROR,
        place,
        message,
        notes=[*notes, Note(definition.place, f"`{definition.type}` is defined here")],
        help=help,
        symbol=f"{definition.type}: {symbol}",
        unresolved=[*unresolved, *build.unresolved],
    )
