"""A project that lives as long as an editor's session, and notes what it has read."""

import os
from collections.abc import Collection, Mapping

from ascendlint.project import Operator, Project
from ascendlint.project.discovery import Tree
from ascendlint.project.options import BuildOptions
from ascendlint.project.survey import Survey
from ascendlint.syntax.file import SourceFile

MOST_OPERATORS = 8  # a common header has hundreds of users, and each keystroke would wait for all

Stamp = tuple[int, int] | None


class NearProject(Project):
    """Judges a file as its nearest users compile it."""

    def __init__(
        self, tree: Tree, options: BuildOptions, buffers: Mapping[str, str], names: set[str]
    ) -> None:
        """It adds to `names` those of the files and folders that it depends on."""
        self._names = names
        self._stamps: dict[str, Stamp] = {}  # of every file that was read, whatever its ending
        self._include_lines: set[str] = set()  # those whose names are noted
        self._sources = frozenset(tree.files)
        names.update(map(os.path.basename, tree.links.targets.values()))
        super().__init__(tree.root, tree.files, options, buffers, None, tree.others, tree.links)

    def operators_around(self, paths: Collection[str]) -> list[Operator]:
        def distance(operator: Operator) -> tuple[bool, int]:
            is_own = operator.folder in map(self.folder_of, paths)
            return not is_own, -len(os.path.commonpath([operator.folder, *paths]))

        return sorted(super().operators_around(paths), key=distance)[:MOST_OPERATORS]

    def count_users(self, path: str) -> int:
        return len(super().operators_around([path]))

    def name_of(self, path: str) -> str:
        """The project may know a file only by the name that a link gives it."""
        return next(filter(self.surveys.__contains__, self.links.names(path)), path)

    def follow_edits(self, changed: Collection[str], buffers: Mapping[str, str]) -> None:
        for path in changed:
            self._stamps.pop(path, None)
        self.update(self._sources, {path: buffers.get(path) for path in changed})

    def follow_walk(self, tree: Tree, buffers: Mapping[str, str]) -> None:
        earlier, self._sources = self._sources, frozenset(tree.files)
        written = {path for path, stamp in self._stamps.items() if stamp != stamp_of(path)}
        self.follow_edits(written | (earlier ^ self._sources), buffers)
        if tree.others != self.others:
            self.others = tree.others
            self._index({path: self.surveys.unnoted[path] for path in tree.files})

    def _read(self, path: str) -> SourceFile:
        self._names.update(path.split(os.sep))
        self._stamps.setdefault(path, stamp_of(path))
        return super()._read(path)

    def _index(self, surveys: dict[str, Survey]) -> None:
        super()._index(surveys)
        # An included file that is missing may yet come.
        new = {each.include_lines for each in self.surveys.unnoted.values()} - self._include_lines
        self._include_lines |= new
        self._names.update("".join(new).replace("/", "\n").split("\n"))


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
