"""What the models of a core's queues, events and atomic mode have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable

import msgspec

from ascendlint.finding import Picture
from ascendlint.source import Place


class Use(msgspec.Struct, frozen=True):
    """One call in a run."""

    name: str
    place: Place
    is_suspect: bool = False
    trips: tuple[tuple[int, int], ...] = ()  # each loop around it, outermost first, and its trip

    @property
    def on_trip(self) -> str:
        return f"trip {self.trips[-1][1]}: " if self.trips else ""

    def since(self, earlier: Use) -> tuple[str, str]:
        """How to open a sentence about this call, and how to name an earlier one in it."""
        for (loop, now), (other, then) in zip(self.trips, earlier.trips, strict=False):
            if loop == other and now != then:
                return f"trip {now}: ", f"trip {then}"
        if earlier.place == self.place:
            return self.on_trip, "an earlier pass"
        return self.on_trip, f"line {earlier.place.line}"


class Breach(msgspec.Struct, frozen=True):
    summary: str
    picture: Picture
    at: Use | None  # None: the kernel ends
    culprits: tuple[Use, ...] = ()  # the earlier calls that nothing has undone
    mendable: bool = False  # a caller that is out of sight could prevent it


class Resource(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.breaches: list[Breach] = []
        self.lost = ""  # why its state is not known, so that a run proves nothing
        self.troubled = ""  # why a run with no breach at the suspect does not clear it

    def lose(self, reason: str) -> None:
        self.lost = self.lost or reason

    def trouble(self, reason: str) -> None:
        self.troubled = self.troubled or reason

    @abstractmethod
    def state(self) -> Hashable:
        """All that a later call can depend on."""

    @abstractmethod
    def finish(self) -> None:
        """The kernel ends."""
