"""Each place where a host function puts, or may put, a value into a variable or a field."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from ascendlint.fields.code import Code, Slot, bare, held_type
from ascendlint.fields.host import Host
from ascendlint.fields.structs import TilingField
from ascendlint.layout import Struct
from ascendlint.project.scope import Scope, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable

# The position of the source in each. The destination is first, and the size is last.
COPIES = {"memcpy": 1, "memmove": 1, "memcpy_s": 2, "memmove_s": 2}
RUNTIME_COPIES = {"aclrtMemcpy": 2, "aclrtMemcpyAsync": 2}  # their size is not last
_SOURCES = COPIES | RUNTIME_COPIES

_ONLY_READS = re.compile(
    r"\w*(?:LOG|CHECK|TPL|PRINT|Ceil|Floor|printf)\w*|Set(?:BlockDim|TilingKey)|set_\w+"
    r"|min|max|to_string|memset(?:_s)?|Append|aclrt(?:Malloc|Free)\w*|free|from_blob"
)
_DESIGNATOR = re.compile(r"\.\s*(\w+)")


class Store(msgspec.Struct, frozen=True):
    slots: Sequence[Slot]  # any one of these
    value: n.Expression | None  # None: it is handed to code that may write it
    node: n.Node
    code: Code
    operator: str = ""  # of `+=` and its kin


def stores(host: Host, code: Code) -> Iterator[Store]:
    for node in code.nodes:
        match node:
            case n.Assign(target=target, value=value):
                yield from _assigned(code, node, code.slots(target), code.type(target), value)
            case n.Declare(value=n.Expression() as value):
                yield from _declared(host, code, node, value)
            case n.Braces(type=text) if text:
                yield from _aggregate(code, held_type(code.scope, text), node)
            case n.Return(value=n.Braces(type="") as value):
                yield from _aggregate(code, held_type(code.scope, code.function.returns), value)
            case n.Return(value=n.Expression() as value) if _is_writable(code.function.returns):
                yield Store(_pointed_at(code, value), None, node, code)
            case n.Call():
                yield from _called(host, code, node)
            case n.Cast(type=text, operand=operand) if _is_writable(text):
                is_argument = isinstance(code.parents[node], n.Call)
                if not is_argument and not code.structs_of(node):
                    yield from _handed_over(code, operand)


def _is_writable(type: str) -> bool:
    return ("*" in type or "&" in type) and not re.search(r"\bconst\b", type)


def _declared(host: Host, code: Code, local: n.Declare, value: n.Expression) -> Iterator[Store]:
    type = held_type(code.scope, local.type)
    declared = code.scope.type(local.type)
    is_list = local.dimensions or (declared and type and declared.name != type.name)
    if isinstance(value, n.Braces) and is_list:
        yield from _elements(code, type, value.items)
    elif isinstance(value, n.Braces) and type and not type.builtin_size:
        constructors = host.constructors(type.name)
        if not constructors:
            yield from _aggregate(code, type, value)
        if not code.structs.of(code.unit, type):
            yield from _passed(code, value.items, constructors)
    if _is_writable(local.type) or not code.structs.of(code.unit, type):
        yield Store([local], value, local, code)
    elif not isinstance(value, n.Braces):
        yield from _assigned(code, local, [local], type, value)


def _elements(code: Code, type: Type | None, items: Sequence[n.Expression]) -> Iterator[Store]:
    """Of an array or a container. Inner braces may be rows, or may be left out."""
    for item in items:
        if not isinstance(item, n.Braces):
            if not code.structs_of(item):
                yield from _filled(code, code.structs.of(code.unit, type), item)
        elif not item.type:
            yield from _aggregate(code, type, item)


def _assigned(
    code: Code, node: n.Node, slots: Sequence[Slot], type: Type | None, value: n.Expression
) -> Iterator[Store]:
    yield Store(slots, value, node, code, node.operator if isinstance(node, n.Assign) else "")
    if isinstance(value, n.Braces):
        yield from _aggregate(code, None if value.type else type, value)
    elif _is_whole(code, node) and not code.structs_of(value):
        yield from _filled(code, code.structs.of(code.unit, type), node)
    elif code.fields(value):
        targets = (each for each in slots if isinstance(each, n.Declare | Variable))
        if any("*" in each.type for each in targets):  # a pointer to a field, kept for later
            yield Store(code.slots(value), None, node, code)


def _is_whole(code: Code, node: n.Node) -> bool:
    """Whether an assignment is to an object, and not to a pointer."""
    found = code.variable(node.target) if isinstance(node, n.Assign) else None
    return not found or not re.search(r"\*|_ptr\b", found[0].type)


def _aggregate(code: Code, type: Type | None, braces: n.Braces) -> Iterator[Store]:
    if not type or not type.definition or not (inside := type.inside) or not braces.items:
        return
    members = [each for each in type.definition.fields if code.unit.compiles(each)]
    for index, item in enumerate(braces.items):
        member = members[index] if index < len(members) else None
        named = _DESIGNATOR.match(code.body.text(item)) if isinstance(item, n.Unknown) else None
        if named and isinstance(item, n.Unknown) and item.parts:
            member, item = next((m for m in members if m.name == named[1]), None), item.parts[-1]
        if not member or type.definition.bases or _elides_braces(inside, member, item):
            yield from _filled(code, code.structs.of(code.unit, type), braces)
            return
        slot = code.structs.declared_by(code.unit, member) or member
        yield from _assigned(code, item, [slot], held_type(inside, member.type), item)


def _elides_braces(scope: Scope, member: Variable, item: n.Expression) -> bool:
    """Whether the items that follow may belong to this member too."""
    type = held_type(scope, member.type)
    is_single = type and type.builtin_size and not member.dimensions
    return not is_single and not isinstance(item, n.Braces)


def _called(host: Host, code: Code, call: n.Call) -> Iterator[Store]:
    arguments = call.arguments
    if len(arguments) == 1 and (fields := code.accessed(call, "set_")):
        yield Store(fields, arguments[0], call, code)
    elif len(arguments) > _SOURCES.get(call.name, len(arguments)):
        target, source = bare(arguments[0]), bare(arguments[_SOURCES[call.name]])
        if code.structs_of(target) != code.structs_of(source) or not code.structs_of(target):
            yield from _handed_over(code, target)
    elif call.name in ("push_back", "emplace_back") and isinstance(call.callee, n.Member):
        yield from (Store(code.slots(call.callee.owner), a, call, code) for a in arguments)
        yield from _elements(code, code.type(call.callee.owner), arguments)
    else:
        callees = host.callees(code, call)
        if callees or not only_reads(host, call):
            yield from _passed(code, arguments, callees)
        elif call.name in host.entries and any(_is_bare_list(each) for each in arguments):
            yield from _filled(code, list(code.structs.by_place.values()), call)
        if not callees and _is_only_declared(code, call):
            made = (each for each in code.structs_of(call) if not each.is_macro)
            yield from _filled(code, list(made), call)  # by a function whose body is out of sight
        if isinstance(call.callee, n.Member) and not callees and code.declarations(call.callee):
            plain = (each for each in code.structs_of(call.callee.owner) if not each.is_macro)
            yield from _filled(code, list(plain), call)  # a method whose body is out of sight


def _is_bare_list(argument: n.Expression) -> bool:
    return isinstance(argument, n.Braces) and not argument.type


def only_reads(host: Host, call: n.Call) -> bool:
    """Of a call whose body is out of sight. A launch copies what it is given."""
    named = call.callee if isinstance(call.callee, n.Call) else call  # a launch macro's result
    first = named.arguments[0] if named.arguments else None
    kernel = first.plain if isinstance(first, n.Name) else None
    is_launch = kernel in host.entries or call.name.removeprefix("aclrtlaunch_") in host.entries
    return is_launch or bool(_ONLY_READS.fullmatch(call.name))


def _is_only_declared(code: Code, call: n.Call) -> bool:
    found = [each.declaration for each in code.declarations(call.callee)]
    return bool(found) and all(isinstance(each, Function) and not each.body for each in found)


def _passed(
    code: Code, arguments: Sequence[n.Expression], callees: Sequence[Function]
) -> Iterator[Store]:
    for index, argument in enumerate(arguments):
        parameters = [p for callee in callees for p in callee.parameters[index : index + 1]]
        yield from (Store([each], argument, argument, code) for each in parameters)
        for each in parameters if isinstance(argument, n.Braces) else ():
            yield from _elements(code, held_type(code.scope, each.type), [argument])
        writable = [p for p in parameters if _may_write(code, p)]
        if not parameters or any(
            re.search(r"\b(?:void|char|u?int8_t)\b", p.type) for p in writable
        ):
            yield from _handed_over(code, argument)
        elif writable:
            yield Store(_pointed_at(code, argument), None, argument, code)


def _may_write(code: Code, parameter: Variable) -> bool:
    if parameter.constant:
        return False
    if parameter.dimensions or _is_writable(parameter.type):
        return True
    aliased = code.scope.type(parameter.type)
    return bool(aliased and aliased.reference and "const" not in parameter.type)


def _pointed_at(code: Code, pointer: n.Expression) -> list[Slot]:
    pointer = bare(pointer)
    if isinstance(pointer, n.Binary) and pointer.operator == "+":
        return [each for each in code.fields(bare(pointer.left)) if each.field.dimensions]
    slots = code.slots(pointer)
    if isinstance(pointer, n.Call):  # the getter of a scalar gives a copy
        return [
            each for each in slots if not isinstance(each, TilingField) or each.field.dimensions
        ]
    return slots


def _handed_over(code: Code, pointer: n.Expression) -> Iterator[Store]:
    yield Store(_pointed_at(code, pointer), None, pointer, code)
    yield from _filled(code, code.structs_of(bare(pointer)), pointer)


def _filled(code: Code, structs: Sequence[Struct], node: n.Node) -> Iterator[Store]:
    for struct in structs:
        yield Store(code.structs.within(struct), None, node, code)
