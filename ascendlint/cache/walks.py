"""The walk from a project's root, so that an unchanged folder is not even listed."""

import os
import time
from typing import Any

from ascendlint.cache.stamps import NO_STAMP, Stamp, are_worth_saving, stamps, stamps_during
from ascendlint.cache.store import Store
from ascendlint.finding import Skip, SkipKind
from ascendlint.project.folder import Listing, list_folder
from ascendlint.project.repository import Repository
from ascendlint.project.walk import Walk
from ascendlint.rules import all_rules
from ascendlint.source import digest


def known_walk(store: Store, root: str, repository: Repository, taken: dict[str, Stamp]) -> Walk:
    """The last walk, if git and every folder that it listed still show the same. Else a new one.

    The stamps of its files are taken on the way, and added to `taken`.
    """
    name = f"walk\n{os.path.realpath(root)}"
    renewed = None
    if entry := store.load(name):
        folders, files = entry["folders"], entry["files"]
        # In a large project this takes about as long as loading the rules, which comes next.
        current = stamps_during(all_rules, [*folders, *files])
        taken.update(zip(files, current[len(folders) :], strict=True))
        if entry["ignored"] == _digest(sorted(repository.ignored)):
            renewed = _renew_stamps(entry, current[: len(folders)])
    if renewed is None:
        entry = _walked(root, repository.ignored)
    if renewed is None or are_worth_saving(renewed, len(entry["folders"])):
        store.save(name, entry)
    return Walk(
        root,
        files=entry["files"],
        others=entry["others"],
        links=entry["links"],
        inner_roots=entry["inner roots"],
        unreadable=[
            Skip(path, line, reason, SkipKind.UNREADABLE)
            for path, line, reason in entry["unreadable"]
        ],
        listed=set(entry["folders"]),
        real_trees=entry["real trees"],
    )


def _renew_stamps(entry: dict[str, Any], current: list[Stamp]) -> int | None:
    """Gives their number, or None if a folder now shows something else."""
    folders, known, renewed = entry["folders"], entry["stamps"], 0
    for index, stamp in enumerate(current):
        if stamp == NO_STAMP or stamp != known[index]:
            listing = list_folder(folders[index])
            if _digest(listing) != entry["digests"][index]:
                return None
            if listing.is_plain and stamp != NO_STAMP:
                known[index] = stamp
                renewed += 1
    return renewed


def _walked(root: str, ignored: frozenset[str]) -> dict[str, Any]:
    listings: dict[str, Listing] = {}
    start, walk = time.time_ns(), Walk(root)
    walk.start_at(root, ignored, lambda folder: listings.setdefault(folder, list_folder(folder)))
    stamped = zip(listings.values(), stamps(listings, since=start), strict=True)
    return {
        "folders": list(listings),
        "stamps": [stamp if listing.is_plain else NO_STAMP for listing, stamp in stamped],
        "digests": list(map(_digest, listings.values())),
        "files": sorted(walk.files),
        "others": walk.others,
        "links": walk.links,
        "ignored": _digest(sorted(ignored)),
        "inner roots": walk.inner_roots,
        "unreadable": [[skip.path, skip.line, skip.reason] for skip in walk.unreadable],
        "real trees": walk.real_trees,
    }


def _digest(answer: object) -> str:
    return digest(repr(answer))
