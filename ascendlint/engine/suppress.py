"""What the NOLINT comments of a project hide, and which of them hide nothing."""

from collections.abc import Iterable, Sequence

from ascendlint.closure import closure
from ascendlint.engine.analyse import Analysis
from ascendlint.engine.targets import Target
from ascendlint.finding import Finding
from ascendlint.rules import all_rules, default_rules
from ascendlint.syntax.nolint import Suppression

# This rule sees one operator and no other rule's findings, so it only names suspects.
UNUSED = "unused-suppression"


class Suppressions:
    def __init__(self, target: Target, analyses: Sequence[Analysis]) -> None:
        self._target = target
        self._analyses = {analysis.folder: analysis for analysis in analyses}
        self._by_path = {
            path: found for analysis in analyses for path, found in analysis.suppressions.items()
        }

    def hiding(self, finding: Finding) -> list[Suppression]:
        return [each for each in self._by_path.get(finding.place.path, ()) if each.hides(finding)]

    def without_cleared_suspects(self, findings: Iterable[Finding]) -> list[Finding]:
        """A suppression is unused only if it hides nothing, and nothing can have been missed."""
        findings = list(findings)
        real = self._target.project.links.resolved_place
        used = {real(each.place) for finding in findings for each in self.hiding(finding)}
        idle = {
            each.place
            for found in self._by_path.values()
            for each in found
            if real(each.place) not in used and self._was_tried(each)
        }
        return [each for each in findings if each.rule != UNUSED or each.place in idle]

    def _was_tried(self, suppression: Suppression) -> bool:
        """Whether its rules ran, and saw everything, in each operator that compiles its file."""
        path, target = suppression.place.path, self._target
        named = set(filter(suppression.names, all_rules()))
        # A pattern is not meant for a rule that is off by default and was not turned on.
        rules = named & (default_rules() | target.settings.rules) or named
        if not rules or not all(target.checks(rule, path) for rule in rules):
            return False
        users = closure([path], target.project.compiled_into)
        return all(
            (analysis := self._analyses.get(folder)) is not None
            and not analysis.failures
            and rules.isdisjoint(analysis.hindered)
            for folder in set(map(target.project.folder_of, users))
        )
