"""The number of findings of each rule, in place of the findings."""

from collections import Counter

from ascendlint.engine import Result
from ascendlint.report.summary import closing_lines
from ascendlint.report.text import SEVERITY_STYLES, Painter


def render(result: Result, colour: bool) -> str:
    paint = Painter(colour)
    counts = Counter((finding.rule, finding.severity) for finding in result.standing)
    width = len(str(max(counts.values(), default=0)))
    lines = [
        f"{paint(f'{count:>{width}}', 'bold')}  "
        f"{paint(f'{severity.label:<7}', SEVERITY_STYLES[severity])}  {paint(rule)}"
        for (rule, severity), count in sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    ]
    return "\n".join([*lines, *closing_lines(result, paint, after_findings=False), ""])
