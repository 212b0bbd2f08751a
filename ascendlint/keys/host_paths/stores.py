"""Where a variable gets its value, for one that keeps it: a copy of a type, a shape or a chip."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ascendlint.keys.host_paths.frames import Code, Frame, Local, Target, is_output
from ascendlint.keys.host_paths.program import Program
from ascendlint.syntax import nodes as n

# The SDK's calls that give their result in their last argument.
FILLERS = ("GetPlatformRes", "GetPlatformResWithLock", "GetCoreMemSize", "GetDataTypeLength")


class Source(NamedTuple):
    frame: Frame
    node: n.Expression  # the value, or one of the `FILLERS`


class _Store(NamedTuple):
    node: n.Declare | n.Assign | n.Call
    guard: n.Node | None  # the innermost branch, case, loop or lambda around it
    position: int = 0  # of a call's argument


class Stores:
    def __init__(self, program: Program, is_deep: bool) -> None:
        """`is_deep` also reads other functions than the one that is asked about."""
        self._program, self.is_deep = program, is_deep
        self._stores: dict[Code, dict[Local | str, list[_Store]]] = {}
        self._sources: dict[tuple[Frame, n.Node], list[Source]] = {}
        self._members: dict[str, list[Source]] = {}
        self._callees: dict[tuple[Frame, n.Call], Frame | None] = {}

    def sources(self, frame: Frame, use: n.Expression) -> list[Source]:
        """The variable's value is that of any of them. Empty if it may be another."""
        if (frame, use) not in self._sources:
            self._sources[frame, use] = []  # a function may hand it to itself
            if local := frame.code.locals.get(use):
                self._sources[frame, use] = self._of_local(frame, local, use.start)
            elif name := frame.variable(use):
                self._sources[frame, use] = self._of_member(frame, name, use.start)
        return self._sources[frame, use]

    def is_assigned(self, frame: Frame, local: Local) -> bool:
        return local in self._in(frame)

    def is_never_stored(self, name: str) -> bool:
        """Of a member or a global. Being handed to unseen code counts as a store."""
        if not self.is_deep:
            return False
        frames = self._mentioning(name)
        return not any(
            not each or name in self._in(each) or _hands_on(each, name) for each in frames
        )

    def _mentioning(self, name: str) -> Iterator[Frame | None]:
        program = self._program
        for function in program.mentioning({name, f"set_{name}"}):
            yield Frame.of(program, Target(function, program.class_of(function)))

    def is_product_of_dimensions(self, frame: Frame, local: Local) -> bool:
        """`total = 1`, and then `total *= shape.GetDim(i)`."""
        match self._in(frame).get(local):
            case [
                _Store(n.Declare(value=n.Literal())),
                _Store(n.Assign(operator="*", value=factor)),
            ]:
                while isinstance(factor, n.Cast):
                    factor = factor.operand
                return isinstance(factor, n.Call) and factor.name == "GetDim"
        return False

    def callee(self, frame: Frame, call: n.Call) -> Frame | None:
        if (frame, call) not in self._callees:
            targets = frame.targets(call) if self.is_deep else []
            callee = Frame.of(self._program, targets[0]) if len(targets) == 1 else None
            if callee:
                callee.caller = frame, call
            self._callees[frame, call] = callee
        return self._callees[frame, call]

    def _of_local(self, frame: Frame, local: Local, before: int | None) -> list[Source]:
        stores = self._in(frame).get(local, [])
        declared = next((each for each in stores if each.node is local), None)
        later = [each for each in stores if each is not declared]
        first = local.value if isinstance(local, n.Declare) else None
        if not later:
            return [Source(frame, first)] if first else _passed(frame, local)
        is_blank = isinstance(local, n.Declare) and not first
        is_sure = any(each.guard is (declared and declared.guard) for each in later)
        is_in_time = before is None or all(each.node.end <= before for each in later)
        return self._of_stores(frame, later) if is_in_time and (is_blank or is_sure) else []

    def _of_member(self, frame: Frame, name: str, before: int) -> list[Source]:
        if not self.is_deep or any(s.node.start > before for s in self._in(frame).get(name, ())):
            return []
        if name not in self._members:
            self._members[name] = self._stored_anywhere(name)
        return self._members[name]

    def _stored_anywhere(self, name: str) -> list[Source]:
        program, found, is_sure = self._program, list[Source](), False
        for frame in self._mentioning(name):
            if not frame:
                return []
            if stores := self._in(frame).get(name):
                sources = self._of_stores(frame, stores)
                # A method that stores a constant records that it was called, and it may not be.
                if not sources or any(each.frame.code.constant(each.node) for each in sources):
                    return []
                found += sources
                is_sure |= any(each.guard is None for each in stores)
        # Several classes may have such a member. Each needs a store, and one may copy another's.
        is_sure &= len(found) >= len(program.fields(name, None))
        return [each for each in found if is_sure and each.frame.variable(each.node) != name]

    def _of_stores(self, frame: Frame, stores: list[_Store]) -> list[Source]:
        found = [self._of_store(frame, each) for each in stores]
        return [source for each in found for source in each] if all(found) else []

    def _of_store(self, frame: Frame, store: _Store) -> list[Source]:
        match store.node:
            case n.Assign(operator="", value=value):
                return [Source(frame, value)]
            case n.Call() as call if call.name in FILLERS:
                return [Source(frame, call)]
            case n.Call(arguments=[value]) as call if frame.variable(call):
                return [Source(frame, value)]
            case n.Call() as call if (callee := self.callee(frame, call)) and not callee.recurses:
                parameter = callee.code.function.parameters[store.position]
                if self.is_assigned(callee, parameter):
                    return self._of_local(callee, parameter, None)
        return []

    def _in(self, frame: Frame) -> dict[Local | str, list[_Store]]:
        if frame.code not in self._stores:
            found: dict[Local | str, list[_Store]] = defaultdict(list)
            for node, guard in _guarded(frame.code.body.block, None):
                for target, store in self._made_by(frame, node, guard):
                    if variable := _stored_in(frame, target):
                        found[variable].append(store)
            self._stores[frame.code] = dict(found)
        return self._stores[frame.code]

    def _made_by(
        self, frame: Frame, node: n.Node, guard: n.Node | None
    ) -> Iterator[tuple[n.Node, _Store]]:
        match node:
            case n.Declare():
                yield node, _Store(node, guard)
            case n.Assign():
                is_tie = isinstance(node.target, n.Call) and not frame.variable(node.target)
                for target in n.children(node.target) if is_tie else [node.target]:
                    yield target, _Store(node, guard)
            case n.Call(arguments=[_]) if frame.variable(node):
                yield node, _Store(node, guard)
            case n.Call(arguments=[*_, last]) if node.name in FILLERS:
                yield last, _Store(node, guard)
            case n.Call():
                callees = self._program.named(node.name)
                for position, argument in enumerate(node.arguments):
                    given = [each for f in callees for each in f.parameters[position:][:1]]
                    if any(map(is_output, given)) or (
                        not given and _may_be_filled(frame, argument)
                    ):
                        yield argument, _Store(node, guard, position)


