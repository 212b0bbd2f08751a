"""An attribute is read as another type than its `OpDef` declares.

The runtime packs an operator's attributes into one buffer, in the order of the `Attr` calls, with
no padding and no record of their types. `GetAttrPointer<T>(i)` casts the address of the `i`th to
`T`, and `GetInt`, `GetFloat` and the others do the same. Nothing is checked or converted. An index
past the last attribute gives a null pointer.

| Declared | Stored as |
|---|---|
| `Int`, `Float`, `Bool` | `int64_t`, `float`, `bool` |
| `String` | characters that end in a zero |
| `ListInt`, `ListFloat`, `ListBool` | a `ContinuousVector` of those three |
| `ListListInt` | a `ContinuousVectorVector` |

| Severity | When |
|---|---|
| error | The value is garbage: another kind of type, a wider type, or list items of another type. |
| warning | The same, but only under some condition, in a function that no registration leads to, or in an operator whose attributes can also come from a `REG_OP` prototype or a launcher's `OP_ATTR`. Nothing uses the garbage: it is only printed, or copied to a variable or a tiling field that is never used. An `Int` is read as fewer than 32 bits. The index is past the last attribute. |
| info | An `Int` is read as 32 bits, or as unsigned. On a little-endian host that acts as a cast. Or the read is a fallback, for when another read gives nothing of use. Or every launcher's `OP_ATTR` passes the type that is read, such as a `double`; beside a `REG_OP` prototype, that is a warning. |
| silent | An inference function reads it as the `REG_OP` prototype declares it. The function also serves an operator for which the read is right. The pointer is only tested for null, a list is only counted, or a pointer to bytes is only cast or handed to `memcpy`. An index past the end in code that uses `GetAttrNum`, in code that other operators share, or where a prototype, a launcher or a `PrivateAttr` supplies more. |

Indices are followed through constants, enums, locals, `index++` and the arguments of helpers. Any
other index is listed as skipped. In a folder with several operators, a function belongs to those
whose registrations lead to it. Where operators of other folders share the code, a mismatch under a
condition may be meant for one of them, and is listed as skipped too. So is an index past the end
under a test of a string, and a mismatch in a spare copy of a file, in code that may be handed a
context that the host builds itself, or in a helper that also has a right way to read the attribute,
which its caller may choose.

## Bad

```cpp
// op_host/scale.cpp
static ge::graphStatus Tiling(gert::TilingContext *context)
{
    float factor = *context->GetAttrs()->GetAttrPointer<float>(0);
    return factor > 0 ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

class Scale : public OpDef {
public:
    explicit Scale(const char *name) : OpDef(name)
    {
        this->Attr("axis").Int();
        this->Attr("factor").Float();
        this->AICore().SetTiling(Tiling);
    }
};
OP_ADD(Scale);
```

## Good

```cpp
// op_host/scale.cpp
static ge::graphStatus Tiling(gert::TilingContext *context)
{
    float factor = *context->GetAttrs()->GetAttrPointer<float>(1);
    return factor > 0 ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

class Scale : public OpDef {
public:
    explicit Scale(const char *name) : OpDef(name)
    {
        this->Attr("axis").Int();
        this->Attr("factor").Float();
        this->AICore().SetTiling(Tiling);
    }
};
OP_ADD(Scale);
```
"""  # noqa: E501

import re
from collections.abc import Iterator, Sequence

import msgspec

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.opdef.attr_reads import AttrRead, attribute_reads
from ascendlint.opdef.attr_sources import AttrSource, attribute_sources, passed_type
from ascendlint.opdef.attr_uses import AttrUses
from ascendlint.opdef.dead_values import unused
from ascendlint.opdef.guards import guard_of, guard_within
from ascendlint.opdef.host_roles import HostRoles
from ascendlint.project import Operator
from ascendlint.project.kernel_builds import rivalry
from ascendlint.project.op_def import Attribute, Definition
from ascendlint.project.places import file_stem, is_header
from ascendlint.project.scope import Type
from ascendlint.syntax.declarations import Function

RULE = Rule("op-attr-type")

