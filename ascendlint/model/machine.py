"""The state of one run, and the record that it leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import msgspec

from ascendlint.model.breaches import Breach, Resource
from ascendlint.model.cells import Address, Cell
from ascendlint.model.core import Core
from ascendlint.model.devices import CORE_CALLS, Device, Fault
from ascendlint.model.guide import Guide
from ascendlint.model.trips import Trips
from ascendlint.model.values import INDEPENDENT, Dependences, Guess, Input, Number
from ascendlint.project.bodies import Body
from ascendlint.project.scope import Scope, Type
from ascendlint.syntax import nodes as n

MAX_STEPS = 30_000
MAX_DEPTH = 60

T = TypeVar("T")


class Stop(Exception):
    """Ends a run. A message means that it could not be finished."""


class Decision(msgspec.Struct):
    """A branch that bears on the SDK objects or on the way to the suspect."""

    node: n.Node
    outcome: int
    depends: Dependences
    toward: bool | None  # whether it went toward the suspect, where that was at stake


class Event(msgspec.Struct):
    body: Body
    node: n.Node
    text: str
    about: Resource | None = None  # it is shown only if the suspect uses this


class Run(msgspec.Struct):
    inputs: dict[Input, int] = {}  # in the order of their first use
    decisions: list[Decision] = []
    events: list[Event] = []
    # These two decide no verdict. The differential tests compare them with what g++ runs.
    calls: list[tuple[str, tuple[int | None, ...]]] = []  # of undeclared functions
    faults: list[Fault] = []  # at any place
    failure: Fault | None = None  # the first fault at the suspect
    breach: Breach | None = None  # the same, for a queue, a flag or the atomic mode
    reached: bool = False
    guessed: str = ""  # the first unknown or ambiguous choice; such a run proves nothing
    doubt: str = ""  # why it proves nothing about the suspect, if it is clean
    stopped: str = ""
    steps: int = 0
    drift: int = 0  # the most trips of a loop that left the core in a new state to the last
    wants_trips: bool = False  # the suspect has taken a buffer, and nothing gave it back


class Machine:
    def __init__(self, guide: Guide, inputs: Mapping[str, int], only_reach: bool = False) -> None:
        self.guide, self.run = guide, Run()
        self.only_reach = only_reach  # the suspect is a statement, and the run ends there
        self.globals: dict[object, Cell] = {}
        self.devices: list[Device] = []
        self.core = Core(guide.watch) if guide.watch in CORE_CALLS else None
        self.in_flight: dict[Address, Device] = {}  # the results that the cube may still write
        self.trips = Trips(self.run.inputs)
        self.default_tiling: Type | None = None
        self.depth = 0
        self.statement: n.Expression | None = None  # the latest whose value is not used
        self.settings: set[str] = set()  # the template parameters that the build fills in
        # What a branch that was passed over would have assigned depends on its condition too.
        self.doubts: dict[Cell | str, Dependences] = {}
        self._given = inputs

    def tick(self) -> None:
        self.run.steps += 1
        if self.run.steps > MAX_STEPS:
            raise Stop(f"a run takes more than {MAX_STEPS:,} steps")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Stop(f"constants or calls nest deeper than {MAX_DEPTH}")

    def read(self, wanted: Input) -> Number:
        integer = wanted.type(self._given.get(wanted.name, wanted.default))
        self.run.inputs.setdefault(wanted, integer.value)
        return Number(integer, input=wanted, origin=integer.value)

    def steer(
        self, node: n.Node, outcome: int, depends: Dependences, toward: bool | None = None
    ) -> None:
        if self.run.failure:
            return
        self.trips.record(node, outcome)
        if depends or toward is not None:
            self.run.decisions.append(Decision(node, outcome, depends, toward))
        if depends and not self.run.guessed:
            self.guess(min((e.reason for e in depends if isinstance(e, Guess)), default=""))

    def guess(self, reason: str) -> None:
        """From here on, the run may not be one that the kernel can make."""
        if not self.run.failure:
            self.run.guessed = self.run.guessed or reason

    def distrust(self, variables: Iterable[Cell | str], depends: Dependences) -> None:
        """Code that was not run may have assigned these cells, or the members with these names."""
        for each in variables:
            self.doubts[each] = self.doubts.get(each, INDEPENDENT) | depends

    def doubt(self, reason: str) -> None:
        self.run.doubt = self.run.doubt or reason

    def remembered(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        memo = self.guide.memo
        if key not in memo:
            memo[key] = compute()
        known: T = memo[key]
        return known


class Frame(msgspec.Struct):
    machine: Machine
    scope: Scope
    body: Body | None = None  # None while a constant or an initialiser is read
    this: Cell | None = None
    locals: dict[str, Cell] = {}
    control: Dependences = frozenset()  # of the branches taken here that did not steer
    loop_steers: bool = False
    block: n.Block | None = None  # the innermost one

    def text(self, node: n.Node) -> str:
        return self.body.text(node) if self.body else "a constant"

    def note(self, node: n.Node, text: str) -> None:
        if self.body:
            self.machine.run.events.append(Event(self.body, node, text))
