"""What must hold of a change before it may be written. Each check raises `Refused`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from ascendlint import model
from ascendlint.engine.analyse import Analysis
from ascendlint.errors import Unanalysable
from ascendlint.finding import Finding, Verdict
from ascendlint.fix.change import Change
from ascendlint.fix.files import Refused
from ascendlint.layout import Struct, macro_structs
from ascendlint.model.tiling_bytes import construct, round_trips
from ascendlint.project import Operator, Project
from ascendlint.source import Place


class State(msgspec.Struct, frozen=True):
    """A project, and what the rules say of the operators that a change touches."""

    project: Project
    analyses: dict[str, Analysis]  # by the operator's folder

    @property
    def findings(self) -> list[Finding]:
        return [finding for each in self.analyses.values() for finding in each.findings]

    def structs(self, path: str) -> list[Struct]:
        return macro_structs(self.project.operator(self.project.folder_of(path)), path)


def verify(change: Change, mended: Sequence[Finding], before: State, after: State) -> None:
    _still_readable(before, after)
    for path in change.new:
        _nothing_lost(path, before, after)
        _tiling_arrives(path, before, after)
    _only_better(change, mended, before, after)
    _clean_in_the_model(change, mended, before, after)


def _still_readable(before: State, after: State) -> None:
    """A finding may also vanish because the code can no longer be analysed."""

    def troubles(state: State) -> Counter[str]:
        skips = {skip for each in state.analyses.values() for skip in each.skipped}
        return Counter(re.sub(r"\(line \d+\)", "", skip.reason) for skip in skips)

    for analysis in after.analyses.values():
        for failure in analysis.failures:
            raise Refused(f"{failure.step} fails on the fixed code: {failure.error}")
    for reason in troubles(after) - troubles(before):
        raise Refused(f"after the fix, {reason}")


def _nothing_lost(path: str, before: State, after: State) -> None:
    def contents(state: State) -> Counter[str]:
        file = state.project.file(path)
        found = [f"the comment `{file.source.text[start:end]}`" for start, end in file.comments]
        for struct in state.structs(path):
            found += [f"the field `{field.name}` of `{struct.name}`" for field in struct.fields]
        return Counter(found)

    for lost in contents(before) - contents(after):
        raise Refused(f"the fix would lose {lost}")


def _tiling_arrives(path: str, before: State, after: State) -> None:
    def damaged(state: State) -> set[str]:
        return {struct.name for struct in state.structs(path) if not _round_trips(struct)}

    for name in sorted(damaged(after) - damaged(before)):
        raise Refused(f"in the model, the fixed `{name}` does not reach the kernel intact")


def _round_trips(struct: Struct) -> bool:
    try:
        return round_trips(construct(struct))
    except Unanalysable:
        return False


def _only_better(change: Change, mended: Sequence[Finding], before: State, after: State) -> None:
    remaining = after.findings
    if any(change.successor(finding, remaining) for finding in mended):
        raise Refused("the finding would remain after the fix")
    for each in remaining:
        earlier = (old for old in before.findings if change.successor(old, [each]))
        if not any(old.severity >= each.severity for old in earlier):
            raise Refused(f"the fix would bring a new finding: {each.message} [{each.rule}]")


def _clean_in_the_model(
    change: Change, mended: Sequence[Finding], before: State, after: State
) -> None:
    for folder, analysis in before.analyses.items():
        operator = after.project.operator(folder)
        for finding in (each for each in analysis.findings if each in mended):
            for place in _places_now(change, finding, operator):
                seen = model.replay(operator, replace(finding, place=place))
                if seen and seen.verdict is Verdict.CONFIRMED:
                    raise Refused(f"the model still fails on the fixed code: {seen.summary}")


def _places_now(change: Change, finding: Finding, operator: Operator) -> Iterable[Place]:
    """A field that was moved is found again by its name."""
    if place := change.moved(finding.place):
        return [place]
    return [
        field.place
        for struct in macro_structs(operator, finding.place.path)
        for field in struct.fields
        if finding.symbol == f"{struct.qualified_name}::{field.name}"
    ]
