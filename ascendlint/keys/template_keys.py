"""Template keys: the parameters that a unit declares, and the combinations that it selects."""

import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from ascendlint.phrases import counted
from ascendlint.project.macro_calls import MacroCall, macro_calls
from ascendlint.project.memo import once
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax.integers import literal
from ascendlint.syntax.text import squeeze

DECLARE, SELECT = "ASCENDC_TPL_ARGS_DECL", "ASCENDC_TPL_SEL"
MAX_RANGE = 1 << 16

Value = int | str  # a number, or a name that is out of sight, such as `C_DT_FLOAT`

_RANGE, _LIST, _MIX = range(3)
_KINDS = "UINT|BOOL|DTYPE|DATATYPE|FORMAT|(?:SHARED_)?KERNEL_TYPE|TILING_STRUCT|ARGS"
_PART = rf"ASCENDC_TPL_(?:{_KINDS})_(?:DECL|SEL)"
_EVALUATED = ("DATATYPE", "FORMAT")  # of the other kinds, the build only picks out the digits
_SDK_NUMBERS = {
    f"ASCENDC_TPL_{name}": number
    for name, number in {
        **{"UI_RANGE": _RANGE, "UI_LIST": _LIST, "UI_MIX": _MIX},
        **{f"{bits}_BW": bits for bits in (1, 2, 4, 8)},
        **{"AIV_ONLY": 0, "AIC_ONLY": 1, "MIX_AIV_1_0": 4, "MIX_AIC_1_0": 5, "MIX_AIC_1_1": 6},
        **{"MIX_AIC_1_2": 7, "AICORE": 8, "VECTORCORE": 9},
        **{"MIX_AICORE": 10, "MIX_VECTOR_CORE": 11},
    }.items()
}


class Parameter(msgspec.Struct, frozen=True):
    """One `ASCENDC_TPL_<kind>_DECL` or `_SEL`."""

    name: str
    kind: str
    place: Place
    values: tuple[Value, ...] | None  # None: they cannot be known
    bits: int | None  # of a declared one
    fault: str = ""  # why the build cannot read the values as they are meant

    @property
    def numbers(self) -> frozenset[int] | None:
        """The values, if all are numbers."""
        known = [value for value in self.values or () if isinstance(value, int)]
        return frozenset(known) if self.values and len(known) == len(self.values) else None


class Group(msgspec.Struct, eq=False):
    """One `ASCENDC_TPL_ARGS_DECL` or `ASCENDC_TPL_ARGS_SEL`."""

    place: Place
    conditions: frozenset[str]
    varies: bool  # an open `#if` decides part of it, or a macro that is out of sight
    parameters: list[Parameter] = []
    struct: MacroCall | None = None  # `ASCENDC_TPL_TILING_STRUCT_SEL`

    def named(self, name: str) -> Parameter | None:
        return next((each for each in self.parameters if each.name == name), None)

    def may_hold(self, wanted: Mapping[str, int]) -> bool:
        """Whether some combination may have these values. What is not known may be anything."""
        return self.varies or all(
            wanted[each.name] in each.numbers
            for each in self.parameters
            if each.name in wanted and each.numbers
        )


class TemplateKeys(msgspec.Struct):
    declarations: list[Group] = []  # several only under rival `#if` arms
    selections: list[Group] = []
    is_complete: bool = True  # no macro that is out of sight may add selections

    def declaration_for(self, conditions: frozenset[str]) -> Group | None:
        """The declaration that surely holds under these open conditions."""
        holding = [each for each in self.declarations if each.conditions <= conditions]
        found = self.declarations if len(self.declarations) == 1 else holding
        return found[0] if len(found) == 1 and not found[0].varies else None

    @property
    def structs(self) -> list[MacroCall]:
        """Each `ASCENDC_TPL_TILING_STRUCT_SEL` of the selections."""
        return [each.struct for each in self.selections if each.struct]

    def may_select(self, key: int) -> bool:
        """A key packs its parameters from bit 0: a `UINT` by its value's index, the rest as is."""
        declaration = self.declaration_for(frozenset())
        if not declaration or not self.selections or not self.is_complete:
            return True
        wanted = {}
        for each in declaration.parameters:
            if each.bits is None and key:
                return True
            key, part = divmod(key, 1 << min(each.bits or 0, 64))
            if each.kind != "UINT":
                wanted[each.name] = part
            elif each.values and part >= len(each.values):
                return False
            elif each.values and isinstance(value := each.values[part], int):
                wanted[each.name] = value
        return not key and any(selection.may_hold(wanted) for selection in self.selections)


