"""Tell a call of the SDK from one of a helper that is out of sight, by its name."""

import re
from functools import cache

SDK_NAMESPACES = ("AscendC", "MicroAPI", "Reg", "Simt", "std")
SDK_METHODS = ("Init", "End")  # as functions, these names are a kernel's own

# The documented functions and methods that are called for their effect.
_PROCEDURES = """
    Abs AbsSub Acos Acosh Add AddC AddDeqRelu AddRelu AddReluCast Adds AllocTensor And Ands
    AntiQuantize Arange AscendAntiQuant AscendDequant AscendQuant Asin Asinh AssignQueue
    AsyncGetTensorC Atan Atanh AtomicAdd AtomicMax AtomicMin Axpy BatchNorm BilinearInterpolation
    BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlockReduceMax BlockReduceMin BlockReduceSum Brcb
    BroadCast Broadcast Cast CastDeq CastDequant Ceil CheckLocalMemoryIA Clamp ClampMax ClampMin
    ClearBias ClearSpr Compare CompareScalar Compares Concat Copy Cos Cosh CreateVecIndex
    CrossCoreSetFlag CrossCoreWaitFlag CumSum DataCacheCleanAndInvalid DataCachePreload DataCopy
    DataCopyGather DataCopyPad DataCopyScatter DataCopyUnAlign DataCopyUnAlignPost
    DataCopyUnAlignPre DataSyncBarrier DeInterleave DeNormMin DeQue DeepNorm Dequantize Destroy
    DestroyWithoutPipeAll Digamma DisableBias DisableDmaAtomic Div Divs DropOut DumpAccChkPoint
    DumpTensor Duplicate EnQue Erf Erfc Exp ExpSub Extract FasterGelu FasterGeluV2 Fill Fixpipe
    Floor Fma Fmod Frac FreeAllEvent FreeBuffer FreeTensor FusedAbsSub FusedExpSub FusedMulAdd
    FusedMulAddRelu FusedMulsCast Gather GatherB GatherMask Gatherb GeGLU Gelu GetArchVersion
    GetBatchC GetBatchTensorC GetCmpMask GetDesc GetStoreAtomicConfig GetTensorC
    GetUintDivMagicAndShift GroupNorm Histograms Hypot IBSet IBWait ICachePreLoad Infinity
    InitBufHandle InitBufPool InitBuffer InitConstValue InitDetermineComputeWorkspace
    InitGlobalMemory InitOutput InitSocState InitSpmBuffer InitStartBufHandle InitV2
    InterHcclGroupSync Interleave IsFinite IsInf IsNan Iterate IterateAll IterateBatch IterateNBatch
    LayerNorm LayerNormGrad LayerNormGradBeta LeakyRelu Lgamma Ln LoadAlign LoadData LoadDataUnzip
    LoadDataWithSparse LoadDataWithStride LoadDataWithTranspose LoadImageToLocal LoadUnAlign
    LoadUnAlignPre LoadUnzipIndex LocalMemBar Log Log10 Log2 LogSoftMax LogicalAnd LogicalAnds
    LogicalNot LogicalOr LogicalOrs LogicalXor Lowest MaskGenWithRegTensor Max Maxs Mean
    MetricsProfStart MetricsProfStop Min Mins Mmad MmadMx MmadWithSparse Move MrgSort MrgSort4 Mul
    MulAddDst MulAddRelu MulCast MulDstAdd Mull Muls MulsCast NdDmaDci Neg NegativeInfinity Nop
    Normalize Not NotifyEvent NotifyNextBlock Or Ors Pack Pad PairReduceElem PairReduceSum
    PhiloxRandom PipeBarrier Power Prelu Print ProposalConcat ProposalExtract Quantize QueueBarrier
    QuietNaN ReGlu ReadSpmBuffer Reciprocal Reduce ReduceAll ReduceAny ReduceDataBlock ReduceMax
    ReduceMean ReduceMin ReducePairElem ReduceProd ReduceRepeat ReduceSum ReduceXorSum
    ReleaseEventID ReleaseMutexID Relu RepeatReduceSum Reset ResetCtrlSpr ResetLoopModePara
    ResetMask Rint RmsNorm Round RpSort16 Rsqrt Scatter Select SetAddrWithOffset SetAippFunctions
    SetAntiQuantScalar SetAntiQuantVector SetAtomicAdd SetAtomicMax SetAtomicMin SetAtomicNone
    SetAtomicType SetBatchNum SetBias SetBufferLen SetCmpMask SetCtrlSpr SetCurAddr SetCurBufSize
    SetDeqScale SetFixPipeAddr SetFixPipeClipRelu SetFixPipeConfig SetFixpipeNz2ndFlag
    SetFixpipePreQuantFlag SetFlag SetFmatrix SetGlobalBuffer SetGradOutput SetHF32 SetHF32Mode
    SetHF32TransMode SetHcclContext SetInput SetInputStartPosition SetL2CacheHint
    SetLoadDataBoundary SetLoadDataPaddingValue SetLoadDataRepeat SetLoadDataRepeatWithStride
    SetLocalWorkspace SetLoopModePara SetMMColumnMajor SetMMLayoutTransform SetMaskCount SetMaskNorm
    SetNextTaskStart SetOrgInputShape SetOrgShape SetOrgWeightShape SetPadValue SetQuantScalar
    SetQuantVector SetQuit SetSaturationFlag SetSelfDefineData SetShapeAddr SetShapeInfo
    SetSingleOutputShape SetSingleShape SetSize SetSkipMsg SetSparseIndex SetStartPosition
    SetStoreAtomicConfig SetSubBlockIdx SetSysWorkSpacePtr SetSysWorkspace SetSysWorkspaceForce
    SetTail SetTensorA SetTensorB SetTensorScaleA SetTensorScaleB SetUserDefInfo SetUserTag SetValue
    SetVectorMask SetWeight SetWorkspace ShiftLeft ShiftLefts ShiftRight ShiftRights Sigmoid Sign
    SignalingNaN Silu SimpleSoftMax Sin SinCos Sinh SoftMax SoftmaxFlash SoftmaxFlashV2
    SoftmaxFlashV3 SoftmaxGrad SoftmaxGradFront Sort Sort32 Sqrt Squeeze StoreAlign StoreUnAlign
    StoreUnAlignPost Sub SubC SubRelu SubReluCast Subs Sum SwiGLU Swish SyncAll Tan Tanh
    ThreadBarrier TopK TransData TransDataTo5HD Transpose Trap Trunc Truncate UnPack UnPad Unsqueeze
    UpdateKfcWorkspace VectorPadding WaitEvent WaitFlag WaitGetTensorC WaitIterateAll
    WaitIterateBatch WaitPreBlock WaitPreTaskEnd WelfordFinalize WelfordUpdate Where WholeReduceMax
    WholeReduceMin WholeReduceSum WriteGmByPassDCache WriteSpmBuffer Xor
"""
_KNOWN = frozenset(_PROCEDURES.split())

