"""One cause gives one finding, even if two rules see it."""

from pathlib import Path

NOT_QUEUED = """
    extern "C" __global__ __aicore__ void copy(GM_ADDR x)
    {
        TPipe pipe;
        TQue<TPosition::VECIN, 1> queue;
        pipe.InitBuffer(queue, 1, 256);
        for (int i = 0; i < 4; i++) {
            LocalTensor<float> in = queue.AllocTensor<float>();
            LocalTensor<float> out = queue.DeQue<float>();
            queue.FreeTensor(out);
        }
    }
"""
ROW_REDUCE = Path(__file__).parents[1] / "examples/row_reduce"


def rules_of(report):
    return [finding["rule"] for finding in report["findings"]]


def test_a_missing_enque_is_one_finding(lint):
    (leak,) = lint(NOT_QUEUED, "--select", "queue-tensor-leak")["findings"]
    (finding,) = lint(NOT_QUEUED)["findings"]
    assert finding["rule"] == "queue-protocol"
    assert (leak["line"], leak["message"]) in [(n["line"], n["message"]) for n in finding["notes"]]


def test_a_dead_else_and_its_key_are_one_finding(lint):
    assert rules_of(lint({}, ROW_REDUCE, "--select", "tiling-key")) == ["tiling-key-else"]
    others = lint({}, ROW_REDUCE, "--select", "tiling-key", "--ignore", "tiling-key-else")
    assert rules_of(others) == ["tiling-key-unhandled"]


def test_a_misread_test_and_its_key_are_one_finding(lint):
    files = {
        "add/op_host/add.cpp": """
            ge::graphStatus Plan(gert::TilingContext* context)
            {
                context->SetTilingKey(2);
                return ge::GRAPH_SUCCESS;
            }
            IMPL_OP_OPTILING(Add).Tiling(Plan);
        """,
        "add/op_kernel/add.cpp": """
            extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR tiling)
            {
                if (TILING_KEY_IS(1)) { Narrow(x); } else if (TILING_KEY_IS(0x2)) { Wide(x); }
            }
        """,
    }
    assert rules_of(lint(files, "--select", "tiling-key")) == ["tiling-key-argument"]
    assert rules_of(lint(files, "--select", "tiling-key-unhandled")) == ["tiling-key-unhandled"]


def test_a_baseline_hides_both_sides_of_a_cause(lint, cli, write):
    write(NOT_QUEUED)
    cli("check", "--write-baseline", "old.json")
    assert lint({}, "--baseline", "old.json")["findings"] == []