def _passed(frame: Frame, parameter: Local) -> list[Source]:
    if isinstance(parameter, n.Declare) or not frame.caller:
        return []
    caller, call = frame.caller
    position = frame.code.function.parameters.index(parameter)
    return [Source(caller, each) for each in call.arguments[position:][:1]]


def _hands_on(frame: Frame, name: str) -> bool:
    calls = (each for each in n.walk(frame.code.body.block) if isinstance(each, n.Call))
    arguments = (each for call in calls if not call.name.isupper() for each in call.arguments)
    return name in frame.code.confused or name in map(frame.variable, arguments)


def _may_be_filled(frame: Frame, argument: n.Expression) -> bool:
    """By code that is out of sight: an address, or a local that holds only a placeholder."""
    match argument, frame.code.locals.get(argument):
        case n.Unary(operator="&"), _:
            return True
        case _, n.Declare(constant=False, value=n.Literal() | n.Name() as value) as local:
            return value not in frame.code.locals and local not in frame.code.assigned
    return False


def _stored_in(frame: Frame, target: n.Node) -> Local | str | None:
    if isinstance(target, n.Declare):
        return target
    while isinstance(target, n.Unary):
        target = target.operand
    return frame.code.locals.get(target) or frame.variable(target)


def _guarded(node: n.Node, guard: n.Node | None) -> Iterator[tuple[n.Node, n.Node | None]]:
    yield node, guard
    for child in n.children(node):
        is_body = isinstance(node, n.Branch | n.Case | n.Loop | n.Lambda) and child is node.body
        yield from _guarded(child, node if is_body else guard)
