"""Whether `#if` conditions can hold together, judged by their form alone."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ascendlint.syntax import nodes as n
from ascendlint.syntax.lower import parse_expression

DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")

Fact = tuple[str, str, bool]  # (left, right, whether they are equal); a bare test has no right


def contradict(conditions: Iterable[str]) -> bool:
    """Different names count as different values, as `DT_FLOAT` and `DT_INT8` are."""
    facts = {fact for condition in conditions for fact in _facts(condition)}
    equated = [left for left, right, holds in facts if right and holds]
    return len(set(equated)) < len(equated) or any(
        (left, right, not holds) in facts for left, right, holds in facts
    )


@lru_cache(maxsize=1 << 12)
def _facts(condition: str) -> frozenset[Fact]:
    text = DEFINED.sub(r"__defined_\1\2", condition)

    def spelled(node: n.Expression) -> str:
        return "".join(text[node.start : node.end].split())

    def implied(node: n.Expression, holds: bool) -> Iterator[Fact]:
        yield spelled(node), "", holds
        match node:
            case n.Unary(operator="!"):
                yield from implied(node.operand, not holds)
            case n.Binary(operator="==" | "!="):
                yield spelled(node.left), spelled(node.right), holds == (node.operator == "==")
            case n.Binary() if node.operator == ("&&" if holds else "||"):
                yield from implied(node.left, holds)
                yield from implied(node.right, holds)

    return frozenset(implied(parse_expression(text), True))
