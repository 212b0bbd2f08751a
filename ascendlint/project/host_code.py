"""The functions that surely run on the host, though they share a file with a kernel."""

import re

from ascendlint.project.unit import Unit
from ascendlint.syntax.declarations import Function

_MARKS_DEVICE = re.compile(r"aicore|__(?:global|device|sim[td]|cube|vector)")
_MAY_BE_QUALIFIER = re.compile(r"\b(?:__\w+|[A-Z][A-Z0-9_]{2,})\b")
_HOST_CALLS = re.compile(r"<<<|\b(?:aclrt[A-Z]|aclInit\b|ACLRT_LAUNCH_KERNEL|ICPU_RUN_KF)")
_DEVICE_NAMES = re.compile(r"Tensor|\b(?:TQue|TBuf|TPipe|HardEvent|AscendC|PIPE_|Matmul|Conv)")


def is_host_code(unit: Unit, function: Function) -> bool:
    """A missing `__aicore__` does not tell: pasted code leaves it out, and a macro may hold it."""
    if function.is_entry or function.is_fragment or _MARKS_DEVICE.search(function.head):
        return False
    text = unit.text_with_macros(function)
    if function.name == "main" or _HOST_CALLS.search(text):
        return True
    types = " ".join(each.type for each in function.parameters)
    heads = (each.head for each in (function, *unit.named(function.name)))
    if function.class_name or any(map(_MAY_BE_QUALIFIER.search, heads)):
        return False
    beside = unit.preprocessed.files[function.path].functions
    is_marking = any(_MARKS_DEVICE.search(each.head) for each in beside)
    return is_marking and not _DEVICE_NAMES.search(f"{types} {text}")
