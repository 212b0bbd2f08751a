"""Comparisons of a core's index with another quantity, and the guards that they make."""

import re
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from ascendlint.closure import closure
from ascendlint.fields.code import Code
from ascendlint.fields.kernel import Kernel, Source, unconverted
from ascendlint.fields.range_checks import MIRRORED
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.integers import COMPARISONS
from ascendlint.syntax.text import words

MAX_COPIES = 5  # how many assignments a value is followed back through

INDEX_WORDS = ("GetBlockIdx", "get_block_idx", "block_idx")

_COPY = re.compile(r"\b(\w+)\s*(?:=(?!=)|{)([^;{}*+%]*)[;}]")
_ONLY_WAITS = re.compile("Sync|Barrier|Flag|print", re.IGNORECASE)


class Comparison(msgspec.Struct, frozen=True):
    """`index operator bound + offset`."""

    code: Code
    node: n.Binary
    index: n.Expression
    operator: str
    bound: n.Expression
    offset: int

    @property
    def first_above(self) -> int | None:
        """The offset from the bound of the first index that is on the upper side."""
        return (
            None if self.operator in ("==", "!=") else self.offset + (self.operator in (">", "<="))
        )


def index_names(kernel: Kernel) -> set[str]:
    """The names that may hold a core's index, by the text alone."""
    unit = kernel.unit

    def copies(name: str) -> Iterator[str]:
        for function in unit.functions:
            if name in unit.words(function):
                pairs = (*_copies_in(unit.text_with_macros(function)), *function.initialisers)
                yield from (target for target, value in pairs if _is_copy(value, name))

    files = unit.preprocessed.files.values()
    fields = (d for file in files for d in file.declarations if isinstance(d, Variable))
    filled = [each.name for each in fields if each.value and "GetBlockIdx" in each.value]
    names = set(closure([*INDEX_WORDS, *filled], copies))
    passed = (each.name for f in unit.functions for each in f.parameters)
    return names.union(name for name in passed if re.search("(?i)(core|bl(oc)?k).*i(d|ndex)", name))


@lru_cache(maxsize=1 << 10)
def _copies_in(text: str) -> list[tuple[str, str]]:
    """A body is asked again for each name and each chip."""
    return _COPY.findall(text)


def _is_copy(value: str, name: str) -> bool:
    return name in value and name in words(value.partition("/")[0]) and "[" not in value


def comparisons(kernel: Kernel, code: Code, first_above: int | None) -> Iterator[Comparison]:
    """Those that part the cores at this offset from their bound; with None, the equalities."""
    for node in code.nodes:
        if isinstance(node, n.Binary) and node.operator in COMPARISONS:
            left, right = (with_offset(code, side) for side in (node.left, node.right))
            for operator, (index, added), (bound, offset) in (
                (node.operator, left, right),
                (MIRRORED[node.operator], right, left),
            ):
                found = Comparison(code, node, index, operator, bound, offset - added)
                if found.first_above == first_above and is_core_index(kernel, code, index):
                    yield found


def name_of(expression: n.Expression) -> str:
    """Of a variable, a member or a call. A getter has that of its field."""
    if isinstance(expression, n.Call):
        return expression.name.removeprefix("get_")
    return expression.name.last.name if isinstance(expression, n.Name | n.Member) else ""


def with_offset(code: Code, expression: n.Expression) -> tuple[n.Expression, int]:
    """`n - 1` is `n` and -1."""
    match expression := unconverted(expression, code):
        case n.Binary(operator="+" | "-" as operator, left=left, right=right):
            if (offset := code.constant(right)) is not None:
                base, more = with_offset(code, left)
                return base, more + (offset if operator == "+" else -offset)
    return expression, 0


def is_core_index(
    kernel: Kernel, code: Code, value: n.Expression, copies: int = MAX_COPIES
) -> bool:
    """A quotient counts too: a vector core divides its index to get that of its cube core."""
    match value := unconverted(value, code):
        case n.Call():
            return value.name in INDEX_WORDS
        case n.Binary(operator="/", left=left, right=right):
            is_ratio = code.constant(right) == 2 or getattr(right, "name", "") == "GetTaskRation"
            return is_ratio and is_core_index(kernel, code, left, copies)
        case n.Name(plain="block_idx") if not code.variable(value):
            return True
        case n.Name() | n.Member() if copies:
            sources = [s for s in kernel.sources(code, value) if s.code.constant(s.value) != 0]
            assigned = [source for source in sources if not _divides_itself(source)]
            return bool(assigned) and all(
                not each.operator and is_core_index(kernel, each.code, each.value, copies - 1)
                for each in assigned
            )
    return False


def _divides_itself(source: Source) -> bool:
    match source.node:
        case n.Assign(operator="", target=target, value=n.Binary(operator="/", left=left)):
            return source.code.slots(left) == source.code.slots(target)
    return source.operator == "/"


def idles_upper_cores(comparison: Comparison) -> bool:
    """Whether the cores on its upper side leave, or skip work and get none in its place."""
    code = comparison.code
    holds = comparison.operator in (">", ">=")  # what the test gives on the upper side
    for outer in code.around(comparison.node):
        match outer:
            case n.Unary(operator="!"):
                holds = not holds
            case n.Binary(operator="&&" | "||") | n.Cast() | n.Call(name="likely" | "unlikely"):
                pass
            case n.Branch():
                return _is_idle_side(code, outer, holds)
            case n.Declare() | n.Assign(operator="") | n.Return():
                return True  # a flag or a predicate, which only a guard has use for
            case _:
                return False
    return False


def _is_idle_side(code: Code, branch: n.Branch, holds: bool) -> bool:
    chain = code.parents[branch]
    assert isinstance(chain, n.If)
    others = chain.branches[chain.branches.index(branch) + 1 :]
    if holds:
        return _is_idle(branch.body)
    return not _is_idle(branch.body) and all(_is_idle(other.body) for other in others)


def _is_idle(body: n.Statement) -> bool:
    """It may still meet the other cores at a barrier, or note that it has nothing to do."""
    for node in n.walk(body):
        if isinstance(node, n.Call) and not _ONLY_WAITS.search(node.name):
            return False
        if isinstance(node, n.Assign) and (node.operator or not isinstance(node.value, n.Literal)):
            return False
    return True
