"""The unit of work: every enabled rule on one operator, then the model on what they find."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import msgspec
from msgspec.structs import replace

from ascendlint import model
from ascendlint.closure import closure
from ascendlint.engine.other_chips import on_any_chip
from ascendlint.engine.result import Failure
from ascendlint.engine.targets import Target
from ascendlint.errors import Unanalysable
from ascendlint.finding import Finding, Replay, Severity, Skip, SkipKind, Verdict
from ascendlint.project import Operator
from ascendlint.project.leftovers import unless_compiled
from ascendlint.project.switches import unset_switches
from ascendlint.project.unpaired import guessed_pairing, unpaired_kernels
from ascendlint.rules import rule_named
from ascendlint.syntax.nolint import Suppression, suppressions_in


class Analysis(msgspec.Struct):
    """What one operator has to say about the given paths. Plain data, for a worker to send back."""

    findings: list[Finding] = []
    skipped: list[Skip] = []
    failures: list[Failure] = []
    suppressions: dict[str, list[Suppression]] = {}  # by path
    folder: str = ""  # the operator's
    hindered: set[str] = set()  # rules that skipped a place, reported or not


def analyse(target: Target, folder: str) -> Analysis:
    project, analysis = target.project, Analysis(folder=folder)
    project.release()
    operator, reports = project.operator(folder), partial(target.reports, folder)
    for path in operator.files:
        if reports(path):
            with _surviving(analysis, path, "parsing"):
                analysis.skipped += project.parse_problems(path)
    for name in sorted(target.settings.rules):
        with _surviving(analysis, folder, f"rule {name}"):
            for item in _checked(name, operator, target):
                if isinstance(item, Skip):
                    analysis.hindered.add(name)
                    if reports(item.path) and not target.ignores(name, item.path):
                        analysis.skipped.append(item)
                elif _is_reported(item, operator, target):
                    analysis.findings.append(item)
    with _surviving(analysis, folder, "reading the build"):
        unchecked = operator.refused_directives() | operator.unknown_chips()
        analysis.skipped += sorted(skip for skip in unchecked if reports(skip.path))
    for path in {finding.place.path for finding in analysis.findings}:
        with _surviving(analysis, path, "reading comments"):
            file = project.file(path)
            analysis.suppressions[path] = list(suppressions_in(file.source, file.comments))
    if target.settings.confirm:
        analysis.findings = [_replayed(analysis, operator, each) for each in analysis.findings]
    return analysis


def _checked(name: str, operator: Operator, target: Target) -> Iterator[Finding | Skip]:
    """Calls and nesting that are each within their limit can be too deep together."""
    try:
        rule = rule_named(name)
        for item in on_any_chip(rule.check, operator):
            if isinstance(item, Finding):
                item = item.crossing(unset_switches(operator, item))
                item = item.crossing(unless_compiled(operator, item))
                item = item.crossing(guessed_pairing(operator, item))
            yield _unless_hidden(item)
        if rule.compares_sides:
            yield from unpaired_kernels(operator)
    except (Unanalysable, RecursionError) as problem:
        reason = problem if isinstance(problem, Unanalysable) else "its code nests too deeply"
        path = min(
            [p for p in operator.files if target.reports(operator.folder, p)] or operator.files
        )
        message = f"`{name}` is not finished on this operator: {reason}"
        yield Skip(path, 1, message, SkipKind.LIMIT)


def _unless_hidden(item: Finding | Skip) -> Finding | Skip:
    """A finding that unseen code may mend is only a skipped place."""
    if isinstance(item, Finding) and (hiding := [u for u in item.unresolved if u.hides_code]):
        return Skip.at(item.place, f"`{item.rule}` cannot be decided: {hiding[0].reason}")
    return item


def _replayed(analysis: Analysis, operator: Operator, finding: Finding) -> Finding:
    path = finding.place.path
    if any(suppression.hides(finding) for suppression in analysis.suppressions.get(path, ())):
        return finding
    replay: Replay | None = Replay(Verdict.INCONCLUSIVE, "the model failed with an internal error")
    with _surviving(analysis, path, f"the model of {finding.rule}"):
        try:
            replay = model.replay(operator, finding)
        except Unanalysable as reason:
            replay = Replay(Verdict.INCONCLUSIVE, str(reason))
        except RecursionError:
            replay = Replay(Verdict.INCONCLUSIVE, "the code nests too deeply")
    return replace(finding, replay=replay)


def describe(error: BaseException) -> str:
    """An unexpected exception in one line, with where it was raised, for a bug report."""
    frames = traceback.extract_tb(error.__traceback__)
    where = f" ({os.path.basename(frames[-1].filename)}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _is_reported(finding: Finding, operator: Operator, target: Target) -> bool:
    path = finding.place.path
    if target.excludes(path) or target.ignores(finding.rule, path):
        return False
    reports = partial(target.reports, operator.folder)
    if any(map(reports, finding.paths)):
        return True
    # No other run can show what breaks this operator in a header of a submodule or a library.
    project = operator.project
    return (
        finding.severity is Severity.ERROR
        and path not in project.surveys
        and path in closure(filter(reports, operator.files), project.includes.included)
    )


@contextmanager
def _surviving(analysis: Analysis, path: str, step: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        analysis.failures.append(Failure(path, step, describe(error)))
