"""Decoding, scanning, `#if` arms, macros, masking and constants."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendlint.errors import Unanalysable
from ascendlint.source import Source
from ascendlint.syntax import nodes as n
from ascendlint.syntax.arms import exclusive
from ascendlint.syntax.conditions import contradict
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.integers import INT, integer_type
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.macros import Expander, Macro
from ascendlint.syntax.mask import mask
from ascendlint.syntax.repair import repair
from ascendlint.syntax.scan import scan

CHINESE = "// 分块大小\r\nint 块 = 1; int tile;\r\n"


@pytest.mark.parametrize(
    "data",
    [
        CHINESE.encode(),
        codecs.BOM_UTF8 + CHINESE.encode(),
        codecs.BOM_UTF16_LE + CHINESE.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + CHINESE.encode("utf-16-be"),
        CHINESE.encode("gbk"),
    ],
)
def test_every_encoding_gives_the_same_text_and_columns(data):
    source = Source.decode("a.h", data)
    start = source.text.index("tile")
    place = source.place(start, start + 4)
    assert source.text == CHINESE
    assert (place.line, place.column, place.end_column) == (2, 16, 20)


def test_a_stray_byte_leaves_utf8_as_it_is():
    source = Source.decode("a.h", "// 分块大小 ".encode() + b"\xff\nint tile;")
    assert source.text.startswith("// 分块大小")
    assert source.line_text(2) == "int tile;"


@pytest.mark.parametrize(("data", "reason"), [(b"a\0b", "NUL"), (b"#!/bin/sh\nfi", "script")])
def test_what_is_not_cpp_is_refused_with_a_reason(tmp_path, data, reason):
    (tmp_path / "a.inc").write_bytes(data)
    assert reason in SourceFile.read(str(tmp_path / "a.inc")).unreadable


def test_scanning_blanks_comments_and_directives_but_not_strings():
    text = 'a = "//x"; // b\n  # define N \\\r\n 2 /* c */\nR"(\n#if 0\n)" 1\'0; /* d\n*/ e'
    found = scan(text)
    assert found.code.split() == ["a", "=", '"//x";', 'R"(', "#if", "0", ')"', "1'0;", "e"]
    assert [(d.keyword, d.text.split()) for d in found.directives] == [("define", ["N", "2"])]
    assert [text[start:end] for start, end in found.comments] == ["// b", "/* c */", "/* d\n*/"]


ARMS = SourceFile(
    Source(
        "a.h",
        "#if A\nfirst\n#ifdef B\ninner\n#endif\n#elif C\nsecond\n#else\nthird\n#endif\n"
        "#ifndef B\nwithout\n#endif\noutside",
    )
)


def arms_at(word):
    return ARMS.arms_at(ARMS.code.index(word))


def test_an_arm_knows_its_condition():
    assert [arm.condition for arm in arms_at("inner")] == ["(A)", "(defined(B))"]
    assert [arm.condition for arm in arms_at("second")] == ["!(A) && (C)"]
    assert [arm.condition for arm in arms_at("third")] == ["!(A) && !(C)"]
    assert arms_at("outside") == []


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("inner", "third", True),
        ("inner", "without", True),
        ("first", "inner", False),
        ("first", "without", False),
        ("second", "outside", False),
    ],
)
def test_exclusive_arms(one, other, expected):
    assert exclusive(arms_at(one), arms_at(other)) is expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("T == HALF && B", "(T == FLOAT)", True),
        ("T == HALF", "T != HALF", True),
        ("A || B", "!(A || B) && C", True),
        ("defined A", "!defined(A)", True),
        ("T == HALF || B", "T == FLOAT", False),
        ("T != HALF", "T != FLOAT", False),
        ("T == HALF", "U == FLOAT", False),
        ("!(A && B)", "A", False),
    ],
)
def test_conditions_that_contradict(one, other, expected):
    assert contradict([one, other]) is expected


def expand(text, *definitions):
    macros = [Macro.parse(definition) for definition in definitions]
    expanded = Expander(lambda name: [m for m in macros if m.name == name]).expand(text)
    return "".join(expanded.split())


@pytest.mark.parametrize(
    ("text", "definitions", "expected"),
    [
        ('A + "A" + AA', ["A B", "B 2"], '2+"A"+AA'),
        ("A", ["A A + 1"], "A+1"),
        ("F(F(1)) + F", ["F(x) (x * 2)"], "((1*2)*2)+F"),
        ("P(K, 1) S(a)", ["P(a, b) a ## b", "S(x) #x", "K 5", "K1 7"], '7"a"'),
        ("V(f, 1, g(2, 3)) V(h)", ["V(f, ...) f(0, ##__VA_ARGS__)"], "f(0,1,g(2,3))h(0)"),
        ("RUN(Op<a, b>)", ["RUN(...) __VA_ARGS__ op"], "Op<a,b>op"),
        ("SHORT(3)", ["SHORT LONG", "LONG(x) x + 1"], "3+1"),
        ("x = N", ["N 1", "N 2"], "x=N"),
    ],
)
def test_macro_expansion(text, definitions, expected):
    assert expand(text, *definitions) == expected


def test_an_exponential_macro_is_refused():
    with pytest.raises(Unanalysable, match="size limit"):
        expand("M0", *(f"M{i} M{i + 1} {'x' * 2000} M{i + 1}" for i in range(40)))


WORDS = (
    "__aicore__ __attribute__ CHECK INLINE template if else TILING_KEY_IS mm.Run using decltype "
    "asm operator 块 …… ... ( ) { } < > <<< >>> [[ ]] ; , = * :: -> \" ' /* */ // # \\"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*WORDS.split(), " ", "\n", "\r\n"]), max_size=30).map("".join))
def test_any_text_keeps_its_offsets_and_has_an_outline(text):
    masked = mask(scan(text).code)
    repair(masked)
    assert len(masked.data) == len(text)
    assert all(0 <= d.start <= len(text) for d in SourceFile(Source("a.h", text)).declarations)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("010 + 0x10 + 0b11 + 1'000UL", 1027),
        ("-7 / 2 * 10 + -7 % 2", -31),
        ("0U - 1", 2**32 - 1),
        ("-1 < 0U", 0),
        ("1UL << 40 >> 38", 4),
        ("'a' == 97 ? true : unknown", 1),
        ("unknown && 0", 0),
        ("unknown || 2", 1),
        ("unknown + 1", None),
        ("1 / 0", None),
        ("1 << 32", None),
        ("1.5", None),
        ("1 +", None),
    ],
)
def test_constants_follow_cpp(text, expected):
    value = evaluate(parse_expression(text), lambda _: None)
    assert (value and value.value) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(A) + (B) * (C)", 41),
        ("( A ) - 1 * 2", 18),
        ("(A) & 4 + 1", 4),
        ("(A) - (B) * (C) + (A) / (C) - (B) % 4", 2),
        ("-(A) + B * C", 1),
        ("(uint8_t)-1 * 2", 510),
    ],
)
def test_a_name_in_parentheses_leaves_precedence_alone(text, expected):
    def leaf(node):
        if isinstance(node, n.Cast):
            return integer_type(node.type)(evaluate(node.operand, leaf).value)
        return INT({"A": 20, "B": 7, "C": 3}[text[node.start : node.end]])

    assert evaluate(parse_expression(text), leaf).value == expected


def test_blanks_do_not_change_the_spelling_of_a_type():
    assert parse_expression("sizeof(  unsigned \n int )").operand == "unsigned int"
    assert parse_expression("(unsigned   int)x").type == "unsigned int"
    assert parse_expression("ns  ::Pair{1, 2}").type == "ns ::Pair"


def test_blanks_may_stand_inside_the_name_of_an_operator():
    text = "struct S { void operator( /* call */ )(int a) {} int operator[\n](int i) {} };"
    functions = SourceFile(Source("a.h", text)).functions
    assert [each.name for each in functions] == ["operator()", "operator[]"]
