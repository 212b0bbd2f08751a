"""Includes, operators, chips, preprocessing, names and tiling keys."""

import os
import textwrap

import pytest

from ascendlint.keys.built import Keys
from ascendlint.project import Project, mentions
from ascendlint.project.chips import A2, CHIPS, chip_named
from ascendlint.project.op_def import snake_case
from ascendlint.project.options import BuildOptions
from ascendlint.project.scope import Scope
from ascendlint.syntax import nodes as n


@pytest.fixture
def project(tmp_path):
    """`project({relative path: text})`, held in buffers."""

    def project(files, **options):
        buffers = {str(tmp_path / name): textwrap.dedent(text) for name, text in files.items()}
        return Project(str(tmp_path), list(buffers), BuildOptions(**options), buffers)

    return project


@pytest.fixture
def unit(project):
    """`unit(text)` is main.cpp, compiled for one chip."""

    def unit(text, others=(), chip=A2, **options):
        found = project({"main.cpp": text, **dict(others)}, **options)
        return found.operator(found.root).unit(at(found, "main.cpp"), chip)

    return unit


def at(project, name):
    return os.path.join(project.root, name)


def relative(project, paths):
    return [os.path.relpath(path, project.root) for path in paths]


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("util.h", "add/op_kernel/util.h"),
        ("add_tiling.h", "add/op_host/add_tiling.h"),
        ("../mul/mul.h", "mul/op_kernel/mul.h"),
        ("inc/shared.h", "common/inc/shared.h"),
        ("twin.h", None),
        ("stub.h", None),
        ("kernel_operator.h", None),
    ],
)
def test_includes_are_resolved_with_no_build_system(project, spelling, expected):
    names = (
        "add/op_kernel/util.h mul/op_kernel/util.h add/op_host/add_tiling.h mul/op_kernel/mul.h "
        "common/inc/shared.h one/twin.h two/twin.h add/tests/stub.h sdk/kernel_operator.h"
    )
    found = project(dict.fromkeys(names.split(), ""))
    resolved = found.includes.resolve(at(found, "add/op_kernel/add.cpp"), spelling)
    assert resolved == (expected and at(found, expected))


@pytest.mark.parametrize("searches", [0, 9], ids=["indexed", "searched"])
def test_includers_are_found_by_the_whole_file_name(project, monkeypatch, searches):
    monkeypatch.setattr(mentions, "SEARCHES_WORTH_AN_INDEX", searches)
    spellings = {
        "a.cpp": ["util.h"],
        "b.cpp": [],
        "c.cpp": ["my_util.h", "util.h.inc"],
        "d.cpp": ["other.h", "inc/util.h", "util.h"],
        "e.cpp": ["util.h"],
    }
    files = {name: "".join(f'#include "{s}"\n' for s in each) for name, each in spellings.items()}
    found = project({**files, "inc/util.h": "", "my_util.h": ""})
    includers = found.includes.includers(at(found, "inc/util.h"))
    assert relative(found, includers) == ["a.cpp", "d.cpp", "e.cpp"]


def test_only_a_kernel_includes_another_by_its_installed_path(project):
    found = project({"log/op_kernel/log.h": ""})
    header = at(found, "log/op_kernel/log.h")
    assert found.includes.resolve(at(found, "add/op_kernel/add.cpp"), "log/log.h") == header
    assert found.includes.resolve(at(found, "add/op_host/add.cpp"), "log/log.h") is None
    assert found.includes.resolve(at(found, "add/op_host/add.cpp"), "log.h") == header


def test_a_search_folder_settles_a_tie(project, tmp_path):
    found = project({"one/twin.h": "", "two/twin.h": ""}, include_dirs=(str(tmp_path / "two"),))
    assert found.includes.resolve(at(found, "a.cpp"), "twin.h") == at(found, "two/twin.h")


