"""Frees what a large operator leaves behind, before the next one adds to it."""

import gc
import sys

_BLOCKS_WORTH_A_SWEEP = 1_500_000  # over 100 MB


class Sweeper:
    """An analysis is full of cycles, and Python looks for those too seldom among old objects."""

    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks()

    def sweep_if_grown(self) -> None:
        if sys.getallocatedblocks() > self._blocks + _BLOCKS_WORTH_A_SWEEP:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
