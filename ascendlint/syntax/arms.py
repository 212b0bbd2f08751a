"""The arms of `#if` groups: their conditions, and which can be parsed side by side."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from ascendlint.syntax.conditions import contradict
from ascendlint.syntax.scan import Directive
from ascendlint.syntax.text import blank_strings, next_character, previous_character, skip_space

_TESTS = {
    "if": "{}",
    "ifdef": "defined({})",
    "ifndef": "!defined({})",
    "elif": "{}",
    "elifdef": "defined({})",
    "elifndef": "!defined({})",
    "else": "1",
}
_CONTINUES = re.compile(r"else\b|catch\b|[^\w{}(*+\-;:]")


class Arm(msgspec.Struct, eq=False):
    """The text between one directive of a group and the next."""

    test: str  # this arm's own condition, as an `#if` expression
    start: int
    end: int
    group: list["Arm"]  # the arms of its group in order, itself among them
    is_default: bool  # `#ifndef X` around `#define X`: an include guard or a default value

    def __contains__(self, offset: int) -> bool:
        return self.start <= offset < self.end

    @property
    def earlier(self) -> list["Arm"]:
        return self.group[: self.group.index(self)]

    @property
    def condition(self) -> str:
        """What must hold for the arm to be compiled, given that its group is."""
        own = [] if self.test == "1" and self.earlier else [f"({self.test})"]
        return " && ".join([*(f"!({arm.test})" for arm in self.earlier), *own])


def find_arms(directives: Sequence[Directive], size: int) -> list[Arm]:
    """Every arm, in the order of the text. A group left open ends with the file."""
    arms: list[Arm] = []
    open_groups: list[list[Arm]] = []
    for directive in directives:
        keyword = directive.keyword
        if keyword in ("if", "ifdef", "ifndef"):
            open_groups.append([])
        elif not open_groups:
            continue
        group = open_groups[-1]
        if group and (keyword in _TESTS or keyword == "endif"):
            group[-1].end = directive.start
        if keyword == "endif":
            open_groups.pop()
        elif keyword in _TESTS:
            test = _TESTS[keyword].format(directive.text)
            group.append(Arm(test, directive.end, size, group, is_default=False))
            arms.append(group[-1])
        elif keyword == "define" and len(group) == 1:
            tested = re.fullmatch(r"!\s*defined[\s(]*(\w+)[\s)]*", group[0].test)
            if tested and re.match(rf"{tested[1]}\b", directive.text):
                group[0].is_default = True
    return arms


def by_group(arms: Iterable[Arm]) -> Iterable[list[Arm]]:
    """Only the given arms, where `Arm.group` holds all."""
    groups: dict[Arm, list[Arm]] = {}
    for arm in arms:
        groups.setdefault(arm.group[0], []).append(arm)
    return groups.values()


def exclusive(first: Iterable[Arm], second: Iterable[Arm]) -> bool:
    """Whether no build compiles both places, each given by the arms around it."""
    others = list(second)
    return any(
        (one is not other and one.group is other.group)
        or contradict((one.condition, other.condition))
        for one in first
        for other in others
    )


def is_balanced(code: str) -> bool:
    code = blank_strings(code)
    return code.count("{") == code.count("}") and code.count("(") == code.count(")")


def holds_whole_statements(group: Sequence[Arm], code: str) -> bool:
    """Whether each arm could stand between braces, as opposed to splitting a statement."""
    if previous_character(code, group[0].start) not in ";{}":
        return False
    if _CONTINUES.match(code, skip_space(code, group[-1].end)):
        return False
    # An arm may end in a macro call with no `;`, unless that is a signature and its body follows.
    endings = ";}" if next_character(code, group[-1].end) in ("{", ":") else ";})"
    texts = (code[arm.start : arm.end].strip() for arm in group)
    return all(
        text[-1] in endings and text[0] != "}" and is_balanced(text) and not _CONTINUES.match(text)
        for text in texts
        if text
    )


def rival_ranges(arms: Iterable[Arm], code: str, *, strict: bool) -> list[tuple[int, int]]:
    """The arms to leave out so that the rest parses as one text.

    Arms with unbalanced brackets never parse side by side. `strict` also counts any that split a
    statement. The first arm of each such group stays.
    """
    return [
        (arm.start, arm.end)
        for group in by_group(arms)
        if len(group) > 1
        and not (
            holds_whole_statements(group, code)
            if strict
            else all(is_balanced(code[arm.start : arm.end]) for arm in group)
        )
        for arm in group[1:]
    ]
