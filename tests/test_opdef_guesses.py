"""The rules about an `OpDef` give an error only where nothing on the way is a guess."""

import pytest

PAD = "DataCopyPad(out, in, bytes);"
READ = "*context->GetAttrs()->GetAttrPointer<float>(0)"
ENTRY = "__global__ __aicore__ void k"


def definition(*lines, members=""):
    body = "\n".join(f"this->{line};" for line in lines)
    constructor = f"K(const char *n) : OpDef(n) {{\n{body}\n}}"
    return f"class K : public OpDef {{\n{members}\n{constructor} }};\nOP_ADD(K);\n"


def outcome(report):
    return [each["severity"] for each in report["findings"]] + ["skip"] * len(report["skipped"])


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("", PAD, ["error"]),
        ("", f"if ASCEND_IS_AIV {{ {PAD} }}", []),
        ("", f"if ASCEND_IS_NOT_AIC {{ {PAD} }}", ["error"]),
        ("", f"if constexpr (g_coreType == AscendC::AIC) {{ {PAD} }}", []),
        ("", f"if (g_coreType != AIV) {{ return; }} {PAD}", []),
        ("", f"if (GetBlockIdx() > 3) {{ return; }} {PAD}", ["error"]),
        ("", f"if (tiling[0] == 0) {{ return; }} {PAD}", ["warning"]),
        ("", f"if (tiling[0]) {{ if (tiling[1]) {{ return; }} }} {PAD}", ["warning"]),
        ("", f"for (;;) {{ if (tiling[0]) {{ continue; }} {PAD} }}", ["warning"]),
        ("", f"for (;;) {{ if (tiling[0]) {{ break; }} }} {PAD}", ["error"]),
        ("", f"for (;;) {{ if (tiling[0]) {{ return; }} }} {PAD}", ["warning"]),
        ("", f"\n#ifndef PADDED\nreturn;\n#endif\n{PAD}", ["warning"]),
        (f"bool Pad() {{ {PAD} }}", "bool done = tiling[0] && Pad();", ["warning"]),
        (f"bool Pad() {{ {PAD} }}", "bool done = false && Pad();", []),
        (f"struct A {{ void Run() {{ {PAD} }} }};", "unseen.Run();", ["warning"]),
        ("", f"compat::{PAD}", ["warning"]),
    ],
)
def test_the_way_to_an_unsupported_call(lint, before, body, expected):
    files = {
        "op_host/k.cpp": definition('AICore().AddConfig("ascend310p")'),
        "op_kernel/k.cpp": f"{before}\n{ENTRY}(GM_ADDR workspace, GM_ADDR tiling) {{ {body} }}",
    }
    assert outcome(lint(files, "--select", "api-unsupported-chip")) == expected


def test_a_cmake_file_names_the_chip_of_an_unsupported_call(lint):
    files = {"CMakeLists.txt": "set(SOC_VERSION Ascend310P3)", "k.asc": f"{ENTRY}() {{ {PAD} }}"}
    assert outcome(lint(files, "--select", "api-unsupported-chip")) == ["error"]


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (f"{ENTRY}(GM_ADDR w, GM_ADDR t) {{}}", ["error"]),
        (f"{ENTRY}(TENSORS, GM_ADDR t) {{}}", ["skip"]),
        (f"{ENTRY}(ADDRESSES(x, w), GM_ADDR t) {{}}", ["skip"]),
        (f"{ENTRY}(GM_ADDR X, GM_ADDR W_S, GM_ADDR) {{}}", []),
        (f"{ENTRY}(GM_ADDR x) {{}}\n{ENTRY}(GM_ADDR x, GM_ADDR w, GM_ADDR t) {{}}", []),
        (f"#ifdef ALONE\n{ENTRY}(GM_ADDR x) {{}}\n#endif", ["warning"]),
        (
            f"{ENTRY}(GM_ADDR x,\n#ifdef DUMP\nGM_ADDR d,\n#endif\nGM_ADDR w, GM_ADDR t) {{}}",
            ["warning"],
        ),
        (f"{ENTRY}2(GM_ADDR x) {{}}", ["error"]),
        ('#include "other.h"\n#include "unseen.h"', ["warning"]),
    ],
)
def test_an_entry(lint, kernel, expected):
    files = {"op_host/k.cpp": definition('Input("x")'), "op_kernel/k.cpp": kernel}
    files["op_kernel/other.h"] = f"{ENTRY}2(GM_ADDR x) {{}}"
    assert outcome(lint(files, "--select", "op-kernel-signature")) == expected


