"""What the rules about tiling structs cannot resolve around a declaration or a kernel."""

import re
from collections.abc import Iterable, Iterator

from ascendlint.finding import Unresolved
from ascendlint.layout.registrations import READ_DEFAULT
from ascendlint.project import Operator
from ascendlint.project.unit import Unit
from ascendlint.source import Place

_INCLUDED = re.compile(r'["<]([^">]+)')
# These say nothing about an operator's tiling data.
_LIBRARY_HEADER = re.compile(
    r"(?:std\w*|math|string|limits|float|assert|inttypes|time|unistd|securec|kernel_\w+_intf)\.h$"
    r"|sys/|ascendc/|tiling/(?!.*tiling_data)"
)
_DEFINES_READ = re.compile(rf"{READ_DEFAULT}\b")


def unseen_headers(unit: Unit, may: str) -> list[Unresolved]:
    """The includes that are out of sight. `may` says what one of them may do."""
    missing = {each for each in unit.preprocessed.missing if not _LIBRARY_HEADER.match(each)}
    return [
        Unresolved(file.place(each.start, each.end), f"`{name[1]}` is out of sight, and may {may}")
        for file in (unit.preprocessed.files.values() if missing else ())
        for each in file.directives
        if each.keyword == "include" and (name := _INCLUDED.match(each.text)) and name[1] in missing
    ]


def open_conditions(place: Place, conditions: Iterable[str]) -> list[Unresolved]:
    spelled = (text.replace("__defined_", "defined ") for text in sorted(conditions))
    return [Unresolved(place, f"the build decides `#if {text}`") for text in spelled]


def unless_built(operator: Operator, unit: Unit, place: Place) -> Iterator[Unresolved]:
    """Why the operator's build, which generates and sizes tiling data, may pass over a kernel."""
    if operator.definitions:
        if all(build.path != unit.root or build.unresolved for build in operator.kernel_builds):
            yield Unresolved(place, "no `OP_ADD` names this kernel file")
        return
    preprocessed = unit.preprocessed
    for file in preprocessed.files.values():
        for each in file.directives:
            is_own = each.keyword == "define" and _DEFINES_READ.match(each.text)
            if is_own and preprocessed.conditions_at(file.path, each.start) is not None:
                reason = f"the kernel has a `{READ_DEFAULT}` of its own"
                yield Unresolved(file.place(each.start, each.end), reason)
    if operator.launches(unit.root):
        yield Unresolved(place, "the kernel is launched directly")