_LISTS = ("ContinuousVector", "TypedContinuousVector")
_SDK_TYPES = (*_LISTS, "ContinuousVectorVector", "string", "vector", "AscendString")
_STORED = {
    "Int": "int64_t",
    "Float": "float",
    "Bool": "bool",
    "String": "char",
    "ListInt": "TypedContinuousVector<int64_t>",
    "ListFloat": "TypedContinuousVector<float>",
    "ListBool": "TypedContinuousVector<bool>",
    "ListListInt": "ContinuousVectorVector",
}


class _Fault(msgspec.Struct, frozen=True):
    severity: Severity
    text: str
    is_narrowing: bool = False  # the right attribute, to all appearances, in too small a type


def check(operator: Operator) -> Iterator[Finding | Skip]:
    if not operator.definitions:
        return
    roles, reads = HostRoles(operator), list(attribute_reads(operator))
    known = [read for read in reads if isinstance(read, AttrRead)]
    for read in reads:
        if isinstance(read, Skip):
            yield read
            continue
        types = roles.served_by(read.function)
        served = [each for each in operator.definitions if each.type in types]
        served = [each for each in served if each.path == read.function.path] or served
        if types and not served:
            continue  # it is for an operator that is defined elsewhere
        if reason := _unknown(read, served):
            yield _skip(read, reason)
            continue
        found = [_judge(operator, roles, read, known, definition) for definition in served]
        if all(found):
            yield from filter(None, found[:1])


def _skip(read: AttrRead, reason: str) -> Skip:
    return Skip.at(read.place, f"an attribute is not checked: {reason}")


def _unknown(read: AttrRead, served: list[Definition]) -> str:
    if not served:
        return "it is not known which operator this function serves"
    if any(definition.attributes is None for definition in served):
        return "not all of the operator's `Attr` calls are in sight"
    return "" if read.is_known else "its index or type is not a constant"


def _judge(
    operator: Operator,
    roles: HostRoles,
    read: AttrRead,
    all_reads: list[AttrRead],
    definition: Definition,
) -> Finding | Skip | None:
    attributes, index = definition.attributes or (), read.index or 0
    if not 0 <= index < len(attributes):
        if roles.is_shared or _may_have_more(operator, read):
            return None
        if _is_under_test_of_name(operator, read):
            return _skip(read, "this branch may be for an operator with more attributes")
        return RULE.finding(
            Severity.WARNING,
            read.place,
            f"`{definition.type}` has no attribute at index {index}, so this is a null pointer",
            notes=_notes(read, Note(definition.place, f"attributes declared: {len(attributes)}")),
            help="count the `Attr` calls from 0, or declare the attribute",
            unresolved=_of_other_context(roles, read),
            symbol=f"{read.function.name}: attribute {index}",
        )
    attribute = attributes[index]
    fault = _fault(attribute.type, read) if attribute.type in _STORED else None
    if not fault or _follows_prototype(operator, read, definition):
        return None
    severity, text = fault.severity, fault.text
    declared = f"attribute {index}, `{attribute.name}`, is declared `{attribute.type}`"
    notes = _notes(read, Note(attribute.place, f"`{definition.type}` declares it here"))
    symbol = f"{read.function.name}: {attribute.name}"
    if read.type and (launcher := _agreeing_launcher(operator, read)):
        has_graph = any(
            each.prototype_of == definition.type for each in attribute_sources(operator)
        )
        return RULE.finding(
            min(severity, Severity.WARNING if has_graph else Severity.INFO),
            read.place,
            f"{declared} but is read as `{read.type.name}`: right for its launcher, not in a graph",
            notes=[*notes, Note(launcher.place, f"the launcher passes a `{read.type.name}` here")],
            help=f"change the launcher and the read together, to `{_STORED[attribute.type]}`",
            symbol=symbol,
        )
    unresolved = _of_other_context(roles, read)
    if severity is Severity.ERROR:
        unread = unused(operator, read.scope.unit, read.body, read.call)
        if unread == []:
            severity, text = Severity.WARNING, f"{text}; no result depends on it yet"
        unresolved += unread or ()
    if any(not _fault(attribute.type, other) for other in _alternatives(read, all_reads)):
        reason = "the helper has several ways to read it, and one is right"
        unresolved.append(Unresolved(read.place, reason, hides_code=True))
    if not fault.is_narrowing:
        guard = guard_of(operator, read.outer_body, read.outer_call)
        if guard and roles.is_shared:
            return _skip(read, "this branch may be for another operator that shares the code")
        unresolved += filter(None, [guard, *_unless_run(operator, roles, read)])
        beside = (AttrUses(other) for other in all_reads if other.body is read.body)
        if guard and any(uses.falls_back_on(read) for uses in beside):
            severity, text = Severity.INFO, f"{fault.text} if this fallback ever runs"
    help = f"check the index, and read it with `GetAttrPointer<{_STORED[attribute.type]}>`"
    if not fault.is_narrowing and (meant := _meant(read, attributes, all_reads)) is not None:
        help = (
            f"use index {meant} if `{attributes[meant].name}` is meant; "
            f"for `{attribute.name}`, use `GetAttrPointer<{_STORED[attribute.type]}>`"
        )
    return RULE.finding(
        severity,
        read.place,
        f"{declared} but {text}",
        notes=notes,
        help=help,
        symbol=symbol,
        unresolved=unresolved,
    )


