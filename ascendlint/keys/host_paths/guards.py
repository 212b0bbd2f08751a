"""The tests on a host path: those that the build decides, and an input that passes the others."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.builds import Build
from ascendlint.keys.host_paths.concrete import Operand, Reader
from ascendlint.keys.host_paths.frames import Frame
from ascendlint.keys.host_paths.samples import NeedsInputError, NotUnderstoodError, Sample
from ascendlint.keys.host_paths.stores import Stores
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import Integer

MAX_TRIES = 400  # to find an input for one path

_USUAL: dict[str, Sequence[int | str]] = {
    "flag": (1, 0),
    "rank": (2, 1, 1, 3, 4, 5, 6, 7, 8, 0),
    "size": (64, 0, 1, 1, 2, 3, 7, 16, 33, 1000, 4096, 100_003, 1 << 20, 1 << 28),
    "number": (1, 0, -1, 2, 3, 7, 64, 4096),
    "cores": (24, 8, 20, 40, 48),
    "text": ("any", ""),
}


class Guard(NamedTuple):
    frame: Frame
    left: Operand
    symbol: str
    right: Operand
    place: Place


class Guards:
    """A set of builds is a bit mask."""

    def __init__(self, stores: Stores, builds: Sequence[Build]) -> None:
        self._stores, self.builds = stores, builds
        self._known: dict[object, dict[object, int]] = {}

    def among(self, mask: int) -> Iterator[Build]:
        return (build for index, build in enumerate(self.builds) if mask >> index & 1)

    def split(self, guard: Guard) -> tuple[int, int]:
        """The builds in which it surely holds, and surely fails."""
        found = self._by_build(guard, lambda reader: reader.holds(*guard[:4]))
        return found.get(True, 0), found.get(False, 0)

    def numbers(self, frame: Frame, node: n.Expression) -> dict[Integer, int]:
        """Each value that the build alone gives an expression, with its builds."""
        found = self._by_build((frame, node), lambda reader: reader.value(frame, node))
        return {number: mask for number, mask in found.items() if isinstance(number, Integer)}

    def _by_build(self, question: object, ask: Callable[[Reader], object]) -> dict[object, int]:
        if question not in self._known:
            found = self._known[question] = {}
            for index, build in enumerate(self.builds):
                sample = Sample(build)
                try:
                    answer = ask(Reader(self._stores, sample))
                except (NeedsInputError, NotUnderstoodError):
                    answer = None
                if not sample.reads_build:
                    found[answer] = (1 << len(self.builds)) - 1
                    break
                found[answer] = found.get(answer, 0) | 1 << index
        return self._known[question]

    def unresolved(self, guards: Sequence[Guard], mask: int) -> Unresolved | None:
        """None if some input is seen to pass all the tests.

        It is a local search: what the first failing test reads is chosen anew.
        """
        inputs, builds = _Inputs(), list(self.among(mask))
        build = builds[0]
        for _ in range(MAX_TRIES):
            guess = None
            for guard in guards:
                sample, inputs.read = Sample(build, inputs.choose), []
                reader = Reader(self._stores, sample)
                try:
                    if not reader.holds(*guard[:4]):
                        break
                except NotUnderstoodError as problem:
                    guess = guess or Unresolved(guard.place, f"in this test, {problem}")
            else:
                return guess
            inputs.change(reader.compared)
            build = inputs.random.choice(builds) if sample.reads_build else build
        reason = "no input was found that passes this test and those before it"
        return Unresolved(guard.place, reason, hides_code=True)


class _Inputs:
    def __init__(self) -> None:
        self.random = Random(0)
        self.read: list[tuple[str, object]] = []
        self._values: dict[tuple[str, object], int | str] = {}

    def choose(self, kind: str, owner: object) -> int | str:
        self.read.append((kind, owner))
        return self._values.setdefault((kind, owner), _USUAL[kind][0])

    def change(self, compared: Sequence[int | str]) -> None:
        """To a usual value, or to one at or beside what was compared."""
        random, read = self.random, list(dict.fromkeys(self.read))
        near = [each + step for each in compared if isinstance(each, int) for step in (0, 0, -1, 1)]
        hints: dict[str, Sequence[int | str]] = {
            "text": [each for each in compared if isinstance(each, str)],
            "size": [each for each in near if 0 <= each < 1 << 40],
            "number": near,
        }
        for kind, owner in random.sample(read, random.randint(1, len(read))) if read else ():
            pool = random.choice([_USUAL[kind], hints.get(kind) or _USUAL[kind]])
            self._values[kind, owner] = random.choice(pool)
