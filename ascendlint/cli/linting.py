"""What `check` and `confirm` share: their flags, the run, the report and the exit code."""

import argparse
import os

from msgspec.structs import replace

from ascendlint import engine
from ascendlint.cache import default_folder
from ascendlint.cli import EXIT_CLEAN, EXIT_FINDINGS, EXIT_TROUBLE
from ascendlint.cli.flags import add_project_flags, comma_separated, project_flags
from ascendlint.cli.output import aside, complain, emit, use_colour
from ascendlint.cli.progress import progress_bar
from ascendlint.engine.baseline_file import read_baseline, write_baseline
from ascendlint.engine.git import changed_since
from ascendlint.engine.touched import narrowed
from ascendlint.phrases import counted
from ascendlint.project.discovery import project_root
from ascendlint.report import Formats, statistics
from ascendlint.report.summary import closing_lines, strict_objection
from ascendlint.report.text import Painter, display_path
from ascendlint.settings import SEVERITIES, Flags, load_settings


def add_linting_flags(parser: argparse.ArgumentParser, formats: Formats) -> None:
    rules = parser.add_argument_group("rules (names or prefixes, comma-separated)")
    for flag, meaning in ("--select", "run only these"), ("--ignore", "do not run these"):
        rules.add_argument(
            flag, type=comma_separated, action="extend", metavar="RULES", help=meaning
        )
    output = parser.add_argument_group("output")
    output.add_argument("--output-format", choices=formats, default="full", help="default: full")
    output.add_argument("--output-file", metavar="FILE", help="write the report here")
    output.add_argument(
        "--fail-on", choices=SEVERITIES, help="exit with 1 from this severity up (default: warning)"
    )
    output.add_argument(
        "--strict",
        action=argparse.BooleanOptionalAction,
        help="also exit with 1 if a place is skipped, or if no source is found",
    )
    output.add_argument("--exit-zero", action="store_true", help="exit with 0 in place of 1")
    output.add_argument(
        "-v", "--verbose", action="store_true", help="list infos and skipped places too"
    )
    output.add_argument(
        "--statistics", action="store_true", help="count each rule's findings, and list none"
    )
    _add_novelty_flags(parser)
    add_project_flags(parser)
    parser.add_argument(
        "-j", "--jobs", type=_positive, metavar="N", help="processes (default: up to one a core)"
    )
    cache = parser.add_argument_group("cache")
    cache.add_argument(
        "--cache-dir", type=_not_empty, metavar="FOLDER", help="default: ~/.cache/ascendlint"
    )
    cache.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def _add_novelty_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("only what is new")
    group.add_argument(
        "--changed-since",
        type=_not_empty,
        metavar="REF",
        help="report only on the operators touched since the merge base with this git ref",
    )
    one_of = group.add_mutually_exclusive_group()
    for flag, meaning in (
        ("--baseline", "hide the findings that this file accepts"),
        ("--write-baseline", "accept today's findings: make or update this file"),
    ):
        one_of.add_argument(flag, type=_not_empty, metavar="FILE", help=meaning)
    one_of.add_argument("--no-baseline", action="store_true", help="ignore the `baseline` setting")


def _flags(arguments: argparse.Namespace, confirm: bool | None = None) -> Flags:
    return replace(
        project_flags(arguments),
        select=tuple(arguments.select) if arguments.select else None,
        ignore=tuple(arguments.ignore or ()),
        fail_on=SEVERITIES.get(arguments.fail_on),
        strict=arguments.strict,
        confirm=confirm,
        baseline=arguments.write_baseline or arguments.baseline,
        no_baseline=arguments.no_baseline,
        baseline_may_be_new=bool(arguments.write_baseline),
        cache_dir=None if arguments.no_cache else arguments.cache_dir or default_folder(),
    )


def open_targets(arguments: argparse.Namespace, confirm: bool | None) -> list[engine.Target]:
    """With `confirm` None, the settings say whether the model runs."""
    targets = engine.open_projects(arguments.paths, _flags(arguments, confirm))
    if arguments.changed_since:
        return narrowed(targets, changed_since(arguments.changed_since, arguments.paths))
    return targets


def lint(arguments: argparse.Namespace, confirm: bool | None) -> engine.Result:
    with progress_bar() as progress:
        return engine.run(open_targets(arguments, confirm), arguments.jobs, progress)


def conclude(result: engine.Result, arguments: argparse.Namespace, formats: Formats) -> int:
    result = replace(
        result,
        changed_since=arguments.changed_since,
        verbose=arguments.verbose,
        lacks_sources=not result.projects and _needs_sources(arguments),
    )
    if arguments.write_baseline:
        result = _accept(result, arguments.write_baseline)
    _report(result, arguments, formats)
    complain_of_trouble(result)
    if result.failures:
        return EXIT_TROUBLE
    return EXIT_FINDINGS if result.fails and not arguments.exit_zero else EXIT_CLEAN


def _needs_sources(arguments: argparse.Namespace) -> bool:
    """A hook names excluded files too, and a commit of those alone must pass."""
    is_hook = "PRE_COMMIT" in os.environ  # it names every file that may be included
    for path in map(os.path.abspath, arguments.paths):
        is_file = os.path.isfile(path)
        folder = os.path.dirname(path) if is_file else path
        settings = load_settings(project_root(folder) or folder, _flags(arguments))
        if settings.strict and not (is_file and (is_hook or settings.excludes(path))):
            return True
    return False


def complain_of_trouble(result: engine.Result) -> None:
    for notice in dict.fromkeys(result.notices):
        complain(notice)
    for failure in result.failures:
        where = display_path(failure.path)
        complain(f"internal error: {failure.step} failed on {where}: {failure.error}")


def _accept(result: engine.Result, path: str) -> engine.Result:
    """Updates the baseline, and gives the result as it is with the new one."""
    if result.failures:
        complain(f"{path} is not written, since the run is incomplete")
        return result
    comparison = result.baseline
    entries = comparison.applied_to(read_baseline(path, may_be_new=True).entries)
    write_baseline(path, entries)
    added = len(comparison.missing) - len(comparison.outdated)
    size = counted(len(entries), "finding")
    complain(f"wrote {path} with {size}: {added} added, {len(comparison.fixed)} removed")
    return result.all_accepted()


def _report(result: engine.Result, arguments: argparse.Namespace, formats: Formats) -> None:
    output_format, output_file = arguments.output_format, arguments.output_file
    is_text = output_format in ("full", "concise")
    render = statistics.render if arguments.statistics and is_text else formats[output_format]
    emit(render(result, use_colour(output_file)), output_file)
    if arguments.statistics and not is_text:
        aside(statistics.render(result, colour=False))
    elif output_format in ("sarif", "gitlab", "junit"):  # else a job's log would show nothing
        aside("\n".join([*closing_lines(result, Painter(colour=False), after_findings=False), ""]))
    elif output_file or output_format == "json":  # a text on the screen says this itself
        if not result.files:
            ref = result.projects and result.changed_since
            complain(f"no operator changed since {ref}" if ref else "no source file found")
        if objection := strict_objection(result):
            aside(f"{objection}\n")


def _not_empty(text: str) -> str:
    """An unset variable in a CI script must not pass for an absent flag."""
    if not text:
        raise argparse.ArgumentTypeError("expected a value, not an empty string")
    return text


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, not {text!r}")
    return int(text)
