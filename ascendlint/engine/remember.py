"""Analyses that go through the cache, if the target has one."""

from functools import partial
from typing import Any

from ascendlint.engine.analyse import Analysis, analyse
from ascendlint.engine.plain import from_plain, to_plain
from ascendlint.engine.targets import Target
from ascendlint.patterns import is_within
from ascendlint.project.ledger import Question


class Recollection:
    """The analyses of a target that the cache holds, and the operators that it lacks.

    A run on a whole project is also kept in one piece, which is quicker to verify than its parts.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._name = f"all\n{target.settings.fingerprint}"
        is_whole = any(is_within(target.project.root, path) for path in target.given)
        is_narrowed = bool(target.brought_in) or not target.reported
        self._whole = target.results if is_whole and not is_narrowed else None
        self._is_reported = target.reported.__contains__
        self.missing: list[str] = []
        self.known = _decoded(self._whole and self._whole.load(self._name, self._is_reported))
        if self.known:
            self._whole = None
            return
        for folder in target.folders():
            if found := _recalled(target, folder):
                self.known += found
            else:
                self.missing.append(folder)

    def keep_whole(self) -> None:
        """Call it once the missing operators are analysed."""
        if self._whole is None:
            return
        analyses = list(self.known)
        for folder in self.missing:  # loading them asks here what a worker asked elsewhere
            if not (found := _recalled(self._target, folder)):
                return
            analyses += found
        self._whole.save_whole(self._name, self._is_reported, to_plain(analyses))


def analyse_and_remember(target: Target, folder: str) -> Analysis:
    ledger = target.project.ledger
    ledger.clear()
    for path in target.project.operator(folder).files:
        ledger.note(Question.FILE, path)  # it matters whether it is reported, even if unread
    analysis = analyse(target, folder)
    if target.results and not analysis.failures:
        is_reported = partial(target.reports, folder)
        target.results.save(_name(target, folder), is_reported, to_plain([analysis]))
    return analysis


def _recalled(target: Target, folder: str) -> list[Analysis]:
    is_reported = partial(target.reports, folder)
    return _decoded(target.results and target.results.load(_name(target, folder), is_reported))


def _decoded(plain: Any) -> list[Analysis]:
    """Empty if there is no entry."""
    try:
        analyses = list(from_plain(plain or ["list"]))
    except (LookupError, TypeError, ValueError):  # written by hand, checksum and all
        return []
    return analyses if all(isinstance(each, Analysis) for each in analyses) else []


def _name(target: Target, folder: str) -> str:
    """A run on part of an operator keeps its own entry, so as not to displace the whole one."""
    files = target.project.operator(folder).files
    is_whole = all(target.reports(folder, path) or target.excludes(path) for path in files)
    return f"{folder}\n{is_whole}\n{target.settings.fingerprint}"
