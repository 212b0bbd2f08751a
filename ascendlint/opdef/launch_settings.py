"""How an operator's tiling code asks for its kernel to be launched."""

import re
from collections.abc import Iterator
from functools import cached_property

from ascendlint.closure import closure
from ascendlint.opdef.host_roles import HostRoles
from ascendlint.project.bodies import Unreadable
from ascendlint.project.op_def import Definition
from ascendlint.project.operator import Operator
from ascendlint.project.places import file_stem
from ascendlint.project.scope import Bound, Scope
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.text import words

CORE_SETTERS = ("SetBlockDim", "SetSimdNumBlocks")

_MODE = "SetScheduleMode"
_CORES = "|".join(CORE_SETTERS)
_CHIP_TEST = re.compile(r"SocVersion|NpuArch")

Setting = tuple[Place, int | None]  # a call and its argument, if that is a constant


def tells_chips_apart(operator: Operator) -> bool:
    """Whether the host asks which chip it is on, so that it may keep a chip off some paths."""
    files = map(operator.project.file, operator.host_files)
    return any(_CHIP_TEST.search(file.bare) for file in files)


class LaunchSettings:
    def __init__(self, operator: Operator, definition: Definition, roles: HostRoles) -> None:
        self._operator, self._definition = operator, definition
        self._project, self._roles = operator.project, roles

    @cached_property
    def tiling_place(self) -> Place | None:
        """The tiling function's registration, or else some of its code. None: out of sight."""
        for file in map(self._project.file, self._operator.host_files):
            if file.path == self._definition.path:
                for call in file.invocations("SetTiling"):
                    return file.place(call.start, call.end)
            if self._definition.type not in file.source.text:
                continue
            for call in file.invocations(r"IMPL_OP(?:_OPTILING\w*)?"):
                chain = file.bare[call.end : file.bare.find(";", call.end)]
                is_own = [each.text for each in call.arguments[:1]] == [self._definition.type]
                if is_own and re.search(r"\bTiling\b", chain):
                    return file.place(call.start, call.end)
        unregistered = self._settings(f"{_CORES}|SetTilingKey")
        return next(
            (place for place, _ in unregistered if len(self._operator.definitions) == 1), None
        )

    @cached_property
    def _modes(self) -> list[Setting]:
        return list(self._settings(_MODE))

    @property
    def mode_places(self) -> list[Place]:
        return [place for place, _ in self._modes]

    @property
    def may_set_batch_mode(self) -> bool:
        if any(value != 0 for _, value in self._modes):
            return True
        files = [f for f in map(self._project.file, self._borrowed()) if _MODE in f.source.text]
        return any(
            _MODE in text for f in files for text in (f.bare, *(d.text for d in f.directives))
        )

    @property
    def is_abridged(self) -> bool:
        files = map(self._project.file, self._operator.host_files)
        return any(file.is_abridged(function) for file in files for function in file.functions)

    @property
    def uses_one_core(self) -> bool:
        return {value for _, value in self._settings(_CORES)} == {1}

    def _borrowed(self) -> list[str]:
        """Host code in other folders: the included headers, and the sources that implement them."""
        project, own = self._project, set(self._operator.host_files)

        def step(path: str) -> list[str]:
            includers = project.includes.includers(path)
            sources = [other for other in includers if file_stem(other) == file_stem(path)]
            return project.includes.included(path) + sources

        return [path for path in closure(self._operator.host_files, step) if path not in own]

    def _settings(self, setter: str) -> Iterator[Setting]:
        for path in self._operator.host_files:
            file = self._project.file(path)
            if not re.search(setter, file.source.text):
                continue
            if any(re.search(setter, directive.text) for directive in file.directives):
                yield file.place(0, 0), None  # in a macro, which any function may use
            for function in file.functions:
                if re.search(setter, file.bare[function.start : function.body[-1][1]]):
                    served = self._roles.served_by(function)
                    if not served or self._definition.type in served:
                        yield from _arguments(self._operator.unit(path, None), function, setter)


def _arguments(unit: Unit, function: Function, setter: str) -> Iterator[Setting]:
    try:
        body = unit.body(function)
    except Unreadable:
        yield unit.place(function), None
        return
    scope = Scope.around(unit, function)
    variables = {parameter.name for parameter in function.parameters}
    for node in n.walk(body.block):
        if isinstance(node, n.Declare):
            if node.constant and node.value:
                scope = scope.binding_of(node.name, Bound(body.text(node.value), scope))
            else:
                variables.add(node.name)
        elif isinstance(node, n.Call) and re.fullmatch(setter, node.name) and node.arguments:
            is_variable = variables & words(body.text(node.arguments[0]))
            value = None if is_variable else scope.value(node.arguments[0])
            yield body.place(node), value.value if value else None
