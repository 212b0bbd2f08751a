"""Which struct an operator registers for which key: on the host, or in the kernel."""

import re

import msgspec

from ascendlint.closure import closure
from ascendlint.keys.built import KEY_VARIABLE
from ascendlint.layout.macro_structs import macro_structs
from ascendlint.layout.records import Struct
from ascendlint.layout.sides import host_side, kernels_of
from ascendlint.project import Operator
from ascendlint.project.macro_calls import MacroCall, macro_calls
from ascendlint.project.memo import once
from ascendlint.project.op_def import snake_case
from ascendlint.project.places import is_header
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.integers import INT, ULONG
from ascendlint.syntax.lower import parse_expression

REGISTER = "REGISTER_TILING_DATA_CLASS"
DEFAULT, FOR_KEY = "REGISTER_TILING_DEFAULT", "REGISTER_TILING_FOR_TILINGKEY"
NONE = "REGISTER_NONE_TILING"
READ_DEFAULT, READ_MEMBER = "GET_TILING_DATA", "GET_TILING_DATA_MEMBER"
READS = READ_DEFAULT, READ_MEMBER, "GET_TILING_DATA_WITH_STRUCT", "GET_TILING_DATA_PTR_WITH_STRUCT"


class Registration(msgspec.Struct, frozen=True):
    """One `REGISTER_TILING_DATA_CLASS`."""

    name: str  # `Op`, `Op_<key>`, or `<Name>Op` for a nested struct
    struct: str
    place: Place
    conditions: frozenset[str]

    @property
    def operator(self) -> str:
        return self.name if self.key is None else self.name.rpartition("_")[0]

    @property
    def is_for_nesting(self) -> bool:
        return self.name == f"{self.struct}Op"

    @property
    def key(self) -> int | None:
        """The build looks a key up as text, so only plain decimal is one."""
        digits = re.search(r"_(0|[1-9][0-9]{0,19})$", self.name)
        return int(digits[1]) if digits else None


class KernelCalls(msgspec.Struct, frozen=True):
    """What one build of a kernel says about its tiling data."""

    defaults: list[MacroCall]
    keyed: list[MacroCall]
    reads: list[MacroCall]
    opts_out: bool  # by `REGISTER_NONE_TILING`

    @property
    def uses_macro_structs(self) -> bool:
        """Only then does the build generate classes from the host's registrations."""
        return not (self.defaults or self.keyed or self.opts_out)


@once
def registrations(operator: Operator) -> list[Registration]:
    return registrations_in(operator, host_side(operator))


def registrations_in(operator: Operator, paths: list[str]) -> list[Registration]:
    files = [file for file in map(operator.project.file, paths) if REGISTER in file.source.text]
    is_wrapped = any(REGISTER in each.text for file in files for each in file.directives)
    found = {
        (call.place, call.text): Registration(name, struct, call.place, call.conditions)
        for path in (paths if is_wrapped else [file.path for file in files])
        for call in macro_calls(operator.unit(path, None), [REGISTER])
        if len(call.arguments) == 2
        for name, struct in [call.arguments]
    }
    return sorted(found.values(), key=lambda each: (not is_header(each.place.path), each.place))


def sent_structs(file: SourceFile) -> list[tuple[str, str]]:
    """The `Op` or `Op_<key>` and the struct of each registration that is written out in a file."""
    calls = (call.arguments for call in file.invocations(REGISTER) if len(call.arguments) == 2)
    return [(name.text, struct.text) for name, struct in calls if name.text != f"{struct.text}Op"]


def macro_structs_named(operator: Operator, name: str, seen_from: str) -> list[Struct]:
    """The macro structs of this name that a file includes, or else that its includers do."""
    project, defining = operator.project, operator.project.files_defining(name)
    paths = [p for p in closure([seen_from], project.includes.included) if p in defining]
    paths = paths or [path for path in host_side(operator) if path in defining]
    return [struct for path in paths for struct in macro_structs(operator, path, name)]


def registered_for(operator: Operator, unit: Unit) -> list[Registration]:
    """The host's registrations for a kernel's operator; none if that cannot be told."""
    found = [each for each in registrations(operator) if not each.is_for_nesting]
    type = operator_type(operator, unit)
    types = {each.operator for each in found}
    if not type and not operator.definitions and len(types) == 1:
        type = types.pop()
    return [each for each in found if type in (each.name, each.operator)]


def operator_type(operator: Operator, unit: Unit) -> str | None:
    """By its `OP_ADD`, or else by the entry's name."""
    defined = {definition.type for definition in operator.definitions_of(unit.root)}
    if len(defined) != 1:
        entries = {f.name for f in operator.project.file(unit.root).functions if f.is_entry}
        known = defined or {each.operator for each in registrations(operator)}
        defined = {type for type in known if snake_case(type) in entries}
    return defined.pop() if len(defined) == 1 else None


@once
def kernel_calls(unit: Unit) -> KernelCalls:
    calls = [call for call in macro_calls(unit, (DEFAULT, FOR_KEY, *READS)) if call.arguments]
    mentions = (
        unit.preprocessed.conditions_at(file.path, match.start())
        for file in unit.preprocessed.files.values()
        for match in re.finditer(rf"{NONE}\b", file.code)
    )
    return KernelCalls(
        [call for call in calls if call.name == DEFAULT],
        [call for call in calls if call.name == FOR_KEY and len(call.arguments) > 1],
        [call for call in calls if call.name in READS],
        any(conditions is not None for conditions in mentions),
    )


def generates_classes(operator: Operator) -> bool:
    """A kernel that registers plain structs makes the host's registrations idle."""
    units = [unit for root in kernels_of(operator) for unit in operator.variants(root)]
    return not units or any(kernel_calls(unit).uses_macro_structs for unit in units)


def struct_text(call: MacroCall) -> str:
    """The struct that a kernel's registration names."""
    return "".join(",".join(call.arguments[call.name == FOR_KEY :]).split())


def key_expression(call: MacroCall) -> n.Expression | None:
    """What `REGISTER_TILING_FOR_TILINGKEY` is given; None if `#if` would not take it."""
    text = call.arguments[0]
    if not text.startswith('"'):
        return None
    expression = parse_expression(text.replace('"', ""))
    allowed = n.Literal | n.Name | n.Unary | n.Binary | n.Ternary
    return expression if all(isinstance(node, allowed) for node in n.walk(expression)) else None


def covers(expression: n.Expression, key: int) -> bool:
    """The build tests it by `#if` in a file of its own, where every other name is 0."""
    value = evaluate(
        expression,
        lambda leaf: (
            ULONG(key) if isinstance(leaf, n.Name) and leaf.plain == KEY_VARIABLE else INT(0)
        ),
    )
    return bool(value and value.value)
