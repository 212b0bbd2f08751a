"""Function bodies as plain data. Offsets point into the text that was parsed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

from ascendlint.syntax.names import QualifiedName


@dataclass(slots=True, eq=False)
class Node:
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Expression(Node):
    pass


@dataclass(slots=True, eq=False)
class Literal(Expression):
    text: str


@dataclass(slots=True, eq=False)
class Name(Expression):
    """A variable, function or constant; `this` too."""

    name: QualifiedName
    plain: str | None = field(init=False)  # the name, unless it is qualified

    def __post_init__(self) -> None:
        self.plain = self.name.segments[0].name if len(self.name.segments) == 1 else None


@dataclass(slots=True, eq=False)
class Member(Expression):
    """`owner.name` or `owner->name`."""

    owner: Expression
    name: QualifiedName


@dataclass(slots=True, eq=False)
class Call(Expression):
    callee: Expression
    arguments: list[Expression]
    name: str = field(init=False)  # of what is called, unqualified; empty when it has none
    template_arguments: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.name, self.template_arguments = "", ()
        if isinstance(self.callee, (Name, Member)):
            last = self.callee.name.segments[-1]
            self.name, self.template_arguments = last.name, last.arguments or ()


@dataclass(slots=True, eq=False)
class Index(Expression):
    owner: Expression
    index: Expression


@dataclass(slots=True, eq=False)
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass(slots=True, eq=False)
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Assign(Expression):
    """`a = b`; with an operator, `a += b`, and `a++` as `a += 1` that yields the old value."""

    operator: str
    target: Expression
    value: Expression
    yields_old: bool = False


@dataclass(slots=True, eq=False)
class Ternary(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False)
class Cast(Expression):
    type: str
    operand: Expression


@dataclass(slots=True, eq=False)
class SizeOf(Expression):
    operand: str


@dataclass(slots=True, eq=False)
class Braces(Expression):
    """`{a, b}`, `Type{a, b}`, or the arguments of a declared variable's constructor."""

    type: str
    items: list[Expression]


@dataclass(slots=True, eq=False)
class Lambda(Expression):
    parameters: list[Declare]
    body: Statement
    captures: str


@dataclass(slots=True, eq=False)
class BuildCondition(Expression):
    """An `#if` condition that the build leaves open. Its branches open no scope."""

    text: str


@dataclass(slots=True, eq=False)
class Unknown(Expression):
    """A form with no node of its own. Its parts are still evaluated."""

    parts: list[Expression]


@dataclass(slots=True, eq=False)
class Statement(Node):
    pass


@dataclass(slots=True, eq=False)
class Block(Statement):
    statements: list[Statement]
    scoped: bool = True


@dataclass(slots=True, eq=False)
class Evaluate(Statement):
    expression: Expression


@dataclass(slots=True, eq=False)
class Declare(Statement):
    """A variable or parameter; the offsets are those of its name."""

    name: str
    type: str  # with the `*` and `&` of the declarator
    dimensions: tuple[str, ...]
    value: Expression | None
    constant: bool = False
    static: bool = False


@dataclass(slots=True, eq=False)
class DeclareAlias(Statement):
    name: str
    type: str


@dataclass(slots=True, eq=False)
class Branch(Node):
    """One `if`, `else if` or `else` of a chain. It starts at its first keyword."""

    condition: Expression | None
    body: Statement
    forgot_if: bool = False  # written `else (TILING_KEY_IS(n))`


@dataclass(slots=True, eq=False)
class If(Statement):
    """A whole chain, flat: real ones have hundreds of arms."""

    branches: list[Branch]


@dataclass(slots=True, eq=False)
class Loop(Statement):
    condition: Expression | None
    step: Expression | None
    body: Statement
    tests_last: bool = False


@dataclass(slots=True, eq=False)
class Case(Node):
    value: Expression | None  # None: `default`
    body: Block


@dataclass(slots=True, eq=False)
class Switch(Statement):
    subject: Expression
    cases: list[Case]


@dataclass(slots=True, eq=False)
class Return(Statement):
    value: Expression | None


@dataclass(slots=True, eq=False)
class Break(Statement):
    pass


@dataclass(slots=True, eq=False)
class Continue(Statement):
    pass


@dataclass(slots=True, eq=False)
class Goto(Statement):
    label: str


@dataclass(slots=True, eq=False)
class Label(Statement):
    name: str


_HOLDS_NODES = ("Expression", "Statement", "Block", "list")
_CHILD_FIELDS = {
    kind: [each.name for each in fields(kind) if str(each.type).startswith(_HOLDS_NODES)]
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Node)
}


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in _CHILD_FIELDS[type(node)]:
        value = getattr(node, name)
        if isinstance(value, list):
            found += value
        elif value:
            found.append(value)
    return found


def walk(root: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))
