"""An editor for the tests: pytest-lsp's client, talking to a real server process."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import converters, types
from pytest_lsp import make_test_lsp_client

PUSH = {}
ACTIONS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}
PULL = {
    "textDocument": {
        "diagnostic": {},
        "codeAction": ACTIONS,
        "hover": {"contentFormat": ["markdown", "plaintext"]},
    },
    "workspace": {"diagnostics": {"refreshSupport": True}},
}
WATCH = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}

_PATIENCE = 60  # seconds; only so that a broken server fails a test and does not hang it


def uri(name):
    return Path(name).absolute().as_uri()


def span(range):
    return range.start.line, range.start.character, range.end.line, range.end.character


def codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


class Editor:
    def __init__(self):
        self.client = make_test_lsp_client()
        self.texts, self.versions = {}, {}
        self.pushed, self.registered, self.edits = [], [], []
        self.refreshes = 0
        features = self.client.protocol.fm.features
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self.pushed.append
        features[types.CLIENT_REGISTER_CAPABILITY] = lambda p: self.registered.append(p)
        features[types.WORKSPACE_DIAGNOSTIC_REFRESH] = self._count_refresh
        features[types.WORKSPACE_APPLY_EDIT] = self._take_edit

    def _take_edit(self, params):
        self.edits.append(params.edit)
        return types.ApplyWorkspaceEditResult(applied=True)

    def _count_refresh(self, _):
        self.refreshes += 1

    def open(self, name, text=None):
        self.texts[name] = Path(name).read_bytes().decode() if text is None else text
        self.versions[name] = 1
        item = types.TextDocumentItem(uri(name), "cpp", 1, self.texts[name])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name, text):
        self.texts[name] = text
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[name], uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def save(self, name):
        Path(name).write_bytes(self.texts[name].encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(_document(name)))

    def close(self, name):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(_document(name)))

    def saw(self, name, kind):
        events = [types.FileEvent(uri(name), types.FileChangeType[kind])]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))

    def apply(self, name, workspace_edit):
        """For text whose columns are the same in every encoding."""
        text = self.texts[name]
        starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
        for edit in sorted(workspace_edit.changes[uri(name)], key=lambda e: span(e.range))[::-1]:
            line, column, end_line, end_column = span(edit.range)
            start, end = starts[line] + column, starts[end_line] + end_column
            text = text[:start] + edit.new_text + text[end:]
        self.type(name, text)

    async def until(self, condition):
        async def wait():
            while not condition():
                await asyncio.sleep(0.005)

        await asyncio.wait_for(wait(), _PATIENCE)

    async def shown(self, name, expected):
        """Waits until the last push for a file has these codes."""

        def last():
            return next((push for push in reversed(self.pushed) if push.uri == uri(name)), None)

        await self.until(lambda: last() and codes(last().diagnostics) == expected)
        return last()

    async def pull(self, name):
        params = types.DocumentDiagnosticParams(_document(name))
        return list((await self.client.text_document_diagnostic_async(params)).items)

    async def actions(self, name, line):
        here = types.Range(types.Position(line, 0), types.Position(line, 0))
        params = types.CodeActionParams(_document(name), here, types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    async def hover(self, name, line, character):
        params = types.HoverParams(_document(name), types.Position(line, character))
        answer = await self.client.text_document_hover_async(params)
        return answer and answer.contents.value

    async def hints(self, name, first=0, last=999):
        lines = types.Range(types.Position(first, 0), types.Position(last, 0))
        params = types.InlayHintParams(_document(name), lines)
        hints = await self.client.text_document_inlay_hint_async(params)
        return [(hint.position.line, hint.position.character, hint.label) for hint in hints]


def _document(name):
    return types.TextDocumentIdentifier(uri(name))


@asynccontextmanager
async def editing(capabilities=PULL, debounce=0):
    """The server must end cleanly, and must have logged no internal error."""
    editor = Editor()
    client = editor.client
    await client.start_io(sys.executable, "-m", "ascendlint", "server", f"--debounce={debounce}")
    try:
        able = converters.get_converter().structure(capabilities, types.ClientCapabilities)
        editor.offered = (
            await client.initialize_session(types.InitializeParams(able))
        ).capabilities
        yield editor
    finally:
        await client.shutdown_session()
        await client.stop()
    assert client.log_messages == []
    assert client._server.returncode == 0
