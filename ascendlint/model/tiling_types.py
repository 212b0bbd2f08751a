"""One field's type on its way through the build, stage by stage, until one rejects it."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ascendlint.closure import closure
from ascendlint.finding import Note, Picture, Replay, Verdict
from ascendlint.layout import Category, Field, Form, Struct
from ascendlint.layout.kernel_names import kernel_declares
from ascendlint.layout.scalars import DOCUMENTED
from ascendlint.model.tiling_bytes import Library, Throws, transfer
from ascendlint.project import Operator
from ascendlint.project.places import KERNEL, side_folder
from ascendlint.syntax.names import parse_name
from ascendlint.syntax.text import words

_STAGES = ("host compiler", "host constructor", "kernel compiler", "8.1 static shape")
_TILING_STRUCTS = (Category.MACRO_STRUCT, Category.SDK_STRUCT)


class Outcome(NamedTuple):
    passes: bool | None  # None: the model cannot tell
    account: str


def replay_type(operator: Operator, struct: Struct, field: Field) -> Replay:
    outcomes = []
    for outcome in _stages(operator, struct, field):
        outcomes.append(outcome)
        if outcome.passes is False:
            break
    cells = [{True: "passes", False: "fails", None: "unknown"}[each.passes] for each in outcomes]
    cells += ["not reached"] * (len(_STAGES) - len(cells))
    picture = Picture(
        f"the type `{field.type_text}` through the build",
        tuple((stage, "passes") for stage in _STAGES),
        tuple(zip(_STAGES, cells, strict=True)),
    )
    steps = tuple(Note(field.place, each.account) for each in outcomes)
    if outcomes[-1].passes is False:
        return Replay(Verdict.CONFIRMED, outcomes[-1].account, (), steps, picture, 1)
    return Replay(Verdict.INCONCLUSIVE, "no stage of the build rejects it", (), steps, picture, 1)


def _stages(operator: Operator, struct: Struct, field: Field) -> Iterator[Outcome]:
    spelling, is_nested = field.type.spelling, field.form is Form.STRUCT
    yield _host_compiler(field)
    library = Library()
    try:
        record = library.construct(struct, [field])  # alone: its neighbours have their own findings
    except Throws as reason:
        yield Outcome(False, str(reason))
        return
    yield Outcome(True, f"the host records the type as the text `{spelling}`")

    pasted = f"the kernel's class declares `{field.name}` as `{field.type_text}`"
    if is_nested or (is_known := _kernel_knows(operator, field)):
        arrives = all(reading.is_right for reading in transfer(library, record))
        yield Outcome(arrives, f"{pasted}, and it reads back {'right' if arrives else 'wrong'}")
    elif is_known is None:
        yield Outcome(None, f"{pasted}, whose type is out of sight")
    else:
        yield Outcome(False, f"{pasted}, but no kernel file declares that type")

    is_listed = is_nested or spelling in DOCUMENTED
    has = "an entry" if is_listed else "no entry"
    yield Outcome(is_listed, f"CANN 8.1's static-shape generator has {has} for `{spelling}`")


def _host_compiler(field: Field) -> Outcome:
    """What the macro's own declarations ask of a type."""
    type, is_scalar = field.type, field.form is Form.SCALAR
    category = type.category
    if field.form is Form.STRUCT:
        code = f"{type.spelling} {field.name}{{nullptr}}"
        fault = "" if category in _TILING_STRUCTS else "no tiling macro gave it that constructor"
    else:
        code = f"{type.spelling} {field.name}_ = 0" if is_scalar else f"sizeof({type.spelling})"
        if category is Category.DEVICE_NUMBER:
            fault = f"only the device has `{type.name}`"
        elif is_scalar and category is Category.ENUM:
            fault = "0 does not convert to an enum"
        elif is_scalar and category is Category.NUMBER and "const" in words(type.spelling):
            code, fault = f"{field.name}_ = {field.name}", "the setter assigns to a constant"
        elif is_scalar and category in (Category.CLASS, *_TILING_STRUCTS):
            return Outcome(None, f"whether the host compiles `{code}` is not modelled")
        else:
            fault = ""
    if category is Category.OUT_OF_SIGHT:
        return Outcome(None, f"the host compiles `{code}` if it has that type")
    if fault:
        return Outcome(False, f"the host cannot compile `{code}`: {fault}")
    return Outcome(True, f"the host compiles `{code}`")


def _kernel_knows(operator: Operator, field: Field) -> bool | None:
    type, parsed = field.type, parse_name(field.type.spelling)
    name = parsed.last.name if parsed else type.spelling
    if kernel_declares(operator, name):
        return True
    if type.declared:
        folder = os.path.join(operator.folder, KERNEL)
        kernels = [path for path in operator.files if side_folder(path) == folder]
        return type.declared.path in closure(kernels, operator.project.includes.included)
    if type.category in (Category.NUMBER, Category.POINTER):
        return name == type.name  # a built-in type under its own name
    return None
