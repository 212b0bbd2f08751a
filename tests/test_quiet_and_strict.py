"""What a report lists and what it only counts, and what `--strict` fails on."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ascendlint.report.summary import NO_SKIPS, NO_SOURCE

EXAMPLES = Path(__file__).parents[1] / "examples"
QUIET = "int REMARK;\nint MURKY;\n"
COUNTS = "Found 1 info. 1 file checked, 1 place skipped."
FOR_PEOPLE = ["full", "concise", "github"]

probed = pytest.mark.usefixtures("probe_rules")


@probed
@pytest.mark.parametrize("output_format", FOR_PEOPLE)
@pytest.mark.parametrize(
    ("flags", "code", "unlisted"),
    [
        ("", 0, "infos and skips"),
        ("--verbose", 0, ""),
        ("-v", 0, ""),
        ("--fail-on info", 1, "skips"),
        ("--strict", 1, "infos"),
        ("--strict --exit-zero", 0, "infos"),
        ("--strict --fail-on info", 1, ""),
    ],
)
def test_infos_and_skips_are_listed_on_request_or_when_they_fail(
    write, cli, output_format, flags, code, unlisted
):
    write(QUIET)
    outcome = cli("--output-format", output_format, *flags.split())
    assert (outcome.code, outcome.out.splitlines()[-1]) == (code, COUNTS)
    assert ("found REMARK" in outcome.out) == ("infos" not in unlisted)
    assert ("too murky" in outcome.out) == ("skips" not in unlisted)
    assert (NO_SKIPS in outcome.out) == ("--strict" in flags)
    hints = [line for line in outcome.out.splitlines() if "--verbose" in line]
    assert hints == ([f"Use --verbose to list the {unlisted}."] if unlisted else [])


@probed
def test_each_project_says_what_fails(write, cli):
    write({"one/ascendlint.toml": 'strict = true\nfail-on = "info"', "one/a.h": QUIET})
    write({"two/ascendlint.toml": "", "two/a.h": QUIET})
    outcome = cli("--output-format", "concise")
    assert (outcome.code, outcome.out.count("one/a.h"), outcome.out.count("two/a.h")) == (1, 2, 0)
    assert cli("two").code == cli("--no-strict", "--fail-on", "error").code == 0


def test_confirm_lists_an_info_that_was_replayed(write, cli):
    write({"c.toml": '[severity]\nmatmul = "info"'})
    arguments = EXAMPLES / "scaled_matmul", "--config", "c.toml"
    assert "info[matmul-async-workspace]" not in cli("check", *arguments).out
    assert "info[matmul-async-workspace]" in cli("confirm", *arguments).out


@probed
def test_confirm_counts_what_has_no_replay(write, cli):
    write(QUIET)
    assert cli("confirm").out == f"Use --verbose to list the infos and skips.\n{COUNTS}\n"
    assert cli("confirm", "--strict").code == 1


@probed
@pytest.mark.parametrize("output_format", [*FOR_PEOPLE, "json", "sarif", "gitlab", "junit"])
@pytest.mark.parametrize(("source", "reason"), [({"a.h": QUIET}, NO_SKIPS), ({}, NO_SOURCE)])
@pytest.mark.parametrize("to_file", [[], ["--output-file", "report"]])
def test_the_log_says_why_a_strict_run_fails(write, cli, output_format, source, reason, to_file):
    write(source)
    assert cli("--output-format", output_format, *to_file).code == 0
    outcome = cli("--output-format", output_format, *to_file, "--strict")
    assert outcome.code == 1
    assert reason in outcome.out + outcome.err


@probed
def test_reports_for_programs_show_a_skip_that_fails(write, cli):
    def report(name):
        return cli("--strict", "--output-format", name).out

    write("int MURKY;")
    assert report("github").startswith("::error file=example.cpp,line=1,title=skipped::")
    (suite,) = ElementTree.fromstring(report("junit"))
    assert (suite.get("failures"), suite.get("skipped")) == ("1", "0")
    assert suite[0][0].attrib == {"type": "skipped", "message": "too murky"}
    (invocation,) = json.loads(report("sarif"))["runs"][0]["invocations"]
    assert [each["level"] for each in invocation["toolExecutionNotifications"]] == ["error"]
    assert not invocation["executionSuccessful"]
    (issue,) = json.loads(report("gitlab"))
    assert (issue["check_name"], issue["description"]) == ("skipped", "skipped: too murky")


def test_reports_for_programs_show_that_no_source_was_found(cli):
    def report(name):
        return cli("--strict", "--output-format", name).out

    assert report("github").startswith(f"::error title=strict::{NO_SOURCE}\n")
    assert ElementTree.fromstring(report("junit")).get("failures") == "1"
    (invocation,) = json.loads(report("sarif"))["runs"][0]["invocations"]
    assert invocation["toolExecutionNotifications"][0]["message"]["text"] == NO_SOURCE


@probed
@pytest.mark.parametrize(
    ("paths", "code"),
    [("docs", 1), ("docs/a.md", 1), ("old", 1), ("old/a.h", 0), ("docs b.h", 0), (".", 0)],
)
def test_the_strict_setting_needs_a_source(write, cli, paths, code):
    settings = 'strict = true\nexclude = ["old"]'
    write({"ascendlint.toml": settings, "docs/a.md": "", "old/a.h": QUIET, "b.h": ""})
    assert cli(*paths.split()).code == code


@probed
def test_no_change_passes_but_no_source_does_not(write, cli):
    write({"a.h": QUIET, "docs/a.md": ""})
    for command in "init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm first":
        subprocess.run(["git", *command.split()], check=True)
    unchanged = cli("--strict", "--changed-since", "HEAD")
    assert (unchanged.code, unchanged.out.startswith("Nothing to check")) == (0, True)
    assert cli("--strict", "--changed-since", "HEAD", "docs").code == 1


@probed
def test_a_baseline_accepts_no_skip(write, cli):
    write("int FAULT, MURKY;")
    assert cli("--strict", "--write-baseline", "b.json").code == 1
    assert cli("--baseline", "b.json").code == 0
    assert cli("--baseline", "b.json", "--strict").code == 1
