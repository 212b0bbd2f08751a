"""The answers about one open file. They hold until anything changes."""

from collections.abc import Callable
from functools import cached_property

from lsprotocol import types

from ascendlint.engine import Result, Target, run
from ascendlint.finding import Finding
from ascendlint.layout import Struct
from ascendlint.lsp import diagnostics, layouts
from ascendlint.lsp.actions import actions_for
from ascendlint.lsp.positions import Positions


class Document:
    def __init__(
        self, path: str, target: Target, positions: Positions, stop_if_stale: Callable[[], None]
    ) -> None:
        self._path, self._target, self._positions = path, target, positions
        self._stop_if_stale = stop_if_stale

    @cached_property
    def result(self) -> Result:
        return run([self._target], jobs=1, progress=lambda *_: self._stop_if_stale())

    @property
    def _findings(self) -> list[Finding]:
        """One that only has a note here is shown in its own file."""
        return [finding for finding in self.result.findings if finding.place.path == self._path]

    @cached_property
    def _structs(self) -> list[Struct]:
        return layouts.structs_around(self._target.project, self._path)

    def diagnostics(self) -> list[types.Diagnostic]:
        return [
            *(diagnostics.of_finding(finding, self._positions) for finding in self._findings),
            *(diagnostics.of_skip(skip, self._positions) for skip in self.result.skipped),
        ]

    def actions(self, span: types.Range) -> list[types.CodeAction]:
        """By line, since a cursor is seldom right on the word."""
        return [
            action
            for finding in self._findings
            if finding.place.line - 1 <= span.end.line and span.start.line < finding.place.end_line
            for action in actions_for(finding, self._positions)
        ]

    def hover(self, position: types.Position, kind: types.MarkupKind) -> types.Hover | None:
        return layouts.hover(self._structs, self._path, position, self._positions, kind)

    def inlay_hints(self, span: types.Range) -> list[types.InlayHint]:
        lines = range(span.start.line, span.end.line + 1)
        return list(layouts.inlay_hints(self._structs, self._path, lines, self._positions))
