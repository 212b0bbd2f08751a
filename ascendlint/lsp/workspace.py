"""The projects of the files that are open in an editor, kept in step with buffers and disk."""

import os
from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace

from ascendlint.engine import Target
from ascendlint.engine.baseline_file import Baseline, read_baseline
from ascendlint.engine.suppress import UNUSED
from ascendlint.errors import UserError
from ascendlint.finding import Skip, SkipKind
from ascendlint.lsp.near_project import MOST_OPERATORS, NearProject, Stamp, stamp_of
from ascendlint.project.cmake import CMAKE_FILES
from ascendlint.project.discovery import Tree, discover, operator_around, project_root
from ascendlint.project.folder import is_source
from ascendlint.rules import default_rules
from ascendlint.settings import Flags, Settings, load_settings

PROJECT_FILES = ("ascendlint.toml", "pyproject.toml", ".gitignore")


class Workspace:
    """Changes are only noted. The work is done when a target is asked for."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._buffers: dict[str, str] = {}
        self._projects: dict[str, _LiveProject] = {}
        self._names = {*PROJECT_FILES, *CMAKE_FILES}

    def depends_on(self, path: str) -> bool:
        """By name, since what is gone cannot be asked what it was. Any thread may call it."""
        return is_source(path) or os.path.basename(path) in self._names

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

    def project_and_target(self, path: str) -> tuple[NearProject, Target]:
        anchor = _anchor(path)
        live = self._projects.setdefault(anchor, _LiveProject(anchor, self._names))
        tree = live.find_files({other for other in self._buffers if _anchor(other) == anchor})
        settings = live.read_settings(tree.root, self._complain)
        project = live.project(tree, settings, self._buffers)
        target = Target(project, settings, frozenset(), baseline=live.baseline)
        return project, _aimed(target, project, project.name_of(path))


def _aimed(target: Target, project: NearProject, path: str) -> Target:
    if target.excludes(path):
        return target
    if path not in project.surveys:
        left_out = Skip(path, 1, "not checked: its folder is generated", SkipKind.LIMIT)
        return replace(target, unreadable=(left_out,)) if is_source(path) else target
    target = replace(target, reported=frozenset([path]))
    if (users := project.count_users(path)) <= MOST_OPERATORS:
        return target
    reason = (
        f"checked as part of the nearest {MOST_OPERATORS} of its {users} operators;"
        " `ascendlint check` takes them all"
    )
    # A suppression may be there for one of the others.
    settings = replace(target.settings, rules=target.settings.rules - {UNUSED})
    return replace(target, settings=settings, unreadable=(Skip(path, 1, reason, SkipKind.LIMIT),))


class _LiveProject:
    def __init__(self, anchor: str, names: set[str]) -> None:
        self.changed: set[str] = set()
        self.needs_walk = True
        self.baseline: Baseline | None = None
        self._anchor, self._names = anchor, names
        self._walked: set[str] = set()
        self._guests: set[str] = set()  # open files that a walk misses: ignored, or never saved
        self._tree: Tree | None = None
        self._followed: Tree | None = None  # the one that the project has caught up with
        self._project: NearProject | None = None
        self._settings: Settings | None = None
        self._error = ""

    def find_files(self, opened: set[str]) -> Tree:
        if self._tree and not self.needs_walk and self._guests == opened - self._walked:
            return self._tree
        tree = discover([self._anchor])[0]
        self._walked = {*tree.files, *tree.others}
        self._guests = opened - self._walked
        if self._guests:
            tree = discover([self._anchor, *sorted(self._guests)])[0]
        self._tree, self.needs_walk = tree, False
        return tree

    def read_settings(self, root: str, complain: Callable[[str], None]) -> Settings:
        """Read for every run, since not all editors watch files. A slip keeps the last good set."""
        try:
            self._settings = load_settings(root, Flags())
            if path := self._settings.baseline:
                self._names.add(os.path.basename(path))
            self.baseline = _read_baseline(path, stamp_of(path)) if path else None
            self._error = ""
        except UserError as error:
            if str(error) != self._error:
                self._error = str(error)
                complain(self._error)
        return self._settings or Settings(root, default_rules())

    def project(self, tree: Tree, settings: Settings, buffers: dict[str, str]) -> NearProject:
        project, links = self._project, tree.links
        buffers = {name: text for path, text in buffers.items() for name in links.names(path)}
        if not project or (project.options, project.links.targets) != (
            settings.build,
            links.targets,
        ):
            project = NearProject(tree, settings.build, buffers, self._names)
        else:
            if tree is not self._followed:
                project.follow_walk(tree, buffers)
            if self.changed:
                project.follow_edits({n for p in self.changed for n in links.names(p)}, buffers)
        self._project, self._followed = project, tree
        self.changed.clear()
        return project


def _anchor(path: str) -> str:
    return project_root(path) or operator_around(path, None) or path


@lru_cache(maxsize=4)
def _read_baseline(path: str, _: Stamp) -> Baseline:
    return read_baseline(path, may_be_new=False)
