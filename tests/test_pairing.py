"""Which host goes with which kernel."""

import os

import pytest

from ascendlint.project import Project
from ascendlint.project.options import BuildOptions
from ascendlint.project.survey import survey

HEAD = 'extern "C" __global__ __aicore__'
INCLUDE = '#include "kernel_operator.h"\n'
BODY = """ void k(GM_ADDR workspace, GM_ADDR tiling)
{
    if (TILING_KEY_IS(1)) { workspace[0] = 1; }
}
"""
KERNEL = HEAD + BODY
HOST = """
static ge::graphStatus Tiling(gert::TilingContext *context)
{
    context->SetTilingKey(2);
    return ge::GRAPH_SUCCESS;
}
class K : public OpDef {
    explicit K(const char *name) : OpDef(name)
    {
        this->AICore().SetTiling(Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(K);
"""
KEYS = "--select", "tiling-key-unhandled"


def severities(report):
    return [finding["severity"] for finding in report["findings"]]


@pytest.mark.parametrize(
    ("host", "kernel"),
    [
        ("host", "kernel"),
        ("op_host", "kernel"),
        ("host", "op_kernel"),
        ("host/src", "kernels/src"),
        ("tiling", "device"),
    ],
)
def test_sibling_folders_are_one_operator(lint, host, kernel):
    files = {f"k/{host}/k.cpp": HOST, f"k/{kernel}/k.cpp": KERNEL}
    assert severities(lint(files, *KEYS)) == ["error"]
    assert severities(lint({}, *KEYS, f"k/{host}/k.cpp")) == ["error"]


def test_the_cache_sees_a_host_come(lint):
    assert severities(lint({"ascendlint.toml": "", "kernel/k.cpp": KERNEL}, *KEYS)) == []
    assert severities(lint({"host/k.cpp": HOST}, *KEYS)) == ["error"]


def test_a_library_named_kernel_is_no_side(tmp_path):
    texts = {str(tmp_path / name): "" for name in ("host/log.h", "kernel/maths.h")}
    project = Project(str(tmp_path), list(texts), BuildOptions(), texts)
    assert list(map(project.folder_of, texts)) == list(map(os.path.dirname, texts))


@pytest.mark.parametrize(
    "kernel",
    [
        {"k.cpp": f"#define API {HEAD}\nAPI{BODY}"},
        {"k.cpp": f'#include "api.h"\nAPI{BODY}', "api.h": f"#define API \\\n    {HEAD}\n"},
        {"k.cpp": '#include "k.h"\n', "k.h": KERNEL},
    ],
)
@pytest.mark.parametrize("sides", [("op_host", "op_kernel"), ("host", "kernel"), (".", ".")])
def test_entries_in_headers_and_behind_macros(lint, kernel, sides):
    files = {f"{sides[1]}/{name}": text for name, text in kernel.items()}
    assert severities(lint(files | {f"{sides[0]}/k_def.cpp": HOST}, *KEYS)) == ["error"]


def test_the_cache_sees_a_macro_become_an_entry(lint):
    files = {"ascendlint.toml": "", "op_host/k.cpp": HOST, "op_kernel/k.cpp": "API" + BODY}
    assert severities(lint(files | {"common/api.h": ""}, *KEYS)) == []
    assert severities(lint({"common/api.h": f"#define API {HEAD}"}, *KEYS)) == ["error"]


def launching_files(tmp_path, files, kernel):
    texts = {str(tmp_path / name): text for name, text in files.items()}
    project = Project(str(tmp_path), list(texts), BuildOptions(), texts)
    operator = project.operator(project.folder_of(str(tmp_path / kernel)))
    found = operator.launching_files(str(tmp_path / kernel))
    return [os.path.relpath(path, tmp_path) for path in found]


@pytest.mark.parametrize("path", ["src/main.cpp", "main.cpp", "csrc/torch/binding.cpp"])
@pytest.mark.parametrize(
    "launch",
    [
        "k<<<8, nullptr, stream>>>(a, b);",
        "if (n < 3) k<half, sizeof(half)><<<8, nullptr, stream>>>(a, b);",
        "ACLRT_LAUNCH_KERNEL(k)(8, stream, a, b);",
        "aclrtlaunch_k(8, stream, a, b);",
        "EXEC_KERNEL_CMD(k, 8, a, b);",
    ],
)
def test_launching_files(tmp_path, path, launch):
    text = f"{HEAD} void k(GM_ADDR a, GM_ADDR b);\nvoid run() {{ {launch} }}"
    files = {"src/k.cpp": KERNEL, path: text, "src/other.cpp": f"// {launch}"}
    assert launching_files(tmp_path, files, "src/k.cpp") == [path]


