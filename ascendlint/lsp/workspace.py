"""The projects of the files that are open in an editor, kept in step with buffers and disk."""

import os
from collections.abc import Callable, Collection
from functools import lru_cache

from msgspec.structs import replace

from ascendlint.engine import Target
from ascendlint.engine.baseline_file import Baseline, read_baseline
from ascendlint.engine.suppress import UNUSED
from ascendlint.errors import UserError
from ascendlint.finding import Skip, SkipKind
from ascendlint.project import Operator, Project
from ascendlint.project.discovery import discover, operator_around, project_root
from ascendlint.rules import default_rules
from ascendlint.settings import Flags, Settings, load_settings

MOST_OPERATORS = 8  # a common header has hundreds of users, and each keystroke would wait for all

Stamp = tuple[int, int] | None


class NearProject(Project):
    """Judges a file as its nearest users compile it."""

    def operators_around(self, paths: Collection[str]) -> list[Operator]:
        def distance(operator: Operator) -> tuple[bool, int]:
            is_own = operator.folder in map(self.folder_of, paths)
            return not is_own, -len(os.path.commonpath([operator.folder, *paths]))

        return sorted(super().operators_around(paths), key=distance)[:MOST_OPERATORS]

    def count_users(self, path: str) -> int:
        return len(super().operators_around([path]))


class Workspace:
    """Changes are only noted. The work is done when a target is asked for."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._buffers: dict[str, str] = {}
        self._projects: dict[str, _LiveProject] = {}

    def edit(self, path: str, text: str | None) -> None:
        """A buffer's new text, or None once it is closed."""
        if text is None:
            self._buffers.pop(path, None)
        else:
            self._buffers[path] = text
        self.note_written(path)

    def note_written(self, path: str) -> None:
        for live in self._projects.values():
            live.changed.add(path)

    def note_reshaped(self) -> None:
        """Files may have come, gone or changed anywhere."""
        for live in self._projects.values():
            live.needs_walk = True

    def target(self, path: str) -> Target:
        anchor = _anchor(path)
        live = self._projects.setdefault(anchor, _LiveProject(anchor))
        opened = {other for other in self._buffers if _anchor(other) == anchor}
        live.find_files(opened)
        settings = live.read_settings(self._complain)
        project = live.project(settings, self._buffers)
        if settings.excludes(path):
            return Target(project, settings, frozenset())
        target = Target(project, settings, frozenset([path]), baseline=live.baseline)
        if (users := project.count_users(path)) <= MOST_OPERATORS:
            return target
        reason = (
            f"checked as part of the nearest {MOST_OPERATORS} of its {users} operators;"
            " `ascendlint check` takes them all"
        )
        # A suppression may be there for one of the others.
        settings = replace(settings, rules=settings.rules - {UNUSED})
        return replace(
            target, settings=settings, unreadable=(Skip(path, 1, reason, SkipKind.LIMIT),)
        )


class _LiveProject:
    def __init__(self, anchor: str) -> None:
        self.changed: set[str] = set()
        self.needs_walk = True
        self.baseline: Baseline | None = None
        self._anchor = self._root = anchor
        self._stamps: dict[str, Stamp] = {}
        self._guests: set[str] = set()  # open files that a walk misses: ignored, or never saved
        self._project: NearProject | None = None
        self._settings: Settings | None = None
        self._error = ""

    def find_files(self, opened: set[str]) -> None:
        if not self.needs_walk and self._guests <= opened <= self._stamps.keys():
            return
        tree = discover([self._anchor])[0]
        self._guests = opened.difference(tree.files)
        if self._guests:
            tree = discover([self._anchor, *self._guests])[0]
        stamps = {path: _stamp(path) for path in tree.files}
        self.changed.update(path for path, _ in stamps.items() ^ self._stamps.items())
        self._root, self._stamps, self.needs_walk = tree.root, stamps, False

    def read_settings(self, complain: Callable[[str], None]) -> Settings:
        """Read for every run, since not all editors watch files. A slip keeps the last good set."""
        try:
            self._settings = load_settings(self._root, Flags())
            path = self._settings.baseline
            self.baseline = _read_baseline(path, _stamp(path)) if path else None
            self._error = ""
        except UserError as error:
            if str(error) != self._error:
                self._error = str(error)
                complain(self._error)
        return self._settings or Settings(self._root, default_rules())

    def project(self, settings: Settings, buffers: dict[str, str]) -> NearProject:
        if self._project is None or self._project.options != settings.build:
            self._project = NearProject(self._root, list(self._stamps), settings.build, buffers)
        elif self.changed:
            self._project.update(self._stamps, {path: buffers.get(path) for path in self.changed})
        self.changed.clear()
        return self._project


def _anchor(path: str) -> str:
    return project_root(path) or operator_around(path, None) or path


@lru_cache(maxsize=4)
def _read_baseline(path: str, _: Stamp) -> Baseline:
    return read_baseline(path, may_be_new=False)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
