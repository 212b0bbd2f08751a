"""Whether host code runs in every successful tiling, or only when some condition holds."""

import re

from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.operator import Operator
from ascendlint.syntax import nodes as n

_MAX_CALL_DEPTH = 6
_FAILURE = re.compile(r"FAIL|ERR|INVALID|\bfalse\b|\bnullptr\b")


def always_runs(operator: Operator, body: Body, node: n.Node, depth: int = 0) -> bool:
    """Callers are found by name. A function with none in the folder is taken to be called."""
    if depth > _MAX_CALL_DEPTH or _is_guarded(body, body.block, node):
        return False
    name, is_called = body.function.name, False
    for file in map(operator.project.file, operator.host_files):
        calls = file.invocations(re.escape(name)) if name and name in file.source.text else []
        for caller in file.functions if calls else ():
            if caller.name == name or not any(
                a <= c.start < b for a, b in caller.body for c in calls
            ):
                continue
            is_called = True
            try:
                outer = operator.unit(file.path, None).body(caller)
            except Unreadable:
                continue
            sites = [c for c in n.walk(outer.block) if isinstance(c, n.Call) and c.name == name]
            if any(always_runs(operator, outer, site, depth + 1) for site in sites):
                return True
    return not is_called


def _is_guarded(body: Body, parent: n.Node, node: n.Node) -> bool:
    for child in n.children(parent):
        if any(each is node for each in n.walk(child)):
            return _chooses(parent, child) or _is_guarded(body, child, node)
        if isinstance(child, n.If) and _may_succeed(body, child):
            return True
    return False


def _chooses(parent: n.Node, child: n.Node) -> bool:
    match parent:
        case n.If(branches=branches):
            return child is not branches[0]
        case n.Branch(condition=condition) | n.Ternary(condition=condition) if condition:
            return child is not condition and not _is_presence_test(condition)
        case n.Binary(operator="&&", left=left):
            return child is not left and not _is_presence_test(left)
    return isinstance(parent, n.Case)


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
    """Whether it can return early with anything but a failure."""
    returns = (node for node in n.walk(chain) if isinstance(node, n.Return))
    return any(not _FAILURE.search(body.text(node)) for node in returns)
