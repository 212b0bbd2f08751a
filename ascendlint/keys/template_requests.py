"""The template keys that host code asks for, by `GET_TPL_TILING_KEY` or `ASCENDC_TPL_SEL_PARAM`."""

from collections.abc import Iterator

import msgspec

from ascendlint.project.bodies import Unreadable
from ascendlint.project.macro_calls import MacroCall, macro_calls
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.integers import Integer
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.text import words

MAX_HOPS = 4

_FIRST_VALUE = {"GET_TPL_TILING_KEY": 0, "ASCENDC_TPL_SEL_PARAM": 1}
REQUEST = "|".join(_FIRST_VALUE)

Values = frozenset[int | None]  # None: some value that is not known

_CHIP_ENUMS = {"SocVersion", "NpuArch"}
_UNKNOWN: Values = frozenset({None})


class Request(msgspec.Struct, frozen=True):
    call: MacroCall
    function: Function | None
    values: tuple[Values, ...]  # what each argument may be

    @property
    def function_name(self) -> str:
        return self.function.name if self.function else ""

    @property
    def is_in_method(self) -> bool:
        return bool(self.function and self.function.class_name)


def requests_in(unit: Unit) -> Iterator[Request]:
    for call in macro_calls(unit, _FIRST_VALUE):
        file = unit.preprocessed.files[call.place.path]
        function = file.function_at(call.offset)
        texts = list(filter(None, call.arguments[_FIRST_VALUE[call.name] :]))  # a comma may trail
        if call.has_open_arms or any("..." in text for text in texts):
            continue
        reader = _Reader(unit, call, function)
        values = tuple(reader.values(parse_expression(text), MAX_HOPS) for text in texts)
        yield Request(call, function, values)


class _Reader:
    """Follows constants through ternaries, casts and the locals of one function."""

    def __init__(self, unit: Unit, call: MacroCall, function: Function | None) -> None:
        self._scope = Scope(unit, call.place.path, call.offset)
        self._locals: dict[str, list[n.Expression | None]] = {}
        self._first: dict[str, n.Expression | None] = {}
        self._for_one_chip: set[n.Node] = set()  # which the operator may not be built for
        if function:
            self._scope = Scope.of_body(unit, function)
            self._locals = {each.name: [None] for each in function.parameters}
            try:
                body = unit.body(function)
            except Unreadable:
                return
            for node in n.walk(body.block):
                if isinstance(node, n.Branch) and node.condition:
                    if _CHIP_ENUMS & words(body.text(node.condition)):
                        self._for_one_chip.update(n.walk(node.body))
                elif body.offset(node) < call.offset:
                    self._record(node)

    def _record(self, node: n.Node) -> None:
        match node:
            case n.Declare(name=name):
                self._first[name], self._locals[name] = node.value, []
            case n.Assign(target=n.Name(plain=str(name))) if name in self._locals:
                self._locals[name].append(None if node.operator else node.value)
            case n.Unary(operator="&", operand=n.Name(plain=str(name))) if name in self._locals:
                self._locals[name].append(None)
            case n.Call() if not node.name.isupper():  # it may take a reference
                for argument in node.arguments:
                    if isinstance(argument, n.Name) and argument.plain in self._locals:
                        self._locals[argument.plain].append(None)

    def values(self, expression: n.Expression | None, hops: int) -> Values:
        if not expression or not hops or expression in self._for_one_chip:
            return _UNKNOWN
        if constant := evaluate(expression, self._leaf):
            return frozenset({constant.value})
        match expression:
            case n.Name(plain=str(name)) if name in self._locals:
                later = [self.values(each, hops - 1) for each in self._locals[name]]
                # Assignments may cover every path, so the first value then counts as unknown.
                return _UNKNOWN.union(*later) if later else self.values(self._first[name], hops - 1)
            case n.Ternary(then=then, otherwise=otherwise):
                return self.values(then, hops) | self.values(otherwise, hops)
            case n.Cast(type=type, operand=operand) if "bool" not in words(type):
                return self.values(operand, hops)
        return _UNKNOWN

    def _leaf(self, expression: n.Expression) -> Integer | None:
        names = (node.plain for node in n.walk(expression) if isinstance(node, n.Name))
        return None if any(name in self._locals for name in names) else self._scope.leaf(expression)
