"""Which plain structs are tiling structs: those that a registration or a read of the data names.

Uses are found in the text, so that the huge bodies of kernel entries need not be parsed.
"""

import re
from collections.abc import Iterator

import msgspec

from ascendlint.layout.plain_structs import PlainStructs
from ascendlint.layout.records import Struct
from ascendlint.layout.sides import units_of
from ascendlint.project import Operator
from ascendlint.project.macro_calls import with_wrappers
from ascendlint.project.scope import Bound, Scope, Type
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax.declarations import Declaration, Function
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import closing, closing_angle, skip_space, split_arguments, words

MAX_TEMPLATE_HOPS = 4

# Which argument of each macro is the struct. Plain `GET_TILING_DATA` reads the registered one.
_TYPE_ARGUMENT = {
    "REGISTER_TILING_DEFAULT": 0,
    "REGISTER_TILING_FOR_TILINGKEY": 1,
    "ASCENDC_TPL_TILING_STRUCT_SEL": 0,
    "GET_TILING_DATA_WITH_STRUCT": 0,
    "GET_TILING_DATA_PTR_WITH_STRUCT": 0,
    "GET_TILING_DATA_MEMBER": 0,
    "GetTilingData": 0,
}
TILING_USE = rf"(?:{'|'.join(_TYPE_ARGUMENT)})\s*[(<]"
# Only a unit whose text matches this can hold a misaligned struct: `pack(n)` below 8, or the
# attribute `packed`. Its literal start makes the search many times faster.
TIGHT_PACKING = (
    r"pack(?:(?<=\Wpack)\s*\((?!\s*(?:pop[^)]*|push|(?:push\s*,\s*)?(?:8|16))?\s*\))"
    r"|ed(?:__)?\s*(?:,[^;{]*)?(?:\)\s*\)|\]\]))"
)

_USE = re.compile(rf"\b({'|'.join(_TYPE_ARGUMENT)})\s*(?=[(<])")
_LOCAL_ALIAS = re.compile(r"\busing\s+(\w+)\s*=([^;]+);|\btypedef\s([^;{]+?)\b(\w+)\s*;")


class TilingUse(msgspec.Struct, frozen=True):
    place: Place
    spelling: str
    struct: Struct | None  # None: a template parameter that could not be traced


def tiling_uses(operator: Operator, root: str) -> list[TilingUse]:
    """The uses of plain structs in each build of a translation unit, one for each layout."""
    uses: dict[object, TilingUse] = {}
    for unit in units_of(operator, root):
        for use in _Finder(unit).uses():
            uses.setdefault(use.struct or use, use)
    return list(uses.values())


def plain_structs_at(unit: Unit, path: str, offset: int, spelling: str) -> list[Struct]:
    """Each plain struct that a type may mean at a place; nothing if it may mean anything else."""
    scope, layouts = _scope_at(unit, unit.preprocessed.files[path], offset)[0], PlainStructs(unit)
    structs = [layouts.of(type) for type in scope.types(spelling)]
    return list(filter(None, structs)) if all(structs) else []


def _scope_at(
    unit: Unit, file: SourceFile, offset: int, expansion: str = ""
) -> tuple[Scope, Function | None]:
    """The scope at a place, with the local aliases before it and in a macro's expansion."""
    function, text = file.function_at(offset), expansion
    if function:
        outer = Scope.of_body(unit, function)
        text = file.bare[function.body[0][0] : offset] + text
    else:
        earlier = [d for d in file.outline.declarations if d.start < offset]
        outer = Scope(unit, file.path, offset, earlier[-1].namespace if earlier else ())
    scope = Scope(unit, file.path, offset, outer.namespace, outer)
    for alias in _LOCAL_ALIAS.finditer(text):
        name, type = alias[1] or alias[4], (alias[2] or alias[3]).strip()
        scope.bindings[name] = Bound(type, outer if name in words(type) else scope)
    return scope, function


class _Finder:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._files = [f for f in unit.preprocessed.files.values() if unit.judges(f.path)]
        self._structs = PlainStructs(unit)

    def uses(self) -> Iterator[TilingUse]:
        seen: set[tuple[str, Function | None, tuple[str, ...], str]] = set()
        names = re.compile(rf"\b(?:{'|'.join(with_wrappers(_TYPE_ARGUMENT, self._files))})\b")
        for file in self._files:
            for match in self._compiled(names, file):
                start, end = match.start(), _call_end(file.bare, match.end())
                text = self._unit.expand(file.bare[start:end], file.path, start)
                for spelling in _named_types(text):
                    scope, function = _scope_at(self._unit, file, start, text)
                    aliases = tuple(b.text for b in scope.bindings.values() if b)
                    key = spelling, function, aliases, file.path
                    if key not in seen:  # an entry may name one struct for hundreds of keys
                        seen.add(key)
                        yield from self._uses(file.place(*match.span()), spelling, scope, function)

    def _uses(
        self, place: Place, spelling: str, scope: Scope, function: Function | None
    ) -> Iterator[TilingUse]:
        for type in self._traced(spelling, scope, function, MAX_TEMPLATE_HOPS):
            struct = self._structs.of(type)
            if struct or type.is_open:
                yield TilingUse(place, spelling, struct)

    def _compiled(self, pattern: re.Pattern[str], file: SourceFile) -> Iterator[re.Match[str]]:
        for match in pattern.finditer(file.bare):
            if self._unit.preprocessed.conditions_at(file.path, match.start()) is not None:
                yield match

    def _traced(
        self, spelling: str, scope: Scope, function: Function | None, hops: int
    ) -> Iterator[Type]:
        """The types that a text stands for. A template parameter is each argument given for it."""
        for type in scope.types(spelling):
            sources = list(self._arguments_for(type.name, scope, function)) if hops else []
            for argument, file, offset in sources:
                yield from self._traced(argument, *_scope_at(self._unit, file, offset), hops - 1)
            if not sources:
                yield type

    def _arguments_for(
        self, parameter: str, scope: Scope, function: Function | None
    ) -> Iterator[tuple[str, SourceFile, int]]:
        if not parameter.startswith("<"):
            return
        templates: list[Declaration | None] = [function, *(s.definition for s in scope.outward())]
        for template in filter(None, templates):
            names = [f"<{each.name}>" for header in scope.headers(template)[-1:] for each in header]
            if parameter not in names:
                continue
            index = names.index(parameter)
            mention = re.compile(rf"\b{re.escape(template.name)}\s*(?=<)")
            for file in self._files:
                for match in self._compiled(mention, file):
                    for argument in _arguments(file.bare, match.end())[index : index + 1]:
                        if f"<{argument}>" != parameter or file.path != template.path:
                            yield argument, file, match.start()


def _call_end(code: str, name_end: int) -> int:
    opening = skip_space(code, name_end)
    if code.startswith("<", opening):
        return closing_angle(code, opening) or name_end
    return (code.startswith("(", opening) and closing(code, opening)) or name_end


def _arguments(code: str, opening: int) -> list[str]:
    return split_arguments(code[opening + 1 : _call_end(code, opening) - 1])


def _named_types(text: str) -> Iterator[str]:
    for match in _USE.finditer(text):
        index = _TYPE_ARGUMENT[match[1]]
        yield from _arguments(text, match.end())[index : index + 1]
