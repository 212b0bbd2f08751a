"""The host of kernels that are launched directly, and the plain structs that it passes them."""

import re
from collections.abc import Iterator

from ascendlint.fields.code import Code, bare, held_type
from ascendlint.fields.host import Host, host_of, host_roots
from ascendlint.fields.stores import RUNTIME_COPIES, only_reads
from ascendlint.layout import Struct
from ascendlint.layout.sides import kernels_of
from ascendlint.project import Operator
from ascendlint.project.bodies import Unreadable
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Function, Variable
from ascendlint.syntax.text import words

_ALLOCATORS = ("malloc", "calloc")
_FIELD_STORE = re.compile(r"[.>](?<!this->)\s*(\w+)\s*(?:\[[^;=]*\]\s*)?=(?!=)(?![^;]*[.>]\s*\1\b)")


def launcher_of(operator: Operator) -> Host | None:
    """None if no kernel of the operator is launched directly with a struct."""
    if any(operator.project.file(p).mentions("TilingContext|OP_ADD") for p in operator.host_files):
        return None  # the framework launches it, whatever its samples do
    units = [unit for root in kernels_of(operator) for unit in operator.variants(root)]
    passed = {name for unit in units for name in _passed_structs(unit)}
    if not passed and not host_of(operator).structs.fields:
        return None
    if not (kernels := [root for root in kernels_of(operator) if operator.launches(root)]):
        return None
    launching = [path for root in kernels for path in operator.launching_files(root)]
    users = operator.roots_mentioning(rf"\b(?:{'|'.join(sorted(passed))})\b") if passed else []
    roots = [*host_roots(operator), *launching, *(r for r in users if r not in kernels)]
    entries = {f.name for unit in units for f in unit.functions if f.is_entry}
    return Host(operator, list(dict.fromkeys(roots)), passed, entries)


def _passed_structs(unit: Unit) -> Iterator[str]:
    for entry in (function for function in unit.functions if function.is_entry):
        texts = [parameter.type for parameter in entry.parameters]
        if any(isinstance(each, Class) for word in unit.words(entry) for each in unit.named(word)):
            texts += _read_from_parameters(unit, entry)
        scope = Scope.of_body(unit, entry)
        for text in texts:
            type = held_type(scope, text.replace("__gm__", " "))
            if type and type.definition and type.definition.keyword == "struct":
                yield type.definition.name


def _read_from_parameters(unit: Unit, entry: Function) -> Iterator[str]:
    """The types that a parameter is cast to, or that a call may copy one into."""
    try:
        nodes = list(n.walk(unit.body(entry).block))
    except Unreadable:
        return  # the rules about kernels list it
    parameters = {parameter.name for parameter in entry.parameters}
    declared = {node.name: node.type for node in nodes if isinstance(node, n.Declare)}
    for node in nodes:
        match node:
            case n.Cast(type=type, operand=n.Name(plain=name)) if name in parameters:
                yield type
            case n.Call(callee=n.Name(), arguments=[_, _] as pair):
                names = {each.plain or "" for each in map(bare, pair) if isinstance(each, n.Name)}
                if names & parameters:
                    yield from (declared[name] for name in names if name in declared)


def stored_by_kernels(operator: Operator) -> set[str]:
    """The names of the members that device code assigns to, other than from their namesakes."""
    units = (unit for root in kernels_of(operator) for unit in operator.variants(root))
    return {
        name
        for unit in units
        for function in unit.functions
        if function.is_entry or "__aicore__" in function.head
        for name in _FIELD_STORE.findall(unit.text_with_macros(function))
    }


def filled_unseen(host: Host) -> Iterator[Struct]:
    """Those that come from a caller out of sight, from other bytes, or from a global's value."""
    names = {struct.name for struct in host.structs.by_place.values()}
    for function in host.functions:
        takes = any(not names.isdisjoint(words(each.type)) for each in function.parameters)
        if not takes and names.isdisjoint(host.words(function)):
            continue
        if not (code := host.code(function)):
            continue
        if takes and not any(host.calls_to(function)):
            for parameter in function.parameters:
                yield from host.structs.of(code.unit, held_type(code.scope, parameter.type))
        for node in code.nodes:
            is_cast = isinstance(node, n.Cast) and "*" in node.type and code.structs_of(node)
            if is_cast and isinstance(node, n.Cast) and not _is_fresh(host, code, node.operand):
                yield from code.structs_of(node)
    declarations = [each for file in host.files.values() for each in file.outline.declarations]
    classes = {each.name: each for each in declarations if isinstance(each, Class)}
    for each in declarations:
        if isinstance(each, Variable) and (each.value or "extern" in each.head):
            members = (
                field
                for word in words(each.type) & classes.keys()
                for field in classes[word].fields
            )
            held = words(" ".join([each.type, *(member.type for member in members)]))
            yield from (struct for struct in host.structs.by_place.values() if struct.name in held)


def _is_fresh(host: Host, code: Code, memory: n.Expression) -> bool:
    """Whether nothing has written to memory, unless as the struct that it is cast to."""
    if code.structs_of(memory := bare(memory)):
        return True
    if isinstance(memory, n.Call):
        return memory.name in _ALLOCATORS
    local = code.local(memory) if isinstance(memory, n.Name) else None
    if not isinstance(local, n.Declare):
        return False
    if local.value and code.body.text(local.value) not in ("nullptr", "NULL"):
        value = bare(local.value)
        if not isinstance(value, n.Call) or value.name not in _ALLOCATORS:
            return False
    uses = (node for node in code.nodes if isinstance(node, n.Name) and code.local(node) is local)
    return all(_leaves_alone(host, code, use) for use in uses)


def _leaves_alone(host: Host, code: Code, pointer: n.Node) -> bool:
    match parent := code.parents[pointer]:
        case n.Cast() | n.Unary(operator="&"):
            return bool(code.structs_of(parent)) or _leaves_alone(host, code, parent)
        case n.Call(arguments=[first, *_]) if parent.name in RUNTIME_COPIES:
            return first is not pointer
    return isinstance(parent, n.Call) and only_reads(host, parent)
