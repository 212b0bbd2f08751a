"""One call of an operator, as the SDK's getters show it to the host: a build, and free inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from ascendlint.keys.host_paths.builds import Build, Tensor
from ascendlint.project.chips import Chip, chip_named
from ascendlint.project.dtypes import TYPE_NUMBERS, size_of_number
from ascendlint.syntax.integers import BOOL, INT, LONG, UINT, ULONG, Integer

NOT_FOUND = ULONG(-1)  # `npos`

_TENSOR = re.compile(r"Get(?:Optional|Required|Dynamic)?(Input|Output)(?:Desc|Shape|Tensor)")
_SAME_TENSOR = ("GetStorageShape", "GetOriginShape", "GetShape")
_ATTRIBUTES = ("GetAttrPointer", "GetInt", "GetBool", "GetStr", "GetListInt")
_ALWAYS_THERE = re.compile(r"Get(?:Attrs|PlatformInfo|(?:Raw)?TilingData|WorkspaceSizes|NodeName)")
_SUCCEEDS = re.compile(r"mem(?:cpy|set)_s|Set(?:BlockDim|ScheduleMode|LocalMemorySize)")
_CORE_COUNT = re.compile(r"GetCoreNum(?:Ai[cv])?")
_REGISTER_BASED = (3510, 5102)
_SAME_VERSION = {"ascend910_93": "ascend910b"}  # to `GetSocVersion`
_RENAMED = {"ascend910_95": "ascend950"}


class NotUnderstoodError(Exception):
    """Its text is the reason, as a clause."""


class NeedsInputError(Exception):
    """The build alone does not decide it."""


class Handle(NamedTuple):
    """A pointer or a reference that the SDK hands out."""

    kind: str  # `Input`, `Output`, `Attribute`, or the getter's name
    position: int = 0


class ChipName(NamedTuple):
    """A `SocVersion`."""

    name: str


Datum = Integer | str | Handle | ChipName
Choose = Callable[[str, object], int | str]  # a free input, by its kind and what it belongs to


class Sample:
    def __init__(self, build: Build, choose: Choose | None = None) -> None:
        self._build, self._choose = build, choose
        self.reads_build = False

    def number(self, kind: str, owner: object) -> Integer:
        return LONG(int(self._free(kind, owner)))

    def _free(self, kind: str, owner: object) -> int | str:
        if not self._choose:
            raise NeedsInputError
        return self._choose(kind, owner)

    def is_there(self, handle: Handle) -> bool:
        if handle.kind in ("Input", "Output"):
            tensor = self._tensor(handle)
            return bool(tensor and tensor.is_required) or bool(self._free("flag", handle))
        if handle.kind == "GetCompileInfo":
            return bool(self._free("flag", handle))
        return True

    def pointed_at(self, handle: Handle) -> Datum:
        if handle.kind == "Flag":
            return BOOL(int(self._free("flag", handle)))
        return self.number("number", handle) if handle.kind == "Attribute" else handle

    def context_call(self, name: str, type: str, first: Callable[[], Integer]) -> Datum | None:
        """A getter of the context or the platform. `type` is its template argument."""
        if tensor := _TENSOR.fullmatch(name):
            return Handle(tensor[1], first().value)
        if name == "GetStr" or (name in _ATTRIBUTES and type == "char"):
            return str(self._free("text", first().value))
        if name in _ATTRIBUTES and type not in ("float", "double"):
            is_flag = name == "GetBool" or type == "bool"
            return Handle("Flag" if is_flag else "Attribute", first().value)
        if _ALWAYS_THERE.fullmatch(name) or name == "GetCompileInfo":
            return Handle(name)
        if _SUCCEEDS.fullmatch(name):
            return INT(0)
        if _CORE_COUNT.fullmatch(name):
            return UINT(int(self._free("cores", name)))
        if name == "GetSocVersion":
            return self.soc_version()
        if name == "GetCurNpuArch":
            return self.architecture()
        if name == "IsRegbaseSocVersion":
            return BOOL(self.architecture().value in _REGISTER_BASED)
        return None

    def method(self, handle: Handle, name: str, arguments: Sequence[Datum]) -> Datum | None:
        if handle.kind not in ("Input", "Output"):
            return self.number("size", handle) if name == "GetSize" else None
        match name, arguments:
            case "GetDataType", []:
                tensor = self._tensor(handle)
                if not tensor or tensor.type not in TYPE_NUMBERS:
                    raise NotUnderstoodError("the types that the `OpDef` declares are out of sight")
                return INT(TYPE_NUMBERS[tensor.type])
            case "GetDimNum", []:
                return ULONG(len(self._shape(handle)))
            case "IsScalar", []:
                return BOOL(not self._shape(handle))
            case "GetShapeSize", []:
                return LONG(prod(self._shape(handle)))
            case "GetDim", [Integer(value=index)]:
                shape = self._shape(handle)
                return LONG(shape[index] if 0 <= index < len(shape) else 1)
        return handle if name in _SAME_TENSOR else None

    def _shape(self, tensor: Handle) -> list[int]:
        rank = int(self._free("rank", tensor))
        return [int(self._free("size", (tensor, axis))) for axis in range(rank)]

    def _tensor(self, handle: Handle) -> Tensor | None:
        self.reads_build = True
        tensors = (self._build.inputs if handle.kind == "Input" else self._build.outputs) or ()
        return tensors[handle.position] if 0 <= handle.position < len(tensors) else None

    def chip(self) -> Chip:
        self.reads_build = True
        if not self._build.chip:
            raise NotUnderstoodError("the operator's chips are out of sight")
        return self._build.chip

    def short_name(self) -> str:
        """As the platform's `Short_SoC_version` gives it, but in lower case."""
        chip, soc = self.chip(), (self._build.soc or "").lower()
        return _RENAMED.get(soc, soc) if soc in chip.socs else chip.socs[0]

    def soc_version(self) -> ChipName:
        name = self.short_name()
        return ChipName(_SAME_VERSION.get(name, name))

    def architecture(self) -> Integer:
        if not (number := self.chip().npu_arch):
            raise NotUnderstoodError("the chip's architecture is not known")
        return UINT(number)


