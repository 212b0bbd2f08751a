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
MAX_FEW = 3  # earlier tests of the same inputs that are tried together
MAX_RIVALS = 8  # and that are tried one by one

_USUAL: dict[str, Sequence[int | str]] = {
    "flag": (1, 0),
    "rank": (2, 1, 1, 3, 4, 5, 6, 7, 8, 0),
    "size": (64, 0, 1, 1, 2, 3, 7, 16, 33, 1000, 4096, 100_003, 1 << 20, 1 << 28),
    "number": (1, 0, -1, 2, 3, 7, 64, 4096),
    "cores": (24, 8, 20, 40, 48),
    "text": ("any", ""),
}


_Input = tuple[str, object]  # its kind, and what it belongs to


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
        if not self._stores.is_deep and not guard.frame.code.names_build:
            return 0, 0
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
        """None if some input is seen to pass all the tests."""
        builds = list(self.among(mask))
        search = _Search(self._stores, guards, builds)
        if (stuck := search.run(MAX_TRIES)) is None:
            return search.guess
        # A long path may merely be hard to meet. A few tests that nothing passes exclude it.
        last = guards[stuck]
        rivals = [each for each in guards[:stuck] if search.read[each] & search.read[last]]
        few = [rivals] if len(rivals) <= MAX_FEW else [[each] for each in rivals[-MAX_RIVALS:]]
        searches = (_Search(self._stores, [*each, last], builds) for each in few)
        is_dead = any(each.run(MAX_TRIES) is not None for each in searches)
        reason = "no input was found that passes this test and those before it"
        return Unresolved(last.place, reason, hides_code=is_dead)


class _Search:
    """A local search: it changes what the first failing test reads, and keeps what is no worse."""

    def __init__(self, stores: Stores, guards: Sequence[Guard], builds: Sequence[Build]) -> None:
        self._stores, self._guards, self._builds = stores, guards, builds
        self._random, self._build = Random(0), builds[0]
        self._values: dict[_Input, int | str] = {}
        self._compared: dict[Guard, Sequence[int | str]] = {}
        self.read: dict[Guard, set[_Input]] = {}
        self.guess: Unresolved | None = None  # the first test that is not understood

    def run(self, tries: int) -> int | None:
        """None once all the tests pass, or else the index of the one that it did not get past."""
        stuck = self._first_failing()
        for _ in range(tries):
            if stuck is None:
                break
            kept, guard = (dict(self._values), self._build), self._guards[stuck]
            self._change(guard)
            reached = self._first_failing() if self._passes(guard) else stuck
            if reached is None or reached > stuck:
                stuck = reached
            elif self._first_failing() != stuck:
                self._values, self._build = kept
        return stuck

    def _first_failing(self) -> int | None:
        self.guess = None
        return next((i for i, guard in enumerate(self._guards) if not self._passes(guard)), None)

    def _passes(self, guard: Guard) -> bool:
        read = self.read.setdefault(guard, set())

        def choose(kind: str, owner: object) -> int | str:
            read.add((kind, owner))
            return self._values.setdefault((kind, owner), _USUAL[kind][0])

        reader = Reader(self._stores, Sample(self._build, choose))
        self._compared[guard] = reader.compared
        try:
            return reader.holds(*guard[:4])
        except NotUnderstoodError as problem:
            self.guess = self.guess or Unresolved(guard.place, f"in this test, {problem}")
            return True

    def _change(self, guard: Guard) -> None:
        """To a usual value, or to one at or beside what was compared."""
        random, compared = self._random, self._compared[guard]
        read = [each for each in self._values if each in self.read[guard]]
        near = [each + step for each in compared if isinstance(each, int) for step in (0, 0, -1, 1)]
        hints: dict[str, Sequence[int | str]] = {
            "text": [each for each in compared if isinstance(each, str)],
            "size": [each for each in near if 0 <= each < 1 << 40],
            "number": near,
        }
        count = random.choice([1, 1, 2, len(read)])
        for kind, owner in random.sample(read, min(count, len(read))):
            pool = random.choice([_USUAL[kind], hints.get(kind) or _USUAL[kind]])
            self._values[kind, owner] = random.choice(pool)
        self._build = random.choice([self._build, random.choice(self._builds)])
