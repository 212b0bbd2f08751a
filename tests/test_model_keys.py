"""The model of tiling keys: one variant a key, and a launch with each."""

import pytest

from ascendlint import engine
from ascendlint.finding import Verdict
from ascendlint.model.kernel import visits
from ascendlint.model.keys import build_around, replay_else
from ascendlint.settings import Flags

KERNEL, HOST = "add/op_kernel/add.cpp", "add/op_host/add.cpp"
DEAD = "if (TILING_KEY_IS(1)) { A(); } else { B(); }"


def operator_with(body):
    return {
        KERNEL: f"__global__ __aicore__ void add(GM_ADDR x, int n)\n{{\n{body}\n}}\n",
        HOST: "void Tile(Context *context, bool wide) { context->SetTilingKey(wide ? 2 : 1); }",
    }


@pytest.fixture
def opened(write, tmp_path):
    """`opened(files)` gives the operator, and the place of the kernel's last `else`."""

    def opened(files):
        write(files)
        [target] = engine.open_projects(["."], Flags())
        source = target.project.file(str(tmp_path / KERNEL)).source
        start = source.text.rindex("else")
        return target.project.operator(str(tmp_path / "add")), source.place(start, start + 4)

    return opened


def test_the_key_meant_for_the_else_has_no_entry(lint):
    [finding] = lint(operator_with(DEAD), "--select", "tiling-key-else")["findings"]
    replay = finding["replay"]
    assert finding["verdict"] == "confirmed"
    assert replay["picture"]["actual"] == [
        ["key 1", "skips the else"],
        ["any other", "no entry: the launch fails"],
    ]
    assert [step["path"] for step in replay["steps"]] == [KERNEL, KERNEL]


def test_the_twin_that_names_the_key_runs_clean(opened):
    operator, place = opened(operator_with(DEAD.replace("else", "else if (TILING_KEY_IS(2))")))
    build = build_around(operator, place)
    assert build.keys == [1, 2]
    assert [visits(operator, place, key).reached for key in build.keys] == [False, True]


@pytest.mark.parametrize(
    ("body", "key"),
    [(f"TILING_KEY_IS(2); {DEAD}", "2"), (DEAD.replace("(1))", "(1) && n > 8)"), "1")],
)
def test_an_else_that_a_built_variant_runs_is_refuted(opened, body, key):
    replay = replay_else(*opened(operator_with(body)))
    assert (replay.verdict, replay.inputs) == (Verdict.REFUTED, (("tiling key", key),))


def test_a_key_that_only_some_builds_have_refutes_nothing(opened):
    replay = replay_else(*opened(operator_with(f"#ifdef WIDE\nTILING_KEY_IS(2);\n#endif\n{DEAD}")))
    assert replay.verdict is Verdict.INCONCLUSIVE
    assert "only some builds" in replay.summary


def test_a_forgotten_if_leaves_nothing_to_run(lint):
    [finding] = lint(operator_with(DEAD.replace("else", "else (TILING_KEY_IS(2))")))["findings"]
    assert finding["verdict"] is None


def test_a_key_that_is_not_built_is_not_confirmed_by_the_same_analysis(lint):
    [finding] = lint(operator_with("if (TILING_KEY_IS(1)) { A(); }"))["findings"]
    assert (finding["rule"], finding["verdict"]) == ("tiling-key-unhandled", None)
