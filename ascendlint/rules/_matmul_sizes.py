"""The sizes that constants fix around the calls of one Matmul object."""

from collections.abc import Iterator
from math import prod

import msgspec

from ascendlint.flow import Call, Object, Root, Trace
from ascendlint.flow.graph import Region
from ascendlint.flow.terms import Term
from ascendlint.project.chips import BLOCK_BYTES
from ascendlint.project.matmul_types import Shape, StaticShapes, static_shapes
from ascendlint.project.sdk_classes import MATMUL_INPUTS

RESHAPES = ("SetSingleShape", "SetTail")
ALLOCATIONS = ("AllocTensor", "DeQue", "Get")
BUFFER_CALLS = ("SetGlobalBuffer", "InitBuffer")


class Size(msgspec.Struct, frozen=True):
    count: int
    given_at: Call


class Product:
    """The product that one call starts."""

    def __init__(self, root: Root, start: Call, matmul: Object) -> None:
        self.root, self.trace, self.start, self.matmul = root, root.trace, start, matmul
        static = {static_shapes(type) for type in matmul.types}
        fixed = static.pop() if len(static) == 1 else StaticShapes()
        self.base, self.shape = fixed.base, fixed.single_core
        self.reshape: Call | None = None
        if self.trace.calls_on(matmul, *RESHAPES):
            self.reshape = self.last(*RESHAPES)
            self.shape = self._shape_of(self.reshape) if self.reshape else None

    @property
    def blocks(self) -> int | None:
        if not self.shape or not self.base:
            return None
        return prod(-(-whole // part) for whole, part in zip(self.shape, self.base, strict=True))

    def last(self, *names: str) -> Call | None:
        """The call on the object that is in force at the start, if it is the same on every path."""
        return self.trace.last_before(self.start, self.trace.calls_on(self.matmul, *names))

    def fetches(self) -> list[Call]:
        """The `GetTensorC` calls from the start to the next one in the text."""
        calls = self.trace.calls_on(self.matmul, "GetTensorC", "Iterate")
        later = calls[calls.index(self.start) + 1 :]
        end = next((i for i, call in enumerate(later) if call.name == "Iterate"), len(later))
        return later[:end]

    def fetch_count(self) -> int | None:
        """How often they run, if each start is a new product and nothing else fetches it."""
        trace, start, fetches = self.trace, self.start, self.fetches()
        starts = trace.calls_on(self.matmul, "Iterate")
        if not fetches or not all(map(self._is_fresh, starts)):
            return None
        others = (call for call in trace.calls_on(self.matmul, "GetTensorC") if call not in fetches)
        if any(trace.leads_to(start, other, avoiding=starts) for other in others):
            return None
        depth = len(start.nesting)
        if any(fetch.nesting[:depth] != start.nesting for fetch in fetches):
            return None
        counts = [list(self._trips(fetch.nesting[depth:])) for fetch in fetches]
        known = [[count for count in trips if count is not None] for trips in counts]
        return sum(map(prod, known)) if known == counts else None

    def _trips(self, regions: tuple[Region, ...]) -> Iterator[int | None]:
        for region in regions:
            count = self.trace.constant(region.trips)
            yield None if count is None else max(count, 0)

    def _is_fresh(self, start: Call) -> bool:
        """Without new operands, `Iterate` only counts the blocks of the product before."""
        setters = self.trace.calls_on(self.matmul, *MATMUL_INPUTS)
        starts = self.trace.calls_on(self.matmul, "Iterate")
        return not any(self.trace.leads_to(each, start, avoiding=setters) for each in starts)

    def _shape_of(self, call: Call) -> Shape | None:
        rows, columns = (self.trace.constant(call.argument(index)) for index in (0, 1))
        return (rows, columns) if rows and columns and min(rows, columns) > 0 else None


def elements_of(trace: Trace, tensor: Term, at: Call) -> Size | None:
    """The length that `SetGlobalBuffer` gave a whole global tensor."""
    if not isinstance(tensor, Object) or tensor is not tensor.base:
        return None
    call = trace.last_before(at, trace.calls_on(tensor, "SetGlobalBuffer"))
    count = trace.constant(call.argument(1)) if call else None
    return Size(count, call) if call and count else None


def bytes_of(trace: Trace, tensor: Term, at: Call) -> Size | None:
    """The size that `InitBuffer` gave the queue or buffer that a local tensor comes from."""
    maker = trace.maker_of(tensor)
    if not maker or maker.name not in ALLOCATIONS:
        return None
    calls = [c for c in trace.calls if c.name == "InitBuffer" and c.argument(0) is maker.receiver]
    call = trace.last_before(at, calls)
    count = trace.constant(call.arguments[-1]) if call else None
    return Size(count + -count % BLOCK_BYTES, call) if call and count else None  # it rounds up
