"""Where host code reads an operator's attributes: at which index, and as what type."""

from __future__ import annotations

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Skip
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.operator import Operator
from ascendlint.project.overloads import Callee, overloads
from ascendlint.project.scope import Bound, Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function, Variable
from ascendlint.syntax.integers import LONG, Integer

POINTER = "GetAttrPointer"
GETTERS = {
    "GetInt": "int64_t",
    "GetFloat": "float",
    "GetBool": "bool",
    "GetStr": "char",
    "GetListInt": "TypedContinuousVector<int64_t>",
    "GetListFloat": "TypedContinuousVector<float>",
    "GetListListInt": "ContinuousVectorVector",
    "GetListListFloat": "ContinuousVectorVector",
}

_READERS = {POINTER, *GETTERS}
_MENTION = re.compile("|".join(sorted(_READERS)))
_MAX_HELPER_DEPTH = 3


class AttrRead(msgspec.Struct, frozen=True):
    call: n.Call
    body: Body
    scope: Scope
    index: int | None
    type: Type | None
    outer_call: n.Call  # the read itself, or the call that tells a helper what to read
    outer_body: Body

    @property
    def function(self) -> Function:
        return self.outer_body.function

    @property
    def place(self) -> Place:
        return self.outer_body.place(self.outer_call)

    @property
    def is_known(self) -> bool:
        return self.index is not None and self.type is not None


def attribute_reads(operator: Operator) -> Iterator[AttrRead | Skip]:
    """A read whose index or type depends on a helper's arguments is given once for each call."""
    reads: dict[tuple[Place, Place], AttrRead] = {}
    seen: set[tuple[str, int]] = set()
    own = set(operator.host_files)
    for root in operator.roots_mentioning(_MENTION.pattern):
        if root not in own:
            continue
        unit = operator.unit(root, None)
        files = [file for path, file in unit.preprocessed.files.items() if path in own]
        wanted = _READERS | _helpers(unit)
        for file in files:
            for function in file.functions:
                key = (file.path, function.start)
                if (
                    key in seen
                    or wanted.isdisjoint(unit.words(function))
                    or not unit.compiles(function)
                ):
                    continue
                seen.add(key)
                scope = Scope.of_body(unit, function)
                try:
                    for read in _Walk(unit, Callee(function, scope), {}, wanted, 0).reads:
                        reads[read.place, read.body.place(read.call)] = read
                except Unreadable as failure:
                    yield failure.skip
    resolved = {site for (_, site), read in reads.items() if read.is_known}
    for (place, site), read in reads.items():
        if read.is_known or (place == site and site not in resolved):
            yield read


def _helpers(unit: Unit) -> set[str]:
    """The functions that may read an attribute of their caller's choosing."""
    files = [f for f in unit.preprocessed.files.values() if _MENTION.search(f.source.text)]
    names: set[str] = set()
    for _ in range(_MAX_HELPER_DEPTH):
        names |= {
            function.name
            for file in files
            for function in file.functions
            if function.parameters and not unit.words(function).isdisjoint(_READERS | names)
        }
    return names


