"""The GitHub action's shell, run as a runner would run it."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ACTION = (Path(__file__).parents[1] / "action.yml").read_text("utf-8")
SCRIPTS = [textwrap.dedent(text) for text in re.findall(r"run: \|\n((?: {8}.*\n)+)", ACTION)]
FAULTY = "BEGIN_TILING_DATA_DEF(A)\nTILING_DATA_FIELD_DEF(half, a);\nEND_TILING_DATA_DEF;\n"


@pytest.fixture
def action(write, tmp_path):
    program = "temp/ascendlint/bin/ascendlint"
    write({program: f'#!/bin/sh\nexec "{sys.executable}" -m ascendlint "$@"\n'})
    os.chmod(program, 0o755)

    def action(**inputs):
        unset = dict.fromkeys(["BASELINE", "CHANGED_SINCE", "STRICT", "OUTPUT_FILE", "ARGS"], "")
        defaults = {"RUNNER_TEMP": str(tmp_path / "temp"), "OUTPUT_FORMAT": "github", "PATHS": "."}
        command = "bash", "-e", "-o", "pipefail", "-c", SCRIPTS[-1]
        variables = os.environ | unset | defaults | inputs
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return action


def test_no_input_is_pasted_into_a_script():
    assert len(SCRIPTS) == ACTION.count("run:") == 2
    assert not any("${{" in script for script in SCRIPTS)


def test_paths_come_one_a_line(write, action):
    write({"-my $HOME.h": FAULTY, "clean.h": "", "other.h": FAULTY})
    done = action(PATHS="-my $HOME.h\nclean.h\n", ARGS="--select tiling-field\n--no-confirm")
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=-my $HOME.h,line=2")
    assert "2 files checked" in done.stdout


def test_each_input_reaches_its_flag(write, cli, action):
    write({"a.h": FAULTY})
    cli("--write-baseline", "old one.json")
    done = action(BASELINE="old one.json", OUTPUT_FORMAT="gitlab", OUTPUT_FILE="report.json")
    assert (done.returncode, Path("report.json").read_text()) == (0, "[]\n")
    assert "--changed-since a;b: " in action(CHANGED_SINCE="a;b").stderr


@pytest.mark.parametrize(
    ("setting", "strict", "code"),
    [
        ("false", "true", 1),
        ("true", "", 1),
        ("true", "false", 0),
        ("false", "", 0),
        ("false", "yes", 2),
    ],
)
def test_the_strict_input_overrides_the_setting(write, action, setting, strict, code):
    write({"a.h": b"\0", "ascendlint.toml": f"strict = {setting}"})
    assert action(STRICT=strict).returncode == code