_INTRINSIC = re.compile(
    r"asc_|ascendc_|acl|__|(?:set|wait)_flag|set_(?:atomic|mask|vector_mask|ffts|padding|nd_para|deq|ctrl)"
    r"|pipe_barrier|mem_bar|ffts_|(?:copy|load)_\w+_to_|v[a-z0-9]+(?:_\w+2\w+)?$"
    r"|(?:mad|dcci|printf|assert|static_assert|swap)$"
)
_MACRO = re.compile(
    r"GET_TILING|COPY_TILING|TILING_KEY|REGIST|KERNEL_|ASC|ASSERT|PRINTF|ICACHE_|ENABLE_|SET_G_"
    r"|VF_CALL"
)
_CLASS = re.compile(
    r"auto$|T(Que|Buf|Pipe|SCM|EventID|Position)|GM_ADDR|Matmul|Hccl|Conv[23]D|DTYPE_|\w+_t$"
    r"|.*(Tensor|Param|Tiling|Desc|Info|Config|Layout|Shape|Coord|Args|(Reg|List|Mode|Event|Data)$)"
)


def is_sdk_procedure(name: str) -> bool:
    return name in _KNOWN or bool((_MACRO if name.isupper() else _INTRINSIC).match(name))


@cache
def is_sdk_or_data(type_name: str) -> bool:
    """Whether a class that is out of sight is the SDK's, or is named like plain data."""
    return bool(_CLASS.match(type_name))
