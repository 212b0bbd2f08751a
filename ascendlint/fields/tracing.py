"""Follows the value of a host expression back to the shapes and attributes it comes from."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from ascendlint.fields.code import Code, Slot, bare
from ascendlint.fields.magnitudes import (
    Kind,
    Magnitude,
    at_most,
    derived,
    largest,
    product,
    quotient,
)
from ascendlint.fields.program import Program, overwrites, reaching
from ascendlint.fields.range_checks import subjects
from ascendlint.fields.stores import Store
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable

MAX_DEPTH = 80

_SOURCES = {
    "GetDim": Kind.DIMENSION,
    "GetListInt": Kind.DIMENSION,
    "GetShapeSize": Kind.SIZE,
    "GetInt": Kind.ATTRIBUTE,
    "GetFloat": Kind.FLOAT_ATTRIBUTE,
}
_ATTRIBUTES = {
    **dict.fromkeys(("int64_t", "uint64_t", "long", "long long", "size_t"), Kind.ATTRIBUTE),
    **dict.fromkeys(("float", "double"), Kind.FLOAT_ATTRIBUTE),
}
_SHAPES = ("GetStorageShape", "GetOriginShape")
_FLOATS = ("float", "double")
_FLOAT_LITERAL = re.compile(r"\d*\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+", re.IGNORECASE)

Arguments = Mapping[Variable, Magnitude | None]
_Memo = dict[n.Node, Magnitude | None]


class Tracer:
    def __init__(self, program: Program, *, honours_checks: bool = True) -> None:
        self.program, self.depth = program, 0
        # A check against something as large, as of one dimension against another, bounds nothing.
        self._unchecked = Tracer(program, honours_checks=False) if honours_checks else None
        self._frames: dict[tuple[Code, object], _Frame] = {}

    def stored(self, store: Store) -> Magnitude | None:
        return self.frame(store.code).stored(store)

    def frame(self, code: Code, arguments: Arguments | None = None) -> _Frame:
        """With no arguments, a parameter is whatever any caller passes."""
        key = code, tuple((arguments or {}).values())
        if key not in self._frames:
            self._frames[key] = _Frame(self, code, arguments or {})
        return self._frames[key]

    def checked(self, value: Magnitude | None, code: Code, use: n.Expression) -> Magnitude | None:
        if not value or not self._unchecked:
            return value
        for check in (each for slot in subjects(code, use) for each in self.program.checks(slot)):
            if check.region and (check.code is not code or not n.encloses(check.region, use)):
                continue
            if not check.bound:
                value = at_most(value, None)
            elif not (bound := self._unchecked.frame(check.code).value(check.bound)):
                value = at_most(value, check.code.constant(check.bound))
            elif bound.kind is Kind.SHARE:
                value = at_most(value, None)
            elif bound.bits < 64:
                value = at_most(value, 1 << bound.bits)
        return value


class _Frame:
    def __init__(self, tracer: Tracer, code: Code, arguments: Arguments) -> None:
        self._tracer, self._code, self._arguments = tracer, code, arguments
        self._values: _Memo = {}
        self._written: _Memo = {}  # by the argument that a callee writes

    def value(self, expression: n.Expression) -> Magnitude | None:
        return self._once(expression, lambda: self._value(expression), self._values)

    def _once(
        self, node: n.Node, compute: Callable[[], Magnitude | None], memo: _Memo
    ) -> Magnitude | None:
        if node not in memo and self._tracer.depth < MAX_DEPTH:
            memo[node] = None  # it may be computed from itself
            self._tracer.depth += 1
            memo[node] = compute()
            self._tracer.depth -= 1
        return memo.get(node)

    def _value(self, expression: n.Expression) -> Magnitude | None:
        match expression:
            case n.Literal(text=text) if digits := _FLOAT_LITERAL.match(text):
                return self._source(Kind.FRACTION, expression) if float(digits[0]) % 1 else None
            case n.Cast(type=type, operand=operand):
                return self._converted(self.value(operand), type)
            case n.Braces(items=items):
                return largest(map(self.value, items))
            case n.Assign(target=inner, operator=operator, value=value):
                return self.value(inner if operator else value)
            case n.Unary(operator="-" | "+", operand=operand):
                return self.value(operand)
            case n.Binary(operator=symbol, left=left, right=right):
                return self._binary(symbol, left, right)
            case n.Ternary():
                return self._chosen(expression)
            case n.Index(owner=owner) if self._is_shape(owner):
                dimension = self._source(Kind.DIMENSION, expression)
                return self._tracer.checked(dimension, self._code, expression)
        if slots := self._code.slots(expression):
            found = self._held(slots[0], expression)
        elif isinstance(expression, n.Call):
            found = self._result(expression)
        elif isinstance(expression, n.Unary) and expression.operator == "*":
            found = self.value(expression.operand)
        else:
            found = self.value(expression.owner) if isinstance(expression, n.Index) else None
        return self._tracer.checked(found, self._code, expression)

    def _is_shape(self, expression: n.Expression) -> bool:
        match self._code.variable(expression):
            case (n.Declare(value=n.Call() as call), _) if call.name in _SHAPES:
                return True
            case (variable, scope):
                type = scope.type(variable.type)
                is_single = type and not type.pointers and not variable.dimensions
                return bool(type and is_single and type.name == "Shape" and not type.definition)
        return isinstance(expression, n.Call) and expression.name in _SHAPES

    def _source(self, kind: Kind, node: n.Node) -> Magnitude:
        return Magnitude(kind, self._code.body.place(node))

    def _converted(self, value: Magnitude | None, target: str) -> Magnitude | None:
        """To make an integer of a computed float is meant; of an attribute, it is not."""
        type = self._code.scope.type(target) if value else None
        if not value or not type:
            return value
        if not type.integer or type.reference:
            is_pun = value.is_float and type.referent.integer  # the bits of a float, on purpose
            return None if is_pun else value
        is_choice = type.integer.bits == 1 or type.definition
        return None if is_choice or value.kind is Kind.FRACTION else value

    def _is_float(self, expression: n.Expression) -> bool:
        if isinstance(expression, n.Literal):
            return bool(_FLOAT_LITERAL.match(expression.text))
        return bool((type := self._code.type(expression)) and type.name in _FLOATS)

    def _binary(self, symbol: str, left: n.Expression, right: n.Expression) -> Magnitude | None:
        text, first, second = self._code.body.text, self.value(left), self.value(right)
        match symbol:
            case "/" if self._is_float(left) or self._is_float(right):
                return self._source(Kind.FRACTION, left)
            case "/" | ">>":
                return quotient(first, text(right))
            case "*" | "<<":
                return product([(first, text(left)), (second, text(right))])
            case "+":
                return derived(largest([first, second]))
            case "-" if self._code.constant(right) is not None or (first and first.is_float):
                return derived(first)  # any other difference is taken for a remainder
            case "&" if isinstance(right, n.Unary):  # rounds down to a power of two
                return derived(first)
            case "%" | "&":
                return None if second else at_most(derived(first), self._code.constant(right))
        return None

    def _chosen(self, choice: n.Ternary) -> Magnitude | None:
        test, arms = choice.condition, [choice.then, choice.otherwise]
        if isinstance(test, n.Binary) and test.operator in ("<", "<=", ">", ">="):
            sides = [test.left, test.right][:: 1 if "<" in test.operator else -1]
            texts = [self._code.body.text(bare(each)) for each in (*sides, *arms)]
            if texts[:2] == texts[2:]:
                return self._least(arms)
        return largest(map(self.value, arms))

    def _least(self, operands: Sequence[n.Expression]) -> Magnitude | None:
        values = [self.value(operand) for operand in operands]
        least = min(filter(None, values), key=lambda each: (each.bits, each.kind), default=None)
        for operand, value in zip(operands, values, strict=True):
            least = least if value else at_most(least, self._code.constant(operand))
        return least

    # Calls

    def _result(self, call: n.Call) -> Magnitude | None:
        code, name = self._code, call.name
        kind = _SOURCES.get(name)
        if name == "GetAttrPointer" and call.template_arguments:
            type = code.scope.type(call.template_arguments[0])
            kind = _ATTRIBUTES.get(type.name) if type else None
        if kind and isinstance(call.callee, n.Member):
            return self._source(kind, call)
        if name == "GetData" and isinstance(call.callee, n.Member):
            return self.value(call.callee.owner)
        host = self._tracer.program.host
        declared = (each.declaration for each in code.declarations(call.callee))
        callees = host.callees(code, call) or [
            each for each in declared if isinstance(each, Function) and each.body
        ]
        bodies = list(filter(None, (host.code(callee, code.unit) for callee in callees)))
        results = (self._returned(body, call) for body in bodies)
        result = largest(results) if bodies else self._by_name(call)
        if result and result.divisors:
            return replace(result, divisors=tuple(map(code.body.text, call.arguments[1:])))
        return result

    def _returned(self, callee: Code, call: n.Call) -> Magnitude | None:
        given = zip(callee.function.parameters, map(self.value, call.arguments), strict=False)
        frame = self._tracer.frame(callee, dict(given))
        returns = (node for node in callee.nodes if isinstance(node, n.Return))
        values = [frame.value(each.value) for each in returns if each.value]
        # `if (b == 0) return a;` guards a division, and is not its result.
        shares = [value for value in values if value and value.kind is Kind.SHARE]
        return frame._converted(largest(shares or values), callee.function.returns)

    def _by_name(self, call: n.Call) -> Magnitude | None:
        """The helpers of the standard library and of the SDK, which are out of sight."""
        name, arguments = call.name.lower(), call.arguments
        if not arguments or isinstance(call.callee, n.Member):
            return None
        if name in ("min", "clamp"):
            return self._least(arguments if name == "min" else arguments[::2])
        if name == "max":
            return largest(map(self.value, arguments))
        if name in ("sqrt", "sqrtf"):
            return self._source(Kind.FRACTION, call)
        if "div" in name:
            return quotient(self.value(arguments[0]), "")
        if "align" in name or name == "abs":
            return derived(self.value(arguments[0]))
        if (type := self._code.scope.type(call.name)) and type.builtin_size:
            return self._converted(self.value(arguments[0]), call.name)
        return None

    # Variables

    def stored(self, store: Store) -> Magnitude | None:
        node, slot = store.node, store.slots[0]
        if not store.value:
            return self._once(store.node, lambda: self._written_by_callee(store), self._written)
        if isinstance(node, n.Assign) and store.operator:
            value = self._binary(store.operator, node.target, store.value)
            repeats = any(isinstance(outer, n.Loop) for outer in self._code.around(node))
            if store.operator == "*" and repeats:
                value = product([(value, ""), (self.value(store.value), "")])
        else:
            value = self.value(store.value)
        return (
            self._converted(value, slot.type) if isinstance(slot, n.Declare | Variable) else value
        )

    def _written_by_callee(self, store: Store) -> Magnitude | None:
        program = self._tracer.program
        call = self._code.parents[store.node]
        if not isinstance(call, n.Call) or store.node not in call.arguments:
            return None
        index = call.arguments.index(store.node)
        return largest(
            self._tracer.stored(inner)
            for callee in program.host.callees(self._code, call)
            for inner in reaching(program.stores.get(callee.parameters[index], ()), None)
            if inner.code.function is callee
        )

    def _held(self, slot: Slot, use: n.Expression) -> Magnitude | None:
        everywhere = self._tracer.program.stores.get(slot, ())
        own = reaching([store for store in everywhere if store.code is self._code], use)
        values = [self.stored(store) for store in own]
        if not own or not overwrites(own[0], use):
            if isinstance(slot, Variable) and slot in self._arguments:
                values.append(self._arguments[slot])
            else:
                others = reaching(
                    [store for store in everywhere if store.code is not self._code], None
                )
                values += map(self._tracer.stored, others)
        return largest(values)
