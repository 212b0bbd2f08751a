"""The value of a host expression for one sample, with variables read back to their sources."""

from __future__ import annotations

from ascendlint.keys.host_paths.frames import Frame
from ascendlint.keys.host_paths.samples import (
    ChipName,
    Datum,
    Handle,
    NotUnderstoodError,
    Sample,
    library_call,
    sdk_constant,
    text_of,
)
from ascendlint.keys.host_paths.stores import FILLERS, Stores
from ascendlint.keys.host_paths.tables import Cell, looked_up, row_keys
from ascendlint.syntax import integers
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import BOOL, LONG, ULONG, Integer, integer_type

MAX_STEPS = 2_000  # for one sample
MAX_DEPTH = 60

_MEMORIES = {"UB": "UB", "L1": "L1", "L0_A": "L0A", "L0_B": "L0B", "L0_C": "L0C"}
_END = LONG(-1)  # of any container

Operand = n.Expression | Integer


class Reader:
    """Raises `NotUnderstoodError`, and `NeedsInputError` for a sample that is only a build."""

    def __init__(self, stores: Stores, sample: Sample) -> None:
        self._stores, self._sample = stores, sample
        self._steps = self._depth = 0
        self.compared: list[int | str] = []  # what a search may try next

    def holds(self, frame: Frame, left: Operand, symbol: str, right: Operand) -> bool:
        return bool(self._binary(frame, left, symbol, right).value)

    def _number(self, frame: Frame, node: Operand) -> Integer:
        return self._as_number(self.value(frame, node))

    def _as_number(self, datum: Datum) -> Integer:
        if isinstance(datum, Handle):
            return BOOL(self._sample.is_there(datum))
        if isinstance(datum, ChipName):
            raise NotUnderstoodError("a chip is taken as a number")
        return BOOL(1) if isinstance(datum, str) else datum

    def value(self, frame: Frame, node: Operand) -> Datum:
        if isinstance(node, Integer):
            return node
        self._steps, self._depth = self._steps + 1, self._depth + 1
        try:
            if self._steps > MAX_STEPS or self._depth > MAX_DEPTH:
                raise NotUnderstoodError("it is computed in too many steps")
            found = frame.code.constant(node) or self._computed(frame, node)
        finally:
            self._depth -= 1
        if found is None:
            text = node.name if isinstance(node, n.Call) else frame.code.body.text(node)[:40]
            what = "result" if isinstance(node, n.Call) else "value"
            raise NotUnderstoodError(f"the {what} of `{text}` is not known")
        return found

    def _computed(self, frame: Frame, node: n.Expression) -> Datum | None:
        match node:
            case n.Literal(text=text):
                return text_of(text) if text.startswith('"') else None
            case n.Binary(operator="&&" | "||"):
                first = bool(self._number(frame, node.left).value)
                is_decided = first == (node.operator == "||")
                return BOOL(first if is_decided else self._number(frame, node.right).value)
            case n.Binary():
                return self._binary(frame, node.left, node.operator, node.right)
            case n.Unary(operator="*" | "&"):
                datum = self.value(frame, node.operand)
                if node.operator == "*" and isinstance(datum, Handle):
                    return self._sample.pointed_at(datum)
                return datum
            case n.Unary():
                return integers.unary(node.operator, self._number(frame, node.operand))
            case n.Ternary():
                holds = self._number(frame, node.condition).value
                return self.value(frame, node.then if holds else node.otherwise)
            case n.Cast(type=type, operand=operand) | n.Braces(type=type, items=[operand]):
                return self._converted(frame, self.value(frame, operand), type)
            case n.Name() | n.Member() | n.Call() | n.Index() if cells := looked_up(frame, node):
                return next((_datum(each) for each in cells if self._picks(frame, each)), None)
            case n.Index(owner=owner, index=index):
                return self._method(self.value(frame, owner), "GetDim", [self.value(frame, index)])
            case _ if frame.variable(node):
                return self._variable(frame, node)
            case n.Call():
                return self._call(frame, node)
        return None

    def _converted(self, frame: Frame, datum: Datum, type: str) -> Datum | None:
        if integer_type(type.removeprefix("const ")) is BOOL:
            return BOOL(self._as_number(datum).value)
        return frame.code.converted(datum, type) if isinstance(datum, Integer) else datum

    def _binary(self, frame: Frame, left: Operand, symbol: str, right: Operand) -> Integer:
        one, other = self._beside(frame, left, right), self._beside(frame, right, left)
        self.compared += (
            each if isinstance(each, str) else each.value
            for each in (one, other)
            if isinstance(each, str | Integer)
        )
        if isinstance(one, str | ChipName) and type(one) is type(other) and symbol in ("==", "!="):
            return BOOL((one == other) == (symbol == "=="))
        if found := integers.binary(symbol, self._as_number(one), self._as_number(other)):
            return found
        raise NotUnderstoodError(f"the result of `{symbol}` is not defined")

    def _beside(self, frame: Frame, node: Operand, other: Operand) -> Datum:
        """What is compared with one of the SDK's chips is the chip that the host is on."""
        try:
            return self.value(frame, node)
        except NotUnderstoodError:
            if not isinstance(other, n.Name) or len(other.name.segments) < 2:
                raise
            enum = other.name.segments[-2].name
            if enum not in ("SocVersion", "NpuArch"):
                raise
            return self._sample.architecture() if enum == "NpuArch" else self._sample.soc_version()

    def _variable(self, frame: Frame, node: n.Expression) -> Datum | None:
        local, type = frame.code.locals.get(node), frame.declared_type(node)
        name = frame.variable(node) or ""
        if "TilingContext" in type:
            return Handle("Context")
        if not local and (constant := sdk_constant(name)):
            return constant
        if local and self._stores.is_product_of_dimensions(frame, local):
            return self._converted(frame, self._sample.number("size", name), type)
        if frame.is_root and local in frame.code.function.parameters:
            is_free = local and integer_type(type) and not self._stores.is_assigned(frame, local)
            kind = "flag" if type == "bool" else "number"
            return (
                self._converted(frame, self._sample.number(kind, name), type) if is_free else None
            )
        if not local and (text := frame.program.constant_text(name)):
            return text_of(text) if text.startswith('"') else sdk_constant(text.rpartition(":")[2])
        is_own = isinstance(node, n.Name) and not local  # a global, or a member of `this`
        first = frame.program.initial(name, frame.inside) if is_own else None
        if first and self._stores.is_never_stored(name):
            return first[0]
        values = {self.value(*source) for source in self._stores.sources(frame, node)}
        return self._converted(frame, values.pop(), type) if len(values) == 1 else None

    def _call(self, frame: Frame, call: n.Call) -> Datum | None:
        if call.name in FILLERS:
            return self._filled(frame, call)
        if call.name in ("end", "cend"):
            return _END
        if searched := row_keys(frame, call):
            keys, wanted = searched
            is_there = self.value(frame, wanted) in list(map(_datum, keys))
            return ULONG(is_there) if call.name != "find" else LONG(0) if is_there else _END
        if callee := self._stores.callee(frame, call):
            found = self._returned(callee, callee.code.body.block)
            return found and self._converted(callee, found, callee.code.function.returns)
        if frame.targets(call):
            return None
        if call.arguments or isinstance(call.callee, n.Member):
            type = "".join(call.template_arguments).removeprefix("const ")
            found = self._sample.context_call(
                call.name, type, lambda: self._number(frame, (call.arguments or [call])[0])
            )
            if found is not None:
                return found
        try:
            arguments = [self.value(frame, each) for each in call.arguments]
        except NotUnderstoodError:
            return None
        self.compared += (each for each in arguments if isinstance(each, str))
        if isinstance(call.callee, n.Member):
            return self._method(self.value(frame, call.callee.owner), call.name, arguments)
        return library_call(call.name, arguments)

    def _method(self, owner: Datum, name: str, arguments: list[Datum]) -> Datum | None:
        if isinstance(owner, Handle):
            return self._sample.method(owner, name, arguments)
        return library_call(name, [owner, *arguments])

    def _filled(self, frame: Frame, call: n.Call) -> Datum | None:
        match call.name, call.arguments:
            case "GetDataTypeLength", [type, _]:
                return library_call("GetSizeByDataType", [self.value(frame, type)])
            case "GetCoreMemSize", [n.Name(name=memory), _] if memory.last.name in _MEMORIES:
                return ULONG(self._sample.chip().capacity(_MEMORIES[memory.last.name]))
            case _, [_, key, _] if self.value(frame, key) == "Short_SoC_version":
                return self._sample.short_name()
        return None

    def _picks(self, frame: Frame, cell: Cell) -> bool:
        return all(self.holds(frame, index, "==", key) for index, key in cell.picks)

    def _returned(self, frame: Frame, node: n.Node) -> Datum | None:
        """None if the statement does not return. Its stores are found when they are read."""
        match node:
            case n.Return(value=n.Expression() as value):
                return self.value(frame, value)
            case n.Block():
                results = (self._returned(frame, each) for each in node.statements)
                return next((each for each in results if each is not None), None)
            case _ if not any(
                isinstance(each, n.Return | n.Break | n.Goto) for each in n.walk(node)
            ):
                return None
            case n.If():
                for branch in node.branches:
                    if not branch.condition or self._number(frame, branch.condition).value:
                        return self._returned(frame, branch.body)
                return None
            case n.Switch(subject=subject, cases=cases):
                labels = (c for c in cases if c.value and self.holds(frame, subject, "==", c.value))
                entry = next(labels, None) or next((c for c in cases if not c.value), None)
                bodies: list[n.Statement] = (
                    [c.body for c in cases[cases.index(entry) :]] if entry else []
                )
                return self._returned(frame, n.Block(node.start, node.end, bodies))
        raise NotUnderstoodError(f"the result of `{frame.code.function.name}` is not known")


def _datum(cell: Cell) -> Datum:
    match cell.item:
        case _ if cell.number:
            return cell.number
        case n.Literal(text=text) if text.startswith('"'):
            return text_of(text)
        case n.Name(name=name) if constant := sdk_constant(name.last.name):
            return constant
    raise NotUnderstoodError("a cell of its table is not known")
