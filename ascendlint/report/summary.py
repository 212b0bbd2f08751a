"""How every text format ends: the skipped places, some hints, then the counts."""

from collections.abc import Iterator

from ascendlint.engine import Result
from ascendlint.finding import Severity, Verdict
from ascendlint.phrases import counted
from ascendlint.report.fixes import fix_counts
from ascendlint.report.listing import listed_findings, listed_skips
from ascendlint.report.text import SEVERITY_STYLES, Painter, display_path

NO_SOURCE = "Strict mode needs a source file, and none was found."
NO_SKIPS = "Strict mode allows no skipped place."


def closing_lines(result: Result, paint: Painter, *, after_findings: bool = True) -> Iterator[str]:
    for skip in listed_skips(result):
        place = f"{display_path(skip.path)}:{skip.line}"
        yield f"{paint(place, 'bold')}: {paint('skipped', 'bold magenta')}: {paint(skip.reason)}"
    if fixes := fix_counts(result):
        yield fixes
    if objection := strict_objection(result):
        yield paint(objection, "bold red")
    if hint := verbose_hint(result, after_findings=after_findings):
        yield paint(hint, "dim")
    yield counts_line(result, paint)


def strict_objection(result: Result) -> str:
    """Empty unless strict mode fails the run."""
    if result.lacks_sources:
        return NO_SOURCE
    return NO_SKIPS if result.blocking_skips else ""


def verbose_hint(result: Result, *, after_findings: bool = True) -> str:
    """Empty if `--verbose` would add nothing."""
    unlisted = []
    if after_findings and len(listed_findings(result)) < len(result.findings):
        unlisted.append("infos")
    if len(listed_skips(result)) < len(result.skipped):
        unlisted.append("skips")
    return f"Use --verbose to list the {' and '.join(unlisted)}." if unlisted else ""


def counts_line(result: Result, paint: Painter) -> str:
    files, places = counted(result.files, "file"), counted(len(result.skipped), "place")
    findings = f"{_headline(result, paint)}{_baseline(result)}{_verdicts(result)}"
    return f"{findings} {files} checked, {places} skipped."


def _baseline(result: Result) -> str:
    known, fixed = len(result.baseline.known), len(result.baseline.fixed)
    return f" In the baseline: {known} known, {fixed} fixed." if known or fixed else ""


def _verdicts(result: Result) -> str:
    counts = [
        f"{count} {verdict.value}" for verdict in Verdict if (count := result.judged(verdict))
    ]
    return f" In the model: {', '.join(counts)}." if counts else ""


def _headline(result: Result, paint: Painter) -> str:
    if not result.files and result.projects and result.changed_since:
        return paint(f"Nothing to check: no operator changed since {result.changed_since}.")
    if not result.files:
        return paint("No source file found.", "bold yellow")
    counts = [
        paint(f"{count} info" if level is Severity.INFO else counted(count, level.label), style)
        for level, style in SEVERITY_STYLES.items()
        if (count := result.count(level))
    ]
    headline = f"Found {', '.join(counts)}" if counts else paint("No findings", "bold green")
    if result.suppressed:
        headline += f" ({len(result.suppressed)} suppressed)"
    if result.failures:
        headline += paint(f", but {counted(len(result.failures), 'internal failure')}", "bold red")
    return f"{headline}."
