"""Two macro structs in one build have the same name.

`BEGIN_TILING_DATA_DEF` makes a class whose constructor is inline, and the host code of all
operators is linked into one library. With two classes of one name the linker keeps one constructor,
without a word. The other operator then fills its tiling data at the wrong offsets, or crashes.

A namespace keeps the classes apart, but the size of a nested struct comes from one table for the
whole process, in which the first struct of each *bare* name wins. The SDK's structs are in that
table too.

| Severity | When |
|---|---|
| error | Different operators of one build give the name different fields. |
| warning | The same, but in different namespaces, and neither is ever nested. |
| warning | The two belong to one operator, so they may be alternatives that the build picks from. |
| warning | The SDK owns the name, as it does `TCubeTiling` and `SoftMaxTiling`. |
| info | The copies are identical. They are harmless until one is edited. |
| silent | Variants that are never built together. |

Variants are the folders `archNN`, `experimental`, `examples` and `tests`, exclusive `#if` arms,
folders with a build of their own, and two folders that define the same operator. Checking one file
still compares it with the whole project.

## Limits

Build files are not run. Two operators count as one build if a `CMakeLists.txt` stands at the top of
their project, or if they are host files in sibling folders with no `OP_ADD`. Otherwise the clash is
listed as skipped, and so it is if an `op_host` folder makes a library of its own, or no source
includes one of the headers. Under an `#if` that the build decides, it is a warning at most.

## Bad

```cpp
// add/op_host/add_tiling.h
BEGIN_TILING_DATA_DEF(TilingData)
  TILING_DATA_FIELD_DEF(uint32_t, length);
END_TILING_DATA_DEF;
```

```cpp
// sort/op_host/sort_tiling.h
BEGIN_TILING_DATA_DEF(TilingData)
  TILING_DATA_FIELD_DEF(uint64_t, rows);
  TILING_DATA_FIELD_DEF(uint64_t, columns);
END_TILING_DATA_DEF;
```

## Good

```cpp
// add/op_host/add_tiling.h
BEGIN_TILING_DATA_DEF(AddTilingData)
  TILING_DATA_FIELD_DEF(uint32_t, length);
END_TILING_DATA_DEF;
```

```cpp
// sort/op_host/sort_tiling.h
BEGIN_TILING_DATA_DEF(SortTilingData)
  TILING_DATA_FIELD_DEF(uint64_t, rows);
  TILING_DATA_FIELD_DEF(uint64_t, columns);
END_TILING_DATA_DEF;
```
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.layout import Field, Form, Struct
from ascendlint.layout.guesses import open_conditions
from ascendlint.layout.namesakes import (
    built_together,
    first_difference,
    namesakes,
    nesters,
    of_one_operator,
    stands_for_sdk,
)
from ascendlint.layout.one_library import are_versions, why_maybe_apart
from ascendlint.layout.sdk_structs import SDK_STRUCTS
from ascendlint.project import Operator

RULE = Rule("tiling-struct-duplicate")

_RENAME = "give the struct a name of its own, such as one that starts with its operator's"
_SHARE = "define the struct once, in a header that both include, or give each its own name"


class _Clash(NamedTuple):
    severity: Severity
    reason: str
    notes: Sequence[Note] = ()
    unresolved: Sequence[Unresolved] = ()

    @property
    def is_hidden(self) -> bool:
        return any(each.hides_code for each in self.unresolved)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    project = operator.project
    written = [name for path in operator.files for name in project.surveys[path].macro_structs]
    for name in dict.fromkeys(written):
        if name in SDK_STRUCTS or written.count(name) > 1 or len(project.files_defining(name)) > 1:
            structs = namesakes(operator, name)
            for struct in structs:
                if finding := _judge(operator, struct, structs):
                    yield finding


def _judge(operator: Operator, struct: Struct, structs: Sequence[Struct]) -> Finding | None:
    project = operator.project
    clashes = [
        _clash(operator, struct, other)._replace(unresolved=list(_guesses(operator, struct, other)))
        for other in structs
        if other is not struct and built_together(project, struct, other)
        if not are_versions(project, struct, other)
    ]
    clashes = [each for each in clashes if each.severity > Severity.INFO or not each.is_hidden]
    if struct.name in SDK_STRUCTS and not stands_for_sdk(project, struct):
        reason = (
            "is the name of an SDK struct: whichever is constructed first sets the size of both"
        )
        clashes.append(_Clash(Severity.WARNING, reason))
    if not clashes:
        return None
    clashes.sort(key=lambda clash: (clash.is_hidden, -clash.severity, bool(clash.unresolved)))
    severity = clashes[0].severity
    return RULE.finding(
        severity,
        struct.place,
        f"`{struct.name}` {clashes[0].reason}",
        notes=dict.fromkeys(note for each in clashes if not each.is_hidden for note in each.notes),
        help=_SHARE if severity is Severity.INFO else _RENAME,
        symbol=struct.qualified_name,
        unresolved=clashes[0].unresolved,
    )


def _guesses(operator: Operator, struct: Struct, other: Struct) -> Iterator[Unresolved]:
    for reason in why_maybe_apart(operator.project, struct, other):
        yield Unresolved(other.place, f"`{struct.name}` is defined twice, but {reason}", True)
    for each in (struct, other) if first_difference(struct, other) else ():
        yield from (Unresolved(gap.place, gap.reason) for gap in each.gaps)
        yield from open_conditions(each.place, {c for f in each.fields for c in f.conditions})


def _clash(operator: Operator, struct: Struct, other: Struct) -> _Clash:
    difference = first_difference(struct, other)
    if not difference:
        reason = "has an identical copy: harmless until one of them is edited"
        return _Clash(Severity.INFO, reason, [Note(other.place, "an identical copy")])
    own, theirs = map(_describe, difference)
    notes = [Note(other.place, f"also defined here, with {theirs} in place of {own}")]
    consequence = "the linker keeps one layout for both"
    if _linked_apart(struct, other):
        nested = [found for each in (struct, other) for found in nesters(operator, each)]
        if not nested:
            reason = "has different fields in another namespace: safe only while neither is nested"
            return _Clash(Severity.WARNING, reason, notes)
        notes += [Note(field.place, f"nested in `{outer.name}` here") for outer, field in nested]
        consequence = "it is nested, and sizes are looked up by bare name, whatever the namespace"
    if of_one_operator(operator.project, struct, other):
        reason = f"has different fields elsewhere in its operator: if both are built, {consequence}"
        return _Clash(Severity.WARNING, reason, notes)
    return _Clash(Severity.ERROR, f"has different fields in another operator: {consequence}", notes)


def _linked_apart(struct: Struct, other: Struct) -> bool:
    unnamed = "" in struct.namespace and struct.place.path != other.place.path
    return unnamed or struct.namespace != other.namespace


def _describe(field: Field | None) -> str:
    if not field:
        return "nothing"
    size = f" ({field.size} bytes)" if field.form is not Form.SCALAR and field.size else ""
    return f"`{field.type_text} {field.name}`{size}"
