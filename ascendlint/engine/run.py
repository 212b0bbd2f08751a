"""Runs the rules on every operator in question, and merges what they say."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from msgspec.structs import replace

from ascendlint.engine.analyse import Analysis
from ascendlint.engine.baseline import compare
from ascendlint.engine.causes import one_for_each_cause
from ascendlint.engine.remember import Recollection
from ascendlint.engine.result import Result
from ascendlint.engine.suppress import Suppressions
from ascendlint.engine.targets import Target
from ascendlint.engine.workers import analyse_all
from ascendlint.finding import Finding, Verdict
from ascendlint.project.links import Links
from ascendlint.source import Place

Progress = Callable[[int, int], None]  # operators done, and in all


def run(
    targets: Sequence[Target], jobs: int | None = None, progress: Progress | None = None
) -> Result:
    """The result is the same for any number of jobs. With none given, the work decides."""
    recollections = list(map(Recollection, targets))
    analyses = [list(each.known) for each in recollections]
    tasks = [(index, folder) for index, each in enumerate(recollections) for folder in each.missing]
    with closing(analyse_all(targets, tasks, jobs)) as finished:
        for done, (index, analysis) in enumerate(finished, start=1):
            analyses[index].append(analysis)
            if progress:
                progress(done, len(tasks))
    for recollection in recollections:
        recollection.keep_whole()
    return result_of(zip(targets, analyses, strict=True))


def result_of(projects: Iterable[tuple[Target, Sequence[Analysis]]]) -> Result:
    """What is reported of some analyses: merged, suppressed and held against the baseline."""
    result = Result()
    for target, analyses in projects:
        earlier = len(result.skipped)
        _add_project(result, target, analyses)
        result.projects += 1
        if target.settings.strict:
            result.blocking_skips.update(result.skipped[earlier:])
    # A submodule is a project of its own, and its headers are part of their users too.
    result.findings = sorted(_merge(result.findings, Links()), key=_identity)
    result.refuted.sort(key=_identity)
    result.skipped = sorted(set(result.skipped))
    result.failures = sorted(set(result.failures))
    return result


def _add_project(result: Result, target: Target, analyses: Sequence[Analysis]) -> None:
    files, links = target.files(), target.project.links
    result.files += len(files)
    result.skipped += target.unreadable
    result.notices += target.settings.notices
    skips = sorted(skip for analysis in analyses for skip in analysis.skipped)
    result.skipped += {replace(s, path=links.resolved(s.path)): s for s in skips}.values()
    result.failures += [failure for analysis in analyses for failure in analysis.failures]

    suppressions, standing = Suppressions(target, analyses), []
    found = (finding for analysis in analyses for finding in analysis.findings)
    for finding in sorted(
        _merge(suppressions.without_cleared_suspects(found), links), key=_identity
    ):
        if hiding := suppressions.hiding(finding):
            result.suppressed.append((finding, hiding[0]))
        elif finding.verdict is Verdict.REFUTED:
            result.refuted.append(_graded(finding, target))
        else:
            standing.append(finding)

    if target.baseline:
        is_broken = any(analysis.failures for analysis in analyses)
        unsure = files if is_broken else {skip.path for skip in result.skipped}
        comparison = compare(target.baseline, target, standing, set(map(links.resolved, unsure)))
        result.baseline.add(comparison)
        known = set(map(_identity, comparison.known))
        standing = [finding for finding in standing if _identity(finding) not in known]
    graded = one_for_each_cause([_graded(finding, target) for finding in standing])
    result.findings += graded
    result.blocking |= {_identity(f) for f in graded if f.severity >= target.settings.fail_on}


def _graded(finding: Finding, target: Target) -> Finding:
    return replace(finding, severity=target.settings.severities.get(finding.rule, finding.severity))


def _merge(findings: Iterable[Finding], links: Links) -> list[Finding]:
    """Operators that share a file each find its faults, under any name: keep the gravest."""
    kept: dict[tuple[Place, str], Finding] = {}
    for finding in sorted(findings, key=_preference):
        kept.setdefault((links.resolved_place(finding.place), finding.rule), finding)
    return list(kept.values())


def _identity(finding: Finding) -> tuple[Place, str]:
    return finding.place, finding.rule


def _preference(finding: Finding) -> tuple[bool, int, bool, str]:
    """A fault that one operator is clear of still stands for another.

    The text breaks ties, so that the order in which workers finish cannot show.
    """
    is_refuted = finding.verdict is Verdict.REFUTED
    return is_refuted, -finding.severity, finding.verdict is not Verdict.CONFIRMED, repr(finding)
