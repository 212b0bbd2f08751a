"""Where an operator's kernels read the fields of its tiling structs."""

import re
from collections.abc import Collection, Iterator
from functools import cache, partial

import msgspec

from ascendlint.closure import closure
from ascendlint.fields.code import Code
from ascendlint.fields.structs import TilingField, TilingStructs
from ascendlint.finding import Skip
from ascendlint.layout.registrations import kernel_calls, registered_for, struct_text
from ascendlint.layout.sides import kernels_of
from ascendlint.project import Operator
from ascendlint.project.bodies import Unreadable
from ascendlint.project.memo import once
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Function, Variable

_MEMBER = re.compile(r"[.>]\s*([A-Za-z_]\w*)")


class Read(msgspec.Struct, frozen=True):
    fields: tuple[TilingField, ...]  # of any one of these
    place: Place
    is_used: bool  # false if it is only copied to a variable that nothing reads


def member_names(operator: Operator) -> set[str]:
    """What the kernels may read, found without parsing them."""
    paths = closure(kernels_of(operator), operator.project.includes.included)
    return {name for p in paths for name in _MEMBER.findall(operator.project.file(p).uncommented)}


def reads(operator: Operator, structs: TilingStructs, names: set[str]) -> Iterator[Read | Skip]:
    """The reads of the fields with these names, in the functions that an entry may reach."""
    for root in kernels_of(operator):
        for unit in operator.variants(root):
            files = unit.preprocessed.files.values()
            texts = [file.uncommented for file in files]
            if names.isdisjoint(name for text in texts for name in _MEMBER.findall(text)):
                continue
            default = _default_struct(operator, unit)
            reached = _reached(unit)
            for function in unit.functions:
                if function in reached and names & unit.words(function):
                    try:
                        yield from _reads_in(Code(unit, function, structs, default), names)
                    except Unreadable as failure:
                        yield failure.skip


def _reached(unit: Unit) -> set[Function]:
    """An entry that a macro defines is not in the outline, and may call anything."""
    entries = [function for function in unit.functions if function.is_entry]
    if not entries:
        return set(unit.functions)
    is_used = cache(partial(_is_named_outside, unit))

    def callees(function: Function) -> list[Function]:
        return [
            f for f in unit.calls.callees(function) if not f.class_name or is_used(f.class_name)
        ]

    return set(closure(entries, callees))


def _is_named_outside(unit: Unit, class_name: str) -> bool:
    """A class that only its own definition and methods name has no object."""
    files = unit.preprocessed.files.values()
    declared = [each for file in files for each in file.declarations]
    functions = (f for file in files for f in file.functions)
    methods = [f for f in functions if f.body and f.class_name == class_name]
    own = sum(isinstance(each, Class) and each.name == class_name for each in declared)
    # Each method that is defined outside names it, and so does each constructor's declaration.
    own += sum(bool(f.qualifier) + (f.name.lstrip("~") == class_name) for f in methods)
    own += sum(bool(f.qualifier) for f in methods if f.name.lstrip("~") == class_name)
    mention = re.compile(rf"{re.escape(class_name)}\b(?<!\w{re.escape(class_name)})")
    return sum(len(mention.findall(file.uncommented)) for file in files) > own


def _default_struct(operator: Operator, unit: Unit) -> str:
    """What plain `GET_TILING_DATA` gives; empty if that is not known."""
    found = set(map(struct_text, kernel_calls(unit).defaults)) or {
        each.struct for each in registered_for(operator, unit) if each.key is None
    }
    return found.pop() if len(found) == 1 else ""


def _reads_in(code: Code, names: Collection[str]) -> Iterator[Read]:
    for node in code.nodes:
        if not isinstance(node, n.Member) or (name := node.name.last.name) not in names:
            continue
        parent = code.parents[node]
        if isinstance(parent, n.Assign) and parent.target is node and not parent.operator:
            continue
        fields = tuple(code.fields(node))
        if (
            fields
            and not _is_scratch(code, fields[0])
            and (code.type(node.owner) or not _has_rival(code, name))
        ):
            yield Read(fields, code.body.place(node), _is_used(code, node))


def _is_scratch(code: Code, field: TilingField) -> bool:
    """Whether the function fills an array of its copy of the tiling data itself."""
    stores = (node for node in code.nodes if isinstance(node, n.Assign) and not node.operator)
    return bool(field.field.dimensions) and any(code.slots(s.target) == [field] for s in stores)


def _has_rival(code: Code, name: str) -> bool:
    """Whether an object of unknown type may have the member without being tiling data."""
    members = _struct_members(code.unit).get(name, ())
    return any(not code.structs.declared_by(code.unit, member) for member in members)


@once
def _struct_members(unit: Unit) -> dict[str, list[Variable]]:
    found: dict[str, list[Variable]] = {}
    for file in unit.preprocessed.files.values():
        for each in file.declarations:
            if isinstance(each, Class) and each.keyword == "struct":
                for member in each.fields:
                    found.setdefault(member.name, []).append(member)
    return found


def _is_used(code: Code, read: n.Member) -> bool:
    match next(each for each in code.around(read) if not isinstance(each, n.Cast | n.Index)):
        case n.Declare() as local:
            names = (node for node in code.nodes if isinstance(node, n.Name))
            return any(code.local(name) is local for name in names)
        case n.Assign(operator="", target=target) if found := code.variable(target):
            copy = found[0]
            if isinstance(copy, Variable) and copy.owner:
                return _is_member_read(code.unit, copy)
    return True


def _is_member_read(unit: Unit, member: Variable) -> bool:
    use = re.compile(rf"\b{re.escape(member.name)}\b(?!\s*=[^=])")
    users = (function for function in unit.functions if member.name in unit.words(function))
    texts = (unit.text_with_macros(function) for function in users)
    # `size = tiling->size` names the member twice, and reads it neither time.
    copying = re.compile(rf"\b{re.escape(member.name)}\s*=[^=;]*[.>]\s*\w+\s*\)?\s*;")
    return any(use.search(copying.sub("", text)) for text in texts)
