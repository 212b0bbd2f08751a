"""What the build rejects in the declaration and the selections of template keys."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Note
from ascendlint.keys.template_keys import Group, Parameter, TemplateKeys, Value
from ascendlint.source import Place

KEY_BITS = 64

_FAILS = "the kernel does not build"
_NATIVE = ("C_DT_", "C_FORMAT_")


class Fault(msgspec.Struct, frozen=True):
    place: Place
    message: str
    help: str
    symbol: str
    notes: tuple[Note, ...] = ()


def declaration_faults(declaration: Group) -> Iterator[Fault]:
    yield from _list_faults(declaration, "declared")
    for each in declaration.parameters:
        count = len(set(each.values or ()))
        if each.kind == "UINT" and each.bits is not None and each.bits < KEY_BITS:
            needed = max((count - 1).bit_length(), 1)
            if needed > each.bits:
                message = f"`{each.name}` has {count} values, too many for a width of {each.bits}"
                message += f": {_FAILS}"
                yield Fault(each.place, message, f"give it {needed} bits", f"{each.name} width")
    bits = sum(each.bits or 0 for each in declaration.parameters)
    if bits > KEY_BITS:
        message = f"the parameters take {bits} bits, and a key has {KEY_BITS}: {_FAILS}"
        help = "narrow a `UINT`: its bits number its values, however large those are"
        yield Fault(declaration.place, message, help, "width")


def selection_faults(keys: TemplateKeys) -> Iterator[Fault]:
    sound = []
    for selection in keys.selections:
        declaration = keys.declaration_for(selection.conditions)
        if declaration and not selection.varies:
            faults = [*_list_faults(selection, "selected"), *_against(selection, declaration)]
            yield from faults
            sound += [selection] * (not faults)
        elif len(keys.declarations) == 1:
            yield from _visible_values(selection, keys.declarations[0])
    yield from _overlaps(sound)


def _list_faults(group: Group, verb: str) -> Iterator[Fault]:
    for each in group.parameters:
        values, help = each.values, "list each value once, as a decimal number or a macro for one"
        if each is not group.named(each.name):
            problem, help = f"is {verb} twice: {_FAILS}", "name each parameter once"
        elif each.fault:
            problem = f"is not {verb} as it is meant: {each.fault}"
        elif values is None:
            continue
        elif not values and each.kind not in ("DATATYPE", "FORMAT"):
            problem = f"has no value: {_FAILS}"
        elif len(set(values)) < len(values):
            problem = f"has the value {Counter(values).most_common(1)[0][0]} twice: {_FAILS}"
        elif each.kind == "BOOL" and each.numbers and max(each.numbers) > 1:
            problem = f"is a `BOOL` with the value {max(each.numbers)}: {_FAILS}"
            help = "use 0 and 1, or make it a `UINT`"
        else:
            continue
        yield Fault(each.place, f"`{each.name}` {problem}", help, f"{each.name} {verb}")


def _against(selection: Group, declaration: Group) -> Iterator[Fault]:
    for each in selection.parameters:
        declared = declaration.named(each.name)
        if not declared:
            problem, help = "is not declared", "use a declared name, or declare this one"
        elif declared.kind != each.kind:
            problem = f"is selected as `{each.kind}` and declared as `{declared.kind}`"
            help = "select it with the macro of its declared kind"
        elif undeclared := _undeclared(each, declared):
            problem = f"is selected with the undeclared value {undeclared[0]}"
            help = "add the value to the declaration, or take it out of the selection"
        else:
            continue
        note = Note((declared or declaration).place, "the declaration is here")
        yield Fault(each.place, f"`{each.name}` {problem}: {_FAILS}", help, each.name, (note,))
    missing = [each for each in declaration.parameters if not selection.named(each.name)]
    if missing and all(declaration.named(each.name) for each in selection.parameters):
        name, note = missing[0].name, Note(missing[0].place, "declared here")
        help = "select values for every declared parameter"
        message = f"this selection omits `{name}`: {_FAILS}"
        yield Fault(selection.place, message, help, f"{name} omitted", (note,))


def _visible_values(selection: Group, declaration: Group) -> Iterator[Fault]:
    """Where other parameters are out of sight, one that is declared once can still be checked."""
    counts = Counter(each.name for each in declaration.parameters)
    shared = [each for each in selection.parameters if counts[each.name] == 1]
    declared = [found for each in shared if (found := declaration.named(each.name))]
    return _against(
        replace(selection, parameters=shared), replace(declaration, parameters=declared)
    )


def _undeclared(selected: Parameter, declared: Parameter) -> list[Value]:
    """Numbers are compared with numbers, and the SDK's names for types and formats with names."""
    own, known = selected.values or (), declared.values or ()
    if declared.numbers:
        return [value for value in own if isinstance(value, int) and value not in known]
    if known and all(str(value).startswith(_NATIVE) for value in known):
        return [value for value in own if str(value).startswith(_NATIVE) and value not in known]
    return []


def _overlaps(selections: Sequence[Group]) -> Iterator[Fault]:
    """Sets of selections are bit masks, since a large operator has thousands."""
    holding: dict[tuple[str, Value], int] = {}
    under: dict[frozenset[str], int] = {}
    for index, selection in enumerate(selections):
        rivals = under.get(selection.conditions, 0)  # other conditions may never hold with these
        under[selection.conditions] = rivals | 1 << index
        for each in selection.parameters:
            sharing = 0
            for value in each.values or ():
                sharing |= holding.get((each.name, value), 0)
                holding[each.name, value] = holding.get((each.name, value), 0) | 1 << index
            rivals &= sharing
        if rivals and selection.parameters:
            yield _overlap(selection, selections[rivals.bit_length() - 1])


def _overlap(selection: Group, earlier: Group) -> Fault:
    theirs = {each.name: each.values or () for each in earlier.parameters}
    shared = ", ".join(
        f"{each.name}={next(value for value in each.values or () if value in theirs[each.name])}"
        for each in selection.parameters
    )
    note = Note(earlier.place, "first selected here")
    help = "let each combination belong to one selection"
    return Fault(selection.place, f"{shared} is selected twice: {_FAILS}", help, shared, (note,))
