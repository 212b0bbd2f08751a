"""A tiling field is off its alignment, or needs padding in front to reach it.

The vendor requires each member of a tiling struct to start at a multiple of its size (for an
array, of its element's size). What happens otherwise depends on how the struct is defined.

- **Macro structs** (`BEGIN_TILING_DATA_DEF`) insert the padding themselves, on the host and in the
  kernel alike. The data stays right, but every launch copies the wasted bytes to the kernel's
  stack, and code that reads the buffer by hand-counted offsets reads the wrong bytes.
- **Plain C++ structs** get their padding from the compiler, unless `#pragma pack` or
  `__attribute__((packed))` takes it away. Then the kernel loads the field from a misaligned
  address.

| Severity | When |
|---|---|
| error | Packing leaves a field of a plain tiling struct off its natural alignment. |
| warning | A scalar or an array of a macro struct needs padding in front. |
| info | A nested struct of a macro struct needs padding in front: it starts at a multiple of 8. |
| silent | Tail padding; natural padding in a plain struct; the stubs of an operator's unit tests. |

A plain struct is a tiling struct when a registration, a `GET_TILING_DATA*` macro or
`GetTilingData<T>` reaches its definition, or when it is nested in one that is reached.
A struct's first padded field gives the best order, and has the fix for all of them.
`ascendlint layout FILE` shows every offset and the smallest order.

## Fix

Unsafe, since offsets change. A macro struct's fields are put in the best order, each with the
comments above and beside it. There is no fix if a size is unknown, if a helper macro makes a field,
if a directive or other code stands between the fields, or if the kernel reads the data through a
struct of its own or a cast. Packed plain structs have no fix.

## Bad

```cpp
BEGIN_TILING_DATA_DEF(ScaleTilingData)
  TILING_DATA_FIELD_DEF(uint8_t, mode);
  TILING_DATA_FIELD_DEF(uint64_t, length);  // 7 bytes of padding, then offset 8
  TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;

#pragma pack(push, 1)
struct ShiftTilingData {
    uint8_t mode;
    uint64_t length;  // at offset 1
};
#pragma pack(pop)

__global__ __aicore__ void shift(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(ShiftTilingData);
}
```

## Good

Declare the widest fields first, and do not pack below 8.

```cpp
BEGIN_TILING_DATA_DEF(ScaleTilingData)
  TILING_DATA_FIELD_DEF(uint64_t, length);
  TILING_DATA_FIELD_DEF(float, scale);
  TILING_DATA_FIELD_DEF(uint8_t, mode);
END_TILING_DATA_DEF;

struct ShiftTilingData {
    uint64_t length;
    uint8_t mode;
};

__global__ __aicore__ void shift(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(ShiftTilingData);
}
```
"""

from collections.abc import Iterator

from ascendlint.edits.field_order import reorder
from ascendlint.finding import Finding, Fix, Note, Rule, Severity, Skip
from ascendlint.layout import Field, Form, Struct, TilingUse, best_order, macro_structs, tiling_uses
from ascendlint.layout.macro_structs import unread_parts
from ascendlint.layout.tiling_uses import TIGHT_PACKING, TILING_USE
from ascendlint.layout.wording import in_bytes, order_of, saving
from ascendlint.project import Operator

RULE = Rule("tiling-field-misaligned")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    is_stub = operator.project.unit_test_folder
    for path in operator.files:
        if not is_stub(path):
            yield from unread_parts(operator, path)
            for struct in macro_structs(operator, path):
                yield from _check_macro_struct(operator, struct)
    for root in operator.roots_mentioning(TIGHT_PACKING, TILING_USE):
        if not is_stub(root):
            for use in tiling_uses(operator, root):
                yield from _check_use(use)


def _check_macro_struct(operator: Operator, struct: Struct) -> Iterator[Finding | Skip]:
    padded = [index for index, field in enumerate(struct.fields) if field.padding]
    best = best_order(struct) if padded else None
    fix = reorder(operator, struct, best) if best else None
    for index in padded:
        yield _padding(struct, struct.fields[index], struct.fields[index - 1], best, fix)
        best = fix = None  # both are as long as the struct, so only its first finding has them
    if blind := next((field for field in struct.fields if field.padding is None), None):
        yield _not_checked(struct, blind)


def _padding(
    struct: Struct, field: Field, previous: Field, best: Struct | None, fix: Fix | None
) -> Finding:
    start = f"a multiple of {field.alignment}" if field.offset is None else f"offset {field.offset}"
    lost = in_bytes(field.padding or 0)
    message = f"`{field.name}` of `{struct.name}` needs {lost} of padding to start at {start}"
    if best and best is not struct:
        message += f"; the best order is {order_of(best, struct)} ({saving(best, struct)})"
    ends = "" if field.offset is None else f" at offset {field.offset - (field.padding or 0)},"
    return RULE.finding(
        Severity.INFO if field.form is Form.STRUCT else Severity.WARNING,
        field.place,
        message,
        notes=[Note(previous.place, f"`{previous.name}` ends{ends} {lost} short")],
        help="declare nested structs and 8-byte fields first, then those of 4, 2 and 1 bytes",
        symbol=f"{struct.qualified_name}::{field.name}",
        fix=fix,
    )


def _check_use(use: TilingUse) -> Iterator[Finding | Skip]:
    if not use.struct:
        reason = f"`{use.spelling}` is not checked for packing: it depends on a template parameter"
        yield Skip.at(use.place, reason)
        return
    for struct in use.struct.with_nested():
        for field in struct.fields:
            if field.offset is not None and _is_misaligned(field, field.offset):
                yield _misalignment(use, struct, field)
        if blind := next(filter(_may_be_misaligned, struct.fields), None):
            yield _not_checked(struct, blind)


def _is_misaligned(field: Field, offset: int) -> bool:
    """A nested struct is at fault only if its place, or its size in an array, shifts a number."""
    type = field.type
    natural = type.natural_alignment or 1
    if field.bits is not None or type.count == 0:
        return False
    if not type.struct:
        return offset % natural != 0
    second = [offset + type.element_size] if type.element_size and type.count != 1 else []
    return any(
        _is_misaligned(inner, start + inner.offset)
        for start in (offset, *second)
        for inner in type.struct.fields
        if start % natural and inner.offset is not None
    )


def _may_be_misaligned(field: Field) -> bool:
    """With its offset unknown, a field is still safe if nothing packs it."""
    if field.offset is not None or field.type.alignment is None:
        return False
    return (field.alignment or 1) < (field.type.natural_alignment or 1)


def _misalignment(use: TilingUse, struct: Struct, field: Field) -> Finding:
    name, natural = field.name or field.type.spelling, field.type.natural_alignment or 1
    if (field.offset or 0) % natural:
        fault = f"at offset {field.offset}"
    else:
        fault = f"with elements {in_bytes(field.type.element_size or 0)} apart"
    named = (
        "is tiling data" if struct is use.struct else f"is tiling data and holds `{struct.name}`"
    )
    return RULE.finding(
        Severity.ERROR,
        field.place,
        f"packing leaves `{name}` of `{struct.name}` {fault}, but `{field.type.spelling}` needs "
        f"a multiple of {natural}",
        notes=[Note(use.place, f"`{use.spelling}` {named}")],
        help="remove the `#pragma pack` or the `packed` attribute, or declare the widest fields "
        "first",
        symbol=f"{struct.qualified_name}::{name}",
    )


def _not_checked(struct: Struct, field: Field) -> Skip:
    reason = f"the alignment of `{field.name}` in `{struct.name}` is not checked: {field.unknown}"
    return Skip.at(field.place, reason)
