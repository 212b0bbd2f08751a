"""The keys that the host sets, held against those that the kernel files are built for."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import msgspec

from ascendlint.keys.built import DEFAULT_KEY, Keys, keys_of
from ascendlint.keys.host_keys import Certainty, HostKey, host_keys
from ascendlint.keys.host_paths.declared import REGISTER_BASED
from ascendlint.keys.template_keys import template_keys
from ascendlint.project.operator import Operator
from ascendlint.project.places import file_stem, in_tests
from ascendlint.source import Place

# The register-based chips have kernel and host files of their own, marked by the vendor's names.
_REGISTER_BASED = re.compile(r"arch35|regbase|_apt\.")


class Kernel(msgspec.Struct, frozen=True, dict=True):
    """One kernel file, over all its chips and data types."""

    path: str
    entry: Place
    units: list[Keys]

    @cached_property
    def built(self) -> set[int] | None:
        """None if some keys are out of sight, or come from templates."""
        keys = {build.key for each in self.units for build in each.builds()}
        is_blind = any(
            each.are_templates or each.unread or (each.unit.preprocessed.missing and not each.uses)
            for each in self.units
        )
        numbers = {key for key in keys if isinstance(key, int)}
        return None if is_blind or numbers != keys else numbers

    @property
    def lacks_default_key(self) -> bool:
        if all(each.are_templates for each in self.units):
            return not any(template_keys(each.unit).may_select_zero for each in self.units)
        return (built := self.built) is not None and DEFAULT_KEY not in built


class Unbuilt(msgspec.Struct, frozen=True):
    key: HostKey
    kernel: Kernel
    is_new_choice: bool  # one of the constants in it leads to no built key at all
    is_only_gap: bool  # every other combination of its tiling function's choices is built

    @property
    def place(self) -> Place:
        """Where the host names the key: a shared base class may make the call."""
        origins = self.key.origins
        is_named = self.key.certainty is Certainty.SURE or self.key.place.path != self.key.tiler
        return origins[-1] if origins and is_named else self.key.place


def entry_files(operator: Operator) -> list[list[str]]:
    """The kernel files, grouped by the host definitions that they serve."""
    groups: dict[object, list[str]] = {}
    for root in operator.roots:
        if operator.has_entry(root) and not in_tests(root, operator.folder):
            served = tuple(each.type for each in operator.definitions_of(root))
            groups.setdefault(served if operator.host_files else root, []).append(root)
    return list(groups.values())


def kernels(operator: Operator, paths: Sequence[str]) -> Iterator[Kernel]:
    for path in paths:
        units = operator.variants(path)
        entries = (unit.place(f) for unit in units for f in unit.functions if f.is_entry)
        if entry := next(entries, None):
            yield Kernel(path, entry, [keys_of(unit) for unit in units])


def unbuilt_keys(operator: Operator, paths: Sequence[str], *, thorough: bool) -> list[Unbuilt]:
    """`paths` is one group of `entry_files`."""
    keys = [
        each for each in host_keys(operator, paths[0], thorough=thorough) if each.key is not None
    ]
    group = list(kernels(operator, paths)) if keys else []
    register_based = [kernel for kernel in group if _is_register_based(operator, kernel.path)]
    found, is_whole = [], _has_every_file(operator, paths)
    for tiler in dict.fromkeys(key.tiler for key in keys):
        meant = group
        if _is_register_based(operator, tiler):
            if REGISTER_BASED not in operator.chips_of(paths[0]):
                continue
            meant = register_based or group
        own = [key for key in keys if key.tiler == tiler]
        built = {key for kernel in meant for key in kernel.built or ()}
        handled = [key for key in own if key.key in built]
        for key in (key for key in own if key.key not in built and built):
            # Beside a kernel whose keys are not known, only the company it keeps places a key.
            beside = [each for each in handled if each.place == key.place and each.key]
            if beside or (is_whole and all(each.built is not None for each in meant)):
                numbers = {each.key for each in handled}
                kernel = max(meant, key=lambda each: len(numbers & (each.built or set())))
                used = {origin for each in handled for origin in each.origins}
                is_only_gap = _is_only_gap(operator, key, keys, kernel.built or set())
                found.append(Unbuilt(key, kernel, not used.issuperset(key.origins), is_only_gap))
    return found


def _has_every_file(operator: Operator, paths: Sequence[str]) -> bool:
    """A repository may publish the host code for a chip, and hold its kernel file back."""
    stems = set(map(file_stem, paths))
    configs = (config for each in operator.definitions_of(paths[0]) for config in each.configs)
    named = {config.stem for config in configs}
    return named <= stems or named.isdisjoint(stems)


def _is_only_gap(operator: Operator, key: HostKey, keys: list[HostKey], built: set[int]) -> bool:
    own = [each for each in keys if each.tiler == key.tiler]
    others = [each for each in own if each.certainty and each.key != key.key]
    rest = {each.key for each in others}
    if rest and rest <= built and len(built - {each.key for each in keys}) == 1:
        return True  # the one key that is built and never set is likely this one, mistyped
    # The rows of one table share their origin, and the operator may never use some of them.
    if key.is_exact and all(each.origins != key.origins for each in others):
        return len(rest) > 1 and rest <= built
    return len(rest) > 2 and rest == built and _is_one_sum(operator, own)


def _is_one_sum(operator: Operator, keys: list[HostKey]) -> bool:
    """With special cases beside the sum, or terms chosen far apart, the terms tend to be tied."""
    terms = {term for key in keys if key.certainty is Certainty.SUMMED for term in key.origins}
    functions = {operator.project.file(term.path).function_around(term) for term in terms} - {None}
    return len(functions) < 2 and all(terms.issuperset(k.origins) for k in keys if k.certainty)


def _is_register_based(operator: Operator, path: str) -> bool:
    return bool(_REGISTER_BASED.search(os.path.relpath(path, operator.folder)))
