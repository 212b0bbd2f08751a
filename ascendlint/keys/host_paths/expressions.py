"""The values of host expressions on a path. A test of something unknown splits the path."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Set

from ascendlint.errors import Unanalysable
from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.frames import Frame
from ascendlint.keys.host_paths.guards import Guard, Guards
from ascendlint.keys.host_paths.states import ANY, UNKNOWN, Constant, Range, State, Value
from ascendlint.keys.host_paths.tables import Cell, looked_up
from ascendlint.syntax import integers
from ascendlint.syntax import nodes as n
from ascendlint.syntax.integers import BOOL, COMPARISONS, LONG, ULONG
from ascendlint.syntax.text import words

MAX_STEPS = 60_000  # for all the rounds from one tiling function

_NEGATED = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_EQUAL = ("==", "!=")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_UNSIGNED = re.compile(r"(?:const )?(?:std::)?(?:uint\d+_t|size_t|unsigned[\w ]*)")
_TESTS = {*COMPARISONS, "&&", "||", "!"}
_ZERO = n.Literal(0, 1, "0")
_ABOUT_CHIPS = re.compile(
    r"(?i)\bsoc_?\b|soc_?(?:ver|name|\d)|is_?soc|npu_?arch|chip|regbase|ascend_?\d|kirin"
)

Results = Iterator[tuple[Value, State]]
Verdicts = Iterator[tuple[bool, State]]


class Evaluator(ABC):
    """`need` says that a number is wanted, so that the variables it comes from must be followed."""

    def __init__(self, guards: Guards, followed: Set[str], steps: int) -> None:
        self.guards, self.followed = guards, followed
        self.wanted: set[str] = set()  # to be followed in the next run
        self.written: set[str] = set()
        self.steps_left = steps

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise Unanalysable(f"its paths take more steps than the limit of {MAX_STEPS:,}")

    @abstractmethod
    def call(self, frame: Frame, call: n.Call, state: State, need: bool) -> Results: ...

    @abstractmethod
    def matters(self, frame: Frame, node: n.Node) -> bool:
        """Whether it may set the key or a variable that is followed."""

    @abstractmethod
    def skip(self, frame: Frame, node: n.Node, state: State) -> State: ...

    def value(self, frame: Frame, node: n.Expression, state: State, need: bool) -> Results:
        self.spend(1)
        code = frame.code
        if number := code.constant(node):
            yield Value(number, (code.body.place(node),) if need else ()), state
            return
        match node:
            case n.Binary() | n.Unary() if node.operator in _TESTS:
                for holds, after in self.test(frame, node, state, False):
                    origins = (code.body.place(node),) if holds and need else ()
                    yield Value(BOOL(holds), origins), after
            case n.Binary(operator=symbol):
                for left, between in self.value(frame, node.left, state, need):
                    wanted = need and left.number is not None
                    for right, after in self.value(frame, node.right, between, wanted):
                        yield _combined(symbol, left, right), after
            case n.Ternary():
                for holds, after in self.test(frame, node.condition, state, self.steers(need)):
                    yield from self.value(
                        frame, node.then if holds else node.otherwise, after, need
                    )
            case n.Cast(type=type, operand=operand) | n.Braces(type=type, items=[operand]):
                for value, after in self.value(frame, operand, state, need):
                    yield value._replace(number=code.converted(value.number, type)), after
            case n.Assign() if frame.fields_stored(node):
                yield UNKNOWN, self.initialised(frame, node, state)
            case n.Assign():
                yield from self.assign(frame, node.target, node.value, state, node.operator)
            case _ if need and (cells := looked_up(frame, node)):
                for cell in cells:
                    value = Value(cell.number, (cell.place,))
                    yield from ((value, after) for after in self._picking(frame, cell, state))
            case _ if (variable := frame.variable(node)) and not self.matters(frame, node):
                yield from self._read(frame, node, variable, state, need)
            case n.Call():
                for value, after in self.call(frame, node, state, need):
                    if need and not value.number:
                        yield from self._by_build(frame, node, after) or [(value, after)]
                    else:
                        yield value, after
            case _:
                yield UNKNOWN, self.skip(frame, node, state)

    def _picking(self, frame: Frame, cell: Cell, state: State) -> list[State]:
        states = [state]
        for index, key in cell.picks:
            if isinstance(index, n.Unknown | n.Braces) or isinstance(key, n.Braces):
                reason = "which rows of this table can be picked is not known"
                return [state.guessing(Unresolved(cell.place, reason, hides_code=True))]
            tests = (self.compare(frame, index, "==", key, s, self.steers(True)) for s in states)
            states = [after for verdicts in tests for holds, after in verdicts if holds]
        return states

    def _by_build(
        self, frame: Frame, node: n.Expression, state: State
    ) -> list[tuple[Value, State]]:
        """A type, a type's size or the like: its value in each build. Empty if that is not all."""
        numbers = self.guards.numbers(frame, node)
        if state.trail.builds & ~sum(numbers.values()):
            return []
        origins = (frame.code.body.place(node),)
        narrowed = ((number, state.within(builds)) for number, builds in numbers.items())
        return [(Value(number, origins), after) for number, after in narrowed if after]

    @abstractmethod
    def steers(self, decides: bool) -> bool:
        """Whether to follow what a test reads, given whether it decides anything."""

    def _read(
        self, frame: Frame, node: n.Expression, variable: str, state: State, need: bool
    ) -> Results:
        value = state.values.get(variable)
        is_ready = value and value.number and not value.is_sum  # a sum needs its terms' origins
        if need and variable not in self.followed and not is_ready:
            self.wanted.add(variable)
            need = False
        if value is None and variable in self.written:
            value = self._initial(frame, node, variable)
        holder = frame.holder_of(node) if value and value.holder else None
        if value and value.holder and holder and holder.name != value.holder.name:
            reason = f"`{variable}` is known by name only, and may be another object's"
            value = UNKNOWN if holder.is_apart_from(value.holder) else value
            state = state.guessing(Unresolved(frame.code.body.place(node), reason))
        if (value and value.number) or not need:
            yield (value or UNKNOWN)._replace(holder=None), state
            return
        if found := self._by_build(frame, node, state):
            yield from found
            return
        quantity = frame.quantity(node)
        is_flag = frame.declared_type(node).strip("& ") == "bool"
        choices = state.facts.get(quantity, ANY).choices() or ({0, 1} if is_flag else ())
        numbers = sorted(each for each in choices if isinstance(each, int))
        if not numbers or len(numbers) < len(choices):
            yield UNKNOWN, state
            return
        for number in numbers:
            if after := state.assuming(quantity, "==", number):
                place = frame.code.body.place(node)
                after = after.passing(Guard(frame, node, "==", LONG(number), place))
                yield Value(LONG(number), (place,) * bool(number)), after

    def _initial(self, frame: Frame, node: n.Expression, variable: str) -> Value:
        """Of a member that other paths assign, and this one has not."""
        if isinstance(node, n.Call):  # a macro struct starts as zeros
            return Value(ULONG(0), is_initial=True)
        if found := frame.program.initial(variable, frame.inside):
            number, field = found
            return Value(number, (frame.program.unit(field).place(field),), is_initial=True)
        return UNKNOWN

    def initialised(self, frame: Frame, node: n.Node, state: State) -> State:
        """After braces gave a struct its fields."""
        state = self.skip(frame, node, state)
        for name, item in frame.fields_stored(node).items():
            if item and name in self.followed and name not in frame.code.confused:
                place, is_initial = frame.code.body.place(item), isinstance(node, n.Declare)
                value = Value(frame.code.constant(item), (place,), is_initial=is_initial)
                state = state.storing(name, value)
        return state

    def assign(
        self, frame: Frame, target: n.Node, source: n.Expression, state: State, symbol: str = ""
    ) -> Results:
        variable = frame.variable(target) or ""
        need = variable in self.followed
        if not variable:  # such as `std::tie(key, blocks)`
            state = self.skip(frame, target, state)
        if not need and not self.matters(frame, source):
            yield UNKNOWN, self.skip(frame, source, state).changing({variable})
            return
        type = target.type if isinstance(target, n.Declare) else ""
        if isinstance(target, n.Expression):
            type = "" if isinstance(target, n.Call) else frame.declared_type(target)
            source = (
                n.Binary(target.start, source.end, symbol, target, source) if symbol else source
            )
        for value, after in self.value(frame, source, state, need):
            value = value._replace(number=frame.code.converted(value.number, type))
            if isinstance(target, n.Declare) and frame.code.constant(source):
                value = value._replace(is_initial=True)
            value = value if value.number and variable not in frame.code.confused else UNKNOWN
            after = after.changing({variable})
            # A local that takes the status of a call is kept too: it tells failed paths apart.
            held = value._replace(holder=frame.holder_of(target)) if value.number else value
            yield value, after.storing(variable, held) if need or "@" in variable else after
        if need:
            self.written.add(variable)

    def test(self, frame: Frame, node: n.Expression, state: State, need: bool) -> Verdicts:
        match node:
            case n.Unary(operator="!"):
                for holds, after in self.test(frame, node.operand, state, need):
                    yield not holds, after
            case n.Binary(operator="&&" | "||"):
                for holds, after in self.test(frame, node.left, state, need):
                    if holds == (node.operator == "||"):
                        yield holds, after
                    else:
                        yield from self.test(frame, node.right, after, need)
            case n.Binary() if node.operator in COMPARISONS:
                yield from self.compare(frame, node.left, node.operator, node.right, state, need)
            case _:
                yield from self.compare(frame, node, "!=", _ZERO, state, need)

    def compare(
        self,
        frame: Frame,
        left: n.Expression,
        symbol: str,
        right: n.Expression,
        state: State,
        need: bool,
    ) -> Verdicts:
        if _constant(frame, left) is not None:
            left, symbol, right = right, _MIRRORED.get(symbol, symbol), left
        is_choice = symbol in _EQUAL or frame.code.locals.get(left) in frame.code.choices
        is_followed = need and is_choice and isinstance(_constant(frame, right), int)
        for first, between in self.value(frame, left, state, is_followed):
            for second, after in self.value(frame, right, between, False):
                if first.number and second.number:
                    yield integers.binary(symbol, first.number, second.number) == BOOL(1), after
                    continue
                place = frame.code.body.place(left)
                guard = Guard(frame, first.number or left, symbol, second.number or right, place)
                holding, failing = self.guards.split(guard)
                for holds, builds in ((True, holding), (False, failing)):
                    if decided := after.within(builds):
                        yield holds, decided
                if rest := after.within(~(holding | failing)):
                    yield from _either_way(guard, left, right, rest, decides=need)


