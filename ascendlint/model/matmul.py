"""The Matmul client of a chip with separate cube and vector cores, on small matrices."""

from collections.abc import Callable

import msgspec

from ascendlint.finding import Picture
from ascendlint.model.devices import Device, Fault, Request, Watch
from ascendlint.model.values import Input, Number, Scalar

BASE = 2  # baseM and baseN
DEPTH = 3  # K
MAX_TOKENS = 14
_WAIT_FLAGS = slice(3, 5)  # `waitIterateAll` and `fakeMsg`

Matrix = list[list[int]]
Block = tuple[tuple[int, ...], ...]


class Product(msgspec.Struct):
    """One launch: its operands, and the blocks of C that the vector core got."""

    left: Matrix
    right: Matrix
    order: list[tuple[int, int]]
    fetched: list[Block | None] = []  # None: whatever memory held
    workspace: dict[int, Block] | None = None  # as captured by an asynchronous launch
    is_async: bool = False
    is_astray: bool = False  # the cube wrote it to a null workspace
    iterations: int = 0
    visible: int = 0  # how many blocks the tokens taken so far vouch for

    def block(self, row: int, column: int) -> Block:
        """What the cube computes, accumulating along K."""
        sums = [[0] * BASE for _ in range(BASE)]
        for k in range(DEPTH):
            for i in range(BASE):
                for j in range(BASE):
                    sums[i][j] += self.left[row * BASE + i][k] * self.right[k][column * BASE + j]
        return tuple(map(tuple, sums))

    def plain(self) -> Matrix:
        columns = list(zip(*self.right, strict=True))
        return [[sum(map(int.__mul__, row, column)) for column in columns] for row in self.left]

    def received(self, absent: str) -> list[list[str]]:
        cells = [[absent] * len(self.right[0]) for _ in self.left]
        for (row, column), block in zip(self.order, self.fetched, strict=False):
            for i in range(BASE):
                for j in range(BASE):
                    value = str(block[i][j]) if block and not self.is_astray else "?"
                    cells[row * BASE + i][column * BASE + j] = value
        return cells


class Matmul(Device):
    def __init__(self, name: str, read: Callable[[Input], Number]) -> None:
        super().__init__(name, read)
        self.products: list[Product] = []
        self.hung = False  # the vector core waits for a token that never comes
        self._workspace: dict[int, Block] | None = None
        self._fresh = True
        self._tokens: list[tuple[Product, int]] = []  # each vouches for so many blocks of a launch

    def call(self, request: Request) -> Scalar | None:
        sync = request.flag(0, default=True)
        match request.method:
            case "Init":
                self._workspace = None
            case "SetWorkspace":
                self._workspace = {}
            case "SetTensorA" | "SetTensorB" | "SetBias":
                self._fresh = True
            case "Iterate":
                return self._iterate(request, is_async=sync is False)
            case "IterateNBatch":
                self._iterate_batches(request, sync is not False)
            case "GetTensorC" | "GetBatchTensorC":
                self._fetch()
            case "IterateAll":
                self._iterate_all(sync is not False, waits=any(request.arguments[_WAIT_FLAGS]))
            case "IterateBatch":
                self._iterate_all(sync is not False, waits=bool(request.flag(1, default=False)))
            case "WaitIterateAll" | "WaitIterateBatch":
                if not self._tokens and self.watch is Watch.WAITS:
                    summary = f"`{self.name}` waits for a signal that the cube never sends: a hang"
                    self.faults.append(Fault(request.place(), self, len(self.products), summary))
                self._wait()
        return None

    def steering_arguments(self, method: str) -> slice:
        return _WAIT_FLAGS if (self.watch, method) == (Watch.WAITS, "IterateAll") else slice(0)

    def _launch(self) -> Product:
        rows, columns = self.grid()
        seed = len(self.products)
        left = [[(seed + 2 * i + k) % 5 + 1 for k in range(DEPTH)] for i in range(rows * BASE)]
        right = [[(3 * k + j) % 4 + 1 for j in range(columns * BASE)] for k in range(DEPTH)]
        order = [(row, column) for column in range(columns) for row in range(rows)]
        self.products.append(Product(left, right, order))
        self._fresh = False
        return self.products[-1]

    def _iterate(self, request: Request, is_async: bool) -> Number:
        product = self._launch() if self._fresh else self.products[-1]
        count = len(product.order)
        if is_async and self._workspace is None and self.watch is Watch.STATE:
            self.faults.append(Fault(request.place(), self, len(self.products) - 1))
        if is_async and not product.iterations:
            product.is_async, product.workspace = True, self._workspace
            product.is_astray = self._workspace is None
            if self._workspace is not None:
                self._workspace.update(enumerate(product.block(*at) for at in product.order))
            early = range(1, min(count, MAX_TOKENS - 1) + 1)
            self._tokens += [(product, done) for done in (*early, *[count] * (count >= MAX_TOKENS))]
        product.iterations += 1
        return self.more(product.iterations <= count)

    def _iterate_batches(self, request: Request, sync: bool) -> None:
        """Only with neither a wait of its own nor the wait flag does it signal block by block."""
        self._fresh, earlier = True, len(self._tokens)
        self._iterate(request, is_async=True)
        if sync or request.flag(1, default=False):
            product = self.products[-1]
            self._tokens[earlier:] = [(product, len(product.order))]
            product.is_async = False
        if sync:
            self._wait()

    def _take_token(self) -> None:
        if self._tokens:
            product, blocks = self._tokens.pop(0)
            product.visible = max(product.visible, blocks)
        else:
            self.hung = True

    def _fetch(self) -> None:
        product = self.products[-1] if self.products else None
        if product is None:
            self.hung = True
        elif product.is_async:
            cursor = len(product.fetched)
            if cursor < MAX_TOKENS:
                self._take_token()
            ready = cursor < product.visible
            product.fetched.append((product.workspace or {}).get(cursor) if ready else None)
        elif 0 < product.iterations <= len(product.order):
            product.fetched += [None] * (product.iterations - len(product.fetched))
            product.fetched[-1] = product.block(*product.order[product.iterations - 1])

    def _iterate_all(self, sync: bool, waits: bool) -> None:
        product = self._launch()
        product.iterations = len(product.order)
        if sync or waits:
            self._tokens.append((product, len(product.order)))
        if sync:
            self._wait()

    def _wait(self) -> None:
        """A token left over from an earlier launch ends the wait before C is written."""
        self._take_token()
        if self.products and not self.hung:
            product = self.products[-1]
            done = product.visible
            product.fetched = [product.block(*at) if done else None for at in product.order]

    def is_settled(self, fault: Fault) -> bool:
        product = self.products[fault.round]
        return product is not self.products[-1] or len(product.fetched) >= len(product.order)

    def consequence(self, fault: Fault) -> tuple[str, Picture]:
        product = self.products[fault.round]
        summary = f"`{self.name}` has a null workspace, so the cube writes C from address 0"
        if product.fetched:
            summary += " and `GetTensorC` reads from there"
        expected = tuple(tuple(map(str, row)) for row in product.plain())
        return summary, Picture(
            f"C, in {len(product.order)} blocks of {BASE} x {BASE}",
            expected,
            tuple(map(tuple, product.received("."))),
            "? is whatever lies at address 0, and . was not fetched",
        )
