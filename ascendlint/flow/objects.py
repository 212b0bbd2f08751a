"""Variables and their members. State belongs to these, whatever name a function uses for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec

from ascendlint.finding import Unresolved
from ascendlint.project.members import storage_name
from ascendlint.project.scope import Found, Type
from ascendlint.source import Place
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.integers import IntegerType

if TYPE_CHECKING:
    from ascendlint.flow.frame import Closure
    from ascendlint.flow.graph import Call
    from ascendlint.flow.terms import Term

ANY_ELEMENT = "[]"

# These are asked millions of times, and cost a third of what a generator does.
_NAME, _IS_INDIRECT, _IS_SCALAR = map(attrgetter, ("name", "is_indirect", "is_scalar"))


class Object(msgspec.Struct, eq=False):
    name: str
    types: tuple[Type, ...] = ()
    declared: Place | None = None
    parent: Object | None = None
    outside: bool = False  # it outlives the code in sight: a root's parameter, `this` or a global
    borrowed: bool = False  # it belongs to a caller that is out of sight
    lost: bool = False  # it stands for an object that could not be told
    target: Object | None = None  # what a pointer or reference was last bound to
    bound_in: object = None  # the branch or loop in which that happened
    closure: Closure | None = None  # if it is a lambda
    deduced: IntegerType | None = None  # its type, if no declaration spells it
    counts_up: bool = False  # it is the counter of a `for` loop
    left_out: bool = False  # other objects of its class stand for it, and its methods are not run
    index: Term = None  # which element of its parent it is
    made_by: Call | None = None  # if it is what a recorded call returns
    guess: Unresolved | None = None  # if which constant it holds depends on that
    members: dict[str, Object] = {}
    uses: frozenset[str] = frozenset()  # the methods called on it, and members assigned

    def __repr__(self) -> str:
        return self.name

    @property
    def is_indirect(self) -> bool:
        return any(map(_IS_INDIRECT, self.types))

    @property
    def is_scalar(self) -> bool:
        return bool(self.types) and all(map(_IS_SCALAR, self.types))

    @property
    def is_global_tensor(self) -> bool:
        return "GlobalTensor" in map(_NAME, self.types)

    @property
    def base(self) -> Object:
        """The variable or member that it is an element of, or else itself."""
        return self.parent.base if self.parent and self.name.startswith("[") else self

    @property
    def integer(self) -> IntegerType | None:
        return self.deduced or integer_of(self.types)

    def resolved(self) -> Object:
        return self.target or self

    def lineage(self) -> Iterator[Object]:
        """Itself, then the objects that it is part of."""
        current: Object | None = self
        while current:
            yield current
            current = current.parent

    def identity(self) -> tuple[object, ...]:
        """Equal for the same storage. Once an index is unknown, all elements count as one."""
        if self.parent is None:
            return (self,)
        merged = self.name.startswith("[") and ANY_ELEMENT in self.parent.members
        return (*self.parent.identity(), ANY_ELEMENT if merged else self.name)

    def element(self, index: int | None) -> Object:
        name = ANY_ELEMENT if index is None else f"[{index}]"
        found = self.members.get(name) or self._add(name, self.types, self.declared)
        found.index = index
        return found

    def member(self, name: str) -> Object:
        if name not in self.members:
            found = [
                each for type in self.types if type.inside for each in type.inside.member(name)
            ]
            self._add(name, *describe(found))
        return self.members[name]

    def member_meant(self, meant: Sequence[Found]) -> Object:
        """The member that a base class means by a name, though another may have that name too."""
        name = storage_name(self.types, meant)
        if name == meant[0].declaration.name:
            return self.member(name)
        return self.members.get(name) or self._add(name, *describe(meant))

    def _add(self, name: str, types: tuple[Type, ...], declared: Place | None) -> Object:
        made = Object(name, types, declared, self, self.outside, self.borrowed, self.lost)
        if made.is_indirect and not name.startswith("["):  # this matters only until it is bound
            made.borrowed, made.lost = self.outside, self.lost or not self.outside
        self.members[name] = made
        return made


def integer_of(types: Sequence[Type]) -> IntegerType | None:
    """The integer type that all the alternatives agree on."""
    if len(types) == 1:
        return types[0].integer
    integers = {type.integer for type in types}
    return integers.pop() if len(integers) == 1 else None


def describe(candidates: Sequence[Found]) -> tuple[tuple[Type, ...], Place | None]:
    """The types and place of a variable, which may be declared once in each open `#if` arm."""
    variables = [
        (f.declaration, f.scope) for f in candidates if isinstance(f.declaration, Variable)
    ]
    if not variables:
        return (), None
    types = tuple(
        type.only_if(scope.guards_of(variable) if len(variables) > 1 else ())
        for variable, scope in variables
        for type in scope.types(variable.type)
    )
    return types, variables[0][1].unit.place(variables[0][0])
