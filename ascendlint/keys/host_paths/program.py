"""The host files of an operator as one program: its functions, classes and members, by name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ascendlint.closure import closure
from ascendlint.project.operator import Operator
from ascendlint.project.places import is_header
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Declaration, Function, Variable
from ascendlint.syntax.integers import Integer
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.text import IDENTIFIER

if TYPE_CHECKING:
    from ascendlint.keys.host_paths.frames import Code

SETTER, TEMPLATE_SETTER = "SetTilingKey", "ASCENDC_TPL_SEL_PARAM"
SETTERS = (SETTER, TEMPLATE_SETTER)
REQUESTS = ("GET_TPL_TILING_KEY", TEMPLATE_SETTER)  # of a template key
# The vendor's `TilingBaseClass::DoTiling` calls these steps, and then sets the getter's key.
DRIVER, GETTER = "DoTiling", "GetTilingKey"
VETO = "IsCapable"  # a class that says no leaves the input to the next one
STEPS = (
    *("GetShapeAttrsInfo", "GetPlatformInfo", VETO, "DoOpTiling"),
    *("DoLibApiTiling", "GetWorkspaceSize", "PostTiling"),
)

_VERDICT = re.compile(r"\b(?:graphStatus|bool)\b")
_TILING_CALL = re.compile(r"\b(?!set_|[Gg]et)(\w*Tiling\w*)\s*(?:<[^;()]*>\s*)?\(\s*\w")


class Program:
    def __init__(self, operator: Operator, paths: Sequence[str]) -> None:
        self.operator, self.paths = operator, paths
        self._units: dict[str, Unit] = {}  # for each file, the first unit that holds it
        self._named: dict[str, list[Function]] = defaultdict(list)
        self._classes: dict[str, list[Class]] = defaultdict(list)
        self._fields: dict[str, list[Variable]] = defaultdict(list)
        self._callees: dict[Function, list[Function]] = {}
        self._initialisers: dict[Variable, n.Expression] = {}
        self.own: list[Function] = []
        self.codes: dict[Function, Code | None] = {}  # those read so far; None: unreadable
        for path in sorted(paths, key=is_header):
            if path not in self._units and "iling" in operator.project.file(path).source.text:
                self._add(operator.unit(path, None))

    def _add(self, unit: Unit) -> None:
        for path, file in unit.preprocessed.files.items():
            if self._units.setdefault(path, unit) is not unit:
                continue
            for found in file.declarations:
                if isinstance(found, Variable):
                    self._fields[found.name].append(found)
                elif isinstance(found, Class):
                    self._classes[found.name].append(found)
                elif isinstance(found, Function) and found.body and unit.compiles(found):
                    self._named[found.name].append(found)
                    self.own += [found] * (path in self.paths)

    def unit(self, declaration: Declaration) -> Unit:
        return self._units[declaration.path]

    def words(self, function: Function) -> frozenset[str]:
        return self.unit(function).words(function)

    def named(self, name: str) -> list[Function]:
        return self._named.get(name, [])

    def visible(self, declaration: Declaration, user: Declaration) -> bool:
        return declaration.path in self.unit(user).preprocessed.files

    # Calls by name: more than really happen

    def callees(self, function: Function) -> list[Function]:
        if function not in self._callees:
            words = self.words(function)
            if DRIVER in words and not self.named(DRIVER):
                words |= {*STEPS, GETTER}
            self._callees[function] = [f for word in sorted(words) for f in self.named(word)]
        return self._callees[function]

    @cached_property
    def _callers(self) -> dict[Function, list[Function]]:
        reachable = closure([*self.own, *self.named(DRIVER)], self.callees)
        callers: dict[Function, list[Function]] = {function: [] for function in reachable}
        for function in reachable:
            for callee in self.callees(function):
                callers[callee].append(function)
        return callers

    def is_called(self, function: Function) -> bool:
        callers = (f for f in self._callers[function] if f.name != function.name)
        return any(not caller.is_fragment for caller in callers)

    def mentioning(self, words: Collection[str]) -> list[Function]:
        return [f for f in self._callers if not self.words(f).isdisjoint(words)]

    def leading_to(self, words: Collection[str]) -> set[Function]:
        return set(closure(self.mentioning(words), self._callers.__getitem__))

    @cached_property
    def setting(self) -> set[Function]:
        """The functions that may set a key, or ask for a template key."""
        return self.leading_to({*SETTERS, *REQUESTS, DRIVER})

    @cached_property
    def delegating(self) -> set[Function]:
        """The functions that may call a tiling function whose body is out of sight."""
        users = [
            function
            for function in self._callers
            for name in _TILING_CALL.findall(self.unit(function).text_with_macros(function))
            if not self.named(name) and name != SETTER
        ]
        return set(closure(users, self._callers.__getitem__))

    @cached_property
    def checks(self) -> set[Function]:
        """The functions that give a verdict, and that a call surely means."""
        return {f for f in self.own if _VERDICT.search(f.returns) and self.named(f.name) == [f]}

    # Classes

    def class_in(self, text: str, user: Declaration) -> Class | None:
        """The class that a type names, also inside `unique_ptr<...>`."""
        for word in IDENTIFIER.findall(text):
            if seen := [each for each in self._classes.get(word, ()) if self.visible(each, user)]:
                return max(seen, key=lambda c: (bool(c.members), c.namespace == user.namespace))
        return None

    def class_of(self, method: Function) -> Class | None:
        return method.owner or self.class_in(method.class_name, method)

    def lineage(self, definition: Class) -> list[Class]:
        return closure(
            [definition], lambda c: filter(None, (self.class_in(base, c) for base in c.bases))
        )

    def has_subclasses(self, definition: Class) -> bool:
        others = (c for found in self._classes.values() for c in found if c is not definition)
        return any(definition in self.lineage(other) for other in others if other.bases)

    def methods(self, definition: Class, name: str) -> list[Function]:
        for each in self.lineage(definition):
            found = [f for f in self.named(name) if f.class_name == each.name]
            if found := [f for f in found if self.class_of(f) is each]:
                return found
        return []

    # Members and globals

    def fields(self, name: str, inside: Class | None) -> list[Variable]:
        """The declarations that a name may mean; those of the class, if it has one."""
        found = self._fields.get(name, [])
        lineage = self.lineage(inside) if inside and len(found) > 1 else []
        return next((own for c in lineage if (own := [f for f in found if f.owner is c])), found)

    def constant_text(self, name: str) -> str | None:
        """The value of a constant global or member, as it is written."""
        match self._fields.get(name):
            case [Variable(constant=True, value=str(text))]:
                return text
        return None

    def initialiser(self, field: Variable) -> n.Expression:
        if field not in self._initialisers:
            text = self.unit(field).expand(field.value or "", field.path, field.start)
            self._initialisers[field] = parse_expression(text)
        return self._initialisers[field]

    def initial(self, name: str, inside: Class | None) -> tuple[Integer, Variable] | None:
        """What a member or a global holds before it is assigned, if that is one constant."""
        fields = self.fields(name, inside)
        values = {value for field in fields for value in self._initial_values(field)}
        only = values.pop() if len(values) == 1 else None
        return (only, fields[0]) if only else None

    def _initial_values(self, field: Variable) -> Iterator[Integer | None]:
        constructors = self.named(field.owner.name) if field.owner else []
        texts: Iterable[str | None] = [
            dict(each.initialisers).get(field.name)
            for each in constructors
            if field.name in self.words(each)
        ] or [field.value]
        scope = Scope.around(self.unit(field), field)
        for text in texts:
            yield scope.convert(scope.constant(text), field.type) if text else None
