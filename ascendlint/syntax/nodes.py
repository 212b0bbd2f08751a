"""Function bodies as plain data. Offsets point into the text that was parsed."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from ascendlint.syntax.names import QualifiedName


class Node(msgspec.Struct, eq=False, gc=False):
    """Trees hold no cycles, so the garbage collector need not search them."""

    start: int
    end: int


class Expression(Node):
    pass


class Literal(Expression):
    text: str


class Name(Expression):
    """A variable, function or constant; `this` too."""

    name: QualifiedName
    plain: str | None = None  # derived: the name, unless it is qualified

    def __post_init__(self) -> None:
        self.plain = self.name.segments[0].name if len(self.name.segments) == 1 else None


class Member(Expression):
    """`owner.name` or `owner->name`."""

    owner: Expression
    name: QualifiedName


class Call(Expression):
    callee: Expression
    arguments: list[Expression]
    name: str = ""  # derived: of what is called, unqualified; empty when it has none
    template_arguments: tuple[str, ...] = ()  # derived

    def __post_init__(self) -> None:
        self.name, self.template_arguments = "", ()
        if isinstance(self.callee, (Name, Member)):
            last = self.callee.name.segments[-1]
            self.name, self.template_arguments = last.name, last.arguments or ()


class Index(Expression):
    owner: Expression
    index: Expression


class Unary(Expression):
    operator: str
    operand: Expression


class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


class Assign(Expression):
    """`a = b`; with an operator, `a += b`, and `a++` as `a += 1` that yields the old value."""

    operator: str
    target: Expression
    value: Expression
    yields_old: bool = False


class Ternary(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


class Cast(Expression):
    type: str
    operand: Expression


class SizeOf(Expression):
    operand: str


class Braces(Expression):
    """`{a, b}`, `Type{a, b}`, or the arguments of a declared variable's constructor."""

    type: str
    items: list[Expression]


class Lambda(Expression):
    parameters: list[Declare]
    body: Statement
    captures: str


class BuildCondition(Expression):
    """An `#if` condition that the build leaves open. Its branches open no scope."""

    text: str


class Unknown(Expression):
    """A form with no node of its own. Its parts are still evaluated."""

    parts: list[Expression]


class Statement(Node):
    pass


class Block(Statement):
    statements: list[Statement]
    scoped: bool = True


class Evaluate(Statement):
    expression: Expression


class Declare(Statement):
    """A variable or parameter; the offsets are those of its name."""

    name: str
    type: str  # with the `*` and `&` of the declarator
    dimensions: tuple[str, ...]
    value: Expression | None
    constant: bool = False
    static: bool = False


class DeclareAlias(Statement):
    name: str
    type: str


class DeclareClass(Statement):
    """A class that is defined inside a body. Its members are not read."""


class Branch(Node):
    """One `if`, `else if` or `else` of a chain. It starts at its first keyword."""

    condition: Expression | None
    body: Statement
    forgot_if: bool = False  # written `else (TILING_KEY_IS(n))`


class If(Statement):
    """A whole chain, flat: real ones have hundreds of arms."""

    branches: list[Branch]


class Loop(Statement):
    condition: Expression | None
    step: Expression | None
    body: Statement
    tests_last: bool = False


class Case(Node):
    value: Expression | None  # None: `default`
    body: Block


class Switch(Statement):
    subject: Expression
    cases: list[Case]


class Return(Statement):
    value: Expression | None


class Break(Statement):
    pass


class Continue(Statement):
    pass


class Goto(Statement):
    label: str


class Label(Statement):
    name: str


_HOLDS_NODES = ("Expression", "Statement", "Block", "list")
_CHILD_FIELDS = {
    kind: [name for name, type in kind.__annotations__.items() if type.startswith(_HOLDS_NODES)]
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


def encloses(outer: Node, inner: Node) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
