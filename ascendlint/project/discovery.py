"""Finds the projects around the given paths, and their sources. All paths are absolute."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import msgspec

from ascendlint.finding import Skip
from ascendlint.patterns import is_within
from ascendlint.project.folder import is_root, is_source, list_folder
from ascendlint.project.generated import is_named_as_generated
from ascendlint.project.links import Links
from ascendlint.project.places import HOST, KERNEL, holds_sides, is_header, side_folder
from ascendlint.project.repository import Repository
from ascendlint.project.walk import Walk, folders_upward, is_linked_side


class Tree(msgspec.Struct, frozen=True):
    """The files of one project."""

    root: str
    files: tuple[str, ...]  # the sources, by their endings
    others: tuple[str, ...]  # files that are sources only if one includes them
    links: Links
    paths: tuple[str, ...]  # the given ones that belong to it
    unreadable: tuple[Skip, ...]  # what the walk could not enter
    left_out: tuple[str, ...]  # the generated folders in which sources were named
    git_notice: str

    @property
    def notices(self) -> list[str]:
        return [self.git_notice] * bool(self.git_notice) + [
            f"the files in {os.path.relpath(folder)} are generated; to check them, name that folder"
            for folder in self.left_out
        ]


def discover(
    paths: Sequence[str], known_walk: Callable[[str, Repository], Walk] | None = None
) -> list[Tree]:
    """One tree for each project that holds a given path or lies in one.

    `known_walk` may give a walk that has already started at a project's root.
    """
    by_root: dict[str | None, list[str]] = {}
    for path in paths:
        by_root.setdefault(project_root(path), []).append(path)
    trees, repository_at = [], cache(Repository)
    while by_root:
        # Outer projects go first, since their walk turns up the inner ones.
        root = min(by_root, key=lambda root: root or "")
        repository = repository_at(root and repository_top(root))
        walk = known_walk(root, repository) if root and known_walk else None
        tree, inner_roots = _tree(root, by_root.pop(root), walk, repository)
        trees.append(tree)
        for inner in inner_roots:
            by_root.setdefault(inner, []).append(inner)
    return trees


def project_root(path: str) -> str | None:
    return next(filter(is_root, folders_upward(path)), None)


def repository_top(path: str) -> str | None:
    return next((f for f in folders_upward(path) if os.path.exists(os.path.join(f, ".git"))), None)


def operator_around(path: str, root: str | None) -> str | None:
    for folder in folders_upward(path):
        if holds_sides(folder):
            return folder
        if folder == root:
            break
    return None


def _tree(
    root: str | None, paths: list[str], walk: Walk | None, repository: Repository
) -> tuple[Tree, list[str]]:
    """The tree of one project, and the roots of the other projects in the given paths."""
    is_generated = cache(_is_generated)
    generated = {path: next(filter(is_generated, _below(root, path)), None) for path in paths}
    folders = {path for path in paths if os.path.isdir(path)}
    # A hook names the generated files of a commit too. One who means them names their folder.
    meant = [*folders, os.getcwd()]
    left_out = {
        path: around
        for path, around in generated.items()
        if root and around and not any(is_within(folder, around) for folder in meant)
    }
    paths = [path for path in paths if path not in left_out]

    # The walk from the root misses what is left out, so the given places are starts too.
    operators = {path: operator_around(path, root) for path in paths}
    starts = folders | set(filter(None, [root, *operators.values()]))
    walk = walk or Walk(root or os.path.commonpath([*starts, *map(_own_folder, paths)]))
    for start in sorted(starts):
        is_meant = any(map(is_generated, _below(root, start)))
        walk.start_at(start, repository.ignored, with_generated=is_meant)
    named = [path for path in paths if path not in folders]
    files = [*walk.files, *filter(is_source, named)]
    others = [*walk.others, *(path for path in named if not is_source(path))]
    if not root:
        _add_neighbours([path for path in named if not operators[path]], files, others)
    if lent := tuple(os.path.join(folder, "") for folder in _lent_folders(walk)):
        files, others = ([p for p in each if not p.startswith(lent)] for each in (files, others))

    tree = Tree(
        walk.root,
        tuple(sorted(dict.fromkeys(files))),
        tuple(others),
        Links(walk.links),
        tuple(paths),
        tuple(walk.unreadable),
        tuple(sorted({around for path, around in left_out.items() if is_source(path)})),
        repository.notice,
    )
    prefixes = tuple(os.path.join(folder, "") for folder in folders)
    return tree, [inner for inner in walk.inner_roots if inner.startswith(prefixes)]


def _own_folder(path: str) -> str:
    return next(folders_upward(path))


def _below(root: str | None, path: str) -> list[str]:
    """The folders from below the root down to a path. With no root, only the path's own."""
    if not root:
        return [_own_folder(path)]
    return [folder for folder in folders_upward(path) if len(folder) > len(root)][::-1]


def _is_generated(folder: str) -> bool:
    return is_named_as_generated(folder) or list_folder(folder).is_generated


def _add_neighbours(loose: Sequence[str], files: list[str], others: list[str]) -> None:
    """With no project around it, a file has what it includes, and a header what includes it."""
    headers = {os.path.dirname(path) for path in loose if is_header(path)}
    for folder in set(map(os.path.dirname, loose)):
        listing = list_folder(folder)
        others += listing.others
        (files if folder in headers else others).extend(listing.sources)


def _lent_folders(walk: Walk) -> Iterator[str]:
    """Those that are part of an operator only through links. Their files go by the links' names."""
    for link, target in walk.links.items():
        if link in walk.listed and is_linked_side(link, target) and not side_folder(target):
            other = HOST if link.endswith(KERNEL) else KERNEL
            ours, its_own = (os.path.join(os.path.dirname(each), other) for each in (link, target))
            is_a_side = os.path.basename(target) in (HOST, KERNEL) and os.path.isdir(its_own)
            if not is_a_side or os.path.samefile(ours, its_own):
                yield target
