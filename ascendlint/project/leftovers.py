"""Files that lie in an operator's folder and are no part of its build, such as older versions."""

import os
import re

from ascendlint.closure import closure
from ascendlint.finding import Finding, Severity, Unresolved
from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.project.places import file_stem, is_header, parent

_RENAMED_SIDE = re.compile(r"op_(?:host|kernel)[\W_].*")


def unless_compiled(operator: Operator, finding: Finding) -> list[Unresolved]:
    """A fault in such a file breaks nothing, and the file need not agree with the others."""
    path, included = finding.place.path, operator.project.includes.included
    others = finding.paths - {path}
    if not others and finding.severity is not Severity.ERROR:
        return []
    if not (reason := why_left_over(operator, path)):
        return []
    compared = others.difference(closure(operator.project.roots_of(path), included))
    if not compared and finding.severity is not Severity.ERROR:
        return []
    return [Unresolved(finding.place, reason, hides_code=bool(compared))]


def why_left_over(operator: Operator, path: str) -> str | None:
    """None if some build may compile the file."""
    if path not in operator.files:
        return None
    if _is_in_renamed_side(operator):
        return f"the build reads nothing in `{os.path.basename(operator.folder)}`"
    roots = operator.project.roots_of(path)
    if all(map(is_header, roots)):
        is_unused = _has_sources_beside(operator, path) and set(roots) <= set(operator.files)
        return f"no source file includes `{os.path.basename(path)}`" if is_unused else None
    originals = [_originals(operator).get(root) for root in roots if not is_header(root)]
    if all(originals) and (original := originals[0]):
        return f"this seems to be another version of `{os.path.relpath(original, operator.folder)}`"
    return None


def _is_in_renamed_side(operator: Operator) -> bool:
    """Such as `op_kernel_old`, beside a whole operator."""
    if not _RENAMED_SIDE.fullmatch(os.path.basename(operator.folder)):
        return False
    return bool(operator.project.operator(parent(operator.folder)).kernel_builds)


def _has_sources_beside(operator: Operator, header: str) -> bool:
    """Whether the sources of the header's side are there. If not, it is an excerpt."""
    if header in operator.kernel_files:
        return any(not build.unresolved for build in operator.kernel_builds)
    sources = (path for path in operator.host_files if not is_header(path))
    return (
        header in operator.host_files
        and bool(operator.definitions)
        and any(operator.project.file(path).mentions("TilingContext") for path in sources)
    )


@once
def _originals(operator: Operator) -> dict[str, str]:
    """For each source that defines an operator or an entry once more, the one that is built."""
    project = operator.project
    built = {build.path for build in operator.kernel_builds}
    defining = [(each.type, each.path) for each in operator.definitions]
    entries = [
        (function.name, path)
        for path in (operator.kernel_files if built else ())
        if not is_header(path) and not file_stem(path).endswith("_apt")  # it is for other chips
        for function in project.file(path).functions
        if function.is_entry
    ]
    found = {}
    for named in (defining, entries):
        for name, path in named:
            build = project.build_of(path)
            rivals = [p for each, p in named if each == name and project.build_of(p) == build]
            first = min(rivals, key=lambda p: (p not in built, p.count(os.sep), len(p)))
            is_version = first != path and (named is defining or first in built)
            if is_version and (path not in built or parent(path) != parent(first)):
                found[path] = first
    return found
