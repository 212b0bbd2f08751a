"""Calls in host code: those that are run, those that are passed over, and `SetTilingKey`."""

import re
from abc import abstractmethod
from collections.abc import Set

from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.effects import Skipper, referent
from ascendlint.keys.host_paths.expressions import Results
from ascendlint.keys.host_paths.frames import FAILURE, SUCCESS, Frame, Target, is_output
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.program import (
    DRIVER,
    GETTER,
    REQUESTS,
    SETTER,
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


class Caller(Skipper):
    def __init__(
        self, program: Program, guards: Guards, followed: Set[str], steps: int, thorough: bool
    ) -> None:
        super().__init__(program, guards, followed, steps, thorough)
        self._stack: list[Function] = []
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
            name, variable = callee.code.names[parameter], referent(frame, argument)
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


def _keyed(state: State, key: Value, setter: Place) -> State:
    return state.storing(KEY, (key if key.number else UNKNOWN)._replace(setter=setter))


def _receiver_type(frame: Frame, call: n.Call) -> str:
    return frame.declared_type(call.callee.owner) if isinstance(call.callee, n.Member) else ""
