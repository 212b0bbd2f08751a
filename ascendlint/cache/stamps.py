"""Tells that a file or folder has not changed, without reading it."""

import os
import time
from collections.abc import Iterable, Iterator

# Within one tick of a file system's clock, a second change leaves the same stamp.
SETTLING_NANOSECONDS = 2_000_000_000
_RENEWALS_WORTH_A_SAVE = 20

Stamp = int | None  # None vouches for nothing


def stamps(paths: Iterable[str], since: int | None = None) -> Iterator[Stamp]:
    """Each vouches for what is read of its path from now on, or from the time `since` on."""
    settled = (since or time.time_ns()) - SETTLING_NANOSECONDS
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            yield None
            continue
        # No tool can set the second time back, as it can the time of writing.
        written, changed = status.st_mtime_ns, status.st_ctime_ns
        is_settled = written < settled and changed < settled
        yield hash((written, changed, status.st_size, status.st_ino)) if is_settled else None


def are_worth_saving(renewed: int, total: int) -> bool:
    """To read a few files again costs less than to write all the stamps."""
    return renewed > min(_RENEWALS_WORTH_A_SAVE, total // 2)
