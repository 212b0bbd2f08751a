"""How many bytes lie behind a pointer in host code, where that is a constant."""

from collections.abc import Iterator
from math import prod

import msgspec
from msgspec.structs import replace

from ascendlint.fields.code import Code, held_type
from ascendlint.fields.host import Host
from ascendlint.fields.structs import TilingField
from ascendlint.finding import Unresolved
from ascendlint.project.scope import Scope
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.lower import parse_expression

MAX_HOPS = 4

_KEEPS_LENGTH = ("data", "size", "at", "begin", "end", "empty", "front", "back")


class Extent(msgspec.Struct, frozen=True):
    name: str
    place: Place  # of the declaration
    count: int
    element_size: int
    unresolved: tuple[Unresolved, ...] = ()  # whether it is really passed

    @property
    def size(self) -> int:
        return self.count * self.element_size


def extents(
    host: Host, code: Code, pointer: n.Expression, hops: int = MAX_HOPS
) -> Iterator[Extent | None]:
    """One for each thing that it may point to; None for one whose length is not known."""
    match pointer:
        case n.Cast(operand=inner):
            yield from extents(host, code, inner, hops)
        case n.Ternary(then=then, otherwise=otherwise):
            yield from extents(host, code, then, hops)
            yield from extents(host, code, otherwise, hops)
        case (
            n.Binary(operator="+", left=inner, right=offset)
            | n.Unary(operator="&", operand=n.Index(owner=inner, index=offset))
        ) if not isinstance(inner, n.Cast):
            skipped = code.constant(offset)
            for whole in extents(host, code, inner, hops):
                known = whole and skipped is not None and not _has_rows(code, inner)
                yield (
                    replace(whole, count=whole.count - (skipped or 0)) if whole and known else None
                )
        case n.Unary(operator="&", operand=n.Name() as name):
            yield _addressed(code, name)
        case n.Call(callee=n.Member(owner=owner)) if pointer.name == "data":
            yield declared_extent(code, owner)
        case n.Call():
            fields = code.accessed(pointer, "get_")
            yield field_extent(fields[0]) if len(fields) == 1 else None
        case n.Name() if (local := code.local(pointer)) and _is_pointer(local):
            yield from _followed(host, code, local, hops) if hops else [None]
        case _:
            yield declared_extent(code, pointer)


def field_extent(field: TilingField) -> Extent | None:
    type = field.field.type
    if not type.count or not type.element_size:
        return None
    return Extent(field.name, field.field.place, type.count, type.element_size)


def _has_rows(code: Code, array: n.Expression) -> bool:
    return bool((found := code.variable(array)) and len(found[0].dimensions) > 1)


def _is_pointer(local: n.Declare | Variable) -> bool:
    if isinstance(local, Variable):  # an array parameter is a pointer, whatever its brackets say
        return "*" in local.type or bool(local.dimensions)
    return not local.dimensions and ("*" in local.type or local.type == "auto")


def _followed(
    host: Host, code: Code, pointer: n.Declare | Variable, hops: int
) -> Iterator[Extent | None]:
    targets = (node.target for node in code.nodes if isinstance(node, n.Assign))
    if any(isinstance(each, n.Name) and code.local(each) is pointer for each in targets):
        yield None
    elif isinstance(pointer, n.Declare):
        yield from extents(host, code, pointer.value, hops - 1) if pointer.value else [None]
    else:
        index = code.function.parameters.index(pointer)
        calls = [(c, call) for c, call in host.calls_to(code.function) if call.arguments[index:]]
        for caller, call in calls:
            guesses = tuple(_unless_reached(host, code, caller, call))
            for each in extents(host, caller, call.arguments[index], hops - 1):
                yield each and replace(each, unresolved=each.unresolved + guesses)
        if not calls:
            yield None


def _unless_reached(host: Host, helper: Code, caller: Code, call: n.Call) -> Iterator[Unresolved]:
    if (count := len(host.callees(caller, call))) > 1:
        yield Unresolved(caller.body.place(call), f"`{call.name}` may be any of {count} functions")
    for node in helper.nodes:
        test = node.subject if isinstance(node, n.Switch) else None
        test = node.condition if isinstance(node, n.Branch | n.Ternary) else test
        names = (each for each in n.walk(test) if isinstance(each, n.Name)) if test else ()
        if test and any(helper.local(name) in helper.function.parameters for name in names):
            yield Unresolved(helper.body.place(test), "this test of an argument is not followed")


def _addressed(code: Code, name: n.Name) -> Extent | None:
    """A member may be the first of several that are copied together, so only a local counts."""
    local = code.local(name)
    type = code.scope.type(local.type) if local else None
    if not local or not type or type.reference or type.pointers or not type.builtin_size:
        return None
    if local.dimensions:
        return declared_extent(code, name)
    return Extent(local.name, _place(code, local), 1, type.builtin_size)


def _place(code: Code, variable: n.Declare | Variable) -> Place:
    if isinstance(variable, n.Declare):
        return code.body.place(variable)
    return code.unit.place(variable)


def declared_extent(code: Code, array: n.Expression) -> Extent | None:
    """Of an array, a `std::array`, or a local vector that keeps the length it is built with."""
    if not (found := code.variable(array)):
        return None
    variable, scope = found
    type, element = scope.type(variable.type), held_type(scope, variable.type)
    if not type or not element or not element.builtin_size or type.pointers:
        return None
    if variable.dimensions:
        counts = [_length(code, scope, variable, text) for text in variable.dimensions]
    elif type.name == "array" and len(type.arguments) == 2:
        counts = [_length(code, type.arguments[1].scope, variable, type.arguments[1].text)]
    elif type.name == "vector" and isinstance(variable, n.Declare) and not type.reference:
        counts = [_vector_length(code, variable)]
    else:
        return None
    count = prod(each or 0 for each in counts)
    return (
        Extent(variable.name, _place(code, variable), count, element.builtin_size)
        if count
        else None
    )


def _length(code: Code, scope: Scope, array: n.Declare | Variable, text: str) -> int | None:
    if not text.strip():
        value = parse_expression(f"T{array.value}") if isinstance(array.value, str) else array.value
        is_flat = isinstance(value, n.Braces) and len(array.dimensions) == 1
        return len(value.items) if is_flat and isinstance(value, n.Braces) else None
    if isinstance(array, n.Declare):
        return code.constant(parse_expression(text, array.start))
    return length.value if (length := scope.constant(text)) else None


def _vector_length(code: Code, vector: n.Declare) -> int | None:
    uses = (node for node in code.nodes if isinstance(node, n.Name) and code.local(node) is vector)
    for parent in (code.parents[use] for use in uses):
        is_method = isinstance(parent, n.Member) and parent.name.last.name in _KEEPS_LENGTH
        if not is_method and not isinstance(parent, n.Index):
            return None
    if not isinstance(given := vector.value, n.Braces) or not given.items:
        return None
    is_list = code.body.text(given).startswith("{")
    return len(given.items) if is_list else code.constant(given.items[0])


def byte_count(code: Code, size: n.Expression) -> int | None:
    """A constant that may hold the `sizeof` of an array."""
    match size:
        case n.SizeOf(operand=text):
            array = declared_extent(code, parse_expression(text, size.start))
            return array.size if array else code.constant(size)
        case n.Binary(operator="*", left=left, right=right):
            first, second = byte_count(code, left), byte_count(code, right)
            return first * second if first and second else None
    return code.constant(size)
