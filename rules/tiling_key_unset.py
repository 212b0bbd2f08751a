"""A tiling function can succeed without setting a key, although its other paths set one.

The launch then uses whatever key the context holds, presumably 0. If the kernel is not built for
key 0 the launch fails, and if it is, the code for key 0 runs whether or not it was meant.

| Severity | When |
|---|---|
| warning | The kernel is not built for key 0, or no selection of its template keys packs to 0. |
| warning | The same, and the host, which is all in sight, sets no key on any path. |
| info | The kernel is built for key 0, or its keys are out of sight. |
| silent | Its template keys may include key 0. |
| silent | The path returns a failure, logs an error, or needs a type or chip not in the `OpDef`. |
| silent | The path hands the context to code that is out of sight, which may set the key. |
| silent | The kernel tests no key. |

Paths are followed as for `tiling-key-unhandled`, and a note says what was not resolved.

## Limits

In a large host, a function that has nothing to do with the key is not read, so a case that it turns
down may still be reported. A tiling function with too many paths to follow is listed as skipped.

## Bad

```cpp
// scale/op_host/scale.cpp
ge::graphStatus Tile(gert::TilingContext *context)
{
    if (context->GetInputShape(0)->GetStorageShape().GetDim(0) > 4096) {
        return ge::GRAPH_SUCCESS;
    }
    context->SetTilingKey(1);
    return ge::GRAPH_SUCCESS;
}
```

```cpp
// scale/op_kernel/scale.cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(2)) {
        Scale<float>(x, y, tiling);
    }
}
```

## Good

```cpp
// scale/op_host/scale.cpp
ge::graphStatus Tile(gert::TilingContext *context)
{
    if (context->GetInputShape(0)->GetStorageShape().GetDim(0) > 4096) {
        context->SetTilingKey(2);
        return ge::GRAPH_SUCCESS;
    }
    context->SetTilingKey(1);
    return ge::GRAPH_SUCCESS;
}
```

```cpp
// scale/op_kernel/scale.cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(2)) {
        Scale<float>(x, y, tiling);
    }
}
```
"""

from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.keys.built import DEFAULT_KEY, KEY_TESTS
from ascendlint.keys.contract import Kernel, entry_files, kernels
from ascendlint.keys.host_keys import KeylessPath, given_up, keyless_paths, keyless_tilers
from ascendlint.keys.template_keys import DECLARE
from ascendlint.project import Operator
from ascendlint.rules._keys import listed

RULE = Rule("tiling-key-unset", compares_sides=True)

_FAILS = f"no kernel is built for key {DEFAULT_KEY}, so the launch fails"


def check(operator: Operator) -> Iterator[Finding | Skip]:
    keyed = operator.roots_mentioning("|".join((*KEY_TESTS, DECLARE)))
    for paths in entry_files(operator):
        if not set(paths).isdisjoint(keyed) and (group := list(kernels(operator, paths))):
            yield from _check_host(operator, group)


def _check_host(operator: Operator, group: list[Kernel]) -> Iterator[Finding | Skip]:
    kernel, fails = group[0].path, all(each.lacks(DEFAULT_KEY) for each in group)
    if not fails and all(each.has_templates for each in group):
        return
    is_suspect = bool(keyless_paths(operator, kernel))
    yield from given_up(operator, kernel, thorough=is_suspect)
    if is_suspect:
        paths = keyless_paths(operator, kernel, thorough=True)
        surest_last = sorted(paths, key=lambda each: -each.route.gravity)
        found = {each.exit: each for each in surest_last}
        yield from (_on_path(path, group, fails) for path in found.values())
    for tiler in keyless_tilers(operator, kernel) if fails else ():
        yield RULE.finding(
            Severity.WARNING,
            operator.unit(tiler.path, None).place(tiler),
            f"`{tiler.name}` never sets a tiling key, and {_FAILS}",
            notes=list(map(_built, group)),
            help="call `SetTilingKey` with one of the kernel's keys",
            symbol=tiler.name,
        )


def _on_path(path: KeylessPath, group: list[Kernel], fails: bool) -> Finding:
    notes = [Note(path.turn, "the path parts from the others here")] if path.turn else []
    notes.append(Note(path.setter, "other paths set a key here"))
    fate = _FAILS if fails else f"then relies on key {DEFAULT_KEY}"
    return RULE.finding(
        Severity.WARNING if fails else Severity.INFO,
        path.exit,
        f"`{path.function}` can succeed here with no tiling key set, and {fate}",
        notes=[*notes, *map(_built, group if fails else ())],
        help="call `SetTilingKey` on this path too, or return `GRAPH_FAILED`",
        symbol=path.function,
        unresolved=path.route.unresolved,
    )


def _built(kernel: Kernel) -> Note:
    if built := kernel.built:
        return Note(kernel.entry, f"this kernel is built only for {listed(built)}")
    return Note(kernel.entry, f"no selection of this kernel packs to key {DEFAULT_KEY}")
