"""`--fix`, `--unsafe-fixes` and `--diff`: what is written, what is refused, and what is said."""

import codecs
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from ascendlint.edits.field_type import retype
from ascendlint.finding import Edit, Fix
from ascendlint.fix import Plan
from ascendlint.rules import rule_named

UNSAFE = ("--fix", "--unsafe-fixes")


def struct(*fields, name="Data"):
    lines = "".join(f"  TILING_DATA_FIELD_DEF{field}\n" for field in fields)
    return f"BEGIN_TILING_DATA_DEF({name})\n{lines}END_TILING_DATA_DEF;"


BAD, GOOD = struct("(int, rows); // 行数"), struct("(int32_t, rows); // 行数")
PADDED = struct("(uint8_t, mode);", "(int64_t, rows);")
ENCODINGS = {
    "utf-8": str.encode,
    "bom and crlf": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "gbk": lambda text: text.encode("gbk"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "bom and stray bytes": lambda text: codecs.BOM_UTF8 + b"// \xff\n" + text.encode(),
    "gbk and stray bytes": lambda text: b"// \xff\n" + text.encode("gbk"),
    "latin-1 that passes for gbk": lambda text: b"// caf\xe9s\n" + text.encode("ascii", "ignore"),
    "stray bytes": lambda text: b"// \xff\n" + text.encode(),
}


def text_of(path="example.cpp"):
    return Path(path).read_text("utf-8")


def test_the_report_is_about_what_remains(write, cli):
    write(struct("(int, rows);", "(bool, flag);"))
    before = cli()
    assert "1 finding can be fixed with --fix, and 1 more with --unsafe-fixes." in before.out
    assert "fix: Replace `int` with `int32_t`" in before.out
    safely = cli("--fix")
    assert (safely.code, text_of()) == (1, struct("(int32_t, rows);", "(bool, flag);"))
    assert "Fixed 1 finding. 1 more can be fixed with --fix --unsafe-fixes." in safely.out
    assert "`rows`" not in safely.out
    wholly = cli(*UNSAFE, "--output-format", "json")
    assert (wholly.code, json.loads(wholly.out)["summary"]["fixed"]) == (0, 1)


def test_json_gives_the_edits(lint):
    place = {"path": "example.cpp", "line": 2, "column": 25, "end_line": 2, "end_column": 28}
    assert lint(BAD)["findings"][0]["fix"] == {
        "title": "Replace `int` with `int32_t`",
        "safe": True,
        "edits": [{**place, "text": "int32_t"}],
    }


def test_unsafe_fixes_alone_writes_nothing(write, cli):
    write(BAD)
    assert "--fix or --diff" in cli("--unsafe-fixes").err
    assert text_of() == BAD


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_every_other_byte_stays(write, cli, encode):
    write(encode(BAD))
    assert cli("--fix").code == 0
    assert Path("example.cpp").read_bytes() == encode(GOOD)


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "--binary", "-p1"]])
def test_a_diff_applies_and_writes_nothing(write, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    files = {f'{name} "行".h': encode for name, encode in ENCODINGS.items()} | {"a b.h": str.encode}
    write({name: encode(BAD) for name, encode in files.items()})
    command = [sys.executable, "-m", "ascendlint", "--diff", "--select", "tiling-field"]
    diff = subprocess.run(command, capture_output=True)
    assert diff.returncode == 1
    assert all(Path(name).read_bytes() == encode(BAD) for name, encode in files.items())
    subprocess.run(tool, input=diff.stdout, check=True, capture_output=True)
    assert all(Path(name).read_bytes() == encode(GOOD) for name, encode in files.items())
    again = subprocess.run(command, capture_output=True)
    assert (again.returncode, again.stdout) == (0, b"")


def test_permissions_and_links_stay(write, cli):
    write({"store/real.txt": BAD})
    os.chmod("store/real.txt", 0o751)
    os.utime("store/real.txt", (0, 0))
    os.symlink("store/real.txt", "link.h")
    assert cli("--fix").code == 0
    assert Path("link.h").is_symlink()
    assert (text_of("store/real.txt"), os.listdir("store")) == (GOOD, ["real.txt"])
    assert os.stat("link.h").st_mode & 0o777 == 0o751
    assert os.stat("link.h").st_mtime > 0


def test_a_read_only_file_is_left(write, cli):
    write(BAD)
    os.chmod("example.cpp", 0o444)
    outcome = cli("--fix")
    assert (outcome.code, text_of()) == (1, BAD)
    assert "example.cpp:2:30: not fixed: the file is read-only" in outcome.err
    assert "can be fixed" not in outcome.out


def test_a_file_that_changes_meanwhile_is_left(write, cli, monkeypatch):
    def save_then_write(plan, write_plan=Plan.write):
        write(BAD + "// saved")
        write_plan(plan)

    write(BAD)
    monkeypatch.setattr(Plan, "write", save_then_write)
    assert "changed on disk" in cli("--fix").err
    assert (text_of(), os.listdir()) == (BAD + "// saved", ["example.cpp"])


def test_a_failed_write_leaves_no_trace(write, cli, monkeypatch):
    def full_disk(handle):
        raise OSError(28, "No space left on device")

    write(BAD)
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left on device" in cli("--fix").err
    assert (text_of(), os.listdir()) == (BAD, ["example.cpp"])


def test_a_file_that_does_not_round_trip_is_left(write, cli, monkeypatch):
    write(BAD.encode("gbk"))
    monkeypatch.setattr("ascendlint.fix.files.Original.encode", lambda _, text: text.encode())
    assert "would not survive" in cli("--fix").err
    assert Path("example.cpp").read_bytes() == BAD.encode("gbk")


def test_only_the_given_paths_are_written(write, cli):
    aliased = '#include "index.h"\n' + struct("(Index, rows);")
    write({"op/op_host/index.h": "using Index = int;", "op/op_host/tiling.h": aliased})
    write({"op/op_host/other.h": struct("(int, rows);", name="Other")})
    cli("--fix", "op/op_host/index.h")
    assert text_of("op/op_host/tiling.h") == aliased
    assert "(int, rows)" in text_of("op/op_host/other.h")


def test_suppressed_findings_are_not_fixed(write, cli):
    fields = ["(uint8_t, a);", "(int32_t, b);", "(uint8_t, c);", "(long, d); // NOLINT(tiling-*)"]
    write(struct(*fields))
    assert "suppressed or baselined" in cli(*UNSAFE).err
    assert text_of() == struct(*fields)


def test_baselined_findings_are_not_fixed(write, cli):
    write(struct("(int, old);"))
    cli("--write-baseline", "known.json")
    write(struct("(int, old);", "(int, added);"))
    assert cli("--fix", "--baseline", "known.json").code == 0
    assert text_of() == struct("(int, old);", "(int32_t, added);")


def test_copies_of_a_struct_change_together_or_not_at_all(write, cli):
    write({"a/op_host/t.h": PADDED, "b/op_host/t.h": PADDED, ".git/HEAD": ""})
    assert "tiling-struct-duplicate" in cli(*UNSAFE, "--select", "tiling-field", "a").err
    assert text_of("a/op_host/t.h") == PADDED
    assert cli(*UNSAFE).err == ""
    assert text_of("a/op_host/t.h") == text_of("b/op_host/t.h") != PADDED


@pytest.fixture
def plant(monkeypatch):
    """`plant(text)` makes the fix of the field `rows` write that text in place of its type."""

    def plant(text):
        def bad(operator, field):
            fix = retype(operator, field)
            if not fix or field.name != "rows":
                return fix
            return replace(fix, edits=(Edit(fix.edits[0].place, text),))

        monkeypatch.setattr(f"{rule_named('tiling-field-type').check.__module__}.retype", bad)

    return plant


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("unsigned", "the finding would remain"),
        ("int64_t", "a new finding"),
        ("int32_t, other); //", "would lose the field `rows`"),
        ("int32_t, rows); } } void f( {", "not analysed"),
    ],
)
def test_a_bad_fix_is_not_written_and_a_good_one_is(write, cli, plant, text, reason):
    write(struct("(int, first);", "(int, rows);"))
    plant(text)
    outcome = cli("--fix")
    assert (outcome.code, text_of()) == (1, struct("(int32_t, first);", "(int, rows);"))
    assert reason in outcome.err


def test_the_model_vetoes_a_fix_that_only_fools_the_rule(write, cli, monkeypatch):
    padded = struct("(uint8_t, mode);", "(uint64_t, rows);")
    write(padded)
    module = sys.modules[rule_named("tiling-field-misaligned").check.__module__]
    check_struct = module._check_macro_struct

    def fooled(operator, struct):
        is_fixed = struct.fields[0].type.spelling == "int8_t"
        return () if is_fixed else check_struct(operator, struct)

    def retyped(operator, struct, best):
        edit = Edit(struct.fields[0].declaration, "TILING_DATA_FIELD_DEF(int8_t, mode)")
        return Fix("Change the sign", (edit,), is_safe=True)

    monkeypatch.setattr(module, "_check_macro_struct", fooled)
    monkeypatch.setattr(module, "reorder", retyped)
    assert "the model still fails" in cli("--fix", "--no-confirm").err
    assert text_of() == padded
