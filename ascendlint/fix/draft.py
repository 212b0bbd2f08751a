"""One project's sources in memory. They move on only by changes that pass verification."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from ascendlint.engine import Target
from ascendlint.engine.analyse import Analysis, analyse
from ascendlint.engine.suppress import UNUSED
from ascendlint.finding import Finding, Fix
from ascendlint.fix.change import Change
from ascendlint.fix.verify import State, verify
from ascendlint.project import Project
from ascendlint.rules import default_rules


class Draft:
    def __init__(self, target: Target, texts: Mapping[str, str]) -> None:
        """`texts` holds the files that may be edited, as they were read."""
        self.texts = dict(texts)
        self._project = target.project.edited(texts)
        # A fix must not break a rule that is not selected, nor a file that is not reported on.
        rules = (target.settings.rules | default_rules()) - {UNUSED}
        self._settings = replace(target.settings, rules=rules, confirm=False)
        self._everything = frozenset(target.project.surveys)
        self._analyses: dict[str, Analysis] = {}

    def around(self, paths: Iterable[str]) -> State:
        """What the rules say now of the operators that hold or include these files."""
        folders = [operator.folder for operator in self._project.operators_around(set(paths))]
        for folder in folders:
            if folder not in self._analyses:
                self._analyses[folder] = self._analyse(self._project, folder)
        return State(self._project, {folder: self._analyses[folder] for folder in folders})

    def apply(self, fixes: Sequence[Fix], before: State) -> tuple[Change, State]:
        """Raises `Refused`, and stays as it was, if the result is not sound."""
        change = Change(self.texts, fixes)
        texts = {path: source.text for path, source in change.new.items()}
        project = self._project.edited(texts)
        after = State(project, {each: self._analyse(project, each) for each in before.analyses})
        verify(change, [each for each in before.findings if each.fix in fixes], before, after)
        self._project = project
        self.texts.update(texts)
        self._analyses.update(after.analyses)
        return change, after

    def _analyse(self, project: Project, folder: str) -> Analysis:
        return analyse(Target(project, self._settings, self._everything), folder)


def paths_of(finding: Finding) -> set[str]:
    """The files that a finding's fix edits."""
    return {edit.place.path for edit in finding.fix.edits} if finding.fix else set()
