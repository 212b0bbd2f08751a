"""Baselines: only new findings fail."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
HEADER = """\
BEGIN_TILING_DATA_DEF({name})
TILING_DATA_FIELD_DEF(double, scale);
TILING_DATA_FIELD_DEF(uint8_t, mode);
TILING_DATA_FIELD_DEF(uint64_t, rows);
END_TILING_DATA_DEF;
"""
ADD, MUL = "add/op_host/add_tiling.h", "mul/op_host/mul_tiling.h"
TWO_OPERATORS = {".git/HEAD": "", ADD: HEADER.format(name="Add"), MUL: HEADER.format(name="Mul")}


@pytest.fixture
def accept(write, cli):
    def accept(files, *arguments):
        write(files)
        outcome = cli("--write-baseline", "old.json", *arguments)
        assert outcome.code == 0, outcome.err
        return json.loads(Path("old.json").read_bytes())["findings"]

    return accept


@pytest.fixture
def compare(lint):
    """The new findings' paths and lines, then the counts of known and of fixed entries."""

    def compare(files, *arguments, baseline="old.json"):
        report = lint(files, "--baseline", baseline, *arguments)
        places = [(finding["path"], finding["line"]) for finding in report["findings"]]
        return places, report["summary"]["baselined"], report["summary"]["baseline_fixed"]

    return compare


def test_only_a_new_finding_fails(write, cli):
    write(TWO_OPERATORS)
    written = cli("--write-baseline", "old.json")
    assert written.err == "ascendlint: wrote old.json with 4 findings: 4 added, 0 removed\n"
    clean = cli("--baseline", "old.json")
    assert (written.code, clean.code) == (0, 0)
    assert written.out == clean.out
    assert clean.out.startswith("No findings. In the baseline: 4 known, 0 fixed. 2 files")
    write({ADD: TWO_OPERATORS[ADD].replace("scale", "bias")})
    faulty = cli("--baseline", "old.json")
    assert faulty.code == 1
    assert "Found 1 warning. In the baseline: 3 known, 1 fixed." in faulty.out


def test_every_rule_survives_moved_lines_and_reformatting(accept, compare, tmp_path):
    shutil.copytree(TESTS.parent / "examples", tmp_path, dirs_exist_ok=True)
    fragment = """\
        Matmul<A, B, C> mms[2]; // NOLINT(tiling-key-else)
        mms[0+1].Iterate<false>();
        """
    entries = accept({"packed.h": HEADER.format(name="Packed"), "loose/fragment.cpp": fragment})
    assert len({entry["rule"] for entry in entries}) >= 7
    before = Path("old.json").read_bytes()
    for path in [*tmp_path.rglob("*.h"), *tmp_path.rglob("*.cpp")]:
        lines = [
            line if re.search("#|//", line) else re.sub(r"([(,\[+])(?![+=])", r"\1\n\t ", line)
            for line in path.read_text("utf-8").split("\n")
        ]
        path.write_bytes("\r\n\r\n".join(["// 版权", *lines]).encode("gbk"))
    assert compare({}) == ([], len(entries), 0)
    accept({})
    assert Path("old.json").read_bytes() == before


@pytest.mark.parametrize("position", range(3))
def test_the_copy_that_is_new_is_the_one_reported(accept, compare, position):
    def kernel(names):
        calls = [f"mm.SetTensorA({name}); mm.Iterate<false>(); Use({name});" for name in names]
        return "\n".join(["__global__ void k() { Matmul<A, B, C> mm;", *calls, "}"])

    names = ["first", "second"]
    assert len(accept(kernel(names))) == 2
    names.insert(position, "third")
    assert compare(kernel(names)) == ([("example.cpp", position + 2)], 2, 0)
    assert compare(kernel(["second"])) == ([], 1, 1)


def test_a_fault_that_gets_graver_is_new_and_a_severity_setting_is_not(accept, compare):
    kernel = "__global__ void k(int n) {{ Matmul<A, B, C> mm;\n{}\nmm.Iterate<false>(); }}"
    sometimes, never = kernel.format("if (n) mm.SetWorkspace(w, 8);"), kernel.format("")
    accept(sometimes)
    assert compare({"ascendlint.toml": '[severity]\nmatmul = "error"'}) == ([], 1, 0)
    assert compare(never) == ([("example.cpp", 3)], 0, 0)
    assert [entry["severity"] for entry in accept({})] == ["error"]
    assert compare(sometimes) == ([], 1, 0)


def test_the_working_directory_and_links_do_not_matter(accept, compare, tmp_path, monkeypatch):
    accept(TWO_OPERATORS)
    link = tmp_path.with_name(tmp_path.name + "-link")
    link.symlink_to(tmp_path)
    assert compare({}, link / "add") == ([], 2, 0)
    monkeypatch.chdir("add/op_host")
    assert compare({}, "add_tiling.h", baseline="../../old.json") == ([], 2, 0)


