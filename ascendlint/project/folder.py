"""All that a walk learns from the disk about one folder."""

import os
import re
from contextlib import suppress

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.source import Source

SOURCE_EXTENSIONS = (".cpp", ".cc", ".cxx", ".h", ".hpp", ".inc", ".inl", ".asc", ".cce")

_MARKERS = frozenset({".git", ".gitignore", "ascendlint.toml", "pyproject.toml"})
_SETTINGS_TABLE = re.compile(r"""^[ \t]*\[?[ \t]*tool\s*\.\s*["']?ascendlint["'.\] ]""", re.M)


class Listing(msgspec.Struct):
    """Paths are absolute, and sorted."""

    folders: list[str] = []
    sources: list[str] = []
    odd: list[str] = []  # named like sources, but no regular files
    targets: dict[str, str] = {}  # of the folders that are links
    ignore_text: str = ""
    is_root: bool = False
    error: str = ""
    is_plain: bool = True  # it holds only what cannot change without the folder itself changing


def list_folder(folder: str) -> Listing:
    try:
        with os.scandir(folder) as found:
            entries = list(found)
    except OSError as error:
        return Listing(error=str(error.strerror), is_plain=False)
    listing = Listing()
    for entry in entries:
        if entry.name in _MARKERS:
            listing.is_plain, listing.is_root = False, is_root(folder)
            listing.ignore_text = ignore_text_in(folder)
        if entry.is_symlink():
            listing.is_plain = False
            _add_link(listing, entry.path)
        elif entry.is_dir():
            listing.folders.append(entry.path)
        elif is_source(entry.name):
            (listing.sources if entry.is_file() else listing.odd).append(entry.path)
    if len(entries) > 1:
        for paths in listing.folders, listing.sources, listing.odd:
            paths.sort()
    return listing


def _add_link(listing: Listing, path: str) -> None:
    if os.path.isdir(path):
        listing.folders.append(path)
        listing.targets[path] = os.path.realpath(path)
    elif is_source(path):
        (listing.sources if os.path.isfile(path) else listing.odd).append(path)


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
    return shared if _SETTINGS_TABLE.search(_text_if_any(shared)) else None


def ignore_text_in(folder: str) -> str:
    return _text_if_any(os.path.join(folder, ".gitignore"))


def _text_if_any(path: str) -> str:
    if os.path.isfile(path):
        with suppress(Unanalysable):
            return Source.read(path).text
    return ""
