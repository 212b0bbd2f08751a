"""Named JSON values on disk. One that is damaged, or from another ascendlint, is absent."""

import glob
import hashlib
import importlib.util
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from ascendlint import rules
from ascendlint.patterns import is_within
from ascendlint.saving import replacing
from ascendlint.source import digest

KEPT_DAYS = 30

_CHECKSUM_BYTES = 65  # its line, with the line end
_PROJECT_FOLDER = re.compile(r"project-[0-9a-f]{32}")
_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"  # tells backup tools that this is a cache


def default_folder() -> str:
    """Outside the project, so that a clone cannot bring results of its own."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("ASCENDLINT_CACHE_DIR") or os.path.join(base, "ascendlint")


class Store:
    """One project's part of a cache folder. Nothing here raises for a fault of the disk."""

    def __init__(self, folder: str, root: str) -> None:
        self._folder = os.path.join(os.path.abspath(folder), f"project-{digest(root)}")
        self._version = _version(*rules.__path__)
        with suppress(OSError):
            if not os.path.isdir(self._folder):
                self._create()
            os.utime(self._folder)

    def load(self, name: str) -> Any:
        try:
            with open(self._path(name), "rb", opener=_without_waiting) as file:
                checksum, data = file.read(_CHECKSUM_BYTES), file.read()
            return _decoded(data) if checksum == self._checksum(name, data) else None
        except (OSError, ValueError, TypeError, RecursionError):
            return None

    def save(self, name: str, value: object) -> None:
        """Another run sees the old value or the new one."""
        data = json.dumps(value, separators=(",", ":")).encode()
        data = self._checksum(name, data) + data
        # After a power cut the checksum tells, so nothing waits for the disk.
        with suppress(OSError), replacing(self._path(name), data, sync=False):
            pass

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, digest(name))

    def _checksum(self, name: str, data: bytes) -> bytes:
        checksum = hashlib.sha256(digest(f"{self._version}\n{name}").encode())
        checksum.update(data)
        return f"{checksum.hexdigest()}\n".encode()

    def _create(self) -> None:
        os.makedirs(self._folder)
        for name, text in (".gitignore", "*\n"), ("CACHEDIR.TAG", _TAG):
            with open(os.path.join(self._folder, name), "x", encoding="ascii") as file:
                file.write(text)
        oldest = time.time() - KEPT_DAYS * 24 * 3600
        for other in list(os.scandir(os.path.dirname(self._folder))):
            if _PROJECT_FOLDER.fullmatch(other.name) and other.stat().st_mtime < oldest:
                shutil.rmtree(other.path, ignore_errors=True)


def _decoded(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:  # twice as fast, but it refuses a name that did not decode
        return json.loads(data)


def _without_waiting(path: str, flags: int) -> int:
    """A pipe or a link to a device in place of an entry must not stall the run."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0))


@cache
def _version(*rule_folders: str) -> str:
    """Of the code itself: installs from git share a version number across commits."""
    package = os.path.dirname(os.path.dirname(__file__))
    version = hashlib.sha256("\0".join([sys.version, *_parser_releases()]).encode())
    for folder in package, *(each for each in rule_folders if not is_within(each, package)):
        for module in _modules_in(folder):
            version.update(b"\0" + module)
    return version.hexdigest()


def _modules_in(folder: str) -> Iterator[bytes]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(".py") and not name.startswith("."):
                with open(os.path.join(parent, name), "rb", buffering=0) as file:
                    yield file.readall()


def _parser_releases() -> Iterator[str]:
    """Read off their folders' names, since `importlib.metadata` is slow to load."""
    for name in "tree_sitter", "tree_sitter_cpp":
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            site = os.path.dirname(os.path.dirname(spec.origin))
            yield from sorted(glob.glob(f"{name}-*", root_dir=site))
