"""The output formats."""

import json
import re
import textwrap

import pytest

from ascendlint.engine import Result
from ascendlint.finding import Finding, Severity
from ascendlint.report import FORMATS
from ascendlint.source import Place

pytestmark = pytest.mark.usefixtures("probe_rules")

OPERATOR = {
    "add/op_host/tiling.h": "int MURKY;" + "\n" * 9 + "int ORIGIN;\n",
    "add/op_kernel/add.cpp": "void Run() {\n    int FAULT;\n}\n",
}


def test_full(write, cli):
    write(OPERATOR)
    assert cli("--verbose").out == textwrap.dedent("""\
        error[probe-fault]: found FAULT
          --> add/op_kernel/add.cpp:2:9
           |
         1 | void Run() {
         2 |     int FAULT;
           |         ^^^^^
         3 | }
           |
        note: it starts here
          --> add/op_host/tiling.h:10:5
        10 | int ORIGIN;
           |     ------
           = help: remove it
           = more: ascendlint rule probe-fault

        add/op_host/tiling.h:1: skipped: too murky
        Found 1 error. 2 files checked, 1 place skipped.
        """)


def test_concise(write, cli):
    write("int REMARK, DOUBT;\nint DOUBT;")
    assert cli("--output-format", "concise", "--verbose").out.splitlines() == [
        "example.cpp:1:5: info: found REMARK [probe-doubt]",
        "example.cpp:1:13: warning: found DOUBT [probe-doubt]",
        "example.cpp:2:5: warning: found DOUBT [probe-doubt]",
        "Found 2 warnings, 1 info. 1 file checked, 0 places skipped.",
    ]


def test_json(lint):
    note = {"path": "add/op_host/tiling.h", "line": 10, "column": 5, "message": "it starts here"}
    assert lint(OPERATOR) == {
        "version": 1,
        "findings": [
            {
                "rule": "probe-fault",
                "severity": "error",
                "path": "add/op_kernel/add.cpp",
                "line": 2,
                "column": 9,
                "end_line": 2,
                "end_column": 14,
                "message": "found FAULT",
                "notes": [note],
                "help": "remove it",
                "fix": None,
                "verdict": None,
                "replay": None,
            }
        ],
        "skipped": [
            {"path": "add/op_host/tiling.h", "line": 1, "reason": "too murky", "kind": "unresolved"}
        ],
        "failures": [],
        "summary": {
            "files": 2,
            "errors": 1,
            "warnings": 0,
            "info": 0,
            "suppressed": 0,
            "baselined": 0,
            "baseline_fixed": 0,
            "fixed": 0,
            "safe_fixes": 0,
            "unsafe_fixes": 0,
            "skipped": 1,
            "confirmed": 0,
            "inconclusive": 0,
            "refuted": 0,
        },
    }


@pytest.mark.parametrize(
    ("line", "shown", "indent"),
    [
        ("{\tint\tFAULT;}", "{   int FAULT;}", 8),
        ("/* 切分 */ int FAULT;", "/* 切分 */ int FAULT;", 15),
        ("/*\x1b[2J\f*/ int FAULT;", r"/*\x1b[2J\x0c*/ int FAULT;", 20),
        ("/*[bold]:x:*/ int FAULT;", "/*[bold]:x:*/ int FAULT;", 18),
        (f"int {'a' * 300}, FAULT, {'b' * 300};", f"...{'a' * 38}, FAULT, {'b' * 113}...", 43),
    ],
)
def test_marks_stand_under_the_place(write, cli, line, shown, indent):
    write(line)
    assert f"1 | {shown}\n  | {' ' * indent}^^^^^\n" in cli().out


def test_a_place_of_several_lines_is_marked_on_its_first(write, tmp_path):
    write("x; else {  \n  y;\n}\n")
    place = Place(str(tmp_path / "example.cpp"), 1, 4, 3, 2)
    finding = Finding("some-rule", Severity.WARNING, place, "message", help="one\ntwo")
    text = FORMATS["full"](Result(files=1, findings=[finding]), False)
    assert "1 | x; else {\n  |    ^^^^^^\n" in text
    assert "  = help: one\n          two\n" in text


@pytest.mark.parametrize("output_format", ["full", "concise"])
def test_odd_names_and_bytes_stay_text(write, cli, output_format):
    write({"[red]\x1b[1m\n.cpp": "/* 切分切分 */".encode() + b" int FAULT; // \xff"})
    out = cli("--output-format", output_format).out
    assert r"[red]\x1b[1m\n.cpp:1:16" in out
    assert all(line.isprintable() for line in out.split("\n"))


def test_colour_adds_nothing_but_colour(write, cli, monkeypatch):
    write(OPERATOR)
    plain = cli().out
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = cli().out
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    assert json.loads(cli("--output-format", "json").out)["findings"]
    monkeypatch.setenv("NO_COLOR", "1")
    assert cli().out == plain