def test_the_callers_of_a_wrapper_launch_too(tmp_path):
    files = {
        "kernels/k.cpp": KERNEL + "void k_do(GM_ADDR t) { k<<<8, nullptr, stream>>>(t, t); }",
        "binding.cpp": "void run() { k_do(tiling); }",
        "other.cpp": "void other() {}",
    }
    assert launching_files(tmp_path, files, "kernels/k.cpp") == ["binding.cpp", "kernels/k.cpp"]


def test_a_launch_means_the_nearest_kernel(lint):
    main = "int main() { ACLRT_LAUNCH_KERNEL(k)(8, stream, a, b); }"
    rule = "--select", "tiling-key-direct-launch"
    files = {"ascendlint.toml": "", "a/src/k.cpp": KERNEL, "b/src/k.cpp": KERNEL}
    assert severities(lint(files, *rule)) == []
    assert severities(lint({"main.cpp": main}, *rule)) == ["warning", "warning"]
    assert severities(lint({"main.cpp": "", "a/main.cpp": main}, *rule)) == ["error"]
    assert severities(lint({}, *rule, "a/main.cpp")) == ["error"]


def skipped(report):
    return [(skip["path"], skip["line"], skip["kind"]) for skip in report["skipped"]]


@pytest.mark.parametrize("path", ["k.cpp", "op_kernel/k.cpp", "device_code/k.asc"])
def test_a_kernel_with_no_host_is_skipped_once(lint, path):
    assert skipped(lint({path: INCLUDE + KERNEL})) == [(path, 2, "unpaired")]
    assert skipped(lint({}, "--select", "event")) == []


@pytest.mark.parametrize("cast", ["reinterpret_cast<__gm__ Data*>(tiling)", "(__gm__ Data*)tiling"])
def test_a_cast_reads_tiling_data_too(lint, cast):
    kernel = f"__global__ __aicore__ void k(GM_ADDR tiling) {{ auto* data = {cast}; }}"
    assert skipped(lint({"op_kernel/k.cpp": kernel})) == [("op_kernel/k.cpp", 1, "unpaired")]


@pytest.mark.parametrize(
    "files",
    [
        {"k.cpp": KERNEL},
        {"k.cpp": INCLUDE + "if (TILING_KEY_IS(1)) { Run(); }"},
        {"k.cpp": f"{INCLUDE}{HEAD} void k(GM_ADDR x) {{ x[0] = 1; }}"},
        {"k.cpp": INCLUDE + KERNEL, "main.cpp": "int main() { aclrtlaunch_k(8, stream, a, b); }"},
        {"op_kernel/k.cpp": KERNEL, "op_host/k.cpp": HOST, "tests/ut/k.cpp": KERNEL},
    ],
)
def test_what_lacks_no_host(lint, files):
    assert skipped(lint(files)) == []


@pytest.mark.parametrize("head", ["SDK_ENTRY", "#define A __global__\n#define B A\nB"])
def test_an_entry_out_of_sight_is_skipped_once(lint, head):
    files = {"op_kernel/k.cpp": head + BODY, "op_host/k.cpp": HOST}
    assert skipped(lint(files)) == [("op_kernel/k.cpp", 1, "unpaired")]


def test_a_kernel_that_no_definition_names_gets_no_error(lint):
    files = {
        "op_host/k.cpp": HOST
        + HOST.replace("K(", "M(").replace("(K)", "(M)").replace(" K ", " M "),
        "op_kernel/other.cpp": KERNEL.replace(" k(", " other("),
    }
    assert set(severities(lint(files, *KEYS))) == {"warning"}


@pytest.mark.parametrize(
    ("text", "entries", "macros"),
    [
        ("__global__ __mix__(1, 2) void k(GM_ADDR x /* in; */) {}", "k", ""),
        ("__global__ void k(GM_ADDR x);\n// __global__ void old() {}", "", ""),
        ("#ifdef A\n__global__ void k(int a)\n#else\n__global__ void k()\n#endif\n{}", "k", ""),
        ("#ifndef __global__\n#define __global__\n#endif\nvoid f() {}", "", ""),
        ("#define API __global__ __attribute__((used))\nvoid f() {}", "", "API"),
    ],
)
def test_the_survey_of_entries(text, entries, macros):
    found = survey(text)
    assert (found.has_entry, found.entries, found.entry_macros) == (bool(entries), entries, macros)


def test_sibling_folders_with_other_names_inside_are_a_guess(lint):
    files = {"host/k.cpp": HOST, "kernel/other.cpp": KERNEL.replace(" k(", " other(")}
    assert severities(lint(files, *KEYS)) == ["warning"]