def _either_way(
    guard: Guard, left: n.Expression, right: n.Expression, state: State, decides: bool
) -> Verdicts:
    frame, symbol = guard.frame, guard.symbol
    quantity, bound = frame.quantity(left), _constant(frame, right)
    if decides and (what := _hidden(frame, left, right)):
        reason = f"a test of {what} is not understood"
        state = state.guessing(Unresolved(guard.place, reason, hides_code=True))
    value = bound
    if value is None or (isinstance(value, str) and symbol not in _EQUAL):
        quantity, value = f"{quantity} - {frame.quantity(right)}", 0
    for holds in (True, False):
        outcome = symbol if holds else _NEGATED[symbol]
        known = state.assuming(quantity, outcome, value)
        if known and (bound is None or _is_possible(frame, left, known.facts[quantity])):
            known = known.passing(guard._replace(symbol=outcome))
            yield holds, known.doubted() if _is_end(right) and outcome == "==" else known


def _hidden(frame: Frame, *sides: n.Expression) -> str | None:
    """What a test reads, if that often leaves it only one way to go."""
    if any(_ABOUT_CHIPS.search(frame.quantity(side)) for side in sides):
        return "what seems to be the chip"
    code = frame.code
    for side in sides:
        match code.locals.get(side.callee) if isinstance(side, n.Call) else None:
            case n.Declare(value=n.Lambda() as function):
                text = code.body.text(function)
                if "DT_" in text or _ABOUT_CHIPS.search(text):
                    return "a type or a chip in a lambda"
        if any(code.scope.binding(word)[0] for word in words(code.body.text(side))):
            return "a template argument"
    return None


