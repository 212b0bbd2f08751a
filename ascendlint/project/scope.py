"""What a name means at a place: types through aliases and templates, and constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from ascendlint.errors import Unanalysable
from ascendlint.project import type_names, values
from ascendlint.project.meanings import Bound, Found, Guard, Type
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Class, Declaration, Function
from ascendlint.syntax.integers import Integer
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.names import Segment, TemplateParameter, template_headers
from ascendlint.syntax.text import squeeze

__all__ = ["Bound", "Found", "Guard", "Scope", "Type"]

MAX_LOOKUP_DEPTH = 40
MAX_UNIT_LOOKUPS = 500_000
MAX_LOOKUPS = 2_000  # for one name, with all that define it

T = TypeVar("T")

_LOCALS_IN_A_SCOPE = 64  # a lookup goes through each scope, and each new scope copies its names

_BUILT_IN = {
    name: (Type(name),)
    for name in (
        *("auto", "void", "bool", "int", "float"),
        *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    )
}


class Scope(msgspec.Struct, eq=False, dict=True):
    unit: Unit
    path: str
    offset: int
    namespace: tuple[str, ...] = ()
    parent: Scope | None = None
    bindings: dict[str, Bound | None] = {}  # None: a parameter left open
    definition: Class | None = None  # whose members are in scope
    is_local: bool = False  # it only binds local aliases and constants

    def __post_init__(self) -> None:
        self._types: dict[str, tuple[Type, ...]] = {}
        self._members: dict[str, list[Found]] = {}
        self._found: dict[tuple[Segment, ...], list[Found]] = {}
        self._constants: dict[str, Integer | None] = {}
        self._entered: dict[object, Scope] = {}
        self.specialisations: dict[object, tuple[Scope, bool | None]] = {}

    @classmethod
    def at(cls, unit: Unit, declaration: Declaration) -> Scope:
        """The scope of a declaration outside any class."""
        if declaration not in unit.scopes:
            where = (declaration.path, declaration.start, declaration.namespace)
            unit.scopes[declaration] = cls(unit, *where)
        return unit.scopes[declaration]

    @classmethod
    def around(cls, unit: Unit, declaration: Declaration) -> Scope:
        """The scope that a declaration stands in, with every template parameter left open."""
        if declaration.owner:
            return cls.around(unit, declaration.owner).enter_class(declaration.owner, None)
        outer = cls.at(unit, declaration)
        if isinstance(declaration, Function) and declaration.qualifier:
            for found in outer.lookup([Segment(each.name) for each in declaration.qualifier]):
                if isinstance(found.declaration, Class):
                    return found.scope.enter_class(found.declaration, None)
        return outer

    @classmethod
    def of_body(cls, unit: Unit, function: Function) -> Scope:
        """The scope of a function's body, with every template parameter left open."""
        return cls.around(unit, function).enter(function, None)

    def binding_of(self, name: str, bound: Bound) -> Scope:
        """The scope after a local alias or constant."""
        if (name, bound) not in self._entered:
            inner = Scope(self.unit, self.path, self.offset, self.namespace, self, {name: bound})
            inner.is_local = True
            if self.is_local and len(self.bindings) < _LOCALS_IN_A_SCOPE:
                inner.parent, inner.bindings = self.parent, self.bindings | inner.bindings
            self._entered[name, bound] = inner
        return self._entered[name, bound]

    def enter_class(self, definition: Class, arguments: Sequence[Bound] | None) -> Scope:
        inner = self.enter(definition, arguments)
        inner.definition = definition
        return inner

    def enter(self, declaration: Declaration, arguments: Sequence[Bound] | None) -> Scope:
        """The scope inside a declaration. With no arguments at all, defaults do not apply."""
        key = (declaration, None if arguments is None else self.origins(arguments))
        if key not in self._entered:
            self._entered[key] = self.enter_anew(*key)
        return self._entered[key]

    def origins(self, arguments: Sequence[Bound]) -> tuple[Bound, ...]:
        """Arguments as they were first written, so that equal instantiations share a scope."""
        origins = []
        for argument in arguments:
            if given := argument.scope.binding(argument.text)[1]:
                argument = given
            if _means_the_same_anywhere(argument.text):
                argument = self.unit.literals.setdefault(argument.text, argument)
            origins.append(argument)
        return tuple(origins)

    def enter_anew(self, declaration: Declaration, arguments: Sequence[Bound] | None) -> Scope:
        inner = Scope(self.unit, declaration.path, declaration.start, declaration.namespace, self)
        headers = self.headers(declaration)
        if isinstance(declaration, Function) and declaration.qualifier and self.definition:
            # An out-of-line method may give the class's parameters other names.
            own = self.headers(self.definition)
            if own and headers and declaration.qualifier[-1].arguments is not None:
                for here, there in zip(headers[0], own[-1], strict=False):
                    inner.bindings[here.name] = self.bindings.get(there.name)
                headers = headers[1:]
        for index, parameter in enumerate(headers[-1] if headers else ()):
            value = None
            if arguments is not None and not parameter.is_pack:
                default = Bound(parameter.default, inner) if parameter.default else None
                value = arguments[index] if index < len(arguments) else default
            inner.bindings[parameter.name] = value
        return inner

    def headers(self, declaration: Declaration) -> tuple[tuple[TemplateParameter, ...], ...]:
        head = self.unit.expand(declaration.head, declaration.path, declaration.start)
        return template_headers(head)

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def guarded(self, compute: Callable[[], T], fallback: T) -> T:
        """Names may be defined by each other without end."""
        self.unit.all_lookups += 1
        if self.unit.all_lookups > MAX_UNIT_LOOKUPS:
            raise Unanalysable(f"its names take more than {MAX_UNIT_LOOKUPS:,} lookups")
        self.unit.lookups = self.unit.lookups + 1 if self.unit.lookup_depth else 0
        if self.unit.lookup_depth >= MAX_LOOKUP_DEPTH or self.unit.lookups > MAX_LOOKUPS:
            return fallback
        self.unit.lookup_depth += 1
        try:
            return compute()
        finally:
            self.unit.lookup_depth -= 1

    # Names

    def binding(self, name: str) -> tuple[bool, Bound | None]:
        """Whether a name is a template parameter or a local alias, and what it is bound to."""
        scope: Scope | None = self
        while scope:
            if name in scope.bindings:
                return True, scope.bindings[name]
            if scope.definition and name in self.unit.members(scope.definition):
                break
            scope = scope.parent
        return False, None

    @cached_property
    def bases(self) -> list[Type]:
        if not self.definition or self.definition.keyword == "enum":
            return []
        outside = replace(self, definition=None)
        return [base for text in self.definition.bases for base in outside.types(text)]

    def member(self, name: str) -> list[Found]:
        """A member of this class or of its bases. Methods come with their out-of-line bodies."""
        if not self.definition:
            return []
        if name not in self._members:
            self._members[name] = []  # a class may name itself as a base
            self._members[name] = self.guarded(lambda: self._find_member(name), [])
        return self._members[name]

    def _find_member(self, name: str) -> list[Found]:
        if not self.definition:
            return []
        own = [*self.unit.members(self.definition).get(name, ()), *self._out_of_line(name)]
        if own:
            return [Found(declaration, self) for declaration in own]
        return [found for base in self.bases if base.inside for found in base.inside.member(name)]

    def _out_of_line(self, name: str) -> Sequence[Declaration]:
        definition = self.definition
        if not definition:
            return []
        bodies = self.unit.named(name, definition.name)
        # Same-named classes, in other namespaces or as specialisations, have methods of their own.
        for fits in (
            lambda body: body.namespace == definition.namespace,
            lambda body: body.path == definition.path,
        ):
            if len(bodies) > 1:
                bodies = list(filter(fits, bodies)) or bodies
        return bodies

    def lookup(self, segments: Sequence[Segment]) -> list[Found]:
        """The declarations that a name may mean: overloads, or one in each open `#if` arm."""
        key = tuple(segments)
        if key not in self._found:
            self._found[key] = self._look_up(key)
        return self._found[key]

    @cached_property
    def _home(self) -> Scope:
        """The outermost scope in which plain names mean the same. It answers for all within."""
        parent = self.parent
        is_alike = parent and not self.definition and parent.namespace == self.namespace
        return parent._home if parent and is_alike else self

    def _look_up(self, segments: Sequence[Segment]) -> list[Found]:
        *qualifier, last = segments
        if not qualifier:
            if self._home is not self:
                return self._home.lookup((Segment(last.name),))
            for scope in self.outward():
                if found := scope.member(last.name):
                    return found
        elif owners := [type.inside for type in type_names.resolve(self, qualifier) if type.inside]:
            return [found for owner in owners for found in owner.member(last.name)]
        wanted = tuple(segment.name for segment in qualifier)
        if not (named := self.unit.named(last.name)):
            return []
        if wanted and not any(wanted[0] in each.namespace for each in named):
            wanted = (*self.unit.namespace_aliases.get(wanted[0], wanted[:1]), *wanted[1:])
        ranked = [(self._nearness(d.namespace, wanted), d) for d in named]
        best = max(rank for rank, _ in ranked)
        return [
            Found(d, Scope.at(self.unit, d))
            for rank, d in ranked
            if rank == best and (rank or (isinstance(d, Function) and not wanted))
        ]

    def beside(self, method: Function, name: str) -> list[Found]:
        """The other out-of-line methods of a class whose definition is out of sight."""
        others = self.unit.named(name, method.qualifier[-1].name) if method.qualifier else ()
        return [Found(other, Scope.around(self.unit, other)) for other in others]

    def _nearness(self, namespace: tuple[str, ...], qualifier: tuple[str, ...]) -> int:
        """How well a namespace is in sight from here; 0 if it is not."""
        cut = len(namespace) - len(qualifier)
        if cut < 0 or namespace[cut:] != qualifier:
            return 0
        if self.namespace[:cut] == namespace[:cut]:
            return 2 + cut
        return int(namespace[cut - 1] in self.unit.used_namespaces)

    # Types

    def type(self, text: str) -> Type | None:
        """The type, if it is the same in every build."""
        found = self.types(text)
        kinds = {(type.name, type.definition, type.pointers) for type in found}
        return found[0] if len(kinds) == 1 else None

    def types(self, text: str) -> tuple[Type, ...]:
        """Each type that the text may stand for."""
        if text not in self._types:
            if text in _BUILT_IN and not self.unit.preprocessed.may_define(text):
                return _BUILT_IN[text]
            self._types[text] = (Type(squeeze(text)),)  # an alias may name itself
            self._types[text] = self.guarded(lambda: type_names.read(self, text), self._types[text])
        return self._types[text]

    def arguments_of(self, segment: Segment) -> tuple[Bound, ...]:
        return tuple(Bound(text, self) for text in segment.arguments or ())

    def guards_of(self, declaration: Declaration) -> tuple[Guard, ...]:
        """The open `#if` conditions that tell a declaration from its rivals."""
        conditions = self.unit.conditions_of(declaration) or ()
        return tuple(Guard(Bound(text, self), True) for text in conditions)

    # Constants

    def constant(self, text: str) -> Integer | None:
        if text not in self._constants:
            self._constants[text] = None  # a constant may name itself
            expanded = self.unit.expand(text, self.path, self.offset)
            self._constants[text] = self.value(parse_expression(expanded))
        return self._constants[text]

    def value(self, expression: n.Expression) -> Integer | None:
        return self.guarded(lambda: evaluate(expression, self.leaf), None)

    def leaf(self, expression: n.Expression) -> Integer | None:
        """The constant value of a name, a cast, a `sizeof` or a `constexpr` call."""
        return values.leaf(self, expression)

    def convert(self, value: Integer | None, target: str) -> Integer | None:
        type = self.type(target)
        if value is None or type is None or type.name == "auto":
            return value if type else None
        return type.integer(value.value) if type.integer else None


def _means_the_same_anywhere(text: str) -> bool:
    return text in _BUILT_IN or text in ("true", "false") or text.isdigit()
