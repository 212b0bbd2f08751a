"""The kernel reads a field of the tiling data that the host never sets.

Host and kernel are compiled apart, so nothing complains. A field of a macro struct then reads 0.
A field of a plain struct holds whatever the buffer held: `GetTilingData<T>()` runs no constructor,
so a default member initialiser is not applied.

| Severity | When |
|---|---|
| warning | No host function sets the field, and the kernel uses its value. |
| info | The kernel only copies it, to a variable that it never reads. |

A field counts as set by its `set_` method, by an assignment, by an aggregate initialiser, and by a
write through its array getter, a reference or a pointer. So does a field whose address is kept, as
in a table, or given to a helper that may write through it, and each field of a struct that is
copied from another type or handed to code out of sight, as the SDK's structs are. Clearing the
struct with `memset` sets nothing. A default initialiser other than zero counts if the host builds
an object of the struct. A nested struct of the SDK, such as `TCubeTiling`, is unset if the host
never names it. A store in a static function or a method that nothing calls does not count.

For a kernel that is launched directly, the host is the code around its launches, such as `main` or
a PyTorch wrapper. Its tiling data is any plain struct that an entry takes, casts a parameter to, or
copies a parameter into. A struct that is read from a file, cast from other bytes, or given by a
caller that is out of sight counts as set.

## Limits

One store anywhere is enough: a field that only some paths set is not reported. Nor is one whose
struct is nested twice and set once, or one that the host code of another operator may set. A struct
that is sent with no field set gives one finding, and one that is not sent is left to
`tiling-struct-mismatch` and `tiling-not-saved`. Host code with a `...` in it is listed as skipped.
A read in a class that nothing else names does not count.

## Bad

```cpp
// op_host/scale_tiling.cpp
BEGIN_TILING_DATA_DEF(ScaleTilingData)
  TILING_DATA_FIELD_DEF(uint64_t, length);
  TILING_DATA_FIELD_DEF(uint64_t, tiles);
END_TILING_DATA_DEF;

void Fill(ScaleTilingData &tiling) {
    tiling.set_length(4096);
}
```

```cpp
// op_kernel/scale.cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    Run(x, data.length / data.tiles);  // warning: `tiles` is 0
}
```

## Good

```cpp
// op_host/scale_tiling.cpp
BEGIN_TILING_DATA_DEF(ScaleTilingData)
  TILING_DATA_FIELD_DEF(uint64_t, length);
  TILING_DATA_FIELD_DEF(uint64_t, tiles);
END_TILING_DATA_DEF;

void Fill(ScaleTilingData &tiling) {
    tiling.set_length(4096);
    tiling.set_tiles(8);
}
```

```cpp
// op_kernel/scale.cpp
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    Run(x, data.length / data.tiles);
}
```
"""

from collections.abc import Iterator, Sequence

from ascendlint.fields.host import host_of
from ascendlint.fields.launchers import filled_unseen, launcher_of, stored_by_kernels
from ascendlint.fields.reads import Read, member_names, reads
from ascendlint.fields.structs import TilingField
from ascendlint.fields.unset import Filling, spellings
from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.layout import Struct
from ascendlint.layout.fills import Fills
from ascendlint.layout.sides import kernels_of
from ascendlint.project import Operator
from ascendlint.source import Place

RULE = Rule("tiling-field-unset", compares_sides=True)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    if not (names := member_names(operator)):
        return
    launcher = launcher_of(operator)
    host = launcher or host_of(operator)
    filling = Filling(host)
    leaves = (field for field in host.structs.fields if field.is_number or field.is_sdk_struct)
    unset = filling.never_set([field for field in leaves if field.name in names])
    guesses: Sequence[Unresolved] = ()
    if unset and launcher:
        unset -= {f for struct in filled_unseen(launcher) for f in host.structs.within(struct)}
        stored = stored_by_kernels(operator)
        unset = {field for field in unset if field.name not in stored}
        launches = (each for root in kernels_of(operator) for each in operator.launches(root))
        guesses = min((launch.unresolved for launch in launches), key=len)
    if not unset:
        return
    first: dict[TilingField, Read] = {}
    for read in reads(operator, host.structs, {field.name for field in unset}):
        if isinstance(read, Skip):
            yield read
        elif all(field in unset for field in read.fields):
            field = read.fields[0]
            if field not in first or read.is_used > first[field].is_used:
                first[field] = read
    blank: set[Place] = set()  # of the structs that are reported as a whole
    for field, read in first.items():
        if doubts := host.unreadable(spellings(field)) or host.omissions():
            yield from doubts
        elif filled := filling.place_for(field):
            yield _finding(field, read, filled, guesses)
        elif read.is_used and field.struct.place not in blank and filling.is_blank(field.struct):
            blank.add(field.struct.place)
            yield from _sent_blank(operator, field.struct, read)


def _sent_blank(operator: Operator, struct: Struct, read: Read) -> Iterator[Finding]:
    fills = Fills(operator)
    own = (fill for fill in fills.all if fill.place.path in operator.host_files)
    if sent := next(
        (f for f in own if [s.place for s in fills.structs(f)] == [struct.place]), None
    ):
        yield RULE.finding(
            Severity.WARNING,
            read.place,
            f"the kernel reads `{struct.name}`, but the host sets none of its fields",
            notes=[Note(sent.place, "the host sends it here")],
            help="set each field that the kernel reads",
            symbol=struct.qualified_name,
        )


def _finding(
    field: TilingField, read: Read, filled: Place, guesses: Sequence[Unresolved]
) -> Finding:
    struct, name = field.struct, field.name
    result = "it is always 0" if struct.is_macro else "it is 0 or whatever the buffer held"
    if not read.is_used:
        result = "the kernel does not use its copy yet"
    store = f"call `set_{name}`" if struct.is_macro else f"assign `{name}`"
    if field.is_sdk_struct:
        store = f"fill `{name}`, as with the `GetTiling` of the SDK's tiling class,"
    return RULE.finding(
        Severity.WARNING if read.is_used else Severity.INFO,
        read.place,
        f"the kernel reads `{name}` of `{struct.name}`, which the host never sets: {result}",
        notes=[
            Note(field.field.place, f"`{name}` is declared here"),
            Note(filled, "the host fills the tiling data here"),
        ],
        help=f"{store} where the other fields are set, or remove the field",
        symbol=field.symbol,
        unresolved=guesses,
    )