def _constant(frame: Frame, node: n.Expression) -> Constant | None:
    """The SDK's constants are out of sight. Those with different names are taken to differ."""
    if number := frame.code.constant(node):
        return number.value
    if not isinstance(node, n.Name) or node in frame.code.locals:
        return None
    name = node.name.last.name
    return name if name.isupper() and not frame.program.fields(name, None) else None


def _is_possible(frame: Frame, node: n.Expression, left: Range) -> bool:
    """Whether a quantity's own limits leave it a value. A remainder is taken to be of a size."""
    if isinstance(node, n.Binary) and node.operator == "%":
        divisor = frame.code.constant(node.right)
        return left.meets(0, divisor.value - 1 if divisor else None)
    is_unsigned = node in frame.code.locals and _UNSIGNED.fullmatch(frame.declared_type(node))
    return not is_unsigned or left.meets(0, None)


def _is_end(node: n.Expression) -> bool:
    """A table usually has a row for every valid input, so a failed `find` is in doubt."""
    return isinstance(node, n.Call) and node.name in ("end", "cend")


def _combined(symbol: str, left: Value, right: Value) -> Value:
    if not left.number or not right.number:
        return UNKNOWN
    terms = (each for each in (left, right) if each.number and each.number.value)  # 0 adds nothing
    origins = tuple(dict.fromkeys(origin for term in terms for origin in term.origins))
    return Value(integers.binary(symbol, left.number, right.number), origins, is_sum=True)
