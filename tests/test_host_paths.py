"""How sure a host path is: the `OpDef`'s types and chips, error logs, and what is not resolved.

The kernel builds key 1. Each host sets key 2 under some condition.
"""

import pytest

from ascendlint import engine
from ascendlint.keys.host_keys import settable_keys
from ascendlint.project.chips import chip_named
from ascendlint.settings import Flags

ERROR, WARNING, SKIPPED, SILENT = ["error"], ["warning"], ["skipped"], []

DEFINITION = """
class Mix : public OpDef {
public:
    explicit Mix(const char *name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        this->Input("at").ParamType(REQUIRED).DataType({ge::DT_INT64, ge::DT_INT32});
        this->Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_BF16});
        this->AICore().AddConfig("ascend910_93");
        OpAICoreConfig small;
        small.Input("x").ParamType(REQUIRED).DataType({ge::DT_INT8, ge::DT_INT8});
        this->AICore().AddConfig("ascend310p", small);
    }
};
OP_ADD(Mix);
"""
PRELUDE = """
constexpr bool TRACING = false;
constexpr ge::DataType WIDE = ge::DT_DOUBLE;
const std::set<ge::DataType> FLOATS = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
const std::vector<ge::DataType> UNSIGNED = {ge::DT_UINT8, ge::DT_UINT16};
const std::map<ge::DataType, int> WIDTHS = {
    {ge::DT_FLOAT, 4}, {ge::DT_FLOAT16, 2}, {ge::DT_INT8, 1}};
bool Is(ge::DataType one, ge::DataType other) { return one == other; }
int Width(ge::DataType type) { switch (type) { case ge::DT_DOUBLE: return 8; default: return 4; } }
void Fetch(gert::TilingContext *c, ge::DataType &out) { out = c->GetInputDesc(0)->GetDataType(); }
int64_t Blocks(int64_t count, int64_t each) { return each == 0 ? 0 : (count + each - 1) / each; }
"""
LOCALS = """
    auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
    auto type = context->GetInputDesc(0)->GetDataType();
    const gert::Shape &shape = context->GetInputShape(0)->GetStorageShape();
    int64_t n = shape.GetShapeSize();
    std::string soc;
    context->GetPlatformInfo()->GetPlatformResWithLock("version", "Short_SoC_version", soc);
"""
KERNEL = "__global__ __aicore__ void mix(GM_ADDR x)\n{\n if (TILING_KEY_IS(1)) { Run(x); }%s\n}\n"
TEMPLATE_KEYS = """
ASCENDC_TPL_ARGS_DECL(Mix, ASCENDC_TPL_UINT_DECL(WAY, 2, ASCENDC_TPL_UI_LIST, 5, 6, 7),
                      ASCENDC_TPL_BOOL_DECL(FAST, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(WAY, ASCENDC_TPL_UI_LIST, 5, 6),
                                     ASCENDC_TPL_BOOL_SEL(FAST, 1)));
"""
TEMPLATED = {
    "mix/op_kernel/keys.h": TEMPLATE_KEYS,
    "mix/op_kernel/mix.cpp": '#include "keys.h"\n'
    "template <int WAY, bool FAST> __global__ __aicore__ void mix(GM_ADDR x) {}\n",
}


def operator_with(body, before=""):
    body = body.replace("SET", "context->SetTilingKey").replace("; ", ";\n")
    return {
        "mix/op_host/mix_def.cpp": DEFINITION,
        "mix/op_host/mix.cpp": f"{PRELUDE}{before}\n"
        f"ge::graphStatus Plan(gert::TilingContext *context)\n{{{LOCALS}{body}\n"
        "return ge::GRAPH_SUCCESS;\n}\nIMPL_OP_OPTILING(Mix).Tiling(Plan);\n",
        "mix/op_kernel/mix.cpp": KERNEL % "",
    }


