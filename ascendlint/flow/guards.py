"""What kind of statement a test belongs to."""

from enum import Enum, auto
from functools import lru_cache

from ascendlint.flow.graph import Test
from ascendlint.flow.terms import Operation
from ascendlint.syntax import nodes as n


class Role(Enum):
    LOOP = auto()
    LAST_CASE = auto()  # of a `switch` or an `else if` chain that may be meant to cover all values
    CHOICE = auto()
    GUESS = auto()  # no test of the code's: one of several overloads or types is meant


def role_of(test: Test) -> Role:
    if not test.site:
        return Role.GUESS
    if isinstance(test.condition, Operation) and test.condition.symbol.startswith("is_"):
        return Role.LAST_CASE  # a type trait that could not be evaluated is taken to hold
    return _role_in(test.site.body.block, test.site.node)


@lru_cache(maxsize=1 << 8)
def _branching(body: n.Block) -> list[n.Node]:
    return [node for node in n.walk(body) if type(node) in (n.Loop, n.If, n.Switch)]


@lru_cache(maxsize=1 << 10)
def _role_in(body: n.Block, node: n.Node) -> Role:
    for statement in _branching(body):
        match statement:
            case n.Loop(condition=n.Node() as condition) if _is_within(node, condition):
                return Role.LOOP
            case n.If(branches=[_, *_, n.Branch(condition=n.Node() as last)]):
                if _is_within(node, last):
                    return Role.LAST_CASE
            case n.Switch(cases=[_, *_, last_case] as cases) if node.start == last_case.start:
                if all(case.value for case in cases):
                    return Role.LAST_CASE
    return Role.CHOICE


def _is_within(inner: n.Node, outer: n.Node) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
