"""Commands, exit codes, and the ways a run can be cut short."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from ascendlint import __version__, engine, rules

pytestmark = pytest.mark.usefixtures("probe_rules")

PROBED_PROCESS = [
    sys.executable,
    "-c",
    "import multiprocessing, signal, sys, ascendlint.cli, ascendlint.rules;"
    "multiprocessing.set_start_method('fork');"
    "signal.signal(signal.SIGINT, signal.default_int_handler);"
    f"ascendlint.rules.__path__[:] = [{str(Path(__file__).parent / 'probe_rules')!r}];"
    "sys.exit(ascendlint.cli.main())",
]


def test_check_is_the_default_command_and_here_the_default_path(write, cli):
    write("int FAULT;")
    assert cli() == cli("example.cpp") == cli("check", ".") == cli("check", "--", "example.cpp")
    assert cli().code == 1


def test_flags_may_stand_between_paths(lint):
    report = lint({"a.h": "", "b.h": "", "c.h": ""}, "a.h", "-DX=1", "-I", "inc", "b.h")
    assert report["summary"]["files"] == 2


@pytest.mark.parametrize(
    ("word", "flags", "code"),
    [
        ("fine", "--fail-on info", 0),
        ("REMARK", "", 0),
        ("REMARK", "--fail-on info", 1),
        ("DOUBT", "", 1),
        ("DOUBT", "--fail-on error", 0),
        ("FAULT", "--fail-on error", 1),
        ("FAULT", "--exit-zero", 0),
        ("MURKY", "", 0),
    ],
)
def test_exit_code(write, cli, word, flags, code):
    write(f"int {word};")
    assert cli(*flags.split()).code == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.cpp", "cannot read missing.cpp: No such file"),
        ("pipe.cpp", "not a file or a folder"),
        ("--select nothing", "unknown rule `nothing`"),
        ("--select ,", "expected at least one name"),
        ("--ignore probe-fualt", "did you mean `probe-fault`?"),
        ("--soc h100", "unknown chip `h100`"),
        ("-D =1", "bad define"),
        ("--config missing.toml", "missing.toml: cannot be read"),
        ("--jobs 0", "expected a number from 1 up"),
        ("--output-format xml", "invalid choice"),
        ("--output-file missing/out.txt", "cannot write missing/out.txt"),
        ("--frobnicate", "unrecognized arguments"),
        ("rule probe", "unknown rule `probe`"),
    ],
)
def test_bad_usage_is_one_line(cli, arguments, message):
    os.mkfifo("pipe.cpp")
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_an_unexpected_exception_is_one_line(cli, monkeypatch):
    monkeypatch.setattr(engine, "open_projects", lambda *_: 1 / 0)
    outcome = cli()
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert "internal error: ZeroDivisionError" in outcome.err


def test_an_installation_without_rules_is_an_error(write, cli, monkeypatch):
    write("int FAULT;")
    monkeypatch.setattr(rules, "__path__", [])
    outcome = cli()
    assert outcome.code == 2
    assert "holds no rules" in outcome.err


def test_a_run_with_no_source_says_so(write, cli):
    write({"README.md": ""})
    assert cli().out == "No source file found. 0 files checked, 0 places skipped.\n"
    outcome = cli("README.md", "--output-format", "json")
    assert (outcome.code, outcome.err) == (0, "ascendlint: no source file found\n")
    assert json.loads(outcome.out)["summary"]["files"] == 0


def test_the_output_file_takes_the_report_without_colour(write, cli, monkeypatch):
    write("int FAULT; // 切分")
    expected = cli().out
    monkeypatch.setenv("FORCE_COLOR", "1")
    outcome = cli("--output-file", "report.txt")
    assert (outcome.code, outcome.out) == (1, "")
    assert Path("report.txt").read_text("utf-8") == expected


def test_rule_lists_and_explains(cli, monkeypatch):
    assert cli("rule").out.splitlines()[1:] == [
        "probe-fault  FAULT is an error, with a note at each ORIGIN in the operator.",
        "probe-guess  GUESSED and HIDDEN are errors that rest on a guess. (off by default)",
        "probe-picky  NIT is a warning, for those who ask. (off by default)",
    ]
    assert (
        cli("rule", "probe-picky").out == "# probe-picky\n\nNIT is a warning, for those who ask.\n"
    )
    monkeypatch.setenv("FORCE_COLOR", "1")
    rendered = cli("rule", "probe-picky").out
    assert "NIT is a warning" in rendered
    assert "# " not in rendered


def test_help_lists_the_commands(cli):
    assert {"check", "rule"} <= set(cli("--help").out.split())


def test_version():
    out = subprocess.check_output([sys.executable, "-m", "ascendlint", "--version"], text=True)
    assert out == f"ascendlint {__version__}\n"


def test_an_ascii_terminal(write):
    write({"算子/a.cpp": "int FAULT; // 切分"})
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(PROBED_PROCESS, env=os.environ | ascii_only, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"int FAULT; // \u5207\u5206" in done.stdout


def test_a_closed_pipe_keeps_the_exit_code(write):
    write("int REMARK;")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(PROBED_PROCESS, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_the_run_quietly(write, jobs):
    write({f"{name}/op_kernel/k.cpp": "int STALL;" for name in "abcd"})
    with subprocess.Popen(
        [*PROBED_PROCESS, "--jobs", jobs], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        while len(list(Path().glob("*/stalled"))) < int(jobs) and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)  # a terminal signals the whole group
        _, err = process.communicate(timeout=30)
    assert (process.returncode, err) == (130, b"")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(write, number):
    write({f"{name}/op_kernel/k.cpp": "int STALL;" for name in "abcd"})
    with subprocess.Popen([*PROBED_PROCESS, "--jobs", "3"], stderr=subprocess.PIPE) as process:
        while len(list(Path().glob("*/stalled"))) < 3 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        _, err = process.communicate(timeout=30)  # a worker that lived on would keep the pipe open
    assert (process.returncode, err) == (-number, b"")


def test_progress_shows_on_a_terminal_and_stays_out_of_the_report(write, monkeypatch):
    write("int FAULT;")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    screen, terminal = pty.openpty()
    command = [*PROBED_PROCESS, "--output-format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert json.load(process.stdout)["findings"]
    assert b"Checking operators" in shown
