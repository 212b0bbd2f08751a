"""Keeps the client's diagnostics fresh, by pushing them or by asking it to pull."""

import asyncio
import os
from collections.abc import Callable
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from ascendlint import __version__
from ascendlint.engine.analyse import describe
from ascendlint.lsp.analyst import Analyst
from ascendlint.lsp.client import Client
from ascendlint.lsp.document import Document
from ascendlint.lsp.lifecycle import Protocol
from ascendlint.lsp.workspace import Workspace

T = TypeVar("T")


def path_of(uri: str) -> str:
    """Empty for what is not a file, such as an old revision in a diff."""
    path = to_fs_path(uri)
    return os.path.abspath(path) if path else ""


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, debounce: float) -> None:
        # Whole texts: pygls counts a form feed as a line end, which would misplace partial edits.
        super().__init__(
            "ascendlint", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol
        )
        self.analyst = Analyst()
        self._debounce = debounce
        self._refreshing: asyncio.Task[None] | None = None

    @property
    def client(self) -> Client:
        return Client(self.client_capabilities)

    def change(self, change: Callable[[Workspace], None], *, is_typing: bool = False) -> None:
        self.analyst.tell(change)
        if self._refreshing:
            self._refreshing.cancel()
        self._refreshing = asyncio.create_task(self._refresh(self._debounce if is_typing else 0))

    async def ask(self, uri: str, question: Callable[[Document], T]) -> T | None:
        try:
            return await self.analyst.ask(path_of(uri), question)
        except Exception as error:
            self._log(f"internal error in {uri}: {describe(error)}")
            return None
        finally:
            while self.analyst.settings_errors:
                message = f"ascendlint: {self.analyst.settings_errors.pop(0)}"
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))

    async def diagnose(self, uri: str) -> list[types.Diagnostic]:
        answer = await self.ask(uri, lambda each: (each.diagnostics(), each.result.failures))
        diagnostics, failures = answer or ([], [])
        for failure in failures:
            self._log(f"internal error in {failure.path}, in {failure.step}: {failure.error}")
        return list(map(self.client.diagnostic, diagnostics))

    def version_of(self, uri: str) -> int | None:
        return self.workspace.get_text_document(uri).version

    def publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self.text_document_publish_diagnostics(params)

    async def _refresh(self, delay: float) -> None:
        """Every open file, since struct names tie even separate operators together."""
        await asyncio.sleep(delay)
        if self.client.pulls:
            self.workspace_diagnostic_refresh(None)
        else:
            for uri in reversed(list(self.analyst.uris.values())):
                diagnostics = await self.diagnose(uri)
                self.publish(uri, diagnostics, self.version_of(uri))
        if self.client.can("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    def _log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, message))