@pytest.fixture
def told(lint):
    def told(files, rules="tiling-key"):
        report = lint(files, "--select", rules)
        return [each["severity"] for each in report["findings"]] + SKIPPED * len(report["skipped"])

    return told


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("type == ge::DT_FLOAT16", ERROR),
        ("type == ge::DT_INT32", SILENT),  # only another input has it
        ("ge::DT_BF16 == type", SILENT),
        ("type == WIDE", SILENT),
        ("static_cast<int>(type) == 27", SILENT),
        ("context->GetOutputDesc(0)->GetDataType() == ge::DT_BF16", ERROR),
        ("type != ge::DT_FLOAT && type != ge::DT_FLOAT16 && type != ge::DT_INT8", SILENT),
        ("type != ge::DT_FLOAT && type != ge::DT_FLOAT16", ERROR),
        ("type == ge::DT_FLOAT && context->GetInputDesc(1)->GetDataType() == ge::DT_INT32", SILENT),
        ("type == context->GetInputDesc(1)->GetDataType()", SILENT),
        ("ge::GetSizeByDataType(type) == 8", SILENT),
        ("ge::GetSizeByDataType(type) > sizeof(float)", SILENT),
        ("32 / ge::GetSizeByDataType(type) == 16", ERROR),
        ("Is(type, ge::DT_DOUBLE)", SILENT),
        ("Is(type, ge::DT_FLOAT)", ERROR),
        ("Width(type) > 4", SILENT),
        ("Width(type) == 8", SILENT),
        ("WIDTHS.at(type) == 8", SILENT),
        ("WIDTHS.find(type) == WIDTHS.end()", SILENT),
        ("FLOATS.count(type) == 0", ERROR),
        ("std::find(UNSIGNED.begin(), UNSIGNED.end(), type) != UNSIGNED.end()", SILENT),
        ('soc == "Ascend910B"', SILENT),
        ('soc == "Ascend910_93"', ERROR),
        ('soc != "Ascend910_93" && soc != "Ascend310P"', SILENT),
        ('soc.find("Ascend950") != std::string::npos', SILENT),
        ('strcmp(soc.c_str(), "Ascend310B") == 0', SILENT),
        ('soc == "Ascend310P" && type == ge::DT_FLOAT', SILENT),
        ("platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND910B", ERROR),
        ("platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND950", SILENT),
        ("platform.GetCurNpuArch() == NpuArch::DAV_3510", SILENT),
        ("platform.GetCurNpuArch() != NpuArch::DAV_2201", ERROR),
        ("Info(context)->version == platform_ascendc::SocVersion::ASCEND910", SILENT),
        ("Ops::Base::IsRegbaseSocVersion(context)", SILENT),
        ("IsAscend950(context)", SKIPPED),
        ('std::string(aclrtGetSocName()) == "Ascend910B2"', SKIPPED),
        ("TRACING", SILENT),
        ("TRACING && n > 4", SILENT),
        ("context->GetInputShape(0) == nullptr", SILENT),
        ("context->GetOptionalInputShape(2) == nullptr", ERROR),
        ("n > 4096", ERROR),
        ("n % 8 != 0 && n > 64", ERROR),
        ("shape.GetDimNum() == 3 && shape.GetDim(2) == 7168", ERROR),
        ("Blocks(n, 32) > platform.GetCoreNumAiv()", ERROR),
        ("*context->GetAttrs()->GetAttrPointer<int64_t>(0) == 12", ERROR),
        ("*context->GetAttrs()->GetBool(1)", ERROR),
        ('strcmp(context->GetAttrs()->GetStr(2), "mean") == 0', ERROR),
        ("n % 8 == 0 && n % 4 != 0", SKIPPED),
        ("std::min(n, 8L) > 16", SKIPPED),
        ("IsLarge(context)", WARNING),
        ("Limit() < n", WARNING),
    ],
)
def test_a_condition(told, test, expected):
    assert told(operator_with(f"if ({test}) {{ SET(2); }} else {{ SET(1); }}")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("switch (type) { case ge::DT_BF16: SET(2); break; default: SET(1); }", SILENT),
        ("switch (type) { case ge::DT_INT8: SET(2); break; default: SET(1); }", ERROR),
        ("ge::DataType t; Fetch(context, t); SET(t == ge::DT_BF16 ? 2 : 1);", SILENT),
        ("uint32_t w = 0; ge::TypeUtils::GetDataTypeLength(type, w); SET(w == 8 ? 2 : 1);", SILENT),
        ("bool wide = type == ge::DT_DOUBLE; SET(wide ? 2 : 1);", SILENT),
        ("std::map<int, int> k = {{ge::DT_FLOAT, 1}, {ge::DT_BF16, 2}}; SET(k[type]);", SILENT),
        ("std::map<int, int> k = {{ge::DT_FLOAT, 1}, {ge::DT_INT8, 2}}; SET(k.at(type));", ERROR),
        ("auto on = context->GetAttrs()->GetBool(0); bool is = *on; SET(is ? 1 : 2);", ERROR),
        ("int w = 2; if (type == ge::DT_DOUBLE) { w = 8; } SET(w > 4 ? 2 : 1);", SILENT),
        ("auto is = [&]() { return type == ge::DT_BF16; }; SET(is() ? 2 : 1);", SKIPPED),
        ("int key = 2; int *to = &key; *to = 1; SET(key);", SKIPPED),
        ("auto is = [&]() { return n > 4; }; SET(is() ? 2 : 1);", WARNING),
        ("const int keys[] = {1, 2}; int row = 0; SET(keys[row]);", SILENT),
        (
            'if (type == ge::DT_INT8) { return GRAPH_FAILED; } SET(soc == "Ascend310P" ? 2 : 1);',
            SILENT,
        ),
        ("int m = 1; for (int i : {0, 1}) { m *= shape.GetDim(i); } SET(m > 9 ? 2 : 1);", ERROR),
        ("if (!Supported(context)) { return ge::GRAPH_FAILED; } SET(n > 4 ? 2 : 1);", WARNING),
        ("if (!Supported(context)) { return ge::GRAPH_FAILED; } SET(2);", ERROR),
        ("REQUIRE_SMALL(n); SET(n > 4 ? 2 : 1);", WARNING),
        ("OP_CHECK_NULL_WITH_CONTEXT(context, context->GetAttrs()); SET(n > 4 ? 2 : 1);", ERROR),
        ("SET(2); Finish(context);", WARNING),
        ("SET(2); auto mend = [&]() { SET(1); }; mend();", WARNING),
        ("int key = 2; auto mend = [&]() { key = 1; }; mend(); SET(key);", SKIPPED),
        ("SET(Elsewhere(n));", SKIPPED),
        ("if (n < 9) { SET(Elsewhere(n)); } else { SET(n); }", SKIPPED),
        ("return CommonTiling(context);", SKIPPED),
        ("if (n > 4) { return CommonTiling(context); } SET(1);", SKIPPED),
        ('if (n > 4) { SET(2); throw std::runtime_error("large"); } SET(1);', SILENT),
        ('int key = 1; if (n > 4) { std::cerr << "large"; key = 2; } SET(key);', SILENT),
        ('int key = 1; if (n > 4) { printf("unsupported"); key = 2; } SET(key);', SILENT),
        ('int key = 1; if (n > 4) { printf("large"); key = 2; } SET(key);', ERROR),
        ('OP_LOGE("Mix", "start"); SET(n > 4 ? 2 : 1);', ERROR),
    ],
)
def test_a_tiling_function(told, body, expected):
    assert told(operator_with(body)) == expected


