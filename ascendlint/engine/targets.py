"""Turns paths and flags into projects, with their settings and the files to report on."""

import os
import stat
from collections.abc import Sequence
from itertools import chain

import msgspec
from msgspec.structs import replace

from ascendlint.cache import KnownFiles, Results, Stamp, Store, known_walk
from ascendlint.closure import closure
from ascendlint.engine.baseline_file import Baseline, read_baseline
from ascendlint.engine.brought_in import BroughtIn, brought_in, sources_in, whole_operators
from ascendlint.errors import UserError
from ascendlint.finding import Skip
from ascendlint.patterns import is_within
from ascendlint.project import Project
from ascendlint.project.discovery import Tree, discover, project_root
from ascendlint.project.folder import settings_file_in
from ascendlint.project.places import side_folder
from ascendlint.settings import Flags, Settings, load_settings


class Target(msgspec.Struct, frozen=True):
    project: Project
    settings: Settings
    reported: frozenset[str]  # the sources in the given paths that are not excluded
    unreadable: tuple[Skip, ...] = ()
    baseline: Baseline | None = None
    given: tuple[str, ...] = ()  # the paths that the user named
    results: Results | None = None  # of earlier runs
    brought_in: BroughtIn = {}  # what is reported besides

    def folders(self) -> list[str]:
        """Of the operators to analyse."""
        around = self.project.operators_around(self.reported)
        return sorted({*self.brought_in, *(operator.folder for operator in around)})

    def files(self) -> set[str]:
        """Those that count as checked."""
        operators = map(self.project.operator, self.brought_in)
        return {
            *self.reported,
            *(p for o in operators for p in o.files if self.reports(o.folder, p)),
        }

    def is_given(self, path: str) -> bool:
        """Under any of its names."""
        return not self.reported.isdisjoint(self.project.links.names(path))

    def reports(self, folder: str, path: str) -> bool:
        """Whether the run reports what the operator in a folder has to say about a file."""
        return path in self.reported or (
            path in self.brought_in.get(folder, ()) and not self.excludes(path)
        )

    def excludes(self, path: str) -> bool:
        return any(map(self.settings.excludes, self._as_in_settings(path)))

    def ignores(self, rule: str, path: str) -> bool:
        return any(self.settings.ignores(rule, name) for name in self._as_in_settings(path))

    def checks(self, rule: str, path: str) -> bool:
        """Whether the run would report all of this rule's findings in a file, or a deleted one."""
        names = [n for n in self.project.links.names(path) if n in self.project.surveys.unnoted]
        return (
            rule in self.settings.rules
            and not self.ignores(rule, path)
            and (all(map(self._covers, names)) if names else self._has_lost(path))
        )

    def _as_in_settings(self, path: str) -> list[str]:
        """A pattern may know a file by a name that has given way to a link's."""
        project = self.project
        real = project.links.resolved(path)
        is_lent = real not in project.surveys.unnoted and is_within(real, project.root)
        return [path, real] if is_lent else [path]

    def _covers(self, path: str) -> bool:
        folder_of = self.project.folder_of
        return path in self.reported or (
            self.reports(folder_of(path), path)
            and all(
                self.reports(folder_of(user), path)
                for user in closure([path], self.project.compiled_into)
            )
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
        paths_seen = chain(tree.files, (skip.path for skip in tree.unreadable))
        if tree.root in tree.paths and all(map(settings.excludes, paths_seen)):
            continue  # not worth reading
        settings = replace(settings, notices=(*settings.notices, *tree.notices))
        project, results = _open(tree, settings, flags.cache_dir, stamps)
        target = Target(project, settings, frozenset(), given=given, results=results)
        target = _aimed(target, tree, flags)
        if target.reported or target.brought_in or target.unreadable or tree.left_out:
            if settings.baseline:
                baseline = read_baseline(settings.baseline, may_be_new=flags.baseline_may_be_new)
                target = replace(target, baseline=baseline)
            targets.append(target)
    return targets


def _aimed(target: Target, tree: Tree, flags: Flags) -> Target:
    """With what the given paths make it report on."""
    project, sources = target.project, sources_in(target.project, tree.paths)
    config = os.path.abspath(flags.config) if flags.config else settings_file_in(tree.root)
    if tree.root in tree.paths:
        operators: BroughtIn = {}  # all is reported as it is
    elif config in tree.paths or target.settings.baseline in tree.paths:
        operators = whole_operators(project, project.surveys)
    else:
        operators = brought_in(project, tree.paths, sources)
    operators = {
        folder: files
        for folder, files in operators.items()
        if any(
            path in files and not target.excludes(path) for path in project.operator(folder).files
        )
    }

    def is_in_reach(path: str) -> bool:
        in_operator = side_folder(path + os.sep) and project.folder_of(path) in operators
        return bool(in_operator) or any(is_within(path, folder) for folder in tree.paths)

    return replace(
        target,
        reported=frozenset(path for path in sources if not target.excludes(path)),
        unreadable=tuple(
            s for s in tree.unreadable if is_in_reach(s.path) and not target.excludes(s.path)
        ),
        brought_in=operators,
    )


def _discover(paths: Sequence[str], cache_dir: str | None, stamps: dict[str, Stamp]) -> list[Tree]:
    if cache_dir is None:
        return discover(paths)
    return discover(paths, lambda root, git: known_walk(Store(cache_dir, root), root, git, stamps))


def _open(
    tree: Tree, settings: Settings, cache_dir: str | None, stamps: dict[str, Stamp]
) -> tuple[Project, Results | None]:
    store = Store(cache_dir, tree.root) if cache_dir else None
    files = store and KnownFiles(store, tree.files, stamps)
    surveys = files.surveys if files else None
    project = Project(tree.root, tree.files, settings.build, None, surveys, tree.others, tree.links)
    return project, Results(store, files, project) if store and files else None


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
