"""Which kernel file is built for which `AddConfig`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Unresolved
from ascendlint.project.chips import Chip, chips_of_folder
from ascendlint.project.op_def import Config, Definition
from ascendlint.project.places import file_stem, folders, is_header, parent, side_folder
from ascendlint.source import Place

if TYPE_CHECKING:
    from ascendlint.project.operator import Operator


class KernelBuild(msgspec.Struct, frozen=True):
    definition: Definition
    config: Config
    path: str
    unresolved: tuple[Unresolved, ...]  # if no name says that it is this file


def kernel_builds(operator: Operator) -> Iterator[KernelBuild]:
    if not operator.definitions:
        return
    has_sides = any(map(operator.project.side_of, operator.files))
    sources = operator.kernel_files if has_sides else filter(operator.has_entry, operator.files)
    kernels = [path for path in sources if not is_header(path)]
    for definition in operator.definitions:
        for config in _configs(definition, operator.project.options.chips):
            yield from _pair(operator, definition, config, kernels)


def _configs(definition: Definition, chosen: tuple[Chip, ...]) -> list[Config]:
    if not chosen:
        return list(definition.configs or [definition.default])
    return [
        config
        for chip in chosen
        for config in [each for each in definition.configs if each.chip is chip]
        or [replace(definition.default, chip=chip)]
    ]


def _pair(
    operator: Operator, definition: Definition, config: Config, kernels: list[str]
) -> list[KernelBuild]:
    project = operator.project
    stems = (config.stem,) if config.stem else definition.kernel_stems
    paths = [path for path in kernels if file_stem(path) in stems]
    is_guess = config.stem is None and len(set(map(file_stem, paths))) > 1
    if not paths:
        claimed = {stem for each in operator.definitions for stem in each.kernel_stems}
        free = [p for p in kernels if file_stem(p) not in claimed and operator.has_entry(p)]
        entry = re.compile(rf"\bvoid\s+{re.escape(config.entry or definition.type)}\s*\(")
        paths = [path for path in free if entry.search(project.file(path).code)]
        if not paths and len(free) == len(operator.definitions) == 1:
            paths, is_guess = free, True
    paths = _for_chip(paths, config.chip, operator.folder)
    # The build looks no further than `op_kernel` itself: a namesake below it is a spare copy.
    paths = [path for path in paths if parent(path) == side_folder(path)] or paths
    guess = Unresolved(definition.place, f"`{definition.type}` may be built from another file")
    unresolved: tuple[Unresolved, ...] = (guess,) if is_guess or len(paths) > 1 else ()
    unresolved += tuple(_rivals(operator, definition))
    return [KernelBuild(definition, config, path, unresolved) for path in paths]


def _rivals(operator: Operator, definition: Definition) -> Iterator[Unresolved]:
    for other in operator.definitions:
        if other.type == definition.type:
            yield from rivalry(operator, definition.path, other.place, definition.type)


def rivalry(operator: Operator, path: str, other: Place, name: str) -> Iterator[Unresolved]:
    """Of two host files that define one thing, the deeper or longer path is likely a spare copy."""
    build_of = operator.project.build_of
    if path != other.path and build_of(path) == build_of(other.path):
        own, rival = ((each.count(os.sep), len(each)) for each in (path, other.path))
        reason = f"`{name}` is defined in another file too, and only one can be built"
        yield Unresolved(other, reason, hides_code=own > rival)


def _for_chip(paths: list[str], chip: Chip | None, folder: str) -> list[str]:
    """A file in the chip's own `archNN` folder takes the place of the general one."""
    archs = {
        path: next((name for name in folders(path, folder) if re.match(r"arch\d", name)), "")
        for path in paths
    }
    own = [path for path in paths if chip in chips_of_folder(archs[path])]
    return own or [path for path in paths if not archs[path]]
