"""Lists of attributes that bypass the `OpDef`.

A graph follows the prototype in `REG_OP`, and a handwritten launcher passes its `OP_ATTR`.
"""

import os
from collections.abc import Iterator

import msgspec

from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.source import Place
from ascendlint.syntax.file import SourceFile

_OTHER_FOLDERS = ("op_api", "op_graph", "op_proto")


class AttrSource(msgspec.Struct, frozen=True):
    place: Place
    types: tuple[str, ...]  # as an `OpDef` spells them; empty where a launcher passes a value
    prototype_of: str = ""  # the operator's type


@once
def attribute_sources(operator: Operator) -> list[AttrSource]:
    project = operator.project
    beside = [project.operator(os.path.join(operator.folder, name)) for name in _OTHER_FOLDERS]
    paths = [*operator.host_files, *(path for each in beside for path in each.files)]
    return [source for file in map(project.file, paths) for source in _sources_in(file)]


def _sources_in(file: SourceFile) -> Iterator[AttrSource]:
    for call in file.invocations("OP_ATTR") if "OP_ATTR" in file.source.text else ():
        yield AttrSource(file.place(call.start, call.end), ("",) * len(call.arguments))
    prototypes = file.invocations("REG_OP") if "REG_OP" in file.source.text else []
    attributes = file.invocations("(?:REQUIRED_)?ATTR") if prototypes else []
    ends = [*(call.start for call in prototypes[1:]), len(file.code)]
    for call, end in zip(prototypes, ends, strict=False):
        own = (each for each in attributes if call.end <= each.start < end)
        types = tuple("".join(type.text for type in each.arguments[1:2]) for each in own)
        name = "".join(each.text for each in call.arguments[:1])
        yield AttrSource(file.place(call.start, call.end), types, name)
