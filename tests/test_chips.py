"""Which chips a kernel is checked for, and what follows where that is not sure."""

import pytest

from ascendlint.project.chips import chip_named

WAIT = "WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);"
SET = "SetFlag<HardEvent::MTE2_V>(EVENT_ID0);"
BUFFER = "TPipe pipe; TBuf<TPosition::VECCALC> t; pipe.InitBuffer(t, {} * 1024);"


def kernel(body):
    return f"__global__ __aicore__ void k(GM_ADDR workspace, GM_ADDR tiling)\n{{\n{body}\n}}\n"


def operator(body, *socs):
    added = "".join(f"this->AICore().AddConfig({soc});\n" for soc in socs)
    host = f"class K : public OpDef {{ K(const char *n) : OpDef(n) {{\n{added}}} }};\nOP_ADD(K);\n"
    return {"op_kernel/k.cpp": kernel(body), "op_host/k.cpp": host}


def severities(report):
    return [finding["severity"] for finding in report["findings"]]


def kinds(report):
    return [skip["kind"] for skip in report["skipped"]]


@pytest.mark.parametrize(
    ("soc", "family"),
    [
        ("Ascend910B4-1", "ascend910b"),
        ("Ascend910_9391", "ascend910b"),
        ("dav-2201", "ascend910b"),
        ("dav-c220-vec", "ascend910b"),
        ("Ascend950DT_95A1", "ascend950"),
        ("Ascend350_354f", "ascend950"),
        ("Ascend310P3Vir04", "ascend310p"),
        ("Ascend910PremiumA", "ascend910"),
        ("Ascend910ProB", "ascend910"),
        ("MC62CM12AA", "mc62"),
        ("MC32DM11AB", "mc62"),
        ("Ascend910_55", "ascend910_55"),
        ("Ascend610Lite", "ascend610lite"),
        ("ascend910_96", None),
        ("dav-9999", None),
    ],
)
def test_names(soc, family):
    chip = chip_named(soc)
    assert (chip and chip.socs[0]) == family


@pytest.mark.parametrize(
    ("soc", "test"),
    [
        ("mc62", "__NPU_ARCH__ == 5102"),
        ("ascend350", "defined(__DAV_C310__)"),
        ("ascend910_55", "defined(__DAV_310R6__)"),
        ("kirin9030", "__CCE_AICORE__ == 310"),
    ],
)
def test_a_chip_compiles_its_own_arms(lint, soc, test):
    paired = operator(f"#if {test}\n{SET}\n#endif\n{WAIT}", f'"{soc}"')
    assert severities(lint(paired, "--select", "event")) == []
    unpaired = operator(f"#if {test}\n{WAIT}\n#endif", f'"{soc}"')
    assert severities(lint(unpaired, "--select", "event")) == ["error"]


@pytest.mark.parametrize("socs", [['"ascend999"'], ['"ascend910b"', '"ascend999"'], ["name"]])
def test_an_unknown_chip_is_a_skip(lint, socs):
    assert kinds(lint(operator("", *socs))) == ["unknown-chip"]
    assert kinds(lint({}, "--soc", "ascend910b")) == []


@pytest.mark.parametrize(
    ("body", "socs", "severity"),
    [
        (WAIT, [], "error"),
        (f"#if __CCE_AICORE__ == 220\nint a;\n#endif\n{WAIT}", [], "error"),
        (f"#if __NPU_ARCH__ == 2201\n{SET}\n#endif\n{WAIT}", [], "warning"),
        (f"#if __NPU_ARCH__ == 5102\n{SET}\n#endif\n{WAIT}", [], "warning"),
        (f"#if __NPU_ARCH__ == 2002\n{WAIT}\n#endif", [], "warning"),
        (f"#ifdef __DAV_C999__\n#endif\n{WAIT}", ['"ascend999"'], "error"),
        (f"#if __NPU_ARCH__ == 9999\n{SET}\n#endif\n{WAIT}", ['"ascend999"'], "warning"),
    ],
)
def test_with_no_known_chip_an_error_holds_on_all(lint, body, socs, severity):
    assert severities(lint(operator(body, *socs), "--select", "event")) == [severity]


