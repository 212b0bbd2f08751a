"""The keys that the host sets, held against those that the kernel files are built for."""

from collections.abc import Iterator, Sequence, Set
from functools import cache, cached_property

import msgspec

from ascendlint.finding import Unresolved
from ascendlint.keys.built import Keys, keys_of
from ascendlint.keys.host_chips import EVERY_CHIP, is_register_based
from ascendlint.keys.host_keys import Certainty, HostKey, keys_on_any_chip
from ascendlint.keys.template_keys import template_keys
from ascendlint.project.chips import Chip
from ascendlint.project.operator import Operator
from ascendlint.project.places import file_stem, in_tests
from ascendlint.source import Place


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
    def has_templates(self) -> bool:
        return all(each.are_templates for each in self.units)

    def lacks(self, key: int) -> bool:
        if self.has_templates:
            return not any(template_keys(each.unit).may_select(key) for each in self.units)
        return (built := self.built) is not None and key not in built


class Unbuilt(msgspec.Struct, frozen=True):
    key: HostKey
    kernel: Kernel
    is_new_choice: bool  # one of the constants in it leads to no built key at all
    is_only_gap: bool  # every other combination of its tiling function's choices is built
    beside_unknown: bool  # another kernel file may be the one that it is for

    @property
    def unresolved(self) -> Iterator[Unresolved]:
        yield from self.key.route.unresolved
        if self.beside_unknown:
            yield Unresolved(self.kernel.entry, "the keys of another kernel file are not known")
        if any(k.unit.preprocessed.missing and not k.are_templates for k in self.kernel.units):
            yield Unresolved(self.kernel.entry, "a header that is not found may name more keys")

    @property
    def stands_out(self) -> bool:
        """False for a sum whose terms are each built, and may exclude each other."""
        if self.key.certainty is Certainty.SURE or self.kernel.has_templates:
            return self.key.certainty is Certainty.SURE
        is_keyless = not any(keys.uses for keys in self.kernel.units)
        return is_keyless or self.is_new_choice or self.is_only_gap

    @property
    def place(self) -> Place:
        """Where the host names the key: a shared base class may make the call."""
        origins = self.key.origins
        is_named = self.key.certainty is Certainty.SURE or self.key.place.path != self.key.tiler
        return (
            origins[-1]
            if origins and is_named and not self.kernel.has_templates
            else self.key.place
        )


def entry_files(operator: Operator) -> list[list[str]]:
    """The kernel files, grouped by the host definitions that they serve."""
    groups: dict[object, list[str]] = {}
    for root in operator.roots:
        if operator.has_entry(root) and not in_tests(root, operator.folder):
            served = tuple(each.type for each in operator.definitions_of(root))
            groups.setdefault(served if operator.host_files else root, []).append(root)
    return list(groups.values())


def kernels(
    operator: Operator, paths: Sequence[str], chips: Set[Chip] = EVERY_CHIP
) -> Iterator[Kernel]:
    """Each file as it is built for those of the chips that it serves, if any."""
    for path in paths:
        units = operator.variants(path, [c for c in operator.chips_of(path) if c in chips])
        entries = (unit.place(f) for unit in units for f in unit.functions if f.is_entry)
        if entry := next(entries, None):
            yield Kernel(path, entry, [keys_of(unit) for unit in units])


def unbuilt_keys(operator: Operator, paths: Sequence[str], *, thorough: bool) -> list[Unbuilt]:
    """`paths` is one group of `entry_files`. Paths that may well be dead are left out."""
    keys = [k for k in keys_on_any_chip(operator, paths[0], thorough=thorough) if k.key is not None]

    @cache
    def meant_by(tiler: str, chips: frozenset[Chip]) -> list[Kernel]:
        group = list(kernels(operator, paths, chips))
        marked = [each for each in group if is_register_based(operator, each.path)]
        return marked if marked and is_register_based(operator, tiler) else group

    found, is_whole = [], _has_every_file(operator, paths)
    for key in (each for each in keys if each.certainty):
        meant, number = meant_by(key.tiler, key.chips), key.key or 0
        built = {each for kernel in meant for each in kernel.built or ()}
        is_sure = is_whole and all(each.lacks(number) for each in meant)
        if not meant or number in built:
            continue
        handled = [each for each in keys if each.tiler == key.tiler and each.key in built]
        # Beside a kernel whose keys are not known, only the company it keeps places a key.
        if is_sure or any(each.place == key.place and each.key for each in handled):
            numbers = {each.key for each in handled}
            kernel = max(meant, key=lambda each: len(numbers & (each.built or set())))
            is_new = not {o for each in handled for o in each.origins}.issuperset(key.origins)
            is_only_gap = _is_only_gap(operator, key, keys, kernel.built or set())
            found.append(Unbuilt(key, kernel, is_new, is_only_gap, not is_sure))
    return found


def credible_unbuilt_keys(operator: Operator, paths: Sequence[str]) -> list[Unbuilt]:
    """Those that stand out, or that an input is seen to lead to."""
    if not unbuilt_keys(operator, paths, thorough=False):  # it spares the thorough search
        return []
    found = unbuilt_keys(operator, paths, thorough=True)
    return [each for each in found if each.stands_out or not each.key.route.unresolved]


def _has_every_file(operator: Operator, paths: Sequence[str]) -> bool:
    """A repository may publish the host code for a chip, and hold its kernel file back."""
    stems = set(map(file_stem, paths))
    configs = (config for each in operator.definitions_of(paths[0]) for config in each.configs)
    named = {config.stem for config in configs}
    return named <= stems or named.isdisjoint(stems)


def _is_only_gap(operator: Operator, key: HostKey, keys: list[HostKey], built: set[int]) -> bool:
    own = [each for each in keys if each.tiler == key.tiler and each.chips & key.chips]
    others = [each for each in own if each.certainty and each.key != key.key]
    others = [each for each in others if key.route.is_hidden or not each.route.is_hidden]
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
