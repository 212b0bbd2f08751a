"""Finds the projects around the given paths, and their sources. All paths are absolute."""

import os
from collections.abc import Callable, Iterator, Sequence

import msgspec

from ascendlint.finding import Skip, SkipKind
from ascendlint.patterns import IgnoreFile, is_within
from ascendlint.project.folder import Listing, ignore_text_in, is_root, is_source, list_folder
from ascendlint.project.places import holds_sides

IgnoreFiles = tuple[IgnoreFile, ...]  # nearest first


class Tree(msgspec.Struct, frozen=True):
    """The sources of one project."""

    root: str
    files: tuple[str, ...]
    given: frozenset[str]  # the files that lie in the given paths
    unreadable: tuple[Skip, ...]  # what the walk could not enter, in the given paths


class Walk(msgspec.Struct):
    root: str
    files: list[str] = []
    inner_roots: list[str] = []
    unreadable: list[Skip] = []
    listed: set[str] = set()
    real_trees: list[str] = []

    def start_at(self, start: str, look: Callable[[str], Listing] = list_folder) -> None:
        if start in self.listed:
            return
        self.real_trees.append(os.path.realpath(start))
        above = [f for f in folders_upward(start) if f != start and is_within(f, self.root)]
        pending = [(start, tuple(IgnoreFile(f, ignore_text_in(f).splitlines()) for f in above))]
        while pending:
            folder, ignore_files = pending.pop()
            self.listed.add(folder)
            pending += self._take(folder, look(folder), ignore_files)

    def _take(
        self, folder: str, listing: Listing, ignore_files: IgnoreFiles
    ) -> Iterator[tuple[str, IgnoreFiles]]:
        """Take the sources, and yield each subfolder with its ignore files."""
        if listing.error:
            self.unreadable.append(
                Skip(folder, 1, f"cannot be listed: {listing.error}", SkipKind.UNREADABLE)
            )
        if listing.is_root and folder != self.root:
            self.inner_roots.append(folder)
            return
        if listing.ignore_text:
            ignore_files = (IgnoreFile(folder, listing.ignore_text.splitlines()), *ignore_files)
        for path in listing.sources:
            if not _is_ignored(path, False, ignore_files):
                self.files.append(path)
        for path in listing.odd:
            if not _is_ignored(path, False, ignore_files):
                self.unreadable.append(
                    Skip(path, 1, "a broken link or a special file", SkipKind.UNREADABLE)
                )
        for path in listing.folders:
            if not _is_ignored(path, True, ignore_files) and (
                path not in listing.targets or self._claim(listing.targets[path])
            ):
                yield path, ignore_files

    def _claim(self, target: str) -> bool:
        """Follow a link only to new ground, so that no cycle forms and no file comes twice."""
        if any(is_within(target, tree) or is_within(tree, target) for tree in self.real_trees):
            return False
        self.real_trees.append(target)
        return True


def discover(paths: Sequence[str], known_walk: Callable[[str], Walk] | None = None) -> list[Tree]:
    """One tree for each project that holds a given path or lies in one.

    `known_walk` may give a walk that has already started at a project's root.
    """
    by_root: dict[str | None, list[str]] = {}
    for path in paths:
        by_root.setdefault(project_root(path), []).append(path)
    trees = []
    while by_root:
        # Outer projects go first, since their walk turns up the inner ones.
        root = min(by_root, key=lambda root: root or "")
        walk = known_walk(root) if root and known_walk else None
        tree, inner_roots = _tree(root, by_root.pop(root), walk)
        trees.append(tree)
        for inner in inner_roots:
            by_root.setdefault(inner, []).append(inner)
    return trees


def folders_upward(path: str) -> Iterator[str]:
    """The path if it is a folder, then each folder above it."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def project_root(path: str) -> str | None:
    return next(filter(is_root, folders_upward(path)), None)


def operator_around(path: str, root: str | None) -> str | None:
    for folder in folders_upward(path):
        if holds_sides(folder):
            return folder
        if folder == root:
            break
    return None


def _tree(root: str | None, paths: list[str], walk: Walk | None) -> tuple[Tree, list[str]]:
    """The tree of one project, and the roots of the other projects in the given paths."""
    folders = {path for path in paths if os.path.isdir(path)}
    named = {path for path in paths if path not in folders and is_source(path)}
    # The walk from the root misses what is ignored, so the given places are starts too.
    starts = folders | set(filter(None, [root, *(operator_around(p, root) for p in paths)]))
    root = root or os.path.commonpath([*starts, *(next(folders_upward(p)) for p in paths)])
    walk = walk or Walk(root)
    for start in sorted(starts):
        walk.start_at(start)

    prefixes = tuple(os.path.join(folder, "") for folder in folders)
    tree = Tree(
        root,
        tuple(sorted(dict.fromkeys([*walk.files, *named]))),
        frozenset(named.union(file for file in walk.files if file.startswith(prefixes))),
        tuple(skip for skip in walk.unreadable if skip.path.startswith(prefixes)),
    )
    return tree, [inner for inner in walk.inner_roots if inner.startswith(prefixes)]


def _is_ignored(path: str, is_folder: bool, ignore_files: IgnoreFiles) -> bool:
    name = path.rpartition(os.sep)[2]
    if name == ".git":
        return True
    for file in ignore_files:
        if (verdict := file.ignores(path, name, is_folder)) is not None:
            return verdict
    return False
