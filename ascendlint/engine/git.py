"""Asks git which paths differ from a ref."""

import os
from collections.abc import Iterable

from ascendlint.errors import UserError
from ascendlint.project.discovery import repository_top
from ascendlint.project.repository import GitCall, listed_paths

_DIFF = "diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"
_DEEPEN = "the clone is shallow; run `git fetch --unshallow`, or clone with the whole history"


def changed_since(ref: str, paths: Iterable[str]) -> set[str]:
    """Committed since the merge base, staged, unstaged or untracked; deleted paths too.

    A renamed file gives both names, and a submodule gives its folder.
    """
    changed: set[str] = set()
    try:
        for top in sorted(set(map(_repository_of, paths))):
            diff = *_DIFF, _merge_base(top, ref)
            listing = _git(top, *diff, "--") + _git(top, *diff, "--cached", "--")
            listing += _git(top, "ls-files", "--others", "--exclude-standard", "-z")
            changed.update(listed_paths(top, listing))
    except UserError as error:
        raise UserError(f"--changed-since {ref}: {error}") from error
    return changed


def _repository_of(path: str) -> str:
    if top := repository_top(os.path.abspath(path)):
        return top
    raise UserError(f"`{path}` is not in a git repository")


def _merge_base(top: str, ref: str) -> str:
    is_shallow = _git(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    verify = "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}"
    commit = "" if ref.startswith("-") else _git(top, *verify).strip()
    if not commit:
        raise UserError(
            f"no such commit: {_DEEPEN if is_shallow else 'check its name, or fetch it'}"
        )
    if base := _git(top, "merge-base", commit, "HEAD").strip():
        return base
    raise UserError("it shares no history with HEAD" + f": {_DEEPEN}" * is_shallow)


def _git(top: str, *arguments: str) -> str:
    return GitCall(top, *arguments).output()
