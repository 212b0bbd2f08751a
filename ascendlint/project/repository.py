"""Runs git, and asks it which paths of a working tree it ignores."""

import os
from functools import cached_property

from ascendlint.errors import UserError

# A hook inherits these, and they would point every call at the hook's own repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitCall:
    """It starts at once, and runs beside this process until its output is asked for."""

    def __init__(self, top: str, *arguments: str) -> None:
        import subprocess  # slow to load, and a run outside a repository does without it

        variables = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
        variables |= {"LC_ALL": "C", "GIT_CEILING_DIRECTORIES": os.path.dirname(top)}
        self._command = arguments[0]
        try:
            self._process = subprocess.Popen(
                ["git", "-c", "core.fsmonitor=", *arguments],  # a checkout may name a program there
                cwd=top,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise UserError(f"cannot run git: {error.strerror}") from error

    def output(self) -> str:
        """Exit code 1 is git's plain "there is none", which gives no output."""
        output, errors = map(os.fsdecode, self._process.communicate())
        if self._process.returncode not in (0, 1):
            reason = errors.strip().partition("\n")[0]
            raise UserError(f"git {self._command} failed: {reason}")
        return "" if self._process.returncode else output


class Repository:
    """Where git gives no answer, nothing is ignored, so that no source can be lost."""

    def __init__(self, top: str | None) -> None:
        """`top` is the folder that holds `.git`, if there is one."""
        self.notice = ""  # why git gave no answer
        self._top, self._call = top or "", None
        if top:
            wanted = "--others", "--ignored", "--exclude-standard", "--directory"
            try:
                self._call = GitCall(top, "ls-files", "-z", *wanted)
            except UserError as error:
                self._note(error)

    @cached_property
    def ignored(self) -> frozenset[str]:
        """Files and folders. A tracked file is never among them, nor is a folder that holds one."""
        try:
            return frozenset(listed_paths(self._top, self._call.output()) if self._call else ())
        except UserError as error:
            self._note(error)
            return frozenset()

    def _note(self, error: UserError) -> None:
        if "not a git repository" not in str(error):  # a stray `.git` only marks a root
            self.notice = f"the files that git ignores are checked too: {error}"


def listed_paths(top: str, listing: str) -> list[str]:
    """The absolute paths in what git prints with `-z`."""
    return [os.path.normpath(os.path.join(top, name)) for name in listing.split("\0") if name]
