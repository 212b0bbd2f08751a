"""Whether host code runs in every successful tiling, or only when some condition holds."""

import re

from ascendlint.finding import Unresolved
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.operator import Operator
from ascendlint.syntax import nodes as n

_MAX_CALL_DEPTH = 6
_FAILURE = re.compile(r"FAIL|ERR|INVALID|\bfalse\b|\bnullptr\b")


def guard_of(operator: Operator, body: Body, node: n.Node, depth: int = 0) -> Unresolved | None:
    """What may keep a node from running. Callers are found by name.

    A function with no caller in the folder is taken to be called.
    """
    if depth > _MAX_CALL_DEPTH:
        return Unresolved(body.place(node), "its callers are too deep to follow")
    if guard := guard_within(body, node):
        return guard
    name, guards = body.function.name, []
    for file in map(operator.project.file, operator.host_files):
        calls = file.invocations(re.escape(name)) if name and name in file.source.text else []
        for caller in file.functions if calls else ():
            if caller.name == name or not any(
                a <= c.start < b for a, b in caller.body for c in calls
            ):
                continue
            try:
                outer = operator.unit(file.path, None).body(caller)
            except Unreadable:
                guards.append(Unresolved(body.place(node), f"`{caller.name}` does not parse"))
                continue
            for site in (
                c for c in n.walk(outer.block) if isinstance(c, n.Call) and c.name == name
            ):
                if not (guard := guard_of(operator, outer, site, depth + 1)):
                    return None
                guards.append(guard)
    return guards[0] if guards else None


def guard_within(body: Body, node: n.Node) -> Unresolved | None:
    guard = _guard(body, body.block, node)
    return Unresolved(body.place(guard), "it runs only if this condition allows") if guard else None


def _guard(body: Body, parent: n.Node, node: n.Node) -> n.Node | None:
    for child in n.children(parent):
        if any(each is node for each in n.walk(child)):
            return _head(parent) if _chooses(parent, child) else _guard(body, child, node)
        if isinstance(child, n.If) and _may_succeed(body, child):
            return _head(child)
    return None


def _head(node: n.Node) -> n.Node:
    """The condition of a branching node, so that a note need not span all its branches."""
    return _head(node.branches[0]) if isinstance(node, n.If) else next(iter(n.children(node)), node)


def _chooses(parent: n.Node, child: n.Node) -> bool:
    match parent:
        case n.If(branches=branches):
            return child is not branches[0]
        case n.Branch(condition=condition) | n.Ternary(condition=condition) if condition:
            return child is not condition and not _is_presence_test(condition)
        case n.Binary(operator="&&", left=left):
            return child is not left and not _is_presence_test(left)
        case n.Binary(operator="||", left=left):
            return child is not left and not _is_absence_test(left)
    return isinstance(parent, n.Case | n.Lambda)


def _is_absence_test(condition: n.Expression) -> bool:
    match condition:
        case n.Binary(operator="||", left=left, right=right):
            return _is_absence_test(left) and _is_absence_test(right)
    return compares_with_null(condition, "==")


def _is_presence_test(condition: n.Expression) -> bool:
    match condition:
        case n.Binary(operator="&&", left=left, right=right):
            return _is_presence_test(left) and _is_presence_test(right)
    return compares_with_null(condition, "!=")


def compares_with_null(test: n.Expression, operator: str) -> bool:
    if not isinstance(test, n.Binary) or test.operator != operator:
        return False
    sides = test.left, test.right
    return any(isinstance(side, n.Literal) and side.text in ("nullptr", "NULL") for side in sides)


def _may_succeed(body: Body, chain: n.If) -> bool:
    """Whether it can leave early with anything but a failure."""
    returns = (node for node in n.walk(chain) if isinstance(node, n.Return))
    skips = any(isinstance(node, n.Continue) for node in n.walk(chain))
    return skips or any(not _FAILURE.search(body.text(node)) for node in returns)
