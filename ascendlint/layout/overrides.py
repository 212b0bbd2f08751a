"""Whether a build can give a type's name another meaning than the one that it has here."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ascendlint.closure import closure
from ascendlint.project import Project
from ascendlint.source import Place
from ascendlint.syntax.arms import Arm
from ascendlint.syntax.declarations import Alias
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.integers import integer_type
from ascendlint.syntax.text import words

_KEYWORDS = {"std", "float", "signed", "unsigned", "short", "long", "int", "char"}


class _Meaning(NamedTuple):
    text: str
    is_conditional: bool


def is_overridable(project: Project, spelling: str, used_at: Place) -> bool:
    """By `-D`, an `#if`, a template argument or an includer, at any step of a chain of aliases."""
    files = list(map(project.file, closure([used_at.path], project.includes.included)))
    given = dict(project.options.defines)
    pending, seen = [spelling], set(_KEYWORDS)
    while pending:
        if "<" in (text := pending.pop()) or "(" in text:
            return True
        for name in words(re.sub(r"\w+\s*::", "", text)) - seen:
            seen.add(name)
            meanings = [each for file in files for each in _meanings(file, name)]
            if name in given or any(each.is_conditional for each in meanings):
                return True
            texts = {each.text for each in meanings}
            if len(texts) > 1 or not (texts or integer_type(name)):
                return True
            pending += texts
    return False


def _meanings(file: SourceFile, name: str) -> Iterator[_Meaning]:
    """In every arm, since the build may choose one that is left out here."""
    if name not in file.source.text:
        return
    defined = re.compile(rf"{name}\b")
    found = [
        (each.text.removeprefix(name), each.start)
        for each in file.directives
        if each.keyword == "define" and defined.match(each.text)
    ]
    found += [
        (d.type, d.start) for d in file.declarations if isinstance(d, Alias) and d.name == name
    ]
    for text, offset in found:
        arms = file.arms_at(offset)
        yield _Meaning(text, any(name in words(a.test) or not _is_guard(file, a) for a in arms))


def _is_guard(file: SourceFile, arm: Arm) -> bool:
    outside = file.bare[: arm.start] + file.bare[arm.end :]
    return arm.is_default and arm is file.arms[0] and not outside.strip()
