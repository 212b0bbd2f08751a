"""Kernels that host code launches by name, with no operator registration."""

import re
from collections.abc import Iterable, Iterator

from ascendlint.project.macro_calls import with_wrappers
from ascendlint.project.operator import Operator
from ascendlint.source import Place
from ascendlint.syntax.file import SourceFile

_SIGNS = ("<<<", "ACLRT_LAUNCH_KERNEL", "aclrtlaunch_")
_LAUNCH = re.compile(
    r"\b(\w+)\s*(?:<[^;{}]{0,400}?>\s*)?<<<"
    r"|\bACLRT_LAUNCH_KERNEL\s*\(\s*(\w+)|\baclrtlaunch_(\w+)\s*\("
)


def direct_launches(operator: Operator, paths: Iterable[str]) -> dict[str, Place]:
    """The first launch of each kernel. Unit tests and code for CPU tests do not count."""
    project, found = operator.project, dict[str, Place]()
    for path in (path for path in paths if not project.unit_test_folder(path)):
        file = project.file(path)
        if not any(sign in file.source.text for sign in _SIGNS):
            continue
        for kernel, start, end in _launches(operator, file):
            units = operator.variants(path) if file.arms_at(start) else []
            compiled = (unit.preprocessed.conditions_at(path, start) for unit in units)
            if not units or any(each is not None for each in compiled):
                found.setdefault(kernel, file.place(start, end))
    return found


def _launches(operator: Operator, file: SourceFile) -> Iterator[tuple[str, int, int]]:
    """Each kernel's name, and where it is written, or the macro of this file that launches it."""
    for launch in _LAUNCH.finditer(file.bare):
        group = launch.lastindex or 0
        yield launch[group], *launch.span(group)
    macros = [name for name in with_wrappers(_SIGNS, [file]) if name not in _SIGNS]
    for call in file.invocations("|".join(macros)) if macros else ():
        text = operator.unit(file.path, None).expand(
            file.code[call.start : call.end], file.path, call.start
        )
        for launch in _LAUNCH.finditer(text):
            yield launch[launch.lastindex or 0], call.start, call.end