class _Walk:
    """Follows the integers of one function, so that `GetInt(index++)` has a value."""

    def __init__(
        self, unit: Unit, callee: Callee, given: dict[str, int], wanted: set[str], depth: int
    ) -> None:
        self._unit, self._scope, self._wanted, self._depth = unit, callee.scope, wanted, depth
        self._body = unit.body(callee.function)
        self._types = {p.name: p.type for p in callee.function.parameters}
        self._values: dict[str, int | None] = {name: given.get(name) for name in self._types}
        self._results: dict[n.Node, Integer | None] = {}
        self.reads: list[AttrRead] = []
        self._run(self._body.block)

    def _run(self, node: n.Node) -> None:
        before = dict(self._values) if isinstance(node, n.Block) else {}
        repeats_or_forks = isinstance(node, n.Loop | n.Switch | n.Lambda | n.Ternary)
        if isinstance(node, n.Loop | n.Lambda):
            self._forget_assigned(node)
        if isinstance(node, n.If):
            return self._chain(node)
        for child in n.children(node):
            self._run(child)
            if repeats_or_forks:
                self._forget_assigned(child)
        match node:
            case n.Block(statements=statements, scoped=True):
                for name in (each.name for each in statements if isinstance(each, n.Declare)):
                    self._values.pop(name, None)
                self._values = before | self._values  # those that it hid
            case n.Declare(name=name, type=type, value=value):
                self._values[name] = self._value(value) if value else None
                self._types[name] = "RuntimeAttrs" if value and self._is_attrs(value) else type
            case n.DeclareAlias(name=name, type=type):
                self._scope = self._scope.binding_of(name, Bound(type, self._scope))
            case n.Assign(target=n.Name(plain=str(name))) if name in self._values:
                self._assign(node, name)
            case n.Unary(operator="&", operand=n.Name(plain=str(name))) if name in self._values:
                self._values[name] = None
            case n.Call():
                self._call(node)
        return None

    def _chain(self, chain: n.If) -> None:
        ends = []
        for branch in chain.branches:
            if branch.condition:
                self._run(branch.condition)
            holds = self._constant(branch.condition)
            if holds is False:
                continue
            entering = dict(self._values)
            self._run(branch.body)
            if len(chain.branches) == 1 and self._counts_attributes(branch):
                return  # a later attribute is only there if this one is
            last = (
                branch.body.statements[-1:] if isinstance(branch.body, n.Block) else [branch.body]
            )
            if not any(isinstance(statement, n.Return) for statement in last):
                ends.append(self._values)
            self._values = entering
            if holds or not branch.condition:
                break
        else:
            ends.append(self._values)
        ends = ends or [self._values]
        self._values = {
            name: value if all(other.get(name) == value for other in ends) else None
            for end in ends
            for name, value in end.items()
        }

    def _constant(self, condition: n.Expression | None) -> bool | None:
        """Whether a condition holds, if no variable bears on that."""
        names = (
            [each for each in n.walk(condition) if isinstance(each, n.Name)] if condition else []
        )
        if condition is None or any(name.plain in self._values for name in names):
            return None
        value = self._scope.value(condition)
        return None if value is None else bool(value.value)

    @staticmethod
    def _counts_attributes(branch: n.Branch) -> bool:
        tested = n.walk(branch.condition) if branch.condition else ()
        steps = any(isinstance(node, n.Assign) and node.yields_old for node in n.walk(branch.body))
        return steps and any(isinstance(c, n.Call) and c.name == "GetAttrNum" for c in tested)

    def _forget_assigned(self, root: n.Node) -> None:
        for node in n.walk(root):
            match node:
                case n.Assign(target=n.Name(plain=str(name))) if name in self._values:
                    self._values[name] = None

    def _assign(self, node: n.Assign, name: str) -> None:
        old = self._values[name]
        combined = n.Binary(node.start, node.end, node.operator, node.target, node.value)
        new = self._values[name] = self._value(combined if node.operator else node.value)
        result = old if node.yields_old else new
        self._results[node] = None if result is None else LONG(result)

    def _value(self, expression: n.Expression) -> int | None:
        value = evaluate(expression, self._leaf)
        return value.value if value else None

    def _leaf(self, expression: n.Expression) -> Integer | None:
        match expression:
            case n.Assign():
                return self._results.get(expression)
            case n.Name(plain=str(name)) if name in self._values:
                value = self._values[name]
                return None if value is None else LONG(value)
            case n.Cast(operand=operand):
                return evaluate(operand, self._leaf)
        return self._scope.leaf(expression)

    def _declared_type(self, expression: n.Expression) -> str:
        match expression:
            case n.Name(plain=str(name)) if name in self._types:
                return self._types[name]
            case n.Name(name=name) | n.Member(owner=n.Name(plain="this"), name=name):
                found = [each.declaration for each in self._scope.lookup(name.segments)]
                return next((each.type for each in found if isinstance(each, Variable)), "")
        return ""

    def _is_attrs(self, expression: n.Expression) -> bool:
        if isinstance(expression, n.Call):
            return expression.name == "GetAttrs"
        if isinstance(expression, n.Unary):
            return self._is_attrs(expression.operand)
        return "RuntimeAttrs" in self._declared_type(expression)

    def _call(self, call: n.Call) -> None:
        owner = call.callee.owner if isinstance(call.callee, n.Member) else None
        if owner and call.name in _READERS and len(call.arguments) == 1:
            if call.name == POINTER or self._is_attrs(owner):
                self._read(call)
            return
        values = [self._value(argument) for argument in call.arguments]
        named = call.callee.name.segments if isinstance(call.callee, n.Name | n.Member) else ()
        found = self._scope.lookup(named) if named else []
        if call.name in self._wanted and self._depth < _MAX_HELPER_DEPTH:
            explicit = [Bound(text, self._scope) for text in call.template_arguments]
            declared = map(self._declared_type, call.arguments)
            given = [
                self._scope.types(text) if text and "auto" not in text else () for text in declared
            ]
            for each in overloads(found, given, explicit):
                self._follow(call, self._deduced(each, call), values)
        functions = [each.declaration for each in found if isinstance(each.declaration, Function)]
        for index, argument in enumerate(call.arguments):
            if isinstance(argument, n.Name) and argument.plain in self._values:
                parameters = [p for f in functions for p in f.parameters[index : index + 1]]
                if any("&" in each.type and not each.constant for each in parameters):
                    self._values[argument.plain] = None

    def _read(self, call: n.Call) -> None:
        spelled = GETTERS.get(call.name) or "".join(call.template_arguments[:1])
        type = self._scope.type(spelled) if spelled else None
        known = type if type and not type.is_open else None
        index, body = self._value(call.arguments[0]), self._body
        self.reads.append(AttrRead(call, body, self._scope, index, known, call, body))

    def _deduced(self, callee: Callee, call: n.Call) -> Callee:
        """Bind the `T` of a parameter `T &out` to the type of its argument."""
        scope = callee.scope
        for parameter, argument in zip(callee.function.parameters, call.arguments, strict=False):
            name, given = parameter.type.strip("& "), self._declared_type(argument)
            if scope.binding(name) == (True, None) and given and "auto" not in given:
                scope = scope.binding_of(name, Bound(given, self._scope))
        return Callee(callee.function, scope)

    def _follow(self, call: n.Call, callee: Callee, values: list[int | None]) -> None:
        """Keep the helper's reads that only this call makes known."""
        function, depth = callee.function, self._depth + 1
        pairs = zip(function.parameters, values, strict=False)
        given = {parameter.name: value for parameter, value in pairs if value is not None}
        unbound = Scope.of_body(self._unit, function)
        alone = _Walk(self._unit, Callee(function, unbound), {}, self._wanted, depth).reads
        known = {(read.call, read.outer_call) for read in alone if read.is_known}
        if len(known) < len(alone):
            for read in _Walk(self._unit, callee, given, self._wanted, depth).reads:
                if (read.call, read.outer_call) not in known:
                    self.reads.append(replace(read, outer_call=call, outer_body=self._body))
