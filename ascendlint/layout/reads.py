"""Where a kernel takes its tiling data, and where it then uses what it took."""

from collections.abc import Iterator, Sequence

import msgspec

from ascendlint.layout.registrations import READ_DEFAULT, READ_MEMBER, READS
from ascendlint.project.bodies import Body
from ascendlint.syntax import nodes as n
from ascendlint.syntax.text import IDENTIFIER


class Use(msgspec.Struct, frozen=True):
    node: n.Node
    field: str | None  # None: the whole struct is handed on


class Read(msgspec.Struct, frozen=True):
    body: Body
    node: n.Node
    spelling: str | None  # None: the default struct
    uses: Sequence[Use]


def reads_in(body: Body) -> Iterator[Read]:
    """The `GET_TILING_DATA` family, and an entry's last parameter cast to a pointer."""
    function = body.function
    raw = function.parameters[-1].name if function.is_entry and function.parameters else None
    for block in (node for node in n.walk(body.block) if isinstance(node, n.Block)):
        for index, statement in enumerate(block.statements):
            match statement:
                case n.Evaluate(expression=n.Call(arguments=[_, _, *_]) as call) if (
                    call.name in READS
                ):
                    yield _macro_read(body, call, block.statements[index + 1 :])
                case n.Declare(value=n.Cast(type=type, operand=n.Name(plain=name))) if (
                    raw and name == raw and "*" in type
                ):
                    uses = _uses(statement.name, None, block.statements[index + 1 :])
                    yield Read(body, statement, _pointee(type), uses)


def _pointee(type: str) -> str:
    return type.replace("__gm__", " ").replace("*", " ").strip()


def _macro_read(body: Body, call: n.Call, rest: Sequence[n.Statement]) -> Read:
    texts = list(map(body.text, call.arguments))
    member = IDENTIFIER.match(texts[1]) if call.name == READ_MEMBER else None
    spelling = None if call.name == READ_DEFAULT else texts[0]
    return Read(body, call, spelling, _uses(texts[-2], member[0] if member else None, rest))


def _uses(variable: str, member: str | None, statements: Sequence[n.Node]) -> list[Use]:
    """Taking its address into a local is no use yet: that often stands before the key tests."""
    uses, pending, names = [], list(reversed(statements)), {variable}
    while pending:
        match node := pending.pop():
            case n.Member(owner=n.Name(plain=str(name))) if name in names:
                uses.append(Use(node, member or node.name.last.name))
            case n.Name(plain=str(name)) if name in names:
                uses.append(Use(node, member))
            case n.Declare(value=n.Unary(operator="&", operand=n.Name(plain=str(name)))) if (
                name in names
            ):
                names.add(node.name)
            case n.Block(statements=inner):
                hidden = (i for i, each in enumerate(inner) if _declares(each, variable))
                pending += reversed(inner[: next(hidden, len(inner))])
            case _:
                pending += reversed(n.children(node))
    return uses


def _declares(statement: n.Statement, variable: str) -> bool:
    match statement:
        case n.Evaluate(expression=n.Call(arguments=[*_, n.Name(plain=name), _]) as call):
            return call.name in READS and name == variable
    return isinstance(statement, n.Declare) and statement.name == variable
