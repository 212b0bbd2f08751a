"""A run that rests on a guess, or on assumed values, gives no verdict. `@` marks the suspect."""

# ruff: noqa: E501

import pytest

from ascendlint.finding import Verdict
from ascendlint.model.kernel import replay_call, replay_event, replay_leak
from ascendlint.project import Project
from ascendlint.project.options import BuildOptions
from ascendlint.source import Place

CONFIRMED, INCONCLUSIVE, REFUTED = Verdict.CONFIRMED, Verdict.INCONCLUSIVE, Verdict.REFUTED
SET, WAIT = "SetFlag<HardEvent::V_S>(0);", "WaitFlag<HardEvent::V_S>(0);"
QUEUE = "TPipe pipe; TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 2, 32);"
TRIPS = QUEUE + "for (uint32_t i = 0; i < t.rows; ++i) { auto x = @q.AllocTensor<half>(); %s }"
DONE = """
template <class Q> void Done(Q& q, GlobalTensor<half>& x) {}
template <class Q> void Done(Q& q, LocalTensor<half>& x) { q.FreeTensor(x); }
template <class Q> void Drop(Q& q, LocalTensor<half>& x, int) {}
template <class Q> void Drop(Q& q, LocalTensor<half>& x, float) { q.FreeTensor(x); }
"""
HOST = """
static ge::graphStatus Plan(gert::TilingContext* context) { return Fill(context); }
IMPL_OP_OPTILING(Op).Tiling(Plan);
"""


@pytest.fixture
def replay(tmp_path):
    def run(scenario, body, before="", host=False, header=""):
        entry = f"{header} __global__ __aicore__ void op(GM_ADDR tiling)"
        source = f"{before}\n{entry} {{ GET_TILING_DATA(t, tiling);\n{body} }}\n"
        files = {"op_kernel/op.cpp": source.replace("@", "")} | (
            {"op_host/op.cpp": HOST} if host else {}
        )
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        paths = [str(tmp_path / name) for name in files]
        lines = source.partition("@")[0].split("\n")
        line, column = len(lines), len(lines[-1]) + 1
        operator = Project(str(tmp_path), paths, BuildOptions()).operator(str(tmp_path))
        return scenario(operator, Place(paths[0], line, column, line, column + 1))

    return run


