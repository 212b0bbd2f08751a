"""A kernel that is launched directly, with `<<<...>>>`, tests `TILING_KEY_IS`.

Only the operator build compiles a kernel once for each key, and only its launch passes one. A
direct launch has no key: its CMake build defines `TILING_KEY_VAR` as 0. So every test of another
key is false, and its branch never runs. `ACLRT_LAUNCH_KERNEL` is a direct launch too.

| Severity | When |
|---|---|
| error | The launched kernel, or a function that it calls, tests a key other than 0. |
| warning | It tests key 0 alone, which holds, but is not supported. |
| info | The kernel also belongs to a registered operator, where its keys do work. |
| silent | The launch is in the operator's unit tests, or is compiled only for CPU tests. |

Source: Ascend C API reference, `TILING_KEY_IS`, "Constraints".

## Limits

A launch in another file is paired with the nearest kernel of that name. If several are equally
near, or the kernel is in another build, the finding is a warning at most.

## Bad

```cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(2)) {
        Scale<float>(x, y, tiling);
    }
}

void Launch(void *stream, uint8_t *x, uint8_t *y, uint8_t *tiling)
{
    scale<<<8, nullptr, stream>>>(x, y, nullptr, tiling);
}
```

## Good

```cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (ModeOf(tiling) == 1) {
        Scale<half>(x, y, tiling);
    } else if (ModeOf(tiling) == 2) {
        Scale<float>(x, y, tiling);
    }
}

void Launch(void *stream, uint8_t *x, uint8_t *y, uint8_t *tiling)
{
    scale<<<8, nullptr, stream>>>(x, y, nullptr, tiling);
}
```
"""

from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Unresolved
from ascendlint.keys.built import DEFAULT_KEY, Keys, KeyUse
from ascendlint.project import Operator
from ascendlint.project.launches import Launch
from ascendlint.rules._keys import keyed_units
from ascendlint.source import Place
from ascendlint.syntax.declarations import Function

RULE = Rule("tiling-key-direct-launch")


def check(operator: Operator) -> Iterator[Finding]:
    launched = any(map(operator.launches, filter(operator.has_entry, operator.roots)))
    found: dict[Place, Finding] = {}
    for keys in keyed_units(operator) if launched else ():
        launches = {each.entry: each for each in reversed(operator.launches(keys.unit.root))}
        for entry in (f for f in keys.unit.functions if f.is_entry and f.name in launches):
            if uses := _uses_from(keys, entry):
                finding = _finding(operator, keys, entry, uses, launches[entry.name])
                found.setdefault(finding.place, finding)
    yield from found.values()


def _uses_from(keys: Keys, entry: Function) -> list[KeyUse]:
    reached = keys.unit.calls.led_to_by([entry.name])
    file = keys.unit.project.file
    return [use for use in keys.uses if file(use.place.path).function_around(use.place) in reached]


def _guesses(keys: Keys, entry: Function, test: Place) -> Iterator[Unresolved]:
    names = [each.name for each in keys.unit.calls.led_to_by([entry.name])]
    is_own = keys.unit.project.file(test.path).function_around(test) is entry
    if not is_own and len(set(names)) < len(names):
        yield Unresolved(test, f"the calls from `{entry.name}` to here are matched by name only")


def _is_registered(operator: Operator) -> bool:
    hosts = map(operator.project.file, operator.host_files)
    return bool(operator.definitions) or any(each.mentions("IMPL_OP") for each in hosts)


def _finding(
    operator: Operator, keys: Keys, entry: Function, uses: list[KeyUse], launch: Launch
) -> Finding:
    others = [use for use in uses if use.key != DEFAULT_KEY]
    message = f"`{entry.name}` is launched directly, which passes no tiling key"
    help = "pass the choice in the tiling data, or make it a template argument of the kernel"
    if _is_registered(operator):
        severity = Severity.INFO
        message += "; its key tests work only when it runs as a registered operator"
        help = f"remove the direct launch if it is not used; or {help}"
    elif others:
        severity = Severity.ERROR
        message += ", so this test never holds"
    else:
        severity = Severity.WARNING
        message += ", and does not support `TILING_KEY_IS`"
    place, notes = (others or uses)[0].place, [Note(launch.place, "it is launched here")]
    return RULE.finding(
        severity,
        place,
        message,
        notes=notes,
        help=help,
        symbol=entry.name,
        unresolved=[*launch.unresolved, *_guesses(keys, entry, place)],
    )
