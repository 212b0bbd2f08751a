"""An early return with the tiling data unsaved counts only for a declared type and chip."""

import pytest

HOST = """
namespace optiling {
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(int64_t, rows);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, Data)
static ge::graphStatus Fill(gert::TilingContext *context, ge::DataType given) {
    Data t;
    t.set_rows(1);
    auto *raw = context->GetRawTilingData();
    auto dt = context->GetInputTensor(0)->GetDataType();
    auto soc = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetSocVersion();
    uint32_t size = 0;
    %s
    raw->SetDataSize(t.GetDataSize());
    return ge::GRAPH_SUCCESS;
}
static ge::graphStatus Plan(gert::TilingContext *context) {
    return Fill(context, context->GetInputDesc(0)->GetDataType());
}
}
class Add : public OpDef {
    Add(const char *name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType(%s);
        this->AICore().SetTiling(optiling::Plan).AddConfig("%s");
    }
};
OP_ADD(Add);
"""
KERNEL = """__global__ __aicore__ void add(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) { Run(x, data.rows); }
}"""
SAVE = "t.SaveToBuffer(raw->GetData(), raw->GetCapacity());"
LEAVE = "return ge::GRAPH_SUCCESS;"
FLOATS, MORE = "{ge::DT_FLOAT, ge::DT_FLOAT16}", "{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8}"
NUMBERED = f"switch (dt) {{ case 0: size = 4; break; case 1: size = 2; break; default: {LEAVE} }}"


@pytest.fixture
def told(lint):
    def told(body, types=FLOATS, chip="ascend910b", rule="tiling-not-saved"):
        files = {"op_host/add.cpp": HOST % (body, types, chip), "op_kernel/add.cpp": KERNEL}
        report = lint(files, "--select", rule)
        return [*(f["severity"] for f in report["findings"]), *("skip" for _ in report["skipped"])]

    return told


@pytest.mark.parametrize(
    "body",
    [
        NUMBERED + SAVE,
        NUMBERED.replace("(dt)", "(given)") + SAVE,
        NUMBERED.replace("(dt)", "(static_cast<int>(dt))") + SAVE,
        f"if (dt == ge::DT_FLOAT) size = 4; else if (dt == 1) size = 2; else {LEAVE} {SAVE}",
        f"if (dt == 0) size = 4; else if (dt == 1) size = 2; if (size == 0) {LEAVE} {SAVE}",
        f"if (ge::GetSizeByDataType(dt) < 2) {LEAVE} {SAVE}",
        f"ge::TypeUtils::GetDataTypeLength(dt, size); if (size == 1) {LEAVE} {SAVE}",
        f"if (dt == ge::DT_FLOAT) {{ {SAVE} }} else if (dt == ge::DT_FLOAT16) {{ {SAVE} }}",
    ],
)
def test_a_return_counts_only_for_a_declared_type(told, body):
    assert told(body) == []
    assert told(body, MORE) == ["warning"]


def test_a_return_counts_only_on_a_declared_chip(told):
    body = f"if (soc == platform_ascendc::SocVersion::ASCEND310P) {LEAVE} {SAVE}"
    assert told(body) == []
    assert told(body, chip="ascend310p") == ["warning"]


def test_a_default_is_skipped_if_the_types_are_out_of_sight(told):
    assert told(NUMBERED + SAVE, "kTypes") == ["skip"]


def test_a_return_for_some_shapes_is_reported(told):
    body = f"if (context->GetInputTensor(0)->GetShapeSize() == 0) {LEAVE} {SAVE}"
    assert told(body) == told(body, "kTypes") == ["warning"]


@pytest.mark.parametrize(
    ("rule", "default"),
    [
        ("tiling-key-unhandled", "context->SetTilingKey(2);"),
        ("tiling-key-unset", ""),
    ],
)
def test_the_key_rules_take_numbers_for_types(told, rule, default):
    body = f"switch (dt) {{ case 0: case 1: context->SetTilingKey(1); break; default: {default}; }}"
    assert told(body, rule=rule) == []
    assert len(told(body, MORE, rule=rule)) == 1
