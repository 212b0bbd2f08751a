"""The report for programs. Keys may be added; none is removed or renamed within a version."""

import json

import msgspec

from ascendlint.engine import Result
from ascendlint.finding import Finding, Fix, Note, Replay, Severity, Skip, Verdict
from ascendlint.report.fixes import fixable
from ascendlint.report.sources import Reader, code_at, reader
from ascendlint.report.text import display_path
from ascendlint.source import Place


def render(result: Result, colour: bool) -> str:
    read = reader()
    report = {
        "version": 1,
        "findings": [_finding(finding, read) for finding in result.findings],
        "skipped": [_skip(skip) for skip in result.skipped],
        "failures": [
            {"path": display_path(failure.path), "step": failure.step, "error": failure.error}
            for failure in result.failures
        ],
        "summary": {
            "files": result.files,
            "errors": result.count(Severity.ERROR),
            "warnings": result.count(Severity.WARNING),
            "info": result.count(Severity.INFO),
            "suppressed": len(result.suppressed),
            "baselined": len(result.baseline.known),
            "baseline_fixed": len(result.baseline.fixed),
            "fixed": result.fixed or 0,
            "safe_fixes": fixable(result, safely=True),
            "unsafe_fixes": fixable(result, safely=False),
            "skipped": len(result.skipped),
            **{verdict.value: result.judged(verdict) for verdict in Verdict},
        },
    }
    return json.dumps(report, indent=2) + "\n"  # ASCII, so that no locale can damage it


def _finding(finding: Finding, read: Reader) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.label,
        **_range(finding.place),
        "message": finding.message,
        "notes": [_note(note) for note in finding.notes],
        "help": finding.help,
        "fix": finding.fix and _fix(finding.fix),
        "verdict": finding.verdict and finding.verdict.value,
        "replay": finding.replay and _replay(finding.replay, read),
    }


def _skip(skip: Skip) -> dict[str, object]:
    path = display_path(skip.path)
    return {"path": path, "line": skip.line, "reason": skip.reason, "kind": skip.kind.value}


def _fix(fix: Fix) -> dict[str, object]:
    edits = [{**_range(edit.place), "text": edit.text} for edit in fix.edits]
    return {"title": fix.title, "safe": fix.is_safe, "edits": edits}


def _replay(replay: Replay, read: Reader) -> dict[str, object]:
    return {
        "summary": replay.summary,
        "inputs": [{"name": name, "value": value} for name, value in replay.inputs],
        "steps": [{**_note(step), "source": code_at(step.place, read)} for step in replay.steps],
        "picture": replay.picture and msgspec.to_builtins(replay.picture),
        "runs": replay.runs,
    }


def _note(note: Note) -> dict[str, object]:
    return {**_start(note.place), "message": note.message}


def _range(place: Place) -> dict[str, object]:
    return {**_start(place), "end_line": place.end_line, "end_column": place.end_column}


def _start(place: Place) -> dict[str, object]:
    return {"path": display_path(place.path), "line": place.line, "column": place.column}