def test_entries_follow_a_moved_file_but_not_a_copied_one(accept, compare):
    accept(TWO_OPERATORS)
    shutil.copytree("add", "sum")
    assert len(compare({}, "--select", "tiling-field")[0]) == 2
    shutil.rmtree("add")
    assert compare({}) == ([], 4, 0)
    assert {entry["path"] for entry in accept({})} == {MUL, "sum/op_host/add_tiling.h"}


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize(
    ("arguments", "fixed"),
    [
        ([], 2),
        (["mul"], 0),
        (["--exclude", "add"], 0),
        (["--select", "tiling-field-type"], 1),
        (["--config", "lenient.toml"], 1),
    ],
)
def test_only_what_was_looked_for_is_fixed_or_removed(
    accept, compare, write, arguments, fixed, is_deleted
):
    accept(TWO_OPERATORS)
    write({ADD: "", "lenient.toml": '[per-file-ignores]\n"add/" = ["tiling-field-type"]'})
    if is_deleted:
        os.remove(ADD)
    assert compare({}, *arguments)[2] == fixed
    assert len(accept({}, *arguments)) == 4 - fixed


def test_a_file_that_cannot_be_read_keeps_its_entries(accept, compare):
    entries = accept(TWO_OPERATORS)
    assert compare({ADD: b"\0"}) == ([], 2, 0)
    assert accept({}) == entries


def test_the_setting_needs_no_flag(accept, write, cli, monkeypatch):
    accept(TWO_OPERATORS | {"ascendlint.toml": 'baseline = "old.json"'})
    monkeypatch.chdir("add")
    assert cli().code == 0
    assert cli("--no-baseline").code == 1
    write({"ascendlint.toml": "baseline = true"})
    assert "baseline: expected `str`, got `bool`" in cli().err


def test_a_baselined_finding_does_not_make_its_suppression_unused(accept, compare):
    accept(TWO_OPERATORS)
    hidden = TWO_OPERATORS[ADD].replace("scale);", "scale); // NOLINT(tiling-field-type)")
    assert compare({ADD: hidden}) == ([], 3, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_version_1_is_read_and_written(accept, compare, encoding):
    saved = (TESTS / "baselines/version-1.json").read_text("utf-8")
    accept({ADD: TWO_OPERATORS[ADD], "算子/op_host/tiling.h": TWO_OPERATORS[MUL]})
    assert Path("old.json").read_text("utf-8") == saved
    assert compare({"old.json": saved.replace("\n", "\r\n").encode(encoding)}) == ([], 4, 0)


def test_keys_that_a_user_added_are_passed_over(accept, compare):
    accept(TWO_OPERATORS)
    text = Path("old.json").read_text().replace("{", '{"why": null, ')
    assert compare({"old.json": text}) == ([], 4, 0)


def test_a_name_that_does_not_decode_is_kept(accept, compare):
    accept({os.fsdecode(b'a\xff"\\\n.h'): TWO_OPERATORS[ADD]})
    assert compare({}) == ([], 2, 0)


@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[]", "not a baseline"),
        ('{"version": 2}', "version 2 needs a newer ascendlint"),
        (
            '{"version": 1, "findings": [{"path": "a.h"}]}',
            "findings[0]: object missing required field `rule`",
        ),
        ('{"version": 1, "findings": [{"severity": "bad"}]}', "findings[0].severity: invalid"),
        ('{"version": 1, "findings": [{"severity": "\\udcff"}]}', "old.json: "),
        ('{"version": 1, "findings": {}}', "findings: expected `array`"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(write, cli, flag, text, reason):
    write(TWO_OPERATORS | {"old.json": text})
    outcome = cli(flag, "old.json")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert reason in outcome.err
    assert Path("old.json").read_text() == text


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--baseline", "old.json"], "no such file"),
        (["--baseline", ""], "not an empty string"),
        (["--write-baseline", "add"], "not a file"),
        (["--write-baseline", "nowhere/old.json"], "cannot be written"),
    ],
)
def test_a_bad_path_is_refused(write, cli, arguments, reason):
    write(TWO_OPERATORS)
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert reason in outcome.err


@pytest.mark.usefixtures("probe_rules")
def test_a_failed_run_writes_nothing(accept, write, cli):
    accept("int FAULT;")
    before = Path("old.json").read_bytes()
    write("int FAULT, CRASH;")
    outcome = cli("--write-baseline", "old.json")
    assert outcome.code == 2
    assert "fixed" not in outcome.out
    assert Path("old.json").read_bytes() == before
