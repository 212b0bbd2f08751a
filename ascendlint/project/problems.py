"""The places in a file that do not parse."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascendlint.errors import Unanalysable
from ascendlint.finding import Skip, SkipKind
from ascendlint.project.bodies import Unreadable
from ascendlint.project.chips import CHIPS
from ascendlint.project.unit import Unit
from ascendlint.syntax.declarations import Function
from ascendlint.syntax.file import SourceFile
from ascendlint.syntax.lower import check_statements
from ascendlint.syntax.text import squeeze

if TYPE_CHECKING:
    from ascendlint.project.project import Project


def parse_problems(project: Project, path: str) -> list[Skip]:
    file = project.file(path)
    if not file.refusal and file.parses_clean:
        return []
    if refusal := file.refusal or file.outline.refusal:
        kind = SkipKind.UNREADABLE if file.unreadable else SkipKind.UNPARSED
        return [Skip(path, 1, f"the file is not analysed: {refusal}", kind)]
    skips = {}
    for line in map(file.source.line_of, file.outline.faults):
        near = squeeze(file.source.line_text(line))[:40]
        reason = f"a declaration is not analysed: syntax error near `{near}`"
        skips[line] = Skip(path, line, reason, SkipKind.UNPARSED)
    doubtful = [function for function in file.functions if not _parses(file, function)]
    if doubtful:  # a function may parse once its macros are expanded and its arms are chosen
        root = min(project.roots_of(path), default=path)
        units = [Unit(project, root, chip) for chip in CHIPS] + [Unit(project, path, None)]
        for function in doubtful:
            try:
                if unit := next((unit for unit in units if unit.compiles(function)), None):
                    unit.body(function)
            except Unreadable as failure:
                skips[failure.skip.line] = failure.skip
    return sorted(skips.values())


def _parses(file: SourceFile, function: Function) -> bool:
    try:
        check_statements("\n".join(file.code[start:end] for start, end in function.body))
    except Unanalysable:
        return False
    return True
