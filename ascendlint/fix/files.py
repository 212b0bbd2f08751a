"""A source file as it was on disk, and how to replace it without harm."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from ascendlint.errors import Unanalysable
from ascendlint.saving import replacing
from ascendlint.source import Source

CHANGED = "the file changed on disk during the run"


class Refused(Exception):
    """A fix that must not be made. The message is the reason."""


class Original(msgspec.Struct, frozen=True):
    source: Source
    data: bytes

    @classmethod
    def read(cls, path: str, *, to_write: bool) -> "Original":
        try:
            data = Path(path).read_bytes()
            original = cls(Source.decode(path, data), data)
            if to_write:
                _check_writable(path)
        except (OSError, Unanalysable) as error:
            raise Refused(CHANGED) from error
        if original.encode(original.source.text) != data:
            raise Refused(f"its bytes would not survive being read as {original.source.encoding}")
        return original

    def encode(self, text: str) -> bytes:
        return self.source.mark + text.encode(self.source.encoding, "surrogateescape")

    def replace(self, text: str) -> None:
        """A reader sees the old file or the new one, and a link still leads to it."""
        path, data = os.path.realpath(self.source.path), self.encode(text)
        try:
            with replacing(path, data, mode=0o600) as draft:
                _copy_metadata(path, draft)
                if Path(path).read_bytes() not in (self.data, data):  # it may have two names
                    raise Refused(CHANGED)
        except OSError as error:
            raise Refused(f"the file cannot be written: {error.strerror}") from error


def _check_writable(path: str) -> None:
    """A rename would replace a read-only file all the same, and root may write to any."""
    if not os.stat(path).st_mode & 0o222 or not os.access(path, os.W_OK):
        raise Refused("the file is read-only")
    if not os.access(os.path.dirname(os.path.realpath(path)), os.W_OK):
        raise Refused("the file's folder is read-only")


def _copy_metadata(old: str, new: str) -> None:
    status = os.stat(old)
    if hasattr(os, "chown"):
        for owner in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, *owner)
    shutil.copystat(old, new)
    os.utime(new)  # the build must see that it changed
