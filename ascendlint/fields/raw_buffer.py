"""What a host does with the framework's tiling buffer, and with the context that holds it."""

import re
from collections.abc import Callable, Iterator

from ascendlint.closure import closure
from ascendlint.fields.code import Code, bare
from ascendlint.fields.host import Host
from ascendlint.fields.saving import BIND, SAVE, Site
from ascendlint.fields.stores import COPIES
from ascendlint.finding import Unresolved
from ascendlint.project import Operator
from ascendlint.project.op_def import Definition
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

RAW = "GetRawTilingData"

_TILER = re.compile(r"\b(?:Set)?Tiling\s*\(\s*&?(?:\w*::)*(\w+)\s*[,)]")
_ONLY_READS = re.compile(r"\w*(?:LOG|CHECK|REPORT|TPL_SEL)\w*|PlatformAscendC")


def may_write(mentions: Callable[[str], bool]) -> bool:
    """Whether code has the words that it takes to reach the buffer's bytes."""
    if mentions("GetTilingData"):
        return True
    appends = ("Append", "AppendConvertedAttrVal")
    return mentions(RAW) and any(map(mentions, ("GetData", "Expand", SAVE, *appends)))


def raw_writes(host: Host) -> Iterator[Site]:
    """Where the buffer is cast to a pointer that can write, or is copied to."""
    for code in host.codes(["GetData"]):
        if code.function in host.forgotten or not host.words(code.function).isdisjoint(
            [SAVE, BIND]
        ):
            continue
        for call in code.calls:
            is_data = call.name == "GetData" and isinstance(call.callee, n.Member)
            is_of_raw = is_data and any(is_raw(code, each) for each in n.children(call.callee))
            if is_of_raw and _is_written(code, call):
                yield Site(code, call)
                break


def is_raw(code: Code, node: n.Node) -> bool:
    """Whether an expression is what `GetRawTilingData()` gives."""
    local = code.local(node) if isinstance(node, n.Name) else None
    if local and re.search(r"\bgert\s*::\s*TilingData\b", local.type):
        return True
    value = local.value if isinstance(local, n.Declare) else node
    return isinstance(value, n.Call) and value.name == RAW


def _is_written(code: Code, pointer: n.Node) -> bool:
    match parent := code.parents[pointer]:
        case n.Cast():
            return _is_written(code, parent)
        case n.Call(arguments=[first, *_]) if parent.name in COPIES:
            return first is pointer
        case n.Call(arguments=arguments):
            return any(
                each is pointer and (type := code.type(each)) and type.definition
                for each in arguments
            )
        case n.Braces() if isinstance(outer := code.parents[parent], n.Unknown):
            return code.body.text(outer).startswith("new")
        case n.Declare(constant=False):
            uses = (e for e in code.nodes if isinstance(e, n.Name) and code.local(e) is parent)
            return any(_is_written(code, use) for use in uses)
        case n.Member() | n.Index() | n.Unary(operator="*"):
            return _is_written(code, parent)
        case n.Assign(target=target):
            return target is pointer
    return False


def unseen_takers(
    host: Host, code: Code, is_wanted: Callable[[Code, n.Node], bool], hides_code: bool
) -> Iterator[Unresolved]:
    """The calls that hand something to code that is out of sight."""
    for call in code.calls:
        takes = any(is_wanted(code, bare(argument)) for argument in call.arguments)
        if takes and any(isinstance(e, n.Call) and e.name == SAVE for e in code.around(call)):
            continue  # it only gives the buffer or its capacity
        if takes and not _ONLY_READS.fullmatch(call.name) and not host.callees(code, call):
            reason = (
                f"`{code.body.text(call.callee)}` is out of sight, and may send the tiling data"
            )
            yield Unresolved(code.body.place(call), reason, hides_code)


def is_context(code: Code, node: n.Node) -> bool:
    if isinstance(node, n.Name) and (type := code.type(node)):
        return type.name == "TilingContext"
    return isinstance(node, n.Name) and "context" in node.name.last.name.lower()


def tiling_functions(operator: Operator, host: Host, definition: Definition) -> list[Function]:
    """Those that are registered for an operator. A file's own hides its namesakes."""
    named = [(definition.path, word) for word in re.findall(r"\w+", definition.callbacks)]
    for file in map(operator.project.file, operator.host_files):
        for call in file.invocations(r"IMPL_OP\w*") if definition.type in file.source.text else ():
            if [each.text for each in call.arguments] == [definition.type]:
                chain = file.bare[call.end : file.bare.find(";", call.end)]
                named += [(file.path, name) for name in _TILER.findall(chain)]
    tilers = [f for f in host.functions if any("TilingContext" in p.type for p in f.parameters)]
    found: list[Function] = []
    for path, name in named:
        namesakes = [function for function in tilers if function.name == name]
        found += [function for function in namesakes if function.path == path] or namesakes
    return found


def run_by(host: Host, tilers: list[Function]) -> list[Function]:
    """By name, so more than can run. A class's methods all go with the class."""

    def named(caller: Function) -> list[Function]:
        words = host.words(caller) | {caller.class_name} - {""}
        return [f for f in host.functions if f.name in words or f.class_name in words]

    return closure(tilers, named)


def context_escapes(host: Host, code: Code) -> Iterator[Unresolved]:
    """Where the context may reach code that `run_by` does not find."""
    yield from unseen_takers(host, code, is_context, True)
    yield from unseen_takers(host, code, is_raw, True)
    for node in code.nodes:
        parent = code.parents.get(node)
        is_kept = isinstance(parent, n.Braces) or (
            isinstance(parent, n.Assign) and parent.value is node
        )
        is_given_to_class = (
            isinstance(parent, n.Call)
            and node in parent.arguments
            and any(callee.class_name for callee in host.callees(code, parent))
        )
        if (is_kept or is_given_to_class) and is_context(code, node):
            reason = "the context is handed to an object, which may send the tiling data"
            yield Unresolved(code.body.place(node), reason, True)
