"""Compares a project's findings with its baseline."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

import msgspec

from ascendlint.engine.baseline_file import Baseline, Entry
from ascendlint.engine.fingerprint import context_of, likeness, symbol_of
from ascendlint.engine.targets import Target
from ascendlint.finding import Finding

Fit = tuple[tuple[int, ...], int, int]  # a cost, the index of a finding, and that of an entry


class Comparison(msgspec.Struct):
    known: list[Finding] = []  # hidden by an entry
    fixed: list[Entry] = []  # looked for, and not found
    outdated: list[Entry] = []  # found with another path or severity
    missing: list[Entry] = []  # for the new and the outdated findings

    def add(self, other: "Comparison") -> None:
        self.known += other.known
        self.fixed += other.fixed
        self.outdated += other.outdated
        self.missing += other.missing

    def applied_to(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries that accept today's findings. Those that were not looked for stay."""
        kept = Counter(entries) - Counter([*self.fixed, *self.outdated])
        return [*kept.elements(), *self.missing]


def compare(
    baseline: Baseline, target: Target, findings: Sequence[Finding], unsure: Collection[str]
) -> Comparison:
    """`unsure` holds the resolved names of the files in which a finding may have been missed."""
    names = _Names(baseline, target.project.root)
    old = baseline.entries
    now = [_entry(finding, target, names) for finding in findings]
    exists = cache(lambda name: os.path.lexists(names.path_of(name)))
    real = cache(lambda name: target.project.links.resolved(names.path_of(name)))
    deleted = {entry.path for entry in old if not exists(entry.path)}
    paired = _pair(_fits(old, now, deleted, real))

    comparison = Comparison()
    for index, (finding, entry) in enumerate(zip(findings, now, strict=True)):
        earlier = old[paired[index]] if index in paired else None
        if earlier and entry.severity <= earlier.severity:  # a fault that got graver is news
            comparison.known.append(finding)
            if entry.severity < earlier.severity and not target.checks(
                entry.rule, finding.place.path
            ):
                continue  # an operator that was not analysed may have the graver one
        if not earlier or (earlier.path, earlier.severity) != (entry.path, entry.severity):
            comparison.missing.append(entry)
            comparison.outdated += filter(None, [earlier])
    for index in sorted(set(range(len(old))) - set(paired.values())):
        path = names.path_of(old[index].path)
        if real(old[index].path) not in unsure and target.checks(old[index].rule, path):
            comparison.fixed.append(old[index])
    return comparison


class _Names:
    """Paths as a baseline spells them. A link above the project must not show in them."""

    def __init__(self, baseline: Baseline, root: str) -> None:
        self._root, self._real_root = root, os.path.realpath(root)
        self._folder = os.path.realpath(os.path.dirname(baseline.path))

    def name_of(self, path: str) -> str:
        real = os.path.join(self._real_root, os.path.relpath(path, self._root))
        return os.path.relpath(real, self._folder).replace(os.sep, "/")

    def path_of(self, name: str) -> str:
        inner = os.path.relpath(os.path.join(self._folder, name), self._real_root)
        return os.path.normpath(os.path.join(self._root, inner))


def _entry(finding: Finding, target: Target, names: _Names) -> Entry:
    path = finding.place.path
    context = context_of(finding.place, target.project.file(path))
    target.project.release()
    return Entry(names.name_of(path), finding.rule, symbol_of(finding), finding.severity, context)


def _pair(fits: Iterable[Fit]) -> dict[int, int]:
    """For indexes of `now`, one of `old` each. The best fits go first, so a new copy is left."""
    paired: dict[int, int] = {}
    taken: set[int] = set()
    for _, index, earlier in sorted(fits):
        if index not in paired and earlier not in taken:
            paired[index] = earlier
            taken.add(earlier)
    return paired


def _fits(
    old: Sequence[Entry], now: Sequence[Entry], deleted: Collection[str], real: Callable[[str], str]
) -> Iterator[Fit]:
    """Each pair that can be one finding."""
    namesakes = defaultdict(list)
    for earlier, entry in enumerate(old):
        namesakes[entry.rule, entry.symbol].append((earlier, entry))
    for index, entry in enumerate(now):
        for earlier, other in namesakes[entry.rule, entry.symbol]:
            moved = other.path != entry.path and real(other.path) != real(entry.path)
            if moved and other.path not in deleted:
                continue
            alike = likeness(entry.context, other.context)
            if alike or not moved:
                graver = entry.severity > other.severity
                yield (moved, graver, entry.severity != other.severity, -alike), index, earlier
