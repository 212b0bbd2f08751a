"""Calls in host code: those that are run, those that are passed over, and `SetTilingKey`."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Set
from typing import NamedTuple

from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.expressions import Evaluator, Results
from ascendlint.keys.host_paths.frames import FAILURE, SUCCESS, Frame, Target, is_output
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.program import (
    DRIVER,
    GETTER,
    REQUESTS,
    SETTER,
    SETTERS,
    STEPS,
    TEMPLATE_SETTER,
    VETO,
    Program,
)
from ascendlint.keys.host_paths.states import KEY, REQUEST, RESULT, UNKNOWN, State, Value, merged
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Class, Function
from ascendlint.syntax.integers import BOOL

MAX_DEPTH = 16

_ONLY_READS = re.compile(rf"[A-Z_\d]+|(?:set_|to_string|printf)\w*|m(?:in|ax)|{SETTER}")
_HARMLESS = re.compile(  # to the key, though it is out of sight
    r"\w*(?:LOG|_NULL|_REPORT_)\w*|(?:[Gg]et|Is|Ceil|Floor|Align|set_|mem)\w*|to_string|\w*printf|min|max"
)


class _Effects(NamedTuple):
    changed: frozenset[str] = frozenset()  # by the code itself, not by what it calls
    matters: bool = False
    sets_at: Place | None = None  # where it may set a key
    unseen: Unresolved | None = None  # a call that may return, or change what is followed


_NO_EFFECTS = _Effects()


class Caller(Evaluator):
    def __init__(
        self, program: Program, guards: Guards, followed: Set[str], steps: int, thorough: bool
    ) -> None:
        super().__init__(guards, followed, steps)
        self.program, self._thorough = program, thorough
        members = self._members = [name for name in followed if "@" not in name]
        self._mattering = program.setting | program.leading_to(
            {*members, *(f"set_{name}" for name in members)}
        )
        self._mattering.update(program.named(VETO))
        self._stack: list[Function] = []
        self._effects: dict[tuple[Frame, n.Node], _Effects] = {}
        self._frames: dict[object, Frame] = {}
        self.visited: set[Function] = set()
        self.limit = ""  # why some call was not followed

    def steers(self, decides: bool) -> bool:
        return self._thorough and decides

    def enter_checks(self) -> None:
        """Also run the functions that do nothing to the key, but may turn input down."""
        self._mattering |= self.program.checks

    @abstractmethod
    def run_body(self, frame: Frame, states: list[State]) -> list[State]:
        """The states in which the function ends, each with its `RESULT`."""

    def call(self, frame: Frame, call: n.Call, state: State, need: bool) -> Results:
        targets, place = frame.targets(call), frame.code.body.place(call)
        if call.name in REQUESTS:
            for after in self._requesting(frame, call, state):
                is_set = call.name == TEMPLATE_SETTER
                yield UNKNOWN, after.storing(KEY, Value(setter=place)) if is_set else after
        elif call.name == SETTER and len(call.arguments) == 1 and not targets:
            for key, after in self.value(frame, call.arguments[0], state, True):
                yield Value(SUCCESS), _keyed(after, key, place)
        elif call.name == GETTER and "Context" in _receiver_type(frame, call):
            yield state.values.get(KEY, UNKNOWN)._replace(setter=None), state
        elif len(call.arguments) == 1 and frame.variable(call):  # a macro struct's `set_x`
            yield from self.assign(frame, call, call.arguments[0], state)
        elif targets and (self.matters(frame, call) or (need and not targets[1:])):
            if targets[1:]:
                reason = f"`{call.name}` may be any of {len(targets)} functions"
                state = state.guessing(Unresolved(place, reason, hides_code=True))
            for target in targets:
                yield from self._pass_and_enter(frame, call, target, state, need)
        elif call.name == DRIVER and not targets and self.has_steps(inside := frame.receiver(call)):
            yield from self.drive(inside, state)
        else:
            states = [state]
            for argument in (each for each in call.arguments if self.matters(frame, each)):
                states = [a for s in states for _, a in self.value(frame, argument, s, False)]
            own = self._own_effects(frame, call)
            yield from ((UNKNOWN, self._losing(each, own)) for each in states)

    def _requesting(self, frame: Frame, call: n.Call, state: State) -> list[State]:
        """Each argument of a request for a template key is kept as a variable of its own."""
        place = frame.code.body.place(call)
        states = [state.storing(f"{REQUEST} {place}", Value(setter=place))]
        arguments = call.arguments[call.name == TEMPLATE_SETTER :] if self._thorough else []
        for index, argument in enumerate(arguments):
            states = merged(
                after.storing(f"{REQUEST} {place} {index}", Value(value.number))
                for each in states
                for value, after in self.value(frame, argument, each, True)
            )
        return states

    def _pass_and_enter(
        self, frame: Frame, call: n.Call, target: Target, state: State, need: bool
    ) -> Results:
        callee = self.frame(target, need)
        if not callee:
            yield UNKNOWN, self._unread(target.function, self.skip(frame, call, state))
            return
        callee.caller = (frame, call) if self._thorough else None
        is_method = isinstance(call.callee, n.Member)
        callee.this = (frame.holder_of(call) if is_method else None) or frame.this
        states = [state.changing(callee.code.variables)]
        for parameter, argument in zip(target.function.parameters, call.arguments, strict=False):
            name, variable = callee.code.names[parameter], _referent(frame, argument)
            if variable and re.search("[&*]", parameter.type):
                callee.holders[parameter] = frame.object(argument)
            is_same = is_output(parameter) or parameter not in callee.code.assigned
            if variable and is_same and not frame.code.constant(argument):
                callee.aliases[parameter] = variable
                if not is_output(parameter):
                    callee.quantities[parameter] = frame.quantity(argument)
                continue
            wanted = name in self.followed
            if wanted or frame.code.constant(argument) or self.matters(frame, argument):
                states = [
                    after.storing(name, value)
                    for each in states
                    for value, after in self.value(frame, argument, each, wanted)
                ]
        for parameter in target.function.parameters[len(call.arguments) :]:
            default = Value(callee.code.scope.constant(parameter.value or ""))
            states = [each.storing(callee.code.names[parameter], default) for each in states]
        yield from self.enter(callee, states)

    def frame(self, target: Target, need: bool) -> Frame | None:
        function = target.function
        self.visited.add(function)
        if function in self._stack:
            return None
        if len(self._stack) >= MAX_DEPTH:
            self.limit = f"its calls nest deeper than the limit of {MAX_DEPTH} levels"
            return None
        if frame := Frame.of(self.program, target):
            frame.gives_key = need
        return frame

    def enter(self, frame: Frame, states: list[State]) -> Results:
        alike = (
            frame.code,
            frame.inside,
            frame.gives_key,
            frame.caller,
            frame.this,
            *frame.holders.values(),
            *frame.aliases.items(),
            *frame.quantities.items(),
        )
        frame = self._frames.setdefault(alike, frame)  # for what is cached by frame
        self._stack.append(frame.code.function)
        ends = self.run_body(frame, states)
        self._stack.pop()
        for end in merged(each.without(frame.code.variables) for each in ends):
            result, after = end.values[RESULT], end.without({RESULT})
            # Most callers give up after a failure, in ways that are not all understood here.
            yield result, after.doubted() if result.number == FAILURE else after

    def start(self, target: Target, state: State, need: bool = False) -> Results:
        """A call with unknown arguments."""
        if frame := self.frame(target, need):
            frame.is_root = True
            return self.enter(frame, [state])
        return iter([(UNKNOWN, self._unread(target.function, state))])

    def has_steps(self, inside: Class | None) -> bool:
        return bool(inside and self.program.methods(inside, GETTER))

    def drive(self, inside: Class | None, state: State) -> Results:
        """What the vendor's base class does, for when its header is out of sight."""
        states = [state]
        for name in STEPS:
            for step in self.program.methods(inside, name)[:1] if inside else ():
                if step in self._mattering:
                    ends = [
                        end for each in states for end in self.start(Target(step, inside), each)
                    ]
                    refusal = BOOL(0) if name == VETO else FAILURE
                    states = merged(after for result, after in ends if result.number != refusal)
        for getter in self.program.methods(inside, GETTER)[:1] if inside else ():
            place = self.program.unit(getter).place(getter)
            for each in states:
                for key, after in self.start(Target(getter, inside), each, need=True):
                    yield Value(SUCCESS), _keyed(after, key, place)

    # Code that is not run

    def matters(self, frame: Frame, node: n.Node) -> bool:
        return self.effects(frame, node).matters

    def skip(self, frame: Frame, node: n.Node, state: State) -> State:
        return self._losing(state, self.effects(frame, node))

    def effects(self, frame: Frame, node: n.Node) -> _Effects:
        if isinstance(node, (n.Name, n.Literal)):
            return _NO_EFFECTS
        if found := self._effects.get((frame, node)):
            return found
        parts = [self.effects(frame, child) for child in n.children(node)]
        if isinstance(node, (n.Assign, n.Declare)):
            variable = frame.variable(node.target if isinstance(node, n.Assign) else node) or ""
            stored = frozenset({variable, *frame.fields_stored(node)})
            parts.append(_Effects(stored, not self.followed.isdisjoint(stored)))
        elif isinstance(node, n.Call):
            parts.append(self._own_effects(frame, node))
        found = _NO_EFFECTS
        for part in (each for each in parts if each != _NO_EFFECTS):
            found = _Effects(
                found.changed | part.changed,
                found.matters or part.matters,
                found.sets_at or part.sets_at,
                found.unseen or part.unseen,
            )
        self._effects[frame, node] = found
        return found

    def _own_effects(self, frame: Frame, call: n.Call) -> _Effects:
        """Without those of its arguments."""
        changed, may_set = frozenset(self._changed_by(frame, call)), self._may_set(frame, call)
        matters = (
            may_set
            or call.name in REQUESTS
            or not self.followed.isdisjoint(changed)
            or not self._mattering.isdisjoint(self.program.named(call.name))
        )
        unseen = None
        if self._thorough and self._hides_code(frame, call):
            unseen = Unresolved(frame.code.body.place(call), f"`{call.name}` is not followed")
        return _Effects(changed, matters, frame.code.body.place(call) if may_set else None, unseen)

    def _hides_code(self, frame: Frame, call: n.Call) -> bool:
        """If it is not run. A macro may return, and a function may change a member."""
        if callees := self.program.named(call.name):
            callees = [f for f in callees if f.class_name or not isinstance(call.callee, n.Member)]
            return not self._mattering.isdisjoint(callees) and not frame.targets(call)
        if call.name in (*SETTERS, *REQUESTS, DRIVER) or _HARMLESS.fullmatch(call.name):
            return False
        if call.name.isupper() or call.callee in frame.code.locals:
            return True
        types = map(frame.declared_type, call.arguments)
        given = (self.program.class_in(type, frame.code.function) for type in types)
        is_qualified = isinstance(call.callee, n.Name) and not call.callee.plain
        takes_this = any(
            isinstance(each, n.Name) and each.plain == "this" for each in call.arguments
        )
        receiver = frame.receiver(call) if takes_this or not is_qualified else None
        has_object = any(each and each.keyword != "enum" for each in [receiver, *given])
        return has_object and bool(self._members)

    def _changed_by(self, frame: Frame, call: n.Call) -> Iterator[str]:
        if call.arguments and (field := frame.variable(call)):
            yield field
            return
        match frame.code.locals.get(call.callee):
            case n.Declare(value=n.Lambda() as function):
                yield from self.effects(frame, function).changed
        callees = self.program.named(call.name)
        for index, argument in enumerate(call.arguments):
            if variable := _referent(frame, argument):
                parameters = [each for f in callees for each in f.parameters[index : index + 1]]
                is_unseen = not parameters and not _ONLY_READS.fullmatch(call.name)
                may_change = variable in self.followed or isinstance(argument, n.Unary)
                if any(map(is_output, parameters)) or (is_unseen and may_change):
                    yield variable

    def _may_set(self, frame: Frame, call: n.Call) -> bool:
        if call.name in (*SETTERS, DRIVER):
            return True
        callees = [each.function for each in frame.targets(call)] or self.program.named(call.name)
        if callees:
            return any(f in self.program.setting or f in self.program.delegating for f in callees)
        if call.name.isupper() or call.name.startswith(("Get", "set_", "get_", "SetTiling")):
            return False
        given = (frame.declared_type(argument) for argument in call.arguments)
        takes_context = any("TilingContext" in type for type in given)
        return takes_context or ("Tiling" in call.name and isinstance(call.callee, n.Member))

    def _losing(self, state: State, effects: _Effects) -> State:
        changed, _, sets_at, unseen = effects
        state = state.changing(changed) if changed else state
        for variable in sorted(changed & self.followed):
            state = state.storing(variable, UNKNOWN)
        if sets_at and KEY not in state.values:
            state = state.storing(KEY, Value(origins=(sets_at,)))
        elif sets_at and state.values[KEY].number:
            state = state.guessing(Unresolved(sets_at, "this call may set another key"))
        return state.guessing(unseen)

    def _unread(self, function: Function, state: State) -> State:
        if function in self._mattering:
            state = self._losing(state, _Effects(frozenset(self._members)))
        place = self.program.unit(function).place(function)
        may_set = function in self.program.setting
        return state.storing(KEY, Value(setter=place)) if may_set else state


def _keyed(state: State, key: Value, setter: Place) -> State:
    return state.storing(KEY, (key if key.number else UNKNOWN)._replace(setter=setter))


def _receiver_type(frame: Frame, call: n.Call) -> str:
    return frame.declared_type(call.callee.owner) if isinstance(call.callee, n.Member) else ""


def _referent(frame: Frame, argument: n.Expression) -> str | None:
    if isinstance(argument, n.Unary) and argument.operator == "&":
        argument = argument.operand
    return frame.variable(argument)
