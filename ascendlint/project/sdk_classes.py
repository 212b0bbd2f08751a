"""How the SDK classes with a protocol of their own are recognised."""

from ascendlint.project.scope import Type

_SDK_NAMESPACES = ((), ("AscendC",), ("matmul",), ("AscendC", "matmul"))

# The classes that have an `Iterate`. Their headers are out of sight, but they are known.
SDK_CLASSES = frozenset(
    {"Matmul", "MatmulImpl", "MatmulClient", "Hccl", "Conv2D", "Conv3D"}
    | {f"Conv{rank}DBackprop{kind}" for rank in (2, 3) for kind in ("Input", "Filter")}
)

CONV_SETTERS = frozenset({"SetGradOutput", "SetStartPosition", "SetOutBackprop", "SetStartIdx"})
CONV_RESET = ".ctx.isFirstIter_"
MATMUL_INPUTS = frozenset({"SetTensorA", "SetTensorB"})
LAST_ARGUMENT_IS_RESULT = ("GatherMask",)  # a number, taken by reference
REGISTRATIONS = ("REGIST_MATMUL_OBJ", "REGIST_MATMUL_OBJ_STATIC", "REGIST_CUBE_OBJ")
GLOBAL_COPIES = ("DataCopy", "DataCopyPad")  # they read their second argument
C_GLOBAL_WRITES = tuple(
    f"asc_copy_{way}{ending}"
    for way in ("ub2gm", "ub2gm_align", "l12gm", "l0c2gm")
    for ending in ("", "_sync")
)
# The calls that begin atomic mode, each with the operation that it chooses.
ATOMIC_OPERATIONS = {
    name: operation
    for operation in ("add", "max", "min")
    for type in ("float", "float16", "bfloat", "int", "int8", "int16")
    for name in (f"SetAtomic{operation.title()}", f"asc_set_atomic_{operation}_{type}")
}
ATOMIC_ENDS = ("SetAtomicNone", "DisableDmaAtomic", "set_atomic_none", "asc_set_atomic_none")
CORE_INITS = ("InitSocState", "asc_init")  # on most chips they end atomic mode too
CORE_BARRIERS = ("SyncAll", "CrossCoreWaitFlag", "WaitEvent", "IBWait")


def is_matmul_client(type: Type) -> bool:
    """`Matmul` itself or a stub of it, as opposed to `MatmulImpl` or a user's own class."""
    if type.name not in ("Matmul", "MatmulClient"):
        return False
    if type.definition is None or type.inside is None:
        return True
    return type.definition.namespace in _SDK_NAMESPACES and bool(type.inside.member("SetWorkspace"))


def is_conv_backprop(type: Type) -> bool:
    """The public classes, and the copies that operators carry in namespaces of their own."""
    return type.name in SDK_CLASSES and "Backprop" in type.name
