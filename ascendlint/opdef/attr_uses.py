"""What a function does with the pointer to an attribute."""

from functools import cached_property

from ascendlint.opdef.attr_reads import AttrRead
from ascendlint.opdef.dead_values import is_null_test
from ascendlint.opdef.guards import compares_with_null
from ascendlint.project.scope import Type
from ascendlint.syntax import nodes as n


class AttrUses:
    def __init__(self, read: AttrRead) -> None:
        self._read, self._scope = read, read.scope

    @cached_property
    def _nodes(self) -> list[n.Node]:
        return list(n.walk(self._read.body.block))

    @cached_property
    def _parents(self) -> dict[n.Node, n.Node]:
        return {child: node for node in self._nodes for child in n.children(node)}

    @cached_property
    def _pointers(self) -> list[n.Node]:
        """The call itself, or each mention of the local that it initialises."""
        holder = self._parents[self._read.call]
        if not isinstance(holder, n.Declare):
            return [self._read.call]
        block = self._parents[holder]
        return [
            each for each in n.walk(block) if isinstance(each, n.Name) and each.plain == holder.name
        ]

    @property
    def is_only_tested(self) -> bool:
        return bool(self._pointers) and all(map(self._is_test, self._pointers))

    @property
    def is_only_dereferenced(self) -> bool:
        """As one value, and so not as a string."""
        return all(isinstance(use, n.Unary) and use.operator == "*" for use in self._uses)

    @property
    def is_only_counted(self) -> bool:
        names = {isinstance(use, n.Member) and use.name.last.name for use in self._uses}
        return names == {"GetSize"}

    @property
    def is_raw_bytes(self) -> bool:
        """Whether the pointer is only cast to another type of pointer, or copied from."""
        return bool(self._uses) and all(
            (isinstance(use, n.Cast) and "*" in use.type and "char" not in use.type)
            or (isinstance(use, n.Call) and use.name in ("memcpy", "memcpy_s"))
            for use in self._uses
        )

    @cached_property
    def _uses(self) -> list[n.Node]:
        return [self._parents[each] for each in self._pointers if not self._is_test(each)]

    def _is_test(self, pointer: n.Node) -> bool:
        return is_null_test(self._parents[pointer])

    @property
    def holder(self) -> str:
        """The name of the variable or the field that the statement gives the result to."""
        node: n.Node = self._read.call
        while isinstance(node, n.Expression):
            match node := self._parents[node]:
                case n.Declare(name=name):
                    return name
                case n.Assign(target=n.Name(name=target) | n.Member(name=target)):
                    return target.last.name
                case n.Call(name=name) if name.startswith("set_"):
                    return name.removeprefix("set_")
        return ""

    @property
    def item_types(self) -> list[Type]:
        """What the result of `GetData` is cast to."""
        found = []
        for pointer in self._pointers:
            call = self._parents[pointer]
            call = self._parents.get(call, call)
            cast = self._parents.get(call)
            if isinstance(call, n.Call) and call.name == "GetData" and isinstance(cast, n.Cast):
                type = self._scope.type(cast.type)
                found += [type.referent] if type and type.pointers == 1 else []
        return found

    def is_chosen_by_caller_over(self, other: AttrRead) -> bool:
        """Whether the two are in different branches of a chain that tests a numeric parameter."""
        if other.body is not self._read.body:
            return False
        types = {p.name: self._scope.type(p.type) for p in other.body.function.parameters}
        numbers = {name for name, type in types.items() if type and type.integer}
        for chain in (node for node in self._nodes if isinstance(node, n.If)):
            calls = {self._read.call, other.call}
            holding = [each for each in chain.branches if calls.intersection(n.walk(each.body))]
            tested = (node for b in chain.branches if b.condition for node in n.walk(b.condition))
            if len(holding) > 1 and any(
                isinstance(t, n.Name) and t.plain in numbers for t in tested
            ):
                return True
        return False

    def falls_back_on(self, later: AttrRead) -> bool:
        """Whether another read runs only after this one has given nothing of use."""
        for chain in (node for node in self._nodes if isinstance(node, n.If)):
            first = chain.branches[0]
            if not first.condition or set(n.walk(first.condition)).isdisjoint(self._pointers):
                continue
            if _holds_for_null(first.condition):
                if later.call in n.walk(first.body):
                    return True
            elif later.index == self._read.index and later.call.start >= first.body.end:
                returns = any(isinstance(node, n.Return) for node in n.walk(first.body))
                if returns or later.call.end <= chain.end:
                    return True
        return False


def _holds_for_null(condition: n.Expression) -> bool:
    match condition:
        case n.Unary(operator="!", operand=n.Name()):
            return True
    return compares_with_null(condition, "==")
