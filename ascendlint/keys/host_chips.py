"""The chips that a host file serves, by the folder or the name that the vendor gives it."""

import os
import re

from ascendlint.project.chips import A2, ALL_CHIPS, UNKNOWN, Chip, chip_of_folder
from ascendlint.project.operator import Operator
from ascendlint.project.places import folders

EVERY_CHIP = frozenset({*ALL_CHIPS, UNKNOWN})
REGISTER_BASED = frozenset(each for each in ALL_CHIPS if each.npu_arch in (3510, 5102, None))

_REGISTER_BASED = re.compile(r"arch3[5-9]|regbase|_apt\.")


def is_register_based(operator: Operator, path: str) -> bool:
    """Those chips have kernel and host files of their own."""
    return bool(_REGISTER_BASED.search(os.path.relpath(path, operator.folder)))


def chips_served(operator: Operator, host: str) -> frozenset[Chip]:
    if is_register_based(operator, host):
        return REGISTER_BASED
    own = _of_folders(operator, host)
    if A2 not in own:
        return own or EVERY_CHIP
    # The A2's folder also serves the older chips that have none.
    taken = (chip for path in operator.host_files for chip in _of_folders(operator, path))
    return EVERY_CHIP.difference(REGISTER_BASED, taken) | own


def _of_folders(operator: Operator, path: str) -> frozenset[Chip]:
    return frozenset(filter(None, map(chip_of_folder, folders(path, operator.folder))))
