"""Lay out `BEGIN_TILING_DATA_DEF` structs as the vendor's macros do."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ascendlint.finding import Skip
from ascendlint.layout import scalars
from ascendlint.layout.arrange import arrange
from ascendlint.layout.macro_text import (
    END,
    Block,
    WrittenField,
    blocks_in,
    fields_in,
    hidden_definitions,
    other_calls,
)
from ascendlint.layout.records import Category, Field, FieldType, Form, Gap, Struct
from ascendlint.layout.sdk_structs import SDK_STRUCTS
from ascendlint.layout.surroundings import Surroundings
from ascendlint.project import Operator
from ascendlint.project.memo import once
from ascendlint.project.scope import Scope
from ascendlint.project.unit import Unit
from ascendlint.source import Source
from ascendlint.syntax.file import Argument, SourceFile
from ascendlint.syntax.integers import literal
from ascendlint.syntax.names import parse_name
from ascendlint.syntax.text import squeeze

STRUCT_ALIGNMENT = 8  # of every macro struct: where it is nested, and its total size


class _Memo(msgspec.Struct):
    """What several rules ask about one operator."""

    texts: dict[str, tuple[list[Block], list[WrittenField]]] = {}
    structs: dict[tuple[str, Block], Struct | None] = {}


@once
def _memo(_: Operator) -> _Memo:
    return _Memo()


def macro_structs(operator: Operator, path: str, name: str | None = None) -> list[Struct]:
    """The macro structs that a host build may compile in a file, which may be any operator's."""
    surveyed = operator.project.surveys.get(path)
    if surveyed and not surveyed.macro_structs:
        return []
    blocks = [block for block in _text(operator, path)[0] if name in (None, block.name.text)]
    return [struct for block in blocks if (struct := _struct(operator, path, block))]


def unread_parts(operator: Operator, path: str) -> Iterator[Skip]:
    """The fields of a file that `macro_structs` cannot give."""
    if operator.project.surveys[path].macro_structs:
        for line in hidden_definitions(operator.project.file(path)):
            yield Skip(path, line, "tiling structs that this macro defines are not checked")
    for struct in macro_structs(operator, path):
        for gap in struct.gaps:
            yield Skip(path, gap.place.line, f"`{struct.name}` is read in part: {gap.reason}")


def _text(operator: Operator, path: str) -> tuple[list[Block], list[WrittenField]]:
    texts = _memo(operator).texts
    if path not in texts:
        file = operator.project.file(path)
        texts[path] = blocks_in(file), fields_in(file)
    return texts[path]


def _struct(operator: Operator, path: str, block: Block) -> Struct | None:
    structs = _memo(operator).structs
    if (path, block) not in structs:
        structs[path, block] = None  # a struct may name itself as a field
        structs[path, block] = _Reader(operator, path, block).read()
    return structs[path, block]


