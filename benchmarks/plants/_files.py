"""The files of an operator that plants choose from."""

from ascendlint.project import Operator


def shipped_paths(operator: Operator) -> list[str]:
    return [path for path in operator.files if not operator.project.unit_test_folder(path)]


def kernel_paths(operator: Operator) -> list[str]:
    return [path for path in operator.files if "/op_kernel/" in path]


def code_by_path(operator: Operator) -> dict[str, str]:
    return {path: operator.project.file(path).code for path in operator.files}
