"""The chips that kernels are built for, and what the compiler predefines for each."""

import re

import msgspec

BLOCK_BYTES = 32  # the unit of buffers and of plain copies


class Chip(msgspec.Struct, frozen=True):
    socs: tuple[str, ...]  # as `AddConfig` and `--soc` name it
    npu_arch: int | None  # this and the next: None if the SDK does not say
    aicore: int | None
    family: str
    ub: int  # this and the next two in KiB
    l1: int
    l0c: int
    mix: bool = False  # cube and vector cores are separate, and Matmul is a client of the cube
    ub_above: int = 0  # KiB above `ub` that the SDK does not hand out, but that kernels do use
    event_ids: int = 8  # of each event
    folder: str = ""  # the `archNN` folder of another chip that it is built from

    def capacity(self, memory: str) -> int:
        """In bytes, with the parts that the SDK keeps for itself."""
        return 1024 * {"UB": self.ub, "L1": self.l1, "L0A": 64, "L0B": 64, "L0C": self.l0c}[memory]

    def limit(self, memory: str) -> int:
        """The most that may work, which can be more than the SDK promises."""
        return self.capacity(memory) + 1024 * self.ub_above * (memory == "UB")


A2 = Chip(("ascend910b", "ascend910_93"), 2201, 220, "C220", ub=192, l1=512, l0c=128, mix=True)
CHIPS = (  # those that a kernel is checked for where none is named
    A2,
    Chip(("ascend950", "ascend910_95", "ascend350"), 3510, 310, "C310", 248, 512, 256, mix=True),
    Chip(("ascend310p",), 2002, 200, "M200", ub=256, l1=1024, l0c=256),
    Chip(("ascend310b",), 3002, 300, "M300", ub=248, l1=1024, l0c=128),
    Chip(("ascend910",), 1001, 100, "C100", ub=256, l1=1024, l0c=256, event_ids=4),
    Chip(("kirinx90",), 3003, 300, "L300", ub=118, l1=1024, l0c=128, ub_above=10, event_ids=4),
    # The CPU simulator is built with 311. Operators test for 310, and then set 3113 apart.
    Chip(("kirin9030",), 3113, 310, "L311", ub=118, l1=512, l0c=64, ub_above=10, event_ids=4),
)
ALL_CHIPS = (
    *CHIPS,
    Chip(("mc62", "mc32dm11a"), 5102, None, "M510", ub=248, l1=1024, l0c=256, folder="arch35"),
    Chip(("ascend610lite",), 3102, None, "M310", ub=256, l1=1024, l0c=128),
    # The SDK names its core, a revision of the 950's, and gives it no sizes of its own.
    Chip(("ascend910_55",), None, None, "310R6", 248, 512, 256, mix=True, folder="arch35"),
)
UNKNOWN = Chip(("an unknown chip",), None, None, "", ub=256, l1=1024, l0c=256, mix=True)
SOC_NAMES = tuple(soc for chip in ALL_CHIPS for soc in chip.socs)

# What a product adds to its family's name.
_MODEL_SUFFIX = re.compile(
    r"(?<=[39]10[bp])\d.*|(?<=_9[35])\d+"  # Ascend910B4-1, Ascend310P3, Ascend910_9391
    r"|(?<=950)(?:pr|dt).*|(?<=350)_.*"  # Ascend950PR_9599, Ascend350_354f
    r"|(?<=910)(?:a|pro[ab]|premiuma)$|(?<=mc62)[cd]m.*|(?<=dm11a).$"  # Ascend910A, MC62CM12AA
)
_ARCHITECTURE = re.compile(r"dav[-_](\w+)(?:-cube|-vec)?")  # dav-2201, dav-c220-vec


def chip_named(soc: str) -> Chip | None:
    """By the name of its family, of a product, or of its architecture."""
    if arch := _ARCHITECTURE.fullmatch(soc.lower()):
        return next((c for c in ALL_CHIPS if arch[1] in (str(c.npu_arch), c.family.lower())), None)
    name = _MODEL_SUFFIX.sub("", soc.lower())
    return next((chip for chip in ALL_CHIPS if name in chip.socs), None)


def chip_of_folder(name: str) -> Chip | None:
    """The chip that a folder such as `arch35` is for. `arch32` is the former name of `arch22`."""
    name = name.replace("arch32", "arch22")
    return next((chip for chip in CHIPS if name == f"arch{str(chip.npu_arch)[:2]}"), None)


def chips_of_folder(name: str) -> list[Chip]:
    """The folder's own chip, and those that are built from it too."""
    own = chip_of_folder(name)
    borrowers = [chip for chip in ALL_CHIPS if chip.folder == name]
    return [own, *borrowers] if own else []
