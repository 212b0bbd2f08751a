"""What is known about the CANN SDK, whose headers are never read."""

import re

# A repository may hold a copy of the SDK, or stubs of it. An include must not wander there.
HEADER = re.compile(
    r"kernel_operator\w*\.h$|kernel_tiling/|lib/|register/|adv_api/|basic_api/|exe_graph/|graph/"
    r"|tiling/(?:tiling_api|platform)|acl/|aclnn/|opdev/"
    r"|(?:tensor|c|simt)_api/|aicpu_api\b|utils/(?:debug|std)/"
)

# Test stubs and fallbacks define these too, but the rules need to see their calls.
MACRO = re.compile(
    r"TILING_KEY_(?:IS|VAR)$|GET_TILING_DATA(?:_WITH_STRUCT|_MEMBER|_PTR_WITH_STRUCT)?$"
    r"|REGISTER_TILING_(?:DEFAULT|FOR_TILINGKEY|DATA_CLASS)$|REGIST_(?:MATMUL|CUBE)_OBJ"
    r"|(?:BEGIN|END)_TILING_DATA_DEF$|TILING_DATA_FIELD_DEF(?:_ARR|_STRUCT)?$|ASCENDC_TPL_"
    r"|ASCEND_IS_\w+$|GM_ADDR$|(?:un)?likely$|__(?:global|aicore|gm|ubuf)__$"
)

# Defined only when a kernel is compiled for the CPU, to be debugged or unit-tested.
CPU_TEST_MACROS = frozenset({"__CCE_KT_TEST__", "__CCE_UT_TEST__", "ASCENDC_CPU_DEBUG"})

# What the toolkit's build or the compiler may define unasked. Other macros are the project's own.
PREDEFINED = re.compile(
    r"(?:ORIG_DTYPE|DTYPE|DT|FORMAT|TILING_KEY|ASCENDC|ASCEND_IS|ASC_DEVKIT)_\w+"
    r"|__(?:DAV|CCE|NPU|ASC|AICORE|MIX_CORE|SUPER_KERNEL|GNU|ARM|BISHENG|FIXED_POINT)\w*"
    r"|__(?:CHECK_FEATURE_AT_PRECOMPILE|ENABLE_VECTOR_CORE__|NO_KFC_SERVER__|[a-z]\w*)"
    r"|HIGH_(?:PERFORMANCE|PRECISION)|DETERMINISTIC_MODE|CONST_TILING|L2_CACHE_HINT|NDEBUG"
    r"|SPLIT_CORE_(?:CUBE|VEC)|HAVE_(?:TILING|WORKSPACE)|GET_TILING_DATA\w*|true"
)

ABORTS = ("Trap", "trap")  # they end the kernel with an exception

# Sizes of the built-in types that are not integers. Each is aligned to its size.
FLOAT_SIZES = {"half": 2, "bfloat16_t": 2, "float": 4, "double": 8}