@pytest.mark.parametrize(
    "macros",
    [
        "",
        "#define OP_LOGE(who, text) printf(text)",
        "#define OP_LOGE(...)",
        "#define OP_LOGE(who, text) do { if (Level() > 2) { Write(text); } } while (0)",
        "#define OP_LOGE(who, text) Write(text)\n"
        "#define OP_CHECK_IF(bad, log, leave) do { if (bad) { log; leave; } } while (0)",
    ],
)
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('if (n < 9) { return 1; } OP_LOGE("Mix", "large"); return 2;', SILENT),
        ('if (n > 9) { OP_LOGE("Mix", "large"); return 2; } return 1;', SILENT),
        ('OP_CHECK_IF(n > 9, OP_LOGE("Mix", "large"), return 2); return 1;', SILENT),
        ('OP_CHECK_IF(n > 9, OP_LOGE("Mix", "large"), return 1); return n ? 1 : 2;', ERROR),
        ('switch (n) { case 1: return 1; default: { OP_LOGE("Mix", "n"); return 2; } }', SILENT),
        ('if (!n) { return 1; } for (int i : {1}) { OP_LOGE("Mix", "i"); } return 2;', ERROR),
        ('if (n > 9) { if (n > 99) { OP_LOGE("Mix", "large"); } return 2; } return 1;', ERROR),
    ],
)
def test_a_logged_error(told, macros, body, expected):
    helper = f"{macros}\nuint64_t Choose(int64_t n) {{ {body} }}"
    assert told(operator_with("SET(Choose(n));", helper)) == expected


