"""What ends a loop, and what is known about its counter."""

from __future__ import annotations

from functools import lru_cache

from ascendlint.flow import expressions
from ascendlint.flow.frame import Frame
from ascendlint.flow.graph import Step, Store
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Term, combine, negation, substitute
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import COMPARISONS

_EXITS = (n.Break, n.Return, n.Goto)

_remembered = lru_cache(maxsize=1 << 10)  # a body is inlined again at each of its calls


@_remembered
def only_counts(loop: n.Loop) -> bool:
    """Whether a loop ends by a comparison alone, so that no result in its body can end it."""
    test = loop.condition
    if not isinstance(test, n.Binary) or test.operator not in COMPARISONS:
        return False
    if any(isinstance(side, n.Literal) and side.text.isalpha() for side in (test.left, test.right)):
        return False  # `more == true`
    return not any(isinstance(node, _EXITS) for node in n.walk(loop.body))


@_remembered
def may_end_loop(chain: n.If) -> bool:
    """Whether an `if` leaves, or sets a flag that the loop around it may test."""
    return any(
        isinstance(node, _EXITS)
        or (isinstance(node, n.Assign) and not node.operator and isinstance(node.value, n.Literal))
        for node in n.walk(chain)
    )


def counter_of(loop: n.Loop, before: Step) -> Object | None:
    """The `i` of `for (int i = first; i < end; ++i)`, if the loop has that form."""
    if isinstance(before, Store) and before.variable.name == _counter_name(loop):
        return before.variable
    return None


@_remembered
def _counter_name(loop: n.Loop) -> str | None:
    match loop.step:
        case n.Assign(operator="+", target=n.Name(plain=name)) as step if loop.condition:
            assigned = (node.target for node in n.walk(loop) if isinstance(node, n.Assign))
            own = [each for each in assigned if isinstance(each, n.Name) and each.plain == name]
            parts = (*n.walk(loop.condition), *n.walk(step.value))
            if len(own) == 1 and not any(isinstance(node, n.Call | n.Assign) for node in parts):
                return name
    return None


def is_over_array(loop: n.Loop) -> bool:
    """Whether it is a range-for. A kernel has only arrays to range over, and none is empty."""
    match loop.condition, loop.body:
        case n.Unknown(), n.Block(statements=[n.Declare(value=n.Index(index=n.Unknown())), *_]):
            return True
    return False


def trips(frame: Frame, loop: n.Loop, before: Step) -> Term:
    """How often a loop runs that counts up by one, if nothing leaves it early."""
    match counter_of(loop, before), before, loop.condition, loop.step:
        case (
            Object() as counter,
            Store(value=first),
            n.Binary(operator="<" | "<=" | "!=" as operator, left=n.Name() as left, right=end),
            n.Assign(value=step),
        ) if left.plain == counter.name and expressions.evaluate(frame, step) == 1:
            span = combine("-", expressions.evaluate(frame, end), first)
            return combine("+", span, operator == "<=")
    return None


def advance(frame: Frame, loop: n.Loop, before: Step) -> bool:
    """Lower the step of a loop's counter, if it has one.

    Guards such as `i > first` and `i + 1 < end` then tell the first and last trips from the others.
    """
    step, graph = loop.step, frame.graph
    if not (counter := counter_of(loop, before)):
        return False
    assert isinstance(before, Store) and isinstance(step, n.Assign) and loop.condition
    goes_on = expressions.evaluate(frame, loop.condition)
    following = combine("+", counter, expressions.evaluate(frame, step.value))
    ends = []
    sides = graph.fork(substitute(goes_on, counter, following))
    for graph.tail, outcome in zip(sides, (goes_on, negation(goes_on)), strict=True):
        graph.add(Store(counter, None))
        graph.assume(combine("&&", outcome, combine("<", before.value, counter)))
        ends.append(graph.tail)
    graph.join(ends)
    return True
