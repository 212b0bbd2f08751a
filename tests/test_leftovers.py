"""Files and code that lie in an operator's folder, and that its build never compiles or runs."""

import pytest

HEADER = """#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(uint32_t, rows);
TILING_DATA_FIELD_DEF(uint32_t, spare);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, Data)
}"""
HOST = """#include "add_tiling.h"
namespace optiling {
static ge::graphStatus Plan(gert::TilingContext *context) {
    Data t;
    t.set_rows(1);
    context->SetTilingKey(1);
    t.SaveToBuffer(context->GetRawTilingData()->GetData(), 8);
    context->GetRawTilingData()->SetDataSize(8);
    return ge::GRAPH_SUCCESS;
}
}
class Add : public OpDef {
    Add(const char *name) : OpDef(name) {
        this->AICore().SetTiling(optiling::Plan).AddConfig("ascend910b");
    }
};
OP_ADD(Add);"""
WORK = "if (TILING_KEY_IS(1)) { Run(x, data.rows); }"
KERNEL = f"""__global__ __aicore__ void add(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {{
    GET_TILING_DATA(data, tiling);
    {WORK}
}}"""
OPERATOR = {"op_host/add_tiling.h": HEADER, "op_host/add.cpp": HOST, "op_kernel/add.cpp": KERNEL}
TWICE = KERNEL.replace(WORK, "if (TILING_KEY_IS(3)) { A(x); } else if (TILING_KEY_IS(3)) { B(x); }")


@pytest.fixture
def told(lint):
    def told(rule, files):
        report = lint({**OPERATOR, **files}, "--select", rule)
        return [*(f["severity"] for f in report["findings"]), *("skip" for _ in report["skipped"])]

    return told


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("op_kernel/add.cpp", "error"),
        ("op_kernel/add copy.cpp", "warning"),
        ("op_kernel/add_v1.h", "warning"),
        ("op_kernel/first/add.cpp", "warning"),
        ("op_kernel_old/add.cpp", "warning"),
    ],
)
def test_a_fault_in_another_version_of_a_kernel_is_no_error(told, path, expected):
    assert told("tiling-key-duplicate", {path: TWICE})[0] == expected


@pytest.mark.parametrize(
    ("path", "expected"), [("op_host/add_tiling.h", "error"), ("op_host/add_v1.h", "warning")]
)
def test_a_fault_in_a_header_that_nothing_includes_is_no_error(told, path, expected):
    header = HEADER.replace("uint32_t, spare", "half, spare")
    assert told("tiling-field-type", {path: header}) == [expected]


@pytest.mark.parametrize(
    ("path", "expected"), [("op_host/add.cpp", "error"), ("op_host/add_old.cpp", "skip")]
)
def test_another_version_of_a_host_need_not_agree_with_the_kernel(told, path, expected):
    assert told("tiling-key-unhandled", {path: HOST.replace("Key(1)", "Key(2)")}) == [expected]


@pytest.mark.parametrize(("header", "expected"), [("sub_tiling.h", "error"), ("common.h", "skip")])
def test_a_struct_that_nothing_includes_clashes_with_none(lint, header, expected):
    files = {
        "CMakeLists.txt": "project(ops)",
        **{f"add/{path}": text for path, text in OPERATOR.items()},
        "sub/op_host/sub_tiling.h": HEADER.replace("Add", "Sub").replace("uint32_t", "uint64_t"),
        "sub/op_host/common.h": "",
        "sub/op_host/sub.cpp": HOST.replace("Add", "Sub").replace("add_tiling.h", header),
    }
    report = lint(files, "--select", "tiling-struct-duplicate")
    found = [*(f["severity"] for f in report["findings"]), *("skip" for _ in report["skipped"])]
    assert found == [expected] * 2


@pytest.mark.parametrize(("work", "expected"), [(WORK, "error"), ("", "warning")])
def test_a_skeleton_needs_no_tiling_data(told, work, expected):
    files = {
        "op_host/add.cpp": HOST.replace("t.SaveToBuffer", "// "),
        "op_kernel/add.cpp": KERNEL.replace(WORK, work),
    }
    assert told("tiling-not-saved", files) == [expected]


@pytest.mark.parametrize(
    ("user", "expected"),
    [("", []), ("struct Live : Spare<int> {};", ["warning"]), ("#define OP Spare", ["warning"])],
)
def test_a_class_that_nothing_names_reads_no_field(told, user, expected):
    spare = f"""template <class T> class Spare {{
        __aicore__ Spare() {{}}
        __aicore__ void Init(const Data *data);
    }};
    template <class T> __aicore__ void Spare<T>::Init(const Data *data) {{ Use(data->spare); }}
    {user}
    """
    kernel = spare + KERNEL.replace(WORK, "Live op; op.Init(&data);")
    assert told("tiling-field-unset", {"op_kernel/add.cpp": kernel}) == expected


@pytest.mark.parametrize(("status", "expected"), [("ge::FAILED", []), ("ge::SUCCESS", ["error"])])
def test_a_key_on_a_path_that_fails_is_never_launched(told, status, expected):
    empty = "context->GetInputTensor(0)->GetShapeSize() == 0"
    early = f"if ({empty}) {{ context->SetTilingKey(2); return {status}; }} Data t;"
    assert (
        told("tiling-key-unhandled", {"op_host/add.cpp": HOST.replace("Data t;", early)})
        == expected
    )