AXIS = "struct Axis { int mode; void Choose(int value) { mode = value; } };"
TILER = """
class Tiler {
public:
    void Read(gert::TilingContext *c) { type_ = c->GetInputDesc(0)->GetDataType(); }
    uint64_t Key() { return ge::GetSizeByDataType(type_) == %d ? 2 : 1; }
    ge::DataType type_ = ge::DT_UNDEFINED;
};"""


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        (AXIS, "Axis a; Axis b; a.Choose(1); b.Choose(2); SET(a.mode);", SKIPPED),
        (AXIS, "Axis a; Axis b; a.Choose(1); b.Choose(2); SET(b.mode);", ERROR),
        (AXIS, "Axis a[2]; a[0].Choose(1); a[1].Choose(2); SET(a[0].mode);", SKIPPED),
        (AXIS + " Axis a; Axis b;", "a.Choose(1); b.Choose(2); SET(a.mode);", SKIPPED),
        (AXIS + " void Fill(Axis &to) { to.mode = 2; }", "Axis a; Fill(a); SET(a.mode);", ERROR),
        (AXIS, "Axis a; a.mode = 2; Axis b = a; SET(b.mode);", WARNING),
        (AXIS, "Axis a; a.mode = 2; Adjust(a); SET(a.mode);", WARNING),
        (AXIS + " Axis Pick() { return {2}; }", "auto a = Pick(); SET(a.mode);", SKIPPED),
        (
            "struct Info { bool old; }; struct Seen { bool old; };\n"
            "bool IsOld(gert::TilingContext *c) { return false; }\n"
            "bool IsOld(gert::TilingParseContext *c) { return Of(c).GetCurNpuArch() < 2000; }\n"
            "void Parse(gert::TilingParseContext *c) { Of(c)->old = IsOld(c); }",
            "Seen seen; seen.old = Of(context)->old; SET(seen.old ? 2 : 1);",
            SILENT,
        ),
        ("static bool fast = false;", "SET(fast ? 2 : 1);", SILENT),
        ("static bool fast = false;", "Read(fast); SET(fast ? 2 : 1);", WARNING),
        ("template <bool B> int Key() { return B ? 2 : 1; }", "SET(Key<false>());", SKIPPED),
        (TILER % 8, "Tiler t; t.Read(context); SET(t.Key());", SILENT),
        (TILER % 2, "Tiler t; t.Read(context); SET(t.Key());", ERROR),
        (
            "void Put(gert::TilingContext *c, int) { c->SetTilingKey(1); }\n"
            "void Put(gert::TilingContext *c, float) { c->SetTilingKey(2); }",
            "Put(context, 1);",
            SKIPPED,
        ),
    ],
)
def test_objects_and_helpers(told, before, body, expected):
    assert told(operator_with(body, before)) == expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [("n > 4 ? 2 : 1", ERROR), ("1", WARNING), ("IsLarge(n) ? 2 : 1", WARNING), ("n", WARNING)],
)
def test_a_dead_else_is_an_error_only_with_a_key_that_is_not_built(told, key, expected):
    files = operator_with(f"SET({key});") | {"mix/op_kernel/mix.cpp": KERNEL % " else { Other(); }"}
    assert told(files, "tiling-key-else") == expected


