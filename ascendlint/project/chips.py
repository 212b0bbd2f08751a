"""The chips that kernels are built for, and what the compiler predefines for each."""

import re

import msgspec

BLOCK_BYTES = 32  # the unit of buffers and of plain copies


class Chip(msgspec.Struct, frozen=True):
    socs: tuple[str, ...]  # as `AddConfig` and `--soc` name it
    npu_arch: int
    aicore: int
    family: str
    ub: int  # this and the next two in KiB
    l1: int
    l0c: int
    mix: bool = False  # cube and vector cores are separate, and Matmul is a client of the cube
    ub_above: int = 0  # KiB above `ub` that the SDK does not hand out, but that kernels do use
    event_ids: int = 8  # of each event

    def capacity(self, memory: str) -> int:
        """In bytes, with the parts that the SDK keeps for itself."""
        return 1024 * {"UB": self.ub, "L1": self.l1, "L0A": 64, "L0B": 64, "L0C": self.l0c}[memory]

    def limit(self, memory: str) -> int:
        """The most that may work, which can be more than the SDK promises."""
        return self.capacity(memory) + 1024 * self.ub_above * (memory == "UB")


A2 = Chip(("ascend910b", "ascend910_93"), 2201, 220, "C220", ub=192, l1=512, l0c=128, mix=True)
CHIPS = (
    A2,
    Chip(("ascend950", "ascend910_95"), 3510, 310, "C310", ub=248, l1=512, l0c=256, mix=True),
    Chip(("ascend310p",), 2002, 200, "M200", ub=256, l1=1024, l0c=256),
    Chip(("ascend310b",), 3002, 300, "M300", ub=248, l1=1024, l0c=128),
    Chip(("ascend910",), 1001, 100, "C100", ub=256, l1=1024, l0c=256, event_ids=4),
    Chip(("kirinx90",), 3003, 300, "L300", ub=118, l1=1024, l0c=128, ub_above=10),
    Chip(("kirin9030",), 3113, 311, "L311", ub=118, l1=512, l0c=64, ub_above=10),
)
SOC_NAMES = tuple(soc for chip in CHIPS for soc in chip.socs)

# A product name may follow the family: Ascend910B4, Ascend310P3, Ascend910_9391, Ascend950PR_9599.
_MODEL_SUFFIX = re.compile(r"(?:(?<=[bp])\d.*|(?<=_9[35])\d+|(?<=950)[a-z].*|(?<=910)a)$")


def chip_named(soc: str) -> Chip | None:
    name = _MODEL_SUFFIX.sub("", soc.lower())
    return next((chip for chip in CHIPS if name in chip.socs), None)


def chip_of_folder(name: str) -> Chip | None:
    """The chip that a folder such as `arch35` is for. `arch32` is the former name of `arch22`."""
    name = name.replace("arch32", "arch22")
    return next((chip for chip in CHIPS if name == f"arch{chip.npu_arch // 100}"), None)