def test_a_header_belongs_to_the_kernels_that_include_it_but_not_to_their_tests(project):
    found = project(
        {
            "add/op_kernel/add.cpp": '#include "add.h"',
            "add/op_kernel/add.h": "",
            "add/op_host/arch35/add_tiling.cpp": "",
            "add/tests/ut/test_add.cpp": '#include "../../op_kernel/add.h"',
            "mul/op_kernel/mul.cpp": '#include "../../add/op_kernel/add.h"',
            "sub/op_kernel/sub.cpp": "",
        }
    )
    header = at(found, "add/op_kernel/add.h")
    add, mul = found.operators_around([header])
    assert relative(found, [add.folder, mul.folder]) == ["add", "mul"]
    assert relative(found, add.host_files) == ["add/op_host/arch35/add_tiling.cpp"]
    assert relative(found, found.roots_of(header)) == [
        "add/op_kernel/add.cpp",
        "mul/op_kernel/mul.cpp",
    ]


def test_an_operator_holds_its_own_files_and_not_its_neighbours(project):
    own = ["add/loose.h", "add/op_host/a.cpp", "add/op_kernel/arch35/a.h"]
    others = ["add.h", "add-v2/op_host/a.cpp", "add0/op_host/a.cpp", "add/inner/op_host/a.cpp"]
    found = project(dict.fromkeys(others + own, ""))
    assert found.operator(at(found, "add")).files == tuple(at(found, name) for name in own)
    assert found.operator(found.root).files == (at(found, "add.h"),)


def test_headers_that_only_include_each_other_have_one_root(project):
    found = project({"a.h": '#include "b.h"', "b.h": '#include "a.h"'})
    assert relative(found, found.operator(found.root).roots) == ["a.h"]


def test_kernels_in_a_flat_folder_pair_with_their_own_hosts(project):
    found = project(
        {
            "op_host/add.cpp": 'void f() { a.AddConfig("ascend310p"); }\nOP_ADD(AddCustom);',
            "op_host/mul.cpp": """
                void f() { c.ExtendCfgInfo("opFile.value", "mul_apt"); }
                void g() { a.AddConfig("ascend950", c); }
                OP_ADD(Mul);
            """,
            "op_kernel/add_custom.cpp": "",
            "op_kernel/mul_apt.cpp": "",
        }
    )
    operator = found.operator(found.root)
    for kernel, soc in ("add_custom", "ascend310p"), ("mul_apt", "ascend950"):
        assert operator.chips_of(at(found, f"op_kernel/{kernel}.cpp")) == [chip_named(soc)]


def test_chips_that_compile_the_same_text_share_a_variant(project):
    found = project({"a.cpp": "#if __CCE_AICORE__ == 220\n#endif"})
    variants = found.operator(found.root).variants(at(found, "a.cpp"))
    assert [variant.chip for variant in variants] == list(CHIPS[:2])


def test_kernel_file_names():
    assert [snake_case(name) for name in ("Conv3DV2", "RMSNorm")] == ["conv3_dv2", "rms_norm"]


def test_a_condition_is_true_false_or_open(unit):
    found = unit(
        """
        #include "level.h"
        #include "absent.h"
        #include "kernel_operator.h"
        #if LEVEL > 1 && __NPU_ARCH__ == 2201 && GIVEN
        void Chosen() {}
        #else
        void Dropped() {}
        #endif
        #ifdef __CCE_KT_TEST__
        void OnCpu() {}
        #elif DTYPE == LEVEL
        void Open() {}
        #endif
        """,
        {"level.h": "#ifndef LEVEL_H\n#define LEVEL_H\n#define LEVEL 2\n#endif"},
        defines=(("GIVEN", "1"),),
    )
    conditions = {function.name: found.conditions_of(function) for function in found.functions}
    assert conditions == {"Chosen": (), "Open": ("(DTYPE == 2)",)}
    assert found.preprocessed.missing == ["absent.h"]


