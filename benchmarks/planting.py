"""Plants faults in real operators, in memory, and sees whether a rule notices.

`plants/<rule>.py` has `plants(operator)`, which yields each way to break that operator. It may
have `OPERATORS`, the number of operators to try, and `CAUGHT_BY`, further rules that count.
"""

import random
import runpy
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ascendlint.engine import Target
from ascendlint.engine.analyse import analyse
from ascendlint.finding import Verdict
from ascendlint.project import Operator
from ascendlint.project.places import in_tests

PLANTS = Path(__file__).resolve().parent / "plants"
OPERATORS = 30


@dataclass(frozen=True)
class Change:
    path: str
    start: int
    end: int
    text: str = ""


Plant = Sequence[Change]


@dataclass(frozen=True)
class Trial:
    path: str  # of the plant's first change
    line: int
    caught: bool


def trials(rule: str, targets: Sequence[Target]) -> Iterator[Trial]:
    """One fault in each of a seeded sample of the operators that can hold one."""
    script = PLANTS / f"{rule.replace('-', '_')}.py"
    if not script.is_file():
        return
    module = runpy.run_path(str(script))
    rules = frozenset([rule, *module.get("CAUGHT_BY", ())])
    left = module.get("OPERATORS", OPERATORS)
    for target, operator in _shuffled(rule, targets):
        if plants := list(module["plants"](operator)):
            plant = random.Random(Path(operator.folder).name).choice(plants)
            yield _trial(
                replace(target, settings=replace(target.settings, rules=rules)), operator, plant
            )
            if not (left := left - 1):
                return
        target.project.release()


def shipped(target: Target) -> Iterator[Operator]:
    for operator in target.project.operators_around(target.reported):
        if operator.files and not in_tests(operator.files[0], target.project.root):
            yield operator


def _shuffled(seed: str, targets: Sequence[Target]) -> Iterator[tuple[Target, Operator]]:
    folders = [(target, operator.folder) for target in targets for operator in shipped(target)]
    random.Random(seed).shuffle(folders)
    return ((target, target.project.operator(folder)) for target, folder in folders)


def _trial(target: Target, operator: Operator, plant: Plant) -> Trial:
    project, first = target.project, plant[0]
    texts = {change.path: project.file(change.path).source.text for change in plant}
    for change in sorted(plant, key=lambda change: -change.start):
        text = texts[change.path]
        texts[change.path] = text[: change.start] + change.text + text[change.end :]
    after = _findings(replace(target, project=project.edited(texts)), operator.folder)
    caught = bool(after and after - _findings(target, operator.folder))
    line = project.file(first.path).source.line_of(first.start)
    return Trial(first.path, line, caught)


def _findings(target: Target, folder: str) -> Counter[object]:
    analysis = analyse(target, folder)
    if analysis.failures:
        raise RuntimeError(analysis.failures[0])
    standing = (each for each in analysis.findings if each.verdict is not Verdict.REFUTED)
    return Counter((each.rule, each.severity, each.symbol) for each in standing)
