"""What a named file or folder brings in, as in a commit hook."""

import json
import os
from pathlib import Path

import pytest

probed = pytest.mark.usefixtures("probe_rules")
ENTRY = "__global__ void k() {}\n"
PROJECT = {
    "ascendlint.toml": "",
    "common/limits.h": "int limit;",
    "common/unrelated.h": "int FAULT;",
    "add/op_host/host.cpp": "int MURKY;",
    "add/op_kernel/add.cpp": f'#include "limits.h"\n#include "add.h"\n{ENTRY}int FAULT;',
    "add/op_kernel/add.h": "int size;",
    "add_v2/op_kernel/add_v2.cpp": f'#include "add/op_kernel/add.h"\n{ENTRY}int FAULT;',
    "mul/op_kernel/mul.cpp": f"{ENTRY}int FAULT;",
}
HOST = """
static ge::graphStatus Tiling(gert::TilingContext* context) {
    context->SetTilingKey(2);
    return ge::GRAPH_SUCCESS;
}
class K : public OpDef {
public:
    explicit K(const char* name) : OpDef(name) {
        this->Input("x").DataType({ge::DT_FLOAT});
        this->AICore().SetTiling(Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(K);
"""
KERNEL = """
#include "../wait.h"
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    if (TILING_KEY_IS(1)) { AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(ID); }
}
"""
STRUCT = "BEGIN_TILING_DATA_DEF({})\nTILING_DATA_FIELD_DEF(int, rows);\nEND_TILING_DATA_DEF;\n"


def paths(items):
    return [item["path"] for item in items]


def folders(report):
    return [path.partition("/")[0] for path in paths(report["findings"])]


@probed
@pytest.mark.parametrize(
    ("named", "expected", "files"),
    [
        ("add/op_host/host.cpp", ["add"], 3),
        ("add/op_host", ["add"], 3),
        ("add", ["add"], 3),
        ("add/op_kernel/add.h", ["add", "add_v2"], 4),
        ("add/op_kernel", ["add", "add_v2"], 4),
        ("common/limits.h", ["add"], 4),
        ("common", ["add", "common"], 5),
        ("ascendlint.toml", ["add", "add_v2", "common", "mul"], 7),
    ],
)
def test_a_path_brings_in_the_operators_that_it_is_part_of(lint, named, expected, files):
    report = lint(PROJECT, named)
    assert (folders(report), report["summary"]["files"]) == (expected, files)
    assert paths(report["skipped"]) == ["add/op_host/host.cpp"]


@probed
def test_a_file_that_nothing_reads_brings_in_nothing(lint):
    assert (
        lint(PROJECT | {"add/op_kernel/notes.txt": ""}, "add/op_kernel/notes.txt")["findings"] == []
    )


@probed
def test_an_operator_brings_its_findings_in_shared_files(lint):
    files = {"ascendlint.toml": "", "common.h": "int SHARED;", "a/op_kernel/k.cpp": "int USES;"}
    assert paths(lint(files, "a/op_kernel/k.cpp")["findings"]) == ["common.h"]


@probed
def test_excluded_files_stay_out_and_still_bring_in_their_users(lint):
    assert folders(lint(PROJECT, "common/limits.h", "--exclude", "common")) == ["add"]
    report = lint({}, "add/op_kernel/add.h", "--exclude", "add_v2,op_host")
    assert (folders(report), report["skipped"], report["summary"]["files"]) == (["add"], [], 2)


@probed
def test_unrelated_kernels_of_a_plain_folder_stay_out(lint):
    files = {name: f'#include "{name[0]}.h"\n{ENTRY}int FAULT;' for name in ("a.cpp", "b.cpp")}
    files |= {"ascendlint.toml": "", "a.h": "", "b.h": "int FAULT;", "c.cpp": "int FAULT;"}
    assert paths(lint(files, "a.h")["findings"]) == ["a.cpp"]
    assert paths(lint({}, "b.cpp")["findings"]) == ["b.cpp", "b.h"]
    assert paths(lint({}, "c.cpp")["findings"]) == ["c.cpp"]
    os.remove("ascendlint.toml")
    assert paths(lint({}, "a.h")["findings"]) == ["a.cpp"]
    assert paths(lint({}, "b.cpp")["findings"]) == ["b.cpp", "b.h"]


