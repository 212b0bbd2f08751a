"""Lay out C++ structs, classes and unions as g++ does on LP64."""

import re
from collections.abc import Iterator, Sequence
from math import prod

from msgspec.structs import replace

from ascendlint.errors import Unanalysable
from ascendlint.layout import scalars
from ascendlint.layout.arrange import arrange
from ascendlint.layout.attributes import Attributes, attributes_in, split_after_brace
from ascendlint.layout.hidden_fields import hidden_fields
from ascendlint.layout.pack_pragmas import UNLIMITED, PackPragmas
from ascendlint.layout.records import Category, Field, FieldType, Form, Gap, Struct
from ascendlint.layout.sdk_structs import SDK_STRUCTS
from ascendlint.project.scope import Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.syntax.declarations import Alias, Class, Function, Variable
from ascendlint.syntax.names import parse_name
from ascendlint.syntax.text import closing, split_arguments, squeeze

MAX_NESTING = 24
ANONYMOUS = "(anonymous)"

_MEASURE = re.compile(r"\b(sizeof|alignof|__alignof__)\s*\(([^()]*)\)")
_DIMENSION = re.compile(r"\[([^\[\]]*)\]")
_DEFAULTED = re.compile(r"[^;{]*=\s*(?:default|delete)\b")


class PlainStructs:
    """The layouts of one unit's structs."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.pragmas = PackPragmas(unit.preprocessed)
        self._laid_out: dict[Class, Struct] = {}
        self._depth = 0

    def declared_by(self, declaration: Class | Alias) -> list[Struct]:
        """A class by itself, with any template parameters left open, or what an alias names."""
        scope = Scope.around(self.unit, declaration)
        if isinstance(declaration, Alias):
            return list(filter(None, map(self.of, scope.types(declaration.name))))
        if declaration.keyword == "enum":
            return []
        return [self._struct(declaration, scope.enter_class(declaration, None), ())]

    def of(self, type: Type) -> Struct | None:
        if not type.definition or not type.inside or type.definition.keyword == "enum":
            return None
        arguments = tuple(squeeze(argument.text) for argument in type.arguments)
        return self._struct(type.definition, type.inside, arguments)

    def _struct(self, definition: Class, inside: Scope, arguments: tuple[str, ...]) -> Struct:
        if definition in self._laid_out:
            return self._laid_out[definition]
        struct = _Reader(self, definition, inside, arguments).read()
        if not any(scope.bindings for scope in inside.outward()):
            self._laid_out[definition] = struct
        return struct

    def field_type(self, text: str, scope: Scope, dimensions: Sequence[str] = ()) -> FieldType:
        spelling = ANONYMOUS if text.startswith("__anonymous") else squeeze(text)
        if self._depth >= MAX_NESTING:
            raise RecursionError
        self._depth += 1
        try:
            element = replace(self._element(text, scope), spelling=spelling)
            counts = [self.constant(size, scope) for size in dimensions]
        finally:
            self._depth -= 1
        known = [count for count in counts if count is not None]
        if len(known) < len(counts):
            unknown = f"the length `{squeeze(dimensions[counts.index(None)])}` is not known"
            return replace(element, count=None, unknown=element.unknown or unknown)
        return replace(element, count=element.count and element.count * prod(known))

    def _element(self, text: str, scope: Scope) -> FieldType:
        if aliased := self._through_alias(text, scope):
            return aliased
        type = scope.type(text)
        if not type:
            return scalars.out_of_sight(text, None)
        if scalar := scalars.scalar(text, type):
            return scalar
        if struct := self.of(type):
            return replace(
                FieldType(text, type.name, Category.CLASS, struct.size, struct.alignment),
                struct=struct,
                declared=struct.place,
                unknown=struct.unknown,
                is_packable=struct.is_pod or struct.is_packed,
            )
        if type.name == "array" and len(type.arguments) == 2:
            element, length = type.arguments
            if count := self.constant(length.text, length.scope):
                items = self.field_type(element.text, element.scope, [str(count)])
                return replace(items, is_packable=not items.struct or items.struct.is_pod)
        if (twin := SDK_STRUCTS.get(type.name)) and "optiling" not in text:
            size, alignment = twin.plain_size, twin.plain_alignment
            return FieldType(text, type.name, Category.SDK_STRUCT, size, alignment)
        return scalars.out_of_sight(squeeze(text), type)

    def _through_alias(self, text: str, scope: Scope) -> FieldType | None:
        """An alias may add dimensions or attributes, which `Scope` does not keep."""
        name = parse_name(text)
        if not name or name.pointers or name.reference or name.last.arguments is not None:
            return None
        is_bound, bound = scope.binding(name.last.name)
        if is_bound and len(name.segments) == 1:
            return self.field_type(bound.text, bound.scope) if bound else None
        if name.last.name in scalars.DOCUMENTED:
            return None
        found = scope.lookup(name.segments)
        alias = found[0].declaration if len(found) == 1 else None
        if not isinstance(alias, Alias):
            return None
        code = self.unit.project.file(alias.path).code
        written = "" if "}" in alias.head else alias.head  # there they belong to the struct
        written += code[alias.start : code.find(";", alias.start)]
        if attributes_in(self.unit.expand(written, alias.path, alias.start)):
            unknown = f"the attributes of the alias `{alias.name}` are not modelled"
            return FieldType(text, alias.name, Category.OUT_OF_SIGHT, unknown=unknown)
        element = alias.type.partition("[")[0] if alias.type.endswith("]") else alias.type
        return self.field_type(
            element, found[0].scope, _DIMENSION.findall(alias.type[len(element) :])
        )

    def constant(self, text: str, scope: Scope) -> int | None:
        """A count or an alignment. Unlike `Scope`, this can measure a struct."""

        def measured(match: re.Match[str]) -> str:
            type = self.field_type(match[2], scope)
            value = type.size if match[1] == "sizeof" else type.alignment
            return match[0] if value is None else f"{value}UL"

        expanded = self.unit.expand(text, scope.path, scope.offset)
        value = scope.constant(_MEASURE.sub(measured, expanded)) if text.strip() else None
        return value.value if value and 0 <= value.value < 2**63 else None

    @property
    def is_outermost(self) -> bool:
        return self._depth == 0


class _Reader:
    def __init__(
        self, structs: PlainStructs, definition: Class, inside: Scope, arguments: tuple[str, ...]
    ) -> None:
        self._structs, self._unit = structs, structs.unit
        self._definition, self._inside, self._arguments = definition, inside, arguments
        self._file = self._unit.project.file(definition.path)
        self._conditions = self._unit.conditions_of(definition) or ()
        opening = self._file.bare.find("{", definition.start)
        self._body = range(opening + 1, (closing(self._file.bare, opening) or opening + 2) - 1)
        self._limit = UNLIMITED
        self._packed = False

    def read(self) -> Struct:
        definition, place = self._definition, self._unit.place(self._definition)
        name = self._name()
        struct = Struct(name, definition.namespace, place, place.line, definition.keyword)
        struct = replace(struct, arguments=self._arguments)
        members: list[Field | Gap] = []
        try:
            struct = replace(struct, least_alignment=self._read_packing())
        except Unanalysable as reason:
            members.append(Gap(place, str(reason)))
        members += (Gap(place, reason) for reason in self._obstacles())
        try:
            own = list(self._fields())
            fields = [*map(self._base, definition.bases), *own]
        except RecursionError:
            if not self._structs.is_outermost:
                raise
            endless = f"`{name}` contains itself, or structs nested deeper than {MAX_NESTING}"
            return arrange(struct, [Gap(place, endless)], ())
        if _repeats_empty_base(fields):
            members.append(Gap(place, "an empty base occurs twice, which is not modelled"))
        if members:  # with the packing in doubt, no field's alignment is known
            fields = [replace(field, alignment=None) for field in fields]
        is_packed = self._packed and all(field.type.is_packable for field in own)
        struct = replace(struct, is_pod=self._is_pod(fields), is_packed=is_packed)
        hidden = hidden_fields(self._unit, definition, self._body)
        members += sorted([*fields, *hidden], key=lambda member: member.place)
        return arrange(struct, members, self._conditions)

    def _name(self) -> str:
        """In `typedef struct {...} Name;` the alias names the struct."""
        name = self._definition.name
        if not name.startswith("__anonymous"):
            return name
        aliases = (d for d in self._file.declarations if isinstance(d, Alias) and d.type == name)
        return next((alias.name for alias in aliases), ANONYMOUS)

    def _expand(self, text: str, offset: int) -> str:
        return self._unit.expand(text, self._definition.path, offset)

    def _read_packing(self) -> int:
        """Takes in the pragma and the attributes, and gives the struct's own alignment."""
        definition, code = self._definition, self._file.bare
        end = self._body.stop + 1
        self._limit = self._structs.pragmas.limit_at(definition.path, end - 1)
        trailing = split_after_brace(self._expand(code[end : code.find(";", end)], end))[0]
        own = attributes_in(self._expand(definition.attributes, definition.start) + trailing)
        self._packed = own.packed
        # On a struct g++ obeys the last request, on a field the largest.
        return self._asked_alignment(replace(own, alignments=own.alignments[-1:]))

    def _asked_alignment(self, attributes: Attributes) -> int:
        if attributes.not_modelled:
            raise Unanalysable(f"the attribute `{attributes.not_modelled}` is not modelled")
        asked = 1
        for text in attributes.alignments:
            value = self._structs.constant(text, self._inside)
            if value is None:
                value = self._structs.field_type(text, self._inside).alignment
            if value is None:
                raise Unanalysable(f"the alignment `{squeeze(text)}` is not known")
            asked = max(asked, value)
        return asked

    def _obstacles(self) -> Iterator[str]:
        definition = self._definition
        if definition.unread:
            yield f"`{definition.unread}` cannot be read, and may declare fields"
        heads = [member.head for member in definition.members if isinstance(member, Function)]
        if re.search(r"\bvirtual\b", " ".join([*heads, *definition.bases])):
            yield "virtual functions and bases are not modelled"

    def _limited(self, alignment: int | None) -> int | None:
        return alignment and min(alignment, self._limit or alignment)

    def _base(self, text: str) -> Field:
        outside = Scope(self._unit, self._inside.path, self._inside.offset, self._inside.namespace)
        outside.parent, outside.bindings = self._inside.parent, self._inside.bindings
        type, place = self._structs.field_type(text, outside), self._unit.place(self._definition)
        base, alignment = type.struct, self._limited(type.alignment)
        if base and base.size is not None and base.tail_padding is not None:
            used = base.size - base.tail_padding
            if not used:
                type, alignment = replace(type, element_size=0), type.alignment
            elif not base.is_pod:
                type = replace(type, element_size=used)
        return Field("", type, Form.BASE, alignment, place, place, (), self._conditions)

    def _fields(self) -> Iterator[Field]:
        for variable in self._definition.fields:
            conditions = self._unit.conditions_of(variable)
            if conditions is None:
                continue
            type = self._structs.field_type(variable.type, self._inside, variable.dimensions)
            form = Form.ARRAY if variable.dimensions else Form.SCALAR
            bits = alignment = None
            try:
                alignment = self._alignment(variable, type)
                bits = self._bits(variable, type)
            except Unanalysable as reason:
                alignment, type = None, replace(type, element_size=None, unknown=str(reason))
            place = self._unit.place(variable)
            dimensions = tuple(map(squeeze, variable.dimensions))
            yield Field(
                variable.name, type, form, alignment, place, place, dimensions, conditions, bits
            )

    def _alignment(self, variable: Variable, type: FieldType) -> int | None:
        head = self._expand(variable.head, variable.start)
        if "}" in head:  # the field's type is defined in its declaration
            head = split_after_brace(head.rpartition("}")[2])[1]
        text = head + " " + self._expand(variable.text[len(variable.head) :], variable.start)
        own = attributes_in(text if variable.name else "")
        if own and len(split_arguments(text)) > 1:
            raise Unanalysable("attributes among several declarators are not modelled")
        alignment = 1 if own.packed or (self._packed and type.is_packable) else type.alignment
        return alignment and self._limited(max(alignment, self._asked_alignment(own)))

    def _bits(self, variable: Variable, type: FieldType) -> int | None:
        if variable.bits is None:
            return None
        bits = self._structs.constant(variable.bits, self._inside)
        if not variable.name or not bits or not type.size or bits > type.size * 8:
            raise Unanalysable("this bit-field is not modelled")
        if self._limit or self._packed or attributes_in(variable.text):
            raise Unanalysable("packed or aligned bit-fields are not modelled")
        return bits

    def _is_pod(self, fields: Sequence[Field]) -> bool:
        definition = self._definition
        special = (definition.name, f"~{definition.name}", "operator=")
        return not (
            definition.bases
            or definition.private_fields
            or any(field.type.struct and not field.type.struct.is_pod for field in fields)
            or any(v.value or "&" in v.type for v in filter(self._unit.compiles, definition.fields))
            or any(
                isinstance(member, Function)
                and member.name in special
                and not _DEFAULTED.match(self._file.bare, member.start)
                for member in definition.members
            )
        )


def _repeats_empty_base(fields: Sequence[Field]) -> bool:
    """Two objects of one type may not share an address, so the compiler moves one."""
    inside = [
        {
            struct.place
            for struct in field.type.struct.with_nested()
            if not any(struct.named_fields())
        }
        for field in fields
        if field.type.struct
    ]
    bases = sum(field.form is Form.BASE and bool(field.type.struct) for field in fields)
    return any(inside[index] & other for index in range(bases) for other in inside[index + 1 :])