@pytest.mark.parametrize(
    ("cmake", "severity"),
    [
        (
            "target_compile_options(k PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)",
            "error",
        ),
        ('set(ARCH "dav-2201")\nadd_compile_options(--npu-arch=${ARCH})', "error"),
        ("set(SOC_VERSION Ascend910B2) # or Ascend310P3", "error"),
        ('set(SOC_VERSION "Ascend910B2" CACHE STRING "" FORCE)', "error"),
        ('set(CMAKE_ASC_ARCHITECTURES "dav-2201" CACHE STRING "")', "warning"),
        ('set(CMAKE_ASC_ARCHITECTURES "dav-2201" CACHE STRING "dav-2201, dav-3510")', "warning"),
        ("if(NOT SOC_VERSION)\n  set(SOC_VERSION Ascend910B2)\nendif()", "warning"),
        ('set(SOC_VERSION "Kirin9030" CACHE STRING "")', "info"),
        ("# set(SOC_VERSION Ascend910B2)\n#[[\nset(SOC_VERSION Ascend910B2)\n]]", "info"),
        ('if(SOC_VERSION STREQUAL "Ascend910B2")\nendif()', "info"),
    ],
)
def test_the_chip_of_a_cmake_file(lint, cmake, severity):
    files = {"CMakeLists.txt": cmake, "src/k.asc": kernel(BUFFER.format(200))}
    assert severities(lint(files, "--select", "buffer-capacity")) == [severity]


@pytest.mark.parametrize("value", ['"ascend910b"', '{"type": "STRING", "value": "ascend910b"}'])
def test_a_preset_counts_only_without_add_config(lint, value):
    presets = {"CMakePresets.json": f'{{"cacheVariables": {{"ASCEND_COMPUTE_UNIT": {value}}}}}'}
    body = BUFFER.format(200)
    assert severities(lint(presets | operator(body), "--select", "buffer-capacity")) == ["error"]
    assert severities(lint(operator(body, '"ascend950"'), "--select", "buffer-capacity")) == []


@pytest.mark.parametrize(
    "cmake", ["add_definitions(--npu-arch=dav-${N})", "set(NPU_ARCH dav-${N})"]
)
def test_a_name_that_cmake_puts_together_is_none(lint, cmake):
    assert kinds(lint({"CMakeLists.txt": cmake, "k.asc": kernel("")})) == []


def test_a_default_hides_no_code(lint):
    files = {
        "CMakeLists.txt": 'set(SOC_VERSION Ascend910B2 CACHE STRING "")',
        "k.asc": kernel(f"#if __NPU_ARCH__ == 3510\n{WAIT}\n#endif"),
    }
    assert severities(lint(files, "--select", "event")) == ["warning"]


def test_the_cache_follows_a_cmake_file(lint):
    files = {"ascendlint.toml": "", "k.asc": kernel(BUFFER.format(200))}
    assert severities(lint(files)) == ["info"]
    assert severities(lint({"CMakeLists.txt": "set(NPU_ARCH dav-2201)"})) == ["error"]
    assert severities(lint({"CMakeLists.txt": "set(NPU_ARCH dav-3510)"})) == []
    assert kinds(lint({"CMakeLists.txt": "set(NPU_ARCH dav-9999)"})) == ["unknown-chip"]


def test_mc62_is_built_from_the_folder_of_the_950(lint):
    files = operator("", '"ascend910b"', '"ascend950"', '"mc62"')
    body = f"#if __NPU_ARCH__ == 5102\n{WAIT}\n#endif"
    files |= {"op_kernel/k.cpp": kernel(body), "op_kernel/arch35/k.cpp": kernel(body)}
    found = lint(files, "--select", "event")["findings"]
    assert [finding["path"] for finding in found] == ["op_kernel/arch35/k.cpp"]
