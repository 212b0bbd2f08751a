"""Path patterns in the syntax of `.gitignore`, for ignore files and for settings."""

import fnmatch
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ascendlint.errors import UserError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def is_within(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Patterns:
    """Patterns that the user wrote, relative to `base`. A folder stands for all that it holds."""

    def __init__(self, base: str, lines: Iterable[str]) -> None:
        self._base, self._lines = base, list(lines)
        try:
            self._spec = _compile(self._lines)
        except (ValueError, re.error) as error:
            raise UserError(f"bad path pattern: {error}") from error

    def __repr__(self) -> str:
        return f"Patterns({self._base!r}, {self._lines})"

    def matches(self, path: str, root: str) -> bool:
        """A path that does not lie below the base is taken relative to its project's root."""
        base = self._base if is_within(path, self._base) else root
        return self._spec.match_file(path.removeprefix(os.path.join(base, "")))


class IgnoreFile:
    """One `.gitignore`. It judges an entry alone, as git does: the walk has judged its folders."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._last_first = [
            (re.compile(_last_segment(line)), line.rstrip().endswith("/"), pattern)
            for line in reversed(list(lines))
            for pattern in _compile_leniently(line).patterns
            if pattern.include is not None
        ]
        # Few names match any pattern, and one test of the name is far cheaper than all of the path.
        self._any_name = re.compile("|".join(name.pattern for name, *_ in self._last_first))

    def ignores(self, path: str, name: str, is_folder: bool) -> bool | None:
        """None if no pattern speaks of the entry."""
        if not self._any_name.match(name):
            return None
        relative = path.removeprefix(self._prefix).replace(os.sep, "/")
        for name_pattern, folders_only, pattern in self._last_first:
            slash = "/" if is_folder and folders_only else ""  # else `a/**` would take `a` itself
            if name_pattern.match(name) and pattern.match_file(relative + slash):
                return pattern.include
        return None


def _compile(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to load, and a cached walk does without it

    return GitIgnoreSpec.from_lines(lines)


def _compile_leniently(line: str) -> "GitIgnoreSpec":
    """Git passes over a line that is no pattern."""
    try:
        return _compile([line])
    except (ValueError, re.error):
        return _compile([])


def _last_segment(line: str) -> str:
    """A regular expression that admits every name that the line can match."""
    segment = line.rstrip().removeprefix("!").rstrip("/").rpartition("/")[2]
    if "\\" in segment or "[" in segment:  # fnmatch and git read these differently
        return ".*"
    return fnmatch.translate(segment)
