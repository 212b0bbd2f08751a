"""The sizes of element types, and what the `DTYPE_X` macros stand for in each build."""

import re
from collections.abc import Iterable, Mapping

from ascendlint.project.chips import Chip
from ascendlint.project.operator import Operator
from ascendlint.project.scope import Type
from ascendlint.project.unit import Unit
from ascendlint.syntax.file import SourceFile

DataTypes = Mapping[str, str]  # the type of each `DTYPE_X` in one build

# For each `ge::DataType`, the kernel's name of it, and its size.
_TYPES = {
    "DT_BOOL": ("bool", 1),
    **{
        f"DT_{sign}INT{bits}": (f"{sign.lower()}int{bits}_t", bits // 8)
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
    "DT_HIFLOAT8": ("hifloat8_t", 1),
    "DT_FLOAT8_E4M3FN": ("fp8_e4m3fn_t", 1),
    "DT_FLOAT8_E5M2": ("fp8_e5m2_t", 1),
    "DT_FLOAT8_E8M0": ("fp8_e8m0_t", 1),
    "DT_FLOAT16": ("half", 2),
    "DT_BF16": ("bfloat16_t", 2),
    "DT_FLOAT": ("float", 4),
    "DT_DOUBLE": ("double", 8),
    "DT_COMPLEX32": ("complex32", 4),
    "DT_COMPLEX64": ("complex64", 8),
}
_SIZES = dict(_TYPES.values())
_NUMBERED = {  # runs of `ge::DataType`, by their first number
    0: "FLOAT FLOAT16 INT8 INT32 UINT8",
    6: "INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING",
    16: "COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16",
    27: "BF16 UNDEFINED INT4 UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN",
    37: "FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1 FLOAT4_E1M2",
}
TYPE_NUMBERS = {
    f"DT_{name}": number
    for first, names in _NUMBERED.items()
    for number, name in enumerate(names.split(), first)
}
_SAME_TYPE = re.compile(r"(?:is_same(?:_v)?|IsSameType) (\w+) (\w+)(?:::value)?")
_RECEIVER = re.compile(r"\b(\w+)\s*(?:\.|->)\s*$")
_TENSORS = ("LocalTensor", "GlobalTensor")


def element_of(tensor: Type | None) -> Type | None:
    if not tensor or tensor.name not in _TENSORS or not tensor.arguments:
        return None
    return tensor.arguments[0].scope.type(tensor.arguments[0].text)


def size_of(element: Type, build: DataTypes) -> int | None:
    return element.builtin_size or _SIZES.get(build.get(element.name, element.name))


def size_of_number(number: int) -> int | None:
    """Of a `ge::DataType`, in bytes."""
    return next((size for name, (_, size) in _TYPES.items() if TYPE_NUMBERS[name] == number), None)


def type_macro(tensor: str) -> str:
    return f"DTYPE_{tensor.upper()}"


def value_in(build: DataTypes, symbol: str) -> int | None:
    """Of a `sizeof`, a type test or an `ORIG_DTYPE_X`, as the flow analysis spells them."""
    if symbol.startswith("sizeof("):
        return _SIZES.get(build.get(symbol.removeprefix("sizeof(")[:-1], ""))
    if test := _SAME_TYPE.fullmatch(symbol):
        one, other = (build.get(name, name) for name in test.groups())
        return one == other if one in _SIZES and other in _SIZES else None
    name = _TYPES[symbol][0] if symbol in _TYPES else build.get(symbol.removeprefix("ORIG_"))
    return list(_SIZES).index(name) if name else None  # these are only compared with each other


def type_test(symbol: str) -> tuple[str, int] | None:
    """For a test that an open type is a known one: the open type, and a number for the other."""
    if test := _SAME_TYPE.fullmatch(symbol):
        unknown, known = sorted(test.groups(), key=_SIZES.__contains__)
        if known in _SIZES and unknown not in (*_SIZES, "None"):
            return unknown, list(_SIZES).index(known)
    return None


def chips_sharing(operator: Operator, unit: Unit) -> list[Chip]:
    """Those of a kernel file's chips that compile this very text."""
    chips, signature = operator.chips_of(unit.root), unit.preprocessed.signature
    return [c for c in chips if operator.unit(unit.root, c).preprocessed.signature == signature]


def kernel_type(name: str) -> str | None:
    """What a kernel calls a type such as `DT_FLOAT16`."""
    return _TYPES[name][0] if name in _TYPES else None


def data_types(operator: Operator, chips: Iterable[Chip]) -> list[DataTypes]:
    """Each column of the `DataType` lists. If they are not plain, a build that says nothing."""
    if len(operator.definitions) != 1:
        return [{}]
    file = operator.project.file(operator.definitions[0].path)
    socs = {config.chip: config.soc for config in operator.definitions[0].configs}
    builds: list[DataTypes] = []
    for chip in chips:
        own = tensor_lists(file, "DataType", socs.get(chip)) or {}
        builds += [build for build in _columns(own) if build not in builds]
    return builds


def tensor_lists(file: SourceFile, method: str, soc: str | None) -> dict[str, list[str]] | None:
    """What a method such as `DataType` gives each tensor on a chip, by its `type_macro`.

    None if some are given to an object that is not seen to be any chip's configuration.
    """
    lists = _lists(file, method)
    added = [call.arguments for call in file.invocations("AddConfig") if len(call.arguments) == 2]
    configs = {name.text.strip('"'): config.text for name, config in added}
    if not lists.keys() <= {"this", *configs.values()}:
        return None
    return {**lists.get("this", {}), **lists.get(configs.get(soc or "", ""), {})}


def _lists(file: SourceFile, method: str) -> dict[str, dict[str, list[str]]]:
    """By the object that they are declared on, and then by macro."""
    lists: dict[str, dict[str, list[str]]] = {}
    given = re.compile(rf"[^;]*?\.\s*{method}\s*\(([^()]*)\)")
    for call in file.invocations("Input|Output"):
        if call.arguments and (listed := given.match(file.bare, call.end)):
            receiver = _RECEIVER.search(file.bare, max(call.start - 200, 0), call.start)
            macro = type_macro(call.arguments[0].text.strip('"'))
            names = _names(file, listed[1].strip())
            lists.setdefault(receiver[1] if receiver else "this", {})[macro] = names
    return lists


def _columns(lists: dict[str, list[str]]) -> list[DataTypes]:
    lists = {macro: names for macro, names in lists.items() if names}
    if len({len(names) for names in lists.values()}) != 1:
        return [{}]
    return [
        {m: type for m, name in zip(lists, column, strict=True) if (type := kernel_type(name))}
        for column in dict.fromkeys(zip(*lists.values(), strict=True))
    ]


def _names(file: SourceFile, argument: str) -> list[str]:
    """Of a list in braces, or of the variable that holds one."""
    if argument in ("REQUIRED", "OPTIONAL", "DYNAMIC"):
        return [argument]
    if argument.isidentifier():
        declared = re.search(rf"\b{argument}\s*=?\s*{{([^{{}}]*)}}", file.bare)
        argument = declared[1] if declared else ""
    return re.findall(r"\bDT_\w+", argument)
