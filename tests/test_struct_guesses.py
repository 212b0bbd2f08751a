"""The rules about tiling structs give an error only where nothing had to be guessed."""

import pytest


def struct(name, field, registered=""):
    text = f"BEGIN_TILING_DATA_DEF({name})\nTILING_DATA_FIELD_DEF({field});\nEND_TILING_DATA_DEF;\n"
    registration = f"REGISTER_TILING_DATA_CLASS({registered}, {name})\n" * bool(registered)
    return f"namespace optiling {{\n{text}{registration}}}\n"


def definition(type, tiler="Plan"):
    return f"""
        class {type} : public OpDef {{
            {type}(const char *name) : OpDef(name) {{
                this->AICore().SetTiling({tiler}).AddConfig("ascend910b");
            }}
        }};
        OP_ADD({type});
    """


def entry(name, body):
    return f"__global__ __aicore__ void {name}(GM_ADDR workspace, GM_ADDR tiling) {{\n{body}\n}}\n"


@pytest.fixture
def told(lint):
    """The severities of a rule's findings, with `skipped` for a place that it cannot decide."""

    def told(rule, files):
        report = lint(files, "--select", rule)
        skips = ["skipped" for each in report["skipped"] if rule in each["reason"]]
        return {*(finding["severity"] for finding in report["findings"]), *skips}

    return told


def operator(folder, type, field):
    return {
        f"{folder}/op_host/tiling.h": struct("TilingData", field, type),
        f"{folder}/op_host/host.cpp": '#include "tiling.h"\n' + definition(type),
    }


ADD, SORT = operator("add", "Add", "float, scale"), operator("sort", "Sort", "int64_t, rows")
CMAKE = {"CMakeLists.txt": "project(ops)\nadd_subdirectory(add)\nadd_subdirectory(sort)\n"}
OWN_LIBRARY = {"sort/op_host/CMakeLists.txt": "add_library(cust_optiling SHARED ${ops_srcs})\n"}
OPTIONAL = f"#ifdef OLD\n{SORT['sort/op_host/tiling.h']}#endif\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (ADD | SORT | CMAKE, {"error"}),
        (ADD | SORT, {"skipped"}),
        (ADD | SORT | CMAKE | OWN_LIBRARY, {"skipped"}),
        (ADD | SORT | CMAKE | {"sort/op_host/tiling.h": OPTIONAL}, {"warning", "skipped"}),
        (ADD | operator("add_v2", "Add", "int64_t, rows") | CMAKE, set()),
        (operator(".", "Add", "float, scale") | SORT | CMAKE, {"skipped"}),
        (ADD | CMAKE | {"add/op_host/old.h": SORT["sort/op_host/tiling.h"]}, {"skipped"}),
    ],
    ids=["joined", "loose", "own library", "open if", "versions", "nested", "left over"],
)
def test_a_duplicate_is_an_error_only_in_one_sure_build(told, files, expected):
    assert told("tiling-struct-duplicate", files) == expected


@pytest.mark.parametrize(
    ("head", "field", "kernel", "expected"),
    [
        ("", "half, a", "", "error"),
        ('#include "half.hpp"\n', "half, a", "", "warning"),
        ("using Len = int32_t;\n", "Len, a", "", "error"),
        ("using Len = int32_t;\n", "Len, a", '#include "common.h"\n', "warning"),
        ("#ifndef LEN\n#define LEN int32_t\n#endif\n", "LEN, a", "", "warning"),
        ("", "ge::Shape, a", "", "error"),
        ("", "common::Len, a", "", "warning"),
    ],
)
def test_a_field_type_that_unseen_code_may_define(told, head, field, kernel, expected):
    files = {
        "add/op_host/tiling.h": head + struct("Data", field, "Add"),
        "add/op_kernel/add.cpp": kernel + entry("add", "GET_TILING_DATA(data, tiling);"),
    }
    assert told("tiling-field-type", files) == {expected}


