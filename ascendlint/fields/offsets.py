"""The products in offsets into global memory, and how wide their arithmetic is."""

from collections.abc import Iterator

import msgspec

from ascendlint.fields.code import Code
from ascendlint.fields.kernel import Kernel, Source, unconverted
from ascendlint.fields.structs import TilingField
from ascendlint.syntax import integers
from ascendlint.syntax import nodes as n

MAX_COPIES = 3  # how many assignments an offset or a factor is followed back through

_WIDE_CALLS = ("GetBlockIdx", "GetBlockNum", "GetSubBlockIdx")  # they return `int64_t`


class Product(msgspec.Struct, frozen=True):
    code: Code
    node: n.Binary
    field: TilingField  # that a factor comes from
    is_narrowed: bool  # it is computed in 64 bits, and then kept in 32


def offsets(code: Code) -> Iterator[n.Expression]:
    for node in code.nodes:
        match node:
            case n.Call(name="SetGlobalBuffer", arguments=[address, *_]):
                yield address
            case n.Index(owner=owner, index=index):
                if (type := code.type(owner)) and type.name == "GlobalTensor":
                    yield index


def narrow_products(
    kernel: Kernel, code: Code, part: n.Expression, copies: int = MAX_COPIES, kept: bool = False
) -> Iterator[Product]:
    """`kept` says that the value goes into a variable of 32 bits."""
    match part := unconverted(part, code):
        case n.Binary(operator="+" | "-" | "*", left=left, right=right):
            if part.operator == "*" and (product := _narrow(kernel, code, part, kept)):
                yield product
            for side in (left, right):
                is_reported = part.operator == "*" and product and isinstance(side, n.Binary)
                if not is_reported:
                    yield from narrow_products(kernel, code, side, copies, kept)
        case n.Name() | n.Member() if copies:
            is_narrow = _bits(code, part) == 32
            for source in filter(_has_place, kernel.sources(code, part)):
                yield from narrow_products(kernel, source.code, source.value, copies - 1, is_narrow)


def _has_place(source: Source) -> bool:
    return source.node is not None


def _narrow(kernel: Kernel, code: Code, product: n.Binary, kept: bool) -> Product | None:
    bits, factors = _bits(code, product), (product.left, product.right)
    if bits is None or (bits > 32 and not kept):
        return None
    if any(code.constant(factor) is not None for factor in factors):
        return None
    fields = (_field_behind(kernel, code, factor, MAX_COPIES) for factor in factors)
    field = next(filter(None, fields), None)
    return Product(code, product, field, bits > 32) if field else None


def _field_behind(
    kernel: Kernel, code: Code, factor: n.Expression, copies: int
) -> TilingField | None:
    """Not through a quotient: the parts of a 32-bit total add up to no more than it."""
    match factor := unconverted(factor, code):
        case n.Binary(operator="*", left=left, right=right):
            sides = (_field_behind(kernel, code, side, copies) for side in (left, right))
            return next(filter(None, sides), None)
        case n.Name() | n.Member():
            if fields := code.fields(factor):
                return fields[0]
            sources = kernel.sources(code, factor) if copies else []
            found = (_field_behind(kernel, s.code, s.value, copies - 1) for s in sources)
            return next(filter(None, found), None)
    return None


def _bits(code: Code, expression: n.Expression) -> int | None:
    """The width of a value after promotion."""
    match expression:
        case n.Literal(text=text):
            value = integers.literal(text)
            return max(value.type.bits, 32) if value else None
        case n.Binary(operator="+" | "-" | "*" | "/" | "%", left=left, right=right):
            first, second = _bits(code, left), _bits(code, right)
            return first and second and max(first, second)
        case n.SizeOf():
            return 64
        case n.Call() if expression.name in _WIDE_CALLS:
            return 64
    type = code.type(expression)
    names = [type.name] if type else [each.field.type.name for each in code.fields(expression)]
    widths = {max(kind.bits, 32) if kind else None for kind in map(integers.integer_type, names)}
    return widths.pop() if len(widths) == 1 else None
