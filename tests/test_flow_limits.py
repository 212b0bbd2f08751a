"""Flow on code that is larger than its limits might allow for."""

import pytest

from ascendlint.flow import predicates, states
from ascendlint.project import scope

KERNEL = """\
__global__ __aicore__ void kernel(GM_ADDR ws, uint32_t n) {{
    Matmul<A, B, C> mm;
    {}
    mm.Iterate<false>();
    {}
}}
"""


def test_many_loops_of_other_code_do_not_crowd_out_a_repeated_guard(lint):
    other = "for (int i = 0; i < n; ++i) { for (int j = 0; j < i; ++j) { if (j == n) break; } }"
    before = f"if (n * n > 9) mm.SetWorkspace(ws, 64); {other * 200} if (n * n > 9)"
    report = lint(KERNEL.format(before, other * 200), "--no-confirm")
    assert (report["findings"], report["skipped"]) == ([], [])


def crowding(call):
    """More guards of a call than can be followed at once."""
    return " ".join(f"if (t->k{i} > 0) {{ {call} }}" for i in range(predicates.MAX_ATOMS))


def test_a_repeated_guard_still_clears_its_call_beside_a_real_fault(lint):
    kernel = f"""\
__global__ __aicore__ void kernel(Tiling *t, int n) {{
    if (n > 0) SetAtomicAdd<float>();
    if (n > 0) SetAtomicNone();
    {crowding("SetAtomicNone();")}
    if (t->last) SetAtomicMax<float>();
}}
"""
    report = lint(kernel, "--no-confirm", "--select", "atomic")
    assert ([each["line"] for each in report["findings"]], report["skipped"]) == ([5], [])


def test_a_reset_whose_guard_was_crowded_out_is_listed_not_blamed(lint):
    kernel = f"""\
__aicore__ void Begin(bool adds) {{ if (adds) SetAtomicAdd<float>(); }}
__aicore__ void End(bool adds) {{ if (adds) SetAtomicNone(); }}
__global__ __aicore__ void kernel(Tiling *t, bool adds) {{
    Begin(adds);
    End(adds);
    {crowding("SetAtomicNone();")}
}}
"""
    report = lint(kernel, "--no-confirm", "--select", "atomic")
    assert (report["findings"], [each["line"] for each in report["skipped"]]) == ([], [1])


def test_code_nested_past_the_limit_is_listed_not_passed_over(lint):
    report = lint(KERNEL.format("n = " + "(" * 5000 + "1" + ")" * 5000 + ";", ""))
    assert [skip["reason"] for skip in report["skipped"]] == [
        "`kernel` is not analysed: it nests deeper than the limit of 256 levels"
    ]


def test_instantiations_that_are_left_out_are_listed(lint):
    padding = "n += 1; " * 2000
    kernel = f"""\
template <int KEY> struct Kernel {{
    Matmul<A, B, C> mm;
    void Process(int n) {{ {padding} mm.template IterateAll<false>(c); mm.WaitIterateAll(); }}
}};
__global__ __aicore__ void kernel(int n) {{
    {" ".join(f"if (n == {key}) {{ Kernel<{key}> op; op.Process(n); }}" for key in range(20))}
}}
"""
    report = lint(kernel, "--no-confirm", "--select", "matmul-wait")
    assert [finding["severity"] for finding in report["findings"]] == ["error"]
    assert [skip["reason"] for skip in report["skipped"]] == [
        "`Kernel` has too many instantiations: only the first are followed"
    ]


FLAG = """\
struct Stage { using Id = int; Id id; void Run() { WaitFlag<HardEvent::V_S>(0); } };
__global__ __aicore__ void kernel() { Stage stage; stage.Run(); }
"""


@pytest.mark.parametrize(
    ("module", "limit", "reason"),
    [(scope, "MAX_UNIT_LOOKUPS", "lookups"), (states, "MAX_WORK", "steps to follow")],
)
def test_work_past_its_budget_is_listed(lint, monkeypatch, module, limit, reason):
    assert lint(FLAG, "--select", "event-unpaired")["findings"]
    monkeypatch.setattr(module, limit, 1)
    report = lint(FLAG, "--select", "event-unpaired", "--no-cache")
    assert not report["findings"]
    assert report["skipped"] and all(reason in skip["reason"] for skip in report["skipped"])
