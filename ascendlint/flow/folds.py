"""A fold expression repeats a call that the graph holds only once."""

from ascendlint.flow.graph import Call
from ascendlint.project.bodies import Body
from ascendlint.syntax import nodes as n


def is_folded(call: Call) -> bool:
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
