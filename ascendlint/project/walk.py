"""Finds the files below a folder, but for those that git ignores and those that tools made."""

import os
from collections.abc import Callable, Collection, Iterator

import msgspec

from ascendlint.finding import Skip, SkipKind
from ascendlint.patterns import is_within
from ascendlint.project.folder import Listing, list_folder
from ascendlint.project.generated import is_named_as_generated
from ascendlint.project.places import HOST, KERNEL, side_folder


class Walk(msgspec.Struct):
    """All paths are absolute."""

    root: str
    files: list[str] = []
    others: list[str] = []  # files that are sources only if one includes them
    links: dict[str, str] = {}  # followed or not, each with its target
    inner_roots: list[str] = []
    unreadable: list[Skip] = []
    listed: set[str] = set()
    real_trees: list[str] = []

    def start_at(
        self,
        start: str,
        ignored: Collection[str],
        look: Callable[[str], Listing] = list_folder,
        *,
        with_generated: bool = False,
    ) -> None:
        """A walk that starts in an ignored folder ignores nothing, or it would find nothing."""
        if start in self.listed:
            return
        self.real_trees.append(os.path.realpath(start))
        if any(folder in ignored for folder in folders_upward(start)):
            ignored = ()
        pending = [(start, start)]  # each folder, and git's name for it
        while pending:
            folder, real = pending.pop()
            listing = look(folder)
            self.listed.add(folder)
            if listing.is_generated and folder != start and not with_generated:
                continue
            for path in self._take(folder, listing, real, ignored):
                if with_generated or not is_named_as_generated(path):
                    pending.append((path, self.links.get(path) or real + path[len(folder) :]))

    def _take(
        self, folder: str, listing: Listing, real: str, ignored: Collection[str]
    ) -> Iterator[str]:
        """Take the files, and yield the subfolders to enter."""

        def kept(paths: Collection[str]) -> Collection[str]:
            return (
                [p for p in paths if real + p[len(folder) :] not in ignored] if ignored else paths
            )

        if listing.error:
            self._skip(folder, f"cannot be listed: {listing.error}")
        if listing.is_root and folder != self.root:
            self.inner_roots.append(folder)
            return
        self.files += kept(listing.sources)
        self.others += kept(listing.others)
        for path in kept(listing.targets):
            self.links[path] = self._spelled(listing.targets[path])
        for path in kept(listing.odd):
            self._skip(path, "a broken link or a special file")
        for path in kept(listing.folders):
            target = listing.targets.get(path)
            if target is None or self._claim(target) or is_linked_side(path, target):
                yield path

    def _skip(self, path: str, reason: str) -> None:
        self.unreadable.append(Skip(path, 1, reason, SkipKind.UNREADABLE))

    def _spelled(self, target: str) -> str:
        """The root may itself lie behind a link."""
        real_root = os.path.realpath(self.root)
        return self.root + target[len(real_root) :] if is_within(target, real_root) else target

    def _claim(self, target: str) -> bool:
        """Follow a link to new ground only, so that no cycle forms and no file comes twice."""
        if any(is_within(target, tree) or is_within(tree, target) for tree in self.real_trees):
            return False
        self.real_trees.append(target)
        return True


def is_linked_side(link: str, target: str) -> bool:
    """Whether a link gives an operator its host or its kernel. No cycle forms through those."""
    operator, name = os.path.split(link)
    return (
        name in (HOST, KERNEL)
        and side_folder(link) is None
        and not is_within(os.path.realpath(operator), os.path.realpath(target))
        and all(os.path.isdir(os.path.join(operator, side)) for side in (HOST, KERNEL))
    )


def folders_upward(path: str) -> Iterator[str]:
    """The path if it is a folder, then each folder above it."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)
