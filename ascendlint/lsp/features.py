"""What the server does with each message of the protocol."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO, TypeVar

from lsprotocol import types

from ascendlint.lsp.client import APPLY_EDIT
from ascendlint.lsp.server import Server, path_of
from ascendlint.lsp.workspace import PROJECT_FILES, Workspace

F = TypeVar("F", bound=Callable[..., Any])

_WATCHING = "workspace.did_change_watched_files.dynamic_registration"
_GIT_EXCLUDES = os.path.join(".git", "info", "exclude")

_features: list[tuple[str, object, Callable[..., Any]]] = []


def serve(reader: BinaryIO, writer: BinaryIO, debounce: float) -> int:
    """Gives the exit code that the protocol asks for."""
    server = Server(debounce)
    for method, options, handler in _features:
        server.feature(method, options)(handler)
    try:
        server.start_io(reader, writer)
    finally:
        server.analyst.stop()
    return 0 if server.protocol.was_shut_down else 1


def _on(method: str, options: object = None) -> Callable[[F], F]:
    def register(handler: F) -> F:
        _features.append((method, options, handler))
        return handler

    return register


@_on(types.INITIALIZE)
def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.analyst.encoding = ls.workspace.position_encoding or "utf-16"
    if ls.client.can("text_document.diagnostic") and not ls.client.pulls:
        ls.protocol.fm.features.pop(types.TEXT_DOCUMENT_DIAGNOSTIC)  # or each one would show twice
    if not ls.client.takes_actions:
        ls.protocol.fm.feature_options.pop(types.TEXT_DOCUMENT_CODE_ACTION)  # it knows no kinds
        ls.command(APPLY_EDIT)(_apply_edit)


async def _apply_edit(ls: Server, edit: types.WorkspaceEdit) -> None:
    await ls.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))


@_on(types.INITIALIZED)
def _initialized(ls: Server, params: types.InitializedParams) -> None:
    if ls.client.can(_WATCHING):
        # Everything, since a folder that is moved or deleted is reported by its own name alone.
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watch]))


@_on(types.TEXT_DOCUMENT_DID_OPEN)
def _did_open(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    _take_buffer(ls, params.text_document.uri, is_typing=False)


@_on(types.TEXT_DOCUMENT_DID_CHANGE)
def _did_change(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    _take_buffer(ls, params.text_document.uri, is_typing=True)


def _take_buffer(ls: Server, uri: str, *, is_typing: bool) -> None:
    if path := path_of(uri):  # with any ending, since a source may include it
        ls.analyst.uris.pop(path, None)
        ls.analyst.uris[path] = uri
        text = ls.workspace.get_text_document(uri).source
        ls.change(partial(Workspace.edit, path=path, text=text), is_typing=is_typing)


@_on(types.TEXT_DOCUMENT_DID_CLOSE)
def _did_close(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if uri := ls.analyst.uris.pop(path := path_of(params.text_document.uri), None):
        ls.change(partial(Workspace.edit, path=path, text=None))
        if not ls.client.pulls:
            ls.publish(uri, [], None)


@_on(types.TEXT_DOCUMENT_DID_SAVE)
def _did_save(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    if ls.client.can(_WATCHING):
        ls.change(partial(Workspace.note_written, path=path_of(params.text_document.uri)))
    else:  # the best moment to catch up with the disk
        ls.change(Workspace.note_reshaped)


@_on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _did_change_files(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    for event in params.changes:
        path = path_of(event.uri)
        if ".git" in path.split(os.sep):
            if path.endswith(_GIT_EXCLUDES):
                ls.change(Workspace.note_reshaped)
            continue
        came_or_went = event.type != types.FileChangeType.Changed
        if came_or_went or os.path.basename(path) in PROJECT_FILES:
            ls.analyst.mention(Workspace.note_reshaped)
        # What a build writes must not start a run.
        if ls.analyst.depends_on(path) or (came_or_went and os.path.isdir(path)):
            ls.change(partial(Workspace.note_written, path=path))


@_on(
    types.TEXT_DOCUMENT_DIAGNOSTIC,
    types.DiagnosticOptions(inter_file_dependencies=True, workspace_diagnostics=False),
)
async def _diagnostic(
    ls: Server, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    return types.RelatedFullDocumentDiagnosticReport(await ls.diagnose(params.text_document.uri))


@_on(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
async def _code_action(
    ls: Server, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command] | None:
    if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
        return None
    actions = await ls.ask(params.text_document.uri, lambda each: each.actions(params.range))
    versions = {uri: ls.version_of(uri) for uri in ls.analyst.uris.values()}
    return list(ls.client.actions(actions or (), versions))


@_on(types.TEXT_DOCUMENT_HOVER)
async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    kind = types.MarkupKind.Markdown if ls.client.prefers_markdown else types.MarkupKind.PlainText
    return await ls.ask(params.text_document.uri, lambda each: each.hover(params.position, kind))


@_on(types.TEXT_DOCUMENT_INLAY_HINT)
async def _inlay_hint(ls: Server, params: types.InlayHintParams) -> list[types.InlayHint] | None:
    return await ls.ask(params.text_document.uri, lambda each: each.inlay_hints(params.range))
