"""What the rules about asynchronous Matmul calls share."""

from collections.abc import Iterator

from ascendlint.flow import Object
from ascendlint.project import Operator
from ascendlint.project.sdk_classes import CONV_RESET, CONV_SETTERS, MATMUL_INPUTS, REGISTRATIONS
from ascendlint.project.unit import Unit

WAITS = ("WaitIterateAll", "WaitIterateBatch")
ALL_WAITS = (*WAITS, "WaitGetTensorC")
REGISTERED = tuple(f"{macro}()" for macro in REGISTRATIONS)
SIGNS = MATMUL_INPUTS | {"GetTensorC", "GetBatchTensorC", "SetTail"}

MAY_BE_ASYNC = r"\s*<(?!\s*true\b)"  # follows a method's name


def is_used_like_matmul(subject: Object) -> bool:
    signs = {*SIGNS, *REGISTERED, *WAITS, "SetWorkspace", "IterateNBatch"}
    return bool(subject.uses & signs) and not subject.uses & {*CONV_SETTERS, CONV_RESET}


def mix_units(operator: Operator, pattern: str) -> Iterator[Unit]:
    """The builds that mention something, and in which `Matmul` is a client of the cube core."""
    for root in operator.roots_mentioning(pattern):
        chips = [chip for chip in operator.chips_of(root) if chip.mix]
        yield from (unit for unit in operator.variants(root, chips) if unit.is_mix)
