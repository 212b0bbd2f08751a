"""Insert `ctx.isFirstIter_ = true;` where a round of a convolution backprop object ends."""

import re

from ascendlint.edits.lines import ends_line, insertion, line_stop, new_line_like, starts_line
from ascendlint.finding import Edit, Fix
from ascendlint.flow import Violation
from ascendlint.flow.graph import Act, Site
from ascendlint.project.bodies import Body
from ascendlint.syntax import nodes as n
from ascendlint.syntax.text import previous_character, skip_space_back, squeeze, words

_ACCESS = re.compile(r"\s*(\.|->)")


def insert_reset(found: Violation) -> Fix | None:
    ending = found.state.origin
    if not isinstance(ending, Act):
        return None
    site, body = ending.site, ending.site.body
    if found.state.name == "finished":
        statement = _loop_ended_by(site)
    else:
        statement = _counted_round(found.act.site, site) or _statement_of(site)
    if not statement or not _is_written_out(body, statement):
        return None
    if not (owner := _owner(site, statement)):
        return None
    reset = f"{owner}ctx.isFirstIter_ = true;"
    return Fix(f"Insert `{reset}`", _after(body, statement, reset), is_safe=False)


def _holds(outer: n.Node | None, inner: n.Node) -> bool:
    return outer is not None and inner in n.walk(outer)


def _around(site: Site) -> list[n.Node]:
    """The nodes that hold a site, outermost first."""
    nodes: list[n.Node] = [site.body.block]
    while inner := next((c for c in n.children(nodes[-1]) if _holds(c, site.node)), None):
        nodes.append(inner)
    return nodes


def _loop_ended_by(call: Site) -> n.Node | None:
    """`while (c.Iterate())`, or a loop with `if (!c.Iterate()) break;`."""
    breaks = False
    for node in reversed(_around(call)):
        if isinstance(node, n.Loop):
            return node if breaks or _holds(node.condition, call.node) else None
        if isinstance(node, n.If) and any(_holds(b.condition, call.node) for b in node.branches):
            breaks = any(isinstance(each, n.Break) for each in n.walk(node))
    return None


def _counted_round(iterate: Site, setter: Site) -> n.Node | None:
    """In a loop that sets a shape and then counts its blocks, the loop that counts."""
    loops = [node for node in _around(iterate) if isinstance(node, n.Loop)]
    inner = [loop for loop in loops if not _holds(loop, setter.node)]
    return inner[0] if 0 < len(inner) < len(loops) else None


def _statement_of(call: Site) -> n.Node | None:
    statements = (node for node in _around(call) if isinstance(node, n.Evaluate))
    return next((each for each in statements if each.expression is call.node), None)


def _is_written_out(body: Body, statement: n.Node) -> bool:
    """No macro makes either end of it, and no `#if` cuts it off from what governs it."""
    file, (start, end) = body.file, body.file.source.span(body.place(statement))
    if body.macro_at(statement) or file.code[end - 1] not in ";}":
        return False
    first = skip_space_back(file.code, start) - 1 if _needs_braces(body, start) else start
    return file.arms_at(first) == file.arms_at(start) == file.arms_at(end - 1)


def _owner(site: Site, statement: n.Node) -> str | None:
    """The object as the call spells it, with its `.` or `->`, if that holds after the statement."""
    body, call = site.body, site.node
    if not isinstance(call, n.Call) or not isinstance(call.callee, n.Member) or body.macro_at(call):
        return None
    if any(isinstance(node, n.Assign) for node in n.walk(call.callee.owner)):
        return None
    start, end = body.file.source.span(body.place(call.callee))
    accesses = list(_ACCESS.finditer(body.file.code, start, end))
    if not accesses:
        return None
    owner = squeeze(body.file.code[start : accesses[-1].start()])
    # A `for` loop's own variables are its siblings, so they are told by where they stand.
    declared = (node for node in n.walk(body.block) if isinstance(node, n.Declare))
    local = {each.name for each in declared if statement.start <= each.start < statement.end}
    return None if words(owner) & local else owner + accesses[-1][1]


def _needs_braces(body: Body, start: int) -> bool:
    return previous_character(body.file.code, start) not in ";{}:"


def _after(body: Body, statement: n.Node, text: str) -> tuple[Edit, ...]:
    file, (start, end) = body.file, body.file.source.span(body.place(statement))
    if not _needs_braces(body, start):
        if not ends_line(file, end):
            return (insertion(file, end, f" {text}"),)
        return (insertion(file, line_stop(file, end), new_line_like(file, start) + text),)
    opening = insertion(file, skip_space_back(file.code, start), " {")
    if not starts_line(file, start) or not ends_line(file, end):
        return opening, insertion(file, end, f" {text} }}")
    heads = (node for node in n.walk(body.block) if isinstance(node, n.Loop | n.Branch))
    governing = [body.offset(h) for h in heads if h.start < statement.start < h.end]
    closing = new_line_like(file, max(governing, default=start)) + "}"
    return opening, insertion(
        file, line_stop(file, end), new_line_like(file, start) + text + closing
    )
