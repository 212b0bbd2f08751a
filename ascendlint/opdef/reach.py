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

from ascendlint.finding import Note, Skip, SkipKind, Unresolved
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.overloads import Callee, constructors, overloads
from ascendlint.project.scope import Bound, Found, Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function, Variable
from ascendlint.syntax.integers import LONG, Integer

MAX_INSTANCES = 12  # of one function; a large kernel has hundreds, which seldom differ

_CALL_OPERATOR = "operator()"
_JUMPS = (n.Return, n.Break, n.Continue)
_ONE_KIND_OF_CORE = {  # where cube and vector are one core, it is neither of the two
    **{"ASCEND_IS_AIC": 0, "ASCEND_IS_AIV": 0, "ASCEND_IS_NOT_AIC": 1, "ASCEND_IS_NOT_AIV": 1},
    **{"g_coreType": 0, "MIX": 0, "AIC": 1, "AIV": 2},
}

Types = tuple[Type, ...]
Locals = dict[str, Types]


class Choice(IntEnum):
    """What chooses a way over another, from the likeliest way to the least likely."""

    NONE = 0  # it is the main way, though an early exit or a short circuit may cut it off
    RUN = 1  # a value that is known at run time, or the tiling key
    BUILD = 2  # an `#if`, a data type or an overload


class Way(msgspec.Struct, frozen=True):
    """The least certain step on the way to a call."""

    choice: Choice = Choice.NONE
    unresolved: tuple[Unresolved, ...] = ()

    def then(self, other: Way) -> Way:
        return max(self, other, key=lambda way: (way.choice, len(way.unresolved)))

    def as_main(self) -> Way:
        return Way(Choice.NONE, self.unresolved)


def _guess(place: Place, reason: str, choice: Choice = Choice.RUN) -> Way:
    return Way(choice, (Unresolved(place, reason),))


_SURE = Way()


class SdkCall(msgspec.Struct, frozen=True):
    call: n.Call
    place: Place
    function: Function  # that it is written in
    scope: Scope
    receiver: Types | None  # None: it is no method
    way: Way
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
        search.add(_Visit(Callee(root, scope), (), _SURE, ()))
    found = list(search.run())
    yield from sorted(
        (f for f in found if isinstance(f, SdkCall)), key=lambda each: each.way.choice
    )
    yield from sorted({each for each in found if isinstance(each, Skip)})


class _Visit(msgspec.Struct, frozen=True):
    callee: Callee
    arguments: tuple[Types, ...]
    way: Way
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
        self._pending: list[tuple[int, int, _Visit]] = []
        self._order = count()

    def add(self, visit: _Visit) -> None:
        if visit.callee.function in self.leading or not visit.trail:
            heapq.heappush(self._pending, (visit.way.choice, next(self._order), visit))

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
    way: Way

    def inner(self, way: Way = _SURE) -> _Here:
        return _Here(self.scope, dict(self.locals), self.way.then(way))

    def value(self, expression: n.Expression) -> bool | None:
        value = self.scope.guarded(lambda: evaluate(expression, self._leaf), None)
        return None if value is None else bool(value.value)

    def _leaf(self, expression: n.Expression) -> Integer | None:
        names = (node.plain for node in n.walk(expression) if isinstance(node, n.Name))
        if not self.locals.keys().isdisjoint(names):
            return None
        chip, value = self.scope.unit.chip, self.scope.leaf(expression)
        if value is None and isinstance(expression, n.Name) and chip and not chip.mix:
            kind = _ONE_KIND_OF_CORE.get(expression.name.last.name)
            return None if kind is None else LONG(kind)
        return value


