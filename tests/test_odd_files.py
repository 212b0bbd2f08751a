"""Odd locales, paths and places to write to."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ascendlint.project.survey import Survey, survey
from ascendlint.source import Source

PROCESS = [sys.executable, "-m", "ascendlint", "--no-cache", "--select", "matmul-async-workspace"]
FAULTY = "__global__ __aicore__ void kernel() { Matmul<A, B, C> mm; mm.Iterate<false>(); }\n"

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


@posix
def test_chinese_names_match_in_an_ascii_locale(write, cli):
    write(
        {
            "ascendlint.toml": 'exclude = ["旧 的/"]\rbaseline = "基线.json"\r'.encode("gbk"),
            "旧 的/kernel.cpp": FAULTY,
            "已 知/kernel.cpp": FAULTY,
        }
    )
    assert cli("--write-baseline", "基线.json").code == 0
    write({"新 的/k.cpp": '#include "分 块.h"\n' + FAULTY.replace("false", "SYNC")})
    write({"新 的/分 块.h": "#define SYNC false"})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*PROCESS, "--output-format", "concise"]
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    errors = [line for line in done.stdout.decode().splitlines() if ": error: " in line]
    assert [line.partition(":")[0] for line in errors] == ["新 的/k.cpp"]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("// 分块誠\n".encode("gbk"), "// 分块誠\n"),
        ("……\n".encode() + b"// \xe9t\xe9 \xff", "……\n// \udce9t\udce9 \udcff"),
        (b"/* caf\xe9*/", "/* caf\udce9*/"),
        ("块;".encode("utf-32"), "块;"),
    ],
)
def test_a_stray_byte_spoils_nothing_beside_it(data, text):
    assert Source.decode("a.h", data).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_empty_files_are_read_without_a_word(write, encoding):
    write(dict.fromkeys(["ascendlint.toml", "a.h"], "".encode(encoding)))
    done = subprocess.run([*PROCESS, "--strict"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_installed_detector_has_no_say(monkeypatch):
    detector = SimpleNamespace(detect=lambda data: {"encoding": "koi8-r"})
    monkeypatch.setattr("bs4.dammit.chardet_module", detector)
    assert Source.decode("a.h", b"// \xff\n").text == "// \udcff\n"


def test_a_survey_passes_over_comments():
    text = '// #include "a.h"\n/*\n__global__ */\n#include "b.h"\nBEGIN_TILING_DATA_DEF(// x\nData)'
    assert survey(text) == Survey("b.h\n", ("Data",), has_entry=False)


@pytest.mark.parametrize("flag", ["--output-file", "--write-baseline"])
@pytest.mark.parametrize(
    ("trouble", "code"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 2)]
)
def test_a_file_is_never_half_written(write, cli, monkeypatch, flag, trouble, code):
    def fail(_):
        raise trouble

    write({"kernel.cpp": FAULTY, "out.json": b" "})
    monkeypatch.setattr(os, "fsync", fail)
    assert cli("--select", "matmul-async-workspace", flag, "out.json").code == code
    assert (sorted(os.listdir()), Path("out.json").read_text()) == (["kernel.cpp", "out.json"], " ")


@posix
def test_the_report_goes_through_a_link_and_into_a_pipe(write, cli):
    write({"kernel.cpp": FAULTY, "real.txt": ""})
    os.symlink("real.txt", "link.txt")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    for target in "link.txt", "pipe":
        cli("--select", "matmul-async-workspace", "--output-file", target)
    assert os.read(reader, 1 << 16) == Path("real.txt").read_bytes() != b""
    os.close(reader)


def test_closed_streams_keep_the_exit_code(write, cli, monkeypatch):
    write(FAULTY)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        assert cli("--select", "matmul-async-workspace").code == 1


def test_an_unreadable_file_is_listed(lint, monkeypatch):
    def guarded(path, *arguments, **options):
        if path.endswith("secret.h"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return open(path, *arguments, **options)

    monkeypatch.setattr("ascendlint.source.open", guarded, raising=False)  # root may read any
    report = lint({"kernel.cpp": '#include "secret.h"\n' + FAULTY, "secret.h": ""})
    assert [(skip["path"], skip["reason"]) for skip in report["skipped"]] == [
        ("secret.h", "the file is not analysed: cannot be read: Permission denied")
    ]
    assert report["findings"]
