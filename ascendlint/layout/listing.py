"""The structs that `ascendlint layout` shows for some files."""

import re
from collections.abc import Collection, Iterable, Iterator

from ascendlint.closure import closure
from ascendlint.layout.macro_structs import macro_structs
from ascendlint.layout.plain_structs import ANONYMOUS, PlainStructs
from ascendlint.layout.records import Struct
from ascendlint.layout.sides import units_of
from ascendlint.layout.tiling_uses import TILING_USE, tiling_uses
from ascendlint.project import Operator, Project
from ascendlint.syntax.declarations import Alias, Class

_MAY_MATTER = re.compile(rf"\b(?:struct|class|union)\b[^;]*\{{|{TILING_USE}")


def tiling_structs(project: Project, paths: Collection[str]) -> list[Struct]:
    """The tiling structs that these files define, or name as their tiling data."""
    return _in_order(_tiling_structs(project, paths))


def tiling_structs_of(operator: Operator, paths: Collection[str]) -> list[Struct]:
    """As `tiling_structs`, but only as one operator compiles them."""
    return _in_order(_of_operator(operator, paths, _that_may_matter(operator.project, paths)))


def structs_named(project: Project, paths: Collection[str], name: str) -> list[Struct]:
    """Any struct of this name. A template that is tiling data comes as it is instantiated."""
    mention = re.compile(rf"\b{re.escape(name.rpartition('::')[2])}\b")
    holders = [path for path in paths if mention.search(project.file(path).source.text)]

    def wanted(structs: Iterable[Struct]) -> list[Struct]:
        suffix = "::" + name.removeprefix("::")
        return [struct for struct in structs if f"::{struct.qualified_name}".endswith(suffix)]

    found = wanted(_tiling_structs(project, set(holders)))
    places = {struct.place for struct in found}
    others = wanted(s for path in holders for s in _plain_structs(project, path, mention))
    return _in_order([*found, *(other for other in others if other.place not in places)])


def _in_order(structs: Iterable[Struct]) -> list[Struct]:
    distinct: dict[object, Struct] = {}
    for struct in structs:
        shape = tuple((field.name, field.offset, field.size) for field in struct.fields)
        distinct.setdefault((struct.place, struct.size, shape), struct)
    # A template that is used with known arguments need not be shown with open ones too.
    sized = {struct.place for struct in distinct.values() if struct.size is not None}
    kept = (s for s in distinct.values() if not (s.arguments and s.unknown and s.place in sized))
    return sorted(kept, key=lambda struct: struct.place)


def _tiling_structs(project: Project, paths: Collection[str]) -> Iterator[Struct]:
    plain = _that_may_matter(project, paths)
    folders = {project.folder_of(p) for p in (*paths, *closure(plain, project.compiled_into))}
    for operator in map(project.operator, sorted(folders)):
        yield from _of_operator(operator, paths, plain)
        project.release()


def _that_may_matter(project: Project, paths: Collection[str]) -> set[str]:
    return {path for path in paths if _MAY_MATTER.search(project.file(path).source.text)}


def _of_operator(operator: Operator, paths: Collection[str], plain: set[str]) -> Iterator[Struct]:
    for path in operator.files:
        if path in paths:
            yield from macro_structs(operator, path)
    yield from _used_in(operator, plain)


def _used_in(operator: Operator, paths: set[str]) -> Iterator[Struct]:
    included = operator.project.includes.included
    for root in operator.roots_mentioning(TILING_USE) if paths else ():
        if paths.isdisjoint(closure([root], included)):
            continue
        for use in tiling_uses(operator, root):
            for struct in use.struct.with_nested() if use.struct else ():
                places = (struct.place.path, use.place.path)
                if struct.name != ANONYMOUS and not paths.isdisjoint(places):
                    yield struct


def _plain_structs(project: Project, path: str, name: re.Pattern[str]) -> Iterator[Struct]:
    """As the first file that includes it compiles each, since that may set packing or a length."""
    for declaration in project.file(path).declarations:
        if isinstance(declaration, Class | Alias) and name.fullmatch(declaration.name):
            yield from _as_compiled(project, declaration)


def _as_compiled(project: Project, declaration: Class | Alias) -> list[Struct]:
    for root in (*project.roots_of(declaration.path), declaration.path):
        for unit in units_of(project.operator(project.folder_of(root)), root):
            if unit.compiles(declaration):
                return PlainStructs(unit).declared_by(declaration)
    return []