class _Walk:
    def __init__(self, search: _Search, visit: _Visit, body: Body) -> None:
        self._search, self._visit, self._body = search, visit, body
        self.found: list[SdkCall | Skip] = []
        here = _Here(visit.callee.scope, {}, visit.way)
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
                goes_on = all(self._run(statement, inner) for statement in statements)
                here.way = here.way.then(inner.way.as_main())
                return goes_on
            case n.If():
                return self._chain(node, here)
            case n.Switch(subject=test) | n.Ternary(condition=test):
                here = here.inner(self._undecided(test))
            case n.Binary(operator="&&" | "||", left=left, right=right):
                self._run(left, here)
                holds = here.value(left)
                if holds is not (node.operator == "||"):
                    self._run(
                        right,
                        here.inner(self._undecided(left).as_main() if holds is None else _SURE),
                    )
                return True
            case n.Loop() if not any(isinstance(each, n.Return) for each in n.walk(node)):
                here = here.inner()  # a `break` cuts off nothing that follows the loop
            case n.Lambda():
                here = here.inner(_guess(self._body.place(node), "this lambda may not be called"))
        for child in n.children(node):
            self._run(child, here)
        match node:
            case n.Declare():
                self._declare(node, here)
            case n.DeclareAlias(name=name, type=type):
                here.scope = here.scope.binding_of(name, Bound(type, here.scope))
            case n.Call():
                self._call(node, here)
        return not isinstance(node, _JUMPS)

    def _chain(self, chain: n.If, here: _Here) -> bool:
        way, goes_on = _SURE, False
        for branch in chain.branches:
            condition, holds = branch.condition, None
            if condition:
                self._run(condition, here.inner(way))
                holds = here.value(condition)
            if holds is False:
                continue
            if condition and holds is None:
                way = way.then(self._undecided(condition))
            inner = here.inner(way)
            if isinstance(condition, n.BuildCondition):  # it opens no scope
                inner.locals = here.locals
            is_passed = self._run(branch.body, inner)
            goes_on |= is_passed
            if not is_passed and _returns_after_work(branch):  # the rest is an alternative to it
                here.way = here.way.then(way)
            if _may_leave(branch):
                here.way = here.way.then(inner.way.as_main())
            if holds or not condition:
                return goes_on
        return True

    def _undecided(self, condition: n.Expression) -> Way:
        place, by_build = self._body.place(condition), _is_about_build(condition)
        reason = f"it depends on this condition, which the {'build' if by_build else 'run'} decides"
        return _guess(place, reason, Choice.BUILD if by_build else Choice.RUN)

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
            way = here.way.then(self._if_not_sdk(call, receiver))
            where = (self._body.place(call.callee), self._body.function, here.scope)
            self.found.append(SdkCall(call, *where, receiver, way, self._visit.trail))
        elif receiver is not None and _is_open(receiver) and call.name in search.leading_names:
            self._follow_by_name(call, given, here)

    def _if_not_sdk(self, call: n.Call, receiver: Types | None) -> Way:
        """Why a call that no code in sight answers may still not be the SDK's."""
        place = self._body.place(call.callee)
        if len(receiver or ()) > 1:
            return _guess(place, "the object may have one of several types", Choice.BUILD)
        if isinstance(call.callee, n.Name):
            qualifier = [segment.name for segment in call.callee.name.segments[:-1]]
            unit = self._search.unit
            is_own = unit.named(call.name) or call.name in self._search.methods
            if qualifier[-1:] != ["AscendC"] and (any(qualifier) or is_own):
                return _guess(place, f"`{call.name}` may be a function of the operator's own")
        return _SURE

    def _follow_by_name(self, call: n.Call, given: tuple[Types, ...], here: _Here) -> None:
        """A method of an object of unknown type is followed if only one class has it."""
        unit = self._search.unit
        methods = self._search.methods.get(call.name, [])
        if len({method.class_name for method in methods}) == 1:
            found = [Found(method, Scope.around(unit, method)) for method in methods]
            way = _guess(self._body.place(call), f"`{call.name}` is known only by its name")
            self._enter(overloads(found, given), given, call, here.inner(way))
        elif methods:
            place = self._body.place(call)
            reason = f"`{call.name}` is not followed: the type of its object is out of sight"
            self.found.append(Skip.at(place, reason))

    def _enter(
        self, callees: list[Callee], given: tuple[Types, ...], site: n.Node, here: _Here
    ) -> None:
        for callee in callees:
            name, place, way = callee.function.name, self._body.place(site), here.way
            if len(callees) > 1:
                reason = f"`{name}` may be any of {len(callees)} functions"
                way = way.then(_guess(place, reason, Choice.BUILD))
            elif self._search.unit.conditions_of(callee.function):
                reason = f"`{name}` is under an `#if` that the build decides"
                way = way.then(_guess(place, reason, Choice.BUILD))
            step = Note(place, f"this calls `{name}`")
            self._search.add(_Visit(callee, given, way, (*self._visit.trail, step)))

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


def _returns_after_work(branch: n.Branch) -> bool:
    return {n.Call, n.Return} <= set(map(type, n.walk(branch.body)))


def _may_leave(branch: n.Branch) -> bool:
    """Sending away the cores that have no work leaves the others to go on."""
    tested = n.walk(branch.condition) if branch.condition else ()
    if any(isinstance(node, n.Call) and node.name == "GetBlockIdx" for node in tested):
        return False
    return any(isinstance(node, _JUMPS) for node in n.walk(branch.body))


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
