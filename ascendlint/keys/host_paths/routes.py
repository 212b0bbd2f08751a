"""The paths that end alike, and the least that must be guessed to take one of them."""

from collections.abc import Sequence
from functools import cached_property

from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.states import Trail, gravity
from ascendlint.source import Place

MAX_SEARCHED = 6  # of the paths, for an input that takes one


class Route:
    def __init__(self, guards: Guards, trails: Sequence[Trail], end: Place, is_only: bool) -> None:
        """`is_only`: every successful path of the host ends so, whatever its tests give."""
        self._guards, self._end, self._is_only = guards, end, is_only
        self._trails = sorted(trails, key=lambda each: (gravity(each.unresolved), len(each.guards)))

    @property
    def is_hidden(self) -> bool:
        """Whether each path crosses code that is not followed. It needs no search."""
        return gravity(self._trails[0].unresolved) > 1

    @cached_property
    def unresolved(self) -> tuple[Unresolved, ...]:
        """Empty if one path has all its conditions understood, and an input that meets them."""
        guesses = []
        for trail in self._trails[:MAX_SEARCHED]:
            if not (guess := max(trail.unresolved, self._in_tests(trail), key=gravity)):
                return ()
            guesses.append(guess)
        return (min(guesses, key=gravity),)

    @property
    def gravity(self) -> int:
        """0 with no guess, 1 with one, and 2 if it hides code."""
        return max(map(gravity, self.unresolved), default=0)

    def _in_tests(self, trail: Trail) -> Unresolved | None:
        if self._is_only:
            return None
        if not trail.is_exact:
            reason = "the host has too many paths to follow each apart, so they were merged"
            return Unresolved(trail.turn or self._end, reason)
        return self._guards.unresolved(trail.guards, trail.builds)
