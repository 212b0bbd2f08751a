"""What an analysis asked of its project. While the answers stay the same, so does its result."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from enum import Enum

from ascendlint.project.survey import Survey


class Question(str, Enum):
    FILE = "file"  # its text, and the files that its includes mean
    INCLUDERS = "includers"
    MEMBERS = "members"  # of an operator's folder
    DEFINERS = "definers"  # of a macro struct's name
    ENTRIES = "entries"  # the files with an entry of a name
    LAUNCHERS = "launchers"  # of an entry's name
    UNIT_TESTS = "unit tests"
    BUILD = "build"
    CMAKE = "cmake"  # the chips that a folder's CMake files name
    NAMING = "naming"  # of a macro by a folder's build files, as "MACRO folder"
    SURVEYS = "surveys"  # of all files at once
    # No analysis asks these. The answers to most of the others follow from theirs.
    TEXTS = "texts"  # of all files at once
    LISTING = "listing"  # of a folder in which an include was looked for
    IS_FILE = "is file"  # a place where an include was looked for


class Ledger:
    def __init__(self) -> None:
        self.asked: dict[Question, set[str]] = defaultdict(set)

    def note(self, question: Question, subject: str = "") -> None:
        self.asked[question].add(subject)

    def clear(self) -> None:
        self.asked.clear()


class Surveys(Mapping[str, Survey]):
    """The survey of each file of a project. Reading one is noted."""

    def __init__(
        self,
        by_path: dict[str, Survey],
        ledger: Ledger,
        resurvey: Callable[[str], Survey] | None = None,  # with what other files define
    ) -> None:
        self.unnoted, self._ledger, self._resurvey = by_path, ledger, resurvey
        self._resurveyed: dict[str, Survey] = {}

    def has_entry(self, path: str) -> bool:
        return self[path].has_entry

    def __contains__(self, path: object) -> bool:
        self._ledger.note(Question.FILE, str(path))
        return path in self.unnoted

    def __getitem__(self, path: str) -> Survey:
        self._ledger.note(Question.FILE, path)
        found = self.unnoted[path]
        if self._resurvey and path not in self._resurveyed:
            self._resurveyed[path] = self._resurvey(path)
        return self._resurveyed.get(path, found)

    def __iter__(self) -> Iterator[str]:
        self._ledger.note(Question.SURVEYS)
        return iter(self.unnoted)

    def __len__(self) -> int:
        self._ledger.note(Question.SURVEYS)
        return len(self.unnoted)
