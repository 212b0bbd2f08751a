"""A misread attribute is graded by what is passed for it, and by what becomes of it."""

import pytest

READ = "context->GetAttrs()->GetAttrPointer<double>(0)"
ATTRIBUTES = 'Attr("scale").Float(); this->Attr("axis").Int(); this->Attr("keep_dims").Bool();'


@pytest.fixture
def found(lint):
    def found(host, kernel="", others=()):
        files = {
            "op_host/k.cpp": f"""
                ge::graphStatus Tiling(gert::TilingContext *context) {{ {host} }}
                class K : public OpDef {{ K(const char *n) : OpDef(n) {{
                    this->{ATTRIBUTES} this->AICore().SetTiling(Tiling);
                }} }};
                OP_ADD(K);
            """,
            "op_kernel/k.cpp": f"""
                struct Op {{ void Init(float given) {{ this->held = given; }} float held; }};
                __global__ __aicore__ void k(GM_ADDR w, GM_ADDR t) {{
                    GET_TILING_DATA(data, t); Op op; {kernel}
                }}
            """,
        }
        (finding,) = lint(files | dict(others), "--select", "op-attr-type")["findings"]
        return finding

    return found


@pytest.mark.parametrize(
    ("host", "kernel", "expected"),
    [
        ("", "", "warning"),
        ("if (p == nullptr) { return 1; } std::cout << *p << std::endl;", "", "warning"),
        ('double v = *p; OP_LOGD(context, "%f", v);', "", "warning"),
        ("double v = *p; if (v) { return 1; }", "", "error"),
        ("Unseen(p);", "", "error"),
        ("tiling.set_s(*p);", "", "warning"),
        ("tiling.set_s(*p); context->SetBlockDim(tiling.get_s());", "", "error"),
        ("tiling.set_s(*p);", "op.Init(data.s);", "warning"),
        ("tiling.set_s(*p);", "op.Init(data.s); Muls(y, x, op.held, 8);", "error"),
        ("tiling.set_s(*p);", "Muls(y, x, data.s 8);", "warning"),
        ("tiling->s = static_cast<float>(*p);", "op.Init(data.s);", "warning"),
        ("tiling->s = static_cast<float>(*p);", "Muls(y, x, data.s, 8);", "error"),
    ],
)
def test_garbage_that_nothing_uses(found, host, kernel, expected):
    assert found(f"auto p = {READ}; {host}", kernel)["severity"] == expected


@pytest.mark.parametrize(
    ("type", "passed", "prototype", "expected", "agrees"),
    [
        ("double", "scale", "", "info", True),
        ("float", "static_cast<double>(scale)", "", "info", True),
        ("float", "0.5", "", "info", True),
        ("double", "scale", "REG_OP(K).ATTR(scale, Float, 0)", "warning", True),
        ("float", "scale", "", "warning", False),
        ("double", "static_cast<float>(scale)", "", "warning", False),
    ],
)
def test_what_a_launcher_passes(found, type, passed, prototype, expected, agrees):
    launcher = f"void Launch({type} scale) {{ ADD_TO_LAUNCHER_LIST(K, OP_ATTR({passed}, 1)); }}"
    finding = found(f"Use(*{READ});", others={"op_api/k.cpp": launcher, "op_graph/k.h": prototype})
    assert finding["severity"] == expected
    assert ("the launcher and the read together" in finding["help"]) == agrees


@pytest.mark.parametrize(
    ("host", "start"),
    [
        ("auto keepDims = context->GetAttrs()->GetBool(0);", "use index 2 if `keep_dims`"),
        ("auto p = context->GetAttrs()->GetInt(0);", "use index 1 if `axis`"),
        ("auto scale = context->GetAttrs()->GetInt(0);", "check the index"),
    ],
)
def test_the_help_names_the_attribute_that_fits(found, host, start):
    assert found(host)["help"].startswith(start)
