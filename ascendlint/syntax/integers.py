"""C++ integers: their widths, literals and arithmetic."""

import operator
import re
from collections.abc import Callable
from functools import cache, lru_cache

import msgspec


class IntegerType(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    bits: int
    signed: bool

    def __call__(self, value: int) -> "Integer":
        """Convert, wrapping as C++ does."""
        if self.bits == 1:
            return Integer(int(value != 0), self)
        value &= (1 << self.bits) - 1
        if self.signed and value >> (self.bits - 1):
            value -= 1 << self.bits
        return Integer(value, self)


class Integer(msgspec.Struct, frozen=True, gc=False):
    value: int
    type: IntegerType


BOOL = IntegerType(1, False)
INT, UINT = IntegerType(32, True), IntegerType(32, False)
LONG, ULONG = IntegerType(64, True), IntegerType(64, False)

_NAMED = {
    "bool": BOOL,
    **{f"int{bits}_t": IntegerType(bits, True) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": IntegerType(bits, False) for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("size_t", "uintptr_t", "uintmax_t"), ULONG),
    **dict.fromkeys(("ssize_t", "intptr_t", "ptrdiff_t", "intmax_t"), LONG),
}
_KEYWORD_BITS = {"char": 8, "short": 16, "long": 64, "int": 32, "unsigned": 32, "signed": 32}
_LITERAL = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d*)([ul]*)")
_WORDS = {"true": BOOL(1), "false": BOOL(0), "nullptr": ULONG(0), "NULL": ULONG(0)}

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


@lru_cache(maxsize=4096)
def integer_type(name: str) -> IntegerType | None:
    """The type that a name such as `uint8_t` or `unsigned long` stands for, on LP64."""
    parts = name.split()
    if name in _NAMED or not parts or not set(parts) <= _KEYWORD_BITS.keys():
        return _NAMED.get(name)
    bits = next(bits for word, bits in _KEYWORD_BITS.items() if word in parts)
    return IntegerType(bits, "unsigned" not in parts)


@lru_cache(maxsize=4096)
def literal(text: str) -> Integer | None:
    if text in _WORDS:
        return _WORDS[text]
    if len(text) == 3 and text[0] == "'":
        return INT(ord(text[1]))
    match = _LITERAL.fullmatch(text.replace("'", "").lower())
    if not match or len(text) > 100:
        return None
    digits, suffix = match.groups()
    value = int(digits, 8) if digits.isdigit() and digits[0] == "0" else int(digits, 0)
    for candidate in (INT, UINT, LONG, ULONG):
        if candidate.bits == 32 and "l" in suffix:
            continue
        unsigned_allowed = "u" in suffix or digits[0] == "0" or candidate is ULONG
        if ("u" not in suffix if candidate.signed else unsigned_allowed) and (
            candidate(value).value == value
        ):
            return candidate(value)
    return None


def promoted(type: IntegerType) -> IntegerType:
    return INT if type.bits < 32 else type


@cache
def common_type(first: IntegerType, second: IntegerType) -> IntegerType:
    return max(promoted(first), promoted(second), key=lambda type: (type.bits, not type.signed))


def unary(symbol: str, operand: Integer) -> Integer | None:
    if symbol == "!":
        return BOOL(not operand.value)
    results = {"-": -operand.value, "+": operand.value, "~": ~operand.value}
    return promoted(operand.type)(results[symbol]) if symbol in results else None


def binary(symbol: str, left: Integer, right: Integer) -> Integer | None:
    """None where C++ leaves the result undefined, except that signed overflow wraps."""
    if symbol in ("<<", ">>"):
        type = promoted(left.type)
        if not 0 <= right.value < type.bits:
            return None
        return type(left.value << right.value if symbol == "<<" else left.value >> right.value)
    type = common_type(left.type, right.type)
    a, b = type(left.value).value, type(right.value).value
    if symbol in COMPARISONS:
        return BOOL(COMPARISONS[symbol](a, b))
    if symbol in _ARITHMETIC:
        return type(_ARITHMETIC[symbol](a, b))
    if symbol in ("/", "%") and b:
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return type(quotient if symbol == "/" else a - quotient * b)
    return None


def _limits() -> dict[str, Integer]:
    types = {name[:-2].upper(): type for name, type in _NAMED.items() if name.endswith("_t")}
    types |= {"INT": INT, "UINT": UINT, "LONG": LONG, "ULONG": ULONG}
    types |= {"LLONG": LONG, "ULLONG": ULONG}
    limits = {}
    for name, type in types.items():
        limits[f"{name}_MAX"] = promoted(type)((1 << (type.bits - type.signed)) - 1)
        if type.signed:
            limits[f"{name}_MIN"] = promoted(type)(-1 << (type.bits - 1))
    return limits


LIMITS = _limits()  # the standard macros, such as `INT32_MAX`
