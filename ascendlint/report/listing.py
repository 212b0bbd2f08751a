"""What the formats for people list. The rest they only count."""

from ascendlint.engine import Result
from ascendlint.finding import Finding, Severity, Skip


def listed_findings(result: Result) -> list[Finding]:
    return [
        finding
        for finding in result.findings
        if result.verbose
        or finding.severity > Severity.INFO
        or result.fails_on(finding)
        or (result.shows_replays and finding.replay)
    ]


def listed_skips(result: Result) -> list[Skip]:
    return [skip for skip in result.skipped if result.verbose or skip in result.blocking_skips]
