"""The type whose size scales the length of a copy, and the types that its tensors hold."""

import re
from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ascendlint.fields.code import Code
from ascendlint.fields.kernel import Kernel, Source, unconverted
from ascendlint.project.dtypes import element_of
from ascendlint.project.scope import Type
from ascendlint.syntax import nodes as n

MAX_COPIES = 4  # how many assignments a length is followed back through

_LENGTH = "blockLen"
_PARAMETERS = re.compile(r"DataCopy(?:Ext)?Params")
_MAKERS = ("AllocTensor", "DeQue", "Get", "GetWithOffset", "ReinterpretCast")
_DIVIDES = re.compile("div|^ceil$", re.IGNORECASE)
_ROUNDS = re.compile("align|round", re.IGNORECASE)


class Size(msgspec.Struct, frozen=True):
    """A `sizeof` that multiplies or divides a value."""

    source: Source  # the value that it is written in
    node: n.SizeOf
    power: int = 1

    @property
    def type(self) -> Type | None:
        return self.source.code.scope.type(self.node.operand)

    @property
    def name(self) -> str:
        return self.type.name if self.type else self.node.operand

    @property
    def ratios(self) -> set[int]:
        """The constant factors beside it, which may stand for another type's size."""
        code, parts = self.source.code, n.walk(self.source.value)
        products = (p for p in parts if isinstance(p, n.Binary) and p.operator in ("*", "/"))
        sides = (side for each in products for side in (each.left, each.right))
        return {code.constant(side) or 1 for side in sides if not _has_size(side)}


def _has_size(expression: n.Expression) -> bool:
    return any(isinstance(node, n.SizeOf) for node in n.walk(expression))


def scales(kernel: Kernel, code: Code, copy: n.Call) -> list[Size]:
    """For each length that a copy may have, its one `sizeof`. Empty unless each has just one."""
    lengths = list(_lengths(kernel, Source(code, copy.arguments[2], copy), MAX_COPIES))
    found = [_only_scale(_sizes(kernel, each, each.value, MAX_COPIES)) for each in lengths]
    return [size for size in found if size] if all(found) else []


def held_types(code: Code, copy: n.Call) -> Iterator[Type]:
    """A copy's padding has the type of its elements too, or the call would not compile."""
    for tensor in copy.arguments[:2]:
        yield from elements(code, tensor)
    for padding in map(code.type, copy.arguments[3:]):
        if padding and padding.name == "DataCopyPadExtParams":
            yield from filter(None, (each.scope.type(each.text) for each in padding.arguments))


def elements(code: Code, tensor: n.Expression, copies: int = MAX_COPIES) -> Iterator[Type]:
    """What a tensor holds, and held before a `ReinterpretCast`."""
    match tensor:
        case n.Index(owner=owner):
            yield from elements(code, owner, copies)
        case n.Call(callee=n.Member(owner=owner), template_arguments=[text, *_]):
            if tensor.name in _MAKERS and (type := code.scope.type(text)):
                yield type
                yield from elements(code, owner, copies)
        case _:
            if element := element_of(code.type(tensor)):
                yield element
            local = code.local(tensor) if isinstance(tensor, n.Name) else None
            if isinstance(local, n.Declare) and local.value and copies:
                yield from elements(code, local.value, copies - 1)


def _lengths(kernel: Kernel, parameters: Source, copies: int) -> Iterator[Source]:
    code, value = parameters.code, parameters.value
    match value:
        case n.Braces(items=[_, length, _, _, *_]):
            yield replace(parameters, value=length)
        case n.Call(arguments=[_, length, *_]) if _PARAMETERS.fullmatch(value.name):
            yield replace(parameters, value=length)
        case n.Name() | n.Member() if copies:
            type = code.type(value)
            is_known = type and _PARAMETERS.fullmatch(type.name)
            for source in kernel.sources(code, value, _LENGTH) if is_known else ():
                yield from [source] if source.is_field else _lengths(kernel, source, copies - 1)


def _only_scale(sizes: list[Size] | None) -> Size | None:
    """A size that is divided by another in the same breath converts between element counts."""
    powers = _powers(sizes or [])
    above = [name for name, power in powers.items() if power > 0]
    if not sizes or len(above) != 1 or powers[above[0]] != 1:
        return None
    scale = next(size for size in reversed(sizes) if size.name == above[0] and size.power > 0)
    if any(size.power > 0 and size.name != scale.name for size in sizes):
        return None  # a count was converted to the other type, which may be the tensor's
    beside = (size for size in sizes if size.source is scale.source)
    return None if any(powers.get(size.name, 0) < 0 for size in beside) else scale


def _powers(sizes: list[Size]) -> dict[str, int]:
    powers: Counter[str] = Counter()
    for size in sizes:
        powers[size.name] += size.power
    return {name: power for name, power in powers.items() if power}


def _sizes(kernel: Kernel, source: Source, part: n.Expression, copies: int) -> list[Size] | None:
    """The `sizeof` factors of a part of a value. None: they cannot be told."""

    def within(inner: n.Expression) -> list[Size] | None:
        return _sizes(kernel, source, inner, copies)

    match part := unconverted(part, source.code):
        case n.SizeOf():
            return [Size(source, part)]
        case n.Binary(operator="*", left=left, right=right):
            return _product(within(left), within(right), 1)
        case n.Binary(operator="/", left=left, right=right):
            return _product(within(left), within(right), -1)
        case n.Call(arguments=[left, right]) if _DIVIDES.search(part.name):
            return _product(within(left), within(right), -1)
        case n.Call(arguments=[rounded, *_]) if _ROUNDS.search(part.name):
            return None if part.template_arguments else within(rounded)
        case (
            n.Binary(operator="+" | "-", left=left, right=right)
            | n.Ternary(then=left, otherwise=right)
        ):
            return _agreed([within(left), within(right)])
        case n.Name() | n.Member() if copies:
            values = kernel.sources(source.code, part)
            found = [_sizes(kernel, each, each.value, copies - 1) for each in values]
            is_rescaled = any(each.operator in ("*", "/") for each in values)
            return None if is_rescaled and any(found) else _agreed(found)
    return None if _has_size(part) else []


def _product(left: list[Size] | None, right: list[Size] | None, power: int) -> list[Size] | None:
    if left is None or right is None:
        return None
    return [*left, *(replace(size, power=size.power * power) for size in right)]


def _agreed(alternatives: list[list[Size] | None]) -> list[Size] | None:
    scaled = [sizes for sizes in alternatives if sizes and _powers(sizes)]
    if None in alternatives or any(_powers(sizes) != _powers(scaled[0]) for sizes in scaled):
        return None
    return scaled[0] if scaled else []