@pytest.mark.parametrize(
    ("scenario", "body", "before", "reason"),
    [
        (replay_event, f"Prime(); @{WAIT}", "", "`Prime`"),
        (replay_event, f"int id = Prime(); @{WAIT}", '#include "gone.h"', "`Prime`"),
        (replay_event, f"if (Ready()) Stage(); @{WAIT}", "void Stage() { Prime(); }", "`Ready`"),
        (replay_event, f"PRIME_ALL; @{WAIT}", "", "`PRIME_ALL`"),
        (replay_event, f"Primer primer; @{WAIT}", "", "`Primer`"),
        (replay_event, f"Primer primer; @{WAIT}", "struct Primer { Primer(); };", "`Primer`"),
        (replay_event, f"Op op; op.Prime(); @{WAIT}", "struct Op : Base {};", "`Base`"),
        (replay_event, f"Prime(1.5f); @{WAIT}", "void Prime(float); void Prime(int) {}", "`Prime`"),
        (replay_event, f"if (DEPTH == 2) {SET} @{WAIT}", "", "assumed"),
        (replay_event, f"if (Config::TRACES) @{WAIT}", "", "assumed"),
        (replay_event, f"if (traces) @{WAIT}", "", "assumed"),
        (replay_event, f"if ASCEND_IS_AIV {{ {SET} }} @{WAIT}", "", "assumed"),
        (replay_event, f"@{SET} if (GetBlockIdx() == 1 && GetBlockNum() == 1) return; {WAIT}", "", "index"),
        (replay_leak, TRIPS % "RELEASE_ALL();", "", "`RELEASE_ALL`"),
        (replay_leak, TRIPS % "Drop(q, x, 1.5f);", DONE, "which `Drop`"),
        (replay_call, "Matmul<A, B, C> mm; Find()->SetWorkspace(w); @mm.Iterate<false>();", "", "which object"),
        (
            replay_call,
            "Matmul<A, B, C> mm; bool set = true; Decide(set); if (set) mm.SetWorkspace(w); @mm.Iterate<false>();",
            "",
            "`Decide`",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)  # fmt: skip
def test_a_guess_gives_no_verdict(scenario, body, before, reason, replay):
    seen = replay(scenario, body, before)
    assert (seen.verdict, reason in seen.summary) == (INCONCLUSIVE, True), seen.summary


@pytest.mark.parametrize(
    ("scenario", "body", "before", "verdict"),
    [
        (replay_event, f"Abs(y, x, 8); AscendC::Novel(); @{WAIT}", '#include "gone.h"', CONFIRMED),
        (replay_event, f"@{WAIT} Prime();", "", CONFIRMED),
        (replay_event, f"Op op; @{WAIT}", "struct Op { Op() {} ~Op() {} };", CONFIRMED),
        (replay_event, f"Pad(1); @{WAIT}", "int Pad(int) { return 0; } int Pad(long) { return 0; }", CONFIRMED),
        (replay_leak, TRIPS % "GlobalTensor<half> out; Done(q, out);", DONE, CONFIRMED),
        (replay_leak, TRIPS % "Done(q, x);", DONE, REFUTED),
        (replay_leak, TRIPS % "auto done = [&] { q.FreeTensor(x); }; done();", "", REFUTED),
    ],
    ids=lambda _: "",
)  # fmt: skip
def test_what_cannot_matter_is_no_guess(scenario, body, before, verdict, replay):
    seen = replay(scenario, body, before)
    assert seen.verdict is verdict, seen.summary


@pytest.mark.parametrize(
    ("scenario", "body", "verdict"),
    [
        (replay_event, f"@{SET} if (GetBlockIdx() >= t.cores) return; {WAIT}", INCONCLUSIVE),
        (replay_event, f"if (t.rows) {SET} if (t.tiles) @{WAIT}", INCONCLUSIVE),
        (replay_event, f"for (int i = 0; i < t.rows; ++i) {{ {SET} break; }} @{WAIT}", INCONCLUSIVE),
        (replay_event, f"if (t.rows == 0) return; if (t.tail) @{WAIT}", CONFIRMED),
        (replay_event, f"if (t.tail) {{ {SET} {WAIT} }} @{WAIT}", CONFIRMED),
        (replay_leak, TRIPS % "", CONFIRMED),
        (replay_leak, TRIPS % "if (t.frees) q.FreeTensor(x);", INCONCLUSIVE),
    ],
    ids=lambda _: "",
)  # fmt: skip
def test_a_host_may_rule_out_the_values_that_a_fault_needs(scenario, body, verdict, replay):
    assert replay(scenario, body).verdict is CONFIRMED
    seen = replay(scenario, body, host=True)
    assert seen.verdict is verdict, seen.summary
    assert seen.inputs or verdict is CONFIRMED


def test_a_build_may_rule_out_a_pair_of_template_arguments(replay):
    header = "template <bool SETS, bool WAITS>"
    both = replay(replay_event, f"if (SETS) {SET} if (WAITS) @{WAIT}", header=header)
    assert both.verdict is INCONCLUSIVE
    assert replay(replay_event, f"if (WAITS) @{WAIT}", header=header).verdict is CONFIRMED


def test_an_unseen_caller_may_run_another_method(replay):
    before = """struct Op {
        Matmul<A, B, C> mm;
        void Prepare() { mm.SetWorkspace(w); }
        void Run() { @mm.Iterate<false>(); }
    };"""
    assert "`Prepare`" in replay(replay_call, "", before).summary
