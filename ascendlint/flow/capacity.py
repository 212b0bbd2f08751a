"""The on-chip memory that the `InitBuffer` calls of one path take together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import msgspec

from ascendlint.flow.bdd import TooComplex
from ascendlint.flow.constants import Constants
from ascendlint.flow.graph import Call, Create, Region, Step
from ascendlint.flow.objects import ANY_ELEMENT, Object
from ascendlint.flow.resources import PIPE_RESETS, is_pipe
from ascendlint.flow.roots import Root
from ascendlint.flow.states import Solution
from ascendlint.flow.terms import Term
from ascendlint.project.chips import BLOCK_BYTES
from ascendlint.project.scope import Bound, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.names import parse_name

MAX_COMBINATIONS = 600

# The positions that mean the same memory on every chip.
_MEMORIES = {
    **dict.fromkeys(("VECIN", "VECOUT", "VECCALC", "LCM"), "UB"),
    **dict.fromkeys(("A1", "B1", "TSCM", "SHM"), "L1"),
    "A2": "L0A",
    "B2": "L0B",
    "CO1": "L0C",
}


class Claim(msgspec.Struct, frozen=True, eq=False):
    """One call that takes memory from a pipe."""

    call: Call
    memory: str
    count: int
    length: int  # rounded up to whole blocks
    regions: tuple[Region, ...]  # the branches and loops that may leave it out
    is_typed: bool  # its length depends on the data types of the build

    @property
    def name(self) -> str:
        site = self.call.site
        assert isinstance(site.node, n.Call)
        return site.body.text(site.node.arguments[0]).removeprefix("this->")

    @property
    def size(self) -> int:
        return self.count * self.length


def total(claims: Iterable[Claim]) -> int:
    return sum(claim.size for claim in claims)


def run_together(claims: Sequence[Claim]) -> bool:
    """Whether one of them runs only if all the others do."""
    if len({claim.call.site.root for claim in claims}) > 1:
        return False  # it is up to a caller that is out of sight
    nestings = sorted((claim.regions for claim in claims), key=len)
    return all(inner[: len(outer)] == outer for outer, inner in pairwise(nestings))


def claims_of(root: Root, constants: Constants) -> Iterator[Claim]:
    """Those of a constant size. What a pool hands out was claimed with the pool."""
    untyped = constants.given({})
    for call in root.trace.calls:
        if call.name not in ("InitBuffer", "InitBufPool") or call not in constants.steps.next:
            continue
        shares_a_pool = call.name == "InitBufPool" and len(call.arguments) > 2
        buffer = call.argument(0)
        if shares_a_pool or not _is_on_pipe(call) or not isinstance(buffer, Object):
            continue
        memories = {_memory_of(type) for type in buffer.types}
        if len(memories) != 1 or not (memory := memories.pop()):
            continue
        length = constants.value(call.arguments[-1], call)
        count = constants.value(call.arguments[1], call) if len(call.arguments) == 3 else 1
        if length and length > 0 and count != 0:
            trips, regions = _repeats(call, buffer, constants)
            rounded = -(-length // BLOCK_BYTES) * BLOCK_BYTES
            is_typed = untyped.value(call.arguments[-1], call) is None
            yield Claim(call, memory, (count or 1) * trips, rounded, regions, is_typed)


def _repeats(call: Call, buffer: Object, constants: Constants) -> tuple[int, tuple[Region, ...]]:
    """A counted loop over an array of buffers claims each of them."""
    regions = call.nesting
    trips = constants.value(regions[-1].trips, call) if regions else None
    if trips is None or trips < 1:
        return 1, regions
    return trips if any(p.name == ANY_ELEMENT for p in buffer.lineage()) else 1, regions[:-1]


def _is_on_pipe(call: Call) -> bool:
    return is_pipe(call.receiver) or "GetTPipePtr" in call.site.receiver


def _memory_of(buffer: Type) -> str | None:
    positions = [_position(each) for each in buffer.arguments[: 1 + (buffer.name == "TQueBind")]]
    match buffer.name, positions:
        case "TBuf", []:
            return "UB"
        case "TQueBind", [source, destination]:
            return _MEMORIES.get(source if destination == "GM" else destination)
        case "TQue" | "TBuf" | "TBufPool", [position]:
            return _MEMORIES.get(position)
    return None


def _position(argument: Bound) -> str:
    name = parse_name(argument.text)
    last = name.last.name if name else ""
    _, bound = argument.scope.binding(last)
    return argument.scope.guarded(lambda: _position(bound), "") if bound else last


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
    yield from (call for call in root.trace.calls if call.name in PIPE_RESETS and _is_on_pipe(call))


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
