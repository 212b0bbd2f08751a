"""The tile cursor of Conv3DBackpropInput and Conv3DBackpropFilter, over several rounds."""

from collections import Counter
from collections.abc import Callable

import msgspec

from ascendlint.finding import Picture
from ascendlint.model.cells import Cell
from ascendlint.model.devices import Device, Fault, Request, Watch
from ascendlint.model.values import Input, Number, Scalar, constant
from ascendlint.source import Place
from ascendlint.syntax.integers import BOOL, UINT

BASE, TAIL = 16, 10  # the rows or columns of a whole tile, and of the last one

_NEW_SHAPE = ("SetSingleShape", "SetStartPosition", "SetStartIdx")
_NEEDS = {  # what `Iterate` works with, and the calls that provide it
    "tiling and buffers": ("Init",),
    "output gradient": ("SetGradOutput", "SetOutBackprop"),
    "weight or input": ("SetWeight", "SetInput", "SetFmap"),
    "shape": ("SetSingleShape",),
}


class Round(msgspec.Struct):
    rows: int
    columns: int
    depth: int  # the depth slice that it should compute
    computed: Counter[tuple[int, int, int]] = msgspec.field(default_factory=Counter)
    is_over: bool = False

    def count(self, row: int, column: int) -> int:
        return self.computed[row, column, self.depth]

    def tiles(self) -> list[tuple[int, int]]:
        return [(row, column) for row in range(self.rows) for column in range(self.columns)]

    def strays(self) -> list[tuple[int, int, int]]:
        return [at for at in self.computed if at[2] != self.depth or at[:2] not in self.tiles()]

    def size(self, row: int, column: int) -> str:
        """Only the very last index is a tail, so a tile past it has the full size."""
        last = ((row, self.rows), (column, self.columns))
        return "x".join(str(TAIL if index == count - 1 else BASE) for index, count in last)


