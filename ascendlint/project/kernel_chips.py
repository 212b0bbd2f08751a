"""The chips that a kernel file is built for: `--soc`, or else `AddConfig`, or else a CMake file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from ascendlint.finding import Skip, SkipKind
from ascendlint.patterns import is_within
from ascendlint.project.chips import ALL_CHIPS, CHIPS, Chip, chip_named, chips_of_folder
from ascendlint.project.cmake import ChipSetting
from ascendlint.project.places import folders, parent

if TYPE_CHECKING:
    from ascendlint.project.operator import Operator

_UNKNOWN = "so the code and the limits of that chip are not checked"


class KernelChips(msgspec.Struct, frozen=True):
    chips: Sequence[Chip] = CHIPS
    is_named: bool = False  # false for a guess, and for a default that the build can override
    unknown: tuple[Skip, ...] = ()  # the further chips that are named


def kernel_chips(operator: Operator, kernel: str) -> KernelChips:
    if chosen := operator.project.options.chips:
        return KernelChips(chosen, is_named=True)
    if any(definition.configs for definition in operator.definitions_of(kernel)):
        return _configured(operator, kernel)
    return _from_cmake(operator, kernel)


def _configured(operator: Operator, kernel: str) -> KernelChips:
    definitions = operator.definitions_of(kernel)
    unknown = tuple(
        Skip.at(config.place, f"{_named(config.soc)}, {_UNKNOWN}", SkipKind.UNKNOWN_CHIP)
        for definition in definitions
        for config in definition.configs
        if config.place and not config.chip
    )
    if not all(definition.chips for definition in definitions):
        return KernelChips(unknown=unknown)
    # A chip may have a kernel file of its own, by `opFile.value` or an `archNN` folder.
    own = {build.config.chip for build in operator.kernel_builds if build.path == kernel}
    own = own or {*_by_folder(kernel, operator.folder)}
    chips = [chip for chip in ALL_CHIPS if any(chip in each.chips for each in definitions)]
    return KernelChips([chip for chip in chips if chip in own] or chips, True, unknown)


def _by_folder(kernel: str, top: str) -> set[Chip]:
    return {chip for name in folders(kernel, top) for chip in chips_of_folder(name)}


def _named(soc: str | None) -> str:
    return f"`{soc}` is not a known chip" if soc else "the name of this chip is not a literal"


def _from_cmake(operator: Operator, kernel: str) -> KernelChips:
    setting = cmake_setting(operator, kernel)
    if setting is None:
        return KernelChips()
    named = {name: chip_named(name) for name in setting.names}
    source = os.path.relpath(setting.path, parent(kernel))
    unknown = tuple(
        Skip(kernel, 1, f"in {source}, {_named(name)}, {_UNKNOWN}", SkipKind.UNKNOWN_CHIP)
        for name, chip in named.items()
        if not chip
    )
    chips = [chip for chip in ALL_CHIPS if chip in named.values()]
    by_folder = _by_folder(kernel, parent(setting.path))
    if not chips or (by_folder and by_folder.isdisjoint(chips)):
        return KernelChips(unknown=unknown)
    if setting.is_default and not _is_usable_default(operator, kernel, setting, chips):
        return KernelChips(unknown=unknown)
    return KernelChips(chips, not setting.is_default, unknown)


def cmake_setting(operator: Operator, kernel: str) -> ChipSetting | None:
    """The nearest, as far as the project that builds the file."""
    project = operator.project
    top = project.build_of(kernel).project
    names = folders(kernel, top)
    above = (os.path.join(top, *names[:depth]) for depth in reversed(range(len(names) + 1)))
    return next(filter(None, map(project.chip_setting, above)), None)


def _is_usable_default(
    operator: Operator, kernel: str, setting: ChipSetting, chips: Sequence[Chip]
) -> bool:
    """A default is often left as a template had it, so it must be near and hide no code.

    A chip without separate cores would hide the asynchronous calls of Matmul.
    """

    def arms(among: Sequence[Chip]) -> set[object]:
        return {arm for chip in among for arm in operator.unit(kernel, chip).preprocessed.signature}

    return (
        is_within(setting.path, parent(operator.folder))
        and any(chip.mix for chip in chips)
        and arms(CHIPS) <= arms(chips)
    )
