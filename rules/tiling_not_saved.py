"""A macro struct is filled, but its bytes or its size never reach the kernel.

The `set_` methods write to a buffer that the struct owns. `SaveToBuffer` copies it to the
framework's buffer, and `SetDataSize` says how many of those bytes to send. Without the first the
kernel reads bytes that nobody wrote, and without the second it is sent none.

| Severity | When |
|---|---|
| error | A registered struct is filled, and the host saves no struct at all. |
| error | A struct is saved, and the host sets no size at all. |
| warning | Only other structs are saved, or only the functions that save others set a size. |
| warning | A function that saves a local struct also returns success with it filled and unsaved. |

`GetTilingData<T>()` is no way to save a macro struct: it only casts the buffer, so the struct is
never constructed and its setters write through a wild pointer.

A struct that is built on the framework's buffer, or bound to it by `SetDataPtr`, needs no saving.
`GetTilingData<T>()` and `Append` set the size themselves, so plain structs need neither call.

## Limits

The host code must be in sight, with no `...` in it: an operator's host files, or a file that
registers a tiling function or asks for the framework's buffer. A struct that is passed to code out
of sight, or comes from there, is taken to be saved there. Saving in a static function or a method
that nothing calls does not count. Paths are followed within one function only, and the value given
to `SetDataSize` is not checked.

## Bad

```cpp
BEGIN_TILING_DATA_DEF(AddTilingData)
  TILING_DATA_FIELD_DEF(uint64_t, length);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, AddTilingData)

ge::graphStatus TilingFunc(gert::TilingContext *context) {
    AddTilingData tiling;
    tiling.set_length(4096);  // error: it stays in `tiling`
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Add).Tiling(TilingFunc);
```

## Good

```cpp
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(AddTilingData)
  TILING_DATA_FIELD_DEF(uint64_t, length);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, AddTilingData)

ge::graphStatus TilingFunc(gert::TilingContext *context) {
    AddTilingData tiling;
    tiling.set_length(4096);
    auto *raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Add).Tiling(TilingFunc);
}
```
"""

import re
from collections.abc import Iterator, Sequence

from ascendlint.fields import saving
from ascendlint.fields.host import TILING_REGISTRATION, Host, host_mentions, host_of
from ascendlint.fields.saving import BIND, SAVE, SIZE, SIZERS, Site
from ascendlint.finding import Finding, Note, Rule, Severity, Skip
from ascendlint.layout import Struct
from ascendlint.layout.registrations import sent_structs
from ascendlint.project import Operator

RULE = Rule("tiling-not-saved")

_TILING_FUNCTION = rf"{TILING_REGISTRATION}|\bGetRawTilingData\b"
_HOW_TO_SAVE = "call `SaveToBuffer(raw->GetData(), raw->GetCapacity())` after the last `set_` call"
_HOW_TO_SIZE = "call `context->GetRawTilingData()->SetDataSize(tiling.GetDataSize())`"


def check(operator: Operator) -> Iterator[Finding | Skip]:
    if not host_mentions(operator, "BEGIN_TILING_DATA_DEF"):
        return
    host = host_of(operator)
    if doubts := host.unreadable([SAVE, BIND]):
        yield from doubts
        return
    sites = saving.saves(host)
    for code in dict.fromkeys(site.code for site in sites):
        for exit in dict.fromkeys(saving.unsaved_returns(host, code)):
            save = next(site.call for site in sites if site.code is code)
            yield RULE.finding(
                Severity.WARNING,
                code.body.place(exit),
                "on some path this reports success with the tiling data filled and not saved",
                notes=[Note(code.body.place(save), "other paths save it here")],
                help=f"{_HOW_TO_SAVE}, on every path that succeeds",
                symbol=f"{code.function.name} returns unsaved",
            )
    if not operator.host_files and not host_mentions(operator, _TILING_FUNCTION):
        return
    absences = list(_absences(operator, host, sites))
    yield from (host.omissions() or absences) if absences else ()


def _absences(operator: Operator, host: Host, sites: Sequence[Site]) -> Iterator[Finding]:
    for struct in _registered(operator, host):
        if not any(saving.may_save(site, struct) for site in sites):
            yield from _unsaved(host, struct, sites)
    for site in sites:
        if site.call.name == SAVE and not saving.is_sized(host, site):
            yield _unsized(host, site)


def _registered(operator: Operator, host: Host) -> Iterator[Struct]:
    """The structs that an operator sends, and not those that are only nested."""
    types = "|".join(definition.type for definition in operator.definitions)
    is_sent = re.compile(rf"(?:{types})(?:_\d+)?" if types else r"\w+").fullmatch
    macros = [struct for struct in host.structs.by_place.values() if struct.is_macro]
    paths = {*operator.host_files, *(struct.place.path for struct in macros)}
    sent = (each for path in paths for each in sent_structs(operator.project.file(path)))
    names = {struct for name, struct in sent if is_sent(name)}
    return (struct for struct in macros if struct.name in names)


def _unsaved(host: Host, struct: Struct, others: Sequence[Site]) -> Iterator[Finding]:
    fill = saving.first_fill(host, struct)
    if not fill or saving.leaves_sight(host, struct) or host.is_used_elsewhere(struct, SAVE):
        return
    yield RULE.finding(
        Severity.WARNING if others or host.mentioning(SIZERS[1:]) else Severity.ERROR,
        fill.code.body.place(fill.call),
        f"`{struct.name}` is filled but never saved, so the kernel does not get these values",
        notes=[
            Note(struct.place, f"`{struct.name}` is defined here"),
            *(Note(s.code.body.place(s.call), "this saves another struct") for s in others[:1]),
        ],
        help=f"{_HOW_TO_SAVE}, and then `{SIZE}`",
        symbol=struct.qualified_name,
    )


def _unsized(host: Host, site: Site) -> Finding:
    function = site.code.function
    return RULE.finding(
        Severity.WARNING if host.mentioning(SIZERS) else Severity.ERROR,
        site.code.body.place(site.call),
        f"the tiling data is saved without `{SIZE}`, so none of it is sent to the kernel",
        help=_HOW_TO_SIZE,
        symbol=f"{function.class_name}::{function.name} sets no size".lstrip(":"),
    )
