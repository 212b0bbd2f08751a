"""Turns paths and flags into projects, with their settings and the files to report on."""

import os
import stat
from collections.abc import Sequence

import msgspec

from ascendlint.cache import KnownFiles, Results, Stamp, Store, known_walk
from ascendlint.engine.baseline_file import Baseline, read_baseline
from ascendlint.errors import UserError
from ascendlint.finding import Skip
from ascendlint.patterns import is_within
from ascendlint.project import Project
from ascendlint.project.walk import Tree, discover, project_root
from ascendlint.settings import Flags, Settings, load_settings


class Target(msgspec.Struct, frozen=True):
    project: Project
    settings: Settings
    reported: frozenset[str]  # the sources in the given paths that are not excluded
    unreadable: tuple[Skip, ...] = ()
    baseline: Baseline | None = None
    given: tuple[str, ...] = ()  # the paths that the user named
    results: Results | None = None  # of earlier runs

    def checks(self, rule: str, path: str) -> bool:
        """Whether the run would report this rule's findings in a file, which may be deleted."""
        return (
            rule in self.settings.rules
            and not self.settings.ignores(rule, path)
            and (path in self.reported or self._has_lost(path))
        )

    def _has_lost(self, path: str) -> bool:
        return (
            not os.path.lexists(path)
            and is_within(path, self.project.root)
            and project_root(path) in (None, self.project.root)
            and any(is_within(path, folder) for folder in self.given)
            and not self.settings.excludes(path)
        )


def open_projects(paths: Sequence[str], flags: Flags) -> list[Target]:
    """One target for each project that has something to report on."""
    targets = []
    given = tuple(map(_readable, paths))
    stamps: dict[str, Stamp] = {}
    for tree in _discover(given, flags.cache_dir, stamps):
        settings = load_settings(tree.root, flags)
        reported = frozenset(path for path in tree.given if not settings.excludes(path))
        unreadable = tuple(skip for skip in tree.unreadable if not settings.excludes(skip.path))
        if reported or unreadable:
            project, results = _open(tree, settings, flags.cache_dir, stamps)
            baseline = None
            if settings.baseline:
                baseline = read_baseline(settings.baseline, may_be_new=flags.baseline_may_be_new)
            targets.append(
                Target(project, settings, reported, unreadable, baseline, given, results)
            )
    return targets


def _discover(paths: Sequence[str], cache_dir: str | None, stamps: dict[str, Stamp]) -> list[Tree]:
    if cache_dir is None:
        return discover(paths)
    return discover(paths, lambda root: known_walk(Store(cache_dir, root), root, stamps))


def _open(
    tree: Tree, settings: Settings, cache_dir: str | None, stamps: dict[str, Stamp]
) -> tuple[Project, Results | None]:
    if cache_dir is None:
        return Project(tree.root, tree.files, settings.build), None
    store = Store(cache_dir, tree.root)
    files = KnownFiles(store, tree.files, stamps)
    project = Project(tree.root, tree.files, settings.build, surveys=files.surveys)
    return project, Results(store, files, project)


def _readable(path: str) -> str:
    """The absolute form of a path that the user named."""
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            os.scandir(path).close()
        elif stat.S_ISREG(mode):
            open(path, "rb").close()
        else:
            raise UserError(f"cannot read {path}: not a file or a folder")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    return os.path.abspath(path)
