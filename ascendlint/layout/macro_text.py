"""Find the `BEGIN_TILING_DATA_DEF` blocks of a file, and the fields written in them."""

import re
from collections.abc import Iterator
from itertools import pairwise

import msgspec

from ascendlint.layout.records import Form
from ascendlint.syntax.file import Argument, Invocation, SourceFile
from ascendlint.syntax.text import blank_ranges, closing, squeeze

BEGIN, END = "BEGIN_TILING_DATA_DEF", "END_TILING_DATA_DEF"

_FORMS = {
    ("TILING_DATA_FIELD_DEF", 2): Form.SCALAR,
    ("TILING_DATA_FIELD_DEF_ARR", 3): Form.ARRAY,
    ("TILING_DATA_FIELD_DEF_STRUCT", 2): Form.STRUCT,
}
_END = re.compile(rf"\b{END}\b")
_NAMESPACE_OR_BRACE = re.compile(r"\bnamespace\b([\w:\s]*)\{|[{}]")
_STATEMENT = re.compile(r"(?:public|protected|private)\s*:|(\w+)\s*|\{")


class Block(msgspec.Struct, frozen=True):
    name: Argument
    namespace: tuple[str, ...]
    start: int  # of `BEGIN_TILING_DATA_DEF`
    body: range
    is_closed: bool


class WrittenField(msgspec.Struct, frozen=True):
    form: Form
    type: str
    count: str | None
    name: Argument
    start: int
    end: int


def blocks_in(file: SourceFile) -> list[Block]:
    calls = [call for call in file.invocations(BEGIN) if len(call.arguments) == 1]
    limits = [*(call.start for call in calls), len(file.bare)][1:]
    namespaces = _namespaces_at(file.bare, [call.start for call in calls])
    blocks = []
    for call, limit, namespace in zip(calls, limits, namespaces, strict=True):
        end = _END.search(file.bare, call.end, limit)
        body = range(call.end, end.start() if end else limit)
        blocks.append(Block(call.arguments[0], namespace, call.start, body, bool(end)))
    return blocks


def hidden_definitions(file: SourceFile) -> list[int]:
    """The lines of the macros that define whole structs, which `blocks_in` does not see."""
    opens_block = re.compile(rf"\W{BEGIN}\s*\(")
    defines = (directive for directive in file.directives if directive.keyword == "define")
    return [file.source.line_of(each.start) for each in defines if opens_block.search(each.text)]


def fields_in(file: SourceFile) -> list[WrittenField]:
    calls = file.invocations("TILING_DATA_FIELD_DEF(?:_ARR|_STRUCT)?")
    return [field for call in calls if (field := _field(call))]


def other_calls(file: SourceFile, body: range, fields: list[WrittenField]) -> Iterator[range]:
    """Each `NAME` or `NAME(...)` in a block that is no field, and may be a macro that makes some.

    Methods and other C++ members are passed over: they add nothing to the serialised data.
    """
    taken = [(field.start - body.start, field.end - body.start) for field in fields]
    rest = blank_ranges(file.bare[body.start : body.stop], taken)
    position = 0
    while match := _STATEMENT.search(rest, position):
        start, position = match.span()
        if not match[1]:
            position = (closing(rest, start) or len(rest)) if match[0] == "{" else position
            continue
        called = rest.startswith("(", position)
        end = (closing(rest, position) or len(rest)) if called else match.end(1)
        ends_statement = re.compile(r"[ \t]*(?:[;\n]|$)").match(rest, end)
        if (match[1].isupper() and called) or (ends_statement and match[1] != "template"):
            yield range(body.start + start, body.start + end)
            position = end
        else:
            stop = re.compile(r"[;{]").search(rest, end)
            position = stop.start() if stop else len(rest)


def _field(call: Invocation) -> WrittenField | None:
    form = _FORMS.get((call.name, len(call.arguments)))
    if not form or not all(argument.text for argument in call.arguments):
        return None
    type, *count, name = call.arguments
    written_count = squeeze(count[0].text) if count else None
    return WrittenField(form, squeeze(type.text), written_count, name, call.start, call.end)


def _namespaces_at(code: str, offsets: list[int]) -> Iterator[tuple[str, ...]]:
    open_braces: list[list[str]] = []
    for start, end in pairwise([0, *offsets]):
        for match in _NAMESPACE_OR_BRACE.finditer(code, start, end):
            if match[0] == "}":
                del open_braces[-1:]
            else:
                open_braces.append([] if match[0] == "{" else re.findall(r"\w+", match[1]) or [""])
        yield tuple(name for names in open_braces for name in names)
