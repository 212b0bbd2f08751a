"""The calls into the SDK that a kernel can make, as it is built for one chip.

Calls are followed from the entry, with the templates instantiated and the constant branches
decided. The order of the calls and the values of variables play no part.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from itertools import count

import msgspec

from ascendlint.finding import Note, Skip, SkipKind
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.overloads import Callee, constructors, overloads
from ascendlint.project.scope import Bound, Found, Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable

MAX_INSTANCES = 12  # of one function; a large kernel has hundreds, which seldom differ

_CALL_OPERATOR = "operator()"

Types = tuple[Type, ...]
Locals = dict[str, Types]


class Doubt(IntEnum):
    """The least certain step on the way to a call."""

    NONE = 0
    RUN = 1  # a branch on a value that is known at run time, or on the tiling key
    BUILD = 2  # an `#if` or a data type that the build decides, or a choice of overloads


class SdkCall(msgspec.Struct, frozen=True):
    call: n.Call
    place: Place
    function: Function  # that it is written in
    scope: Scope
    receiver: Types | None  # None: it is no method
    doubt: Doubt
    trail: tuple[Note, ...]  # the calls that lead to it

    def template_argument(self, index: int) -> int | None:
        given = self.call.template_arguments[index : index + 1]
        value = self.scope.constant(given[0]) if given else None
        return value.value if value else None


def sdk_calls(
    unit: Unit, roots: Sequence[Function], names: Collection[str]
) -> Iterator[SdkCall | Skip]:
    """The reachable calls with these names that no code in sight answers, the surest first."""
    search = _Search(unit, names)
    for root in roots:
        scope = Scope.of_body(unit, root)
        search.add(_Visit(Callee(root, scope), (), Doubt.NONE, ()))
    found = list(search.run())
    yield from sorted((f for f in found if isinstance(f, SdkCall)), key=lambda each: each.doubt)
    yield from sorted({each for each in found if isinstance(each, Skip)})


class _Visit(msgspec.Struct, frozen=True):
    callee: Callee
    arguments: tuple[Types, ...]
    doubt: Doubt
    trail: tuple[Note, ...]


class _Search:
    def __init__(self, unit: Unit, names: Collection[str]) -> None:
        self.unit, self.names = unit, names
        self.leading = unit.calls.callers_of(
            function for function in unit.functions if not unit.words(function).isdisjoint(names)
        )
        # Nothing names a call operator, so its callers cannot be told by their words.
        if any(function.name == _CALL_OPERATOR for function in self.leading):
            self.leading = set(unit.functions)
        self.leading_names = {function.name for function in self.leading}
        self.methods: dict[str, list[Function]] = {}
        for function in unit.functions:
            if function.class_name:
                self.methods.setdefault(function.name, []).append(function)
        self._pending: list[tuple[Doubt, int, _Visit]] = []
        self._order = count()

    def add(self, visit: _Visit) -> None:
        if visit.callee.function in self.leading or not visit.trail:
            heapq.heappush(self._pending, (visit.doubt, next(self._order), visit))

    def run(self) -> Iterator[SdkCall | Skip]:
        seen: set[object] = set()
        instances: Counter[Function] = Counter()
        while self._pending:
            visit = heapq.heappop(self._pending)[2]
            function = visit.callee.function
            key = (
                visit.callee,
                *(t.inside for types in visit.arguments for t in types if t.inside),
            )
            if key in seen:
                continue
            seen.add(key)
            instances[function] += 1
            if instances[function] > MAX_INSTANCES:
                reason = (
                    f"the SDK calls of `{function.name}` are not all checked: "
                    f"it has more instantiations than the limit of {MAX_INSTANCES}"
                )
                yield Skip.at(self.unit.place(function), reason, SkipKind.LIMIT)
                continue
            try:
                yield from _Walk(self, visit, self.unit.body(function)).found
            except Unreadable as failure:
                yield failure.skip


class _Here(msgspec.Struct):
    scope: Scope
    locals: Locals
    doubt: Doubt

    def inner(self, doubt: Doubt = Doubt.NONE) -> _Here:
        return _Here(self.scope, dict(self.locals), max(self.doubt, doubt))

    def value(self, expression: n.Expression) -> bool | None:
        names = (node.plain for node in n.walk(expression) if isinstance(node, n.Name))
        value = self.scope.value(expression) if self.locals.keys().isdisjoint(names) else None
        return None if value is None else bool(value.value)


class _Walk:
    def __init__(self, search: _Search, visit: _Visit, body: Body) -> None:
        self._search, self._visit, self._body = search, visit, body
        self.found: list[SdkCall | Skip] = []
        here = _Here(visit.callee.scope, {}, visit.doubt)
        for index, parameter in enumerate(body.function.parameters):
            given = visit.arguments[index] if index < len(visit.arguments) else ()
            declared = here.scope.types(parameter.type)
            here.locals[parameter.name] = given if _is_open(declared) else declared
        self._run(body.block, here)

    def _run(self, node: n.Node, here: _Here) -> bool:
        """Whether what follows can be reached."""
        match node:
            case n.Block(statements=statements, scoped=scoped):
                inner = here.inner() if scoped else here
                return all(self._run(statement, inner) for statement in statements)
            case n.If():
                return self._chain(node, here)
            case n.Switch() | n.Ternary() | n.Lambda():
                here = here.inner(Doubt.RUN)
        for child in n.children(node):
            self._run(child, here)
        match node:
            case n.Declare():
                self._declare(node, here)
            case n.DeclareAlias(name=name, type=type):
                here.scope = here.scope.binding_of(name, Bound(type, here.scope))
            case n.Call():
                self._call(node, here)
        return not isinstance(node, n.Return)

    def _chain(self, chain: n.If, here: _Here) -> bool:
        doubt, goes_on = Doubt.NONE, False
        for branch in chain.branches:
            condition, holds = branch.condition, None
            if condition:
                self._run(condition, here.inner(doubt))
                holds = here.value(condition)
            if holds is False:
                continue
            if condition and holds is None:
                doubt = max(doubt, Doubt.BUILD if _is_about_build(condition) else Doubt.RUN)
            inner = here.inner(doubt)
            if isinstance(condition, n.BuildCondition):  # it opens no scope
                inner.locals = here.locals
            if self._run(branch.body, inner):
                goes_on = True
            elif any(isinstance(node, n.Call) for node in n.walk(branch.body)):
                here.doubt = max(here.doubt, doubt)  # the rest is an alternative to this work
            if holds or not condition:
                return goes_on
        return True

    def _declare(self, node: n.Declare, here: _Here) -> None:
        if node.constant and node.value and here.value(node.value) is not None:
            bound = Bound(self._body.text(node.value), here.scope)
            here.scope = here.scope.binding_of(node.name, bound)
            here.locals.pop(node.name, None)
            return
        types = here.scope.types(node.type)
        if node.value and _is_open(types):
            types = self._types(node.value, here)
        here.locals[node.name] = types
        for type in types:
            if type.inside and type.name in self._search.leading_names and not type.pointers:
                items = node.value.items if isinstance(node.value, n.Braces) else []
                given = tuple(self._types(item, here) for item in items)
                self._enter(constructors(type.inside, given), given, node, here)

    def _call(self, call: n.Call, here: _Here) -> None:
        search = self._search
        is_wanted = call.name in search.names
        if not is_wanted and search.leading_names.isdisjoint((call.name, _CALL_OPERATOR)):
            return
        receiver = None
        if isinstance(call.callee, n.Member):
            receiver = self._types(call.callee.owner, here)
        given = tuple(self._types(argument, here) for argument in call.arguments)
        if callees := self._callees(call, given, here):
            self._enter(callees, given, call, here)
        elif is_wanted:
            doubt = Doubt.BUILD if len(receiver or ()) > 1 else here.doubt
            where = (self._body.place(call.callee), self._body.function, here.scope)
            self.found.append(SdkCall(call, *where, receiver, doubt, self._visit.trail))
        elif receiver is not None and _is_open(receiver) and call.name in search.leading_names:
            self._guess(call, given, here)

    def _guess(self, call: n.Call, given: tuple[Types, ...], here: _Here) -> None:
        """A method of an object of unknown type is followed if only one class has it."""
        unit = self._search.unit
        methods = self._search.methods.get(call.name, [])
        if len({method.class_name for method in methods}) == 1:
            found = [Found(method, Scope.around(unit, method)) for method in methods]
            self._enter(overloads(found, given), given, call, here.inner(Doubt.RUN))
        elif methods:
            place = self._body.place(call)
            reason = f"`{call.name}` is not followed: the type of its object is out of sight"
            self.found.append(Skip.at(place, reason))

    def _enter(
        self, callees: list[Callee], given: tuple[Types, ...], site: n.Node, here: _Here
    ) -> None:
        doubt = Doubt.BUILD if len(callees) > 1 else here.doubt
        for callee in callees:
            function = callee.function
            if self._search.unit.conditions_of(function):
                doubt = Doubt.BUILD
            step = Note(self._body.place(site), f"this calls `{function.name}`")
            self._search.add(_Visit(callee, given, doubt, (*self._visit.trail, step)))

    def _callees(self, call: n.Call, given: tuple[Types, ...], here: _Here) -> list[Callee]:
        explicit = [Bound(text, here.scope) for text in call.template_arguments]
        groups = self._meanings(call.callee, here)
        if not any(isinstance(f.declaration, Function) for group in groups for f in group):
            objects = self._types(call.callee, here)
            groups = [type.inside.member(_CALL_OPERATOR) for type in objects if type.inside]
        return [callee for group in groups for callee in overloads(group, given, explicit)]

    def _meanings(self, named: n.Expression, here: _Here) -> list[list[Found]]:
        """What a name stands for, in each type that its owner may have."""
        match named:
            case n.Name(name=name) if named.plain not in here.locals:
                return [here.scope.lookup(name.segments)]
            case n.Member(name=name, owner=owner):
                owners = self._types(owner, here)
                return [
                    type.inside.lookup(name.segments)
                    if len(name.segments) > 1
                    else type.inside.member(name.last.name)
                    for type in owners
                    if type.inside
                ]
        return []

    def _types(self, expression: n.Expression, here: _Here) -> Types:
        match expression:
            case n.Name(plain="this"):
                around = (scope for scope in here.scope.outward() if scope.definition)
                return tuple(
                    Type(s.definition.name, s.definition, inside=s) for s in around if s.definition
                )[:1]
            case n.Name(plain=str(name)) if name in here.locals:
                return here.locals[name]
            case n.Name() | n.Member():
                return tuple(
                    type
                    for group in self._meanings(expression, here)
                    for found in group
                    if isinstance(found.declaration, Variable)
                    for type in found.scope.types(found.declaration.type)
                )
            case n.Index(owner=inner) | n.Unary(operand=inner):
                return self._types(inner, here)
            case n.Cast(type=type) | n.Braces(type=type) if type:
                return here.scope.types(type)
            case n.Call(callee=callee):
                for group in self._meanings(callee, here):
                    for found in group[:1]:
                        if isinstance(found.declaration, Function):
                            return found.scope.types(found.declaration.returns)
                if isinstance(callee, n.Name):  # a temporary
                    return tuple(t for t in here.scope.types(self._body.text(callee)) if t.inside)
        return ()


def _is_about_build(condition: n.Expression) -> bool:
    """An `#if`, or a test of types alone: the build chooses the data types for each chip."""
    match condition:
        case n.Unary(operand=operand):
            return _is_about_build(operand)
        case n.Binary(operator="&&" | "||" | "==" | "!=", left=left, right=right):
            return _is_about_build(left) or _is_about_build(right)
        case n.Name(name=name) | n.Call(callee=n.Name(name=name), arguments=[]):
            return any(s.arguments or "DTYPE_" in s.name for s in name.segments)
    return isinstance(condition, n.BuildCondition | n.SizeOf)


def _is_open(types: Types) -> bool:
    return all(type.name == "auto" or type.is_open for type in types)
