"""Follow the directives of a translation unit for one chip.

A condition is true, false or open. It is open when it tests a macro that the build may set, such
as a data type, and then the arms on both sides of it are kept.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, SkipKind
from ascendlint.project import sdk
from ascendlint.project.chips import ALL_CHIPS, UNKNOWN, Chip
from ascendlint.syntax.arms import Arm
from ascendlint.syntax.conditions import DEFINED
from ascendlint.syntax.constants import evaluate
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.macros import Expander, Macro
from ascendlint.syntax.scan import Directive

if TYPE_CHECKING:
    from ascendlint.project.project import Project

MAX_INCLUDE_DEPTH = 200  # as in gcc and clang

_INCLUDED = re.compile(r'["<]([^">]+)')
_LIBRARY_HEADER = re.compile(
    r"(?:std\w+|math|string|assert|limits|float|inttypes|unistd|fcntl|time|errno|securec)\.h$"
    r"|(?:sys|torch\w*|ATen|c10|pybind11|gtest)/"
)
_FAMILY_MACROS = {
    f"__DAV_{chip.family}{core}__" for chip in ALL_CHIPS for core in ("", "_CUBE", "_VEC")
}
_UNDEFINED = sdk.CPU_TEST_MACROS | {"__CCE_AICORE__", "__NPU_ARCH__", "_WIN32", "_MSC_VER"}


class Pragma(msgspec.Struct, frozen=True):
    path: str
    offset: int
    text: str
    is_open: bool  # it stands under an open condition


class Preprocessed:
    def __init__(self, project: Project, root: str, chip: Chip | None) -> None:
        self._project = project
        self.files: dict[str, SourceFile] = {}  # in the order of inclusion
        self.missing: list[str] = []  # includes that are out of sight, and not the SDK's
        self.refused: list[Skip] = []  # directives that are past a limit
        self.pragmas: list[Pragma] = []
        self._live: dict[Arm, str] = {}  # the open condition of each arm that may be compiled
        self._included_under: dict[str, tuple[str, ...]] = {}
        # Time is counted in directives, so that a macro or pragma can be looked up as of a place.
        self._now = 0
        self._clock: dict[str, list[tuple[int, int]]] = {}
        self._history: dict[str, list[tuple[int, tuple[Macro, ...]]]] = {}
        self._cores: dict[str, str] = {}
        self._undefined = _UNDEFINED if chip is UNKNOWN else _UNDEFINED | _FAMILY_MACROS
        self._predefine(chip)
        self._follow(root, (), 0)

    @property
    def signature(self) -> frozenset[tuple[Arm, str]]:
        """Equal for two chips that compile the same text."""
        return frozenset(self._live.items())

    @property
    def missing_code(self) -> list[str]:
        """The missing includes that may hold the project's code. A tiling header holds data."""
        own = (header for header in self.missing if not _LIBRARY_HEADER.match(header))
        return [header for header in own if "tiling" not in header.lower()]

    def condition_of(self, arm: Arm) -> str | None:
        """None if the arm is left out, empty if it is compiled, or else what decides it."""
        return self._live.get(arm)

    def conditions_at(self, path: str, offset: int) -> tuple[str, ...] | None:
        """The open conditions that a place is compiled under; None if it is left out."""
        if path not in self.files:
            return None
        conditions = list(self._included_under[path])
        for arm in self.files[path].arms_at(offset):
            if arm not in self._live:
                return None
            conditions.append(self._live[arm])
        return tuple(filter(None, conditions))

    def time_at(self, path: str, offset: int) -> int:
        """Orders places of different files as the compiler meets them."""
        ticks = self._clock.get(path)
        return ticks[bisect_right(ticks, (offset, self._now)) - 1][1] if ticks else self._now

    def may_define(self, name: str) -> bool:
        return name in self._history and any(macros for _, macros in self._history[name])

    def macros_among(self, names: Iterable[str]) -> set[str]:
        return self._history.keys() & names

    def macros_named(self, name: str) -> list[Macro]:
        """Every definition that the name ever has."""
        return [macro for _, macros in self._history.get(name, ()) for macro in macros]

    def expander(self, path: str, start: int, end: int) -> Expander:
        """Expands with the macros that are in force in a range of a file."""
        first, last = self.time_at(path, start), self.time_at(path, end)

        def definitions(name: str) -> Sequence[Macro]:
            for time, macros in reversed(self._history.get(name, ())):
                if time <= last and (macros or time <= first):
                    return macros
            return ()

        return Expander(definitions)

    def _predefine(self, chip: Chip | None) -> None:
        values = {"__cplusplus": "201703L"}
        if chip:  # a name in place of a number leaves the tests of it open
            values["__CCE_AICORE__"] = str(chip.aicore or "__cce_aicore")
            values["__NPU_ARCH__"] = str(chip.npu_arch or "__npu_arch")
            values[f"__DAV_{chip.family}__"] = "1"
        if chip and chip.mix:  # one text is compiled for both kinds of core
            for family in ("", f"_{chip.family}"):
                self._cores[f"__DAV{family}_CUBE__"] = "ASCEND_IS_AIC"
                self._cores[f"__DAV{family}_VEC__"] = "ASCEND_IS_AIV"
        for name, body in (*values.items(), *self._project.options.defines):
            if macro := Macro.parse(f"{name} {body}"):
                self._cores.pop(name, None)
                self._history[macro.name] = [(0, (macro,))]

    def _follow(self, path: str, outer: tuple[str, ...], depth: int) -> None:
        file = self.files[path] = self._project.file(path)
        self._included_under[path] = outer
        clock = self._clock[path] = [(0, self._now)]
        starting = {arm.start: arm for arm in file.arms}
        around: list[Arm] = []
        verdicts: dict[Arm, list[bool | str]] = {}  # of each group's arms so far
        for directive in file.directives:
            while around and around[-1].end <= directive.start:
                around.pop()
            live = not around or around[-1] in self._live
            conditions = (*outer, *filter(None, map(self._live.get, around)))
            if arm := starting.get(directive.end):
                earlier = verdicts.setdefault(arm.group[0], [])
                if live and True not in earlier:
                    try:
                        verdict = self._test(arm.test, conditions)
                    except Unanalysable as reason:
                        self._refuse(path, directive, f"a condition is left open: {reason}")
                        verdict = arm.test
                    earlier.append(self._decide(arm, verdict, earlier))
                around.append(arm)
            elif live:
                self._now += 1
                self._obey(directive, path, conditions, depth)
                clock.append((directive.end, self._now))

    def _refuse(self, path: str, directive: Directive, reason: str) -> None:
        line = self.files[path].source.line_of(directive.start)
        self.refused.append(Skip(path, line, reason, SkipKind.LIMIT))

    def _decide(self, arm: Arm, verdict: bool | str, earlier: list[bool | str]) -> bool | str:
        verdict = verdict if isinstance(verdict, bool) else arm.is_default or verdict
        if verdict:
            parts = [f"!({text})" for text in earlier if text]
            self._live[arm] = " && ".join(parts + [f"({verdict})"] * (verdict is not True))
        return verdict

    def _test(self, test: str, conditions: tuple[str, ...]) -> bool | str:
        """The verdict, or what remains of the test if it is open."""

        def certain(name: str) -> Sequence[Macro]:
            holding = [m for m in self._current(name) if _implied(m.condition, conditions)]
            return holding[-1:] if holding[-1:] == list(self._current(name)[-1:]) else ()

        def defined(match: re.Match[str]) -> str:
            name = match[1] or match[2]
            if name in self._cores:
                return self._cores[name]
            if any(_implied(macro.condition, conditions) for macro in self._current(name)):
                return "1"
            absent = not self._current(name) and (name in self._history or name in self._undefined)
            return "0" if absent else f"__defined_{name}"

        def leftover(match: re.Match[str]) -> str:
            return self._cores.get(match[0], "0" if match[0] in self._undefined else match[0])

        text = DEFINED.sub(defined, Expander(certain).expand(DEFINED.sub(defined, test)))
        text = re.sub(r"\w+", leftover, " ".join(text.split()))
        value = evaluate(parse_expression(text), lambda _: None)
        return bool(value.value) if value else text

    def _current(self, name: str) -> tuple[Macro, ...]:
        return self._history[name][-1][1] if name in self._history else ()

    def _obey(
        self, directive: Directive, path: str, conditions: tuple[str, ...], depth: int
    ) -> None:
        if directive.keyword == "include" and (spelled := _INCLUDED.match(directive.text)):
            self._include(path, directive, spelled[1], conditions, depth)
        elif directive.keyword == "pragma":
            self.pragmas.append(Pragma(path, directive.end, directive.text, bool(conditions)))
        elif directive.keyword in ("define", "undef"):
            macro = Macro.parse(directive.text, conditions)
            if macro and not sdk.MACRO.match(macro.name):
                # A definition replaces those that can only be in force when it is too.
                kept = [
                    m for m in self._current(macro.name) if not _implied(conditions, m.condition)
                ]
                macros = (*kept, macro) if directive.keyword == "define" else tuple(kept)
                self._history.setdefault(macro.name, []).append((self._now, macros))

    def _include(
        self, path: str, at: Directive, spelling: str, conditions: tuple[str, ...], depth: int
    ) -> None:
        target = self._project.includes.resolve(path, spelling)
        if target in self.files:
            earlier = self._included_under[target]
            self._included_under[target] = tuple(c for c in earlier if c in conditions)
        elif target and depth < MAX_INCLUDE_DEPTH:
            self._follow(target, conditions, depth + 1)
            if self.files[target].refusal:
                self.missing.append(spelling)
        elif target:
            reason = f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"
            self._refuse(path, at, f"`{spelling}` is not included: {reason}")
            self.missing.append(spelling)
        elif "." in spelling and not sdk.HEADER.match(spelling):
            self.missing.append(spelling)


def _implied(wanted: Sequence[str], holding: Sequence[str]) -> bool:
    return all(condition in holding for condition in wanted)
