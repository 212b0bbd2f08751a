"""What a name is worth in a run: a variable, a constant, or a setting of the build."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ascendlint.model import branches, construction, expressions, storage
from ascendlint.model.cells import Cell, Value
from ascendlint.model.guide import built_keys
from ascendlint.model.machine import Frame
from ascendlint.model.values import (
    INDEPENDENT,
    Dependences,
    Input,
    Number,
    Scalar,
    Tangle,
    Unknown,
    constant,
    unary,
)
from ascendlint.project.scope import Bound, Found, Scope, Type
from ascendlint.project.sdk_constants import SDK_CONSTANTS
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.integers import BOOL, INT, UINT, ULONG, IntegerType, promoted
from ascendlint.syntax.lower import parse_expression

KEY = "TILING_KEY_VAR"
CUBE_CORE = Input("on the cube core", BOOL, 0, (0, 1))

_SAME_TYPE = ("is_same", "is_same_v", "IsSameType")
_ENUMERATOR = re.compile(r"DT_\w+|FORMAT_(?:N[DZ]|FRACTAL\w*|[NCDHW01]{3,})|PIPE_\w+")
_SDK_CONSTANTS = {"AIV": INT(0), "AIC": INT(1)}
_SDK_CONSTANTS |= {name: INT(value) for name, value in SDK_CONSTANTS.items()}
_SDK_CONSTANTS |= {f"EVENT_ID{id}": UINT(id) for id in range(8)}
_SDK_CONSTANTS |= {  # those of the narrow types are `int`s
    f"{prefix}{bits}_MAX": promoted(IntegerType(bits, signed))((1 << (bits - signed)) - 1)
    for prefix, signed in (("INT", True), ("UINT", False))
    for bits in (8, 16, 32, 64)
}


def named(frame: Frame, name: n.Name) -> Value:
    plain, scope, machine = name.plain, frame.scope, frame.machine
    if plain in frame.locals:
        return frame.locals[plain]
    if plain == "this":
        return frame.this or Unknown("`this` is used outside a class")
    meaning = machine.remembered((scope, name.name), lambda: _meaning(scope, name))
    if isinstance(meaning, Number):
        return meaning
    if isinstance(meaning, Bound):
        return read(frame, meaning)
    if isinstance(meaning, Input):
        return machine.read(meaning)
    return _variable(frame, meaning) if meaning else _undeclared(frame, name)


def _meaning(scope: Scope, name: n.Name) -> Number | Bound | Input | Found | None:
    if value := scope.leaf(name):
        return Number(value)
    is_bound, bound = scope.binding(name.plain or "")
    if is_bound:
        return bound or Input(name.name.last.name, UINT, 0, typed=False)
    variables = [f for f in scope.lookup(name.name.segments) if isinstance(f.declaration, Variable)]
    return variables[0] if variables else None


def _variable(frame: Frame, found: Found) -> Value:
    variable, machine = found.declaration, frame.machine
    assert isinstance(variable, Variable)
    if variable.owner and not variable.static and frame.this:
        return storage.member(frame, frame.this, variable.name, [found])
    if variable not in machine.globals:
        reader = Frame(machine, found.scope)
        cell = machine.globals[variable] = storage.new_cell(reader, variable.name, variable.type)
        cell.rank = len(variable.dimensions)
        if len(frame.scope.unit.named(variable.name)) > 1 and variable.constant:
            cell.source = variable.name  # each open `#if` arm gives it another value
        elif variable.value:
            construction.initialise_from(reader, cell, variable.value)
        elif cell.integer:
            cell.value = constant(0, cell.integer)
    # A static member of a template has one value for each instantiation.
    return machine.globals.pop(variable) if variable.constant else machine.globals[variable]


def _undeclared(frame: Frame, name: n.Name) -> Value:
    machine = frame.machine
    *qualifier, last = name.name.segments
    trait = qualifier[-1] if qualifier and last.name == "value" else last
    if machine.core and last.name in machine.guide.acting_names:
        machine.core.lose(f"`{last.name}` may be called through a pointer")
    if trait.name in _SAME_TYPE and len(trait.arguments or ()) == 2:
        return _same_type(frame, trait.arguments or ())
    if last.name in ("ASCEND_IS_AIC", "ASCEND_IS_NOT_AIV", "g_coreType"):
        return machine.read(CUBE_CORE)
    if last.name in ("ASCEND_IS_AIV", "ASCEND_IS_NOT_AIC"):
        return unary("!", machine.read(CUBE_CORE))
    if last.name == KEY:
        return key(frame)
    if last.name in _SDK_CONSTANTS:
        return Number(_SDK_CONSTANTS[last.name])
    if last.name == "block_idx":
        return machine.read(Input("GetBlockIdx()", UINT, 0))
    if last.name.startswith("__specialisation") or trait.arguments is not None:
        return Unknown(f"the value of `{trait.name}` is out of sight")
    owner = qualifier[-1].name if qualifier and qualifier[-1].name not in ("AscendC", "ge") else ""
    if owner or _ENUMERATOR.fullmatch(last.name):
        return _enumerator(frame, f"{owner}::{last.name}")
    if last.name.startswith("__defined_"):
        return machine.read(Input(f"defined({last.name[10:]})", BOOL, 0, (0, 1)))
    if last.name.isupper():
        return machine.read(Input(last.name, UINT, typed=False))
    if frame.this and not frame.this.type:
        return storage.member(frame, frame.this, last.name)
    return machine.globals.setdefault(last.name, Cell(last.name, source=last.name))


def key(frame: Frame) -> Number:
    keys = built_keys(frame.machine.guide.unit)
    return frame.machine.read(Input(KEY, ULONG, keys[0] if keys else 0, keys))


def _enumerator(frame: Frame, name: str) -> Number:
    """An SDK enumerator: its value is out of sight, and differs from that of any other."""
    numbers: dict[str, int] = frame.machine.remembered(("enumerators",), dict)
    value = numbers.setdefault(name, 100 + len(numbers))
    return Number(UINT(value), frozenset({Tangle(Input(name, UINT, value, (value,)))}))


def spelling(frame: Frame, value: Scalar, node: n.Node) -> str:
    """The name of the SDK enumerator that a value is, or nothing. What chose it steers the run."""
    numbers: dict[str, int] = frame.machine.remembered(("enumerators",), dict)
    for name, number in numbers.items():
        if isinstance(value, Number) and value.value == number:
            frame.machine.steer(node, number, value.tangled - {Tangle(Input(name, UINT))})
            return name.rpartition("::")[2]
    return ""


def parsed(frame: Frame, text: str, scope: Scope) -> n.Expression:
    return frame.machine.remembered(
        (scope, text), lambda: parse_expression(scope.unit.expand(text, scope.path, scope.offset))
    )


def read(frame: Frame, bound: Bound) -> Value:
    return compile_time(frame, parsed(frame, bound.text, bound.scope), bound.scope)


def compile_time(frame: Frame, expression: n.Expression, scope: Scope) -> Value:
    machine = frame.machine
    machine.descend()
    value = expressions.evaluate(Frame(machine, scope), expression)
    machine.depth -= 1
    return value


def chosen(frame: Frame, types: Sequence[Type]) -> tuple[Type | None, Dependences]:
    """The one of several types that this run's build settings select."""
    depends = INDEPENDENT
    if len(types) == 1:
        return types[0], depends
    for type in types:
        for guard in type.when:
            value = branches.truth(frame, read(frame, guard.condition))
            depends |= value.tangled
            if isinstance(value, Number) and bool(value.value) != guard.holds:
                break
        else:
            return type, depends
    return None, depends


def _same_type(frame: Frame, spelled: Sequence[str]) -> Scalar:
    (one, first), (other, second) = (chosen(frame, frame.scope.types(text)) for text in spelled)
    if not one or not other:
        return Unknown("a type is out of sight")
    if one.name == other.name or all(t.builtin_size or t.definition for t in (one, other)):
        return Number(BOOL(one.name == other.name), first | second)
    # Such as `DTYPE_X`, which the build sets.
    setting = frame.machine.read(Input(f"{one.name} is {other.name}", BOOL, 0, (0, 1)))
    return setting.also(first | second)


def size_of(frame: Frame, operand: str) -> Scalar:
    type, depends = chosen(frame, frame.scope.types(operand))
    if operand in frame.locals:
        type = None if frame.locals[operand].rank else frame.locals[operand].type
    if type and type.builtin_size:
        return Number(ULONG(type.builtin_size), depends)
    if type and not type.definition:
        return frame.machine.read(Input(f"sizeof({type.name.strip('<>')})", ULONG, 2, (1, 2, 4, 8)))
    return Unknown(f"the size of `{operand}` is not modelled")
