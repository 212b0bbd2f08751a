"""The queues, flags and atomic mode of the core that a run is on."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from ascendlint.model.breaches import Breach, Resource
from ascendlint.model.devices import Watch
from ascendlint.model.flags import AtomicMode, Flags

if TYPE_CHECKING:
    from ascendlint.model.cells import Cell
    from ascendlint.model.queues import Queue


class Core:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self.from_entry = True
        self.homes: dict[Queue, Cell] = {}
        self.events: dict[str, Flags] = {}
        self.atomic = AtomicMode()
        self.suspected: list[Resource] = []  # those that the suspect call has used

    def resources(self) -> list[Resource]:
        return [*self.homes, *self.events.values(), self.atomic]

    def flags(self, event: str) -> Flags:
        if event not in self.events:
            self.events[event] = Flags(event, len(self.events))
        return self.events[event]

    def state(self) -> Hashable:
        return tuple(each.state() for each in self.resources())

    def judge(self, resource: Resource) -> Breach | None:
        """Takes a resource's new breaches, and returns the one that confirms the finding."""
        breaches, resource.breaches = resource.breaches, []
        for breach in breaches:
            blamed = [breach.at] if breach.at and self.watch is not Watch.LEAKS else breach.culprits
            if not any(use.is_suspect for use in blamed):
                resource.trouble(f"a run has a fault in another place: {breach.summary}")
            elif not resource.lost and (self.from_entry or not breach.mendable):
                return breach
        return None

    def doubt(self) -> str:
        """Why a run with no breach at the suspect does not clear it."""
        if not self.from_entry:
            return "no kernel entry that leads here is in sight"
        homes = [home.lost for queue, home in self.homes.items() if queue in self.suspected]
        reasons = [each.lost or each.troubled for each in self.suspected]
        return next(filter(None, [*homes, *reasons]), "")
