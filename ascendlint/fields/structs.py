"""The tiling structs that an operator's host code can see, and their fields."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ascendlint.layout import Category, Field, Struct, macro_structs
from ascendlint.layout.plain_structs import PlainStructs
from ascendlint.project import Operator
from ascendlint.project.scope import Type
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax.declarations import Alias, Class, Declaration

_NAMED = re.compile(
    r"(?:GetTilingData\s*<|REGISTER_TILING_FOR_TILINGKEY\s*\([^;]*?,"
    r"|(?:REGISTER_TILING_DEFAULT|TILING_STRUCT_SEL|GET_TILING_DATA_(?:\w*WITH_STRUCT|MEMBER))\s*\()"
    r"\s*(?:\w*\s*::\s*)*(\w+)"
)


class TilingField(msgspec.Struct, eq=False):
    """One for each declaration, however many structs nest or inherit it."""

    struct: Struct
    field: Field

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def is_number(self) -> bool:
        """Or an array of them, and not a nested struct."""
        return self.field.type.category in (Category.NUMBER, Category.ENUM)

    @property
    def is_sdk_struct(self) -> bool:
        return self.field.type.category is Category.SDK_STRUCT

    @property
    def symbol(self) -> str:
        return f"{self.struct.qualified_name}::{self.name}"


class TilingStructs:
    def __init__(
        self, operator: Operator, units: Sequence[Unit], passed: Iterable[str] = ()
    ) -> None:
        """`passed` names plain structs that count though nothing registers them."""
        self.by_place: dict[Place, Struct] = {}
        self._fields: dict[tuple[Place, str], TilingField] = {}
        self._named: dict[str, list[TilingField]] = defaultdict(list)
        self._macros: dict[str, list[Struct]] = defaultdict(list)
        self._classes: set[str] = set()
        paths = dict.fromkeys(path for unit in units for path in unit.preprocessed.files)
        for path in paths:
            if path in operator.project.surveys:
                self._add(macro_structs(operator, path))
        names = [*_named_as_tiling_data(operator, paths), *sorted(passed)] if units else []
        for unit in units if names else ():
            self._add(_plain_structs(unit, names))

    def _add(self, structs: Iterable[Struct]) -> None:
        for struct in (each for outer in structs for each in outer.with_nested()):
            if struct.place in self.by_place:
                continue
            self.by_place[struct.place] = struct
            if struct.is_macro:
                self._macros[struct.name].append(struct)
            else:
                self._classes.add(struct.name)
            for field in (field for field in struct.fields if field.name):
                self._fields[field.place, field.name] = made = TilingField(struct, field)
                self._named[field.name].append(made)

    @property
    def fields(self) -> list[TilingField]:
        return list(self._fields.values())

    def named(self, name: str) -> Sequence[TilingField]:
        return self._named.get(name, ())

    def within(self, struct: Struct) -> list[TilingField]:
        """The fields of a struct and of those inside it."""
        keys = ((field.place, field.name) for each in struct.with_nested() for field in each.fields)
        return [self._fields[key] for key in keys if key in self._fields]

    def declared_by(self, unit: Unit, member: Declaration) -> TilingField | None:
        """The kernel may have a copy of its own of a plain struct that the host defines."""
        if member.name not in self._named or not member.owner:
            return None
        copied = (
            each
            for each in self._named[member.name]
            if each.struct.name == member.owner.name and not each.struct.is_macro
            if unit.chip and each.struct.place.path not in unit.preprocessed.files
        )
        return self._fields.get((unit.place(member), member.name)) or next(copied, None)

    def of(self, unit: Unit, type: Type | None) -> list[Struct]:
        """The kernel includes no macro struct, so there a name may mean each of its variants."""
        if type and type.definition:
            known = type.definition.name in self._classes
            struct = self.by_place.get(unit.place(type.definition)) if known else None
            return [struct] if struct else []
        variants = self._macros.get(type.name, []) if type else []
        return [s for s in variants if s.place.path in unit.preprocessed.files] or variants


def _named_as_tiling_data(operator: Operator, paths: Iterable[str]) -> list[str]:
    own = (path for path in operator.files if not operator.project.unit_test_folder(path))
    texts = (operator.project.file(path).uncommented for path in {*paths, *own})
    return sorted({name for text in texts for name in _NAMED.findall(text)})


def _plain_structs(unit: Unit, names: Iterable[str]) -> Iterator[Struct]:
    layouts = PlainStructs(unit)
    for declaration in (each for name in names for each in unit.named(name)):
        if isinstance(declaration, Class | Alias):
            yield from layouts.declared_by(declaration)