@once
def template_keys(unit: Unit) -> TemplateKeys:
    keys, group = TemplateKeys(), None
    parsed: dict[tuple[str, str, bool], Parameter] = {}  # selections repeat their parts
    for call in macro_calls(unit, (DECLARE, SELECT), _PART):
        kind = call.name.removeprefix("ASCENDC_TPL_").rpartition("_")[0]
        if call.name == SELECT:
            keys.is_complete &= not _has_unseen(call.arguments)
        elif kind == "ARGS" and call.text.strip():  # the build passes over an empty one
            declares = call.name == DECLARE
            varies = call.has_open_arms or _has_unseen(call.arguments[declares:])
            group = Group(call.place, call.conditions, varies)
            (keys.declarations if declares else keys.selections).append(group)
        elif group and kind == "TILING_STRUCT":
            group.struct = call
        elif group and call.name != "ASCENDC_TPL_KERNEL_TYPE_SEL" and call.text.strip():
            key = call.name, call.text, call.has_open_arms
            if key not in parsed:
                parsed[key] = _parameter(unit, call, kind.removeprefix("SHARED_"))
            group.parameters.append(replace(parsed[key], place=call.place))
    return keys


def _has_unseen(arguments: Sequence[str]) -> bool:
    return any(each and not each.startswith("ASCENDC_TPL_") for each in arguments)


def _parameter(unit: Unit, call: MacroCall, kind: str) -> Parameter:
    name, *texts = call.arguments
    scope = Scope(unit, call.place.path, call.offset)
    bits: int | None = 1 if kind == "BOOL" else 8
    try:
        values = [value for text in texts if text for value in _values(scope, squeeze(text), kind)]
        if kind == "UINT" and call.name.endswith("_DECL"):
            width = values.pop(0) if values else None
            bits = width if isinstance(width, int) else None
        listed = _spread(values) if kind == "UINT" else values
    except _Misread as fault:
        return Parameter(
            name, kind, call.place, None, None, "" if call.has_open_arms else str(fault)
        )
    known = None if listed is None or call.has_open_arms else tuple(listed)
    return Parameter(name, kind, call.place, known, bits)


class _Misread(Exception):
    pass


def _values(scope: Scope, text: str, kind: str) -> Iterator[Value]:
    if text in _SDK_NUMBERS:
        yield _SDK_NUMBERS[text]
    elif text.isdecimal():
        yield int(text)
    elif not re.match(r"ASCENDC_TPL_(?:IN|OUT)PUT\b", text):  # these only point at a tensor
        meant = literal(text) or scope.constant(text)
        digits = [int(run) for run in re.findall(r"[0-9]{1,40}", text)]
        if meant and kind not in _EVALUATED and digits != [meant.value]:
            seen = " and ".join(map(str, digits)) or "nothing"
            raise _Misread(f"the build picks out digits, so it reads `{text}` as {seen}")
        yield meant.value if meant else text


def _spread(values: Sequence[Value]) -> Sequence[Value] | None:
    """A `UINT` starts with its mode. Ranges come as their count, and then in pairs."""
    if values and values[0] == _LIST:
        return values[1:]
    numbers = [value for value in values if isinstance(value, int)]
    if len(numbers) < len(values):
        return None
    if len(numbers) < 2 or numbers[0] not in (_RANGE, _MIX):
        raise _Misread("its values must follow `ASCENDC_TPL_UI_LIST`, `_UI_RANGE` or `_UI_MIX`")
    mode, count, *rest = numbers
    if len(rest) < 2 * count:
        raise _Misread(f"it announces {counted(count, 'range')}, and gives {len(rest) // 2}")
    pairs = list(zip(rest[: 2 * count : 2], rest[1 : 2 * count : 2], strict=True))
    if sum(max(last - first, 0) for first, last in pairs) > MAX_RANGE:
        return None
    spread = [value for first, last in pairs for value in range(first, last + 1)]
    return spread + rest[2 * count :] * (mode == _MIX)
