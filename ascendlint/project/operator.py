"""An operator's folder: the unit of deep analysis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ascendlint.closure import closure
from ascendlint.finding import Skip
from ascendlint.project.chips import Chip
from ascendlint.project.kernel_builds import KernelBuild, kernel_builds
from ascendlint.project.kernel_chips import KernelChips, kernel_chips
from ascendlint.project.launches import Launch, launches_of, wrapper_callers
from ascendlint.project.memo import Memos
from ascendlint.project.op_def import Definition, read_definitions
from ascendlint.project.places import (
    file_stem,
    is_header,
    is_host_side,
    is_kernel_side,
    side_folder,
)
from ascendlint.project.unit import Unit
from ascendlint.syntax.file import SourceFile

if TYPE_CHECKING:
    from ascendlint.project.project import Project


class Operator(Memos):
    def __init__(self, project: Project, folder: str, files: tuple[str, ...]) -> None:
        self.project, self.folder, self.files = project, folder, files
        self._units: dict[tuple[str, Chip | None], Unit] = {}
        self._chips: dict[str, KernelChips] = {}
        self._launches: dict[str, list[Launch]] = {}
        self._assumed: Sequence[Chip] = ()

    @cached_property
    def host_files(self) -> list[str]:
        """The host of its registered kernels. For one that is launched, see `launching_files`."""
        sides = {path: self.project.side_of(path) for path in self.files}
        hosts = [path for path, side in sides.items() if is_host_side(side)]
        if any(map(side_folder, hosts)):
            return [path for path in hosts if side_folder(path)]
        if hosts:  # many kernels beside a `host` folder need definitions to pair them
            return (
                hosts if len(self._entries) == 1 or any(map(self._defines_operator, hosts)) else []
            )
        return [] if any(sides.values()) else self._host_beside_kernel()

    @cached_property
    def kernel_files(self) -> list[str]:
        """Those in its `op_kernel` folder, or in the folder that stands for one."""
        return [path for path in self.files if is_kernel_side(self.project.side_of(path))]

    @cached_property
    def _entries(self) -> list[str]:
        return [path for path in self.files if self.project.surveys[path].has_entry]

    def has_entry(self, root: str) -> bool:
        """Whether a file defines an entry, or includes a header that does."""
        surveys = self.project.surveys
        if surveys[root].has_entry:
            return True
        included = closure([root], self.project.includes.included)
        return any(is_header(p) and p in surveys and surveys[p].has_entry for p in included)

    def launches(self, kernel: str) -> list[Launch]:
        """Where a kernel file's entries are launched directly, in any file of the project.

        The surest come first. A finding that rests on one passes on its `unresolved`.
        """
        if kernel not in self._launches:
            found = launches_of(self, kernel)
            self._launches[kernel] = sorted(found, key=lambda launch: len(launch.unresolved))
        return self._launches[kernel]

    def launching_files(self, kernel: str) -> list[str]:
        """The host of a kernel that is launched directly. The kernel file may be among them.

        They hold the launches, or call a function that holds one.
        """
        launches = self.launches(kernel)
        callers = (path for launch in launches for path in wrapper_callers(self, launch))
        return sorted({*(launch.place.path for launch in launches), *callers})

    def _host_beside_kernel(self) -> list[str]:
        """A plain folder with one kernel file is one operator. With more, nothing pairs them."""
        project, entries = self.project, self._entries
        if len(entries) > 1 or any(map(project.unit_test_folder, self.files[:1])):
            return []
        defining = [path for path in self.files if self._defines_operator(path)]
        if not entries and not defining:
            return []
        included = project.includes.included
        others = sorted(set(self.files).difference(closure(entries, included)).union(defining))
        hosts = [path for path in others if project.file(path).mentions("TilingContext|OP_ADD")]
        reached = closure(hosts, included)
        return [path for path in others if path in reached]

    def _defines_operator(self, path: str) -> bool:
        file = self.project.file(path)
        return file.mentions("OP_ADD") and bool(file.invocations("OP_ADD"))

    def is_host_only(self, path: str) -> bool:
        """A pasted operator may have its host and its kernel in one file."""
        is_pasted_whole = not self.project.side_of(path) and self.project.surveys[path].has_entry
        return path in self.host_files and not is_pasted_whole

    @cached_property
    def definitions(self) -> list[Definition]:
        files = map(self.project.file, self.host_files)
        defining = [file for file in files if "OP_ADD" in file.source.text]
        return [found for file in defining for found in read_definitions(file)]

    @cached_property
    def kernel_builds(self) -> list[KernelBuild]:
        """Each kernel file with each `AddConfig`, or chip of `--soc`, that it is built for."""
        return list(kernel_builds(self))

    @cached_property
    def roots(self) -> list[str]:
        """The files that are analysed as translation units."""
        return [path for path in self.files if self.project.is_root(path)]

    def roots_mentioning(self, *patterns: str) -> list[str]:
        """The roots whose text, with all it may include, matches every one of the patterns."""
        return [
            root
            for root, files in self._sources.items()
            if all(any(file.mentions(pattern) for file in files) for pattern in patterns)
        ]

    @cached_property
    def _sources(self) -> dict[str, list[SourceFile]]:
        sources = {}
        for root in self.roots:
            paths = closure([root], self.project.includes.included)
            tests = self.project.unit_test_folder(root)
            if tests:  # the operator's own code is judged as it ships, not through its tests
                paths = [path for path in paths if self.project.unit_test_folder(path) == tests]
            sources[root] = list(map(self.project.file, paths))
        return sources

    def definitions_of(self, kernel: str) -> list[Definition]:
        """The host definitions that a kernel file is paired with; all, if its name fits none."""
        stem = file_stem(kernel)
        return [d for d in self.definitions if stem in d.kernel_stems] or self.definitions

    def kernel_chips(self, kernel: str) -> KernelChips:
        if kernel not in self._chips:
            self._chips[kernel] = kernel_chips(self, kernel)
        return self._chips[kernel]

    def chips_of(self, kernel: str) -> Sequence[Chip]:
        """The chips that a kernel file is built for; `CHIPS` itself if nothing says."""
        found = self.kernel_chips(kernel)
        return self._assumed if self._assumed and not found.is_named else found.chips

    def assuming(self, chips: Sequence[Chip]) -> Operator:
        """The same operator, with these chips for each kernel whose own are not named."""
        other = Operator(self.project, self.folder, self.files)
        other._assumed = chips
        return other

    def unknown_chips(self) -> set[Skip]:
        """Those that are named for its entries, and for other files analysed so far."""
        kernels = [*self._chips, *self._entries]
        return {skip for kernel in kernels for skip in self.kernel_chips(kernel).unknown}

    def unit(self, root: str, chip: Chip | None) -> Unit:
        """A file with its includes, as compiled for a chip, or for the host."""
        if (root, chip) not in self._units:
            self._units[root, chip] = Unit(self.project, root, chip)
        return self._units[root, chip]

    def refused_directives(self) -> set[Skip]:
        """Those that were past a limit in the units that have been used so far."""
        used = (unit for unit in self._units.values() if "preprocessed" in vars(unit))
        return {skip for unit in used for skip in unit.preprocessed.refused}

    def units(self, root: str) -> list[Unit]:
        """The one unit of a host file, or the variants of a kernel file."""
        return [self.unit(root, None)] if self.is_host_only(root) else self.variants(root)

    def variants(self, root: str, chips: Sequence[Chip] | None = None) -> list[Unit]:
        """One unit for each different text that the chips make of a kernel file."""
        units: dict[object, Unit] = {}
        for chip in self.chips_of(root) if chips is None else chips:
            unit = self.unit(root, chip)
            units.setdefault(unit.preprocessed.signature, unit)
        return list(units.values())
