"""One call of a host function: what its names mean, and which functions its calls reach."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from ascendlint.keys.host_paths.program import Program
from ascendlint.project.bodies import Unreadable
from ascendlint.project.scope import Scope
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Class, Function, Variable
from ascendlint.syntax.integers import INT, UINT, Integer

SUCCESS, FAILURE = UINT(0), UINT(-1)

_STATUS = re.compile(r"GRAPH_(?:(SUCCESS)|FAILED|PARAM_\w+|NOT_\w+|NODE_\w+)")
_SHORT_STATUSES = {"SUCCESS": SUCCESS, "FAILED": FAILURE, "PARAM_INVALID": FAILURE}  # of `ge`
_ACCESSOR = re.compile(r"[gs]et_(\w+)")
_OF_THE_BUILD = {  # the words by which a function can itself ask for a type or a chip
    *("GetDataType", "SocVersion", "NpuArch", "IsRegbaseSocVersion"),
    *("GetPlatformRes", "GetPlatformResWithLock"),
}

Local = n.Declare | Variable


class Code:
    """What all the calls of one function share. Raises `Unreadable`."""

    def __init__(self, program: Program, function: Function, number: int) -> None:
        unit = program.unit(function)
        self.function, self.body = function, unit.body(function)
        self.scope = Scope.of_body(unit, function)
        self.names_build = not _OF_THE_BUILD.isdisjoint(program.words(function))
        nodes = list(n.walk(self.body.block))
        declared: list[Local] = [node for node in nodes if isinstance(node, n.Declare)]
        self.names: dict[Local, str] = {
            local: f"{local.name}@{number}_{index}"
            for index, local in enumerate([*function.parameters, *declared])
        }
        self.variables = frozenset(self.names.values())
        self.locals: dict[n.Node, Local] = {}  # by each use
        self._constants: dict[n.Expression, Integer | None] = {}
        self._bind(self.body.block, {each.name: each for each in function.parameters})
        targets = [node.target for node in nodes if isinstance(node, n.Assign)]
        self.assigned = {self.locals[target] for target in targets if target in self.locals}
        parts = (part for target in targets for part in n.walk(target))
        self.named_in_targets = {self.locals[part] for part in parts if part in self.locals}
        members = {
            (target.name.last.name, self.locals[target.owner])
            for target in targets
            if isinstance(target, n.Member) and target.owner in self.locals
        }
        # Members go by name alone, so one that is set in two objects cannot be followed.
        self.confused = {
            name for name, count in Counter(m for m, _ in members).items() if count > 1
        }
        stores = [node for node in nodes if isinstance(node, n.Assign | n.Declare)]
        self.confused.update(self._pointed_at(stores))
        # A local that only ever gets constants is cheap to follow, whatever it is compared with.
        varying = {
            self.locals.get(each.target) if isinstance(each, n.Assign) else each
            for each in stores
            if each.value and not isinstance(each.value, n.Literal | n.Name)
        }
        self.choices = self.assigned.intersection(declared) - varying

    def _pointed_at(self, stores: list[n.Assign | n.Declare]) -> Iterator[str]:
        """The variables whose address is kept, and which may be changed through it."""
        for store in stores:
            match store.value:
                case n.Unary(operator="&", operand=n.Name() | n.Member() as kept):
                    local = self.locals.get(kept)
                    yield self.names[local] if local else kept.name.last.name

    def _bind(self, node: n.Node, seen: dict[str, Local]) -> None:
        if isinstance(node, n.Name) and node.plain in seen:
            self.locals[node] = seen[node.plain]
        if isinstance(node, n.Lambda) or (isinstance(node, n.Block) and node.scoped):
            seen = dict(seen)
        for child in n.children(node):
            self._bind(child, seen)
        if isinstance(node, n.Declare):
            seen[node.name] = node

    def constant(self, expression: n.Expression) -> Integer | None:
        if expression not in self._constants:
            self._constants[expression] = evaluate(expression, self._leaf)
        return self._constants[expression]

    def converted(self, number: Integer | None, type: str) -> Integer | None:
        """A type that is out of sight is taken to be wide enough, unless it is a float."""
        if re.search(r"\b(?:float|double)\b", type):
            return None
        return self.scope.convert(number, type.rstrip("&* ")) or number

    def _leaf(self, node: n.Expression) -> Integer | None:
        if local := self.locals.get(node):
            if isinstance(local, n.Declare) and local.constant and local.value:
                return self.converted(self.constant(local.value), local.type)
            return None
        match node:
            case n.Name() if status := _STATUS.fullmatch(node.name.last.name):
                return SUCCESS if status[1] else FAILURE
            case n.Name(name=name) if name.last.name in _SHORT_STATUSES:
                is_own = self.scope.lookup(name.segments)
                return self.scope.leaf(node) if is_own else _SHORT_STATUSES[name.last.name]
            case n.Braces(type="", items=[]):
                return INT(0)
            case n.Cast(type=type, operand=operand):
                return self.converted(self.constant(operand), type)
            case n.Member() | n.Call(callee=n.Member()):
                return None
        has_locals = any(each in self.locals for each in n.walk(node))
        return None if has_locals else self.scope.leaf(node)


class Target(msgspec.Struct, frozen=True):
    function: Function
    inside: Class | None  # the class of the object, which may derive from the method's


class Holder(NamedTuple):
    """The object that a member is stored in or read from."""

    name: str
    is_original: bool = False  # it is surely neither a copy of another object nor a reference

    def is_apart_from(self, other: Holder) -> bool:
        """Given that their names differ. Two members or globals are seldom copied to each other."""
        return self.is_original or all(re.fullmatch(r"(?!this$)\w+", h.name) for h in (self, other))


class Frame(msgspec.Struct, eq=False):
    program: Program
    code: Code
    inside: Class | None
    gives_key: bool = False  # what it returns is needed as a number
    is_root: bool = False  # nothing in sight gives it its arguments
    caller: tuple[Frame, n.Call] | None = None
    this: Holder = Holder("this")
    holders: dict[Local, Holder] = {}  # the caller's objects, for parameters
    aliases: dict[Local, str] = {}
    quantities: dict[Local, str] = {}  # the caller's, for parameters
    _reached: dict[n.Call, list[Target]] = {}

    @classmethod
    def of(cls, program: Program, target: Target) -> Frame | None:
        """None if the function cannot be read."""
        function, codes = target.function, program.codes
        if function not in codes:
            try:
                codes[function] = Code(program, function, len(codes))
            except Unreadable:
                codes[function] = None
        return cls(program, code, target.inside) if (code := codes[function]) else None

    @property
    def recurses(self) -> bool:
        caller = self.caller
        while caller and caller[0].code is not self.code:
            caller = caller[0].caller
        return caller is not None

    def holder_of(self, member: n.Node) -> Holder | None:
        """None for a local or a global."""
        match member:
            case n.Member(owner=owner) | n.Call(callee=n.Member(owner=owner)):
                return self.object(owner)
            case n.Name(name=name) if member not in self.code.locals and self.inside:
                is_member = any(f.owner for f in self.program.fields(name.last.name, self.inside))
                return self.this if is_member else None
        return None

    def object(self, node: n.Expression) -> Holder:
        while isinstance(node, n.Unary):
            node = node.operand
        if _is_this(node):
            return self.this
        match local := self.code.locals.get(node):
            case n.Declare(value=n.Expression() as value) if re.search("[&*]", local.type):
                return self.object(value)._replace(is_original=False)
            case n.Declare(value=None | n.Braces(items=[] | [_, _, *_])):
                return Holder(self.code.names[local], local not in self.code.assigned)
            case n.Declare() | Variable():
                return self.holders.get(local) or Holder(self.code.names[local])
        if isinstance(node, n.Index) and self.code.constant(node.index):
            return Holder(self.quantity(node), self.object(node.owner).is_original)
        return Holder(self.variable(node) or self.quantity(node))

    def variable(self, node: n.Node) -> str | None:
        """A local's name is its own. Members are known by name alone, whatever the object."""
        match node:
            case n.Declare():
                return self.code.names[node]
            case n.Name() if local := self.code.locals.get(node):
                if isinstance(local, n.Declare) and "&" in local.type and local.value:
                    return self.variable(local.value) or self.code.names[local]
                return self.aliases.get(local, self.code.names[local])
            case n.Name(name=name) | n.Member(name=name):
                return name.last.name
            case n.Unary(operator="*"):
                return self.variable(node.operand)
            case n.Call(callee=n.Member()) if accessor := _ACCESSOR.fullmatch(node.name):
                return None if self.program.named(node.name) else accessor[1]
        return None

    def fields_stored(self, node: n.Node) -> dict[str, n.Expression | None]:
        """What `Plan plan = {8, 1}` or `plan = {8, 1}` gives each field, where that is plain."""
        match node:
            case n.Declare(value=n.Braces(items=[_, *_] as items)):
                type = node.type
            case n.Assign(value=n.Braces(items=[_, *_] as items)):
                type = self.declared_type(node.target)
            case _:
                return {}
        definition = self.program.class_in(type, self.code.function)
        if not definition or "<" in type or self.program.named(definition.name):
            return {}
        is_plain = not definition.bases and all(map(self.code.constant, items))
        given = items if is_plain else []
        return {f.name: item for f, item in zip_longest(definition.fields, given) if f}

    def quantity(self, node: n.Node) -> str:
        """A text that is the same wherever the same thing is tested."""
        if isinstance(node, n.Expression) and (number := self.code.constant(node)):
            return str(number.value)
        match node:
            case n.Cast(operand=operand):
                return self.quantity(operand)
            case n.Member(owner=owner) if not _is_this(owner):
                return f"{self.quantity(owner)}.{node.name.last.name}"
            case n.Name() if (local := self.code.locals.get(node)) and local in self.quantities:
                return self.quantities[local]
            case n.Name() if fetch := self._fetched(node):
                return self.quantity(fetch)
            case n.Literal(text=text):
                return text
            case n.Unknown() | n.Lambda() | n.SizeOf() | n.BuildCondition():
                return f"?{id(node)}"
        parts = ",".join(map(self.quantity, n.children(node)))
        return self.variable(node) or f"{getattr(node, 'operator', '')}({parts})"

    def _fetched(self, name: n.Name) -> n.Expression | None:
        """The getter call that a local stands for, so that two copies of a data type agree."""
        match local := self.code.locals.get(name):
            case n.Declare(value=n.Call(callee=n.Member()) as call) if call.name.startswith("Get"):
                return None if local in self.code.assigned else call
        return None

    def declared_type(self, node: n.Expression) -> str:
        if local := self.code.locals.get(node):
            if isinstance(local, n.Declare) and local.value and "auto" in local.type:
                match local.value:
                    case n.Call(callee=n.Name() as made):
                        return self.code.body.text(made)
                    case n.Unknown():  # `new Tiler(context)`
                        return self.code.body.text(local.value).partition("(")[0]
            return local.type
        if isinstance(node, n.Call) and isinstance(node.callee, n.Name):
            return node.name  # a temporary, if that names a class
        fields = self.program.fields(self.variable(node) or "", self.inside)
        types = {each.type for each in fields}
        return types.pop() if len(types) == 1 else ""

    def receiver(self, call: n.Call) -> Class | None:
        if isinstance(call.callee, n.Member) and not _is_this(call.callee.owner):
            return self.program.class_in(self.declared_type(call.callee.owner), self.code.function)
        return self.inside

    def targets(self, call: n.Call) -> list[Target]:
        """Empty if the function is out of sight, or the object's class is not known."""
        if call not in self._reached:
            self._reached[call] = self._best_targets(call)
        return self._reached[call]

    def _best_targets(self, call: n.Call) -> list[Target]:
        count = len(call.arguments)
        found = [each for each in self._targets(call) if len(each.function.parameters) >= count]
        here = self.code.function
        for fits in (
            lambda f: len(f.parameters) == count,
            lambda f: _is_for_parsing(f) == _is_for_parsing(here),
            lambda f: self.program.visible(f, here),
            lambda f: f.namespace == here.namespace,
        ):
            found = [each for each in found if fits(each.function)] or found
        return found

    def _targets(self, call: n.Call) -> Iterator[Target]:
        program, callee = self.program, call.callee
        if not program.named(call.name) or not isinstance(callee, n.Name | n.Member):
            return
        inside = start = self.receiver(call)
        *qualifier, _ = (segment.name for segment in callee.name.segments)
        if qualifier:
            start = program.class_in(qualifier[-1], self.code.function)
            inside = inside if inside and start in program.lineage(inside) else start
        if start and (methods := program.methods(start, call.name)):
            if isinstance(callee, n.Name) or not self._may_be_derived(callee.owner, start):
                yield from (Target(method, inside) for method in methods)
        elif isinstance(callee, n.Name):
            free = [f for f in program.named(call.name) if not f.class_name]
            named = [f for f in free if qualifier and f.namespace[-1:] == (qualifier[-1],)]
            yield from (Target(function, None) for function in named or free)

    def _may_be_derived(self, owner: n.Expression, definition: Class) -> bool:
        is_indirect = re.search(r"[*&]|_ptr\b", self.declared_type(owner))
        return bool(is_indirect) and self.program.has_subclasses(definition)


def is_output(parameter: Variable) -> bool:
    return not parameter.constant and bool(re.search(r"&|(?:_t|int|bool)\s*\*", parameter.type))


def _is_for_parsing(function: Function) -> bool:
    """Helpers are often overloaded for the two kinds of context."""
    return any("TilingParseContext" in each.type for each in function.parameters)


def _is_this(node: n.Expression) -> bool:
    return isinstance(node, n.Name) and node.plain == "this"
