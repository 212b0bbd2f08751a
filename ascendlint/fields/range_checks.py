"""The comparisons by which host code keeps a value from being large."""

from collections.abc import Iterator

import msgspec

from ascendlint.fields.code import Code, Slot, bare
from ascendlint.syntax import nodes as n

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}

_HOLDS_WHEN_LARGE = (">", ">=", "!=")
_LOOKUPS = ("find", "count", "contains")


class RangeCheck(msgspec.Struct, frozen=True):
    subject: Slot  # a call such as `shape.GetDim(0)` goes by its text
    bound: n.Expression | None  # None: it is looked up among a few values
    code: Code
    region: n.Node | None = None  # where it holds; None: a larger value is rejected or replaced


def subjects(code: Code, expression: n.Expression) -> list[Slot]:
    """What is no larger than an expression."""
    match bare(expression):
        case n.Binary(operator="*" | "+", left=left, right=right):
            return subjects(code, left) + subjects(code, right)
        case n.Call(arguments=[operand]) as call if call.name in ("abs", "llabs"):
            return subjects(code, operand)
        case n.Call() as call:
            return code.slots(call)[:1] or [_spelled(code, call)]
        case other:
            return code.slots(other)[:1]


def _spelled(code: Code, call: n.Call) -> str:
    """One text is one value everywhere, unless it names a local other than the context."""
    text = "".join(code.body.text(call).split())
    locals = (code.local(node) for node in n.walk(call) if isinstance(node, n.Name))
    if all(not each or "TilingContext" in each.type for each in locals):
        return text
    return f"{text} in {code.function.path}:{code.function.start}"


def range_checks(code: Code) -> Iterator[RangeCheck]:
    for node in code.nodes:
        match node:
            case n.Binary(operator=symbol, left=left, right=right) if symbol in MIRRORED:
                yield from _compared(code, node, left, symbol, right)
                yield from _compared(code, node, right, MIRRORED[symbol], left)
            case n.Call(arguments=[*_, value]) if node.name in _LOOKUPS:
                yield from (RangeCheck(each, None, code) for each in subjects(code, value))
            case n.Switch(subject=value):
                yield from (RangeCheck(each, None, code) for each in subjects(code, value))


def _compared(
    code: Code, test: n.Node, subject: n.Expression, symbol: str, bound: n.Expression
) -> Iterator[RangeCheck]:
    if symbol in ("==", "!=") and code.variable(bare(bound)) and code.constant(bound) is None:
        return  # two variables that agree may both be large
    when_large = symbol in _HOLDS_WHEN_LARGE
    holder = code.parents[test]
    while isinstance(holder, n.Unary | n.Binary | n.Cast):
        when_large ^= isinstance(holder, n.Unary) and holder.operator == "!"
        test, holder = holder, code.parents[holder]
    # `size == 0` and `size < 1` look for an empty tensor, whichever way they are used.
    is_limit = symbol not in ("==", "!=") and code.constant(bound) not in (0, 1)
    named, regions = subjects(code, subject), list[n.Node | None]()
    if not named:
        return
    match holder:
        case n.Branch(body=body) if isinstance(chain := code.parents[holder], n.If):
            later = chain.branches[chain.branches.index(holder) + 1 :]
            large, small = ([body], later) if when_large else (later, [body])
            stops = any(_stops(code, arm, named, is_limit) for arm in large)
            regions += [None] if stops else small
        case n.Ternary(condition=condition, then=then, otherwise=otherwise) if condition is test:
            regions.append(otherwise if when_large else then)
        case n.Call() if holder.name.isupper():  # a check macro, which may fail either way
            regions += [None] if is_limit or when_large else []
        case n.Return() | n.Declare() | n.Assign() if is_limit:  # a verdict, acted on elsewhere
            regions.append(None)
    yield from (RangeCheck(each, bound, code, region) for each in named for region in regions)


def _stops(code: Code, arm: n.Node, named: list[Slot], is_limit: bool) -> bool:
    """Whether an arm fails, or else handles what is over a limit: it leaves, or clamps."""
    for node in n.walk(arm):
        if isinstance(node, n.Return):
            return is_limit or any(word in code.body.text(node) for word in ("FAIL", "false"))
        assigned = code.slots(node.target) if isinstance(node, n.Assign) else ()
        if is_limit and any(slot in named for slot in assigned):
            return True
    return False
