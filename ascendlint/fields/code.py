"""One function, with the variable and the class that each expression in it names."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ascendlint.fields.structs import TilingField, TilingStructs
from ascendlint.layout import Struct
from ascendlint.project.scope import Bound, Found, Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function, Variable
from ascendlint.syntax.integers import Integer

# Where a value is kept. An array is one slot, and so is a member in all objects of its class.
# A string is the name of a member whose class is not known.
Slot = n.Declare | Variable | TilingField | str

_HOLDERS = ("unique_ptr", "shared_ptr", "vector", "array")
_MAKERS = ("GetTilingData", "GetCompileInfo", "GetCompiledInfo", "make_unique", "make_shared")
_CONTENTS = ("get", "data", "at", "begin", "front", "back")


def bare(expression: n.Expression) -> n.Expression:
    """Without the casts, `&` and `*` around it."""
    while True:
        match expression:
            case n.Cast(operand=inner) | n.Unary(operator="&" | "*", operand=inner):
                expression = inner
            case _:
                return expression


def _container(expression: n.Expression) -> n.Expression | None:
    """What an element, an address or a pointee belongs to."""
    match expression:
        case n.Index(owner=owner) | n.Unary(operator="&" | "*", operand=owner):
            return owner
        case n.Call(callee=n.Member(owner=owner)) if expression.name in _CONTENTS:
            return owner
    return None


class Code:
    """Raises `Unreadable` if the body does not parse."""

    def __init__(
        self,
        unit: Unit,
        function: Function,
        structs: TilingStructs,
        default_struct: str = "",
        instance: Scope | None = None,
    ) -> None:
        """`instance` binds the template parameters, which are otherwise left open."""
        self.unit, self.function, self.structs = unit, function, structs
        self.body = unit.body(function)
        self.scope = instance or Scope.of_body(unit, function)
        self.nodes: list[n.Node] = []
        self.parents: dict[n.Node, n.Node] = {}
        self._locals: dict[str, list[tuple[n.Declare, int]]] = defaultdict(list)
        self._types: dict[n.Expression, Type | None] = {}
        self._slots: dict[n.Expression, list[Slot]] = {}
        pending: list[n.Node] = [self.body.block]
        while pending:
            self.nodes.append(node := pending.pop())
            for child in reversed(n.children(node)):
                self.parents[child] = node
                pending.append(child)
            if isinstance(node, n.DeclareAlias):
                self.scope = self.scope.binding_of(node.name, Bound(node.type, self.scope))
            elif isinstance(node, n.Declare):
                self._declare(node, node)
            elif isinstance(node, n.Call) and (local := self._tiling_local(node, default_struct)):
                self._declare(local, node)
        self.calls = [node for node in self.nodes if isinstance(node, n.Call)]

    def _declare(self, local: n.Declare, at: n.Node) -> None:
        for outer in self.around(at):
            if isinstance(outer, n.Lambda) or (isinstance(outer, n.Block) and outer.scoped):
                self._locals[local.name].append((local, outer.end))
                return

    def _tiling_local(self, call: n.Call, default_struct: str) -> n.Declare | None:
        """The variable that a kernel's `GET_TILING_DATA` macro declares."""
        if not call.name.startswith("GET_TILING_DATA"):
            return None
        span = call.start, call.end
        match call.arguments:
            case [n.Name(plain=str(name)), _]:
                return n.Declare(*span, name, default_struct or "auto", (), None)
            case [struct, n.Name(plain=str(name)), _]:
                return n.Declare(*span, name, self.body.text(struct), (), None)
            case [struct, n.Name(name=member), n.Name(plain=str(name)), _]:
                whole = n.Cast(*span, self.body.text(struct), struct)
                return n.Declare(*span, name, "auto", (), n.Member(*span, whole, member))
        return None

    def symbol(self, about: str) -> str:
        """Of a finding in this function."""
        return "::".join(filter(None, (self.function.class_name, self.function.name, about)))

    def around(self, node: n.Node) -> Iterator[n.Node]:
        """Innermost first."""
        while node in self.parents:
            yield (node := self.parents[node])

    def local(self, name: n.Name) -> n.Declare | Variable | None:
        for declared, end in reversed(self._locals.get(name.plain or "", ())):
            if declared.start <= name.start < end:
                return declared
        return next((each for each in self.function.parameters if each.name == name.plain), None)

    def declarations(self, expression: n.Expression) -> list[Found]:
        """Of a member, a global or a function."""
        match expression:
            case n.Name(name=name) if not self.local(expression):
                return self.scope.lookup(name.segments)
            case n.Member(owner=owner, name=name) if (type := self.type(owner)) and type.inside:
                return type.inside.member(name.last.name)
        return []

    def variable(self, expression: n.Expression) -> tuple[n.Declare | Variable, Scope] | None:
        if isinstance(expression, n.Name) and (local := self.local(expression)):
            return local, self.scope
        for found in self.declarations(expression):
            if isinstance(found.declaration, Variable):
                return found.declaration, found.scope
        return None

    def constant(self, expression: n.Expression) -> int | None:
        value = evaluate(expression, self._leaf)
        return value.value if value else None

    def _leaf(self, expression: n.Expression) -> Integer | None:
        if isinstance(expression, n.Cast):
            return self.scope.convert(evaluate(expression.operand, self._leaf), expression.type)
        if not isinstance(expression, n.Name) or not (local := self.local(expression)):
            return self.scope.leaf(expression)
        if isinstance(local, n.Declare) and local.constant and (value := local.value):
            return self.scope.guarded(lambda: evaluate(value, self._leaf), None)
        return None

    # Types

    def type(self, expression: n.Expression) -> Type | None:
        """Pointers, arrays and containers count as what they hold. None: it may be anything."""
        if expression not in self._types:
            self._types[expression] = None  # `auto x = x;`
            self._types[expression] = self.scope.guarded(lambda: self._type(expression), None)
        return self._types[expression]

    def _type(self, expression: n.Expression) -> Type | None:
        match expression:
            case n.Name(plain="this"):
                owner = next((each for each in self.scope.outward() if each.definition), None)
                definition = owner.definition if owner else None
                return Type(definition.name, definition, inside=owner) if definition else None
            case n.Cast(type=text) | n.Braces(type=text) if text:
                return self._held(self.scope, text)
            case n.Call() if expression.name in _MAKERS and expression.template_arguments:
                return self._held(self.scope, expression.template_arguments[0])
            case n.Call(callee=callee) if not _container(expression):
                for found in self.declarations(callee):
                    if isinstance(function := found.declaration, Function):
                        return self._held(found.scope.enter(function, None), function.returns)
                    if found.declaration.names_a_type:
                        return self._held(found.scope, found.declaration.name)
                if isinstance(callee, n.Name) and self.structs.of(self.unit, Type(expression.name)):
                    return Type(expression.name)  # a macro struct has no declaration
            case n.Member(owner=whole, name=name):
                for each in self._macro_fields(self.type(whole), name.last.name):
                    return Type(each.field.type.name)
        if inner := _container(expression):
            return self.type(inner)
        match self.variable(expression):
            case (n.Declare(type=text, value=value), _) if "auto" in text.rstrip("*& ").split():
                return self.type(value) if value else None
            case (declared, scope):
                return self._held(scope, declared.type)
        return None

    def _held(self, scope: Scope, text: str) -> Type | None:
        """A macro struct has no declaration, yet it hides a namesake in an outer namespace."""
        type = held_type(scope, text)
        if not type or not type.definition or not re.search(rf"(?<![:\w]){type.name}\b", text):
            return type
        macro, depth = Type(type.name), len(type.definition.namespace)
        is_hidden = any(
            each.place.path in self.unit.preprocessed.files
            and each.namespace == scope.namespace[: len(each.namespace)]
            and len(each.namespace) > depth
            for each in self.structs.of(self.unit, macro)
        )
        return macro if is_hidden and not type.definition.owner else type

    def structs_of(self, expression: n.Expression) -> list[Struct]:
        return self.structs.of(self.unit, self.type(expression))

    def _macro_fields(self, owner: Type | None, name: str) -> list[TilingField]:
        named = [each for each in self.structs.named(name) if each.struct.is_macro]
        types = [owner, *(owner.inside.bases if named and owner and owner.inside else ())]
        places = [struct.place for type in types for struct in self.structs.of(self.unit, type)]
        return [each for each in named if each.struct.place in places]

    # Slots

    def slots(self, expression: n.Expression) -> list[Slot]:
        """What an expression may name, with references and pointers followed."""
        if expression not in self._slots:
            self._slots[expression] = []
            self._slots[expression] = self.scope.guarded(lambda: self._find_slots(expression), [])
        return self._slots[expression]

    def fields(self, expression: n.Expression) -> list[TilingField]:
        return [slot for slot in self.slots(expression) if isinstance(slot, TilingField)]

    def _find_slots(self, expression: n.Expression) -> list[Slot]:
        if inner := _container(expression):
            return self.slots(inner)
        if isinstance(expression, n.Call):
            return [*self.accessed(expression, "get_")]
        match self.variable(expression):
            case (n.Declare(value=n.Expression() as value) as local, _) if self._refers(local):
                return self.slots(value) or [local]
            case (Variable() as member, _):
                return [self.structs.declared_by(self.unit, member) or member]
            case (n.Declare() as local, _):
                return [local]
        if not isinstance(expression, n.Member):
            return [expression.name.last.name] if isinstance(expression, n.Name) else []
        name, owner = expression.name.last.name, self.type(expression.owner)
        if owner:
            return [*self._macro_fields(owner, name)] or [name]
        return [name, *self.structs.named(name)]

    def _refers(self, local: n.Declare) -> bool:
        if "&" in local.type or "*" in local.type:
            return True
        whole = local.type == "auto" and not isinstance(local.value, n.Index)
        named = self.fields(local.value) if whole and local.value else ()
        return any(each.field.dimensions for each in named)

    def accessed(self, call: n.Call, prefix: str) -> list[TilingField]:
        """The fields of macro structs that a call to `set_name` or `get_name` may be for."""
        if not call.name.startswith(prefix):
            return []
        name = call.name.removeprefix(prefix)
        if isinstance(call.callee, n.Member) and (owner := self.type(call.callee.owner)):
            return self._macro_fields(owner, name)
        return [each for each in self.structs.named(name) if each.struct.is_macro]


def held_type(scope: Scope, text: str) -> Type | None:
    type = scope.type(text)
    if type and type.name in _HOLDERS and type.arguments:
        type = type.arguments[0].scope.type(type.arguments[0].text)
    return None if not type or type.name == "auto" or type.is_open else type
