"""Analyses on a thread of its own, so that the server hears of newer edits meanwhile."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ascendlint.lsp.document import Document
from ascendlint.lsp.positions import Positions
from ascendlint.lsp.workspace import Workspace

T = TypeVar("T")

_STACK_BYTES = 16 << 20  # some systems give a thread too little for deep recursion


class _Stale(Exception):
    """Something changed since this run was asked for."""


class Analyst:
    """Only its thread changes the workspace and the documents, in the order of the calls."""

    def __init__(self) -> None:
        self.encoding = "utf-16"
        self.uris: dict[str, str] = {}  # of the open files, by path; the last edited comes last
        self.settings_errors: list[str] = []  # not yet shown
        self._workspace = Workspace(self.settings_errors.append)
        self._documents: dict[str, Document] = {}
        self._changes = 0
        threading.stack_size(_STACK_BYTES)
        self._thread = ThreadPoolExecutor(1)

    def tell(self, change: Callable[[Workspace], None]) -> None:
        self._changes += 1
        self._thread.submit(self._documents.clear)
        self._thread.submit(change, self._workspace)

    def mention(self, change: Callable[[Workspace], None]) -> None:
        """For a change that leaves every answer as it is, but may bear on later ones."""
        self._thread.submit(change, self._workspace)

    def depends_on(self, path: str) -> bool:
        return self._workspace.depends_on(path)

    async def ask(self, path: str, question: Callable[[Document], T]) -> T | None:
        """The answer as of the latest change; None if the file is not open."""
        while path in self.uris:
            changes = self._changes
            work = self._thread.submit(self._answer, path, question, changes, dict(self.uris))
            with suppress(_Stale):
                answer = await asyncio.wrap_future(work)
                if changes == self._changes:
                    return answer
        return None

    def stop(self) -> None:
        self._changes += 1
        self._thread.shutdown(cancel_futures=True)

    def _answer(
        self, path: str, question: Callable[[Document], T], changes: int, uris: dict[str, str]
    ) -> T:
        def stop_if_stale() -> None:
            if changes != self._changes:
                raise _Stale

        stop_if_stale()
        if path not in self._documents:
            project, target = self._workspace.project_and_target(path)
            linked = {name: uri for own, uri in uris.items() for name in project.links.names(own)}
            positions = Positions(project, self.encoding, linked | uris)
            self._documents[path] = Document(
                project.name_of(path), target, positions, stop_if_stale
            )
        return question(self._documents[path])
