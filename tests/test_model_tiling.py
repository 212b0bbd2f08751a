"""The model of tiling data: the constructor of a macro struct, and the kernel's class."""

import random

import pytest

from ascendlint import engine
from ascendlint.finding import Verdict
from ascendlint.layout import macro_structs
from ascendlint.model.tiling_bytes import construct, round_trips
from ascendlint.model.tiling_padding import replay_padding
from ascendlint.settings import Flags

HEADER = "add/op_host/add_tiling.h"
OTHER = "sort/op_host/sort_tiling.h"


def struct(name, *fields):
    """A field is `type name`, `type count name` or `struct type name`."""
    lines = [f"BEGIN_TILING_DATA_DEF({name})"]
    for words in map(str.split, fields):
        suffix = "_STRUCT" if words[0] == "struct" else "_ARR" if words[2:] else ""
        lines.append(f"TILING_DATA_FIELD_DEF{suffix}({', '.join(words[suffix == '_STRUCT' :])});")
    return "\n".join([*lines, "END_TILING_DATA_DEF;\n"])


@pytest.fixture
def opened(write, tmp_path):
    """`opened(files)` gives the operator `add`, and the last macro struct of its header."""

    def opened(files):
        write(files)
        [target] = engine.open_projects(["."], Flags())
        operator = target.project.operator(str(tmp_path / "add"))
        return operator, [None, *macro_structs(operator, str(tmp_path / HEADER))][-1]

    return opened


def replays(report, rule, verdict="confirmed"):
    found = [finding for finding in report["findings"] if finding["rule"] == rule]
    assert {finding["verdict"] for finding in found} == {verdict}
    return [finding["replay"] for finding in found]


def rows(grid):
    return [" ".join(row) for row in grid]


def test_padding_is_shown_against_the_smallest_order(lint):
    report = lint({HEADER: struct("Data", "uint8_t mode", "uint32_t rows", "uint8_t last")})
    [replay] = replays(report, "tiling-field-misaligned")
    assert replay["summary"] == (
        "the host pads 3 bytes before `rows`; every field reads back right, and the best order "
        "would save 8 bytes"
    )
    assert rows(replay["picture"]["actual"]) == ["0: a . . . b b b b", "8: c . . . . . . ."]
    assert rows(replay["picture"]["expected"]) == ["0: b b b b a c . ."]
    assert "`uint8_t rowsPH[3]`" in replay["steps"][1]["message"]


def test_the_reordered_twin_has_no_padding(opened):
    operator, data = opened({HEADER: struct("Data", "uint32_t rows", "uint8_t a", "uint8_t b")})
    for field in data.fields:
        replay = replay_padding(operator, field.place)
        assert replay.verdict is Verdict.INCONCLUSIVE
        assert replay.summary.endswith(f"before `{field.name}`")


def test_what_is_out_of_sight_confirms_nothing(lint):
    report = lint({HEADER: struct("Data", "uint64_t N dims", "uint8_t a", "uint16_t b")})
    [replay] = replays(report, "tiling-field-misaligned", "inconclusive")
    assert "the length `N` is not known" in replay["summary"]


def test_a_huge_struct_is_not_serialised(lint):
    report = lint({HEADER: struct("Data", "uint8_t a", "uint64_t 99999999999 dims")})
    [replay] = replays(report, "tiling-field-misaligned", "inconclusive")
    assert "larger than 2 MiB" in replay["summary"]


def test_host_kernel_and_layout_agree_on_random_structs(opened, tmp_path):
    choose, texts = random.Random(1), []
    for number in range(60):
        types = ["uint8_t", "int16_t", "float", "uint64_t", "uint8_t 3", "uint16_t 5"]
        types += ["struct SoftMaxTiling", *(f"struct S{n}" for n in range(min(number, 4)))]
        count = choose.randint(1, 7)
        texts.append(struct(f"S{number}", *(f"{choose.choice(types)} f{i}" for i in range(count))))
    operator, _ = opened({HEADER: "".join(texts)})
    structs = macro_structs(operator, str(tmp_path / HEADER))
    assert len(structs) == 60
    for each in structs:
        record = construct(each)
        assert [m.offset for m in record.fields] == [field.offset for field in each.fields]
        assert record.size == each.size
        assert round_trips(record)


def test_without_its_placeholder_the_kernel_would_misread(opened):
    inner = struct("Inner", "uint32_t rows")
    _, outer = opened({HEADER: inner + struct("Outer", "uint32_t mode", "struct Inner inner")})
    record = construct(outer)
    record.members = record.fields
    assert not round_trips(record)


PACKED = """
    #pragma pack(1)
    struct Data { uint8_t mode; uint32_t rows; };
    __global__ __aicore__ void add(GM_ADDR tiling) { REGISTER_TILING_DEFAULT(Data); }
"""
MISREAD = """
    struct Small { uint32_t length; };
    struct Large { uint64_t rows; };
    __global__ __aicore__ void add(GM_ADDR tiling) {
        REGISTER_TILING_DEFAULT(Small);
        REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 2", Large);
        if (TILING_KEY_IS(2)) { GET_TILING_DATA(data, tiling); Run(data.length); }
    }
"""


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("tiling-field-misaligned", {"add.cpp": PACKED}),
        ("tiling-field-type", {HEADER: struct("Data", "half scale")}),
        ("tiling-struct-mismatch", {"add.cpp": MISREAD}),
        (
            "tiling-struct-duplicate",
            {HEADER: struct("Data", "float scale"), OTHER: struct("Data", "uint64_t rows")},
        ),
    ],
)
def test_what_the_model_could_only_repeat_has_no_verdict(lint, rule, files):
    assert set(replays(lint(files), rule, None)) == {None}
