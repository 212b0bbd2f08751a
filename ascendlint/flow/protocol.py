"""The table that describes how an object must be used."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Unresolved
from ascendlint.flow.graph import Act, Call
from ascendlint.flow.objects import Object
from ascendlint.flow.terms import Term
from ascendlint.flow.trace import Trace
from ascendlint.project.meanings import with_bases
from ascendlint.project.scope import Type
from ascendlint.project.sdk_classes import SDK_CLASSES
from ascendlint.source import Place

ANY = "*"
LOST = "lost"  # the state of an object after code that is out of sight had it


class Sight(Enum):
    """How it is known that the protocol applies to an object."""

    TYPE = auto()
    SOME_BUILDS = auto()  # its type is one of several
    USE = auto()  # its type is out of sight

    def unresolved(self, subject: Object, place: Place) -> list[Unresolved]:
        state = "is out of sight" if self is Sight.USE else "is one of several"
        reason = f"the type of `{subject.base.name}` {state}"
        return [] if self is Sight.TYPE else [Unresolved(subject.declared or place, reason)]


class Effect(msgspec.Struct, frozen=True):
    """What a call does to an object. Of those on one object, the first that applies happens."""

    subject: Object
    action: str
    when: Term = True
    about: Object | None = None  # the functions that name it, or get it, are followed from here on


# It also gets the earlier actions that are `about` something, while their subjects are in scope.
Reader = Callable[[Call, Sequence[Act]], Iterable[Effect]]


def no_effect(_call: Call, _earlier: Sequence[Act]) -> Iterable[Effect]:
    """The reader of a call that is only to be recorded."""
    return ()


class Protocol(msgspec.Struct, frozen=True, dict=True):
    """States, and the actions that move an object between them.

    An action is written in one of these ways:

    - `Method`: any call of it; `Method<false>`: a call with that first template argument;
    - `Method -> false`: a call whose result is false and ends a loop;
    - `.a.b = true`: an assignment to a member;
    - `FUNCTION()`: the object is an argument of that function or macro;
    - `[any words]`: what a reader makes of a call, by its arguments.
    """

    is_type: Callable[[Type], bool]
    is_used_like: Callable[[Object], bool] | None = None  # asked when the type is out of sight
    start: str = "new"
    moves: Mapping[tuple[str, str], str] = {}  # (state or ANY, action): to
    forbids: Collection[tuple[str, str]] = ()  # (state, action)
    repaired: str = ""  # the state of the paths that did what the faulty ones left out
    evidence: Collection[str] = ()  # further methods that `is_used_like` looks for
    unfinished: Collection[str] = ()  # states that an unseen caller would have to mend
    given: str = "true"  # a C++ condition outside which the protocol does not matter
    adequate: Collection[str] = ()  # states as good as `repaired`, but unseen code may undo them
    debts: Mapping[str, Collection[str]] = {}  # state: one must follow
    readers: Mapping[str, Reader] = {}  # by function or method
    incidental: Collection[str] = ()  # those readers' calls that are too common to look for
    interludes: Collection[str] = ()  # incidental, but looked for after an action `about` something
    triggers: Collection[str] = ()  # no fault without one of these words, if not a forbidden one
    samples: bool = False  # whether a huge root may leave out further objects of a kernel class
    # Whether a forbidden action bears on the one that led to the state.
    is_related: Callable[[Trace, Act, Act], bool] | None = None

    def joined(self, other: "Protocol") -> "Protocol":
        """A vocabulary for one graph that serves two protocols of the same class."""
        return replace(
            self,
            moves={**self.moves, **other.moves},
            forbids={*self.forbids, *other.forbids},
            evidence={*self.evidence, *other.evidence},
            debts={**self.debts, **other.debts},
            readers={**self.readers, **other.readers},
            incidental={*self.incidental, *other.incidental},
            interludes={*self.interludes, *other.interludes},
            triggers={*self.triggers, *other.triggers},
        )

    @cached_property
    def actions(self) -> frozenset[str]:
        return frozenset(action for _, action in (*self.moves, *self.forbids))

    @cached_property
    def words(self) -> frozenset[str]:
        """A function that mentions none of these cannot act on an object itself."""
        return frozenset([*map(word_of, self.actions), *self.readers]).difference(self.incidental)

    @cached_property
    def mending_words(self) -> frozenset[str]:
        """Code that mentions none of these cannot take an object out of a bad state."""
        bad = {state for state, _ in self.forbids}
        actions = (action for (_, action), to in self.moves.items() if to not in bad)
        return frozenset([*map(word_of, actions), *self.readers])

    @cached_property
    def suspect_words(self) -> frozenset[str]:
        return frozenset([*map(word_of, self.suspect_actions), *self.triggers])

    @cached_property
    def suspect_actions(self) -> frozenset[str]:
        """Those that may be forbidden, or leave a debt."""
        owing = (action for (_, action), to in self.moves.items() if to in self.debts)
        return self.forbidden_actions.union(owing)

    @cached_property
    def repairs(self) -> frozenset[str]:
        return frozenset(action for (_, action), to in self.moves.items() if to == self.repaired)

    @cached_property
    def forbidden_actions(self) -> frozenset[str]:
        return frozenset(action for _, action in self.forbids)

    def after(self, state: str, action: str) -> str:
        return self.moves.get((state, action)) or self.moves.get((ANY, action), state)

    def governs(self, type: Type) -> bool:
        """Whether the type is the protocol's, or derives from it."""
        return any(map(self.is_type, with_bases(type))) if type.inside else self.is_type(type)

    def sight_of(self, subject: Object) -> Sight | None:
        governed = [self.governs(type) for type in subject.types]
        if any(governed):
            return Sight.TYPE if all(governed) else Sight.SOME_BUILDS
        is_alike = self.is_used_like and self.is_in_doubt(subject) and self.is_used_like(subject)
        return Sight.USE if is_alike else None

    def is_in_doubt(self, subject: Object) -> bool:
        """Whether only its use can tell what an object is."""
        return not any(
            type.definition or type.referent.builtin_size or type.name in SDK_CLASSES
            for type in subject.types
        )


def word_of(action: str) -> str:
    """The name of the method, member or function in an action."""
    return re.split(r"[<( ]", action)[0].rpartition(".")[2]  # a reader's action has none
