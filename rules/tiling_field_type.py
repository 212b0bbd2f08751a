"""A field of a macro struct has a type that the tiling macros do not support.

The host records a field's type as it is *spelled*, and the build pastes that text into a class for
the kernel. So a type must mean the same to both compilers. Nine spellings are documented:
`int8_t`, `uint8_t`, `int16_t`, `uint16_t`, `int32_t`, `uint32_t`, `int64_t`, `uint64_t` and
`float`. Other built-in numbers work today, but CANN 8.1 rejects them in a static-shape build.

A nested struct must come from `BEGIN_TILING_DATA_DEF` too. Its size is looked up by its spelling,
so `optiling::Inner` or an alias compiles, and then throws `std::out_of_range` when the outer struct
is constructed: for a registered struct, that is while the library loads.

| Severity | When |
|---|---|
| error | It cannot build: `half`, an enum, a pointer, a class, an alias that only the host has. |
| error | A nested type is not made by the macros, or is not spelled by its bare name. |
| warning | It is outside the nine: `bool`, `char`, `int`, `size_t`, `double`, `std::uint32_t`. |
| silent | The SDK's structs; a nested type whose header is out of sight. |

An alias that the kernel declares too gives a warning, and so does a bare name that is declared
nowhere in sight. An error becomes a warning if a header that is out of sight or the build may
define the name, or if the field stands under an `#if` that the build decides.

## Fix

A number's type is replaced with the documented one of the same size. That is safe where both name
one C++ type, as for `std::uint32_t`, `int`, `unsigned`, `size_t` and the host's aliases of them. It
is unsafe for `bool`, `char` and `long long`, which convert or overload differently, for an
alias that the kernel declares too, and for a name that a build can change: a macro under `#ifndef`
or from `-D`, an alias under an `#if`, or one that a template or an including file decides. An array
of `bool`, `char` or `long long` has no fix, because its setter takes a pointer to the old type. Nor
have `double`, `half`, enums and nested types.

## Bad

```cpp
enum class Rounding { Floor, Nearest };

BEGIN_TILING_DATA_DEF(QuantTilingData)
  TILING_DATA_FIELD_DEF(Rounding, rounding);  // error: the macro initialises it from 0
  TILING_DATA_FIELD_DEF(half, scale);         // error: the host has no `half`
  TILING_DATA_FIELD_DEF(bool, hasBias);       // warning: not one of the nine
END_TILING_DATA_DEF;
```

## Good

```cpp
BEGIN_TILING_DATA_DEF(QuantTilingData)
  TILING_DATA_FIELD_DEF(int32_t, rounding);
  TILING_DATA_FIELD_DEF(float, scale);
  TILING_DATA_FIELD_DEF(uint8_t, hasBias);
END_TILING_DATA_DEF;
```
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ascendlint.edits.field_type import retype
from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.layout import Category, Field, FieldType, Form, macro_structs
from ascendlint.layout.guesses import open_conditions, unseen_headers
from ascendlint.layout.kernel_names import kernel_declares
from ascendlint.layout.macro_structs import unread_parts
from ascendlint.layout.registrations import generates_classes
from ascendlint.layout.scalars import DOCUMENTED, documented_equal
from ascendlint.layout.sides import kernels_of
from ascendlint.project import Operator
from ascendlint.syntax.names import parse_name
from ascendlint.syntax.text import words

RULE = Rule("tiling-field-type")

_HOST_SDK_TYPES = ("DataType", "Format", "Shape", "AscendString", "string")  # often unqualified
_HOST_NAMESPACES = ("std", "ge", "gert", "platform_ascendc", "matmul_tiling")
_AS_NESTED = "declare it with `TILING_DATA_FIELD_DEF_STRUCT`, one field for each struct"


class _Fault(NamedTuple):
    severity: Severity
    reason: str
    help: str
    unresolved: Iterable[Unresolved] = ()


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for path in operator.files:
        yield from unread_parts(operator, path)
        for struct in macro_structs(operator, path):
            for field in struct.fields:
                is_nested = field.form is Form.STRUCT
                if fault := _nested_fault(field.type) if is_nested else _fault(operator, field):
                    spelling, declared = field.type.spelling, field.type.declared
                    yield RULE.finding(
                        fault.severity,
                        field.place,
                        f"`{field.name}` of `{struct.name}` has type `{spelling}`, {fault.reason}",
                        notes=[Note(declared, f"`{field.type.name}` is defined here")]
                        if declared
                        else [],
                        help=fault.help,
                        symbol=f"{struct.qualified_name}::{field.name}",
                        fix=retype(operator, field),
                        unresolved=[*fault.unresolved, *_open_arms(field, fault)],
                    )


def _open_arms(field: Field, fault: _Fault) -> list[Unresolved]:
    is_error = fault.severity is Severity.ERROR
    return open_conditions(field.place, field.conditions) if is_error else []


def _fault(operator: Operator, field: Field) -> _Fault | None:
    type = field.type
    if type.spelling in DOCUMENTED:
        return None
    use_equal = f"use `{documented_equal(type)}`"
    if type.category is Category.DEVICE_NUMBER:
        return _error(
            "which the host compiler does not know",
            "use `float`, and cast in the kernel",
            unseen_headers(operator.unit(field.place.path, None), f"define `{type.name}`"),
        )
    if type.category is Category.POINTER:
        return _error(
            "an address on the host, which cannot be tiling data",
            "store the values themselves, with `TILING_DATA_FIELD_DEF_ARR`",
        )
    if type.category is Category.ENUM:
        return _error("an enum, which does not build as a field", f"{use_equal}, and cast")
    if type.is_tiling_struct:
        return _error("a tiling struct, which does not build as a scalar or an array", _AS_NESTED)
    if type.category is Category.CLASS:
        return _error(
            "a class, which does not build as a field",
            f"define it with `BEGIN_TILING_DATA_DEF`, and {_AS_NESTED}",
        )
    if "const" in words(type.spelling):
        return _error("so its setter does not compile", "remove the `const`")
    return _name_fault(operator, field)


def _name_fault(operator: Operator, field: Field) -> _Fault | None:
    """A number under another name, or a name that is out of sight."""
    type = field.type
    parsed = parse_name(type.spelling)
    *qualifier, name = [segment.name for segment in parsed.segments] if parsed else [type.spelling]
    if type.category is Category.NUMBER:
        help = f"use `{documented_equal(type)}`"
        if name != type.name and not kernel_declares(operator, name):
            reason = "an alias that only the host has: the kernel gets the name as is"
            return _error(reason, help, _unless_pasted(operator, field))
    else:
        help = f"use one of {', '.join(DOCUMENTED)}"
        is_host_type = qualifier or name in _HOST_SDK_TYPES or (parsed and parsed.last.arguments)
        if is_host_type and not kernel_declares(operator, name):
            guesses = list(_unless_pasted(operator, field))
            if name not in _HOST_SDK_TYPES and (qualifier or [""])[0] not in _HOST_NAMESPACES:
                guesses.append(Unresolved(field.place, type.unknown))
            return _error("a host type that the kernel does not have", help, guesses)
    reason = "which is not a documented field type: CANN 8.1 rejects it in a static-shape build"
    return _Fault(Severity.WARNING, reason, help)


def _unless_pasted(operator: Operator, field: Field) -> Iterator[Unresolved]:
    """Why the kernel may know the type's name after all, or never be given it."""
    spelling = field.type.spelling
    units = [unit for root in kernels_of(operator) for unit in operator.variants(root)]
    for unit in units:
        yield from unseen_headers(unit, f"declare `{spelling}`")
    if units and not generates_classes(operator):
        yield Unresolved(field.place, "the kernel registers a plain struct, and gets no class")
    files = operator.unit(field.place.path, None).preprocessed.files.values()
    if any(arm.is_default and spelling in words(arm.test) for file in files for arm in file.arms):
        yield Unresolved(field.place, f"the build may define `{spelling}` for both sides")


def _nested_fault(type: FieldType) -> _Fault | None:
    if type.is_tiling_struct or type.category is Category.OUT_OF_SIGHT:
        is_renamed = type.is_tiling_struct and type.spelling != type.name
        if not is_renamed and "::" not in type.spelling:
            return None
        return _error(
            "but a nested struct's size is looked up by its bare name: construction throws",
            f"write `{type.name}`",
        )
    if type.category is Category.CLASS:
        return _error(
            "a C++ class: only structs made by the tiling macros can be nested",
            f"define `{type.name}` with `BEGIN_TILING_DATA_DEF`, and register it as "
            f"`{type.name}Op`",
        )
    return _error(
        "which is no tiling struct, so it cannot be nested",
        f"declare it with `TILING_DATA_FIELD_DEF` and `{documented_equal(type)}`",
    )


def _error(reason: str, help: str, unresolved: Iterable[Unresolved] = ()) -> _Fault:
    return _Fault(Severity.ERROR, reason, help, unresolved)
