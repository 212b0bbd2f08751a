"""Analyses that go through the cache, if the target has one."""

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
        self._whole = target.results if is_whole else None
        self.missing: list[str] = []
        self.known = _decoded(self._whole and self._whole.load(self._name, target.reported))
        if self.known:
            self._whole = None
            return
        for operator in target.project.operators_around(target.reported):
            if found := _recalled(target, operator.folder):
                self.known += found
            else:
                self.missing.append(operator.folder)

    def keep_whole(self) -> None:
        """Call it once the missing operators are analysed."""
        if self._whole is None:
            return
        analyses = list(self.known)
        for folder in self.missing:  # loading them asks here what a worker asked elsewhere
            if not (found := _recalled(self._target, folder)):
                return
            analyses += found
        self._whole.save_whole(self._name, self._target.reported, to_plain(analyses))


def analyse_and_remember(target: Target, folder: str) -> Analysis:
    ledger = target.project.ledger
    ledger.clear()
    for path in target.project.operator(folder).files:
        ledger.note(Question.FILE, path)  # it matters whether it is reported, even if unread
    analysis = analyse(target, folder)
    if target.results and not analysis.failures:
        target.results.save(_name(target, folder), target.reported, to_plain([analysis]))
    return analysis


def _recalled(target: Target, folder: str) -> list[Analysis]:
    return _decoded(target.results and target.results.load(_name(target, folder), target.reported))


def _decoded(plain: Any) -> list[Analysis]:
    """Empty if there is no entry."""
    try:
        analyses = list(from_plain(plain or ["list"]))
    except (LookupError, TypeError, ValueError):  # written by hand, checksum and all
        return []
    return analyses if all(isinstance(each, Analysis) for each in analyses) else []


def _name(target: Target, folder: str) -> str:
    """A run on one file keeps its own entry, so that it does not displace that of a whole run."""
    is_whole = target.reported.issuperset(target.project.operator(folder).files)
    return f"{folder}\n{is_whole}\n{target.settings.fingerprint}"
