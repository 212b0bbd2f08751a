"""The survey and the digest of each file, so that an unchanged file is not even read."""

from collections.abc import Sequence

from ascendlint.cache.stamps import Stamp, are_worth_saving, stamps
from ascendlint.cache.store import Store
from ascendlint.project.survey import Survey, survey
from ascendlint.syntax.file import SourceFile


class KnownFiles:
    """The entry is kept by columns, and equal surveys once: it is loaded by every run."""

    def __init__(self, store: Store, paths: Sequence[str]) -> None:
        known, known_stamps, digests, numbers, distinct = store.load("files") or [()] * 5
        surveys = [Survey(tuple(includes), tuple(names), has) for includes, names, has in distinct]
        self.surveys = dict(zip(known, map(surveys.__getitem__, numbers), strict=True))
        self._digests: dict[str, str] = dict(zip(known, digests, strict=True))
        unclaimed = dict(zip(known, known_stamps, strict=True))
        current, renewed = list(stamps(paths)), 0
        for index, (path, stamp) in enumerate(zip(paths, current, strict=True)):
            if unclaimed.pop(path, None) != stamp or stamp is None:
                file = SourceFile.read(path)
                self._digests[path], self.surveys[path] = file.digest, survey(file.source.text)
                if file.unreadable:
                    current[index] = None
                renewed += current[index] is not None
        for path in unclaimed:
            del self._digests[path], self.surveys[path]
        if are_worth_saving(renewed, len(paths)):
            store.save("files", self._columns(paths, current))

    def _columns(self, paths: Sequence[str], current: list[Stamp]) -> list[object]:
        distinct: dict[Survey, int] = {}
        numbers = [distinct.setdefault(self.surveys[path], len(distinct)) for path in paths]
        return [paths, current, [self._digests[path] for path in paths], numbers, list(distinct)]

    def digest(self, path: str) -> str:
        """An include may also lead to a file outside the project."""
        if path not in self._digests:
            self._digests[path] = SourceFile.read(path).digest
        return self._digests[path]
