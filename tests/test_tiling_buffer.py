"""A host that sends no tiling data, or no size."""

import pytest

HOST = """
%s
static ge::graphStatus Plan(gert::TilingContext *context) {
    %s
    return ge::GRAPH_SUCCESS;
}
class Add : public OpDef {
    Add(const char *name) : OpDef(name) { this->AICore().SetTiling(Plan).AddConfig("ascend910b"); }
};
OP_ADD(Add);
"""
KERNEL = "__global__ __aicore__ void add(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) { %s }"
USES = "GET_TILING_DATA(data, tiling); Run(x, data.rows);"
PLAIN = "struct Data { int64_t rows; };\n"
MACRO = """
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(int64_t, rows);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, Data)
"""
RAW = "auto *raw = context->GetRawTilingData();"
CAST = f"{RAW} auto *d = reinterpret_cast<Data *>(raw->GetData()); d->rows = 1;"
SAVE = "t.SaveToBuffer(raw->GetData(), raw->GetCapacity());"


@pytest.fixture
def told(lint):
    def told(head, body, kernel=USES):
        files = {"op_host/add.cpp": HOST % (head, body), "op_kernel/add.cpp": KERNEL % kernel}
        report = lint(files, "--select", "tiling-not-saved")
        return [*(f["severity"] for f in report["findings"]), *("skip" for _ in report["skipped"])]

    return told


@pytest.mark.parametrize(
    ("head", "body", "expected"),
    [
        (PLAIN, "context->SetBlockDim(8);", ["error"]),
        (MACRO, 'OP_LOGD(context, "done");', ["error"]),
        (PLAIN, "Data d; d.rows = 1;", ["error"]),
        (MACRO, "Data t; t.set_rows(1); t.SaveToBuffer(mine, 8);", ["error"]),
        ("void Cores(gert::TilingContext *c) { c->SetBlockDim(8); }", "Cores(context);", ["error"]),
        (PLAIN, "Data d{1}; context->GetRawTilingData()->SetDataSize(sizeof(d));", ["error"]),
        (PLAIN, "Fill(context);", ["skip"]),
        (PLAIN, "Fill(context->GetRawTilingData());", ["skip"]),
        (PLAIN, "Tiler tiler(context); tiler.Run();", ["skip"]),
        (PLAIN, "context->GetTilingData<Data>()->rows = 1;", []),
        (PLAIN + "#define FILL context->GetTilingData<Data>()->rows = 1", "FILL;", []),
    ],
)
def test_a_host_that_writes_nothing(told, head, body, expected):
    assert told(head, body) == expected


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("Run(x);", []),
        ("GET_TILING_DATA(data, tiling); Run(x);", []),
        ("GET_TILING_DATA(data, tiling); Run(x, &data);", ["warning"]),
        ("auto *data = (__gm__ Data *)tiling; Run(x, data->rows);", ["error"]),
    ],
)
def test_nothing_need_be_written_for_a_kernel_that_uses_nothing(told, kernel, expected):
    assert told(PLAIN, "", kernel) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (CAST, ["error"]),
        (f"{RAW} Data d{{1}}; memcpy_s(raw->GetData(), 8, &d, sizeof(d));", ["error"]),
        (f"{RAW} void *to = raw->GetData(); memcpy(to, &d, sizeof(d));", ["error"]),
        ("*(Data *)context->GetRawTilingData()->GetData() = Data{1};", ["error"]),
        (f"{RAW} new (raw->GetData()) Data{{1}};", ["error"]),
        (f"{RAW} Data *d = (Data *)raw->GetData(); Fill(d);", ["error"]),
        (f"{CAST} raw->SetDataSize(sizeof(Data));", []),
        (f"{RAW} raw->Append(rows);", []),
        (f"{CAST} Finish(raw);", ["skip"]),
        (f"{CAST} Finish(context);", ["warning"]),
        (f"{RAW} context->GetTilingData<Data>(); memcpy(raw->GetData(), &d, 8);", []),
    ],
)
def test_a_raw_buffer_needs_its_size(told, body, expected):
    assert told(PLAIN, body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("auto t = Data(); t.set_rows(1);", ["error"]),
        ("auto t = optiling::Data{}; t.set_rows(1);", ["error"]),
        ("auto t = std::make_unique<Data>(); t->set_rows(1);", ["error"]),
        ("auto t = new Data; t->set_rows(1);", ["skip"]),
        ("Data t; t.set_rows(1); SAVE_TILING();", ["skip"]),
        (f"{RAW} auto t = Data(); t.set_rows(1); {SAVE} raw->SetDataSize(8);", []),
        (
            f"{RAW} Data t; t.set_rows(1); auto save = [&] {{ {SAVE} raw->SetDataSize(8); }};"
            "save();",
            [],
        ),
    ],
)
def test_a_macro_struct_however_it_is_declared(told, body, expected):
    assert told(MACRO, body) == expected


def test_data_that_no_kernel_fetches_breaks_nothing(told):
    assert told(MACRO, "Data t; t.set_rows(1);", "Run(x);") == ["warning"]
