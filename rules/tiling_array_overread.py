"""An array field is filled from an array that is shorter than it.

The `set_` method of a `TILING_DATA_FIELD_DEF_ARR` field takes a bare pointer, and always copies the
field's whole length. From a shorter array it reads past the end: the kernel gets whatever lay
behind it, and the host may crash. A longer array is fine. The same goes for a `memcpy` or
`memcpy_s` of a constant size into an array of a plain struct.

| Severity | When |
|---|---|
| error | Every array that may be passed is too short. |
| warning | One of several is too short: an arm of `?:`, or what one caller of a helper passes. |

Lengths are known for arrays, `std::array`, another field's getter, the address of a local number,
and a local `std::vector` that keeps the length it is built with. Constant offsets, local pointers
and parameters are followed.

## Limits

A source whose length is only known at run time, such as a vector that grows, gives no finding.
It is a warning at most if the type of the struct is not known, or if the array comes through a
helper that is overloaded or that tests its arguments.

## Bad

```cpp
BEGIN_TILING_DATA_DEF(PadTilingData)
  TILING_DATA_FIELD_DEF_ARR(int64_t, 8, shape);
END_TILING_DATA_DEF;

void Fill(PadTilingData &tiling) {
    int64_t shape[4] = {1, 1, 1, 1};
    tiling.set_shape(shape);  // error: copies 8 elements
}
```

## Good

```cpp
BEGIN_TILING_DATA_DEF(PadTilingData)
  TILING_DATA_FIELD_DEF_ARR(int64_t, 8, shape);
END_TILING_DATA_DEF;

void Fill(PadTilingData &tiling) {
    int64_t shape[8] = {1, 1, 1, 1};
    tiling.set_shape(shape);
}
```
"""

from collections.abc import Iterator

from ascendlint.fields.code import Code, bare
from ascendlint.fields.extents import byte_count, extents
from ascendlint.fields.host import Host, host_mentions, host_of
from ascendlint.fields.stores import COPIES
from ascendlint.fields.structs import TilingField
from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.project import Operator
from ascendlint.syntax import nodes as n

RULE = Rule("tiling-array-overread")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    if not host_mentions(operator, "TILING_DATA_FIELD_DEF_ARR|memcpy|memmove"):
        return
    host = host_of(operator)
    arrays = [field for field in host.structs.fields if field.field.dimensions]
    setters = {f"set_{field.name}" for field in arrays if field.struct.is_macro}
    words = setters | COPIES.keys() if arrays else setters
    yield from host.unreadable(setters)
    for code in host.codes(words):
        for call in code.calls:
            if call.name in words and (copy := _copy(code, call)):
                yield from _judge(host, code, call, *copy)


def _copy(code: Code, call: n.Call) -> tuple[TilingField, n.Expression, int] | None:
    """The field that a call fills, its source, and the bytes that it reads."""
    arguments = call.arguments
    if len(arguments) > COPIES.get(call.name, len(arguments)) + 1:
        match code.slots(bare(arguments[0])), byte_count(code, arguments[-1]):
            case [TilingField() as field], int(size):
                return field, arguments[COPIES[call.name]], size
    fields = code.accessed(call, "set_")
    if len(arguments) != 1 or not fields or not all(each.field.dimensions for each in fields):
        return None
    shortest = min(fields, key=lambda each: each.field.size or 0)
    return shortest, arguments[0], shortest.field.size or 0


def _judge(
    host: Host, code: Code, call: n.Call, field: TilingField, source: n.Expression, size: int
) -> Iterator[Finding]:
    sources = list(extents(host, code, source))
    short = [each for each in sources if each and each.size < size]
    if short:
        array = short[0]
        needed = -(-size // array.element_size)
        yield RULE.finding(
            Severity.ERROR if len(short) == len(sources) else Severity.WARNING,
            code.body.place(call),
            f"`{call.name}` copies {needed} elements into `{field.name}`, but `{array.name}` "
            f"supplies {array.count}: it reads {size - array.size} bytes past the end",
            notes=[
                Note(array.place, f"`{array.name}` is declared here"),
                Note(field.field.place, f"the field is `{field.field.type_text}`"),
            ],
            help=f"pass an array of at least {needed} elements, with the unused ones zeroed",
            symbol=f"{field.symbol} from {array.name}",
            unresolved=[*array.unresolved, *_unless_typed(code, call)],
        )


def _unless_typed(code: Code, call: n.Call) -> Iterator[Unresolved]:
    target = call.callee if call.name not in COPIES else bare(call.arguments[0])
    if not isinstance(target, n.Member) or code.type(target.owner):
        return
    reason = f"`{target.name.last.name}` is known by its name only"
    yield Unresolved(code.body.place(target), reason)