@probed
def test_host_and_kernel_of_a_plain_folder_bring_each_other_in(lint):
    files = {"ascendlint.toml": "", "h.cpp": f"{HOST}int FAULT;", "k.cpp": f"{ENTRY}int FAULT;"}
    for named in "h.cpp", "k.cpp":
        report = lint(files | {"other.h": "int FAULT;"}, named)
        assert paths(report["findings"]) == ["h.cpp", "k.cpp"]


@probed
@pytest.mark.parametrize(
    ("main", "call"), [("main.cpp", "a_do()"), ("app/main.cpp", "ACLRT_LAUNCH_KERNEL(a)(8, s)")]
)
def test_a_launch_brings_in_its_kernel_alone(lint, main, call):
    kernel = "__global__ void K() {}\nvoid K_do() { K<<<8, nullptr, s>>>(); }\nint FAULT;"
    files = {f"{name}.cpp": kernel.replace("K", name) for name in "ab"}
    files |= {"ascendlint.toml": "", main: f"int main() {{ {call}; }}"}
    assert paths(lint(files, main)["findings"]) == ["a.cpp"]


@probed
def test_a_cmake_file_brings_in_the_kernels_that_may_take_their_chip_from_it(lint):
    files = PROJECT | {"CMakeLists.txt": "", "mul/CMakePresets.json": "", "add/op_host/h.cpp": HOST}
    assert folders(lint(files, "CMakeLists.txt")) == ["add_v2", "mul"]
    assert folders(lint({}, "mul/CMakePresets.json")) == ["mul"]


@probed
def test_a_baseline_loses_only_what_no_other_operator_can_have_found(cli, lint, write):
    write(PROJECT | {"add/op_kernel/add.h": "int FAULT;"})
    cli("--write-baseline", "old.json")
    write({"add/op_kernel/add.h": "", "add/op_kernel/add.cpp": ENTRY})
    hook = "add/op_host/host.cpp"
    assert lint({}, hook, "--baseline", "old.json")["summary"]["baseline_fixed"] == 1
    cli(hook, "--write-baseline", "old.json")
    kept = paths(json.loads(Path("old.json").read_text())["findings"])
    assert [os.path.basename(p) for p in kept] == ["add.h", "add_v2.cpp", "unrelated.h", "mul.cpp"]


def test_only_what_touches_the_named_file_is_fixed(write, cli):
    write({f"op/op_host/{name}.h": STRUCT.format(name.upper()) for name in "ab"})
    flags = "op/op_host/a.h", "--select", "tiling-field-type"
    assert "b.h" not in cli(*flags, "--diff").out
    outcome = cli(*flags, "--fix")
    assert ["int32_t" in Path(f"op/op_host/{name}.h").read_text() for name in "ab"] == [True, False]
    assert (outcome.code, "op/op_host/b.h:2" in outcome.out) == (1, True)


@probed
@pytest.mark.parametrize("name", ["f.tpp", "f.cuh", "f.def", "f"])
def test_an_included_file_counts_whatever_its_ending(lint, name):
    files = {
        "ascendlint.toml": "",
        "op/op_kernel/k.cpp": f'#include "outer.ipp"\n#include <random>\n{ENTRY}',
        "include/outer.ipp": f'#include "{name}"',
        f"include/deep/{name}": "void F() { G(; }\nint FAULT;",
        "include/unused.tpp": "int FAULT;",
        "op/op_kernel/random": "#!/bin/sh",
    }
    for named in ".", f"include/deep/{name}":
        report = lint(files, named)
        assert paths(report["findings"]) == paths(report["skipped"]) == [f"include/deep/{name}"]
        assert report["summary"]["files"] == 3


