"""The survey and the digest of each file, so that an unchanged file is not even read."""

from collections.abc import Sequence
from typing import Any

from ascendlint.cache.stamps import are_worth_saving, stamps
from ascendlint.cache.store import Store
from ascendlint.project.survey import Survey, survey
from ascendlint.syntax.file import SourceFile


class KnownFiles:
    def __init__(self, store: Store, paths: Sequence[str]) -> None:
        self.surveys: dict[str, Survey] = {}
        self._digests: dict[str, str] = {}
        rows: dict[str, list[Any]] = store.load("files") or {}
        kept, renewed = {}, 0
        for path, stamp in zip(paths, stamps(paths), strict=True):
            row = rows.get(path)
            if row and row[0] == stamp:
                kept[path] = row
                _, self._digests[path], includes, structs, has_entry = row
                self.surveys[path] = Survey(tuple(includes), tuple(structs), has_entry)
                continue
            file = SourceFile.read(path)
            self._digests[path], self.surveys[path] = file.digest, survey(file.source.text)
            if stamp is not None and not file.unreadable:
                kept[path] = [stamp, file.digest, *self.surveys[path]]
                renewed += 1
        if are_worth_saving(renewed, len(paths)):
            store.save("files", kept)

    def digest(self, path: str) -> str:
        """An include may also lead to a file outside the project."""
        if path not in self._digests:
            self._digests[path] = SourceFile.read(path).digest
        return self._digests[path]
