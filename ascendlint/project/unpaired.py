"""Kernels whose host is out of sight, or only a guess."""

from ascendlint.closure import closure
from ascendlint.finding import Finding, Skip, SkipKind, Unresolved
from ascendlint.project.memo import once
from ascendlint.project.operator import Operator
from ascendlint.project.places import in_tests, side_folder

_TILING_READ = r"GET_TILING_DATA|TILING_KEY_IS|\*\s*(?:>\s*\(|\)\s*\(?)\s*tiling"  # or by a cast


@once
def unpaired_kernels(operator: Operator) -> list[Skip]:
    """Those that read tiling data. A loose file that includes nothing is a pasted snippet."""
    project, skips = operator.project, []
    for root in _kernels(operator):
        files = list(map(project.file, closure([root], project.includes.included)))
        is_snippet = not project.side_of(root) and not project.surveys[root].includes
        if is_snippet or not any(file.mentions(_TILING_READ) for file in files):
            continue
        if operator.host_files:
            if not any(function.is_entry for file in files for function in file.functions):
                skips.append(unseen_entry(root))
        elif not files[0].mentions("TilingContext") and not operator.launches(root):
            starts = (function.start for function in files[0].functions if function.is_entry)
            reason = "the tiling data and keys are not checked: no host of this kernel is in sight"
            line = files[0].source.line_of(next(starts, 0))
            skips.append(Skip(root, line, reason, SkipKind.UNPAIRED))
    return skips


def unseen_entry(kernel: str) -> Skip:
    reason = "the kernel is not compared with its host: its entry is out of sight"
    return Skip(kernel, 1, reason, SkipKind.UNPAIRED)


def _kernels(operator: Operator) -> list[str]:
    built = {build.path for build in operator.kernel_builds}
    return [
        root
        for root in operator.roots
        if (root in built or operator.has_entry(root))
        and not in_tests(root, operator.folder)
        and not operator.project.unit_test_folder(root)
    ]


def guessed_pairing(operator: Operator, finding: Finding) -> list[Unresolved]:
    """For a finding about both sides, if no `OpDef` names its kernel."""
    paths = finding.paths
    if not operator.definitions or not any(map(operator.is_host_only, paths)):
        return []
    kernels, included = _kernels(operator), operator.project.includes.included
    own = paths.difference(closure(operator.host_files, included))
    involved = [root for root in kernels if not own.isdisjoint(closure([root], included))]
    # The only kernel in `op_kernel` belongs to the only definition, whatever their names.
    named = {b.path for b in operator.kernel_builds if not b.unresolved or side_folder(b.path)}
    if not involved or not named.isdisjoint(involved):
        return []
    entry = operator.project.file(involved[0]).place(0, 0)
    return [Unresolved(entry, "no `OpDef` names this kernel file, so it may have another host")]
