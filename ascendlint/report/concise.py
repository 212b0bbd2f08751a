"""One line a finding, as compilers write them."""

from ascendlint.engine import Result
from ascendlint.finding import Finding
from ascendlint.report.listing import listed_findings
from ascendlint.report.replay import VERDICT_STYLES, label
from ascendlint.report.summary import closing_lines
from ascendlint.report.text import SEVERITY_STYLES, Painter, location


def render(result: Result, colour: bool) -> str:
    paint = Painter(colour)
    lines = [
        f"{paint(location(finding.place), 'bold')}: "
        f"{paint(finding.severity.label, SEVERITY_STYLES[finding.severity])}: "
        f"{paint(finding.message)}{_marker(finding, paint)} {paint(f'[{finding.rule}]', 'dim')}"
        for finding in listed_findings(result)
    ]
    return "\n".join([*lines, *closing_lines(result, paint), ""])


def _marker(finding: Finding, paint: Painter) -> str:
    verdict = finding.verdict
    return " " + paint(f"({label(verdict)})", VERDICT_STYLES[verdict]) if verdict else ""
