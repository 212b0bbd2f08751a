"""What a piece of a body holds, whether or not a run goes through it."""

import msgspec

from ascendlint.project.memo import once
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.text import IDENTIFIER


class Contents(msgspec.Struct, eq=False):
    calls: list[n.Call] = []
    called: set[str] = set()  # their names
    declared: dict[str, str] = {}  # name -> type
    types: set[str] = set()  # the words in the types of those, and of temporaries
    assigned: set[str] = set()
    passed: set[str] = set()  # the variables that are arguments of calls
    returns: bool = False
    leaves_loop: bool = False

    def include(self, part: "Contents") -> None:
        self.calls += part.calls
        self.called |= part.called
        self.declared |= part.declared
        self.types |= part.types
        self.assigned |= part.assigned
        self.passed |= part.passed
        self.returns |= part.returns
        self.leaves_loop |= part.leaves_loop


class ContentsIndex:
    """One for each unit, so that all its replays read each piece once."""

    def __init__(self, unit: Unit) -> None:
        self._calls = unit.calls
        self._known: dict[n.Node, Contents] = {}
        self._assigned_by_calls: dict[Contents, set[str]] = {}
        self._writes_arguments = {"swap", "Swap"} | {
            function.name
            for function in unit.functions
            if any(p.type.endswith(("&", "*")) and not p.constant for p in function.parameters)
        }

    def of(self, root: n.Node) -> Contents:
        if root not in self._known:
            self._known[root] = self._read(root)
        return self._known[root]

    def _read(self, root: n.Node) -> Contents:
        found, pending = Contents(), [root]
        while pending:
            node = pending.pop()
            if node is not root and isinstance(node, n.Block):  # or each level would read it again
                found.include(self.of(node))
                continue
            pending += reversed(n.children(node))
            match node:
                case n.Call():
                    found.calls.append(node)
                    found.called.add(node.name)
                    found.passed.update(*map(_names_in, node.arguments))
                    if node.name in self._writes_arguments:
                        found.assigned.update(*map(_names_in, node.arguments))
                case n.Assign(target=target):
                    found.assigned |= _names_in(target)
                case n.Declare(name=name, type=type):
                    found.declared[name] = type
                    found.types.update(IDENTIFIER.findall(type))
                case n.Braces(type=type):
                    found.types.update(IDENTIFIER.findall(type))
                case n.Evaluate(expression=n.Name(plain=str(macro))):
                    found.called.add(macro)
                case n.Return() | n.Goto():
                    found.returns = True
                case n.Break() | n.Continue():
                    found.leaves_loop = True
        return found

    def assigned_by_calls(self, contents: Contents) -> set[str]:
        """The members and globals that the calls in a piece of code may assign."""
        if contents not in self._assigned_by_calls:
            assigned = map(self._calls.assigned_by, self._calls.led_to_by(contents.called))
            self._assigned_by_calls[contents] = set().union(*assigned)
        return self._assigned_by_calls[contents]


contents_index = once(ContentsIndex)


def _names_in(target: n.Expression) -> set[str]:
    """The variable or member that an expression designates."""
    match target:
        case n.Name(name=name) | n.Member(name=name):
            return {name.last.name}
        case n.Index(owner=inner) | n.Unary(operand=inner) | n.Cast(operand=inner):
            return _names_in(inner)
    return set()
