"""The flags of one `HardEvent`, and the atomic mode: state that outlives the kernel."""

from collections import Counter
from collections.abc import Hashable

from ascendlint.finding import Picture
from ascendlint.model.breaches import Breach, Resource, Use
from ascendlint.project.sdk_classes import ATOMIC_OPERATIONS

# Queues and the SDK draw on the pipe's ids too, so which one a kernel gets is not known. The
# model numbers each event's pool apart from the others, and from the ids that a kernel spells out.
_POOL_SIZE = 8
_POOLS = 15  # an id must fit an `int8_t`
_SET_BY_THE_PIPE = {"M_MTE1": (0, 1, 2)}


def label(id: int) -> str:
    return f"id {id}" if id < _POOL_SIZE else f"pooled id {id % _POOL_SIZE}"


class Flags(Resource):
    def __init__(self, name: str, index: int) -> None:
        super().__init__(name)
        first = _POOL_SIZE * (1 + index % _POOLS)
        self._pool = range(first, first + _POOL_SIZE)
        self._fetched: set[int] = set()
        self.reserved: set[int] = set()
        self._pending: Counter[int] = Counter()
        self._setters: dict[int, list[Use]] = {}  # since the flag was last clear
        self._cleared: dict[int, Use] = {}
        if len(set(name.split("_"))) == 1:
            self.lose(f"`{name}` is a barrier within one pipe, and has no flag")

    def state(self) -> Hashable:
        return frozenset(self._pending.items()), frozenset(self.reserved)

    def fetch(self, reserves: bool) -> int:
        """The lowest id that is not reserved. Only `AllocEventID` then reserves it."""
        if self.reserved.issuperset(self._pool):
            self.lose(f"the ids of `{self.name}` run out")
        id = min(self._pool, key=self.reserved.__contains__)
        if id in self._pending or (reserves and id in self._fetched):
            self.trouble(f"an id of `{self.name}` is handed out while it may be in use")
        (self.reserved if reserves else self._fetched).add(id)
        return id

    def set(self, use: Use, id: int) -> None:
        if id in self._pending or self._may_be_set(id):
            self.trouble(f"a flag of `{self.name}` may be set twice before it is waited for")
        self._pending[id] += 1
        self._setters.setdefault(id, []).append(use)

    def wait(self, use: Use, id: int) -> None:
        if id in self._pending:
            self._pending -= Counter([id])
            if id not in self._pending:
                del self._setters[id]
                self._cleared[id] = use
        elif self._may_be_set(id):
            self.lose(f"which ids of `{self.name}` the pipe holds and hands out is not known")
        else:
            opening, cause = use.on_trip, "nothing has set"
            if id in self._cleared:
                opening, then = use.since(self._cleared[id])
                cause += f" since {then} took it"
            summary = f"{opening}`{use.name}` waits for {self._flag(id)}, which {cause}"
            picture = self._picture(f"at the last `{use.name}`", id, "set")
            self.breaches.append(Breach(summary, picture, use, mendable=True))

    def finish(self) -> None:
        for id, setters in self._setters.items():
            summary = f"the kernel ends with {self._flag(id)} still set, for the next one to find"
            picture = self._picture("when the kernel ends", id, "clear")
            self.breaches.append(Breach(summary, picture, None, tuple(setters), mendable=True))

    def _may_be_set(self, id: int) -> bool:
        """By the pipe itself, or under another number that is the same id on a device."""
        is_mixed = any(each // _POOL_SIZE != id // _POOL_SIZE for each in self._pending)
        return is_mixed or id in _SET_BY_THE_PIPE.get(self.name, ())

    def _flag(self, id: int) -> str:
        return f"`{self.name}` {label(id)}"

    def _picture(self, when: str, wrong: int, needed: str) -> Picture:
        ids = sorted({wrong, *self._pending, *self._cleared})
        actual = {id: "set" if id in self._pending else "clear" for id in ids}
        return Picture(
            f"the flags of `{self.name}` {when}",
            tuple((label(id), needed if id == wrong else actual[id]) for id in ids),
            tuple((label(id), actual[id]) for id in ids),
        )


class AtomicMode(Resource):
    def __init__(self) -> None:
        super().__init__("atomic mode")
        self.setters: list[Use] = []  # since the last reset

    def state(self) -> Hashable:
        return frozenset(use.place for use in self.setters)

    def finish(self) -> None:
        if self.setters:
            mode = ATOMIC_OPERATIONS[self.setters[-1].name]
            summary = f"the kernel ends in atomic {mode} mode, so later writes to global memory are"
            expected, actual = ((self.name, "none"),), ((self.name, mode),)
            picture = Picture("the core when the kernel ends", expected, actual)
            culprits = tuple(self.setters)
            self.breaches.append(Breach(f"{summary} atomic too", picture, None, culprits, True))
