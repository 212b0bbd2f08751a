"""The folders in which builds, installers and editors leave copies of sources, or new code."""

import os
import re
from collections.abc import Set

from ascendlint.project.places import side_folder

_NAME = re.compile(
    r"build_out(_.*)?|kernel_meta(_.*)?|cceprint|npuchk|OPPROF_.*"  # CANN
    r"|CMakeFiles|_CPack_Packages|cmake-build-.*"
    r"|(site|dist)-packages|\.eggs|(lib|temp|bdist)\.(linux|macosx|win)-.*|node_modules"
    r"|\.ipynb_checkpoints|\.history|\.ccls-cache|\.Trash(-\d+)?|__MACOSX|\.git|\.hg|\.svn"
)
_GENERATORS_OUTPUT = ("autogen", "auto_gen")
_INSTALLED_KERNELS = os.path.join(os.sep, "op_impl", "ai_core", "tbe")
_CMAKE_OUTPUT = frozenset({"CMakeCache.txt", "CMakeFiles", "cmake_install.cmake"})


def is_named_as_generated(folder: str) -> bool:
    name = folder.rpartition(os.sep)[2]
    if name in _GENERATORS_OUTPUT:  # among an operator's sources, it is compiled with them
        return side_folder(folder) is None
    return bool(_NAME.fullmatch(name)) or folder.endswith(_INSTALLED_KERNELS)


def is_marked_as_generated(names: Set[str]) -> bool:
    """By the names in a folder. CMake also leaves its marks among sources, if it is run there."""
    is_binary_folder = "CMakeLists.txt" not in names and not _CMAKE_OUTPUT.isdisjoint(names)
    return is_binary_folder or "pyvenv.cfg" in names or "conda-meta" in names
