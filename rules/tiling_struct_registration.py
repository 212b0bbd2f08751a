"""A tiling struct is not registered as the build needs it.

The build makes a kernel's classes from the host's `REGISTER_TILING_DATA_CLASS` calls, which it
looks up by text: `Op` for the default, `Op_<key>` for a key, and `<Name>Op` for a nested struct.
Of two registrations under one name, the second is ignored without a word.

A kernel with plain structs registers them itself. The string of `REGISTER_TILING_FOR_TILINGKEY`
becomes an `#if` in a file of its own, where only `TILING_KEY_VAR` has a value. With template keys
it is never evaluated, and only `ASCENDC_TPL_TILING_STRUCT_SEL` binds a struct to a key. The tiling
data is sized by the structs that are bound to some key.

| Severity | When |
|---|---|
| error | A nested struct has no `<Name>Op`, or that name is given to another struct. |
| error | An operator has no default, though it has an `Op_<key>` or its kernel reads the default. |
| error | A kernel names a macro struct that is registered for no key. |
| error | One file registers a name twice. |
| error | The macros stand outside `optiling`, with no `using namespace optiling`. |
| error | A kernel binds structs to keys with no `REGISTER_TILING_DEFAULT`. |
| error | A kernel has two defaults, or gives one key two structs. |
| error | A key expression is no expression. |
| error | `GET_TILING_DATA` follows `REGISTER_NONE_TILING`, which makes it expand to nothing. |
| warning | Two files of one build register a name with different structs. |
| warning | The key of `Op_<key>` is not plain decimal. |
| warning | The struct of `Op_<key>` is the default, which the build then defines twice. |
| warning | A key expression has a name other than `TILING_KEY_VAR`, or no name at all. |
| warning | The host fills a struct and the kernel reads the default, but neither registers any. |
| warning | With template keys, a key expression is none, and nothing else binds its struct. |
| warning | Nothing that may include `register/tilingdata_base.h` comes before the macros. |
| info | With template keys, a struct is bound by a key expression alone, and so to no key. |

An error becomes a warning under an `#if` that the build decides, where a header that is out of
sight may hold the registration, and in a kernel file that no `OP_ADD` names or that is launched
directly.

A missing default is reported only where the operator's `OP_ADD` or its kernel is in sight. The
namespace and the header are checked only in code that includes some header of the SDK, so a pasted
struct is left alone.

## Bad

```cpp
namespace optiling {
BEGIN_TILING_DATA_DEF(Shape)
  TILING_DATA_FIELD_DEF(uint64_t, rows);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ScaleTilingData)
  TILING_DATA_FIELD_DEF_STRUCT(Shape, shape);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTilingData)
}
```

## Good

```cpp
namespace optiling {
BEGIN_TILING_DATA_DEF(Shape)
  TILING_DATA_FIELD_DEF(uint64_t, rows);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ShapeOp, Shape)

BEGIN_TILING_DATA_DEF(ScaleTilingData)
  TILING_DATA_FIELD_DEF_STRUCT(Shape, shape);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTilingData)
}
```
"""

from collections.abc import Iterator
from itertools import chain

from ascendlint.finding import Finding, Rule, Skip
from ascendlint.project import Operator
from ascendlint.rules._host_registrations import host_findings
from ascendlint.rules._kernel_registrations import kernel_findings

RULE = Rule("tiling-struct-registration", compares_sides=True)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    found = chain(host_findings(RULE, operator), kernel_findings(RULE, operator))
    yield from dict.fromkeys(found)  # chips mostly compile the same registrations
