"""`tiling-field-unset` on kernels that are launched directly."""

import pytest

PLAN = "struct Plan { uint32_t rows; uint32_t extra; };\n"
COPY = """
__aicore__ inline void CopyPlan(Plan *to, GM_ADDR from) {
    uint32_t *words = reinterpret_cast<uint32_t *>(to);
    for (int i = 0; i < 2; i++) { words[i] = ((__gm__ uint32_t *)from)[i]; }
}
"""
BY_VALUE = "__global__ __aicore__ void scale(GM_ADDR x, Plan p) { Run(x, p.rows, p.extra); }\n"
BY_ADDRESS = "__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR plan) { %s }\n"
CAST = BY_ADDRESS % "auto *p = reinterpret_cast<__gm__ Plan *>(plan); Run(x, p->rows, p->extra);"
COPIED = COPY + BY_ADDRESS % "Plan p; CopyPlan(&p, plan); Run(x, p.rows, p.extra);"
TYPED = "__global__ __aicore__ void scale(GM_ADDR x, __gm__ Plan *p) { Run(x, p->extra); }\n"

LAUNCH = "scale<<<8, nullptr, stream>>>(x, t);"
UPLOAD = (
    "aclrtMemcpy(on, 8, %s, 8, ACL_MEMCPY_HOST_TO_DEVICE); scale<<<8, nullptr, stream>>>(x, on);"
)
BYTES = "uint8_t *bytes; aclrtMallocHost((void **)&bytes, 8); %s auto *t = (Plan *)bytes;"


@pytest.fixture
def unset(lint):
    def unset(files):
        report = lint(files, "--select", "tiling-field-unset")
        return [finding["message"].split("`")[1] for finding in report["findings"]]

    return unset


def program(kernel, body, head=""):
    return {"scale.asc": f"{PLAN}{kernel}{head}\nint main() {{ {body} }}\n"}


@pytest.mark.parametrize(
    ("kernel", "body"),
    [
        (BY_VALUE, f"Plan t; t.rows = 1; {LAUNCH}"),
        (BY_VALUE, f"Plan t = {{1}}; {LAUNCH}"),
        (BY_VALUE, "Plan t{}; t.rows = 1; ACLRT_LAUNCH_KERNEL(scale)(8, stream, x, &t);"),
        (BY_VALUE, "Plan t; t.rows = 1; aclrtlaunch_scale(8, stream, x, &t);"),
        (CAST, "Plan t; t.rows = 1;" + UPLOAD % "&t"),
        (TYPED, "Plan t; t.rows = 1;" + UPLOAD % "(void *)&t"),
        (COPIED, "Plan *t; aclrtMallocHost((void **)&t, 8); t->rows = 1;" + UPLOAD % "t"),
        (COPIED, "auto *t = (Plan *)malloc(8); t->rows = 1;" + UPLOAD % "t"),
        (COPIED, BYTES % "" + "t->rows = 1;" + UPLOAD % "bytes"),
    ],
)
def test_a_field_that_main_forgets(unset, kernel, body):
    assert unset(program(kernel, body)) == ["extra"]


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", f"Plan t; t.rows = 1; t.extra = 2; {LAUNCH}"),
        ("", f"Plan t = {{1, 2}}; {LAUNCH}"),
        ("", f"Plan t{{.rows = 1, .extra = 2}}; {LAUNCH}"),
        ("", "Plan t; t.rows = 1; scale<<<8, nullptr, stream>>>(x, {1, 2});"),
        ("", f"Plan t; fread(&t, 8, 1, file); t.rows = 1; {LAUNCH}"),
        ("", f"Plan t; in.read(reinterpret_cast<char *>(&t), 8); t.rows = 1; {LAUNCH}"),
        ("", f"Plan t; Generate(t); t.rows = 1; {LAUNCH}"),
        ("", f"Plan t = Generate(); t.rows = 1; {LAUNCH}"),
        ("Plan Generate();", f"Plan t = Generate(); t.rows = 1; {LAUNCH}"),
        ("Plan Generate() { return {1, 2}; }", f"auto t = Generate(); t.rows = 1; {LAUNCH}"),
        ("Plan t = {1, 2};", f"t.rows = 1; {LAUNCH}"),
        (f"void Launch(Plan t) {{ t.rows = 1; {LAUNCH} }}", ""),
        ("", f"Plan all[] = {{{{1, 2}}, {{3, 4}}}}; Plan t = all[0]; t.rows = 1; {LAUNCH}"),
        ("", f"std::vector<Plan> all = {{{{1, 2}}}}; Plan t = all[0]; t.rows = 1; {LAUNCH}"),
        (
            "",
            f"vector<Plan> all; all.push_back({{1, 2}}); auto t = all[0]; t.rows = 1; {LAUNCH}",
        ),
        (f"void Launch(Plan t) {{ t.rows = 1; {LAUNCH} }}", "Launch({1, 2});"),
        ("", BYTES % 'ReadFile("plan.bin", bytes);' + "t->rows = 1;" + UPLOAD % "bytes"),
    ],
)
def test_a_struct_that_is_filled_another_way(unset, head, body):
    assert unset(program(BY_VALUE, body, head)) == []


def test_a_default_is_applied_and_the_kernel_may_set_a_field(unset):
    [text] = program(BY_VALUE, f"Plan t; t.rows = 1; {LAUNCH}").values()
    assert unset({"scale.asc": text.replace("extra; }", "extra = 4; }")}) == []
    assert unset({"scale.asc": text.replace("{ Run(", "{ p.extra = GetBlockIdx(); Run(")}) == []


@pytest.mark.parametrize(
    ("kernel", "host"), [("kernel", "python"), ("kernel", "host"), ("op_kernel", "op_host")]
)
def test_a_pytorch_wrapper_in_another_folder(unset, kernel, host):
    wrapper = """
        #include "plan.h"
        at::Tensor Scale(const at::Tensor &x) {
            Plan t;
            t.rows = x.size(0);
            auto on = at::from_blob(&t, {8}, at::kByte).to(x.device());
            EXEC_KERNEL_CMD(scale, 8, x, on);
            return x;
        }
    """
    files = {f"{kernel}/plan.h": PLAN, f"{kernel}/scale.cpp": '#include "plan.h"\n' + CAST}
    assert unset(files | {f"{host}/bind.cpp": wrapper}) == ["extra"]
