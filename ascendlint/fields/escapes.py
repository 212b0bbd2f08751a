"""The tiling fields whose address a host function lets go where stores are not followed."""

import re
from collections.abc import Iterator

from ascendlint.fields.code import Code
from ascendlint.fields.host import Host
from ascendlint.fields.structs import TilingField
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable

_KEEPS = ("push_back", "emplace_back")


def escaped_fields(host: Host, code: Code) -> Iterator[TilingField]:
    for node in code.nodes:
        match node:
            case n.Assign(target=n.Ternary() as choice):
                yield from _arms(code, choice)
            case n.Declare(value=n.Ternary() as choice) if _is_reference(node):
                yield from _arms(code, choice)
            case n.Declare(value=n.Expression() as whole) if node.name.startswith("["):
                bound = code.structs_of(whole) if _is_reference(node) else ()
                yield from (field for struct in bound for field in code.structs.within(struct))
            case n.Evaluate(expression=expression):
                while isinstance(expression, n.Binary) and expression.operator == ">>":  # a stream
                    yield from code.fields(expression.right)
                    expression = expression.left
            case n.Expression() if fields := _addressed(code, node):
                yield from fields if _escapes(host, code, node) else ()


def _is_reference(local: n.Declare) -> bool:
    return "&" in local.type and not local.constant


def _arms(code: Code, choice: n.Expression) -> list[TilingField]:
    if isinstance(choice, n.Ternary):
        return [*_arms(code, choice.then), *_arms(code, choice.otherwise)]
    return code.fields(choice)


def _addressed(code: Code, node: n.Expression) -> list[TilingField]:
    """By `&`, by an array or a row of one that decays, or by a local pointer."""
    if isinstance(node, n.Unary):
        return code.fields(node) if node.operator == "&" else []
    depth = 0
    while isinstance(node, n.Index):
        node, depth = node.owner, depth + 1
    if not isinstance(node, n.Name | n.Member | n.Call):
        return []
    local = code.local(node) if isinstance(node, n.Name) else None
    if isinstance(local, n.Declare) and "*" in local.type:
        return [] if depth else code.fields(node)
    if isinstance(local, n.Declare) and isinstance(local.value, n.Index):
        return []
    return [each for each in code.fields(node) if len(each.field.dimensions) > depth]


def _escapes(host: Host, code: Code, address: n.Node) -> bool:
    match parent := code.parents[address]:
        case n.Cast(type=type):
            return "*" in type and _escapes(host, code, parent)
        case n.Binary(operator=operator):
            return operator in ("+", "-") and _escapes(host, code, parent)
        case n.Ternary(condition=condition):
            return address is not condition and _escapes(host, code, parent)
        case n.Unary(operator="*") | n.Index():
            outer = code.parents[parent]
            return isinstance(outer, n.Assign) and outer.target is parent
        case n.Declare(type=type, value=n.Expression() as value):
            is_followed = re.search("[*&]", type) and code.fields(value)
            return not is_followed and not _is_read_only(parent)
        case n.Call(arguments=arguments) if address in arguments:
            index = arguments.index(address)
            parameters = [p for f in host.callees(code, parent) for p in f.parameters[index:][:1]]
            if parameters:
                return not all(map(_is_read_only, parameters))
            return parent.name in _KEEPS or (parent.name.startswith("mem") and not index)
        case n.Assign(value=value):
            return address is value
    return isinstance(parent, n.Braces)


def _is_read_only(pointer: n.Declare | Variable) -> bool:
    """A `const T` may be a constant pointer to what is not constant."""
    return pointer.constant and bool(pointer.dimensions or re.search("[*&]", pointer.type))
