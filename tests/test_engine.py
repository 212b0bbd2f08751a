"""What is reported, and how a run survives."""

import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import pytest

from ascendlint import engine
from ascendlint.settings import Flags

probed = pytest.mark.usefixtures("probe_rules")
forked = pytest.mark.skipif(
    multiprocessing.get_all_start_methods()[0] != "fork", reason="workers must inherit the probes"
)
OPERATOR = {
    ".git/HEAD": "",
    "add/op_host/tiling.h": "int ORIGIN;\nint MURKY;",
    "add/op_kernel/add.cpp": "int FAULT;",
    "add/op_kernel/other.h": "int DOUBT;",
}


def paths(items):
    return [item["path"] for item in items]


@probed
def test_an_excluded_file_is_read_but_not_reported(lint):
    assert lint(OPERATOR, "--exclude", "op_kernel")["findings"] == []
    report = lint(OPERATOR, "--exclude", "op_host")
    assert paths(report["findings"][0]["notes"]) == ["add/op_host/tiling.h"]
    assert report["skipped"] == []


@probed
@pytest.mark.parametrize("jobs", [1, pytest.param(3, marks=forked)])
def test_one_place_seen_from_several_operators_is_one_finding(lint, jobs):
    files = {
        "common.h": "int SHARED;",
        "a/op_kernel/k.cpp": "int USES;",
        "b/op_kernel/k.cpp": "int USES, GRAVE;",
        "c/op_kernel/k.cpp": "int USES, GRAVE;",
    }
    [finding] = lint(files, "--jobs", jobs)["findings"]
    assert (finding["severity"], finding["message"]) == ("error", "seen from b")


@probed
@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=forked)])
def test_a_crash_costs_one_rule_on_one_operator(write, cli, jobs):
    write({"a/op_kernel/k.cpp": "int CRASH, DOUBT;", "b/op_kernel/k.cpp": "int FAULT;"})
    outcome = cli("--output-format", "json", "--exit-zero", "--jobs", jobs)
    report = json.loads(outcome.out)
    assert outcome.code == 2
    assert [finding["rule"] for finding in report["findings"]] == ["probe-doubt", "probe-fault"]
    assert paths(report["failures"]) == ["a"]
    [line] = outcome.err.splitlines()
    assert "rule probe-fault failed on a: KeyError: 'planted'" in line


@probed
@forked
def test_a_dead_worker_costs_its_operator_alone(write, cli):
    others = {f"b{number}/op_kernel/k.cpp": "int FAULT;" for number in range(12)}
    write({"a/op_kernel/k.cpp": "int DIE;"} | others)
    outcome = cli("--jobs", 2)
    assert outcome.code == 2
    [line] = outcome.err.splitlines()
    assert "a worker failed on a: its process died" in line
    assert "internal failure" in outcome.out
    assert all(path in outcome.out for path in others)


@probed
def test_progress_counts_operators(write):
    write({"a/op_kernel/k.cpp": "", "a/op_host/h.cpp": "", "b/op_kernel/k.cpp": ""})
    calls = []
    engine.run(engine.open_projects(["."], Flags()), progress=lambda *call: calls.append(call))
    assert calls == [(1, 2), (2, 2)]


def test_spawned_workers_give_the_same_report(cli):
    arguments = [str(Path(__file__).parents[1] / "examples"), "--output-format", "json"]
    program = (
        "import multiprocessing; multiprocessing.set_start_method('spawn');"
        "from ascendlint.cli import main; main()"
    )
    spawned = subprocess.check_output([sys.executable, "-c", program, *arguments, "--jobs", "2"])
    assert json.loads(spawned)["findings"]
    assert spawned.decode() == cli(*arguments, "--jobs", 1).out
