"""The survey and the digest of each file, so that an unchanged file is not even read."""

from collections.abc import Mapping, Sequence

from ascendlint.cache.stamps import NO_STAMP, Stamp, are_worth_saving, stamps
from ascendlint.cache.store import Store
from ascendlint.project.survey import Survey, survey
from ascendlint.syntax.file import SourceFile


class KnownFiles:
    """Every run loads the entry, so it is kept by columns, with each survey and spelling once."""

    def __init__(self, store: Store, paths: Sequence[str], taken: Mapping[str, Stamp]) -> None:
        """`taken` holds the stamps that this run has already."""
        known, known_stamps, digests, numbers, distinct, spellings = store.load("files") or [()] * 6
        spelled = spellings.__getitem__
        surveys = [
            Survey(tuple(map(spelled, includes)), tuple(names), has_entry)
            for includes, names, has_entry in distinct
        ]
        self.surveys = dict(zip(known, map(surveys.__getitem__, numbers), strict=True))
        self._digests: dict[str, str] = dict(zip(known, digests, strict=True))
        unclaimed = dict(zip(known, known_stamps, strict=True))
        current = [taken[path] if path in taken else stamps([path])[0] for path in paths]
        renewed = 0
        for index, (path, stamp) in enumerate(zip(paths, current, strict=True)):
            if unclaimed.pop(path, None) != stamp or stamp == NO_STAMP:
                file = SourceFile.read(path)
                self._digests[path], self.surveys[path] = file.digest, survey(file.source.text)
                if file.unreadable:
                    current[index] = NO_STAMP
                renewed += current[index] != NO_STAMP
        for path in unclaimed:
            del self._digests[path], self.surveys[path]
        if are_worth_saving(renewed, len(paths)):
            store.save("files", self._columns(paths, current))

    def _columns(self, paths: Sequence[str], current: list[Stamp]) -> list[object]:
        surveys: dict[Survey, int] = {}
        spellings: dict[str, int] = {}
        numbers = [surveys.setdefault(self.surveys[path], len(surveys)) for path in paths]
        distinct = [
            [[spellings.setdefault(each, len(spellings)) for each in includes], names, has_entry]
            for includes, names, has_entry in surveys
        ]
        digests = [self._digests[path] for path in paths]
        return [paths, current, digests, numbers, distinct, list(spellings)]

    def digest(self, path: str) -> str:
        """An include may also lead to a file outside the project."""
        if path not in self._digests:
            self._digests[path] = SourceFile.read(path).digest
        return self._digests[path]
