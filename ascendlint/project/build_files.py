"""Whether the files that drive a build name a macro."""

import os
import re
from collections.abc import Iterator
from enum import IntEnum

from ascendlint.project.folder import text_if_any

_MAIN_FILES = ("CMakeLists.txt", "Makefile", "makefile", "BUILD", "meson.build", "setup.py")
_ENDINGS = (".cmake", ".mk", ".sh", ".py", ".in", ".ini", ".bzl", ".bazel", ".json")
_HELPER_FOLDERS = ("cmake", "scripts")
_COMMENT = re.compile(r"^[ \t]*#(?![ \t]*(?:cmake)?define).*", re.M)


class Naming(IntEnum):
    """Of several folders, the greatest counts."""

    NO_BUILD = 0
    UNNAMED = 1
    NAMED = 2


def naming(folder: str, macro: str) -> Naming:
    word = re.compile(rf"(?:\b|-D){re.escape(macro)}\b")
    texts = map(text_if_any, _build_files(folder))
    if any(macro in text and word.search(_COMMENT.sub("", text)) for text in texts):
        return Naming.NAMED
    has_build = any(os.path.isfile(os.path.join(folder, name)) for name in _MAIN_FILES)
    return Naming.UNNAMED if has_build else Naming.NO_BUILD


def _build_files(folder: str) -> Iterator[str]:
    for inner, folders, names in os.walk(folder):
        if inner == folder:
            folders[:] = [name for name in folders if name in _HELPER_FOLDERS]
        wanted = (name for name in names if name in _MAIN_FILES or name.endswith(_ENDINGS))
        yield from (os.path.join(inner, name) for name in wanted)