OVERLOADS = """
void Get(const gert::RuntimeAttrs *attrs, int i, float &out) { out = *attrs->GetFloat(i); }
void Get(const gert::RuntimeAttrs *attrs, int i, int64_t &out) { out = *attrs->GetInt(i); }
"""
BRANCHES = """
template <typename T> T Get(const gert::RuntimeAttrs *attrs, int i) {
    if constexpr (std::is_same<T, float>::value) { return *attrs->GetFloat(i); }
    else { return *attrs->GetInt(i); }
}
"""
HELPER = f"float Helper(gert::TilingContext *context) {{ return {READ}; }}"
BUILD = "auto held = gert::OpTilingContextBuilder().AppendAttr(1.0f).Build();"


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("", f"Use({READ});", ["error"]),
        ("", f"bool b = IsOld(context) || {READ} > 0;", ["warning"]),
        ("", f"auto later = [&]() {{ return {READ}; }};", ["warning"]),
        ("constexpr bool OLD = false;", f"if (OLD) {{ float f = {READ}; }}", []),
        (HELPER, "Helper(context);", ["error"]),
        (HELPER, "", ["warning"]),
        (HELPER, f"{BUILD} Helper(held.GetContext());", ["skip"]),
        (HELPER, f"Helper(context); {BUILD} Borrowed(held.GetContext());", ["error"]),
        (OVERLOADS, "int64_t axis; Get(context->GetAttrs(), 0, axis);", ["skip"]),
        (OVERLOADS, "float axis; Get(context->GetAttrs(), 0, axis); Use(axis);", ["error", "skip"]),
        (OVERLOADS, "Get(context->GetAttrs(), 0, unseen.axis);", ["skip"]),
        (BRANCHES, "Get<int64_t>(context->GetAttrs(), 0);", ["skip"]),
        (BRANCHES, "Get<float>(context->GetAttrs(), 0);", ["warning", "skip"]),
    ],
)
def test_the_way_to_an_attribute(lint, before, body, expected):
    tiling = f"ge::graphStatus Tiling(gert::TilingContext *context) {{ {body} }}"
    added = definition('Attr("axis").Int()', "AICore().SetTiling(Tiling)")
    files = {"op_host/k.cpp": f"{before}\n{tiling}\n{added}"}
    assert outcome(lint(files, "--select", "op-attr-type")) == expected


@pytest.mark.parametrize(
    ("context", "type", "expected"),
    [
        ("InferShapeContext", "Float", []),
        ("InferShapeContext", "Int", ["warning"]),
        ("TilingContext", "Float", ["warning"]),
    ],
)
def test_inference_follows_the_prototype(lint, context, type, expected):
    function = f"ge::graphStatus Run(gert::{context} *context) {{ float f = {READ}; }}\n"
    files = {
        "op_host/k.cpp": function + definition('Attr("axis").Int()'),
        "op_graph/k.h": f"REG_OP(Other).ATTR(a, Bool, 0)\nREG_OP(K).ATTR(axis, {type}, 0)",
    }
    assert outcome(lint(files, "--select", "op-attr-type", "op_host")) == expected


def test_attributes_in_several_methods_have_no_known_order(lint):
    members = 'void AddLast() { this->Attr("axis").Int(); }'
    added = definition('Attr("scale").Float()', "AddLast()", members=members)
    files = {"op_host/k.cpp": f"{HELPER}\n{added}"}
    assert outcome(lint(files, "--select", "op-attr-type")) == ["skip"]


def preset(chips):
    return {"CMakePresets.json": f'{{"ASCEND_COMPUTE_UNIT": {{"value": "{chips}"}}}}'}


PADDING = f"{ENTRY}(GM_ADDR workspace, GM_ADDR tiling) {{ {PAD} }}"
FOR_310P = 'AICore().AddConfig("ascend310p")'


