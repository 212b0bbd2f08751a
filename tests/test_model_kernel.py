"""The interpreter's search, and the Matmul and Conv models that it drives."""

import json
from itertools import chain

import pytest

from ascendlint.finding import Verdict
from ascendlint.model.cells import Cell
from ascendlint.model.conv import Conv
from ascendlint.model.devices import Request
from ascendlint.model.kernel import replay_call
from ascendlint.model.matmul import Matmul
from ascendlint.model.values import constant
from ascendlint.project import Project
from ascendlint.project.options import BuildOptions
from ascendlint.source import Place

MATMUL = """\
__global__ __aicore__ void kernel(GM_ADDR ws, uint32_t n) {{
    Matmul<A, B, C> mm;
    {}
    mm.Iterate<false>();
    {}
}}
"""
CONV = """\
__global__ __aicore__ void kernel(uint32_t n) {{
    Conv3DBackpropInput<W, S, Dy, Dx> conv; conv.Init(&t); conv.SetSingleShape(1, 1, 1);
    conv.SetWeight(w); conv.SetGradOutput(dy); for (uint32_t i = 0; i < {}; ++i) {{ while (
    conv.Iterate()) conv.GetTensorC(out);
    {} }}
}}
"""
SET, RESET = "mm.SetWorkspace(ws, 64);", "conv.ctx.isFirstIter_ = true;"
LOOP = "for (uint32_t i = 0; i < n; ++i) {"

# Correct code, its off-by-one twin, and the input that breaks the twin.
TWINS = {
    "stricter guard": (
        MATMUL.format(f"if (n >= 64) {SET} if (n > 64)", ""),
        MATMUL.format(f"if (n > 64) {SET} if (n >= 64)", ""),
        "64",
    ),
    "first trip": (
        MATMUL.format(f"{LOOP} if (i == 0) {SET}", "}"),
        MATMUL.format(f"{LOOP} if (i == 1) {SET}", "}"),
        "1",
    ),
    "one trip": (CONV.format("1", ""), CONV.format("2", ""), None),
    "all trips but the last": (
        CONV.format("n", f"if (i != n - 1) {RESET}"),
        CONV.format("n", f"if (i != n - 2) {RESET}"),
        "2",
    ),
    "repaired workspace": (MATMUL.format(SET, ""), MATMUL.format("", SET), None),
    "repaired reset": (CONV.format("n", RESET), CONV.format("n", ""), "2"),
}


def replay(tmp_path, source):
    path = tmp_path / "kernel.cpp"
    path.write_text(source)
    operator = Project(str(tmp_path), [str(path)], BuildOptions()).operator(str(tmp_path))
    return replay_call(operator, Place(str(path), 4, 5, 4, 6))


@pytest.mark.parametrize("name", TWINS)
def test_correct_code_runs_clean_and_is_not_reported(name, tmp_path, lint):
    assert replay(tmp_path, TWINS[name][0]).verdict is Verdict.REFUTED
    assert lint({}, "kernel.cpp")["findings"] == []


@pytest.mark.parametrize("name", TWINS)
def test_its_twin_is_confirmed_with_the_input_that_breaks_it(name, tmp_path, lint):
    _, faulty, breaking = TWINS[name]
    assert dict(replay(tmp_path, faulty).inputs).get("n") == breaking
    assert [each["verdict"] for each in lint({}, "kernel.cpp")["findings"]] == ["confirmed"]


def test_a_call_in_loops_nested_nearly_to_the_limit_is_confirmed(lint):
    report = lint(MATMUL.format(LOOP * 240, "}" * 240), "--select", "matmul-async-workspace")
    assert [each["verdict"] for each in report["findings"]] == ["confirmed"]


def test_replays_in_one_kernel_do_not_share_their_suspect(lint):
    source = MATMUL.format(f"if (n == 7) mm.Iterate<false>(); if (n != 9) {SET}", "")
    findings = lint(source, "--select", "matmul-async-workspace")["findings"]
    assert [each["replay"]["inputs"][0]["value"] for each in findings] == ["7", "9"]


@pytest.mark.parametrize(
    ("type", "limit", "verdict"),
    [
        ("int32_t", "INT32_MAX", Verdict.CONFIRMED),
        ("int32_t", "UINT16_MAX", Verdict.CONFIRMED),
        ("int64_t", "INT64_MAX", Verdict.CONFIRMED),
        ("int32_t", "ONE_BLK_SIZE", Verdict.CONFIRMED),
        ("int32_t", "UINT8_MAX + 0u", Verdict.REFUTED),
    ],
)
def test_a_negative_input_is_below_a_signed_constant(tmp_path, type, limit, verdict):
    source = MATMUL.format(f"if (n >= {limit}) {SET} if (n < 0)", "")
    assert replay(tmp_path, source.replace("uint32_t", type)).verdict is verdict


def test_a_replay_is_the_same_every_time(write, cli):
    write(TWINS["all trips but the last"][1])
    first, second = (cli("confirm", "--output-format", "json").out for _ in range(2))
    assert first == second
    assert "never computes tile (0,0)" in json.dumps(json.loads(first)["findings"])