def test_a_body_is_expanded_with_the_macros_of_its_place(unit):
    found = unit("""\
        #define STEP(x) Early(x)
        void f() {
            STEP(1);
        #if WIDE
            Wide();
        #endif
        }
        #undef STEP
        #define STEP(x) Late(x)
    """)
    body = found.body(found.functions[0])
    call, chain = body.block.statements[:2]
    place = body.place(call.expression)
    assert (call.expression.name, place.line, place.column, place.end_column) == ("Early", 3, 5, 12)
    assert isinstance(chain.branches[0].condition, n.BuildCondition)


NAMES = """
    #define WIDTH 16
    namespace lib {
    constexpr uint8_t WRAPPED = 255 + 3;
    enum class Mode : uint16_t { A = 4, B, C };
    typedef uint32_t Index;
    template <typename T, int N = 2> struct Base { using Item = T; static constexpr int SIZE = N; };
    template <typename T> struct Base<T, 0> { using Item = bool; };
    template <typename T> struct Op : Base<T, WIDTH> { void Run(); };
    template <typename U> void Op<U>::Run() {}
    template <typename T> using Pointer = typename Op<T>::Item*;
    constexpr int Ceil(int a, int b) { return (a + b - 1) / b; }
    }
    namespace other { using Index = int8_t; constexpr int HIDDEN = 1; }
    using namespace lib;
    using Loop = Loop;
    constexpr int ENDLESS = ENDLESS + 1;
    void here() {}
"""


@pytest.fixture
def scope(unit):
    found = unit(NAMES)
    return Scope.around(found, found.named("here")[0])


@pytest.mark.parametrize(
    ("text", "name", "pointers"),
    [
        ("const Index", "uint32_t", 0),
        ("other::Index", "int8_t", 0),
        ("Pointer<half>", "half", 1),
        ("Base<half, 0>::Item", "bool", 0),
        ("std::conditional_t<(WIDTH > 8), float, Index>", "float", 0),
        ("AscendC::TPipe", "TPipe", 0),
        ("Loop", "Loop", 0),
    ],
)
def test_types(scope, text, name, pointers):
    assert (scope.type(text).name, scope.type(text).pointers) == (name, pointers)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WRAPPED", 2),
        ("static_cast<int>(Mode::C)", 6),
        ("sizeof(Mode) + sizeof(Index)", 6),
        ("Base<int>::SIZE + Op<int>::SIZE", 18),
        ("Ceil(33, WIDTH)", 3),
        ("std::is_same_v<Index, unsigned int>", 1),
        ("INT32_MAX + 1L", 2**31),
        ("UINT16_MAX + INT8_MIN", 65407),
        ("SIZE_MAX", 2**64 - 1),
        ("HIDDEN", None),
        ("ENDLESS", None),
    ],
)
def test_constants(scope, text, expected):
    value = scope.constant(text)
    assert (value and value.value) == expected


def test_a_method_is_found_with_its_out_of_line_body(scope):
    prototype, definition = (f.declaration for f in scope.type("Op<half>").inside.member("Run"))
    assert (bool(prototype.body), bool(definition.body)) == (False, True)


@pytest.mark.parametrize(
    ("argument", "key"),
    [
        ("5UL", 5),
        ("CHAINED", 5),
        ("0x10", 0),
        ("010", 10),
        ("100 + 1", 100),
        ("1'000", 1),
        ("-1", -1),
        ("(7)", None),
        ("WRAPPED", None),
        ("CONSTANT", None),
        ("LOCAL", None),
        ("OUT_OF_SIGHT", "OUT_OF_SIGHT"),
    ],
)
def test_keys_are_read_as_the_build_reads_them(unit, argument, key):
    keys = Keys(
        unit(f"""
            #define FIVE 5
            #define CHAINED FIVE
            #define WRAPPED (7)
            constexpr int CONSTANT = 1;
            void f() {{ const int LOCAL = 2; TILING_KEY_IS({argument}); }}
        """)
    )
    assert [use.key for use in keys.uses] == [key]
    assert [build.key for build in keys.builds()] == [key or 0]
