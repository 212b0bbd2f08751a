"""The host's half of `tiling-struct-registration`: macro structs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ascendlint.closure import closure
from ascendlint.finding import Finding, Note, Rule, Severity, Unresolved
from ascendlint.layout import Form, Struct, macro_structs
from ascendlint.layout.fills import Fills
from ascendlint.layout.guesses import open_conditions, unless_built, unseen_headers
from ascendlint.layout.macro_context import HEADER, lacks_header, lacks_namespace
from ascendlint.layout.namesakes import built_together
from ascendlint.layout.registrations import (
    DEFAULT,
    FOR_KEY,
    NONE,
    READ_DEFAULT,
    REGISTER,
    Registration,
    generates_classes,
    kernel_calls,
    macro_structs_named,
    operator_type,
    registrations,
    registrations_in,
)
from ascendlint.layout.sides import host_side, kernels_of
from ascendlint.project import Operator
from ascendlint.project.unit import Unit
from ascendlint.source import Place


def host_findings(rule: Rule, operator: Operator) -> Iterator[Finding]:
    project = operator.project
    paths = [path for path in host_side(operator) if path in project.surveys]
    yield from _nothing_registered(rule, operator, paths)
    if not any(project.surveys[path].macro_structs for path in paths):
        return
    found = registrations(operator)
    yield from _repeated(rule, operator, found)
    yield from _keyed(rule, operator, found)
    yield from _nested(rule, operator, found)
    yield from _unregistered(rule, operator, found)
    for path in paths:
        if path in operator.files:
            yield from _surroundings(rule, operator, path)


def _nothing_registered(rule: Rule, operator: Operator, host: list[str]) -> Iterator[Finding]:
    """The host fills a struct, and neither side registers any."""
    project = operator.project
    if any(project.file(path).mentions(REGISTER) for path in host):
        return
    has_macros = any(project.surveys[path].macro_structs for path in host)
    if has_macros and operator.definitions:
        return  # `_unregistered` names the operator
    registering = operator.roots_mentioning(f"{DEFAULT}|{FOR_KEY}|{NONE}|TILING_STRUCT_SEL")
    roots = [root for root in kernels_of(operator) if root not in registering]
    fills = Fills(operator).all if roots else []
    fill = next((f for f in fills if f.spelling and f.place.path in operator.host_files), None)
    if not fill or operator.unit(fill.place.path, None).preprocessed.missing:
        return
    call = f"{REGISTER}(<Op>, " if fill.is_macro else f"{DEFAULT}("
    for unit in (unit for root in roots for unit in operator.variants(root)):
        reads = [each for each in kernel_calls(unit).reads if each.name == READ_DEFAULT]
        if reads and not unit.preprocessed.missing:
            yield rule.finding(
                Severity.WARNING,
                reads[0].place,
                f"no tiling struct is registered, so `{READ_DEFAULT}` has no type to read",
                notes=[Note(fill.place, f"the host fills `{fill.spelling}` here")],
                help=f"add `{call}{fill.spelling})` to the {'host' if fill.is_macro else 'entry'}",
                symbol="no default",
            )


def _repeated(rule: Rule, operator: Operator, found: Sequence[Registration]) -> Iterator[Finding]:
    by_name: dict[str, list[Registration]] = {}
    for each in found:
        earlier = by_name.setdefault(each.name, [])
        for first in (other for other in earlier if built_together(operator.project, each, other)):
            is_one_file = first.place.path == each.place.path
            if first.struct != each.struct:
                fate = f"only one of `{first.struct}` and `{each.struct}` takes effect"
            elif is_one_file:
                fate = "the macro defines its helper class twice, so the host does not compile"
            else:
                continue
            yield rule.finding(
                Severity.ERROR if is_one_file else Severity.WARNING,
                each.place,
                f"`{each.name}` is registered twice: {fate}",
                notes=[Note(first.place, f"first registered here, with `{first.struct}`")],
                help="keep one, and register a struct for one key as `Op_<key>`",
                symbol=f"{each.name} twice",
                unresolved=open_conditions(each.place, first.conditions ^ each.conditions),
            )
            break
        earlier.append(each)


def _keyed(rule: Rule, operator: Operator, found: Sequence[Registration]) -> Iterator[Finding]:
    project, defined = operator.project, {definition.type for definition in operator.definitions}
    defaults = {each.name: each for each in reversed(found) if each.key is None}  # the first wins
    told = set()
    for each in (each for each in found if each.name not in defined):
        default = defaults.get(each.operator)
        if each.key is None:
            owners = (type for type in (*defined, *defaults) if each.name.startswith(f"{type}_"))
            if not each.name.endswith("Op") and (owner := max(owners, key=len, default="")):
                key = each.name.removeprefix(f"{owner}_")
                message = f"`{each.name}` is never looked up: `{key}` is not a plain decimal key"
                help = "write the key's digits, with no macro, prefix, suffix or leading zero"
                yield rule.finding(
                    Severity.WARNING, each.place, message, help=help, symbol=each.name
                )
        elif default and default.struct == each.struct and built_together(project, each, default):
            yield rule.finding(
                Severity.WARNING,
                each.place,
                f"`{each.struct}` is the default too: a kernel with this key gets the class twice",
                notes=[Note(default.place, "registered as the default here")],
                help="remove this line: a key with no registration has the default",
                symbol=each.name,
            )
        elif not default and each.operator not in told and _is_whole(operator, each):
            told.add(each.operator)
            yield rule.finding(
                Severity.ERROR,
                each.place,
                f"`{each.name}` has no default `{each.operator}`: the build makes no tiling class",
                help=f"add `{REGISTER}({each.operator}, ...)`, or correct the operator's name",
                symbol=f"{each.operator} default",
                unresolved=_unless_complete(operator, each.place, each.conditions),
            )


def _unless_complete(
    operator: Operator, place: Place, conditions: Iterable[str]
) -> Iterator[Unresolved]:
    """Why a registration that a place in the host needs may not be missed."""
    yield from open_conditions(place, conditions)
    yield from unseen_headers(operator.unit(place.path, None), "register it")
    for root in kernels_of(operator):
        for unit in operator.variants(root):
            yield from _unless_generated(operator, unit, place)


def _unless_generated(operator: Operator, unit: Unit, place: Place) -> Iterator[Unresolved]:
    yield from unless_built(operator, unit, place)
    yield from unseen_headers(unit, "give the kernel a plain struct")


def _is_whole(operator: Operator, registration: Registration) -> bool:
    """Whether a default for this registration would be in sight."""
    path = registration.place.path
    if path not in operator.files or not (operator.definitions or kernels_of(operator)):
        return False
    if not generates_classes(operator):
        return False
    return all(each.name != registration.operator for each in _around(operator, path))


def _around(operator: Operator, path: str) -> list[Registration]:
    """What any operator registers in the units that hold a file."""
    return registrations_in(operator, closure([path], operator.project.compiled_into))


def _nested(rule: Rule, operator: Operator, found: Sequence[Registration]) -> Iterator[Finding]:
    tops = {(each.struct, each.place.path): each for each in found if not each.is_for_nesting}
    structs = {
        inner.place: inner
        for name, path in tops
        for struct in macro_structs_named(operator, name, path)
        for inner in struct.with_nested()
    }
    told = set()
    for field in (field for struct in structs.values() for field in struct.fields):
        inner = field.type.struct
        if field.form is not Form.STRUCT or not inner or inner.name in told:
            continue
        told.add(inner.name)
        names = f"{inner.name}Op", f"{inner.name}OpApi"
        named = [each for each in found if each.name in names]
        for path in () if named else operator.project.files_defining(inner.name):
            named += [each for each in _around(operator, path) if each.name in names]
        if any(each.struct == inner.name for each in named) or not generates_classes(operator):
            continue
        notes = [Note(each.place, f"`{each.name}` is given to `{each.struct}`") for each in named]
        yield rule.finding(
            Severity.ERROR,
            field.place,
            f"`{inner.name}` is not registered as `{names[0]}`: the kernel does not build",
            notes=[Note(inner.place, "defined here"), *notes],
            help=f"add `{REGISTER}({names[0]}, {inner.name})` after its definition",
            symbol=names[0],
            unresolved=_unless_complete(operator, field.place, field.conditions),
        )


def _unregistered(
    rule: Rule, operator: Operator, found: Sequence[Registration]
) -> Iterator[Finding]:
    """A kernel reads a macro struct that the build does not generate."""
    registered = {name for each in found for name in (each.name, each.operator)}
    missing = {definition.type for definition in operator.definitions} - registered
    surveys, taken = operator.project.surveys, {each.struct for each in found}
    paths = [p for p in operator.host_files if missing or set(surveys[p].macro_structs) - taken]
    structs = {struct.name: struct for path in paths for struct in macro_structs(operator, path)}
    for root in kernels_of(operator) if structs else ():
        for unit in operator.variants(root):
            calls = kernel_calls(unit)
            for read in calls.reads if calls.uses_macro_structs else ():
                name = read.arguments[0]
                guesses = chain(
                    open_conditions(read.place, read.conditions),
                    _unless_generated(operator, unit, read.place),
                    _unseen_in_host(operator, structs.values()),
                )
                if (
                    read.name == READ_DEFAULT
                    and missing
                    and (type := operator_type(operator, unit)) in missing
                ):
                    tops = (s for s in structs.values() if f"{s.name}Op" not in registered)
                    yield rule.finding(
                        Severity.ERROR,
                        read.place,
                        f"no tiling struct is registered for `{type}`: the kernel does not build",
                        notes=[Note(s.place, "a struct of the host") for s in islice(tops, 1)],
                        help=f"add `{REGISTER}({type}, ...)`, with the name exactly as in `OP_ADD`",
                        symbol=f"{type} default",
                        unresolved=guesses,
                    )
                    break
                if name in structs and name not in taken and not unit.named(name):
                    taken.add(name)
                    yield rule.finding(
                        Severity.ERROR,
                        read.place,
                        f"`{name}` is registered for no key, so the kernel has no such class",
                        notes=[Note(structs[name].place, "the host defines it here")],
                        help=f"add `{REGISTER}(<Op>_<key>, {name})` for each key that reads it",
                        symbol=f"{name} unregistered",
                        unresolved=guesses,
                    )


def _unseen_in_host(operator: Operator, structs: Iterable[Struct]) -> Iterator[Unresolved]:
    for path in sorted({struct.place.path for struct in structs}):
        yield from unseen_headers(operator.unit(path, None), "register it")


def _surroundings(rule: Rule, operator: Operator, path: str) -> Iterator[Finding]:
    structs = macro_structs(operator, path)
    outside = next((struct for struct in structs if lacks_namespace(operator, struct)), None)
    if outside:
        message = f"`{outside.name}` is defined outside `optiling`: the host does not compile"
        help = "put the definition and its registration in `namespace optiling`"
        guesses = open_conditions(outside.place, {c for f in outside.fields for c in f.conditions})
        yield rule.finding(
            Severity.ERROR,
            outside.place,
            message,
            help=help,
            symbol="namespace",
            unresolved=guesses,
        )
    includes = operator.project.surveys[path].includes
    if structs and HEADER not in includes and lacks_header(operator, structs[0]):
        message = f"`{structs[0].name}` needs the macros of `{HEADER}`, which is not included first"
        help = f'add `#include "{HEADER}"`'
        yield rule.finding(Severity.WARNING, structs[0].place, message, help=help, symbol="header")
