"""All that a walk learns from the disk about one folder."""

import os
import re
from contextlib import suppress

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.project.generated import is_marked_as_generated
from ascendlint.source import Source

SOURCE_EXTENSIONS = (".cpp", ".cc", ".cxx", ".h", ".hpp", ".inc", ".inl", ".asc", ".cce")

_MARKERS = frozenset({".git", "ascendlint.toml", "pyproject.toml"})
_SETTINGS_TABLE = re.compile(r"""^[ \t]*\[?[ \t]*tool\s*\.\s*["']?ascendlint["'.\] ]""", re.M)


class Listing(msgspec.Struct):
    """Paths are absolute, and sorted."""

    folders: list[str] = []
    sources: list[str] = []
    others: list[str] = []  # files that are sources only if one includes them
    odd: list[str] = []  # named like sources, but no regular files
    targets: dict[str, str] = {}  # of the links
    is_root: bool = False
    is_generated: bool = False  # by what it holds
    error: str = ""
    is_plain: bool = True  # it holds only what cannot change without the folder itself changing


def list_folder(folder: str) -> Listing:
    try:
        with os.scandir(folder) as found:
            entries = {entry.name: entry for entry in found}
    except OSError as error:
        return Listing(error=str(error.strerror), is_plain=False)
    listing = Listing(is_generated=is_marked_as_generated(entries.keys()))
    if not _MARKERS.isdisjoint(entries):
        listing.is_plain, listing.is_root = False, is_root(folder)
    for name, entry in sorted(entries.items()):
        path = entry.path
        if entry.is_symlink():  # `DirEntry` raises for one that leads to itself
            listing.is_plain, listing.targets[path] = False, os.path.realpath(path)
            is_folder, is_file = os.path.isdir(path), os.path.isfile(path)
        else:
            is_folder, is_file = entry.is_dir(), entry.is_file()
        if is_folder:
            listing.folders.append(path)
        elif is_source(name):
            (listing.sources if is_file else listing.odd).append(path)
        elif is_file:
            listing.others.append(path)
    return listing


def is_source(path: str) -> bool:
    return path.lower().endswith(SOURCE_EXTENSIONS)


def is_root(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git")) or settings_file_in(folder) is not None


def settings_file_in(folder: str) -> str | None:
    own = os.path.join(folder, "ascendlint.toml")
    if os.path.isfile(own):
        return own
    # Searched, not parsed: a broken pyproject.toml that is not about us must not stop a run.
    shared = os.path.join(folder, "pyproject.toml")
    return shared if _SETTINGS_TABLE.search(text_if_any(shared)) else None


def text_if_any(path: str) -> str:
    if os.path.isfile(path):
        with suppress(Unanalysable):
            return Source.read(path).text
    return ""