class Conv(Device):
    """One tile a step, M fastest. The flag lives in a cell, where the kernel can write it."""

    def __init__(
        self, name: str, read: Callable[[Input], Number], context: Cell, is_filter: bool
    ) -> None:
        super().__init__(name, read)
        self.rounds: list[Round] = []
        self._is_filter = is_filter
        self._flag = context.members["isFirstIter_"] = Cell("isFirstIter_", None, BOOL)
        self._flag.value = constant(1, BOOL)
        for member, count in zip(("mIter_", "nIter_"), self.grid(), strict=True):
            tiles = Number(UINT(count), self.more(True).depends)
            context.members[member] = Cell(member, None, UINT, tiles)
        self._row = self._column = self._depth = self._start_depth = 0
        self._group_row = self._group_column = 0
        self._group_rows = self._group_columns = 1
        self._called: set[str] = set()
        self._unfetched: Place | None = None  # the `Iterate` whose block is still in L0C

    def call(self, request: Request) -> Scalar | None:
        if self.watch is Watch.ORDER:
            self._check_order(request)
        result = self._perform(request)
        if self.watch is Watch.ORDER and isinstance(result, Number) and result.value:
            self._unfetched = request.place()
        return result

    def steering_arguments(self, method: str) -> slice:
        return slice(1 if (self.watch, method) == (Watch.ORDER, "Iterate") else 0)

    def finish(self) -> None:
        if self._unfetched:
            self._fail(self._unfetched, "computes a block that nothing takes out of L0C")
        self._unfetched = None

    def _check_order(self, request: Request) -> None:
        method = request.method
        if method in ("Iterate", "IterateAll"):
            lacks = [what for what, calls in _NEEDS.items() if self._called.isdisjoint(calls)]
            if lacks:
                self._fail(request.place(), f"iterates with no {lacks[0]}")
            elif "End" in self._called:
                self._fail(request.place(), "iterates after `End` has released its events")
        if method == "GetTensorC" or (method == "Iterate" and any(request.arguments[:1])):
            self._unfetched = None
        elif method in ("Iterate", "IterateAll", "End"):
            self.finish()
        elif method == "Init":
            self._called.discard("End")
        self._called.add(method)

    def _fail(self, place: Place, effect: str) -> None:
        self.faults.append(Fault(place, self, len(self.rounds), f"`{self.name}` {effect}"))

    def _perform(self, request: Request) -> Scalar | None:
        if request.method == "Init":
            self._flag.value = constant(1, BOOL)
        elif request.method in _NEW_SHAPE:
            if self.rounds:
                self.rounds[-1].is_over = True
            if request.method != "SetSingleShape" and not self._is_filter and request.arguments:
                self._start_depth = min(request.arguments[0] or 0, 8)
        elif request.method == "Iterate":
            return self._iterate(request)
        elif request.method == "IterateAll":
            while self._iterate(request).value:
                pass
            self._flag.value = constant(1, BOOL)
        return None

    def _iterate(self, request: Request) -> Number:
        flag = self._flag.value
        if not isinstance(flag, Number):
            self.lost, flag = "its flag is set to a value that is not known", constant(1, BOOL)
        if flag.value or not self.rounds or self.rounds[-1].is_over:
            self.rounds.append(Round(*self.grid(), self._start_depth))
            if not flag.value and self.watch is Watch.STATE:
                self.faults.append(Fault(request.place(), self, len(self.rounds) - 1))
        current = self.rounds[-1]
        self._flag.value = constant(0, BOOL)
        if flag.value:
            self._group_row, self._group_column, self._depth = 0, 0, self._start_depth
            self._enter_group(current)
        elif not self._advance(current):
            current.is_over = True
            return self.more(False).also(flag.tangled)
        current.computed[self._row, self._column, self._depth] += 1
        return self.more(True).also(flag.tangled)

    def _advance(self, current: Round) -> bool:
        """Move within the group of tiles, then on to the next group."""
        self._row += 1
        if self._row < self._group_row + self._group_rows:
            return True
        self._row, self._column = self._group_row, self._column + 1
        if self._column < self._group_column + self._group_columns:
            return True
        self._group_row += self._group_rows
        if self._column >= current.columns and self._group_row >= current.rows:
            if self._is_filter:
                return False
            self._group_row = self._group_column = 0
            self._depth += 1
            if self._depth > self._start_depth:
                return False
        if self._group_row >= current.rows:
            self._group_row, self._group_column = 0, self._group_column + self._group_columns
        self._enter_group(current)
        return True

    def _enter_group(self, current: Round) -> None:
        self._row, self._column = self._group_row, self._group_column
        self._group_rows = min(1, UINT(current.rows - self._group_row).value)
        self._group_columns = min(1, UINT(current.columns - self._group_column).value)

    def is_settled(self, fault: Fault) -> bool:
        return self.rounds[fault.round].is_over

    def consequence(self, fault: Fault) -> tuple[str, Picture]:
        current = self.rounds[fault.round]
        missed = [tile for tile in current.tiles() if not current.count(*tile)]
        effects = []
        if missed:
            others = f" and {len(missed) - 1} more" if missed[1:] else ""
            effects.append("never computes tile ({},{}){}".format(*missed[0], others))
        for row, column, depth in current.strays()[:1]:
            wrong_slice = f"in depth slice {depth} instead of {current.depth}"
            where = "outside the result" if depth == current.depth else wrong_slice
            effects.append(f"writes tile ({row},{column}) {where}")
        effect = ", and ".join(effects) or "is right only by the luck of this shape"
        rows = range(max([current.rows, *(at[0] + 1 for at in current.computed)]))
        columns = range(max([current.columns, *(at[1] + 1 for at in current.computed)]))

        def grid(times: Callable[[int, int], int]) -> tuple[tuple[str, ...], ...]:
            return tuple(
                tuple("+".join([current.size(r, c)] * times(r, c)) or "." for c in columns)
                for r in rows
            )

        return (
            f"round {fault.round + 1} of `{self.name}` starts with a stale flag and {effect}",
            Picture(
                f"the tiles of round {fault.round + 1}, in depth slice {current.depth}",
                grid(lambda row, column: (row, column) in current.tiles()),
                grid(current.count),
                "each tile shows its rows x columns, and . was not computed",
            ),
        )
