"""Lists of attributes that bypass the `OpDef`.

A graph follows the prototype in `REG_OP`, and a handwritten launcher passes its `OP_ATTR`.
"""

import os
import re
from collections.abc import Iterator

import msgspec

from ascendlint.project.bodies import Unreadable
from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.project.scope import Scope, Type
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.lower import parse_expression

_OTHER_FOLDERS = ("op_api", "op_graph", "op_proto")
_DOUBLE = re.compile(r"\d*[.eE][\d.eE+-]*")


class AttrSource(msgspec.Struct, frozen=True):
    place: Place
    types: tuple[str, ...]  # as an `OpDef` spells them; empty where a launcher passes a value
    prototype_of: str = ""  # the operator's type
    passed: tuple[str, ...] = ()  # a launcher's arguments, as written


@once
def attribute_sources(operator: Operator) -> list[AttrSource]:
    project = operator.project
    beside = [project.operator(os.path.join(operator.folder, name)) for name in _OTHER_FOLDERS]
    paths = [*operator.host_files, *(path for each in beside for path in each.files)]
    return [source for file in map(project.file, paths) for source in _sources_in(file)]


def passed_type(operator: Operator, launcher: AttrSource, index: int) -> Type | None:
    """The type of a launcher's argument, where a declaration, a cast or a literal tells it."""
    function = operator.project.file(launcher.place.path).function_around(launcher.place)
    if not function or index >= len(launcher.passed):
        return None
    unit = operator.unit(function.path, None)
    try:
        declared = [
            each for each in n.walk(unit.body(function).block) if isinstance(each, n.Declare)
        ]
    except Unreadable:
        return None
    types = {each.name: each.type for each in function.parameters}
    types |= {each.name: each.type for each in declared}
    scope = Scope.of_body(unit, function)
    match parse_expression(launcher.passed[index]):
        case n.Name(plain=str(name)) if name in types:
            return scope.type(types[name])
        case n.Cast(type=type):
            return scope.type(type)
        case n.Literal(text=text) if _DOUBLE.fullmatch(text):
            return scope.type("double")
    return None


def _sources_in(file: SourceFile) -> Iterator[AttrSource]:
    for call in file.invocations("OP_ATTR") if "OP_ATTR" in file.source.text else ():
        passed = tuple(argument.text for argument in call.arguments)
        yield AttrSource(file.place(call.start, call.end), ("",) * len(passed), passed=passed)
    prototypes = file.invocations("REG_OP") if "REG_OP" in file.source.text else []
    attributes = file.invocations("(?:REQUIRED_)?ATTR") if prototypes else []
    ends = [*(call.start for call in prototypes[1:]), len(file.code)]
    for call, end in zip(prototypes, ends, strict=False):
        own = (each for each in attributes if call.end <= each.start < end)
        types = tuple("".join(type.text for type in each.arguments[1:2]) for each in own)
        name = "".join(each.text for each in call.arguments[:1])
        yield AttrSource(file.place(call.start, call.end), types, name)
