"""Code actions: apply a finding's fix, or suppress it."""

from collections.abc import Iterator

from lsprotocol import types

from ascendlint.finding import Edit, Finding
from ascendlint.lsp import diagnostics
from ascendlint.lsp.positions import Positions
from ascendlint.source import Place, Source


def actions_for(finding: Finding, positions: Positions) -> Iterator[types.CodeAction]:
    if fix := finding.fix:
        title = fix.title if fix.is_safe else f"{fix.title} (unsafe: changes layout or behaviour)"
        yield _action(title, fix.edits, finding, positions, is_preferred=fix.is_safe)
    comment = _suppression(finding, positions.project.file(finding.place.path).source)
    yield _action(f"Suppress {finding.rule} here", (comment,), finding, positions)


def _action(
    title: str,
    edits: tuple[Edit, ...],
    finding: Finding,
    positions: Positions,
    is_preferred: bool = False,
) -> types.CodeAction:
    changes: dict[str, list[types.TextEdit]] = {}
    for edit in edits:
        change = types.TextEdit(positions.range(edit.place), edit.text)
        changes.setdefault(positions.uri(edit.place.path), []).append(change)
    return types.CodeAction(
        title,
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[diagnostics.of_finding(finding, positions)],
        is_preferred=is_preferred,
        edit=types.WorkspaceEdit(changes),
    )


def _suppression(finding: Finding, source: Source) -> Edit:
    """A comment on a line of its own, unless a new line would break something."""
    line, column = finding.place.line, finding.place.column
    above = source.line_text(line - 1) if line > 1 else ""
    before = source.line_text(line)[: column - 1]
    # The line may be the last of a long comment or of a raw string.
    may_start_in_a_token = "*/" in before.partition("/*")[0] or '"' in before
    if above.rstrip().endswith("\\") or "NOLINTNEXTLINE" in above or may_start_in_a_token:
        return Edit(
            Place(source.path, line, column, line, column), f"/* NOLINT({finding.rule}) */ "
        )
    indent = before[: len(before) - len(before.lstrip())]
    text = f"{indent}// NOLINTNEXTLINE({finding.rule}){source.line_end()}"
    return Edit(Place(source.path, line, 1, line, 1), text)
