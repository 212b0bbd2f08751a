"""What a file declares, as plain data. Types and values stay text until someone asks."""

from __future__ import annotations

import msgspec

from ascendlint.syntax.names import Segment


class Declaration(msgspec.Struct, eq=False, kw_only=True):
    name: str
    path: str
    start: int  # of the name
    namespace: tuple[str, ...] = ()
    owner: Class | None = None  # the class it is written in
    head: str = ""  # the text before it: template headers, specifiers, macros for either

    @property
    def end(self) -> int:
        return self.start + len(self.name)

    @property
    def names_a_type(self) -> bool:
        return isinstance(self, Class | Alias)


class Variable(Declaration, kw_only=True):
    """A global, a field, a parameter or an enumerator."""

    type: str
    dimensions: tuple[str, ...] = ()
    value: str | None = None
    constant: bool = False
    static: bool = False
    bits: str | None = None
    text: str = ""  # the whole declaration of a field, for its attributes


class Alias(Declaration, kw_only=True):
    type: str


class Function(Declaration, kw_only=True):
    qualifier: tuple[Segment, ...] = ()  # `Kernel<T>` in `Kernel<T>::Process`
    returns: str = ""
    parameters: list[Variable] = []
    initialisers: tuple[tuple[str, str], ...] = ()  # a constructor's (member, arguments)
    body: tuple[tuple[int, int], ...] = ()  # its ranges; a fragment has several, a prototype none
    is_variadic: bool = False
    is_fragment: bool = False  # statements at file scope
    has_entry_macro: bool = False  # its head has a macro that stands for `__global__`

    @property
    def is_entry(self) -> bool:
        return self.has_entry_macro or "__global__" in self.head

    @property
    def class_name(self) -> str:
        """The class that it is a method of, if any."""
        return self.qualifier[-1].name if self.qualifier else self.owner.name if self.owner else ""

    @property
    def is_operator(self) -> bool:
        return self.name.startswith("operator")

    @property
    def is_constructor(self) -> bool:
        return bool(self.name) and self.name == self.class_name


class Class(Declaration, kw_only=True):
    """A class, struct, union or enum. An enum's only base is its underlying type."""

    keyword: str
    bases: tuple[str, ...] = ()
    specialises: tuple[str, ...] | None = None
    members: list[Declaration] = []
    attributes: str = ""  # the text around the braces, where `alignas` and `packed` stand
    private_fields: bool = False
    unread: str = ""  # a member that could not be read, so that the fields may be incomplete

    @property
    def fields(self) -> list[Variable]:
        return [m for m in self.members if isinstance(m, Variable) and not m.static]


class Outline(msgspec.Struct):
    declarations: list[Declaration] = []  # outside classes
    faults: list[int] = []  # syntax errors outside function bodies
    refusal: str = ""  # why it is empty, if it is past a limit
