"""Add up what the `InitBuffer` calls of one path take from a pipe."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.claims import Claim, is_on_pipe
from ascendlint.flow.graph import Create, Region, Step
from ascendlint.flow.objects import Object
from ascendlint.flow.resources import PIPE_RESETS, is_pipe
from ascendlint.flow.roots import Root
from ascendlint.flow.states import Solution
from ascendlint.flow.terms import Term
from ascendlint.syntax.declarations import Function

MAX_COMBINATIONS = 600


def total(claims: Iterable[Claim]) -> int:
    return sum(claim.size for claim in claims)


def run_together(claims: Sequence[Claim]) -> bool:
    """Whether one of them runs only if all the others do."""
    if len({claim.call.site.root for claim in claims}) > 1:
        return False  # it is up to a caller that is out of sight
    nestings = sorted((claim.regions for claim in claims), key=len)
    return all(inner[: len(outer)] == outer for outer, inner in pairwise(nestings))


def may_be_reset(root: Root, claims: Sequence[Claim]) -> bool:
    """Whether some way from the first claim to the last resets a pipe."""
    between = root.trace.between(claims[0].call, claims[-1].call) if claims[1:] else set()
    return any(c in between and c.name in PIPE_RESETS and is_on_pipe(c) for c in root.trace.calls)


def most_together(claims: Iterable[Claim]) -> int:
    """A cheap bound on the total of claims that `run_together`."""
    sizes = Counter[tuple[Region, ...]]()
    for claim in claims:
        sizes[claim.regions] += claim.size
    totals = (sum(sizes[inner[:depth]] for depth in range(len(inner) + 1)) for inner in sizes)
    return max(totals, default=0)


def overflows(root: Root, claims: Sequence[Claim], capacity: int) -> Iterator[list[Claim]]:
    """For each call that first exceeds the capacity, all that its path claims, in order.

    Raises `TooComplex` if the paths cannot be told apart.
    """
    if total(claims) <= capacity:
        return
    pipe = _Pipe(root, claims, capacity)
    solution = Solution(root, pipe, root.steps)
    found: list[list[Claim]] = []
    for _ in solution.refinements(True):
        found = []
        for claim in claims:
            paths = [
                [*(each for each in claims if each in held), claim]
                for held in solution.before.get(claim.call, ())
                if claim not in held and pipe.adds_to(claim, held)
                if total(held) <= capacity < total(held) + claim.size
            ]
            if paths:
                found.append(max(paths, key=lambda path: (run_together(path), total(path))))
        if not found:
            return
    yield from found


def _shares_pipe(claim: Claim, held: Iterable[Claim]) -> bool:
    """A pipe that cannot be told, as from `GetTPipePtr`, is the one in use."""
    receivers = (each.call.receiver for each in (claim, *held))
    return len({pipe for pipe in receivers if pipe and is_pipe(pipe) and not pipe.lost}) < 2


def _emptyings(root: Root, holders: set[Object]) -> Iterator[Step]:
    """The steps that reset a pipe, or make one or an object that holds one."""
    for step in root.steps.of_kind(Create):
        if step.subject in holders or (is_pipe(step.subject) and not step.subject.is_indirect):
            yield step
    yield from (call for call in root.trace.calls if call.name in PIPE_RESETS and is_on_pipe(call))


class _Pipe:
    """A machine whose state is the claims on one memory since the pipe was last emptied."""

    first: frozenset[Claim] = frozenset()

    def __init__(self, root: Root, claims: Sequence[Claim], capacity: int) -> None:
        self._claims: dict[Step, Claim] = {claim.call: claim for claim in claims}
        self._capacity = capacity
        pipes = filter(None, (claim.call.receiver for claim in claims))
        holders = {whole for pipe in pipes for whole in pipe.lineage() if not whole.lost}
        self._steps = {*self._claims, *_emptyings(root, holders)}
        self._seen: set[frozenset[Claim]] = set()
        self._buffers: dict[Function, set[Term]] = defaultdict(set)
        for claim in claims:
            self._buffers[claim.call.site.root].add(claim.call.argument(0))

    def adds_to(self, claim: Claim, held: frozenset[Claim]) -> bool:
        """An unseen caller runs only one of two functions that set up the same buffer."""
        own = claim.call.site.root
        others = {each.call.site.root for each in held} - {own}
        has_rival = any(self._buffers[own] & self._buffers[other] for other in others)
        return not has_rival and _shares_pipe(claim, held)

    def concerns(self, step: Step) -> bool:
        return step in self._steps

    def is_judged_at(self, step: Step) -> bool:
        return step in self._claims

    def moved(self, state: frozenset[Claim], step: Step) -> Iterable[frozenset[Claim]]:
        claim = self._claims.get(step)
        if not claim:
            return [self.first]
        if not self.adds_to(claim, state):
            state = self.first
        if total(state) <= self._capacity:
            state |= {claim}
        self._seen.add(state)
        if len(self._seen) > MAX_COMBINATIONS + len(self._claims):
            raise TooComplex
        return [state]
