"""Seeded properties of decoding, the mask, the macro expander and the constant evaluator."""

import ctypes
import re
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rewrites import EFFORT

from ascendlint.errors import Unanalysable
from ascendlint.source import Source
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.lower import parse_expression, parse_statements
from ascendlint.syntax.macros import Expander, Macro
from ascendlint.syntax.mask import mask, mask_comparisons
from ascendlint.syntax.repair import repair
from ascendlint.syntax.scan import scan

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50 * EFFORT,
    suppress_health_check=list(HealthCheck),
)
# Drawing each token through Hypothesis would cost far more than the code under test does.
randoms = st.randoms(use_true_random=True)
TRIES = 10

SOUP = (
    "__aicore__ __attribute__ CHECK PACKED INLINE template if else TILING_KEY_IS mm.Run using "
    "decltype asm operator typeid struct enum new int x f() return for case sizeof 1 ² 块 …… ... "
    '( ) { } ( ) { } < > <<< >>> [[ ]] [ ] ; ; , = * :: : ? && -> " \' R"( /* */ // # ## \\'
)


def soup(random, words=SOUP):
    chosen = random.choices(words.split(), k=random.randint(0, 14))
    return "".join(word + random.choice(["", " ", " ", "\n", "\r\n"]) for word in chosen)


@seeded
@given(st.lists(st.binary(max_size=3) | st.just("分块".encode("gbk"))).map(b"".join))
def test_any_bytes_decode_and_keep_their_lines(data):
    source = Source.decode("a.h", b" " + data)
    assert source.text.count("\n") == data.count(b"\n")


@seeded
@given(randoms)
def test_the_mask_keeps_offsets_and_any_body_parses_or_is_refused(random):
    for _ in range(TRIES):
        text = soup(random)
        code = scan(text).code
        masked = mask(code)
        mask_comparisons(masked)
        repair(masked)
        assert len(masked.data) == len(text), text
        assert masked.data.isascii(), text
        with suppress(Unanalysable):
            assert all(node.start <= node.end for node in n.walk(parse_statements(code))), text


@seeded
@given(randoms)
def test_the_mask_hides_member_template_arguments_and_nothing_else(random):
    for _ in range(TRIES):
        arguments = ", ".join(
            random.choices(["false", "T<U<1>>", "(a > b)", "ns::K", "N + 1"], k=2)
        )
        gaps = random.choices(["", " ", "\n  "], k=3)
        head = f"x = mm{random.choice(['.', '->'])}{gaps[0]}Run{gaps[1]}"
        tail = f"{gaps[2]}(a < b, c);"
        masked = mask(f"{head}<{arguments}>{tail}")
        assert masked.current() == head + " " * (len(arguments) + 2) + tail
        assert [*masked.template_arguments.values()] == [(len(head) + 1, len(head + arguments) + 1)]


def expanded(text, definitions):
    macros = list(filter(None, map(Macro.parse, definitions)))
    return Expander(lambda name: [each for each in macros if each.name == name]).expand(text)


@seeded
@given(randoms)
def test_any_macros_expand_or_are_refused(random):
    words = "A B F G F( G( x y __VA_ARGS__ ( ) , # ## \" ' ; 1"
    heads = ["A", "B", "F(x)", "F(x, y)", "G(x, ...)", "G()", "G(x...)", "F(,)"]
    for _ in range(TRIES):
        definitions = [f"{head} {soup(random, words)}" for head in random.sample(heads, 4)]
        with suppress(Unanalysable):
            expanded(soup(random, words), definitions)


@seeded
@given(randoms)
def test_macros_expand_as_the_functions_that_they_stand_for(random):
    def term(names, functions, depth=2):
        """The text of a use, and what it must become once its parameters are known."""
        if not depth or not functions or random.random() < 0.3:
            name = random.choice(names)
            return name, lambda values: values.get(name, name)
        callee = random.choice(sorted(functions))
        (x_text, x), (y_text, y) = (term(names, functions, depth - 1) for _ in "xy")
        body = functions[callee]
        return f"{callee} ({x_text}, {y_text})", lambda v: body({"x": x(v), "y": y(v)})

    functions, definitions = {}, []
    for name in "FGH":
        (one, first), (two, second) = (term(["x", "y", "xy", '"x, F("'], functions) for _ in "12")
        definitions.append(f"{name}(x, y) {one} + ({two}, 0)")
        functions[name] = lambda v, a=first, b=second: f"{a(v)}+({b(v)},0)"
    text, expected = term(["1", "y", "(a, b)"], functions, 1)
    assert re.sub(r"\s", "", expanded(text, definitions)) == re.sub(r"\s", "", expected({}))


