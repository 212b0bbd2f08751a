"""What the template arguments of a `Matmul` say about its result C."""

import msgspec

from ascendlint.project.scope import Bound, Scope, Type
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Variable
from ascendlint.syntax.lower import parse_expression

MAX_INDIRECTIONS = 12

_RESULT, _CONFIG = 2, 4  # positions among the template arguments
_ENUMS = ("TPosition", "QuePosition", "CubeFormat")

Shape = tuple[int, int]  # rows and columns


class Result(msgspec.Struct, frozen=True):
    """The `MatmulType` of C. What is not known is empty."""

    position: str = ""
    format: str = ""
    element_size: int | None = None


class StaticShapes(msgspec.Struct, frozen=True):
    single_core: Shape | None = None
    base: Shape | None = None


def result_of(matmul: Type) -> Result:
    for given in matmul.arguments[_RESULT:][:1]:
        types = given.scope.types(given.text)
        if len(types) == 1 and types[0].name == "MatmulType" and len(types[0].arguments) >= 3:
            position, format, element = types[0].arguments[:3]
            type = element.scope.type(element.text)
            size = type.builtin_size if type else None
            return Result(_enumerator(position), _enumerator(format), size)
    return Result()


def static_shapes(matmul: Type) -> StaticShapes:
    """The shapes that the configuration fixes at compile time."""
    for config in matmul.arguments[_CONFIG:][:1]:
        return _shapes(*_parsed(config), MAX_INDIRECTIONS)
    return StaticShapes()


def _shapes(expression: n.Expression, scope: Scope, depth: int) -> StaticShapes:
    expression, scope = _followed(expression, scope)
    match expression:
        case n.Braces(items=items) | n.Call(name="MatmulShapeParams", arguments=items):
            # Of the structs that make a configuration, only `MatmulShapeParams` has six numbers.
            spelled = expression.type if isinstance(expression, n.Braces) else ""
            if len(items) == 6 and (not spelled or spelled.endswith("MatmulShapeParams")):
                return StaticShapes(_shape(items[:2], scope), _shape(items[3:5], scope))
        case n.Call(name="GetBasicConfig", arguments=items):
            return StaticShapes(base=_shape(items[:2], scope))
        case n.Call(name="GetMMConfig" | "GetMatmulApiTiling", arguments=items) if depth:
            found = (_shapes(item, scope, depth - 1) for item in items)
            return next((each for each in found if each != StaticShapes()), StaticShapes())
    return StaticShapes()


def _shape(items: list[n.Expression], scope: Scope) -> Shape | None:
    numbers = [value.value for item in items if (value := scope.value(item)) and value.value > 0]
    return (numbers[0], numbers[1]) if len(numbers) == 2 else None


def _enumerator(bound: Bound) -> str:
    expression, _ = _followed(*_parsed(bound))
    names = (
        [each.name for each in expression.name.segments] if isinstance(expression, n.Name) else []
    )
    return names[-1] if len(names) > 1 and names[-2] in _ENUMS else ""


def _parsed(bound: Bound) -> tuple[n.Expression, Scope]:
    scope = bound.scope
    return parse_expression(scope.unit.expand(bound.text, scope.path, scope.offset)), scope


def _followed(expression: n.Expression, scope: Scope) -> tuple[n.Expression, Scope]:
    """The expression behind template parameters and named constants."""
    for _ in range(MAX_INDIRECTIONS):
        if not isinstance(expression, n.Name) or not (bound := _value_of(expression, scope)):
            break
        expression, scope = _parsed(bound)
    return expression, scope


def _value_of(name: n.Name, scope: Scope) -> Bound | None:
    is_bound, bound = scope.binding(name.plain or "")
    if is_bound:
        return bound
    match scope.lookup(name.name.segments):
        case [found] if isinstance(variable := found.declaration, Variable):
            is_enumerator = variable.owner and variable.owner.keyword == "enum"
            if variable.constant and variable.value and not is_enumerator:
                return Bound(variable.value, found.scope)
    return None
