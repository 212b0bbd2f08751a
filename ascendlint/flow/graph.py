"""The control-flow graph of one root, with its calls inlined and its code reduced to effects."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Note, Skip, SkipKind, Unresolved
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Term
from ascendlint.project.bodies import Body
from ascendlint.project.scope import Scope
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Function

MAX_STEPS = 400_000


class Site(msgspec.Struct, frozen=True, cache_hash=True):
    """A piece of a body, in one chain of calls."""

    body: Body
    node: n.Node
    caller: Site | None

    @property
    def place(self) -> Place:
        return self.body.place(self.node)

    @property
    def text(self) -> str:
        return self.body.text(self.node)

    @property
    def chain(self) -> list[Site]:
        """From the root down to this site."""
        return [*self.caller.chain, self] if self.caller else [self]

    @property
    def callers(self) -> list[Note]:
        """A note at each call on the way here."""
        return [
            Note(outer.place, f"`{inner.body.function.name}` is called here")
            for outer, inner in pairwise(self.chain)
        ]

    @property
    def receiver(self) -> str:
        """The object of a method call, as it is spelled; empty for other code."""
        if isinstance(self.node, n.Call) and isinstance(self.node.callee, n.Member):
            return self.body.text(self.node.callee.owner).removeprefix("this->")
        return ""

    @property
    def callee(self) -> str:
        return self.node.name if isinstance(self.node, n.Call) else ""

    def symbol(self, name: str) -> str:
        """A name for a finding that is about `name` in this function."""
        function = self.body.function
        return "::".join(filter(None, (function.class_name, function.name, name)))

    def unchecked(self, reason: str, kind: SkipKind = SkipKind.UNRESOLVED) -> Skip:
        """For a call that a rule cannot judge."""
        return Skip.at(self.place, f"`{self.callee}` is not checked: {reason}", kind)

    @property
    def root(self) -> Function:
        return self.chain[0].body.function


Turn = tuple[Site, bool]  # a test, and its outcome


class Step(msgspec.Struct, eq=False, kw_only=True):
    """A node of the graph. This plain kind does nothing."""

    next: list[Step] = []

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # the default would spell out every path from here


class Region(msgspec.Struct, eq=False):
    """Code that need not run exactly once when the code around it does."""

    is_loop: bool = False
    trips: Term = None  # how often it runs


class Call(Step):
    """A call of an SDK function or method that the protocol has a reader for."""

    name: str
    receiver: Object | None
    arguments: Sequence[Term]
    template_arguments: Sequence[Term]
    site: Site
    nesting: tuple[Region, ...]  # the outermost first
    scope: Scope  # with the template parameters as they are bound for this call

    def argument(self, index: int, default: Term = None) -> Term:
        return self.arguments[index] if index < len(self.arguments) else default

    def template_argument(self, index: int, default: Term = None) -> Term:
        given = self.template_arguments
        return given[index] if index < len(given) else default


class Act(Step):
    subject: Object
    action: str
    site: Site
    certain: bool = True  # false if it is this action only for some template arguments
    about: Object | None = None  # another object that takes part


class Create(Step):
    """A declaration runs, perhaps again."""

    subject: Object


class Lose(Step):
    """Code out of sight gets hold of an object and all its members."""

    subject: Object
    site: Site | None


class Test(Step):
    """Goes on to `next[0]` if the condition holds, and to `next[1]` if not."""

    condition: Term
    site: Site | None
    guess: Unresolved | None = None  # if it only stands for a choice that the compiler makes


class Assume(Test):
    """A test that is known to hold, so that it has one way on."""


class Store(Step):
    variable: Object
    value: Term


class Clobber(Step):
    """A call that is not inlined may assign members and globals."""

    owners: tuple[Object, ...]
    function: Function
    assigned_by: Callable[[Function], frozenset[str]]  # the names that it assigns
    site: Site | None = None


class Loan(Step):
    """Code out of sight may take a variable by reference. Guards still count on its value."""

    variable: Object
    unresolved: Unresolved


class Gap(Step):
    """Code that the graph leaves out."""

    unresolved: Unresolved
    words: frozenset[str] | None = None  # those that it mentions; None if it is out of sight
    is_call: bool = False  # of a function, which can reach only globals and what it is given
    receiver: Object | None = None
    lasts: bool = False  # it may also run at any later time


class Graph:
    """Grows at `tail`. Code that cannot run hangs off a step that nothing leads to."""

    def __init__(self) -> None:
        self.start = self.tail = Step()
        self.acts: list[Act] = []
        self.calls: list[Call] = []
        self.acted_in: set[Class | None] = set()  # the classes of the variables that hold subjects
        self.has_lasting_gap = False
        self.size = 0

    def add(self, step: Step) -> None:
        self.size += 1
        if self.size > MAX_STEPS:
            raise Unanalysable(f"with its calls inlined it has more than {MAX_STEPS:,} steps")
        if isinstance(step, Act):
            self.acts.append(step)
            self._note_holder(step.subject)
        elif isinstance(step, Call):
            self.calls.append(step)
            if step.receiver:
                self._note_holder(step.receiver)
        elif type(step) is Gap:
            self.has_lasting_gap |= step.lasts
        self.tail.next.append(step)
        self.tail = step

    def _note_holder(self, subject: Object) -> None:
        *_, whole = subject.lineage()
        if whole is not subject:
            self.acted_in.update(type.definition for type in whole.types)

    def fork(
        self, condition: Term, site: Site | None = None, guess: Unresolved | None = None
    ) -> tuple[Step, Step]:
        """Where to go on if the condition holds, and if not."""
        sides = Step(), Step()
        if isinstance(condition, int):
            self.tail.next.append(sides[not condition])
        else:
            self.add(Test(condition, site, guess))
            self.tail.next += sides
        return sides

    def assume(self, condition: Term) -> None:
        self.add(Assume(condition, None))

    def add_either(self, condition: Term, then: Step, otherwise: Step) -> None:
        holds, fails = self.fork(condition)
        for self.tail, step in ((holds, then), (fails, otherwise)):
            self.add(step)
        self.join((then, otherwise))

    def jump(self, target: Step) -> None:
        self.tail.next.append(target)
        self.tail = Step()

    def continue_at(self, target: Step) -> None:
        self.tail.next.append(target)
        self.tail = target

    def join(self, ends: Iterable[Step]) -> None:
        self.tail = Step()
        for end in ends:
            end.next.append(self.tail)
