"""What a client says it can do, and answers in a form that it can take."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from lsprotocol import types
from pygls.uris import to_fs_path

APPLY_EDIT = "ascendlint.applyEdit"


class Client(msgspec.Struct, frozen=True):
    capabilities: types.ClientCapabilities

    def can(self, capability: str) -> bool:
        return bool(self._declared(capability))

    @property
    def pulls(self) -> bool:
        """A client that cannot be told to pull again would miss what other files' edits cause."""
        return self.can("text_document.diagnostic") and self.can(
            "workspace.diagnostics.refresh_support"
        )

    @property
    def takes_actions(self) -> bool:
        """Otherwise it takes commands, which have the server ask for their edits."""
        return self.can("text_document.code_action.code_action_literal_support")

    @property
    def prefers_markdown(self) -> bool:
        formats = self._declared("text_document.hover.content_format")
        return isinstance(formats, Sequence) and types.MarkupKind.Markdown in formats[:1]

    def diagnostic(self, diagnostic: types.Diagnostic) -> types.Diagnostic:
        """Notes that cannot be related information become lines of the message."""
        if self._takes_related_information:
            return diagnostic
        return types.Diagnostic(
            diagnostic.range,
            "\n".join([diagnostic.message, *map(_note, diagnostic.related_information or ())]),
            severity=diagnostic.severity,
            code=diagnostic.code,
            source=diagnostic.source,
        )

    def actions(
        self, actions: Sequence[types.CodeAction], versions: Mapping[str, int | None]
    ) -> Iterator[types.CodeAction | types.Command]:
        """`versions` are those of the open files, by URI."""
        knows_preferred = self.can("text_document.code_action.is_preferred_support")
        for action in actions:
            edit = action.edit and self._edit(action.edit, versions)
            if self.takes_actions:
                yield types.CodeAction(
                    action.title,
                    kind=action.kind,
                    diagnostics=list(map(self.diagnostic, action.diagnostics or ())),
                    is_preferred=action.is_preferred if knows_preferred else None,
                    edit=edit,
                )
            elif self.can("workspace.apply_edit"):
                yield types.Command(title=action.title, command=APPLY_EDIT, arguments=[edit])

    def _edit(
        self, edit: types.WorkspaceEdit, versions: Mapping[str, int | None]
    ) -> types.WorkspaceEdit:
        """With versions, the client refuses an edit of text that has changed since."""
        if not self.can("workspace.workspace_edit.document_changes"):
            return edit
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(uri, versions.get(uri)), edits
                )
                for uri, edits in (edit.changes or {}).items()
            ]
        )

    @property
    def _takes_related_information(self) -> bool:
        """Version 3.17 of the protocol asks about pushed diagnostics only."""
        said = self._declared("text_document.publish_diagnostics.related_information")
        return self.pulls if said is None else bool(said)

    def _declared(self, capability: str) -> object:
        found: object = self.capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return found


def _note(note: types.DiagnosticRelatedInformation) -> str:
    place = note.location
    return f"{to_fs_path(place.uri)}:{place.range.start.line + 1}: note: {note.message}"
