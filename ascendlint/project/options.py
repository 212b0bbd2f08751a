"""What the user says about how the code is built."""

import msgspec

from ascendlint.project.chips import Chip


class BuildOptions(msgspec.Struct, frozen=True):
    include_dirs: tuple[str, ...] = ()  # absolute
    defines: tuple[tuple[str, str], ...] = ()  # (name, replacement)
    chips: tuple[Chip, ...] = ()  # none: each operator's own `AddConfig` list
