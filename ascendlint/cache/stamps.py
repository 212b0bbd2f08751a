"""Tells that a file or folder has not changed, without reading it."""

import mmap
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

# Within one tick of a file system's clock, a second change leaves the same stamp.
SETTLING_NANOSECONDS = 2_000_000_000
_RENEWALS_WORTH_A_SAVE = 20
_PATHS_WORTH_A_PROCESS = 4_000

Stamp = int
NO_STAMP = -1  # it vouches for nothing; `hash` never gives it


def stamps(paths: Iterable[str], since: int | None = None) -> list[Stamp]:
    """Each vouches for what is read of its path from now on, or from the time `since` on."""
    settled = (since or time.time_ns()) - SETTLING_NANOSECONDS
    return [_stamp(path, settled) for path in paths]


def _stamp(path: str, settled: int) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return NO_STAMP
    # No tool can set the second time back, as it can the time of writing.
    written, changed = status.st_mtime_ns, status.st_ctime_ns
    is_settled = written < settled and changed < settled
    return hash((written, changed, status.st_size, status.st_ino)) if is_settled else NO_STAMP


def stamps_during(work: Callable[[], object], paths: Sequence[str]) -> list[Stamp]:
    """A second process starts on the paths while this one does other work, if that pays.

    This one then goes from the last path until they meet, so the other may be slow or die.
    """
    if len(paths) < _PATHS_WORTH_A_PROCESS or not hasattr(os, "fork"):
        return stamps(paths)
    settled = time.time_ns() - SETTLING_NANOSECONDS
    shared = memoryview(mmap.mmap(-1, 8 * len(paths))).cast("q")

    def fill(indexes: Iterable[int]) -> None:
        for index in indexes:
            if shared[index]:
                return
            shared[index] = _stamp(paths[index], settled)

    with _beside(lambda: fill(range(len(paths)))):
        work()
        fill(reversed(range(len(paths))))
    return shared.tolist()


@contextmanager
def _beside(task: Callable[[], None]) -> Iterator[None]:
    """A thread would wait for the interpreter after each call, and a pool is slow to load."""
    child = None
    with suppress(OSError):  # no process to be had
        child = os.fork()
    if child == 0:
        try:
            task()
        finally:
            os._exit(0)
    try:
        yield
    finally:
        if child:
            with suppress(ChildProcessError):  # where SIGCHLD is ignored, it is gone already
                os.waitpid(child, 0)


def are_worth_saving(renewed: int, total: int) -> bool:
    """To read a few files again costs less than to write all the stamps."""
    return renewed > min(_RENEWALS_WORTH_A_SAVE, total // 2)
