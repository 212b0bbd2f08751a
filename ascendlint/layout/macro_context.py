"""Whether the tiling macros have what they need around them: their header and their namespace."""

import re

from ascendlint.layout.records import Struct
from ascendlint.project import Operator, sdk
from ascendlint.project.unit import Unit

HEADER = "register/tilingdata_base.h"

_SPELLING = re.compile(r'["<]([^">]+)')
_USING = re.compile(r"using\s+namespace\s+(?:::\s*)?optiling\b")
# These are known not to include it, nor to open its namespace.
_WITHOUT_MACROS = re.compile(
    r"[^.]*$|(?:std\w*|math|string|limits|securec)\.h$|(?:exe_)?graph/|tiling/platform/|acl/"
    r"|register/op_(?:def|def_registry|impl_registry)\.h$"
)


def lacks_header(operator: Operator, struct: Struct) -> bool:
    units = _real_units(operator, struct)
    return bool(units) and all(
        all(map(_WITHOUT_MACROS.match, _unseen_before(unit, struct))) for unit in units
    )


def lacks_namespace(operator: Operator, struct: Struct) -> bool:
    if "optiling" in struct.namespace[:1]:
        return False
    units = _real_units(operator, struct)
    texts = (file.uncommented for unit in units for file in unit.preprocessed.files.values())
    opens = re.compile(
        rf"{_USING.pattern}|using\s+(?:::)?optiling::|#\s*define.*namespace\s+optiling"
        r"|namespace\s+optiling\s*\{[^}]*#\s*include"
    )
    is_in_sight = bool(units) and not any(unit.preprocessed.missing for unit in units)
    return is_in_sight and not any(map(opens.search, texts))


def _real_units(operator: Operator, struct: Struct) -> list[Unit]:
    """The units around a struct that include the SDK, and so are no pasted snippets."""
    project = operator.project
    roots = [r for r in project.roots_of(struct.place.path) if r in operator.files]
    units = (operator.unit(root, None) for root in roots)
    return [
        unit
        for unit in units
        if struct.place.path in unit.preprocessed.files
        if any(
            sdk.HEADER.match(spelling)
            for path in unit.preprocessed.files
            if path in project.surveys
            for spelling in project.surveys[path].includes
        )
    ]


def _unseen_before(unit: Unit, struct: Struct) -> list[str]:
    """The headers that are included before a struct, and that are not in the project."""
    preprocessed, place = unit.preprocessed, struct.place
    start = preprocessed.files[place.path].source.offset(place.line, place.column)
    now = preprocessed.time_at(place.path, start)
    return [
        spelled[1]
        for file in preprocessed.files.values()
        for each in file.directives
        if each.keyword == "include" and (spelled := _SPELLING.match(each.text))
        if preprocessed.time_at(file.path, each.end) <= now
        if spelled[1].endswith(HEADER) or not unit.project.includes.resolve(file.path, spelled[1])
    ]
