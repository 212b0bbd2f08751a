"""What a run gives."""

import msgspec
from msgspec.structs import replace

from ascendlint.engine.baseline import Comparison
from ascendlint.finding import Finding, Severity, Skip, Verdict
from ascendlint.source import Place
from ascendlint.syntax.nolint import Suppression


class Failure(msgspec.Struct, frozen=True, order=True):
    """A fault of ascendlint itself, which cost the findings of one step on one path."""

    path: str
    step: str
    error: str


class Result(msgspec.Struct):
    projects: int = 0  # that have sources in the given paths, changed or not
    files: int = 0
    findings: list[Finding] = []
    refuted: list[Finding] = []
    suppressed: list[tuple[Finding, Suppression]] = []
    skipped: list[Skip] = []
    failures: list[Failure] = []
    notices: list[str] = []  # about the settings
    baseline: Comparison = msgspec.field(default_factory=Comparison)
    fixed: int | None = None  # the findings that `--fix` mended; None without it
    changed_since: str | None = None  # the ref that narrowed the run
    blocking: set[tuple[Place, str]] = set()  # of findings at or above their project's `fail-on`
    blocking_skips: set[Skip] = set()  # those of strict projects
    lacks_sources: bool = False  # a strict run found none
    verbose: bool = False
    shows_replays: bool = False  # the run is one of `confirm`

    @property
    def fails(self) -> bool:
        return bool(self.blocking or self.blocking_skips or self.lacks_sources)

    def fails_on(self, finding: Finding) -> bool:
        return (finding.place, finding.rule) in self.blocking

    @property
    def standing(self) -> list[Finding]:
        """The findings that count: without those that `with_refuted` added."""
        return [each for each in self.findings if each.verdict is not Verdict.REFUTED]

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.standing)

    def judged(self, verdict: Verdict) -> int:
        if verdict is Verdict.REFUTED:
            return len(self.refuted)
        return sum(finding.verdict is verdict for finding in self.findings)

    def all_accepted(self) -> "Result":
        """As a run would be once the baseline holds every finding."""
        baseline = Comparison(known=[*self.baseline.known, *self.standing])
        return replace(self, findings=[], blocking=set(), baseline=baseline)

    def with_refuted(self) -> "Result":
        """The refuted findings are listed too. The counts stay as they are."""
        listed = sorted([*self.findings, *self.refuted], key=lambda each: (each.place, each.rule))
        return replace(self, findings=listed, shows_replays=True)
