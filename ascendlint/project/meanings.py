"""What a `Scope` answers with: declarations, types, and text that is yet to be read."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ascendlint.project import sdk
from ascendlint.syntax.declarations import Class, Declaration
from ascendlint.syntax.integers import IntegerType, integer_type

if TYPE_CHECKING:
    from ascendlint.project.scope import Scope

MAX_BASES = 64  # a template may derive from itself without end


class Bound(msgspec.Struct, frozen=True):
    """Text to be read in a scope, as a type or a value: a template argument or a local alias."""

    text: str
    scope: Scope


class Guard(msgspec.Struct, frozen=True):
    """A compile-time condition that could not be decided."""

    condition: Bound
    holds: bool
    is_guess: bool = False  # it only stands for the choice of a specialisation


class Type(msgspec.Struct, frozen=True, eq=False, dict=True):
    """A type after aliases. With no definition it is built in, the SDK's, or out of sight."""

    name: str
    definition: Class | None = None
    arguments: tuple[Bound, ...] = ()
    inside: Scope | None = None  # the scope of its members
    pointers: int = 0
    reference: bool = False
    when: tuple[Guard, ...] = ()  # under which it is this one of several alternatives

    def only_if(self, guards: tuple[Guard, ...]) -> Type:
        return replace(self, when=guards + self.when) if guards else self

    @property
    def is_open(self) -> bool:
        """Whether it stands for an unknown type, as `<T>` does for a template parameter."""
        return self.name.startswith("<")

    @property
    def referent(self) -> Type:
        return replace(self, pointers=0, reference=False)

    @cached_property
    def is_indirect(self) -> bool:
        return bool(self.pointers or self.reference)

    @cached_property
    def is_scalar(self) -> bool:
        return bool(self.builtin_size) and not self.pointers

    @cached_property
    def integer(self) -> IntegerType | None:
        if self.pointers:
            return None
        if self.definition and self.definition.keyword == "enum" and self.inside:
            underlying = self.inside.type(self.definition.bases[0])
            return underlying.integer if underlying and not underlying.definition else None
        return integer_type(self.name)

    @cached_property
    def builtin_size(self) -> int | None:
        """The size of a pointer, a number or an enum."""
        if self.pointers or self.name == "GM_ADDR":
            return 8
        return max(self.integer.bits // 8, 1) if self.integer else sdk.FLOAT_SIZES.get(self.name)


class Found(msgspec.Struct, frozen=True):
    """A declaration, with the scope that its own text is read in."""

    declaration: Declaration
    scope: Scope


def with_bases(type: Type) -> Iterator[Type]:
    """The nearest come first."""
    found = [type]
    for each in islice(found, MAX_BASES):
        yield each
        found += each.inside.bases if each.inside else ()
