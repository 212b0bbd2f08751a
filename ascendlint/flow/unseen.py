"""What the graph of a root may lack."""

import re

from ascendlint.closure import closure
from ascendlint.flow.graph import Call
from ascendlint.flow.roots import Root
from ascendlint.flow.sampling import STEPS_BEFORE_SAMPLING
from ascendlint.project.bodies import Body
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

_SDK_MACRO = re.compile(
    r"GET_TILING|COPY_TILING|TILING_KEY|REGIST|KERNEL_|ASC|ASSERT|PRINTF|ICACHE_|ENABLE_|SET_G_"
)
_SDK_TYPE = re.compile(r"auto$|T(Que|Buf|Pipe|SCM)|.*(Tensor|Params|Tiling|TilingData|Desc|Info)$")


def unfollowed_words(root: Root) -> frozenset[str]:
    """The words of the functions that the calls which were not followed may mean, by name."""
    unit, names = root.frame.scope.unit, root.frame.run.unfollowed
    followed = {site.body.function for call in root.trace.calls for site in call.site.chain}
    meant = [each for each in unit.functions if each.name in names and each not in followed]
    return frozenset().union(*map(unit.words, closure(meant, unit.calls.callees)))


def may_lack_code(root: Root) -> bool:
    """Whether an object, a header or a body may be missing. A tiling header holds only data."""
    unit = root.frame.scope.unit
    declared = (each for name in root.frame.run.unfollowed for each in unit.named(name))
    return (
        root.frame.graph.size > STEPS_BEFORE_SAMPLING
        or any("tiling" not in header.lower() for header in unit.preprocessed.missing)
        or any(isinstance(each, Function) for each in declared)
    )


def may_hide_calls(root: Root) -> bool:
    """Whether it uses a macro or a class that is neither in sight nor known to be the SDK's."""
    bodies = {
        site.body.function: site.body for call in root.trace.calls for site in call.site.chain
    }
    statements = (node for body in bodies.values() for node in n.walk(body.block))
    macros = {_macro_of(each.expression) for each in statements if isinstance(each, n.Evaluate)}
    unit = root.frame.scope.unit
    if any(name and not _SDK_MACRO.match(name) and not unit.named(name) for name in macros):
        return True
    defined = {function.name for function in unit.functions}  # see `unfollowed_words` for those
    return any(
        method not in defined and not _SDK_TYPE.match(type)
        for type, method in root.frame.run.unseen_methods
    )


def _macro_of(statement: n.Expression) -> str:
    """Bodies are expanded, so a statement that starts with a name in capitals is left over."""
    head = statement.callee if isinstance(statement, n.Call) else statement
    name = (head.plain or "") if isinstance(head, n.Name) else ""
    return name if name.isupper() else ""


def is_folded(call: Call) -> bool:
    """Whether a fold expression repeats a call, which the graph holds only once."""
    return any(
        _is_fold(site.body, node)
        for site in call.site.chain
        for node in n.walk(site.body.block)
        if node.start <= site.node.start < node.end
    )


def _is_fold(body: Body, node: n.Node) -> bool:
    if isinstance(node, n.Binary):  # `(f(x), ...)` is read as a comma with an unknown side
        sides = (side for side in (node.left, node.right) if isinstance(side, n.Unknown))
        return any(body.expanded.text.startswith("...", side.start) for side in sides)
    return isinstance(node, n.Unknown) and "..." in body.text(node)


def is_guarded_by_element(call: Call) -> bool:
    """Whether a guard around a call reads the kernel's own array, whose values are not followed."""
    return any(
        isinstance(part, n.Index) and _is_variable(part.owner)
        for site in call.site.chain
        for node in n.walk(site.body.block)
        if isinstance(node, n.Branch)
        and node.condition
        and node.start <= site.node.start < node.end
        for part in n.walk(node.condition)
    )


def _is_variable(array: n.Expression) -> bool:
    if isinstance(array, n.Member):
        return isinstance(array.owner, n.Name) and array.owner.plain == "this"
    return isinstance(array, n.Name)