@pytest.mark.parametrize(
    ("name", "head", "expected"),
    [("add", "", "error"), ("add", '#include "common.h"\n', "warning"), ("old", "", "warning")],
)
def test_a_missing_registration_needs_the_built_kernel_in_sight(told, name, head, expected):
    files = {
        "add/op_host/host.cpp": struct("Data", "float, a") + definition("Add"),
        f"add/op_kernel/{name}.cpp": head + entry(name, "GET_TILING_DATA(data, tiling);"),
    }
    assert told("tiling-struct-registration", files) == {expected}


@pytest.mark.parametrize(
    ("helper", "expected"),
    [
        ("void Put(Data &t, int64_t *from, int n) { t.set_dims(from); }", "error"),
        ("void Put(Data &t, int64_t *from, int n) { if (n == 8) t.set_dims(from); }", "warning"),
        ("template <class T> void Put(T &t, int64_t *from, int) { t.set_dims(from); }", "warning"),
        (
            "void Put(Data &t, int64_t *from, float) { t.set_dims(from); }\n"
            "void Put(Data &t, int64_t *from, int) {}",
            "warning",
        ),
    ],
)
def test_a_short_array_that_a_helper_may_not_copy(told, helper, expected):
    data = struct("Data", "int64_t, 8, dims").replace("FIELD_DEF", "FIELD_DEF_ARR")
    caller = "void Fill(Data &tiling) { int64_t four[4] = {}; Put(tiling, four, 4); }"
    assert told("tiling-array-overread", {"host.cpp": f"{data}{helper}\n{caller}"}) == {expected}


STRUCTS = struct("Small", "float, scale", "Add") + struct("Large", "int64_t, rows", "Add_2")
SAVE = "#define SAVE(t) t.SaveToBuffer(c->GetRawTilingData()->GetData(), 8)\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Small t; t.SaveToBuffer(p, 8); c->SetTilingKey(2);", {"error"}),
        ("Small t; SAVE(t); c->SetTilingKey(2);", {"error"}),
        ("Small t; SAVE(t); c->SetTilingKey(Unseen());", {"warning"}),
        ("if (a) { Small t; t.SaveToBuffer(p, 8); } else { Large u; SAVE(u); } KEY;", set()),
        ("if (a) { Small t; t.SaveToBuffer(p, 8); } else { Large u; UNSEEN(u); } KEY;", set()),
    ],
)
def test_a_mismatch_needs_every_save_and_the_key(told, body, expected):
    body = body.replace("KEY", "c->SetTilingKey(a ? 1 : 2)")
    plan = f"ge::graphStatus Plan(gert::TilingContext *c) {{ {body} return ge::GRAPH_SUCCESS; }}"
    read = "if (TILING_KEY_IS(2)) { GET_TILING_DATA_WITH_STRUCT(Large, d, tiling); Run(d.rows); }"
    files = {
        "add/op_host/tiling.h": STRUCTS,
        "add/op_host/host.cpp": f'#include "tiling.h"\n{SAVE}{plan}{definition("Add")}',
        "add/op_kernel/add.cpp": entry("add", read),
    }
    assert told("tiling-struct-mismatch", files) == expected


@pytest.mark.parametrize(
    ("length", "binding", "expected"),
    [
        (3, "", {"warning", "info"}),
        (2, "", {"info"}),
        (3, 'REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", Long);', set()),
    ],
)
def test_the_buffer_is_eight_bytes_more_than_the_largest_struct(told, length, binding, expected):
    structs = f"struct Short {{ int64_t a; }};\nstruct Long {{ int64_t dims[{length}]; }};\n"
    read = "if (TILING_KEY_IS(2)) { GET_TILING_DATA_WITH_STRUCT(Long, d, tiling); Run(d.dims); }"
    kernel = structs + entry("add", f"REGISTER_TILING_DEFAULT(Short); {binding} {read}")
    assert told("tiling-struct-mismatch", {"add/op_kernel/add.cpp": kernel}) == expected
