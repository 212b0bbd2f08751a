"""The host can set a tiling key for which the kernel has no code.

The build compiles a kernel once for each key that a `TILING_KEY_IS` names, or for key 0 alone if
there is none. A launch with any other key fails with `BinaryGetFunctionByEntry failed`. A kernel
may also declare its keys with bare `TILING_KEY_IS(n);` statements and choose code with
`#if TILING_KEY_VAR == n`. A declared key with no arm is built and launched, and computes nothing.

With template keys, a number that the host passes to `SetTilingKey` must be one that a selection
of `ASCENDC_TPL_SEL` packs to.

| Severity | When |
|---|---|
| error | The host names a key that is not built, on a path whose every condition is understood. |
| error | The `#if` arms test an undefined name in place of `TILING_KEY_VAR`. |
| warning | Either of those, but something on the way is not resolved. A note says what. |
| warning | The key is a sum, and an input is seen to lead to it. |
| warning | The key is a sum, and one of its terms leads to no built key at all. |
| warning | The key is a sum, and the kernel is built for all the host's other keys. |
| warning | The kernel names no key, and the host sets one other than 0. |
| warning | A declared key has no arm. |
| skipped | The key is not known, and the kernel has keys to compare it with. |
| skipped | A test of the chip, a template argument or a type in a lambda is not understood. |
| skipped | The path needs one of several overloads, or a function whose call is not followed. |
| skipped | No input is found that passes all the tests on the path. |
| silent | Any other sum: its terms are each built, and may exclude each other. |
| silent | The key is the 0 or -1 left over when no case of a list matched. |
| silent | The path logs an error, or needs a type, input or chip that is not in the `OpDef`. |

The host's keys are followed through constants, enums, locals, members, tiling fields, ternaries,
sums, `switch`, constant tables, helpers and their parameters, and each registered class's
`GetTilingKey`. A key is held against the kernel files of the chips on which it can be set. A host
file in an `archNN` folder serves that folder's chips alone.

A test of a tensor's type, of a type's size, or of the chip (`GetSocVersion`, `GetCurNpuArch`,
`Short_SoC_version`) is decided for each chip and each column of types in the `OpDef`. A test of
shapes and attributes is understood once an input is found that passes it with the rest of its path.

## Limits

A key that comes from a shape, a lambda, a template argument or a function out of sight is not
known. Not resolved are: a test of a format, of a type with no `OpDef` in sight, or of what an
unseen helper gives; an unseen macro; and a member that may be another object's. A large host's
paths are merged, and its functions that only check the input are not read, so it gets no error. A
tiling function with too many paths to follow is listed as skipped. Requests for template keys are
left to `tiling-key-template`.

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

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.keys.arms import armless, key_arms, misnamed_arm
from ascendlint.keys.built import KEY_TESTS, KEY_VARIABLE, Keys, KeyUse
from ascendlint.keys.contract import (
    Kernel,
    Unbuilt,
    credible_unbuilt_keys,
    entry_files,
    kernels,
    unbuilt_keys,
)
from ascendlint.keys.host_keys import Certainty, given_up, host_keys, unknown_key
from ascendlint.keys.template_keys import DECLARE
from ascendlint.keys.template_requests import REQUEST
from ascendlint.project import Operator
from ascendlint.rules._keys import MAX_LISTED, listed, unbuilt_cause
from ascendlint.source import Place

RULE = Rule("tiling-key-unhandled", compares_sides=True)

_PLAIN_KEY = r"SetTilingKey\s*\(\s*(?:\w+::)*[A-Z\d_]+(?:[uUlL]*)\s*\)"


def check(operator: Operator) -> Iterator[Finding | Skip]:
    keyed = operator.roots_mentioning("|".join(KEY_TESTS))
    for paths in entry_files(operator):
        if keyed or _may_set_numbers(operator):
            yield from _unbuilt(operator, paths)
        for kernel in kernels(operator, [path for path in paths if path in keyed]):
            yield from (skip for keys in kernel.units for skip in keys.unread)
            found = (each for keys in kernel.units for each in _without_arm(operator, keys))
            yield from {each.symbol: each for each in found}.values()


def _may_set_numbers(operator: Operator) -> bool:
    """A host that only asks for template keys is left to `tiling-key-template`."""
    hosts = [operator.project.file(path) for path in operator.host_files]
    if not operator.roots_mentioning("ASCENDC_TPL_") or any(h.mentions(_PLAIN_KEY) for h in hosts):
        return True
    return not operator.roots_mentioning(REQUEST)


def _unbuilt(operator: Operator, paths: list[str]) -> Iterator[Finding | Skip]:
    is_suspect = bool(unbuilt_keys(operator, paths, thorough=False))
    limits = given_up(operator, paths[0], thorough=is_suspect)
    yield from limits or _unknown(operator, paths)
    by_place: dict[tuple[int, Place], list[Unbuilt]] = {}
    for each in credible_unbuilt_keys(operator, paths):
        by_place.setdefault((_rank(each), each.place), []).append(each)
    reported, hidden_by = set[int](), set[Unresolved]()
    for (rank, place), group in sorted(by_place.items(), key=lambda item: item[0][0]):
        keys = {each.key.key or 0 for each in group}
        cause = {guess for guess in group[0].unresolved if guess.hides_code}
        if not rank or (not keys <= reported and hidden_by.isdisjoint(cause)):
            yield _finding(place, group, keys)
        reported |= keys
        hidden_by |= cause


def _unknown(operator: Operator, paths: list[str]) -> Iterator[Skip]:
    keyed = operator.roots_mentioning("|".join((*KEY_TESTS, DECLARE)))
    group = kernels(operator, [path for path in paths if path in keyed])
    is_keyed = any(keys.uses or keys.are_templates for kernel in group for keys in kernel.units)
    if is_keyed and (place := unknown_key(operator, paths[0])):
        reason = "the tiling key that this code sets is not known, so it is not checked"
        yield Skip.at(place, f"{reason} against the kernel's keys")


def _rank(found: Unbuilt) -> int:
    """0 for an error, 1 for a warning, and 2 for a skipped place."""
    is_mild = _severity(found) is Severity.WARNING or any(found.unresolved)
    return max(is_mild, found.key.route.gravity)


def _severity(found: Unbuilt) -> Severity:
    is_keyed = any(keys.uses or keys.are_templates for keys in found.kernel.units)
    is_named = found.key.certainty is Certainty.SURE
    return Severity.ERROR if is_keyed and is_named else Severity.WARNING


def _finding(place: Place, group: list[Unbuilt], keys: set[int]) -> Finding:
    first = min(group, key=lambda each: (not each.stands_out, each.key.key))
    kernel, key = first.kernel, first.key
    notes = [Note(each, f"a term of key {key.key}") for each in key.origins if key.origins[1:]]
    notes = [note for note in notes if note.place != place][-MAX_LISTED:]
    if (key.place.path, key.place.line) != (place.path, place.line):
        notes.append(Note(key.place, "the key is set here"))
    if kernel.has_templates:
        notes.append(Note(kernel.entry, f"no selection of this kernel packs to key {min(keys)}"))
        help = "select its values in `ASCENDC_TPL_SEL`, and ask for it with `GET_TPL_TILING_KEY`"
    else:
        built = listed(kernel.built or ())
        notes.append(Note(kernel.entry, f"this kernel is built only for {built}"))
        help = f"add a `TILING_KEY_IS({min(keys)})` branch, or turn such input down in the host"
    if misread := next(_misread_tests(kernel, keys), None):
        notes.append(Note(misread.place, f"the build does not read `{misread.argument}` as meant"))
        help = "write the key of that test as a plain decimal number"
    return RULE.finding(
        _severity(first),
        place,
        f"the host can set {listed(keys)}, which no kernel is built for, so the launch fails",
        notes=notes,
        help=help,
        symbol=f"unbuilt:{first.key.key}",
        unresolved=first.unresolved,
        cause=unbuilt_cause(kernel.path),
    )


def _misread_tests(kernel: Kernel, wanted: set[int]) -> Iterator[KeyUse]:
    for keys in kernel.units:
        yield from (u for u in keys.uses if not u.is_plain and keys.compared_with(u) in wanted)


def _without_arm(operator: Operator, keys: Keys) -> Iterator[Finding]:
    if misnamed := misnamed_arm(keys):
        arm, name, idle = misnamed
        guess = Unresolved(arm.place, f"a header that is not found may define `{name}`")
        yield RULE.finding(
            Severity.ERROR,
            arm.place,
            f"`{name}` is not defined, so `#if` takes it for 0 and this arm misses its key",
            notes=[Note(use.place, f"key {use.key} is declared here") for use in idle[:MAX_LISTED]],
            help=f"test `{KEY_VARIABLE}`",
            symbol=f"undefined:{name}",
            unresolved=[guess] if keys.unit.preprocessed.missing else [],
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
