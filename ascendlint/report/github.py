"""Workflow commands, which GitHub Actions shows as annotations."""

from ascendlint.engine import Result
from ascendlint.finding import Finding, Severity
from ascendlint.report.listing import listed_findings, listed_skips
from ascendlint.report.plain import told
from ascendlint.report.summary import counts_line, strict_objection, verbose_hint
from ascendlint.report.text import Painter, display_path, location, printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_MESSAGE_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | {ord(":"): "%3A", ord(","): "%2C"}


def render(result: Result, colour: bool) -> str:
    lines = list(map(_annotation, listed_findings(result)))
    for skip in listed_skips(result):
        path = display_path(skip.path)
        message = f"{path}:{skip.line}: skipped: {skip.reason}"
        level = "error" if skip in result.blocking_skips else "notice"
        lines.append(_command(level, message, file=path, line=skip.line, title="skipped"))
    if objection := strict_objection(result):
        # Skipped places have annotations of their own.
        lines.append(
            _command("error", objection, title="strict") if result.lacks_sources else objection
        )
    if hint := verbose_hint(result):
        lines.append(hint)
    return "\n".join([*lines, counts_line(result, Painter(colour=False)), ""])


def _annotation(finding: Finding) -> str:
    place = finding.place
    span = {"line": place.line, "endLine": place.end_line}
    if place.line == place.end_line:  # GitHub takes columns only within one line
        span |= {"col": place.column, "endColumn": place.end_column}
    # The log shows the message alone, so it names the place too.
    message = f"{location(place)}: " + "\n".join(told(finding))
    path = display_path(place.path)
    return _command(_COMMANDS[finding.severity], message, file=path, **span, title=finding.rule)


def _command(name: str, message: str, **properties: object) -> str:
    pairs = (
        f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items()
    )
    return printable(f"::{name} {','.join(pairs)}::{message.translate(_MESSAGE_ESCAPES)}")
