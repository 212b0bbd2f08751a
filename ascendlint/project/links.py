"""The several names that symbolic links give to one file."""

from collections.abc import Mapping

from msgspec.structs import replace

from ascendlint.patterns import is_within
from ascendlint.source import Place


class Links:
    def __init__(self, targets: Mapping[str, str] | None = None) -> None:
        """`targets` says where each link leads. Those inside the project are spelled as it is."""
        self.targets = dict(targets or {})
        self._starts = tuple(self.targets)

    def resolved(self, path: str) -> str:
        """The name of a file that goes through none of the links."""
        if path.startswith(self._starts):
            link = max((k for k in self.targets if is_within(path, k)), key=len, default=None)
            return self.targets[link] + path[len(link) :] if link else path
        return path

    def resolved_place(self, place: Place) -> Place:
        return replace(place, path=self.resolved(place.path))

    def names(self, path: str) -> list[str]:
        """This name, the resolved one, and one through each link that leads to the file."""
        real = self.resolved(path)
        linked = [
            link + real[len(target) :]
            for link, target in self.targets.items()
            if real.startswith(target) and is_within(real, target)
        ]
        return list(dict.fromkeys([path, real, *linked]))
