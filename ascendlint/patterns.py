"""Path patterns in the syntax of `.gitignore`, for settings and flags."""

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


def _compile(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to load, and most projects have no patterns

    return GitIgnoreSpec.from_lines(lines)
