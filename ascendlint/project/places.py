"""What a file's path says: its operator, its side, and the build it belongs to."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence

import msgspec

from ascendlint.patterns import is_within

HOST, KERNEL = "op_host", "op_kernel"

_IN_HOST, _IN_KERNEL = (os.sep + side + os.sep for side in (HOST, KERNEL))
_HOST_NAMES = ("host", "hosts", "host_src", "src_host", "host_side", "ophost", "tiling", HOST)
_KERNEL_NAMES = ("kernel", "kernels", "kernel_src", "src_kernel", "kernel_side", "device", KERNEL)
_SIDE_NAME = re.compile(
    rf"{re.escape(os.sep)}({'|'.join((*_HOST_NAMES, *_KERNEL_NAMES))})(?={re.escape(os.sep)})"
)
_PAST_SEP = chr(ord(os.sep) + 1)
_ARCH = re.compile(r"arch\d+\w*")
_TESTS = ("tests", "test")
_SET_APART = (*_TESTS, "experimental", "examples")
_COMPILED = (".cpp", ".cc", ".cxx", ".asc", ".cce")  # any other source is only included


class Build(msgspec.Struct, frozen=True):
    """Files of unequal builds never meet in one binary."""

    project: str  # the nearest folder with a build of its own
    set_apart: str  # the `tests`, `examples` or `experimental` folder around the file, if any
    arch: str


class Folders:
    """A project's files by operator. A commit hook asks for a few, so none is listed ahead."""

    def __init__(self, sorted_paths: Sequence[str], has_entry: Callable[[str], bool]) -> None:
        self._paths, self._has_entry = sorted_paths, has_entry
        self._paired: dict[str, bool] = {}
        self._members: dict[str, tuple[str, ...]] = {}

    def members(self, folder: str) -> tuple[str, ...]:
        if folder not in self._members:
            self._members[folder] = tuple(p for p in self._below(folder) if self.of(p) == folder)
        return self._members[folder]

    def of(self, path: str) -> str:
        """The folder of a file's operator. A loose file's own folder stands in for one."""
        return parent(self.side_of(path) or path)

    def side_of(self, path: str) -> str | None:
        """The folder around a file that holds one side of an operator.

        A name such as `host` or `kernel` counts only beside a folder of the other side.
        """
        if side := side_folder(path):
            return side
        sides = (path[: named.end()] for named in reversed([*_SIDE_NAME.finditer(path)]))
        return next((side for side in sides if self._is_paired(parent(side))), None)

    def _is_paired(self, folder: str) -> bool:
        def files(names: Sequence[str]) -> list[str]:
            sides = (os.path.join(folder, name) for name in names)
            return [
                p for side in sides for p in self._below(side) if side_folder(p) in (None, side)
            ]

        if folder not in self._paired:
            has_host = bool(files(_HOST_NAMES))
            self._paired[folder] = has_host and any(map(self._has_entry, files(_KERNEL_NAMES)))
        return self._paired[folder]

    def _below(self, folder: str) -> Sequence[str]:
        stem = folder.rstrip(os.sep)
        start, stop = (bisect_left(self._paths, stem + end) for end in (os.sep, _PAST_SEP))
        return self._paths[start:stop]

    def has_sides(self, folder: str) -> bool:
        return any(map(side_folder, self.members(folder)))


def is_header(path: str) -> bool:
    return not path.lower().endswith(_COMPILED)


def file_stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def parent(path: str) -> str:
    """As `os.path.dirname` for a normal absolute path, and several times faster."""
    folder = path.rpartition(os.sep)[0]
    return folder if os.sep in folder else os.path.dirname(path)


def folders(path: str, root: str) -> list[str]:
    """The names of the folders between the project's root and a file."""
    return path[len(root) :].strip(os.sep).split(os.sep)[:-1] if is_within(path, root) else []


def in_tests(path: str, root: str) -> bool:
    return any(name in _TESTS for name in folders(path, root))


def unit_test_folder(path: str, root: str, operators: Folders) -> str | None:
    """The `tests` folder around a file, if it holds an operator's unit tests and their stubs."""
    names = folders(path, root)
    for index, name in enumerate(names):
        if name in _TESTS:
            above = os.path.join(root, *names[:index])
            if {"ut", "st"} & set(names[index:][:2]) or operators.has_sides(above):
                return os.path.join(above, name)
    return None


def side_folder(path: str) -> str | None:
    """The nearest `op_host` or `op_kernel` folder around a file."""
    cut = max(path.rfind(_IN_HOST), path.rfind(_IN_KERNEL))
    return path[: path.index(os.sep, cut + 1)] if cut >= 0 else None


def has_side_name(path: str) -> bool:
    """Whether a file's operator may depend on what lies beside its folder."""
    return not side_folder(path) and bool(_SIDE_NAME.search(path))


def is_host_side(side: str | None) -> bool:
    return os.path.basename(side or "") in _HOST_NAMES


def is_kernel_side(side: str | None) -> bool:
    return os.path.basename(side or "") in _KERNEL_NAMES


def holds_sides(folder: str) -> bool:
    """Whether the disk has an operator's sides in a folder, as far as their names tell."""
    names = {
        name for name in (*_HOST_NAMES, *_KERNEL_NAMES) if os.path.isdir(os.path.join(folder, name))
    }
    is_pair = not names.isdisjoint(_HOST_NAMES) and not names.isdisjoint(_KERNEL_NAMES)
    return is_pair or HOST in names or KERNEL in names


def build_of(path: str, root: str) -> Build:
    names = folders(path, root)
    prefixes = [os.path.join(root, *names[: index + 1]) for index in range(len(names))]
    innermost_first = list(zip(names, prefixes, strict=True))[::-1]
    return Build(
        next((folder for _, folder in innermost_first if _builds_alone(folder)), root),
        next((folder for name, folder in innermost_first if name in _SET_APART), ""),
        next((name for name, _ in innermost_first if _ARCH.fullmatch(name)), ""),
    )


def _builds_alone(folder: str) -> bool:
    markers = (".git", "build.sh", "CMakePresets.json")
    if any(os.path.exists(os.path.join(folder, marker)) for marker in markers):
        return True
    try:
        with open(os.path.join(folder, "CMakeLists.txt"), "rb") as file:
            return bool(re.search(rb"(?im)^\s*project\s*\(", file.read()))
    except OSError:
        return False
