"""A kernel's functions one by one, and the assignments that may give a variable its value."""

import re
from collections.abc import Collection, Iterator

import msgspec

from ascendlint.fields.code import Code, bare
from ascendlint.fields.structs import TilingStructs
from ascendlint.finding import Skip
from ascendlint.project import Operator
from ascendlint.project.bodies import Unreadable
from ascendlint.project.unit import Unit
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function, Variable
from ascendlint.syntax.lower import parse_expression

MAX_SOURCES = 12


class Source(msgspec.Struct, frozen=True):
    """A value that is assigned to a variable, or passed for a parameter."""

    code: Code
    value: n.Expression
    node: n.Node | None  # None: an initialiser, whose text is outside the body
    operator: str = ""  # of `+=` and its kin
    is_field: bool = False  # it is assigned to the field that was asked for, not to the whole


def kernels(operator: Operator, structs: TilingStructs, *patterns: str) -> Iterator["Kernel"]:
    """Each build of the kernel files that match every pattern."""
    judged: set[object] = set()
    for path in operator.roots_mentioning(*patterns):
        if not operator.is_host_only(path):
            yield from (Kernel(unit, structs, judged) for unit in operator.variants(path))


def unconverted(expression: n.Expression, code: Code) -> n.Expression:
    """Without the casts around it, however they are spelled."""
    while True:
        match expression := bare(expression):
            case n.Braces(items=[inner]):
                expression = inner
            case n.Call(callee=n.Name(), arguments=[inner]) if _converts(code, expression.name):
                expression = inner
            case _:
                return expression


def _converts(code: Code, name: str) -> bool:
    type = code.scope.type(name)
    return name in ("likely", "unlikely") or bool(type and type.integer)


class Kernel:
    def __init__(self, unit: Unit, structs: TilingStructs, judged: set[object]) -> None:
        self.unit, self.structs, self._judged = unit, structs, judged
        self._codes: dict[Function, Code | Skip] = {}
        self._mentioning: dict[str, list[Function]] = {}
        self._assignments: dict[Code, dict[str, list[n.Assign]]] = {}

    def code(self, function: Function) -> Code | Skip:
        if function not in self._codes:
            try:
                self._codes[function] = Code(self.unit, function, self.structs)
            except Unreadable as failure:
                self._codes[function] = failure.skip
        return self._codes[function]

    def codes(self, word: str, pattern: str = "") -> list[Code]:
        """The readable functions that use a word, and whose text matches a pattern."""
        unit = self.unit
        if word not in self._mentioning:
            self._mentioning[word] = [f for f in unit.functions if word in unit.words(f)]
        fitting = (
            function
            for function in self._mentioning[word]
            if not pattern or re.search(pattern, unit.text_with_macros(function))
        )
        return [code for code in map(self.code, fitting) if isinstance(code, Code)]

    def to_judge(self, words: Collection[str], pattern: str = "") -> Iterator[Code | Skip]:
        """Likewise for any of some words, if given. A body that builds share comes only once."""
        unit = self.unit
        for function in unit.functions:
            if not unit.judges(function.path) or (words and unit.words(function).isdisjoint(words)):
                continue
            if pattern and not re.search(pattern, unit.text_with_macros(function)):
                continue
            try:
                key = function, unit.body(function).block
            except Unreadable as failure:
                yield failure.skip
                continue
            if key not in self._judged:
                self._judged.add(key)
                yield self.code(function)

    def sources(self, code: Code, use: n.Expression, field: str = "") -> list[Source]:
        """Of a variable, or of one of its fields. Empty if there are too many to follow."""
        slot = next(iter(code.slots(use)), None)
        if not isinstance(slot, n.Declare | Variable):
            return []
        found, is_settled = self._earlier(code, use, slot, field)
        if isinstance(slot, Variable) and not is_settled:
            if slot in code.function.parameters:
                found += self._passed(code.function, slot)
            else:
                found += self._elsewhere(code, slot, field)
        return found if len(found) <= MAX_SOURCES else []

    def _earlier(
        self, code: Code, use: n.Node, slot: n.Declare | Variable, field: str
    ) -> tuple[list[Source], bool]:
        """Those before a use in its function, and whether every path runs one of them."""
        found: list[Source] = []
        for source in reversed(list(self._within(code, slot, field))):
            node = source.node
            assert node
            if max(node.end, source.value.end) > use.start:
                continue
            parts = (p for p in code.around(node) if isinstance(p, n.Branch | n.Case | n.Loop))
            part = next(parts, code.body.block)
            if not _excludes(code, node, use):
                found.append(source)
                if n.encloses(part, use) and not source.operator:
                    return found, True
        return found, False

    def _within(self, code: Code, slot: n.Declare | Variable, field: str) -> Iterator[Source]:
        if isinstance(slot, n.Declare) and slot.value:
            yield Source(code, slot.value, slot)
        for node in self._assignments_in(code).get(slot.name, ()):
            target, is_field = node.target, False
            if isinstance(target, n.Member) and target.name.last.name == field:
                target, is_field = target.owner, True
            if slot in code.slots(target)[:1]:
                yield Source(code, node.value, node, node.operator, is_field)

    def _assignments_in(self, code: Code) -> dict[str, list[n.Assign]]:
        """By each name in their targets."""
        if code not in self._assignments:
            index = self._assignments[code] = {}
            for node in code.nodes:
                if isinstance(node, n.Assign):
                    named = (p for p in n.walk(node.target) if isinstance(p, n.Name | n.Member))
                    for name in {part.name.last.name for part in named}:
                        index.setdefault(name, []).append(node)
        return self._assignments[code]

    def _passed(self, function: Function, parameter: Variable) -> Iterator[Source]:
        index = function.parameters.index(parameter)
        for caller in self.codes(function.name):
            for call in caller.calls:
                if call.name == function.name and index < len(call.arguments):
                    meant = [found.declaration for found in caller.declarations(call.callee)]
                    if function in meant and len(call.arguments) <= len(function.parameters):
                        yield Source(caller, call.arguments[index], call)

    def _elsewhere(self, code: Code, member: Variable, field: str) -> Iterator[Source]:
        """Of a member or a global. A literal default is only there until it is assigned."""
        if member.value and not isinstance(value := parse_expression(member.value), n.Literal):
            yield Source(code, value, None)
        if not member.owner:
            return
        assigns = rf"\b{member.name}\b\s*(?:\.\s*\w+\s*)?(?:[-+*/]?=(?!=)|\+\+|--)"
        for other in self.codes(member.name, assigns):
            if other.function is not code.function:
                yield from self._within(other, member, field)
        for function in self._mentioning[member.name]:
            text = dict(function.initialisers).get(member.name)
            is_own = function.class_name == member.owner.name
            if text and is_own and isinstance(constructor := self.code(function), Code):
                yield Source(constructor, parse_expression(text), None)


def _excludes(code: Code, node: n.Node, use: n.Node) -> bool:
    """Whether two places are in different arms of one `if`."""
    return any(
        isinstance(part, n.Branch)
        and n.encloses(code.parents[part], use)
        and not n.encloses(part, use)
        for part in code.around(node)
    )
