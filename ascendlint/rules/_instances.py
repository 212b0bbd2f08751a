"""The instantiations in which a kernel runs a recorded call."""

import re
from collections.abc import Iterator

from ascendlint.fields.code import Code
from ascendlint.finding import Skip
from ascendlint.flow.graph import Call, Create
from ascendlint.flow.guards import is_constexpr
from ascendlint.flow.objects import Object
from ascendlint.flow.resources import unit_roots
from ascendlint.flow.roots import Root
from ascendlint.project.bodies import Body
from ascendlint.project.dtypes import element_of
from ascendlint.project.scope import Scope
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

TESTS_TYPES = re.compile("same|sizeof|dtype", re.IGNORECASE)


def instances(code: Code, call: n.Call) -> list[Code]:
    """The call's function, with its template parameters bound in each way."""
    scopes: list[Scope] = []
    for root in unit_roots(code.unit):
        if not isinstance(root, Skip):
            steps = [step for step in root.trace.calls if step.site.node is call]
            scopes += (_deduced(code, call, step) for step in steps)
            below_entry = steps[0].site.chain[1:] if steps else []
            if below_entry and not any(static_guards(s.body, s.node) for s in below_entry):
                scopes += _left_out(root, code.function)
    return [Code(code.unit, code.function, code.structs, instance=s) for s in dict.fromkeys(scopes)]


def _deduced(code: Code, call: n.Call, step: Call) -> Scope:
    """A global tensor that is passed down tells what a function's own template parameter is."""
    scope = step.scope
    for written, given in zip(call.arguments, step.arguments, strict=True):
        declared = element_of(code.type(written))
        if declared and isinstance(given, Object) and given.is_global_tensor:
            name = declared.name.strip("<>")
            if scope.binding(name) == (True, None) and given.types[0].arguments:
                scope = scope.binding_of(name, given.types[0].arguments[0])
    return scope


def _left_out(root: Root, method: Function) -> Iterator[Scope]:
    """In the objects that a huge entry's graph does not follow."""
    for step in root.steps.of_kind(Create):
        if step.subject.left_out:
            inside = step.subject.types[0].inside
            for found in inside.member(method.name) if inside else ():
                if found.declaration is method:
                    yield found.scope.enter(method, None)


def static_guards(body: Body, node: n.Node) -> list[n.Expression]:
    """The conditions on types and template arguments that lead to a place."""
    chains = (c for c in n.walk(body.block) if isinstance(c, n.If) and n.encloses(c, node))
    return [
        branch.condition
        for chain in chains
        for branch in chain.branches
        if branch.condition and branch.start < node.start
        if is_constexpr(body, branch) or TESTS_TYPES.search(body.text(branch.condition))
    ]
