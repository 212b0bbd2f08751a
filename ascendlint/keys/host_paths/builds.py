"""The builds that an `OpDef` declares: each chip, with each combination of its tensors' types."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from ascendlint.project.chips import Chip
from ascendlint.project.dtypes import DataTypes, kernel_type, tensor_lists, type_macro
from ascendlint.project.op_def import Config, Definition
from ascendlint.project.operator import Operator
from ascendlint.syntax.file import SourceFile

MAX_COMBINATIONS = 256  # of independent type lists


class Tensor(NamedTuple):
    type: str | None  # such as `DT_FLOAT`; None: out of sight
    is_required: bool


class Build(NamedTuple):
    """What is None is out of sight."""

    soc: str | None = None
    chip: Chip | None = None
    inputs: tuple[Tensor, ...] | None = None
    outputs: tuple[Tensor, ...] | None = None
    types: tuple[tuple[str, str], ...] = ()  # each `DTYPE_X`, with its type such as `DT_FLOAT`

    def may_have(self, wanted: DataTypes) -> bool:
        known = ((wanted.get(macro), kernel_type(type)) for macro, type in self.types)
        return all(one == other for one, other in known if one and other)


def declared_builds(operator: Operator, definitions: Sequence[Definition]) -> list[Build]:
    if len(definitions) != 1:
        return [Build()]
    [definition], chosen = definitions, operator.project.options.chips
    file = operator.project.file(definition.path)
    configs = [each for each in definition.configs if not chosen or each.chip in chosen]
    builds = (build for each in configs or [definition.default] for build in _builds(file, each))
    return list(dict.fromkeys(builds))


def _builds(file: SourceFile, config: Config) -> Iterator[Build]:
    def listed(method: str) -> dict[str, list[str]]:
        is_alone = len(file.invocations("OP_ADD")) == 1
        return (tensor_lists(file, method, config.soc) if is_alone else None) or {}

    kinds = listed("ParamType")

    def tensors(names: Sequence[str] | None, types: dict[str, str]) -> tuple[Tensor, ...] | None:
        macros = map(type_macro, names or ())
        found = tuple(Tensor(types.get(each), kinds.get(each) == ["REQUIRED"]) for each in macros)
        return None if names is None else found

    soc = config.soc if config.chip else None
    for types in _combinations(listed("DataType"), listed("DataTypeList")):
        inputs, outputs = tensors(config.inputs, types), tensors(config.outputs, types)
        yield Build(soc, config.chip, inputs, outputs, tuple(types.items()))


def _combinations(tied: dict[str, list[str]], free: dict[str, list[str]]) -> list[dict[str, str]]:
    """`DataType` lists go column by column, and a `DataTypeList` goes with anything."""
    tied, free = ({name: types for name, types in each.items() if types} for each in (tied, free))
    if len(set(map(len, tied.values()))) > 1 or not tied.keys().isdisjoint(free):
        return [{}]
    if prod(map(len, free.values())) > MAX_COMBINATIONS:
        free = {}
    columns = dict.fromkeys(zip(*tied.values(), strict=True)) or [()]
    return [
        dict(zip([*tied, *free], column + rest, strict=True))
        for column in columns
        for rest in product(*free.values())
    ]