def _agreeing_launcher(operator: Operator, read: AttrRead) -> AttrSource | None:
    """A launcher stores a `double` as it is, and widens every integer to 64 bits."""

    def agrees(launcher: AttrSource) -> bool:
        passed, type = passed_type(operator, launcher, read.index or 0), read.type
        if not passed or not type or passed.pointers or type.pointers:
            return False
        if passed.name in ("double", "float", "bool"):
            return passed.name == type.name
        return bool(passed.integer) and _holds(type, "Int")

    launchers = [source for source in attribute_sources(operator) if source.passed]
    return launchers[0] if launchers and all(map(agrees, launchers)) else None


def _meant(
    read: AttrRead, attributes: Sequence[Attribute], all_reads: list[AttrRead]
) -> int | None:
    """An attribute of the type that is read: the one its variable is named for, or a neighbour."""
    own, holder = read.index or 0, _letters(AttrUses(read).holder)
    named = [i for i, each in enumerate(attributes) if _letters(each.name) in holder]
    taken = {other.index for other in all_reads if other.function is read.function}
    beside = [i for i in (own + 1, own - 1) if 0 <= i < len(attributes) and i not in taken]
    longest = sorted(named, key=lambda i: -len(attributes[i].name))[:1]
    for index in () if longest == [own] else (*longest, *beside):
        if attributes[index].type in _STORED and not _fault(attributes[index].type, read):
            return index
    return None


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _follows_prototype(operator: Operator, read: AttrRead, definition: Definition) -> bool:
    """Inference runs on the nodes of a graph, whose attributes are those of `REG_OP`."""
    contexts = " ".join(parameter.type for parameter in read.function.parameters)
    if "Context" not in contexts:
        contexts = operator.project.file(read.function.path).bare
    if "TilingContext" in contexts or not re.search(r"Infer\w+Context", contexts):
        return False
    own = (each for each in attribute_sources(operator) if each.prototype_of == definition.type)
    types = (type for source in own for type in source.types[read.index :][:1])
    return any(type in _STORED and not _fault(type, read) for type in types)


def _of_other_context(roles: HostRoles, read: AttrRead) -> list[Unresolved]:
    built = roles.builder_before(read.function, read.place)
    reason = "it may read a context that the host builds itself, with other attributes"
    return [Unresolved(built, reason, hides_code=True)] if built else []


def _alternatives(read: AttrRead, all_reads: list[AttrRead]) -> Iterator[AttrRead]:
    """The other reads of its attribute in the overloads and branches of the same helper."""
    for other in all_reads:
        if other.index == read.index and AttrUses(read).is_chosen_by_caller_over(other):
            yield other
        is_rival = other.outer_call is read.outer_call and other.index == read.index
        if is_rival and (other.body is not read.body or guard_within(read.body, read.call)):
            yield other


