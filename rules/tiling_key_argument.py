"""The build misreads or drops the argument of a `TILING_KEY_IS`.

The build does not evaluate the argument. It expands macros, and takes the decimal digits that the
argument starts with as a key to compile. C++ then compares the key with the argument's real value.
Where the two differ, no kernel is built for the key that was meant, and its launch fails.

| Argument | Key that is built |
|---|---|
| `5`, `5UL`, a macro that ends in one | 5 |
| `0x10`, `0b1` | 0 |
| `010` | 10, while C++ compares with 8 |
| `100 + 1`, `1'000` | 100, 1 |
| `(7)`, `#define KEY (7)`, a cast, a `constexpr` or enum name | none |

| Severity | When |
|---|---|
| error | No kernel is built for the argument's value. |
| warning | The same, but the host never sets that key, or code out of sight may name it. |
| warning | The argument is no number and its value is not known, or it is negative. |
| info | The value is built all the same, because another test names it. |
| silent | The digits are the value, as in `07`. |
| silent | The macro is out of sight, or template keys are used. |

Source: Ascend C API reference, `TILING_KEY_IS`, and the key collection of the operator build.

## Bad

```cpp
constexpr uint64_t FLOAT_KEY = 2;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(FLOAT_KEY)) {
        Scale<float>(x, y, tiling);
    }
}
```

## Good

```cpp
#define FLOAT_KEY 2

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR ws, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) {
        Scale<half>(x, y, tiling);
    } else if (TILING_KEY_IS(FLOAT_KEY)) {
        Scale<float>(x, y, tiling);
    }
}
```
"""

import re
from collections.abc import Iterator

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.keys.built import Keys, KeyUse
from ascendlint.keys.host_keys import host_keys
from ascendlint.project import Operator
from ascendlint.rules._keys import keyed_units, launched_keys, unbuilt_cause

RULE = Rule("tiling-key-argument")

_MACRO_CALL = re.compile(r"([A-Z][A-Z\d_]*)\s*\(")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    found: dict[object, Finding | Skip] = {}
    for keys in keyed_units(operator):
        yield from keys.unread
        for use in keys.uses:
            if use.is_plain or keys.are_templates or not keys.unit.judges(use.place.path):
                continue
            if verdict := _judge(operator, keys, use):
                found.setdefault((use.place, use.argument), verdict)
    yield from found.values()


def _judge(operator: Operator, keys: Keys, use: KeyUse) -> Finding | Skip | None:
    value, notes, guesses, cause = keys.compared_with(use), [], [], ""
    read = "no key" if use.key is None else f"key {use.key}"
    message = f"the build reads {read} from `{use.argument}`"
    if value is None and (macro := _MACRO_CALL.match(use.argument)):
        return Skip.at(use.place, f"the macro `{macro[1]}` is out of sight")
    if use.argument.startswith("-"):
        severity, message = Severity.WARNING, "a tiling key must not be negative"
    elif value is None:
        severity = Severity.WARNING
        message += ", so this test holds only for keys that are named elsewhere"
    elif value == use.key:
        return None
    elif value in {build.key for build in keys.builds(use.conditions)}:
        severity = Severity.INFO
        message += f"; key {value} is built, but not because of this test"
    else:
        launched = launched_keys(operator, keys)
        severity = Severity.WARNING if launched and value not in launched else Severity.ERROR
        is_named_unseen = any(isinstance(each.key, str) for each in keys.uses)
        if is_named_unseen or keys.unread or keys.unit.preprocessed.missing:
            guesses = [Unresolved(use.place, "code that is out of sight may name this key too")]
        message += f", so no kernel is built for key {value} and its launch fails"
        setters = [each for each in host_keys(operator, keys.unit.root) if each.key == value]
        notes = [Note(each.place, f"the host sets key {value} here") for each in setters[:1]]
        cause = unbuilt_cause(keys.unit.root) if setters else ""
    example = f", `{value}`," if value is not None and value >= 0 else ","
    return RULE.finding(
        severity,
        use.place,
        message,
        notes=notes,
        help=f"write a plain decimal number{example} or a macro for one with no parentheses",
        symbol="".join(use.argument.split()),
        unresolved=guesses,
        cause=cause,
    )
