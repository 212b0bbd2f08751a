"""A plain struct for the kernel, and a macro struct of the same name for the host."""

import pytest

HOST = """
#include "../op_kernel/data.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(Data)
TILING_DATA_FIELD_DEF(int64_t, rows);
TILING_DATA_FIELD_DEF(int64_t, columns);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Add, Data)
ge::graphStatus Plan(gert::TilingContext *context) {
    ::Data plain{};
    plain.rows = plain.columns = 8;
    Data t;
    t.set_rows(plain.rows);
    %s
    t.SaveToBuffer(context->GetRawTilingData()->GetData(), 16);
    return ge::GRAPH_SUCCESS;
}
}
"""
KERNEL = """__global__ __aicore__ void add(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    Run(x, data.rows, data.columns);
}"""


@pytest.mark.parametrize(
    ("more", "unset"), [("t.set_columns(plain.columns);", []), ("", ["columns"])]
)
def test_the_macro_struct_hides_the_global_one(lint, more, unset):
    files = {
        "op_host/add.cpp": HOST % more,
        "op_kernel/data.h": "struct Data { int64_t rows; int64_t columns; };",
        "op_kernel/add.cpp": KERNEL,
    }
    report = lint(files, "--select", "tiling-field-unset")
    assert [each["message"].split("`")[1] for each in report["findings"]] == unset
