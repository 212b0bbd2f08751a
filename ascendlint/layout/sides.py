"""Which of an operator's files belong to its host, and which to its kernels."""

from ascendlint.closure import closure
from ascendlint.project import Operator
from ascendlint.project.places import KERNEL, is_header, side_folder
from ascendlint.project.unit import Unit


def host_side(operator: Operator) -> list[str]:
    """The operator's files outside `op_kernel` and its unit tests, and all that they include."""
    project = operator.project
    own = (path for path in operator.files if not in_kernel_folder(path))
    return closure((p for p in own if not project.unit_test_folder(p)), project.includes.included)


def in_kernel_folder(path: str) -> bool:
    return (side_folder(path) or "").endswith(KERNEL)


def kernels_of(operator: Operator) -> list[str]:
    """A source in `op_kernel` counts too, since a macro may hide its `__global__`."""
    project = operator.project
    entries = (
        path
        for path in operator.files
        if project.surveys[path].has_entry or (in_kernel_folder(path) and not is_header(path))
    )
    roots = (root for path in entries for root in project.roots_of(path) if root in operator.files)
    return [root for root in dict.fromkeys(roots) if not project.unit_test_folder(root)]


def units_of(operator: Operator, root: str) -> list[Unit]:
    """A kernel is compiled for each of its chips, and anything else once, for the host."""
    if in_kernel_folder(root) or operator.has_entry(root):
        return operator.variants(root)
    return [operator.unit(root, None)]
