"""Findings, and the places that could not be analysed, as diagnostics."""

from lsprotocol import types

from ascendlint.finding import Finding, Severity, Skip, Verdict
from ascendlint.lsp.positions import Positions
from ascendlint.report.replay import label
from ascendlint.source import Place

SOURCE = "ascendlint"

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}


def of_finding(finding: Finding, positions: Positions) -> types.Diagnostic:
    lines = [finding.message]
    if finding.replay and finding.verdict is Verdict.CONFIRMED:
        lines.append(f"{label(Verdict.CONFIRMED)}: {finding.replay.summary}")
    if finding.help:
        lines.append(f"help: {finding.help}")
    return types.Diagnostic(
        positions.range(finding.place),
        "\n".join(lines),
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(positions.location(note.place), note.message)
            for note in finding.notes
        ],
    )


def of_skip(skip: Skip, positions: Positions) -> types.Diagnostic:
    """Only a hint: most code is half-typed at some moment."""
    text = positions.project.file(skip.path).source.line_text(skip.line)
    indent = len(text) - len(text.lstrip())
    return types.Diagnostic(
        positions.range(Place(skip.path, skip.line, indent + 1, skip.line, len(text) + 1)),
        skip.reason,
        severity=types.DiagnosticSeverity.Hint,
        code="skipped",
        source=SOURCE,
    )
