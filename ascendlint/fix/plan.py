"""Choose the fixes to make, and make them pass by pass until none is left."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import msgspec

from ascendlint.engine import Result, Target
from ascendlint.finding import Finding
from ascendlint.fix.change import compatible
from ascendlint.fix.draft import Draft, paths_of
from ascendlint.fix.files import CHANGED, Original, Refused
from ascendlint.source import Place


class Plan(msgspec.Struct):
    """Verified texts that are not yet written. Findings are as the run reported them."""

    files: list[tuple[Original, str]] = []
    fixed: list[Finding] = []
    refused: dict[Finding, str] = {}  # with the reason

    def write(self) -> None:
        for original, text in self.files:
            try:
                original.replace(text)
            except Refused as reason:
                path = original.source.path
                lost = [
                    each for each in self.fixed if path in (paths_of(each) or {each.place.path})
                ]
                self.refused |= dict.fromkeys(lost, str(reason))
        self.fixed = [finding for finding in self.fixed if finding not in self.refused]


def plan_fixes(targets: Sequence[Target], result: Result, *, unsafe: bool, to_write: bool) -> Plan:
    plan = Plan()
    hidden = [*result.baseline.known, *(finding for finding, _ in result.suppressed)]
    accepted = {finding.fix for finding in hidden}
    accepted_places = {(finding.rule, finding.place) for finding in hidden}
    wanted = [each for each in result.findings if each.fix and (unsafe or each.fix.is_safe)]
    for target in targets:
        originals: dict[str, Original] = {}
        pending = []
        for finding in (each for each in wanted if each.place.path in target.project.surveys):
            try:
                if finding.fix in accepted or accepted_places & _also_mended(finding):
                    raise Refused("the same fix would change a suppressed or baselined finding")
                if not any(map(target.is_given, finding.paths)):
                    raise Refused("the finding lies outside the given paths")
                if not all(map(target.is_given, paths_of(finding))):
                    raise Refused("the fix lies outside the given paths")
                for path in paths_of(finding) - originals.keys():
                    originals[path] = Original.read(path, to_write=to_write)
                pending.append(finding)
            except Refused as reason:
                plan.refused[finding] = str(reason)
        if pending:
            draft = Draft(target, {path: each.source.text for path, each in originals.items()})
            _Passes(draft, pending, plan).run(target.project.folder_of)
            texts = ((originals[path], text) for path, text in sorted(draft.texts.items()))
            plan.files += [(old, text) for old, text in texts if text != old.source.text]
    mended = {key for finding in plan.fixed for key in _also_mended(finding)}
    plan.fixed += [each for each in result.findings if (each.rule, each.place) in mended]
    return plan


def _also_mended(finding: Finding) -> set[tuple[str, Place]]:
    return {(finding.rule, place) for place in finding.fix.also_mends} if finding.fix else set()


class _Passes:
    def __init__(self, draft: Draft, findings: Sequence[Finding], plan: Plan) -> None:
        self._draft, self._plan = draft, plan
        self._pending = {finding: finding for finding in findings}  # as reported: as it is now

    def run(self, folder_of: Callable[[str], str]) -> None:
        """Verifying is dear, so an operator's fixes are tried together before each is tried alone.

        Between the two come the copies of one struct, which must change together or not at all.
        """
        groupings: list[Callable[[Finding], Hashable]] = [
            lambda finding: folder_of(finding.place.path),
            lambda finding: (finding.rule, finding.symbol),
            lambda finding: finding,
        ]
        for key in groupings:
            groups: dict[Hashable, list[Finding]] = defaultdict(list)
            for finding in self._pending:
                groups[key(finding)].append(finding)
            for group in groups.values():
                self._fix(group)

    def _fix(self, group: list[Finding]) -> None:
        """Each pass mends a finding or more, and verification lets no new one in. So it ends."""
        while group := [finding for finding in group if finding in self._pending]:
            try:
                self._pass([self._pending[finding] for finding in group])
            except Refused as reason:
                self._plan.refused |= dict.fromkeys(group, str(reason))
                return

    def _pass(self, findings: list[Finding]) -> None:
        paths = {path for finding in findings for path in paths_of(finding)}
        if not all(each.fix for each in findings) or not paths <= self._draft.texts.keys():
            raise Refused("its fix no longer holds after the others")
        before = self._draft.around(paths | {each.place.path for each in findings})
        current = {(each.rule, each.place, each.fix) for each in before.findings}
        if any((each.rule, each.place, each.fix) not in current for each in findings):
            raise Refused(CHANGED)
        fixes = compatible(each.fix for each in findings if each.fix)
        change, after = self._draft.apply(fixes, before)
        remaining = after.findings
        for reported, finding in list(self._pending.items()):
            if (finding.rule, finding.place, finding.fix) not in current:
                continue
            if successor := change.successor(finding, remaining):
                self._pending[reported] = successor
            else:
                del self._pending[reported]
                self._plan.refused.pop(reported, None)
                self._plan.fixed.append(reported)
