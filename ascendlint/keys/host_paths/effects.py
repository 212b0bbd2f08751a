"""Host code that is not run: what it may change, set or hide."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from ascendlint.finding import Unresolved
from ascendlint.keys.host_paths.expressions import Evaluator
from ascendlint.keys.host_paths.frames import Frame, is_output
from ascendlint.keys.host_paths.guards import Guards
from ascendlint.keys.host_paths.program import (
    DRIVER,
    REQUESTS,
    SETTER,
    SETTERS,
    VETO,
    Program,
)
from ascendlint.keys.host_paths.states import KEY, UNKNOWN, State, Value
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

_ONLY_READS = re.compile(rf"[A-Z_\d]+|(?:set_|to_string|printf)\w*|m(?:in|ax)|{SETTER}")
_HARMLESS = re.compile(  # to the key, though it is out of sight
    r"\w*(?:LOG|_NULL|_REPORT_)\w*|(?:[Gg]et|Is|Ceil|Floor|Align|set_|mem)\w*|to_string|\w*printf|min|max"
)


class Effects(NamedTuple):
    changed: frozenset[str] = frozenset()  # by the code itself, not by what it calls
    matters: bool = False
    sets_at: Place | None = None  # where it may set a key
    unseen: Unresolved | None = None  # a call that may return, or change what is followed


_NO_EFFECTS = Effects()


class Skipper(Evaluator):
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
        self._effects: dict[tuple[Frame, n.Node], Effects] = {}

    def matters(self, frame: Frame, node: n.Node) -> bool:
        return self.effects(frame, node).matters

    def skip(self, frame: Frame, node: n.Node, state: State) -> State:
        return self._losing(state, self.effects(frame, node))

    def effects(self, frame: Frame, node: n.Node) -> Effects:
        if isinstance(node, (n.Name, n.Literal)):
            return _NO_EFFECTS
        if found := self._effects.get((frame, node)):
            return found
        parts = [self.effects(frame, child) for child in n.children(node)]
        if isinstance(node, (n.Assign, n.Declare)):
            variable = frame.variable(node.target if isinstance(node, n.Assign) else node) or ""
            stored = frozenset({variable, *frame.fields_stored(node)})
            parts.append(Effects(stored, not self.followed.isdisjoint(stored)))
        elif isinstance(node, n.Call):
            parts.append(self._own_effects(frame, node))
        found = _NO_EFFECTS
        for part in (each for each in parts if each != _NO_EFFECTS):
            found = Effects(
                found.changed | part.changed,
                found.matters or part.matters,
                found.sets_at or part.sets_at,
                found.unseen or part.unseen,
            )
        self._effects[frame, node] = found
        return found

    def _own_effects(self, frame: Frame, call: n.Call) -> Effects:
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
        return Effects(changed, matters, frame.code.body.place(call) if may_set else None, unseen)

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
            if variable := referent(frame, argument):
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

    def _losing(self, state: State, effects: Effects) -> State:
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
            state = self._losing(state, Effects(frozenset(self._members)))
        place = self.program.unit(function).place(function)
        may_set = function in self.program.setting
        return state.storing(KEY, Value(setter=place)) if may_set else state


def referent(frame: Frame, argument: n.Expression) -> str | None:
    if isinstance(argument, n.Unary) and argument.operator == "&":
        argument = argument.operand
    return frame.variable(argument)
