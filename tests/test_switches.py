"""Code that only a project's own switch turns on gives no error."""

import pytest

COPY = "AscendC::DataCopy(out, in, 3);"
LOCALS = "AscendC::GlobalTensor<half> out; AscendC::LocalTensor<half> in;"
BUILD = {"CMakeLists.txt": "project(k)\n"}


def kernel(body, before=""):
    return {"k.asc": f"{before}\n__global__ __aicore__ void k() {{ {LOCALS}\n{body}\n}}\n"}


def under(test, code=COPY):
    return f"{test}\n{code}\n#endif"


@pytest.fixture
def outcome(lint):
    def outcome(files, *arguments):
        report = lint(files, "--select", "datacopy-unaligned", *arguments)
        return [each["severity"] for each in report["findings"]] + ["skip"] * len(report["skipped"])

    return outcome


@pytest.mark.parametrize(
    "test",
    [
        "#ifdef MY_TEST",
        "#ifdef __MY_TEST__",
        "#if defined(MY_TEST) && defined(DTYPE_X)",
        "#if MY_TEST",
        "#if MY_TEST > 1 || defined MY_OTHER",
        "#ifndef MY_TEST\n#else",
        "#ifdef MY_TEST\n#define VERBOSE\n#endif\n#ifdef VERBOSE",
    ],
)
def test_a_switch_that_nothing_defines(outcome, test):
    assert outcome(kernel(under(test))) == ["warning"]
    assert outcome(BUILD) == ["skip"]


@pytest.mark.parametrize(
    "test",
    [
        "#ifndef MY_TEST",
        "#ifdef MY_TEST\n#else",
        "#if MY_TEST == 0",
        "#define MY_TEST\n#ifdef MY_TEST",
        "#if defined(MY_TEST) || defined(DTYPE_X)",
        "#if defined(ORIG_DTYPE_X) && ORIG_DTYPE_X == DT_FLOAT16",
        "#ifdef ASCENDC_OOM",
    ],
)
def test_code_that_needs_no_switch(outcome, test):
    assert outcome(kernel(under(test)) | BUILD) == ["error"]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("CMakeLists.txt", "add_compile_options(-DMY_TEST)", "warning"),
        ("CMakeLists.txt", "# add_compile_options(-DMY_TEST)", "skip"),
        ("CMakeLists.txt", "add_compile_options(-DMY_TESTS)", "skip"),
        ("cmake/npu/flags.cmake", "target_compile_definitions(k PRIVATE MY_TEST=1)", "warning"),
        ("run.sh", "CXXFLAGS=-DMY_TEST make", "warning"),
    ],
)
def test_an_edited_build_file_is_read_again(outcome, path, text, expected):
    assert outcome(kernel(under("#ifdef MY_TEST")) | BUILD) == ["skip"]
    assert outcome({path: text}) == [expected]


def test_the_skip_says_how_to_check_the_code(lint, outcome):
    (skip,) = lint(kernel(under("#ifdef MY_TEST")) | BUILD, "--select", "datacopy")["skipped"]
    assert "`-D MY_TEST`" in skip["reason"]
    assert outcome({}, "-D", "MY_TEST") == ["error"]


def test_a_header_out_of_sight_may_define_it(outcome):
    assert outcome(kernel(under("#ifdef MY_TEST"), '#include "config.h"') | BUILD) == ["warning"]


@pytest.mark.parametrize(("also", "expected"), [("", "skip"), ("Dump();", "error")])
def test_a_function_that_only_switched_code_calls(outcome, also, expected):
    helper = f"__aicore__ void Dump();\n__aicore__ void Dump() {{ {LOCALS} {COPY} }}"
    files = kernel(f"{under('#ifdef MY_TEST', 'Dump();')}\n{also}", helper)
    assert outcome(files | BUILD) == [expected]
