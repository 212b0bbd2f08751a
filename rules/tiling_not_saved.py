"""The tiling data, or its size, never reaches the kernel.

A macro struct's `set_` methods write to a buffer that it owns. `SaveToBuffer` copies that to the
framework's buffer, and `SetDataSize` says how many of those bytes to send. Without the first the
kernel reads bytes that nobody wrote, and without the second it is sent none.

| Severity | When |
|---|---|
| error | A registered struct is filled, and the host saves no struct at all. |
| error | A struct is saved, or the raw buffer is filled, and the host sets no size at all. |
| error | The tiling function writes nothing to the buffer, and the kernel uses its tiling data. |
| warning | One of the first two, but no kernel in sight uses any tiling data. |
| warning | Only other structs are saved, or only the functions that save others set a size. |
| warning | A function that saves a local struct also returns success with it filled and unsaved. |

`GetTilingData<T>()` is no way to save a macro struct: it only casts the buffer, so the struct is
never constructed and its setters write through a wild pointer.

A struct that is built on the framework's buffer, or bound to it by `SetDataPtr`, needs no saving.
`GetTilingData<T>()` and `Append` set the size themselves, so plain structs need neither call.

An early return counts only if a data type and a chip that the `OpDef` declares can get to it. The
`default:` of a switch whose cases cover the declared types is not reported, and is listed as
skipped if those types are out of sight.

## Limits

The host code must be in sight, with no `...` in it: an operator's host files, or a file that
registers a tiling function or asks for the framework's buffer. A struct that is passed to code out
of sight, or comes from there, is taken to be saved there. Saving in a static function or a method
that nothing calls does not count. The filling and the early return must be in one function. The
value given to `SetDataSize` is not checked. If code out of sight is given the context, a missing
size is a warning at most, and a tiling function that writes nothing itself is listed as skipped.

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
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ascendlint.fields import saving
from ascendlint.fields.code import Code
from ascendlint.fields.fetches import may_fetch, used_fetches
from ascendlint.fields.host import TILING_REGISTRATION, Host, host_mentions, host_of, host_roots
from ascendlint.fields.raw_buffer import (
    RAW,
    context_escapes,
    is_context,
    is_raw,
    may_write,
    raw_writes,
    run_by,
    tiling_functions,
    unseen_takers,
)
from ascendlint.fields.saving import BIND, SAVE, SIZE, SIZERS, Site
from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.keys.host_paths.arrivals import Goal, guesses_to
from ascendlint.keys.host_paths.program import Program
from ascendlint.layout import Struct
from ascendlint.layout.registrations import sent_structs
from ascendlint.project import Operator
from ascendlint.syntax import nodes as n

RULE = Rule("tiling-not-saved")

_TILING_FUNCTION = rf"{TILING_REGISTRATION}|\bGetRawTilingData\b"
_SAVING_MACRO = re.compile(
    r"(?=[A-Z_]+$)(?!.*(?:LOG|CHECK|TPL|REPORT|ASSERT))\w*(?:TILING|SAVE)\w*"
)
_HOW_TO_SAVE = "call `SaveToBuffer(raw->GetData(), raw->GetCapacity())` after the last `set_` call"
_HOW_TO_SIZE = "call `context->GetRawTilingData()->SetDataSize(tiling.GetDataSize())`"


def check(operator: Operator) -> Iterator[Finding | Skip]:
    found = list(_lost(operator))
    yield from found or _never_written(operator)


def _lost(operator: Operator) -> Iterator[Finding | Skip]:
    """The host fills something, and it does not arrive."""
    if not host_mentions(operator, f"BEGIN_TILING_DATA_DEF|{RAW}"):
        return
    host = host_of(operator)
    if doubts := host.unreadable([SAVE, BIND]):
        yield from doubts
        return
    sites = saving.saves(host)
    for code in dict.fromkeys(site.code for site in sites):
        for exit, calls in dict(saving.unsaved_returns(host, code)).items():
            if (guesses := _guesses_to(operator, code, exit, calls)) is None:
                continue
            save = next(site.call for site in sites if site.code is code)
            yield RULE.finding(
                Severity.WARNING,
                code.body.place(exit),
                "on some path this reports success with the tiling data filled and not saved",
                notes=[Note(code.body.place(save), "other paths save it here")],
                help=f"{_HOW_TO_SAVE}, on every path that succeeds",
                symbol=f"{code.function.name} returns unsaved",
                unresolved=guesses,
            )
    if not operator.host_files and not host_mentions(operator, _TILING_FUNCTION):
        return
    absences = list(_absences(operator, host, sites))
    yield from (host.omissions() or absences) if absences else ()


def _guesses_to(
    operator: Operator, code: Code, exit: n.Return, calls: Mapping[n.Call, bool]
) -> Sequence[Unresolved] | None:
    """None if no declared type and chip gets there with the struct filled and not saved."""
    paths = dict.fromkeys([*host_roots(operator), *operator.host_files, code.function.path])
    marks = {(call.name, code.body.place(call)): fills for call, fills in calls.items()}
    goal = Goal(code.function, code.body.place(exit), marks)
    return guesses_to(Program(operator, list(paths)), goal)


def _absences(operator: Operator, host: Host, sites: Sequence[Site]) -> Iterator[Finding]:
    for struct in _registered(operator, host):
        if not any(saving.may_save(site, struct) for site in sites):
            yield from _unsaved(operator, host, struct, sites)
    if not host_mentions(operator, f"{_TILING_FUNCTION}|TilingContext"):
        return  # it saves to memory of its own, as for a direct launch
    for site in (*(each for each in sites if each.call.name == SAVE), *raw_writes(host)):
        if not saving.is_sized(host, site):
            yield _unsized(operator, host, site)


def _registered(operator: Operator, host: Host) -> Iterator[Struct]:
    """The structs that an operator sends, and not those that are only nested."""
    types = "|".join(definition.type for definition in operator.definitions)
    is_sent = re.compile(rf"(?:{types})(?:_\d+)?" if types else r"\w+").fullmatch
    macros = [struct for struct in host.structs.by_place.values() if struct.is_macro]
    paths = {*operator.host_files, *(struct.place.path for struct in macros)}
    sent = (each for path in paths for each in sent_structs(operator.project.file(path)))
    names = {struct for name, struct in sent if is_sent(name)}
    return (struct for struct in macros if struct.name in names)


def _unsaved(
    operator: Operator, host: Host, struct: Struct, others: Sequence[Site]
) -> Iterator[Finding]:
    typed = saving.first_fill(host, struct)
    fill = typed or (None if others else saving.untyped_fill(host, struct))
    if not fill or saving.leaves_sight(host, struct) or host.is_used_elsewhere(struct, SAVE):
        return
    guesses = []
    if not typed:
        reason = f"the type of what `{fill.call.name}` is called on is not known"
        guesses.append(Unresolved(fill.code.body.place(fill.call), reason, hides_code=True))
    yield RULE.finding(
        Severity.WARNING if others or host.mentioning(SIZERS[1:]) else _severity(operator),
        fill.code.body.place(fill.call),
        f"`{struct.name}` is filled but never saved, so the kernel does not get these values",
        notes=[
            Note(struct.place, f"`{struct.name}` is defined here"),
            *(Note(s.code.body.place(s.call), "this saves another struct") for s in others[:1]),
        ],
        help=f"{_HOW_TO_SAVE}, and then `{SIZE}`",
        symbol=struct.qualified_name,
        unresolved=[*guesses, *_unseen_savers(host, fill.code)],
    )


def _unseen_savers(host: Host, code: Code) -> Iterator[Unresolved]:
    """A macro that is out of sight can name the struct without being given it."""
    for node in code.nodes:
        used = node.expression if isinstance(node, n.Evaluate) else None
        name = used.callee if isinstance(used, n.Call) else used
        if isinstance(name, n.Name) and _SAVING_MACRO.fullmatch(name.plain or ""):
            reason = f"`{name.plain}` is out of sight, and may save the tiling data"
            yield Unresolved(code.body.place(name), reason, hides_code=True)
    yield from unseen_takers(host, code, is_raw, True)


def _unsized(operator: Operator, host: Host, site: Site) -> Finding:
    code, function = site.code, site.code.function
    how = "saved" if site.call.name == SAVE else "written to the raw buffer"
    return RULE.finding(
        Severity.WARNING if host.mentioning(SIZERS) else _severity(operator),
        code.body.place(site.call),
        f"the tiling data is {how} without `{SIZE}`, so none of it is sent to the kernel",
        help=_HOW_TO_SIZE if site.call.name == SAVE else f"call `{SIZE}` with the bytes written",
        symbol=f"{function.class_name}::{function.name} sets no size".lstrip(":"),
        unresolved=[*_unseen_savers(host, code), *unseen_takers(host, code, is_context, False)],
    )


def _severity(operator: Operator) -> Severity:
    """Nothing breaks if the kernel does not look at its tiling data."""
    return Severity.ERROR if may_fetch(operator) else Severity.WARNING


def _never_written(operator: Operator) -> Iterator[Finding | Skip]:
    """A tiling function that never takes the buffer's address."""
    types = {definition.type for definition in operator.definitions}
    if len(types) < 2 and (not types or may_write(partial(host_mentions, operator))):
        return
    host = host_of(operator)
    for definition in operator.definitions:
        tilers = tiling_functions(operator, host, definition)
        run = run_by(host, tilers)
        if not tilers or may_write(
            {word for each in run for word in host.words(each)}.__contains__
        ):
            continue
        if not (use := next(used_fetches(operator, definition), None)):
            continue
        codes = list(filter(None, map(host.code, run)))
        if doubts := host.unparsed(run) + host.omissions():
            yield from doubts
        elif succeeds := [code for code in codes if code.function in tilers and _succeeds(code)]:
            tiler, (place, guesses) = succeeds[0], use
            yield RULE.finding(
                Severity.ERROR,
                tiler.unit.place(tiler.function),
                f"`{tiler.function.name}` writes no tiling data, so the kernel reads bytes that "
                "nobody wrote",
                notes=[Note(place, "the kernel fetches its tiling data here, and uses it")],
                help="fill what `context->GetTilingData<T>()` gives, or save a macro struct",
                symbol=f"{definition.type} writes nothing",
                unresolved=[*guesses, *(u for code in codes for u in context_escapes(host, code))],
            )


def _succeeds(code: Code) -> bool:
    returned = (node.value for node in code.nodes if isinstance(node, n.Return))
    return any(value and "FAILED" not in code.body.text(value) for value in returned)
