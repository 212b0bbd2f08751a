"""Tells that a file or folder has not changed, without reading it."""

import os
import time
from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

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
    """Asks the disk in a second process while this one does other work, if that pays."""
    found = array("q")
    if len(paths) >= _PATHS_WORTH_A_PROCESS and hasattr(os, "fork"):
        with suppress(OSError, ValueError):  # no process to be had, or it died midway
            found.frombytes(_from_child(lambda: array("q", stamps(paths)).tobytes(), work))
    return found.tolist() if len(found) == len(paths) else stamps(paths)


def _from_child(produce: Callable[[], bytes], work: Callable[[], object]) -> bytes:
    """A thread would wait for the interpreter after each call, and a pool is slow to load."""
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb") as sink:
        if not (child := os.fork()):
            try:
                source.close()
                sink.write(produce())
                sink.flush()
            finally:
                os._exit(0)
        try:
            sink.close()
            work()
            return source.read()
        finally:
            source.close()  # which ends a child that is still writing
            os.waitpid(child, 0)


def are_worth_saving(renewed: int, total: int) -> bool:
    """To read a few files again costs less than to write all the stamps."""
    return renewed > min(_RENEWALS_WORTH_A_SAVE, total // 2)
