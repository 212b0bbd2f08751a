"""Kernels that declare keys with bare `TILING_KEY_IS(n);` and choose code with `#if` arms."""

import re
from collections.abc import Iterator

import msgspec

from ascendlint.keys.built import KEY_TESTS, KEY_VARIABLE, Keys, KeyUse, holds_for
from ascendlint.source import Place
from ascendlint.syntax.arms import Arm
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.text import next_character, previous_character

_ON_THE_KEY = re.compile("|".join((KEY_VARIABLE, *KEY_TESTS)))
_BARE_ELSE = re.compile(r"\belse\b(?!\s+if\b)")
_COMPARED = re.compile(r"\b([A-Za-z_]\w*)\s*==[\s(]*(\d+)")


class OpenArm(msgspec.Struct, frozen=True):
    file: SourceFile
    arm: Arm
    test: str  # with macros expanded

    @property
    def place(self) -> Place:
        directive = next(each for each in self.file.directives if each.end == self.arm.start)
        text = self.file.uncommented[directive.start : directive.end]
        return self.file.place(directive.start, directive.start + len(text.rstrip()))


def open_arms(keys: Keys) -> Iterator[OpenArm]:
    unit = keys.unit
    for file in unit.preprocessed.files.values():
        for arm in file.arms:
            if unit.preprocessed.condition_of(arm):
                yield OpenArm(file, arm, unit.expand(arm.test, file.path, arm.start))


def key_arms(keys: Keys) -> list[OpenArm]:
    """The arms of each group that tests the key, from the first such test on."""
    found, groups = [], set()
    for each in open_arms(keys):
        if _ON_THE_KEY.search(each.test):
            groups.add(each.arm.group[0])
        if each.arm.group[0] in groups:
            found.append(each)
    return found


def armless(keys: Keys) -> list[KeyUse]:
    """The declarations of keys that no arm is compiled for, in a kernel that dispatches by arms."""
    idle = _idle(keys)
    return list(idle.values()) if idle and key_arms(keys) else []


def misnamed_arm(keys: Keys) -> tuple[OpenArm, str, list[KeyUse]] | None:
    """The first arm that compares an undefined name with a key that no other arm tests."""
    idle = _idle(keys)
    for arm in open_arms(keys) if idle else ():
        for name, number in _COMPARED.findall(arm.test):
            if int(number) in idle and name != KEY_VARIABLE and "KEY" in name.upper():
                return arm, name, list(idle.values())
    return None


def _idle(keys: Keys) -> dict[int, KeyUse]:
    declared = _only_declared(keys)
    tests = [each.test for each in key_arms(keys)] if declared else []
    compared = (pair for test in tests for pair in _COMPARED.findall(test))
    named = {int(number) for name, number in compared if name == KEY_VARIABLE}
    return {
        key: use
        for key, use in declared.items()
        if key not in named and all(holds_for(test, key) is False for test in tests)
    }


def _only_declared(keys: Keys) -> dict[int, KeyUse]:
    """Empty if ordinary code may serve such a key: an `else`, or a test of the variable itself."""
    bare = [use for use in keys.uses if _is_statement(keys, use)]
    if not bare or keys.are_templates:
        return {}
    unit = keys.unit
    texts = [unit.text_with_macros(function) for function in keys.functions]
    if len(bare) < len(keys.uses) and any(map(_BARE_ELSE.search, texts)):
        return {}
    if any(KEY_VARIABLE in unit.words(function) for function in unit.functions):
        return {}
    tested = {use.key for use in set(keys.uses).difference(bare)}
    return {use.key: use for use in bare if isinstance(use.key, int) and use.key not in tested}


def _is_statement(keys: Keys, use: KeyUse) -> bool:
    file = keys.unit.project.file(use.place.path)
    start, end = file.source.span(use.place)
    return (
        file.code.startswith(KEY_TESTS, start)
        and previous_character(file.code, start) in ";{}"
        and next_character(file.code, end) == ";"
    )
