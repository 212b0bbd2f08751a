"""The survey and the digest of each file, so that an unchanged file is not even read."""

from collections.abc import Mapping, Sequence

from msgspec.structs import astuple

from ascendlint.cache.stamps import NO_STAMP, Stamp, are_worth_saving, stamps
from ascendlint.cache.store import Store
from ascendlint.project.survey import Survey, survey
from ascendlint.syntax.file import SourceFile


class KnownFiles:
    """Every run loads the entry, so it is kept by columns."""

    def __init__(self, store: Store, paths: Sequence[str], taken: Mapping[str, Stamp]) -> None:
        """`taken` holds the stamps that this run has already."""
        known, earlier, digests, includes, structs, *rest = store.load("files") or [()] * 6
        surveys = map(Survey, includes, map(tuple, structs), *rest)
        self.surveys = dict(zip(known, surveys, strict=True))
        self._digests: dict[str, str] = dict(zip(known, digests, strict=True))
        if known != list(paths):
            earlier = list(map(dict(zip(known, earlier, strict=True)).get, paths))
            for path in self.surveys.keys() - paths:
                del self._digests[path], self.surveys[path]
        current = [taken.get(path) or stamps([path])[0] for path in paths]
        stale = [i for i, stamp in enumerate(current) if stamp != earlier[i] or stamp == NO_STAMP]
        for index in stale:
            file = SourceFile.read(path := paths[index])
            self._digests[path], self.surveys[path] = file.digest, survey(file.source.text)
            if file.unreadable:
                current[index] = NO_STAMP
        if are_worth_saving(sum(current[index] != NO_STAMP for index in stale), len(paths)):
            columns = zip(*(astuple(self.surveys[path]) for path in paths), strict=True)
            store.save("files", [paths, current, [self._digests[p] for p in paths], *columns])

    def digest(self, path: str) -> str:
        """An include may also lead to a file outside the project."""
        if path not in self._digests:
            self._digests[path] = SourceFile.read(path).digest
        return self._digests[path]
