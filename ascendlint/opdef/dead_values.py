"""Whether a value of the host comes to nothing: it is only copied, tested for null or printed.

Copies are followed by name, into the tiling data and through the kernel. So a namesake that is
used makes the value count as used.
"""

import re
from collections.abc import Iterator

from ascendlint.finding import Unresolved
from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.operator import Operator
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function

_PRINT = re.compile(r"(?i:f?printf)|\w*LOG(?:[DIWE]|_\w+)?")
_STREAMS = ("cout", "cerr", "clog")


def unused(operator: Operator, unit: Unit, body: Body, value: n.Node) -> list[Unresolved] | None:
    """None if it is used. Otherwise the functions that may use it but do not parse."""
    search = _Search(operator)
    return search.unread if search.is_dead(unit, body, value) else None


def is_null_test(use: n.Node) -> bool:
    """Of the node around a pointer."""
    match use:
        case n.Binary(operator="==" | "!=" | "&&" | "||") | n.Unary(operator="!") | n.Branch():
            return True
        case n.Call(name=name):
            return name.isupper() and "NULL" in name
    return False


class _Search:
    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._seen: set[object] = set()
        self.unread: list[Unresolved] = []

    def is_dead(self, unit: Unit, body: Body, value: n.Node, is_pointer: bool = True) -> bool:
        use = next(node for node in n.walk(body.block) if value in n.children(node))
        match use:
            case n.Unary(operator="*"):
                return self.is_dead(unit, body, use, is_pointer=False)
            case n.Cast():
                return self.is_dead(unit, body, use, is_pointer)
            case n.Evaluate():
                return True
            case n.Declare(name=name):
                return self._is_dead_in(unit, body.function, name, is_pointer)
            case n.Assign(operator="", target=target) if target is value:
                return True
            case n.Assign(operator="", target=n.Name(name=name) | n.Member(name=name)):
                is_copy_dead = self._is_dead_everywhere(name.last.name)
                return is_copy_dead and self.is_dead(unit, body, use, is_pointer)
            case n.Binary(operator="<<"):
                return _is_stream(use)
            case n.Call(name=name) if _PRINT.fullmatch(name):
                return True
            case n.Call(callee=callee) if callee is value:  # a getter
                return self.is_dead(unit, body, use, is_pointer)
            case n.Call() if not (is_pointer and is_null_test(use)):
                return self._is_dead_argument(
                    unit, use, n.children(use).index(value) - 1, is_pointer
                )
        return is_pointer and is_null_test(use)

    def _is_dead_argument(self, unit: Unit, call: n.Call, index: int, is_pointer: bool) -> bool:
        callees = [f for f in unit.functions if f.name == call.name and index < len(f.parameters)]
        if not callees:
            field = call.name.removeprefix("set_")
            return field != call.name and self._is_dead_everywhere(field)
        return all(self._is_dead_in(unit, f, f.parameters[index].name, is_pointer) for f in callees)

    def _is_dead_in(
        self, unit: Unit, function: Function, name: str, is_pointer: bool = False
    ) -> bool:
        if (unit, function, name) in self._seen:
            return True
        self._seen.add((unit, function, name))
        if any(name in unit.words_in(" ".join(each)) for each in function.initialisers):
            return False
        try:
            body = unit.body(function)
        except Unreadable:
            reason = f"`{function.name}`, which may use the value, does not parse"
            self.unread.append(Unresolved(unit.place(function), reason))
            return True
        mentions = (
            node
            for node in n.walk(body.block)
            if isinstance(node, n.Name | n.Member) and node.name.last.name in (name, f"get_{name}")
        )
        return all(self.is_dead(unit, body, mention, is_pointer) for mention in mentions)

    def _is_dead_everywhere(self, name: str) -> bool:
        """A member or a field, which only a kernel that is all in sight can be said to ignore."""
        kernels = list(self._kernels())
        if not kernels or any(unit.preprocessed.missing_code for unit in kernels):
            return False
        hosts = (self._operator.unit(path, None) for path in self._operator.host_files)
        return all(
            self._is_dead_in(unit, function, name)
            for unit in (*kernels, *hosts)
            for function in unit.functions
            if not unit.words(function).isdisjoint((name, f"get_{name}"))
        )

    def _kernels(self) -> Iterator[Unit]:
        for path in dict.fromkeys(build.path for build in self._operator.kernel_builds):
            yield from self._operator.variants(path)


def _is_stream(output: n.Expression) -> bool:
    while isinstance(output, n.Binary):
        output = output.left
    return isinstance(output, n.Name) and output.name.last.name in _STREAMS
