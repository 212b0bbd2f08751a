"""The host can set a tiling key for which the kernel has no code.

The build compiles a kernel once for each key that a `TILING_KEY_IS` names, or for key 0 alone if
there is none. A launch with any other key fails with `BinaryGetFunctionByEntry failed`. A kernel
may also declare its keys with bare `TILING_KEY_IS(n);` statements and choose code with
`#if TILING_KEY_VAR == n`. A declared key with no arm is built and launched, and computes nothing.

| Severity | When |
|---|---|
| error | A successful host path names a key that no kernel file of the operator builds. |
| error | The `#if` arms test an undefined name in place of `TILING_KEY_VAR`. |
| warning | The key is a sum, and one of its terms leads to no built key at all. |
| warning | The key is a sum, and the kernel is built for all the host's other keys. |
| warning | The kernel names no key, and the host sets one other than 0. |
| warning | A declared key has no arm. |
| silent | Any other sum: its terms are each built, and may exclude each other. |
| silent | The key is unknown, or is the 0 or -1 left over when no case of a list matched. |
| silent | The path logs an error, or needs a type, input or chip that is not in the `OpDef`. |

The host's keys are followed through constants, enums, locals, members, tiling fields, ternaries,
sums, `switch`, constant tables, helpers and their parameters, and each registered class's
`GetTilingKey`. Tests of the same quantity are taken to agree.

## Limits

A key that comes from a shape, a lambda, a template argument or a function out of sight is
unknown, and gives no finding. In a large host, functions that only check the input are not read.
A key counts as built if any chip or data type builds it, except that the host files of the
register-based chips (`arch35`) are held against their own kernel file. Template keys are left to
`tiling-key-template`. A tiling function with too many paths to follow is listed as skipped.

## Bad

```cpp
// scale/op_host/scale.cpp
ge::graphStatus Tile(gert::TilingContext *context)
{
    context->SetTilingKey(IsHalf(context) ? 1 : 2);
    return ge::GRAPH_SUCCESS;
}
```

```cpp
// scale/op_kernel/scale.cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    }
}
```

## Good

```cpp
// scale/op_host/scale.cpp
ge::graphStatus Tile(gert::TilingContext *context)
{
    context->SetTilingKey(IsHalf(context) ? 1 : 2);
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
from ascendlint.keys.arms import armless, key_arms, misnamed_arm
from ascendlint.keys.built import KEY_TESTS, KEY_VARIABLE, Keys, KeyUse
from ascendlint.keys.contract import Kernel, Unbuilt, entry_files, kernels, unbuilt_keys
from ascendlint.keys.host_keys import Certainty, given_up, host_keys
from ascendlint.project import Operator
from ascendlint.rules._keys import MAX_LISTED, listed
from ascendlint.source import Place

RULE = Rule("tiling-key-unhandled", compares_sides=True)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    keyed = operator.roots_mentioning("|".join(KEY_TESTS))
    for paths in entry_files(operator):
        if keyed or not operator.roots_mentioning("ASCENDC_TPL_"):
            yield from _unbuilt(operator, paths)
        for kernel in kernels(operator, [path for path in paths if path in keyed]):
            yield from (skip for keys in kernel.units for skip in keys.unread)
            found = (each for keys in kernel.units for each in _without_arm(operator, keys))
            yield from {each.symbol: each for each in found}.values()


def _unbuilt(operator: Operator, paths: list[str]) -> Iterator[Finding | Skip]:
    is_suspect = any(each.key.certainty for each in unbuilt_keys(operator, paths, thorough=False))
    yield from given_up(operator, paths[0], thorough=is_suspect)
    if not is_suspect:
        return
    by_place: dict[tuple[Place, Severity], list[Unbuilt]] = {}
    for each in unbuilt_keys(operator, paths, thorough=True):
        if severity := _severity(each):
            by_place.setdefault((each.place, severity), []).append(each)
    reported: set[int] = set()
    for (place, severity), group in sorted(by_place.items(), key=lambda item: -item[0][1]):
        keys = {each.key.key or 0 for each in group}
        if severity is Severity.ERROR or not keys <= reported:
            yield _finding(severity, place, group[0], keys)
        reported |= keys


def _severity(found: Unbuilt) -> Severity | None:
    if found.key.certainty is Certainty.POSSIBLE:
        return None
    if not any(keys.uses for keys in found.kernel.units):
        return Severity.WARNING
    if found.key.certainty is Certainty.SUMMED:
        return Severity.WARNING if found.is_new_choice or found.is_only_gap else None
    has_every_header = not any(keys.unit.preprocessed.missing for keys in found.kernel.units)
    return Severity.ERROR if has_every_header else Severity.WARNING


def _finding(severity: Severity, place: Place, first: Unbuilt, keys: set[int]) -> Finding:
    kernel, key = first.kernel, first.key
    notes = [Note(each, f"a term of key {key.key}") for each in key.origins if key.origins[1:]]
    notes = [note for note in notes if note.place != place][-MAX_LISTED:]
    if (key.place.path, key.place.line) != (place.path, place.line):
        notes.append(Note(key.place, "the key is set here"))
    notes.append(Note(kernel.entry, f"this kernel is built only for {listed(kernel.built or ())}"))
    help = f"add a `TILING_KEY_IS({min(keys)})` branch, or turn such input down in the host"
    if misread := next(_misread_tests(kernel, keys), None):
        notes.append(Note(misread.place, f"the build does not read `{misread.argument}` as meant"))
        help = "write the key of that test as a plain decimal number"
    return RULE.finding(
        severity,
        place,
        f"the host can set {listed(keys)}, which no kernel is built for, so the launch fails",
        notes=notes,
        help=help,
        symbol=f"unbuilt:{min(keys)}",
    )


def _misread_tests(kernel: Kernel, wanted: set[int]) -> Iterator[KeyUse]:
    for keys in kernel.units:
        yield from (u for u in keys.uses if not u.is_plain and keys.compared_with(u) in wanted)


def _without_arm(operator: Operator, keys: Keys) -> Iterator[Finding]:
    if misnamed := misnamed_arm(keys):
        arm, name, idle = misnamed
        yield RULE.finding(
            Severity.ERROR,
            arm.place,
            f"`{name}` is not defined, so `#if` takes it for 0 and this arm misses its key",
            notes=[Note(use.place, f"key {use.key} is declared here") for use in idle[:MAX_LISTED]],
            help=f"test `{KEY_VARIABLE}`",
            symbol=f"undefined:{name}",
        )
    else:
        yield from (_armless(operator, keys, use) for use in armless(keys))


def _armless(operator: Operator, keys: Keys, use: KeyUse) -> Finding:
    setters = [each for each in host_keys(operator, keys.unit.root) if each.key == use.key]
    notes = [Note(each.place, "the host sets it here") for each in setters[:1]]
    return RULE.finding(
        Severity.WARNING,
        use.place,
        f"key {use.key} is declared, but no `#if` arm is for it, so its kernel computes nothing",
        notes=[*notes, Note(key_arms(keys)[0].place, "the arms start here")],
        help=f"add `#elif {KEY_VARIABLE} == {use.key}`, even if it has nothing to do",
        symbol=f"armless:{use.key}",
    )