def _unless_run(
    operator: Operator, roles: HostRoles, read: AttrRead
) -> Iterator[Unresolved | None]:
    """Why, besides a guard, the read may never meet the attributes of the `OpDef`."""
    if read.call is not read.outer_call:
        yield guard_within(read.body, read.call)
    if read.scope.unit.conditions_of(read.function):
        yield Unresolved(read.place, "it is under an `#if` that the build decides")
    if roles.is_unused(read.function):
        yield Unresolved(read.place, f"no registration leads to `{read.function.name}`")
    yield from _namesakes(operator, read.function)
    for source in attribute_sources(operator):
        yield Unresolved(source.place, "the attributes can also come from here")


def _namesakes(operator: Operator, function: Function) -> Iterator[Unresolved]:
    """The same function in a file of the same name, as in a folder of older versions."""
    twins = (p for p in operator.host_files if file_stem(p) == file_stem(function.path))
    for file in map(operator.project.file, twins):
        for other in file.functions:
            is_same = (other.class_name, other.name) == (function.class_name, function.name)
            if is_same and is_header(file.path) == is_header(function.path):
                place = file.place(other.start, other.end)
                yield from rivalry(operator, function.path, place, function.name)


def _notes(read: AttrRead, declaration: Note) -> list[Note]:
    helper = Note(read.body.place(read.call), "the helper reads it here")
    return [declaration] if read.call is read.outer_call else [helper, declaration]


def _is_under_test_of_name(operator: Operator, read: AttrRead) -> bool:
    """A helper that was written for several operators tells them apart by a string."""
    if not (guard := guard_of(operator, read.outer_body, read.outer_call)):
        return False
    return '"' in operator.project.file(guard.place.path).source.line_text(guard.place.line)


def _may_have_more(operator: Operator, read: AttrRead) -> bool:
    unit = read.scope.unit
    return (
        any("GetAttrNum" in unit.words(each) for each in (read.function, read.body.function))
        or any((read.index or 0) < len(source.types) for source in attribute_sources(operator))
        or any("PrivateAttr" in operator.project.file(path).bare for path in operator.host_files)
    )


def _fault(declared: str, read: AttrRead) -> _Fault | None:
    type, uses = read.type, AttrUses(read)
    if not type or not (type.builtin_size or type.name in _SDK_TYPES) or uses.is_only_tested:
        return None
    if type.builtin_size == 1 and uses.is_raw_bytes:
        return None
    reading = f"is read as `{type.name}{'*' * type.pointers}`"
    garbage = _Fault(Severity.ERROR, f"{reading}, which gives garbage")
    if declared == "ListListInt":
        return None if type.name == "ContinuousVectorVector" else garbage
    if declared.startswith("List"):
        return _item_fault(declared, type, uses) if type.name in _LISTS else garbage
    is_text = type.name == "char" and (read.call.name == "GetStr" or not uses.is_only_dereferenced)
    if is_text and declared != "String":
        return _Fault(Severity.ERROR, "is read as a string, which gives garbage")
    if declared != "Int" or not type.integer:
        return None if _holds(type, declared) else garbage
    if type.integer.bits == 64:
        huge = _Fault(Severity.INFO, f"{reading}, so a negative value turns huge", True)
        return None if type.integer.signed else huge
    loss = f"{reading}, which sees only its lowest {8 * (type.builtin_size or 1)} bits"
    if type.integer.bits < 32:
        return _Fault(Severity.WARNING, loss)
    return _Fault(Severity.INFO, loss, True)


def _item_fault(declared: str, list_type: Type, uses: AttrUses) -> _Fault | None:
    given = [argument.scope.type(argument.text) for argument in list_type.arguments]
    for item in () if uses.is_only_counted else given or uses.item_types:
        if item and item.builtin_size and not _holds(item, declared.removeprefix("List")):
            return _Fault(
                Severity.ERROR, f"its items are read as `{item.name}`, which gives garbage"
            )
    return None


def _holds(type: Type, scalar: str) -> bool:
    """Whether the type has the size and the encoding of what is stored."""
    if scalar == "Float":
        return type.name == "float" and not type.pointers
    if scalar == "String" and type.name == "bool":
        return False
    return bool(type.integer) and type.builtin_size == (8 if scalar == "Int" else 1)
