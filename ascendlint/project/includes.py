"""Which file an `#include` means, when no build system says where to look."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from ascendlint.patterns import is_within
from ascendlint.project import sdk
from ascendlint.project.ledger import Ledger, Question
from ascendlint.project.links import Links
from ascendlint.project.mentions import Mentions
from ascendlint.project.places import HOST, KERNEL, in_tests, parent, side_folder
from ascendlint.project.survey import Survey, survey
from ascendlint.syntax.file import SourceFile

# Installing an operator drops these folders, and kernels include one another by installed paths.
_NOT_SIGNIFICANT = ("..", ".", HOST, KERNEL, "ascendc")


class Disk:
    """What was looked up beyond the project's files, since an include may lead to any file."""

    def __init__(self) -> None:
        self.listings: dict[str, Collection[str]] = {}
        self.files: dict[str, bool] = {}

    def listing(self, folder: str) -> Collection[str]:
        if folder not in self.listings:
            try:
                self.listings[folder] = set(os.listdir(folder))
            except OSError:
                self.listings[folder] = ()
        return self.listings[folder]

    def is_file(self, path: str) -> bool:
        if path not in self.files:
            self.files[path] = os.path.isfile(path)
        return self.files[path]


class Includes:
    def __init__(
        self,
        root: str,
        surveys: Mapping[str, Survey],
        search: Sequence[str],
        symlinks: Links,
        ledger: Ledger,
        read: Callable[[str], SourceFile],  # for a header that git ignores, or that lies outside
    ) -> None:
        self._symlinks, self._ledger, self._read = symlinks, ledger, read
        self._root, self._surveys, self._search = root, surveys, search
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in surveys:
            self._by_name[path.rpartition(os.sep)[2]].append(path)
        self._mentions = Mentions(surveys)
        self._endings: dict[str, list[str]] = {}
        self._links: dict[str, dict[str, str | None]] = {}
        self._includers: dict[str, list[str]] = {}
        self.disk = Disk()

    def forget_answers(self) -> None:
        for answers in self._links, self._includers, self.disk.listings, self.disk.files:
            answers.clear()

    def resolve(self, includer: str, spelling: str) -> str | None:
        links = self.links(includer)
        return links[spelling] if spelling in links else self._find(includer, spelling)

    def links(self, path: str) -> Mapping[str, str | None]:
        """What each include of a file means."""
        self._ledger.note(Question.FILE, path)
        return self._links_of(path)

    def included(self, path: str) -> list[str]:
        return [found for found in self.links(path).values() if found]

    def includers(self, path: str) -> list[str]:
        self._ledger.note(Question.INCLUDERS, path)
        if path not in self._includers:
            mentions = self._mentions.of(path.rpartition(os.sep)[2])
            users = {other for other, name in mentions if self._links_of(other)[name] == path}
            self._includers[path] = sorted(users)
        return self._includers[path]

    def _links_of(self, path: str) -> dict[str, str | None]:
        if path not in self._links:
            spellings = (self._surveys.get(path) or survey(self._read(path).source.text)).includes
            self._links[path] = {spelling: self._find(path, spelling) for spelling in spellings}
        return self._links[path]

    def _find(self, includer: str, spelling: str) -> str | None:
        own = parent(includer)
        if found := self._in_folder(own, spelling):
            return found
        real = self._symlinks.resolved(own)  # `..` leads elsewhere from there
        if real != own and (found := self._in_folder(real, spelling)):
            return found
        for folder in self._search:
            if not sdk.HEADER.match(spelling) and (found := self._in_folder(folder, spelling)):
                return found
        candidates = self._ending_in(spelling)
        if candidates and KERNEL not in spelling and KERNEL not in includer:
            depth = len(_significant(spelling.split("/")))  # only kernels are installed
            candidates = [p for p in candidates if KERNEL not in p.split(os.sep)[-depth:]]
        return self._nearest(includer, candidates) if candidates else None

    def _in_folder(self, folder: str, spelling: str) -> str | None:
        path = folder + os.sep + spelling
        if path in self._surveys:
            return path
        first = spelling.partition("/")[0]
        # Most includes lead elsewhere, and one listing answers for all of a folder's.
        if first not in ("", ".", "..") and first not in self.disk.listing(folder):
            return None
        path = os.path.normpath(os.path.join(folder, spelling))
        if path in self._surveys:
            return path
        if not self.disk.is_file(path):
            return None
        return next(filter(self._surveys.__contains__, self._symlinks.names(path)), path)

    def _ending_in(self, spelling: str) -> list[str]:
        if spelling not in self._endings:
            wanted = [] if sdk.HEADER.match(spelling) else _significant(spelling.split("/"))
            self._endings[spelling] = [
                path
                for path in (self._by_name.get(wanted[-1], ()) if wanted else ())
                if _significant(path.split(os.sep))[-len(wanted) :] == wanted
            ]
        return self._endings[spelling]

    def _nearest(self, includer: str, candidates: list[str]) -> str | None:
        """None if two are equally near."""
        reached = [p for p in candidates if p != includer and self._may_reach(includer, p)]
        if len(reached) < 2:
            return reached[0] if reached else None
        first, second, *_ = sorted((_distance(includer, path), path) for path in reached)
        return None if first[0] == second[0] else first[1]

    def _may_reach(self, includer: str, path: str) -> bool:
        """Only tests include what lies in a `tests` folder."""
        if "test" not in path:
            return True
        shared = os.path.commonpath((includer, path))
        return not in_tests(path, shared if is_within(shared, self._root) else self._root)


def _distance(includer: str, path: str) -> tuple[int, bool, int]:
    sides = [os.path.basename(side_folder(each) or "") for each in (includer, path)]
    crosses = all(sides) and sides[0] != sides[1]
    return -os.path.commonpath((includer, path)).count(os.sep), crosses, path.count(os.sep)


def _significant(names: list[str]) -> list[str]:
    return [name for name in names if name not in _NOT_SIGNIFICANT]