@pytest.fixture
def linked(write, lint):
    """`linked(target)` gives an operator whose kernel is a link, and a way to check it."""

    def linked(target):
        wait = f"{os.path.dirname(target)}/wait.h"
        write({"ascendlint.toml": "", "op/op_host/k.cpp": HOST, f"{target}/k.cpp": KERNEL})
        write({wait: "constexpr int ID = 0;"})
        os.symlink(f"../{target}", "op/op_kernel")
        return lambda *more: lint({}, "--select", "tiling-key-unhandled,event-unpaired", *more)

    return linked


def rules(report):
    return sorted(finding["rule"] for finding in report["findings"])


@pytest.mark.parametrize("target", ["shared/kern", "shared/op_kernel"])
def test_a_linked_side_pairs_as_a_plain_one(linked, target):
    check = linked(target)
    for named in ".", "op/op_kernel/k.cpp", f"{target}/k.cpp", "shared/wait.h", "shared":
        report = check(named)
        assert (rules(report), report["skipped"]) == (
            ["event-unpaired", "tiling-key-unhandled"],
            [],
        )
    assert check()["summary"]["files"] == 3
    assert rules(check("--exclude", "shared")) == ["tiling-key-unhandled"]


def test_a_side_that_two_operators_share_pairs_with_each_and_is_reported_once(linked, write):
    check = linked("first/op_kernel")
    write({"first/op_host/k.cpp": HOST})
    for named in ".", "first/op_kernel/k.cpp":
        assert rules(check(named)) == ["event-unpaired", *["tiling-key-unhandled"] * 2]


def test_a_baseline_knows_a_linked_file_by_either_name(linked, cli):
    check = linked("shared/kern")
    os.rename("op/op_kernel", "op/unlinked")
    cli("--write-baseline", "old.json", "--select", "event-unpaired")
    os.rename("op/unlinked", "op/op_kernel")
    report = check("--baseline", "old.json")
    assert (rules(report), report["summary"]["baseline_fixed"]) == (["tiling-key-unhandled"], 0)


def test_a_strict_hook_passes_a_commit_with_no_source(write, cli, monkeypatch):
    write({"ascendlint.toml": "strict = true", "LICENSE": "", "k.cpp": ""})
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    assert cli("LICENSE").code == 1
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert cli("LICENSE").code == 0


def test_an_error_in_a_header_of_a_submodule_is_reported_once(lint):
    header = """
        template <int N> void Reserve() { TPipe p; TBuf<TPosition::VECCALC> b; p.InitBuffer(b, N); }
        void Wait() { WaitFlag<HardEvent::MTE2_V>(EVENT_ID0); }
    """
    kernel = '#include "../../third/f.h"\n__global__ void k() { Reserve<409600>(); Wait(); }'
    files = {".git/HEAD": "", "third/.git": "", "third/f.h": header, "op/op_kernel/k.cpp": kernel}
    for named in ".", "op", "op/op_kernel/k.cpp":
        found = [(each["rule"], each["severity"]) for each in lint(files, named)["findings"]]
        assert found == [("buffer-capacity", "error"), ("event-unpaired", "error")]
    assert lint({}, "--exclude", "third")["findings"] == []


@pytest.mark.parametrize("named", [".", "a", "b"])
def test_a_host_that_two_operators_share_is_no_copy_of_itself_and_is_fixed(lint, write, named):
    write({"ascendlint.toml": "", "a/op_host/t.h": STRUCT.format("T")})
    write({f"{name}/op_kernel/k.h": "" for name in "ab"})
    os.symlink("../a/op_host", "b/op_host")
    assert rules(lint({}, named)) == ["tiling-field-type"]
    assert lint({}, named, "--fix")["findings"] == []
    assert "int32_t" in Path("a/op_host/t.h").read_text()
