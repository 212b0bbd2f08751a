"""Where no chip is named for a kernel, an error must hold whichever chip it is built for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ascendlint.closure import closure
from ascendlint.finding import Finding, Severity, Skip, Unresolved
from ascendlint.project import Operator
from ascendlint.project.chips import ALL_CHIPS, CHIPS, UNKNOWN, Chip
from ascendlint.source import Place

Check = Callable[[Operator], Iterable[Finding | Skip]]


def on_any_chip(check: Check, operator: Operator) -> Iterator[Finding | Skip]:
    """What a rule gives. It is run again for other chips only if it gives an error."""

    @cache
    def errors(chips: tuple[Chip, ...]) -> set[Place]:
        found = check(operator.assuming(chips))
        return {f.place for f in found if isinstance(f, Finding) and f.severity is Severity.ERROR}

    for item in check(operator):
        if isinstance(item, Finding) and item.severity is Severity.ERROR:
            groups = _groups(operator, item)
            if spared := next((each for each in groups if item.place not in errors(each)), None):
                item = _depending_on_chip(item, spared[0])
        yield item


def _groups(operator: Operator, finding: Finding) -> list[tuple[Chip, ...]]:
    """The chips that a finding's kernels may be built for, by the text that they compile."""
    paths = finding.paths
    kernels = {
        root: operator.kernel_chips(root)
        for root in operator.roots
        if not operator.is_host_only(root)
        and not operator.kernel_chips(root).is_named
        and not paths.isdisjoint(closure([root], operator.project.includes.included))
    }
    by_text: dict[object, list[Chip]] = defaultdict(list)
    for chip in (*ALL_CHIPS, UNKNOWN) if any(k.unknown for k in kernels.values()) else ALL_CHIPS:
        texts = tuple(operator.unit(root, chip).preprocessed.signature for root in kernels)
        by_text[texts].append(chip)
    is_settled = len(by_text) == 1 and all(each.chips is CHIPS for each in kernels.values())
    return [] if is_settled else list(map(tuple, by_text.values()))


def _depending_on_chip(finding: Finding, spared: Chip) -> Finding:
    reason = "it depends on the chip, and no `AddConfig`, `--soc` or fixed CMake setting names one"
    if spared is UNKNOWN:
        reason = "it depends on the chip, which is not a known one"
    return finding.crossing([Unresolved(finding.place, reason)])
