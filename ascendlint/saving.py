"""Writes a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def save(path: str, data: bytes) -> None:
    """After Ctrl-C or a full disk, the old file is still there. Raises `OSError`."""
    if _is_replaceable(path):
        real = os.path.realpath(path)  # a link stays a link
        try:
            with replacing(real, data) as draft, suppress(FileNotFoundError):
                shutil.copymode(real, draft)
            return
        except OSError as error:  # the file alone may be writable, as when it is a mount
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS):
                raise
    with open(path, "wb") as file:
        file.write(data)


def _is_replaceable(path: str) -> bool:
    """Not a pipe, a read-only file, or a name such as `/dev/stdout` for an open file."""
    if os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/")):
        return False
    return not os.path.exists(path) or (os.path.isfile(path) and os.access(path, os.W_OK))


@contextmanager
def replacing(path: str, data: bytes, *, mode: int = 0o666, sync: bool = True) -> Iterator[str]:
    """Gives the path of a finished draft. Unless the block raises, it then takes `path`'s place."""
    draft = os.path.join(os.path.dirname(path), f".ascendlint-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        yield draft
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)
