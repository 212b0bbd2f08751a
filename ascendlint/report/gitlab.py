"""GitLab's code quality report."""

import json

from ascendlint.engine import Result
from ascendlint.engine.fingerprint import fingerprints
from ascendlint.finding import Finding, Severity, Skip
from ascendlint.report.text import display_path, printable
from ascendlint.source import Place

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.INFO: "info"}


def render(result: Result, colour: bool) -> str:
    findings = [*result.findings, *map(_as_finding, sorted(result.blocking_skips))]
    return json.dumps(list(map(_issue, findings, fingerprints(findings))), indent=2) + "\n"


def _as_finding(skip: Skip) -> Finding:
    """The report has room for nothing but issues."""
    place = Place(skip.path, skip.line, 1, skip.line, 1)
    return Finding(
        "skipped", Severity.WARNING, place, f"skipped: {skip.reason}", symbol=skip.kind.value
    )


def _issue(finding: Finding, fingerprint: str) -> dict[str, object]:
    place = finding.place
    return {
        "check_name": finding.rule,
        "description": printable(finding.message),
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": fingerprint,
        "location": {
            # Strict JSON readers refuse the lone surrogates that stand for undecodable bytes.
            "path": display_path(place.path).encode("utf-8", "backslashreplace").decode(),
            "lines": {"begin": place.line, "end": place.end_line},
        },
    }
