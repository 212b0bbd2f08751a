"""One graph of each kernel build, shared by the rules about queues, events, atomics and copies."""

import re
from collections.abc import Iterator

from ascendlint.finding import Skip
from ascendlint.flow.frame import Context
from ascendlint.flow.objects import Object
from ascendlint.flow.protocol import Protocol, no_effect
from ascendlint.flow.roots import Root, build_roots, left_out
from ascendlint.project import Operator
from ascendlint.project.memo import once
from ascendlint.project.sdk_classes import (
    ATOMIC_ENDS,
    ATOMIC_OPERATIONS,
    C_GLOBAL_WRITES,
    CORE_INITS,
    GLOBAL_COPIES,
)
from ascendlint.project.unit import Unit

QUEUE_CLASSES = ("TQue", "TQueBind", "TBuf", "TBufPool", "TPipe")

QUEUE_CALLS = ("InitBuffer", "InitBufPool", "AllocTensor", "EnQue", "DeQue", "FreeTensor")
# Too common to look for: they are recorded only in functions that are followed anyway.
TENSOR_CALLS = (
    "Get",
    "ReinterpretCast",
    "GetValue",
    "SetValue",
    "FreeAllEvent",
    "Reset",
    "Destroy",
)
PIPE_RESETS = ("Reset", "Destroy")

SET_FLAGS = ("SetFlag", "set_flag", "asc_sync_notify")
WAIT_FLAGS = ("WaitFlag", "wait_flag", "asc_sync_wait")
EVENT_CALLS = (*SET_FLAGS, *WAIT_FLAGS, "FetchEventID", "AllocEventID", "ReleaseEventID")

ATOMIC_MODES = (*ATOMIC_OPERATIONS, "SetAtomicType")
ATOMIC_RESETS = (*ATOMIC_ENDS, *CORE_INITS)
ATOMIC_CALLS = (*ATOMIC_MODES, *ATOMIC_RESETS, *C_GLOBAL_WRITES)

CORE_CALLS = ("GetBlockIdx", "SetGlobalBuffer")

_CALLS = (*QUEUE_CALLS, *PIPE_RESETS, *EVENT_CALLS, *ATOMIC_CALLS, *GLOBAL_COPIES, *CORE_CALLS)
_RECORDED = Protocol(
    is_type=lambda type: type.name in QUEUE_CLASSES and type.definition is None,
    readers=dict.fromkeys((*_CALLS, *TENSOR_CALLS), no_effect),
    incidental=set(TENSOR_CALLS).difference(_CALLS),
    triggers=_CALLS,
    samples=True,
)


def is_pipe(subject: Object | None) -> bool:
    return subject is not None and any(type.name == "TPipe" for type in subject.types)


def resource_roots(operator: Operator, *patterns: str) -> Iterator[tuple[Unit, Root | Skip]]:
    """Of the kernel files that match each pattern. A root's `trace` has the calls named above."""
    paths = [p for p in operator.roots_mentioning(*patterns) if not operator.is_host_only(p)]

    def is_wanted(words: frozenset[str]) -> bool:
        return any(re.search(pattern, " ".join(words)) for pattern in patterns)

    for path in paths:
        for unit in operator.variants(path):
            roots = unit_roots(unit)
            yield from ((unit, each) for each in (*roots, *left_out(unit, roots, is_wanted)))


@once
def unit_roots(unit: Unit) -> list[Root | Skip]:
    return build_roots(Context(unit, _RECORDED))
