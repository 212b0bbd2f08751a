"""What a name is worth in a run: a variable, a constant, or a setting of the build."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ascendlint.model import branches, construction, expressions, storage, unrun
from ascendlint.model.cells import Cell, Value
from ascendlint.model.guide import built_keys
from ascendlint.model.machine import Frame
from ascendlint.model.values import (
    INDEPENDENT,
    Dependences,
    Input,
    Number,
    Scalar,
    Setter,
    Tangle,
    Unknown,
    constant,
    unary,
)
from ascendlint.project.scope import Bound, Found, Scope, Type
from ascendlint.project.sdk_constants import SDK_CONSTANTS
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.integers import BOOL, INT, LIMITS, UINT, ULONG
from ascendlint.syntax.lower import parse_expression

KEY = "TILING_KEY_VAR"
CUBE_CORE = Input("on the cube core", BOOL, 0, (0, 1), setter=Setter.BUILD)

_BUILD_MACRO = re.compile(r"(?:ORIG_)?DTYPE_|FORMAT_")
_SDK_ENUMS = ("", "HardEvent", "TPosition", "QuePosition", "CubeFormat", "RoundMode", "pipe_t")
_SAME_TYPE = ("is_same", "is_same_v", "IsSameType")
_ENUMERATOR = re.compile(r"DT_\w+|FORMAT_(?:N[DZ]|FRACTAL\w*|[NCDHW01]{3,})|PIPE_\w+")
_SDK_CONSTANTS = {"AIV": INT(0), "AIC": INT(1)}
_SDK_CONSTANTS |= {name: INT(value) for name, value in SDK_CONSTANTS.items()}
_SDK_CONSTANTS |= {f"EVENT_ID{id}": UINT(id) for id in range(8)}
_SDK_CONSTANTS |= LIMITS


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
        return _setting(frame, meaning, f"<{meaning.name}>")
    if isinstance(meaning, Unknown):
        return meaning
    return _variable(frame, meaning) if meaning else _undeclared(frame, name)


def _meaning(scope: Scope, name: n.Name) -> Number | Bound | Input | Unknown | Found | None:
    if value := scope.leaf(name):
        return Number(value)
    is_bound, bound = scope.binding(name.plain or "")
    if is_bound:
        return bound or Input(name.name.last.name, UINT, 0, typed=False, setter=Setter.BUILD)
    variables = [f for f in scope.lookup(name.name.segments) if isinstance(f.declaration, Variable)]
    if len({found.scope for found in variables if found.scope.definition}) > 1:
        return Unknown(f"which `{name.name.last.name}` is meant")
    return variables[0] if variables else None


def _setting(frame: Frame, wanted: Input, *types: str) -> Scalar:
    """A fact about open types or template parameters. Only those that the build sets are inputs."""
    for name in types:
        if name.startswith("<") and name.strip("<>") not in frame.machine.settings:
            return Unknown(f"`{name.strip('<>')}` is not deduced")
    return frame.machine.read(wanted)


def _setter(name: str) -> Setter:
    return Setter.BUILD if _BUILD_MACRO.match(name) or name.startswith("<") else Setter.UNSEEN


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
            # Each open `#if` arm or specialisation gives it another value.
            cell.source, cell.setter = variable.name, Setter.UNSEEN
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
    if last.name in machine.guide.acting_names:
        unrun.note(frame, f"`{last.name}` may be called through a pointer")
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
        return machine.read(
            Input(f"defined({last.name[10:]})", BOOL, 0, (0, 1), setter=Setter.BUILD)
        )
    if last.name.isupper():
        return machine.read(Input(last.name, UINT, typed=False, setter=_setter(last.name)))
    if frame.this and not frame.this.type:
        return storage.member(frame, frame.this, last.name)
    return machine.globals.setdefault(
        last.name, Cell(last.name, source=last.name, setter=Setter.UNSEEN)
    )


def key(frame: Frame) -> Number:
    keys = built_keys(frame.machine.guide.unit)
    return frame.machine.read(Input(KEY, ULONG, keys[0] if keys else 0, keys, setter=Setter.NOBODY))


def _enumerator(frame: Frame, name: str) -> Number:
    """An SDK enumerator: its value is out of sight, and differs from that of any other."""
    numbers: dict[str, int] = frame.machine.remembered(("enumerators",), dict)
    value = numbers.setdefault(name, 100 + len(numbers))
    setter = Setter.NOBODY if name.partition("::")[0] in _SDK_ENUMS else Setter.UNSEEN
    made_up = Input(name, UINT, value, (value,), setter=setter)
    return Number(UINT(value), frozenset({Tangle(made_up)}))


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
    if any(each.arguments or each.is_indirect for each in (one, other)):
        return Unknown("two types cannot be compared")
    unknown = [each.name for each in (one, other) if not (each.builtin_size or each.definition)]
    if not unknown or (one.name == other.name and not one.is_open):
        is_same = (one.integer or one.name) == (other.integer or other.name)
        return Number(BOOL(is_same), first | second)
    question = Input(f"{one.name} is {other.name}", BOOL, 0, (0, 1), setter=_setter(unknown[0]))
    setting = _setting(frame, question, *unknown)
    return setting.also(first | second) if isinstance(setting, Number) else setting


def size_of(frame: Frame, operand: str) -> Scalar:
    type, depends = chosen(frame, frame.scope.types(operand))
    if operand in frame.locals:
        type = None if frame.locals[operand].rank else frame.locals[operand].type
    if type and type.builtin_size:
        return Number(ULONG(type.builtin_size), depends)
    if type and not type.definition:
        name = f"sizeof({type.name.strip('<>')})"
        size = Input(name, ULONG, 2, (1, 2, 4, 8), setter=_setter(type.name))
        return _setting(frame, size, type.name)
    return Unknown(f"the size of `{operand}` is not modelled")
