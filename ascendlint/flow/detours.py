"""The guards that decide between a fault and its repair."""

from collections.abc import Iterable, Sequence

from ascendlint.finding import Note
from ascendlint.flow.graph import Site, Step, Test, Turn
from ascendlint.flow.states import S, Solution
from ascendlint.syntax import nodes as n

MAX_DETOURS = 3


def detours(
    solution: Solution[S], state: S, faults: Sequence[Step], repairs: Sequence[Step]
) -> tuple[Turn, ...]:
    """The tests at which a path in a faulty state turns away from a repair, and which way."""
    graph = solution.slice
    # A repair on a later trip of a loop is not one that this trip turns away from.
    ahead = graph.without_loops().leading_to(repairs, avoiding=faults)
    found = {}
    for test, sides in graph.next.items():
        if not isinstance(test, Test) or not test.site or test not in ahead:
            continue
        to_fault = graph.leading_to(faults, avoiding=[test, *repairs])
        past_repairs = to_fault - graph.leading_to(repairs, avoiding=[test, *faults])
        for side, following in enumerate(sides):
            if following in past_repairs and (test, side, state) in solution.taken:
                found[test.site.node] = (test.site, side == 0)
    return tuple(found.values())[-MAX_DETOURS:]


def turn_notes(turns: Iterable[Turn]) -> list[Note]:
    def outcome(site: Site, holds: bool) -> str:
        if isinstance(site.node, n.Case):
            return "the case" if holds else "not the case"
        return "true" if holds else "false"

    return [
        Note(site.place, f"the faulty path is taken when this is {outcome(site, holds)}")
        for site, holds in turns
    ]
