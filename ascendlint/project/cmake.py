"""The chips that a folder's CMake files build for."""

import os
import re
from collections.abc import Iterator

import msgspec

from ascendlint.project.folder import text_if_any

CMAKE_FILES = ("CMakePresets.json", "CMakeLists.txt")  # a preset overrides a default of the other

_VARIABLE = r"(?:CMAKE_ASC_ARCHITECTURES|(?:ASCEND_)?(?:SOC_VERSION|COMPUTE_UNITS?|NPU_ARCH))"
_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|#\[(=*)\[.*?\]\2\]|#[^\n]*", re.S)
_COMMAND = re.compile(rf'^[ \t]*(\w+)[ \t]*\(((?:{_STRING}|[^()"])*)', re.M | re.S)
_OPTION = re.compile(
    r"--(?:npu-arch|npu-soc|cce-aicore-arch)[= ](?:([\w-]+)(?![\w$@-])|\$\{(\w+)\})"
)
_PRESET = re.compile(rf'"{_VARIABLE}"\s*:\s*(?:\{{[^{{}}]*?"value"\s*:\s*)?"([^"]*)"')
_CHIP = re.compile(r"(?<![\w{])(?:ascend(?:\d|x)|kirin|dav[-_]|mc\d|bs9)[\w-]*(?![\w$@-])", re.I)


class ChipSetting(msgspec.Struct, frozen=True):
    path: str
    names: tuple[str, ...]
    is_default: bool  # the command line or a condition may choose another


def chip_setting(folder: str) -> ChipSetting | None:
    for name, read in zip(CMAKE_FILES, (_in_presets, _in_commands), strict=True):
        path = os.path.join(folder, name)
        found = [(names, is_default) for names, is_default in read(text_if_any(path)) if names]
        if found:
            names = tuple(dict.fromkeys(name for names, _ in found for name in names))
            # Settings that differ may be for different targets.
            is_default = any(is_default or set(own) != set(names) for own, is_default in found)
            return ChipSetting(path, names, is_default)
    return None


def _in_presets(text: str) -> Iterator[tuple[list[str], bool]]:
    return ((_CHIP.findall(value), False) for value in _PRESET.findall(text))


def _in_commands(text: str) -> Iterator[tuple[list[str], bool]]:
    """The description of a cache variable counts too, since it lists the other choices."""
    text = _COMMENT.sub(lambda match: match[1] or "", text)
    variables = "|".join([_VARIABLE, *(name for _, name in _OPTION.findall(text) if name)])
    depth = 0
    for name, arguments in _COMMAND.findall(text):
        command = name.lower()
        depth += (command == "if") - (command == "endif")
        if command == "set" and re.match(rf"\s*(?:{variables})\s", arguments):
            words = arguments.split()
            yield _CHIP.findall(arguments), depth > 0 or ("CACHE" in words and "FORCE" not in words)
        elif command != "message":
            yield [chip for chip, _ in _OPTION.findall(arguments) if chip], depth > 0
