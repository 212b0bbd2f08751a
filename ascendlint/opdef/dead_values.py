"""Whether a value of the host comes to nothing: it is only copied, tested for null or printed.

Copies are followed by name, into the tiling data and through the kernel. So a namesake that is
used makes the value count as used.
"""

import re
from collections.abc import Iterator

from ascendlint.project.bodies import Body, Unreadable
from ascendlint.project.operator import Operator
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n

_PRINT = re.compile(r"(?i:f?printf)|\w*LOG(?:[DIWE]|_\w+)?")
_STREAMS = ("cout", "cerr", "clog")


def is_dead(operator: Operator, unit: Unit, body: Body, value: n.Expression) -> bool:
    return _Search(operator).is_dead(unit, body, value)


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
                return self._is_dead_in(unit, body, name, is_pointer)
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
        try:
            return all(
                self._is_dead_in(unit, unit.body(callee), callee.parameters[index].name, is_pointer)
                for callee in callees
            )
        except Unreadable:
            return False

    def _is_dead_in(self, unit: Unit, body: Body, name: str, is_pointer: bool = False) -> bool:
        if (unit, body.function, name) in self._seen:
            return True
        self._seen.add((unit, body.function, name))
        if any(name in unit.words_in(" ".join(each)) for each in body.function.initialisers):
            return False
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
        try:
            return all(
                self._is_dead_in(unit, unit.body(function), name)
                for unit in (*kernels, *hosts)
                for function in unit.functions
                if not unit.words(function).isdisjoint((name, f"get_{name}"))
            )
        except Unreadable:
            return False

    def _kernels(self) -> Iterator[Unit]:
        for path in dict.fromkeys(build.path for build in self._operator.kernel_builds):
            yield from self._operator.variants(path)


def _is_stream(output: n.Expression) -> bool:
    while isinstance(output, n.Binary):
        output = output.left
    return isinstance(output, n.Name) and output.name.last.name in _STREAMS
