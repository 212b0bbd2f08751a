"""Which combinations of template keys reach a place in a kernel's entry.

A test of the keys must be decided. Any other test may go either way.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice, product

from ascendlint.keys.dispatch import ends_in_return
from ascendlint.keys.template_keys import Group
from ascendlint.project.bodies import Body
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.integers import LONG, Integer

MAX_COMBINATIONS = 256  # of one selection, among the parameters that lead to one place

Test = tuple[n.Expression, bool]  # a condition, and what it must give


class TemplateReach:
    def __init__(self, unit: Unit, entry: Body, declaration: Group) -> None:
        scope = Scope.around(unit, entry.function)
        taken = [each.name for header in scope.headers(entry.function)[-1:] for each in header]
        self._declared = dict(zip(taken, (p.name for p in declaration.parameters), strict=False))
        self._constant = cache(scope.enter(entry.function, None).value)
        self._locals = {
            node.name: node.value
            for node in entry.block.statements
            if isinstance(node, n.Declare) and node.constant and node.value
        }
        self._names = cache(self._names_in)
        self._gives = cache(self._evaluate)

    def combination(self, tests: Sequence[Test], selection: Group) -> dict[str, int] | None:
        """Values of a selection that pass the tests, for the parameters that those name."""
        named = {name for condition, _ in tests for name in self._names(condition)}
        choices = {p.name: sorted(p.numbers) for p in selection.parameters if p.numbers}
        choices = {name: values for name, values in choices.items() if name in named}
        for values in islice(product(*choices.values()), MAX_COMBINATIONS):
            chosen = dict(zip(choices, values, strict=True))
            if all(self._passes(test, chosen) for test in tests):
                return chosen
        return None

    def _passes(self, test: Test, chosen: Mapping[str, int]) -> bool:
        condition, wanted = test
        values = tuple((name, chosen[name]) for name in self._names(condition) if name in chosen)
        given = self._gives(condition, values)
        return given is wanted or (given is None and not self._names(condition))

    def _evaluate(
        self, condition: n.Expression, values: tuple[tuple[str, int], ...]
    ) -> bool | None:
        result = evaluate(condition, partial(self._leaf, dict(values)))
        return bool(result.value) if result else None

    def _leaf(self, values: Mapping[str, int], node: n.Expression) -> Integer | None:
        match node:
            case n.Name(plain=str(name)) if name in self._declared:
                return LONG(values[key]) if (key := self._declared[name]) in values else None
            case n.Name(plain=str(name)) if local := self._earlier_local(name, node):
                return evaluate(local, partial(self._leaf, values))
            case n.Cast(operand=operand) if self._names(operand):
                return evaluate(operand, partial(self._leaf, values))
        return self._constant(node)

    def _earlier_local(self, name: str, use: n.Node) -> n.Expression | None:
        value = self._locals.get(name)
        return value if value and value.end <= use.start else None

    def _names_in(self, expression: n.Expression) -> tuple[str, ...]:
        found = []
        for node in n.walk(expression):
            if isinstance(node, n.Name) and node.plain in self._declared:
                found.append(self._declared[node.plain])
            elif isinstance(node, n.Name) and (
                local := self._earlier_local(node.plain or "", node)
            ):
                found += self._names(local)
        return tuple(dict.fromkeys(found))


def tests_before(body: Body, node: n.Node) -> tuple[Test, ...]:
    """The innermost first, since it rules out the most."""
    return tuple(reversed(list(_tests(body.block, node))))


def _tests(root: n.Node, target: n.Node) -> Iterator[Test]:
    """The branches on the way down to a node, and the early returns that it must get past."""
    node: n.Node | None = root
    while node and node is not target:
        children = n.children(node)
        inner = next((each for each in children if each.start <= target.start < each.end), None)
        for earlier in children[: children.index(inner)] if inner else ():
            if isinstance(earlier, n.Branch) and earlier.condition:
                yield earlier.condition, False
            elif isinstance(earlier, n.If):
                for branch in earlier.branches:
                    if branch.condition and ends_in_return(branch.body):
                        yield branch.condition, False
        if isinstance(node, n.Branch) and node.condition and inner is node.body:
            yield node.condition, True
        elif isinstance(node, n.Switch):  # its cases are not followed, so this never passes
            yield n.Unknown(node.start, node.end, [node.subject]), True
        node = inner
