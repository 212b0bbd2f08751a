"""What the models of SDK objects have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum, auto

import msgspec

from ascendlint.finding import Picture
from ascendlint.model.values import Input, Number, Scalar, Setter, Threshold
from ascendlint.project.sdk_classes import ATOMIC_ENDS, ATOMIC_OPERATIONS, CORE_INITS
from ascendlint.source import Place
from ascendlint.syntax.integers import BOOL, UINT

DEFAULT_TILES = 4
TILE_COUNTS = (1, 2, 3, 4, 6)


class Watch(Enum):
    """The faults that a run looks for. One of another kind says nothing about a finding."""

    STATE = auto()  # a null workspace, or a stale flag
    WAITS = auto()
    ORDER = auto()
    LEAKS = auto()
    QUEUES = auto()
    EVENTS = auto()
    ATOMICS = auto()


FLAG_SETTERS = ("SetFlag", "set_flag", "asc_sync_notify")
FLAG_CALLS = (*FLAG_SETTERS, "WaitFlag", "wait_flag", "asc_sync_wait")
ID_CALLS = ("FetchEventID", "AllocEventID", "ReleaseEventID")
_QUEUE_CALLS = ("InitBuffer", "AllocTensor", "EnQue", "DeQue", "FreeTensor", "FreeBuffer")

# For the watches that are about the core's own resources, the calls that change those.
CORE_CALLS = {
    Watch.LEAKS: frozenset({*_QUEUE_CALLS, "Reset", "Destroy"}),
    Watch.QUEUES: frozenset({*_QUEUE_CALLS, "Reset", "Destroy"}),
    Watch.EVENTS: frozenset({*FLAG_CALLS, *ID_CALLS, "Reset"}),
    Watch.ATOMICS: frozenset({*ATOMIC_OPERATIONS, *ATOMIC_ENDS, *CORE_INITS, "Reset"}),
}


class Request(msgspec.Struct, frozen=True):
    """One call of a method."""

    method: str
    flags: Sequence[bool | None]  # its template arguments
    arguments: Sequence[int | None]
    place: Callable[[], Place]

    def flag(self, index: int, default: bool) -> bool | None:
        return self.flags[index] if index < len(self.flags) else default


class Fault(msgspec.Struct, eq=False):
    """A use that breaks the protocol. Its consequences are read when the run is over."""

    place: Place
    device: Device
    round: int
    summary: str = ""  # if it is known at once what comes of it


class Device(ABC):
    def __init__(self, name: str, read: Callable[[Input], Number]) -> None:
        self.name = name
        self.faults: list[Fault] = []
        self.watch = Watch.STATE
        self.lost = ""  # why its state is not known
        self.tiles = Input(f"{name} tiles", UINT, DEFAULT_TILES, TILE_COUNTS, setter=Setter.NOBODY)
        self._read = read

    def grid(self) -> tuple[int, int]:
        """The rows and columns of tiles in a round. The tiling that sets them is an input."""
        count = self._read(self.tiles).value
        return (2, count // 2) if count >= 4 and count % 2 == 0 else (count, 1)

    def more(self, result: bool) -> Number:
        """The result of an `Iterate`, which depends on the number of tiles."""
        return Number(BOOL(result), frozenset({Threshold(self.tiles, 0)}))

    def steering_arguments(self, method: str) -> slice:
        """The arguments whose truth bears on the watched faults."""
        return slice(0)

    def finish(self) -> None:
        """The kernel ends."""
        return

    @abstractmethod
    def call(self, request: Request) -> Scalar | None:
        """None if the method is not modelled, or returns nothing."""

    @abstractmethod
    def consequence(self, fault: Fault) -> tuple[str, Picture]:
        """What came of a fault."""

    @abstractmethod
    def is_settled(self, fault: Fault) -> bool:
        """Whether running on would show no more of a fault's consequences."""