@pytest.mark.parametrize(("key", "expected"), [("n > 4 ? 2 : 1", ERROR), ("1", WARNING)])
@pytest.mark.parametrize(("rule", "test"), [("argument", "0x2"), ("duplicate", "1")])
def test_a_dead_branch_is_no_error_if_every_launch_has_a_kernel(told, rule, test, key, expected):
    kernel = KERNEL % f" else if (TILING_KEY_IS({test})) {{ Other(); }}"
    files = operator_with(f"SET({key});") | {"mix/op_kernel/mix.cpp": kernel}
    assert told(files, f"tiling-key-{rule}") == expected


@pytest.mark.parametrize(("folder", "expected"), [("arch22", ERROR), ("arch35", SILENT)])
def test_a_host_serves_only_its_own_chips(told, folder, expected):
    files = operator_with("SET(2);")
    files[f"mix/op_host/{folder}/mix.cpp"] = files.pop("mix/op_host/mix.cpp")
    assert told(files) == expected


@pytest.mark.parametrize(("chip", "expected"), [("Ascend310P", SILENT), ("Ascend910_93", ERROR)])
def test_a_key_is_held_against_its_own_chips_kernel(told, chip, expected):
    files = operator_with(f'SET(soc == "{chip}" ? 2 : 1);')
    files["mix/op_kernel/mix.cpp"] = (
        KERNEL % "\n#if __CCE_AICORE__ == 200\nTILING_KEY_IS(2);\n#endif"
    )
    assert told(files) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("SET(4);", SILENT),
        ("SET(n > 4 ? 4 : 5);", SILENT),
        ("SET(n > 4 ? 4 : 6);", ERROR),
        ("SET(7);", ERROR),
        ("SET(1);", ERROR),
        ("SET(12);", ERROR),
        ("SET(n);", SKIPPED),
        ("SET(GET_TPL_TILING_KEY(7, 1));", ERROR),
        ("SET(GET_TPL_TILING_KEY(TRACING ? 7 : 5, 1));", SILENT),
        ("SET(GET_TPL_TILING_KEY(type == ge::DT_BF16 ? 7 : 5, 1));", SILENT),
        ("SET(GET_TPL_TILING_KEY(type == ge::DT_INT8 ? 7 : 5, 1));", WARNING),
        ("SET(TRACING ? GET_TPL_TILING_KEY(7, 1) : GET_TPL_TILING_KEY(5, 1));", SILENT),
        ("SET(n > 4 ? GET_TPL_TILING_KEY(7, 1) : GET_TPL_TILING_KEY(5, 1));", ERROR),
        ("SET(IsLarge(n) ? GET_TPL_TILING_KEY(7, 1) : GET_TPL_TILING_KEY(5, 1));", WARNING),
        ("auto key = [&]() { return GET_TPL_TILING_KEY(7, 1); }; SET(key());", WARNING),
    ],
)
def test_template_keys(told, body, expected):
    assert told(operator_with(body, '#include "../op_kernel/keys.h"') | TEMPLATED) == expected


def test_a_kernel_that_is_launched_directly_only_borrows_the_key_header(told):
    launch = """
        #include "../mix/op_kernel/keys.h"
        template <typename T> __global__ __aicore__ void alone(GM_ADDR x) {}
        void Start(GM_ADDR x) { alone<float><<<1, nullptr, nullptr>>>(x); }"""
    assert told({"mix/op_kernel/keys.h": TEMPLATE_KEYS, "demo/start.cpp": launch}) == SILENT


@pytest.mark.parametrize(
    ("key", "chip", "keys"),
    [
        ("ge::GetSizeByDataType(type)", "ascend910b", {2, 4}),
        ("ge::GetSizeByDataType(type)", "ascend310p", {1}),
        ("IsLarge(n) ? 2 : 1", "ascend310p", {1, 2}),
        ("n", "ascend310p", None),
    ],
)
def test_the_keys_that_may_be_set_on_a_chip(write, tmp_path, key, chip, keys):
    write(operator_with(f"SET({key});"))
    [target] = engine.open_projects(["."], Flags())
    operator, kernel = target.project.operator(str(tmp_path / "mix")), "mix/op_kernel/mix.cpp"
    assert settable_keys(operator, str(tmp_path / kernel), [chip_named(chip)], {}) == keys