# By rank: of two operands, the later type is the common one.
TYPES = {"": ctypes.c_int32, "U": ctypes.c_uint32, "L": ctypes.c_int64, "UL": ctypes.c_uint64}
RANKS = list(TYPES.values())


def constant(random, depth):
    """An expression, and its value by `ctypes`. The value is None where it is undefined."""
    if not depth or random.random() < 0.15:
        suffix, value = random.choice(list(TYPES)), random.choice([0, 1, 2, 7, 31, 40, 2**31 - 1])
        spelled = random.choice([f"{value}", f"{value:#x}", f"0{value:o}", f"{value:_}"])
        return spelled.replace("_", "'") + suffix, TYPES[suffix](value)
    (left, a), (right, b) = constant(random, depth - 1), constant(random, depth - 1)
    if random.random() < 0.2:
        symbol = random.choice("-~")
        return f"({symbol}{left})", None if a is None else type(a)(eval(f"{symbol}({a.value})"))
    symbol = random.choice(["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">=", "=="])
    return f"({left} {symbol} {right})", None if None in (a, b) else operate(symbol, a, b)


def operate(symbol, a, b):
    if symbol in ("<<", ">>"):
        is_defined = 0 <= b.value < 8 * ctypes.sizeof(a)
        return type(a)(eval(f"({a.value}) {symbol} {b.value}")) if is_defined else None
    common = max(type(a), type(b), key=RANKS.index)
    x, y = common(a.value).value, common(b.value).value
    if symbol in "/%":
        if not y:
            return None
        quotient = x // y + (x % y != 0 and (x < 0) != (y < 0))
        return common(quotient if symbol == "/" else x - quotient * y)
    result = eval(f"({x}) {symbol} ({y})")
    return ctypes.c_int32(result) if isinstance(result, bool) else common(result)


@seeded
@given(randoms)
def test_constants_have_the_values_of_c(random):
    for _ in range(TRIES):
        text, expected = constant(random, 3)
        value = evaluate(parse_expression(text), lambda _: None)
        assert (value and value.value) == (None if expected is None else expected.value), text


LOOSEST_FIRST = ["||", "&&", "|", "^", "&", "== !=", "< <= >= >", "<< >>", "+ -", "* / %"]
CASTS = ["int", "short", "unsigned char", "double", "bool", "uint8_t", "signed"]


def grouped(random, depth, loosest=0):
    """An expression with few parentheses, and the same with one pair for each operator."""
    if not depth or random.random() < 0.15:
        leaf = random.choice(["a", "ROWS", "ns::k", "Is<T, int8_t>::value", "o.rows", "7"])
        return random.choice([leaf, f"({leaf})"]), leaf
    if random.random() < 0.2:
        text, whole = grouped(random, depth - 1, len(LOOSEST_FIRST))
        prefix = random.choice([*"-~!", f"({random.choice(CASTS)})"])
        return f"{prefix} {text}", f"({prefix}{whole})"
    level = random.randrange(len(LOOSEST_FIRST))
    symbol = random.choice(LOOSEST_FIRST[level].split())
    is_ambiguous = symbol == ">"  # `a < b > (c)` may call a template
    left, a = grouped(random, depth - 1, level + is_ambiguous)
    right, b = grouped(random, depth - 1, level + 1)
    text = f"{left} {symbol} {right}"
    return f"({text})" if level < loosest else text, f"({a}{symbol}{b})"


def grouping(node, text):
    match node:
        case n.Binary():
            return f"({grouping(node.left, text)}{node.operator}{grouping(node.right, text)})"
        case n.Unary():
            return f"({node.operator}{grouping(node.operand, text)})"
        case n.Cast():
            return f"(({node.type}){grouping(node.operand, text)})"
    return text[node.start : node.end]


@seeded
@given(randoms)
def test_operators_group_as_in_c(random):
    for _ in range(TRIES):
        text, expected = grouped(random, 3)
        assert grouping(parse_expression(text), text) == expected, text


@seeded
@given(randoms)
def test_any_text_has_a_value_or_none(random):
    words = "0 1 08 0x 0b2 1'0 1e9 1.5 99999999999999999999 ² '块' '' x ( ) { } - ~ ! / << ? : , &&"
    for _ in range(TRIES):
        value = evaluate(parse_expression(soup(random, words)), lambda _: None)
        assert value is None or value.type(value.value) == value