def drive(device, script):
    """Runs calls such as `Iterate<false>` and `IterateAll<false>!`, which sets the wait flag."""
    results = []
    for call in script.split():
        method, _, flag = call.rstrip("!>").partition("<")
        flags, arguments = [flag == "true"] * bool(flag), [None, 0, 0, call.endswith("!")]
        results.append(device.call(Request(method, flags, arguments, lambda: None)))
    return results


def matmul(tiles=4):
    return Matmul("mm", lambda _: constant(tiles))


def outcome_of(device):
    if device.faults:
        return "null workspace"
    if device.hung:
        return "hang"
    return "right" if all(map(is_fetched_right, device.products)) else "wrong values"


def is_fetched_right(product):
    cells = zip(chain(*product.plain()), chain(*product.received("")), strict=True)
    within = len(product.fetched) <= len(product.order)
    return within and all(got in ("", str(expected)) for expected, got in cells)


ASYNC, FETCH = "SetWorkspace SetTensorA Iterate<false> ", "GetTensorC "


@pytest.mark.parametrize(
    ("script", "tiles", "outcome"),
    [
        ("SetTensorA " + "Iterate GetTensorC " * 4, 4, "right"),
        (ASYNC + FETCH * 4, 4, "right"),
        (ASYNC + FETCH * 16, 16, "right"),
        (ASYNC + FETCH * 4 + "End SetTensorA Iterate<false> " + FETCH * 4, 4, "right"),
        ("Iterate<false> SetWorkspace " + FETCH * 4, 4, "null workspace"),
        ("SetWorkspace Init Iterate<false>", 4, "null workspace"),
        (ASYNC + FETCH * 5, 4, "hang"),
        (ASYNC + FETCH * 17, 16, "wrong values"),
        (ASYNC + FETCH * 2 + "SetTensorA Iterate<false> " + FETCH * 4, 4, "wrong values"),
        ("IterateAll", 4, "right"),
        ("IterateAll<false>", 4, "right"),
        ("IterateAll<false>! WaitIterateAll", 4, "right"),
        ("IterateAll<false> WaitIterateAll", 4, "hang"),
        ("IterateAll WaitIterateAll", 4, "hang"),
        ("SetWorkspace IterateNBatch WaitIterateBatch", 4, "hang"),
        ("IterateAll<false>! SetTensorA IterateAll", 4, "wrong values"),
    ],
)
def test_matmul_outcomes(script, tiles, outcome):
    device = matmul(tiles)
    drive(device, script)
    assert outcome_of(device) == outcome


def test_matmul_blocks_add_up_to_the_plain_product():
    device = matmul(6)
    drive(device, ASYNC + FETCH * 6)
    product = device.products[0]
    assert product.received(".") == [list(map(str, row)) for row in product.plain()]
    assert product.plain()[0][0] == 1 * 1 + 2 * 4 + 3 * 3


@pytest.mark.parametrize("script", ["IterateNBatch", "IterateNBatch<false> GetBatchTensorC"])
def test_batches_with_no_workspace_show_no_right_value(script):
    device = matmul()
    drive(device, script)
    _, picture = device.consequence(device.faults[0])
    assert set(chain(*picture.actual)) - {"."} == {"?"}


def has_each_tile_once(round):
    return not round.strays() and all(round.count(*tile) == 1 for tile in round.tiles())


def second_round(tiles, is_filter, depth, reset=False):
    context = Cell("ctx")
    device = Conv("conv", lambda _: constant(tiles), context, is_filter)
    for start in (0, depth):
        device.call(Request("SetStartPosition", [], [start, 0], lambda: None))
        while drive(device, "Iterate")[0].value:
            pass
        if reset:
            context.members["isFirstIter_"].value = constant(1)
    assert has_each_tile_once(device.rounds[0])
    assert len(device.faults) == (not reset)
    return device.rounds[1]


@pytest.mark.parametrize(
    ("tiles", "is_filter", "depth", "computed"),
    [
        (1, False, 0, ""),
        (4, False, 0, "10@1 01@1 11@1"),
        (4, False, 1, "10@1 01@1 11@1"),
        (4, False, 2, "10@1 01@1 11@1 00@2 10@2 01@2 11@2"),
        (1, False, 2, "00@2"),
        (4, True, 0, "22@0"),
        (3, True, 0, "31@0"),
    ],
)
def test_a_stale_round_goes_on_from_the_old_cursor(tiles, is_filter, depth, computed):
    stale = second_round(tiles, is_filter, depth)
    assert " ".join("{}{}@{}".format(*tile) for tile in stale.computed) == computed


@pytest.mark.parametrize("is_filter", [False, True])
@pytest.mark.parametrize("tiles", [1, 2, 3, 4, 6])
def test_a_reset_round_computes_each_tile_once(tiles, is_filter):
    assert has_each_tile_once(second_round(tiles, is_filter, 2, reset=True))