def sdk_constant(name: str) -> Datum | None:
    if name in TYPE_NUMBERS:
        return INT(TYPE_NUMBERS[name])
    if re.fullmatch(r"DAV_\d{4}", name):
        return UINT(int(name[-4:]))
    if re.fullmatch(r"(?:ASCEND\d|KIRIN|MC\d\d)\w*|RESERVED_VERSION", name):
        return ChipName(_RENAMED.get(name.lower(), name.lower()))
    return {"npos": NOT_FOUND, "EOK": INT(0)}.get(name)


def text_of(literal: str) -> str:
    """Chips' names are compared in lower case."""
    text = literal[1:-1]
    if chip_named(text) or re.match(r"(?i)ascend|kirin|\d{3}[bp]", text):
        return _RENAMED.get(text.lower(), text.lower())
    return text


def library_call(name: str, arguments: Sequence[Datum]) -> Datum | None:
    """A function of its arguments alone. A method's object is its first argument."""
    match name, arguments:
        case "GetSizeByDataType", [Integer(value=type)]:
            return INT(size) if (size := size_of_number(type)) else None
        case "min" | "max", [Integer() as one, Integer() as other]:
            return (min if name == "min" else max)(one, other, key=lambda each: each.value)
        case "strcmp" | "compare", [str(one), str(other)]:
            return INT((one > other) - (one < other))
        case "find", [str(text), str(part)]:
            return ULONG(text.find(part))
        case "strlen" | "size" | "length", [str(text)]:
            return ULONG(len(text))
        case "c_str" | "string", [str(text)]:
            return text
    return None
