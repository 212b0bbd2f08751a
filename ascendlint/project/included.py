"""The files that are sources only because a source includes them, whatever their endings."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from ascendlint.project.survey import Survey, survey

if TYPE_CHECKING:
    from ascendlint.project.project import Project

_UNREAD = survey("")


def included_files(
    project: Project, sources: Mapping[str, Survey], others: Collection[str]
) -> dict[str, Survey]:
    """Those of the other files that the sources lead to."""
    found: dict[str, Survey] = {}
    while True:
        known = {**sources, **found}
        spellings = set("".join(each.include_lines for each in known.values()).split("\n"))
        names = {spelling.rpartition("/")[2] for spelling in spellings}
        namesakes = [p for p in others if p.rpartition(os.sep)[2] in names and p not in known]
        if not namesakes:
            return found
        includes = project.includes_among(known | dict.fromkeys(namesakes, _UNREAD))
        new = [p for p in namesakes if any(_means(project, o, p) for o in includes.includers(p))]
        if not new:
            return found
        found |= {path: survey(project.file(path).source.text) for path in new}


def _means(project: Project, includer: str, path: str) -> bool:
    """`<random>` is the library's, though a script or a program may have that name."""
    name = os.path.basename(path)
    return "." in name or f'{name}"' in project.file(includer).source.text