class _Reader:
    def __init__(self, operator: Operator, path: str, block: Block) -> None:
        self._operator, self._path, self._block = operator, path, block
        self._file = operator.project.file(path)
        self._around = Surroundings(operator, path)

    def read(self) -> Struct | None:
        block, file = self._block, self._file
        conditions = self._conditions(block.start)
        if conditions is None:
            return None
        place = file.place(block.name.start, block.name.end)
        line = file.source.line_of(block.start)
        struct = Struct(block.name.text, block.namespace, place, line, "macro")
        members = sorted(
            self._members(), key=lambda m: m.declaration if isinstance(m, Field) else m.place
        )
        if not block.is_closed:
            members.append(Gap(place, f"`{END}` is missing"))
        return arrange(replace(struct, least_alignment=STRUCT_ALIGNMENT), members, conditions)

    def _members(self) -> Iterator[Field | Gap]:
        body, file = self._block.body, self._file
        written = [each for each in _text(self._operator, self._path)[1] if each.start in body]
        for call in other_calls(file, body, written) if self._block.is_closed else ():
            if (made := self._expand(call)) is not None:
                written = [*written, *made]
            elif self._conditions(call.start) is not None:
                text = squeeze(file.code[call.start : call.stop])[:60]
                reason = f"`{text}` may declare fields, and cannot be expanded"
                yield Gap(file.place(call.start, call.stop), reason)
        for directive in file.directives:
            if directive.keyword == "include" and directive.start in body:
                reason = f"`#include {directive.text}` may declare fields"
                yield Gap(file.place(directive.start, directive.end), reason)
        for each in written:
            if (conditions := self._conditions(each.start)) is not None:
                yield self._field(each, conditions)

    def _expand(self, call: range) -> list[WrittenField] | None:
        """The fields that a helper macro makes, all placed at its call."""
        text = self._file.code[call.start : call.stop]

        def fields(unit: Unit) -> tuple[WrittenField, ...] | None:
            for macros in map(unit.preprocessed.macros_named, unit.words_in(text)):
                if len({macro.body for macro in macros}) > 1 and any(m.condition for m in macros):
                    return None
            expansion = SourceFile(Source(self._path, unit.expand(text, self._path, call.start)))
            made = fields_in(expansion)
            unread = other_calls(expansion, range(len(expansion.code)), made)
            return None if any(unread) else tuple(made)

        made = self._around.ask(text, fields)
        if made is None:
            return None
        return [
            replace(each, name=Argument(each.name.text, -1), start=call.start, end=call.stop)
            for each in made
        ]

    def _conditions(self, offset: int) -> tuple[str, ...] | None:
        """The open `#if` conditions around a place; None if it is never compiled."""
        tests = [arm.condition for arm in self._file.arms_at(offset) if not arm.is_default]
        if not tests:
            return ()

        def compiled(unit: Unit) -> bool | None:
            arms = map(unit.preprocessed.condition_of, self._file.arms_at(offset))
            verdicts = set(arms) - {""}
            return False if None in verdicts else None if verdicts else True

        verdict = self._around.ask(" ".join(tests), compiled)
        if verdict is None:
            return self._around.own.preprocessed.conditions_at(self._path, offset) or tuple(tests)
        return () if verdict else None

    def _field(self, written: WrittenField, conditions: tuple[str, ...]) -> Field:
        type = self._type(written.type, written.start)
        if written.form is Form.STRUCT and not type.is_tiling_struct:
            unknown = type.unknown or f"`{type.spelling}` is not a macro struct"
            type = replace(type, element_size=None, alignment=STRUCT_ALIGNMENT, unknown=unknown)
        elif written.form is not Form.STRUCT and type.is_tiling_struct:
            unknown = f"`{type.spelling}` is not declared as a nested struct"
            type = replace(type, element_size=None, alignment=None, struct=None, unknown=unknown)
        if written.count is not None:
            count = self._count(written.count, written.start)
            unknown = "" if count is not None else f"the length `{written.count}` is not known"
            type = replace(type, count=count, unknown=type.unknown or unknown)
        name, declaration = written.name, self._file.place(written.start, written.end)
        return Field(
            name.text,
            type,
            written.form,
            type.alignment,
            self._file.place(name.start, name.end) if name.start >= 0 else declaration,
            declaration,
            () if written.count is None else (written.count,),
            conditions,
        )

    def _scope(self, unit: Unit, offset: int) -> Scope:
        return Scope(unit, self._path, offset, tuple(filter(None, self._block.namespace)))

    def _count(self, text: str, offset: int) -> int | None:
        def value(unit: Unit) -> int | None:
            constant = self._scope(unit, offset).constant(text)
            return constant.value if constant else None

        plain = literal(text)
        count = plain.value if plain else self._around.ask(text, value)
        return count if count is not None and 0 <= count < 2**63 else None

    def _type(self, spelling: str, offset: int) -> FieldType:
        is_plain = spelling in (*scalars.DOCUMENTED, "bool")
        if is_plain and (known := scalars.builtin(spelling, spelling)):
            return known

        def meaning(unit: Unit) -> FieldType | None:
            if named := self._tiling_struct(unit, spelling, spelling):
                return named
            type = self._scope(unit, offset).type(spelling)
            if not type:
                return None
            if found := scalars.scalar(spelling, type):
                return found
            if not type.definition:
                return self._tiling_struct(unit, spelling, type.name)
            unknown, declared = f"`{spelling}` is a C++ class", unit.place(type.definition)
            return FieldType(
                spelling, type.name, Category.CLASS, declared=declared, unknown=unknown
            )

        return self._around.ask(spelling, meaning) or scalars.out_of_sight(
            spelling, self._scope(self._around.own, offset).type(spelling)
        )

    def _tiling_struct(self, unit: Unit, spelling: str, written: str) -> FieldType | None:
        """The macro struct or SDK struct of this name that a unit sees."""
        parsed = parse_name(written)
        if not parsed or parsed.pointers or parsed.reference:
            return None
        name, qualifier = parsed.last.name, tuple(s.name for s in parsed.segments[:-1])
        paths = {self._path, *self._operator.project.files_defining(name)}
        structs = [
            struct
            for path in unit.preprocessed.files
            if path in paths
            for struct in macro_structs(self._operator, path, name)
        ]
        type = FieldType(spelling, name, Category.MACRO_STRUCT, alignment=STRUCT_ALIGNMENT)
        if not structs:
            if name not in SDK_STRUCTS:
                return None
            size = SDK_STRUCTS[name].macro_size
            return replace(type, category=Category.SDK_STRUCT, element_size=size)
        nearest = max(self._nearness(struct, qualifier) for struct in structs)
        struct, *rivals = (each for each in structs if self._nearness(each, qualifier) == nearest)
        if any(rival.size != struct.size for rival in rivals):
            return replace(type, unknown=f"`{name}` has several definitions")
        return replace(
            type,
            element_size=struct.size,
            struct=struct,
            declared=struct.place,
            unknown=struct.unknown,
        )

    def _nearness(self, struct: Struct, qualifier: tuple[str, ...]) -> int:
        namespace = struct.namespace
        if qualifier:
            return namespace[-len(qualifier) :] == qualifier
        encloses = self._block.namespace[: len(namespace)] == namespace
        return len(namespace) if encloses else -1
