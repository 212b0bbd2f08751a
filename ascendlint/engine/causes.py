"""One cause gives one finding, even if two rules see it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from ascendlint.finding import Finding, Note


def one_for_each_cause(findings: Sequence[Finding]) -> list[Finding]:
    """The rule with the gravest finding tells of a cause, and the others' become its notes."""
    by_cause: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_cause[finding.cause].append(finding)
    kept = by_cause.pop("", [])
    for group in by_cause.values():
        first = min(group, key=lambda each: (-each.severity, each.rule, each.place))
        others = [Note(each.place, each.message) for each in group if each.rule != first.rule]
        places = {note.place for note in others}
        notes = (*(note for note in first.notes if note.place not in places), *others)
        kept.append(replace(first, notes=notes))
        kept += [each for each in group if each.rule == first.rule and each is not first]
    return kept
