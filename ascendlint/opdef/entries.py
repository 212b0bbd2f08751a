"""A kernel's entry as one build sees it: its parameters, and which holds the tiling data."""

import re
from collections.abc import Sequence

import msgspec

from ascendlint.finding import Unresolved
from ascendlint.project.bodies import Unreadable
from ascendlint.project.kernel_builds import KernelBuild
from ascendlint.project.unit import Unit
from ascendlint.source import Place
from ascendlint.syntax import nodes as n
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.text import IDENTIFIER, blank_ranges, closing, split_arguments

_TILING_READ = re.compile(r"GET_TILING_DATA\w*")
# In place of a parameter, after its name, or with arguments.
_MACRO = re.compile(r"^(?:GM_ADDR\s+\w+\s+)?(?!GM_ADDR\b)[A-Z]\w*\s*$|\b[A-Z][A-Z\d_]+\s*\(")
_MAX_CALL_DEPTH = 3


class Parameter(msgspec.Struct, frozen=True):
    name: str
    has_default: bool


def entries_named(unit: Unit, name: str) -> list[Function]:
    """One for each open `#if` arm. The build makes `__global__` mean `inline`, so it may lack."""
    own = [
        function
        for function in unit.project.file(unit.root).functions
        # An `#if` may choose between two heads for one body.
        if function.name == name
        and unit.preprocessed.conditions_at(unit.root, function.body[0][0]) is not None
    ]
    named = own or [function for function in unit.functions if function.name == name]
    return [f for f in named if f.is_entry] or [f for f in named if not f.class_name]


def entries_of(build: KernelBuild, unit: Unit) -> list[Function]:
    """The entries that the build calls, or all of them if none has the name."""
    named = entries_named(unit, build.config.entry) if build.config.entry else []
    return named or [function for function in unit.functions if function.is_entry]


def parameters_of(unit: Unit, entry: Function) -> list[Parameter] | None:
    """With macros expanded. Of an open `#if` group in the list, the first arm counts.

    None if a `...` or a macro that is out of sight stands for some of them.
    """
    file = unit.project.file(entry.path)
    is_live = {arm: unit.preprocessed.condition_of(arm) is not None for arm in file.arms}
    hidden = [
        (arm.start, arm.end)
        for arm in file.arms
        if not is_live[arm] or (entry.start < arm.start and any(map(is_live.get, arm.earlier)))
    ]
    code = blank_ranges(file.code, hidden)
    head = re.compile(rf"\b{entry.name}\s*\(").search(code, entry.start)
    start = head.end() if head else entry.end
    text = unit.expand(code[start : (closing(code, start - 1) or 1) - 1], entry.path, start)
    parts = [part.partition("=") for part in split_arguments(text) if part != "void"]
    if "..." in text or "…" in text or any(_MACRO.search(name) for name, _, _ in parts):
        return None
    return [Parameter("".join(IDENTIFIER.findall(name)[-1:]), bool(eq)) for name, eq, _ in parts]


def open_conditions(unit: Unit, entry: Function) -> list[Unresolved]:
    """The `#if`s that the build decides, around an entry or among its parameters."""
    arms = (
        a for a in unit.project.file(entry.path).arms if entry.start < a.start < entry.body[0][0]
    )
    tests = [*(unit.conditions_of(entry) or ()), *map(unit.preprocessed.condition_of, arms)]
    reason = "it depends on an `#if` that the build decides"
    return [Unresolved(unit.place(entry), reason)] if any(tests) else []


def tiling_reads(
    unit: Unit, function: Function, names: Sequence[str], depth: int = 0
) -> dict[str, Place]:
    """Those of a function's parameters that reach a `GET_TILING_DATA`, and where."""
    try:
        body = unit.body(function)
    except Unreadable:
        return {}
    calls = [node for node in n.walk(body.block) if isinstance(node, n.Call) and node.arguments]
    found: dict[str, Place] = {}
    for call in calls:
        if _TILING_READ.fullmatch(call.name) and (name := _bare(call.arguments[-1])) in names:
            found.setdefault(name, body.place(call))
    for call in calls if not found and depth < _MAX_CALL_DEPTH else ():
        passed = [_bare(argument) for argument in call.arguments]
        if set(passed).isdisjoint(names):
            continue
        callees = [
            f for f in unit.functions if f.name == call.name and len(f.parameters) == len(passed)
        ]
        if len(callees) == 1:
            given = {
                p.name: name
                for p, name in zip(callees[0].parameters, passed, strict=True)
                if name in names
            }
            for inner, place in tiling_reads(unit, callees[0], list(given), depth + 1).items():
                found.setdefault(given[inner], place)
            if found:
                break
    return found


def _bare(expression: n.Expression) -> str:
    while isinstance(expression, n.Cast):
        expression = expression.operand
    return (isinstance(expression, n.Name) and expression.plain) or ""
