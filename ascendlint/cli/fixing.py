"""`--fix` and `--diff`."""

import argparse
import os

from msgspec.structs import replace

from ascendlint.cli import EXIT_CLEAN, EXIT_FINDINGS, EXIT_TROUBLE
from ascendlint.cli.linting import complain_of_trouble, lint, open_targets
from ascendlint.cli.output import complain, emit
from ascendlint.cli.progress import progress_bar
from ascendlint.engine import Result, run
from ascendlint.fix import Plan, plan_fixes, unified_diff
from ascendlint.report.fixes import fix_counts
from ascendlint.report.text import display_path, location


def fix(arguments: argparse.Namespace) -> Result:
    """Gives what remains."""
    result, plan = _planned(arguments, to_write=True)
    plan.write()
    _tell_refusals(plan)
    if plan.files:
        result = lint(arguments, arguments.confirm)
    # What was just refused is not offered again.
    refused = {(each.rule, each.place.path, each.symbol) for each in plan.refused}
    findings = [
        replace(each, fix=None) if (each.rule, each.place.path, each.symbol) in refused else each
        for each in result.findings
    ]
    return replace(result, findings=findings, fixed=len(plan.fixed))


def show_diff(arguments: argparse.Namespace) -> int:
    result, plan = _planned(arguments, to_write=False)
    # Patch tools refuse a link, so its target is named.
    files = {os.path.realpath(old.source.path): (old, text) for old, text in plan.files}
    patch = b"".join(
        unified_diff(display_path(path), old.data, old.encode(text))
        for path, (old, text) in sorted(files.items())
    )
    emit(patch, arguments.output_file)
    _tell_refusals(plan)
    settled = {*plan.fixed, *plan.refused}
    rest = Result(findings=[f for f in result.findings if f not in settled], fixed=len(plan.fixed))
    complain(fix_counts(rest, "Would fix"))
    complain_of_trouble(result)
    if result.failures:
        return EXIT_TROUBLE
    return EXIT_FINDINGS if patch and not arguments.exit_zero else EXIT_CLEAN


def _planned(arguments: argparse.Namespace, *, to_write: bool) -> tuple[Result, Plan]:
    # No edit is taken from a cache, which someone else may have written.
    targets = [replace(each, results=None) for each in open_targets(arguments, arguments.confirm)]
    with progress_bar() as progress:
        result = run(targets, arguments.jobs, progress)
    return result, plan_fixes(targets, result, unsafe=arguments.unsafe_fixes, to_write=to_write)


def _tell_refusals(plan: Plan) -> None:
    for finding in sorted(plan.refused, key=lambda each: each.place):
        complain(f"{location(finding.place)}: not fixed: {plan.refused[finding]} [{finding.rule}]")