@pytest.mark.parametrize(
    ("host", "chips", "expected"),
    [
        (definition(FOR_310P), "ascend310p;ascend910b", ["error"]),
        (definition(FOR_310P), "ascend910b", ["warning"]),
        ("DEFINE_OP(K);", "ascend310p", ["error"]),
        ("DEFINE_OP(K);", "ascend310p;ascend910b", ["skip"]),
        (definition("AddChips()"), "ascend310p;ascend910b", ["skip"]),
    ],
)
def test_a_kernel_is_built_for_the_chips_that_both_name(lint, host, chips, expected):
    files = {"op_host/k.cpp": host, "op_kernel/k.cpp": PADDING} | preset(chips)
    assert outcome(lint(files, "--select", "api-unsupported-chip")) == expected


def test_cmake_builds_no_header_that_nothing_includes(lint):
    files = {"inc/pad.h": f"__aicore__ void Pad() {{ {PAD} }}"} | preset("ascend310p")
    assert outcome(lint(files, "--select", "api-unsupported-chip")) == []


@pytest.mark.parametrize(("test", "expected"), [("mode == 1", "skip"), ("IsOld()", "warning")])
def test_a_caller_may_choose_the_right_read(lint, test, expected):
    right = "*context->GetAttrs()->GetInt(0)"
    body = f"if ({test}) {{ Use({READ}); }} else {{ Use({right}); }}"
    helper = f"void Read(gert::TilingContext *context, uint8_t mode) {{ {body} }}\n"
    files = {"op_host/k.cpp": helper + definition('Attr("axis").Int()')}
    assert outcome(lint(files, "--select", "op-attr-type")) == [expected]


FOR_910B = 'AICore().AddConfig("ascend910b")'
STALE = definition('Input("old")', FOR_310P)


def tiling_file(getter):
    function = f"int Tiling(gert::TilingContext *c) {{ Use(*c->GetAttrs()->{getter}(0)); }}"
    return f"{function}\nIMPL_OP_OPTILING(K).Tiling(Tiling);"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"op_host/k.cpp": STALE}, ["error", "error"]),
        ({"op_host/k.cpp": f"#if 0\n{STALE}#endif\n{definition(FOR_910B)}"}, []),
        ({"op_host/k.cpp": definition(f"{FOR_910B};\n#if 0\n{FOR_310P};\n#endif\nthis->A()")}, []),
        ({"op_host/old/k.cpp": STALE}, ["skip", "skip"]),
        ({"op_host/k copy.cpp": STALE}, ["skip", "skip"]),
        ({"op_host/k.cpp": STALE, "op_host/new/k.cpp": definition(FOR_910B)}, ["warning"] * 2),
        ({"op_kernel/old/k.cpp": f"{ENTRY}(GM_ADDR x) {{}}"}, []),
        ({"op_host/t.cpp": tiling_file("GetInt")}, ["error"]),
        (
            {"op_host/t.cpp": tiling_file("GetFloat"), "op_host/old/t.cpp": tiling_file("GetInt")},
            ["skip"],
        ),
    ],
)
def test_old_versions_beside_an_operator(lint, files, expected):
    own = {"op_host/k.cpp": definition('Attr("a").Float()', FOR_910B), "op_kernel/k.cpp": PADDING}
    assert outcome(lint(own | files, "--select", "op-,api-unsupported-chip")) == expected


@pytest.mark.parametrize(
    ("type", "use", "expected"),
    [
        ("Float", "Use(*reinterpret_cast<const float *>(attrs->GetAttrPointer<uint8_t>(0)));", []),
        ("Float", "memcpy(&f, attrs->GetAttrPointer<char>(0), 4);", []),
        ("Float", "strcpy(text, attrs->GetAttrPointer<char>(0));", ["error"]),
        ("ListInt", "Use(attrs->GetListFloat(0)->GetSize());", []),
        ("ListInt", "Use(attrs->GetListFloat(0)->GetData());", ["error"]),
    ],
)
def test_a_type_that_plays_no_part(lint, type, use, expected):
    function = f"void Read(const gert::RuntimeAttrs *attrs) {{ {use} }}\n"
    files = {"op_host/k.cpp": function + definition(f'Attr("a").{type}()')}
    assert outcome(lint(files, "--select", "op-attr-type")) == expected
