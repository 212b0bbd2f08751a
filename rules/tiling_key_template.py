"""The declaration, the selections and the uses of template keys disagree.

`ASCENDC_TPL_ARGS_DECL` declares the parameters of a key and the values of each. The build compiles
the entry once for each combination in `ASCENDC_TPL_SEL`, with those values as its template
arguments. On the host, `GET_TPL_TILING_KEY` and `ASCENDC_TPL_SEL_PARAM` pack one value for each
parameter, in the declared order. Only a debug build checks their number, or that the combination
is selected; otherwise the launch fails for want of an entry.

| Severity | When |
|---|---|
| error | A selection omits or repeats a parameter, or has an undeclared name, kind or value. |
| error | Two selections share a combination. |
| error | Values are missing or repeated, or a `BOOL` is not 0 or 1. |
| error | A `UINT` lacks its mode, or a range that it announces. |
| error | A `UINT` has more values than its bits can number, or the key needs over 64 bits. |
| error | The build, which picks out digits, misreads a value: `0x10`, `true`, a `constexpr` name. |
| error | The entry takes another number of template arguments. |
| error | The host passes a constant that is not declared, or constants that no selection holds. |
| warning | The same, with something on the way there that is not resolved. |
| warning | The same in a method, which may go unused, or for one of an argument's values. |
| warning | The host passes too few or too many values. |
| warning | The entry has the declared names in another order. |
| info | One of an argument's values is selected, but not with the constants beside it. |

The host's values are followed through constants, casts, ternaries and the locals of the function.
Any other value matches everything, as does one that is assigned under a test of the chip. A method
that passes only zeros is taken for a stub. A request counts only if a host path can make it with
those values, as `tiling-key-unhandled` follows paths. A declaration whose parameters come from an
open `#if` or an unseen macro is listed as skipped. A kernel that is only launched directly, and
includes an operator's key header, is not checked.

## Bad

```cpp
ASCENDC_TPL_ARGS_DECL(Scale,
    ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 0, 1),
    ASCENDC_TPL_BOOL_DECL(BIAS, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
    ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 0, 1, 2),
    ASCENDC_TPL_BOOL_SEL(BIAS, 0, 1)));
```

## Good

```cpp
ASCENDC_TPL_ARGS_DECL(Scale,
    ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 0, 1, 2),
    ASCENDC_TPL_BOOL_DECL(BIAS, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
    ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 0, 1, 2),
    ASCENDC_TPL_BOOL_SEL(BIAS, 0, 1)));
```
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.keys.host_keys import Asked, asked_at
from ascendlint.keys.template_checks import Fault, declaration_faults, selection_faults
from ascendlint.keys.template_keys import DECLARE, Group, TemplateKeys, template_keys
from ascendlint.keys.template_requests import REQUEST, Request, requests_in
from ascendlint.layout.sides import units_of
from ascendlint.project import Operator
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.source import Place

RULE = Rule("tiling-key-template")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    yield from dict.fromkeys(_check(operator))  # chips mostly compile the same declarations


def _check(operator: Operator) -> Iterator[Finding | Skip]:
    project = operator.project
    roots = [r for r in operator.roots_mentioning(DECLARE) if not project.unit_test_folder(r)]
    roots = [root for root in roots if not _is_only_launched(operator, root)]
    if not roots:
        return
    asking = [root for root in operator.roots_mentioning(REQUEST) if root in roots]
    kernels = list(filter(operator.has_entry, roots))
    built: dict[Place, list[TemplateKeys]] = defaultdict(list)
    for root in kernels or roots:
        for unit in units_of(operator, root):
            keys = template_keys(unit)
            yield from _check_kernel(unit, keys)
            for declaration in keys.declarations if kernels else ():
                built[declaration.place].append(keys)
    for root in asking:
        unit = operator.unit(root, None)
        for request in requests_in(unit):
            if declared := template_keys(unit).declaration_for(request.call.conditions):
                # The host's view has the selections of chips that are not known here.
                kernel_keys = built[declared.place]
                in_sight = [*kernel_keys, template_keys(unit)] if kernel_keys else []
                kernel = kernels[0] if kernels else root
                if found := _check_request(operator, kernel, request, declared, in_sight):
                    yield found


def _is_only_launched(operator: Operator, root: str) -> bool:
    """No operator build reads its keys: it only borrows the header that declares them."""
    is_registered = operator.definitions or operator.project.file(root).mentions(DECLARE)
    return not is_registered and operator.has_entry(root) and bool(operator.launches(root))


def _check_kernel(unit: Unit, keys: TemplateKeys) -> Iterator[Finding | Skip]:
    for declaration in keys.declarations:
        if declaration.varies:
            reason = (
                "template keys are checked in part: an open `#if` or an unseen macro declares some"
            )
            yield Skip.at(declaration.place, reason)
        else:
            yield from map(_finding, declaration_faults(declaration))
    yield from map(_finding, selection_faults(keys))
    if keys.selections:
        yield from _check_entries(unit, keys)


def _finding(fault: Fault) -> Finding:
    return RULE.finding(
        Severity.ERROR,
        fault.place,
        fault.message,
        notes=fault.notes,
        help=fault.help,
        symbol=fault.symbol,
    )


def _check_entries(unit: Unit, keys: TemplateKeys) -> Iterator[Finding]:
    functions = unit.preprocessed.files[unit.root].functions
    entries = [each for each in functions if each.is_entry and unit.compiles(each)]
    if len({entry.name for entry in entries}) != 1:  # the others may be launched directly
        return
    for entry in entries:
        declaration = keys.declaration_for(frozenset(unit.conditions_of(entry) or ()))
        headers = Scope.at(unit, entry).headers(entry)
        head = range(entry.start - len(entry.head), entry.start)
        is_open = any(arm.end in head for arm in unit.project.file(entry.path).arms)
        if not declaration or not headers or is_open or any(p.is_pack for p in headers[-1]):
            continue
        taken, declared = headers[-1], [each.name for each in declaration.parameters]
        names = [each.name for each in taken]
        if not sum(each.default is None for each in taken) <= len(declared) <= len(taken):
            severity = Severity.ERROR
            message = f"takes {len(taken)} template argument{'s' * (len(taken) != 1)}"
            message += f", and the build gives {len(declared)}"
        elif names != declared and sorted(names) == sorted(declared):
            name, other = next(p for p in zip(names, declared, strict=True) if p[0] != p[1])
            severity = Severity.WARNING
            message = f"has its parameters in another order: `{name}` gets the value of `{other}`"
        else:
            continue
        yield RULE.finding(
            severity,
            unit.place(entry),
            f"`{entry.name}` {message}",
            notes=[_declared_here(declaration)],
            help="give the entry one template parameter for each declared one, in their order",
            symbol=entry.name,
        )


def _declared_here(declaration: Group) -> Note:
    names = ", ".join(each.name for each in declaration.parameters)
    return Note(declaration.place, f"the key is declared as ({names})")


def _check_request(
    operator: Operator,
    kernel: str,
    request: Request,
    declaration: Group,
    built: Sequence[TemplateKeys],
) -> Finding | None:
    parameters, given = declaration.parameters, len(request.values)
    if given != len(parameters):
        fate = "the rest are dropped"
        if given < len(parameters):
            fate = f"`{parameters[given].name}` is always encoded as 0"
        return RULE.finding(
            Severity.WARNING,
            request.call.place,
            f"the number of values is {given}, but the key declares {len(parameters)}: {fate}",
            notes=[_declared_here(declaration)],
            help="pass one value for each declared parameter, in their order",
            symbol=f"{request.function_name}: count",
        )
    for missing in _missing_entries(request, declaration, built):
        asked = asked_at(operator, kernel, request.call.place)
        if (guesses := _guesses(request, declaration, missing.wanted, asked)) is not None:
            return _no_entry(request, missing, guesses)
    return None


class _Missing(NamedTuple):
    severity: Severity
    wanted: Mapping[str, int]
    why: str
    note: Note


def _missing_entries(
    request: Request, declaration: Group, built: Sequence[TemplateKeys]
) -> Iterator[_Missing]:
    """The gravest first."""
    parameters, given = declaration.parameters, len(request.values)
    known = {p.name: values for p, values in zip(parameters, request.values, strict=True)}
    fixed = {name: only for name, (only, *more) in known.items() if not more and only is not None}
    others = sorted((n, v) for n in known if n not in fixed for v in known[n] if v is not None)
    if request.is_in_method and list(fixed.values()) == [0] * given:
        return  # the stub of a tiling class that never picks the key
    sure = Severity.WARNING if request.is_in_method else Severity.ERROR
    for name, value in [*fixed.items(), *others]:
        parameter = declaration.named(name)
        if parameter and parameter.numbers and value not in parameter.numbers:
            note = Note(parameter.place, f"the values of `{name}` are declared here")
            severity = sure if name in fixed else Severity.WARNING
            yield _Missing(severity, {name: value}, "is not declared", note)
    selections = [selection for keys in built for selection in keys.selections]
    if not selections or not all(keys.is_complete for keys in built):
        return
    asked = [(sure, fixed), *((Severity.WARNING, {name: value}) for name, value in others)]
    asked += [(Severity.INFO, fixed | {name: value}) for name, value in others]
    for severity, wanted in asked:
        if not any(selection.may_hold(wanted) for selection in selections):
            note = Note(selections[0].place, "the combinations that are built start here")
            yield _Missing(severity, wanted, "is in no selection", note)


def _guesses(
    request: Request, declaration: Group, wanted: Mapping[str, int], asked: list[Asked] | None
) -> Sequence[Unresolved] | None:
    """On the surest path that may ask for these values. None if there is no such path."""
    if asked is None:
        return [Unresolved(request.call.place, "the paths that lead here are not all followed")]
    names = [each.name for each in declaration.parameters]
    routes = [
        each.route
        for each in asked
        if all(
            v in (None, wanted.get(name, v)) for name, v in zip(names, each.values, strict=False)
        )
    ]
    return min(routes, key=lambda route: route.gravity).unresolved if routes else None


def _no_entry(request: Request, missing: _Missing, guesses: Sequence[Unresolved]) -> Finding:
    shown = ", ".join(f"{name}={value}" for name, value in missing.wanted.items())
    return RULE.finding(
        missing.severity,
        request.call.place,
        f"{shown} {missing.why}: a launch with this key finds no entry",
        notes=[missing.note],
        help="declare and select these values, or ask for others",
        symbol=f"{request.function_name}: {shown}",
        unresolved=guesses,
    )
