"""What kind of statement a test belongs to."""

import re
from enum import Enum, auto
from functools import lru_cache

from ascendlint.flow.graph import Test
from ascendlint.flow.terms import Operation
from ascendlint.project.bodies import Body
from ascendlint.syntax import nodes as n

_AT_COMPILE_TIME = re.compile(r"(?:else\s*)?if\s*constexpr\b")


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


def side_that_idles(test: Test) -> int | None:
    """The side that does nothing: it returns at once, or passes by an `if` with no `else`."""
    for chain in _chains_of(test):
        match chain.branches:
            case [n.Branch(body=n.Block(statements=[n.Return()]), condition=condition), *_]:
                return int(_is_negated(condition))
            case [n.Branch(condition=condition)]:
                return int(not _is_negated(condition))
    return None


def _is_negated(condition: n.Expression | None) -> bool:
    """A leading `!` swaps the sides, and is no part of the test."""
    is_not = isinstance(condition, n.Unary) and condition.operator == "!"
    return isinstance(condition, n.Unary) and is_not and not _is_negated(condition.operand)


def is_constexpr(body: Body, branch: n.Branch) -> bool:
    return bool(_AT_COMPILE_TIME.match(body.expanded.text, branch.start))


def is_at_compile_time(test: Test) -> bool:
    """Whether it belongs to an `if constexpr`."""
    site = test.site
    return site is not None and any(
        each.condition and n.encloses(each.condition, site.node) and is_constexpr(site.body, each)
        for chain in _chains_of(test)
        for each in chain.branches
    )


def reads_own_array(test: Test) -> bool:
    """Whether an `if` tests an element of the kernel's own array, whose values are not followed."""
    parts = n.walk(test.site.node) if test.site and _chains_of(test) else ()
    return any(isinstance(part, n.Index) and _is_variable(part.owner) for part in parts)


def _is_variable(array: n.Expression) -> bool:
    if isinstance(array, n.Member):
        return isinstance(array.owner, n.Name) and array.owner.plain == "this"
    return isinstance(array, n.Name)


def _chains_of(test: Test) -> list[n.If]:
    """The `if` that a test belongs to, if any."""
    site = test.site
    return [
        chain
        for chain in (_branching(site.body.block) if site else ())
        if site and isinstance(chain, n.If)
        if any(each.condition and n.encloses(each.condition, site.node) for each in chain.branches)
    ]


@lru_cache(maxsize=1 << 8)
def _branching(body: n.Block) -> list[n.Node]:
    return [node for node in n.walk(body) if type(node) in (n.Loop, n.If, n.Switch)]


@lru_cache(maxsize=1 << 10)
def _role_in(body: n.Block, node: n.Node) -> Role:
    for statement in _branching(body):
        match statement:
            case n.Loop(condition=n.Node() as condition) if n.encloses(condition, node):
                return Role.LOOP
            case n.If(branches=[_, *_, n.Branch(condition=n.Node() as last)]):
                if n.encloses(last, node):
                    return Role.LAST_CASE
            case n.Switch(cases=[_, *_, last_case] as cases) if node.start == last_case.start:
                if all(case.value for case in cases):
                    return Role.LAST_CASE
    return Role.CHOICE
