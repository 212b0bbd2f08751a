"""The text is surely not C++, so the file does not build.

That ascendlint cannot parse some code is no proof of a fault: the code may use a rare feature, or a
macro from a header that is out of sight. Such a place is only listed as skipped. This rule reports
what no compiler accepts:

- a missing `;` at the end of a statement, a member or a class;
- a file that is cut off, or a bracket, string, comment or `#if` with no partner;
- prose, Markdown, the markers of a merge conflict, or full-width punctuation outside a comment;
- an operator with nothing after it, as in `count = ;`.

| Severity | When |
|---|---|
| error | One of the above, in code that a build compiles. |
| warning | The same, under an `#if` that the build leaves open. |
| silent | A macro could explain it, or no checked build compiles it. |
| silent | The file is a snippet with `...` in place of some code, or a generator's template. |
| silent | An `#include` in the middle of a statement or a list joins the file to another. |

One such fault can make all that follows it look wrong, so a file gets one finding, or one for each
missing `;` or operand. The other rules skip a function that does not parse.

## Bad

```cpp
__aicore__ inline void Twice(LocalTensor<float>& x, int32_t count)
{
    AscendC::Muls(x, x, 2.0f, count)
    AscendC::PipeBarrier<PIPE_V>();
}
```

## Good

```cpp
__aicore__ inline void Twice(LocalTensor<float>& x, int32_t count)
{
    AscendC::Muls(x, x, 2.0f, count);
    AscendC::PipeBarrier<PIPE_V>();
}
```
"""

import os
import re
from collections.abc import Container, Iterator
from functools import partial

from ascendlint.finding import Finding, Note, Rule, Severity, Skip, Unresolved
from ascendlint.project import Operator
from ascendlint.project.unit import Unit
from ascendlint.syntax import malformed
from ascendlint.syntax import nodes as n
from ascendlint.syntax.arms import is_balanced, rival_ranges
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.lower import parse_expression
from ascendlint.syntax.malformed import Malformation, MayBeMacro
from ascendlint.syntax.semicolons import missing_semicolons
from ascendlint.syntax.text import blank_ranges, previous_character

RULE = Rule("syntax-error")

_SHARED_ENDINGS = (".inc", ".inl")  # other languages have them too
_MACRO_STYLE = re.compile(r"[A-Z][A-Z0-9_]+$|_|PRI")
_ASSIGNED = re.compile(r"(\w+) ?=(?!=)")
_STATEMENT_HEAD = re.compile(r"^[ \t]*(\w+)[ \t]*(?:\(.*\))?[ \t]*$", re.MULTILINE)


def check(operator: Operator) -> Iterator[Finding | Skip]:
    for file in map(operator.project.file, operator.files):
        if file.refusal:
            continue
        unclosed = malformed.unclosed_text(file)
        if (unclosed or not file.parses_clean) and not file.has_placeholders:
            for unit in _units(operator, file.path):
                faults = [unclosed] if unclosed else _faults(unit, file)
                yield from (_finding(unit, file, fault) for fault in faults)


def _units(operator: Operator, path: str) -> Iterator[Unit]:
    """The builds of one file that compiles this one."""
    root = min(operator.project.roots_of(path), default=path)
    if not root.lower().endswith(_SHARED_ENDINGS):
        yield from (unit for unit in operator.units(root) if path in unit.preprocessed.files)


def _faults(unit: Unit, file: SourceFile) -> list[Malformation]:
    if _is_spliced(unit, file):
        return []
    live = [arm for arm in file.arms if unit.preprocessed.condition_of(arm) is not None]
    hidden = [(arm.start, arm.end) for arm in file.arms if arm not in live]
    code = blank_ranges(file.bare, hidden + rival_ranges(live, file.code, strict=True))
    may_be_macro = partial(_may_be_macro, unit, frozenset(_ASSIGNED.findall(code)))
    if foreign := malformed.foreign_text(code, may_be_macro):
        return [foreign]
    if bracket := malformed.unmatched_bracket(code):
        return [] if _may_hide_bracket(unit, file, code, may_be_macro) else [bracket]
    operands = list(malformed.missing_operands(code, may_be_macro))
    return operands or list(missing_semicolons(code, may_be_macro))


def _is_spliced(unit: Unit, file: SourceFile) -> bool:
    """Whether an `#include` joins a file to another within a statement or a list."""
    name = os.path.basename(file.path)
    return any(
        previous_character(other.code, directive.start) not in (";{}" if other is file else ";}")
        for other in unit.preprocessed.files.values()
        for directive in other.directives
        if directive.keyword == "include" and (other is file or name in directive.text)
    )


def _may_be_macro(unit: Unit, assigned: Container[str], name: str) -> bool:
    """Whether a name may stand for something that is not a plain expression."""
    if macros := unit.preprocessed.macros_named(name):
        return any(isinstance(parse_expression(macro.body), n.Unknown) for macro in macros)
    return bool(_MACRO_STYLE.match(name)) and name not in assigned and not unit.named(name)


def _may_hide_bracket(unit: Unit, file: SourceFile, code: str, may_be_macro: MayBeMacro) -> bool:
    """Whether a macro, an open `#if` or another file may hold the partner of a bracket."""
    preprocessed = unit.preprocessed
    used = preprocessed.macros_among(unit.words_in(code))
    texts = [macro.body for name in used for macro in preprocessed.macros_named(name)]
    texts += [code[arm.start : arm.end] for arm in file.arms if preprocessed.condition_of(arm)]
    texts += [other.code for other in preprocessed.files.values() if other is not file]
    unseen = set(_STATEMENT_HEAD.findall(code)) - used if preprocessed.missing else ()
    return not all(map(is_balanced, texts)) or any(map(may_be_macro, unseen))


def _finding(unit: Unit, file: SourceFile, fault: Malformation) -> Finding:
    place, opened = file.place(fault.start, fault.end), fault.opened_at
    conditions = unit.preprocessed.conditions_at(file.path, fault.start)
    function = file.function_at(fault.start)
    return RULE.finding(
        Severity.ERROR,
        place,
        fault.message,
        notes=[] if opened is None else [Note(file.place(opened, opened + 1), "it opens here")],
        help=fault.help,
        symbol=f"{function.name if function else ''}:{fault.kind}",
        unresolved=[Unresolved(place, "an `#if` may leave it out")] if conditions != () else (),
    )
