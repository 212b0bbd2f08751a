"""A `NOLINT` comment names one of these rules, but hides nothing.

The fault was mended, or the comment is on the wrong line. Left there, it would hide the next fault
on that line. The finding is `info`; to make it fail a run, raise it under `[severity]`.

| Severity | When |
|---|---|
| info | The named rule ran on the file and has no finding on the lines that the comment covers. |
| info | A `NOLINTBEGIN` has no `NOLINTEND` of the same name. |
| silent | The name is not one of these rules, or is a pattern that starts with `*`. It may be another tool's. |
| silent | A rule that it names did not run on the file, because of `--select`, `--ignore` or the settings. So `--select unused-suppression` alone finds nothing. |
| silent | Part of the file does not parse, or the rule skipped a place in an operator that compiles the file. |
| silent | The lines are in an `#if` arm that no checked build compiles. |
| silent | It hides a finding that the model would refute, or that is also in the baseline. `--no-confirm` and `--no-baseline` need it. |

Each name in a comment is judged by itself. The verdict holds for the chips and macros of the run:
if you check one chip at a time with `--soc`, a comment may be needed for another, so ignore this
rule in those runs.

## Bad

```cpp
BEGIN_TILING_DATA_DEF(ScaleTilingData)
TILING_DATA_FIELD_DEF(float, scale);  // NOLINT(tiling-field-type) the kernel needs a double
END_TILING_DATA_DEF;
```

## Good

```cpp
BEGIN_TILING_DATA_DEF(ScaleTilingData)
TILING_DATA_FIELD_DEF(double, scale);  // NOLINT(tiling-field-type) the kernel needs a double
END_TILING_DATA_DEF;
```
"""  # noqa: E501

from collections.abc import Iterator

from ascendlint.finding import Finding, Rule, Severity, Skip
from ascendlint.project import Operator, Project
from ascendlint.project.unit import Unit
from ascendlint.rules import all_rules
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.nolint import Suppression, suppressions_in

RULE = Rule("unused-suppression")


def check(operator: Operator) -> Iterator[Finding | Skip]:
    """Every suspect. The engine, which has all operators' findings, clears those that are used."""
    project = operator.project
    for file in map(project.file, operator.files):
        if "NOLINT" not in file.source.text:
            continue
        ours = list(filter(_is_ours, suppressions_in(file.source, file.comments)))
        if ours and not project.parse_problems(file.path):
            units = list(_units_with(project, file.path)) if file.arms else []
            yield from (_finding(each) for each in ours if _is_compiled(each, file, units))


def _is_ours(suppression: Suppression) -> bool:
    if suppression.pattern.startswith("*") or suppression.names(RULE.name):
        return False
    return any(map(suppression.names, all_rules()))


def _units_with(project: Project, path: str) -> Iterator[Unit]:
    for root in project.roots_of(path):
        operator = project.operator(project.folder_of(root))
        yield from operator.units(root)


def _is_compiled(suppression: Suppression, file: SourceFile, units: list[Unit]) -> bool:
    lines, line_of = suppression.lines, file.source.line_of
    return all(
        any(unit.preprocessed.condition_of(arm) is not None for unit in units)
        for arm in file.arms
        if line_of(arm.start) < lines.stop and lines.start <= line_of(arm.end)
    )


def _finding(suppression: Suppression) -> Finding:
    name, lines = suppression.pattern, suppression.lines
    if lines:
        where = f"line {lines[0]}" if len(lines) == 1 else f"lines {lines[0]} to {lines[-1]}"
        message = f"this hides nothing: `{name}` has no finding on {where}"
        help = f"take `{name}` out of the comment, or move it to the line where the finding starts"
    else:
        message = f"this hides nothing: no `NOLINTEND({name})` follows"
        help = f"end the range with `// NOLINTEND({name})`, or remove the comment"
    return RULE.finding(Severity.INFO, suppression.place, message, help=help, symbol=name)
