"""SARIF 2.1.0, for code scanning and for SARIF viewers."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import shorten
from urllib.parse import quote

from ascendlint import __version__
from ascendlint.engine import Result
from ascendlint.engine.fingerprint import fingerprints
from ascendlint.finding import Finding, Note, Severity
from ascendlint.report import replay
from ascendlint.report.line_hashes import line_hashes
from ascendlint.report.summary import NO_SOURCE
from ascendlint.report.text import display_path, printable
from ascendlint.rules import RuleModule, all_rules
from ascendlint.source import Place

Json = dict[str, object]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_MAX_DESCRIPTION = 1024  # characters; GitHub takes no more
_LIKE_A_LINK = re.compile(r"\[([^\[\]]*)\](?=\()")


def render(result: Result, colour: bool) -> str:
    rules = list(map(_rule, all_rules().values()))
    run = {
        "tool": {"driver": {"name": "ascendlint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "invocations": [_invocation(result)],
        "results": list(map(_result, result.findings, _fingerprints(result.findings))),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: RuleModule) -> Json:
    opening = " ".join(rule.docstring.split("\n\n")[:2])
    return {
        "id": rule.name,
        "shortDescription": {"text": shorten(rule.summary, _MAX_DESCRIPTION, placeholder=" ...")},
        "fullDescription": {"text": shorten(opening, _MAX_DESCRIPTION, placeholder=" ...")},
        "help": {"text": rule.docstring, "markdown": rule.page},
        "defaultConfiguration": {"enabled": rule.default},
    }


def _invocation(result: Result) -> Json:
    notifications = [
        _notification(
            "error" if skip in result.blocking_skips else "warning",
            f"skipped: {skip.reason}",
            _location(skip.path, startLine=skip.line),
        )
        for skip in result.skipped
    ] + [
        _notification("error", f"{failure.step} failed: {failure.error}", _location(failure.path))
        for failure in result.failures
    ]
    if result.lacks_sources:
        notifications.append(_notification("error", NO_SOURCE))
    # In SARIF, a notification of an error means that the run failed.
    is_successful = all(each["level"] != "error" for each in notifications)
    return {"executionSuccessful": is_successful, "toolExecutionNotifications": notifications}


def _notification(level: str, text: str, *locations: Json) -> Json:
    return {"level": level, "message": _message(text), "locations": locations}


def _fingerprints(findings: Sequence[Finding]) -> Iterator[Json]:
    lines = defaultdict(set)
    for finding in findings:
        lines[finding.place.path].add(finding.place.line)
    hashes = {path: line_hashes(path, lines[path]) for path in lines}
    for finding, own in zip(findings, fingerprints(findings), strict=True):
        known: Json = {"ascendlint/v1": own}
        if line_hash := hashes[finding.place.path].get(finding.place.line):
            known["primaryLocationLineHash"] = line_hash
        yield known


def _result(finding: Finding, partial_fingerprints: Json) -> Json:
    advice = finding.help.split("\n") if finding.help else []
    result: Json = {
        "ruleId": finding.rule,
        "ruleIndex": list(all_rules()).index(finding.rule),
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message, *(f"help: {line}" for line in advice)),
        "locations": [_place(finding.place)],
        "relatedLocations": [
            {"id": number, **_note(note)} for number, note in enumerate(finding.notes, start=1)
        ],
        "partialFingerprints": partial_fingerprints,
    }
    if seen := finding.replay:
        result["properties"] = {"verdict": seen.verdict.value}
    if seen and seen.steps:
        title = _message(f"{replay.label(seen.verdict)}: {replay.in_a_line(seen)}")
        steps = [{"location": _note(step)} for step in seen.steps]
        result["codeFlows"] = [{"message": title, "threadFlows": [{"locations": steps}]}]
    return result


def _note(note: Note) -> Json:
    return {**_place(note.place), "message": _message(note.message)}


def _place(place: Place) -> Json:
    return _location(
        place.path,
        startLine=place.line,
        startColumn=place.column,
        endLine=place.end_line,
        endColumn=place.end_column,
    )


def _location(path: str, **region: int) -> Json:
    physical: Json = {"artifactLocation": {"uri": quote(os.fsencode(display_path(path)))}}
    if region:
        physical["region"] = region
    return {"physicalLocation": physical}


def _message(*lines: str) -> Json:
    """In a SARIF message, `{0}` is a placeholder and `[a](b)` is a link."""
    text = "\n".join(map(printable, lines)).replace("{", "{{").replace("}", "}}")
    return {"text": _LIKE_A_LINK.sub(r"\\[\1\\]", text)}
