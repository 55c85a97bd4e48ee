/* What a handle remembers. Only the stream, the pointer mode and the math mode change what a call does. */
#include "libraries/cublas/call.h"

/* The condition says which values exist. */
#define SETTING(setter, getter, Handle, Type, field, condition)            \
    cublasStatus_t cublas_##setter(Handle handle, Type value)              \
    {                                                                      \
        VALID(condition);                                                  \
        ((cublasHandle_t)handle)->field = value;                           \
        return CUBLAS_STATUS_SUCCESS;                                      \
    }                                                                      \
    cublasStatus_t cublas_##getter(Handle handle, __typeof__(Type) *value) \
    {                                                                      \
        return valid_if(GIVE(value, ((cublasHandle_t)handle)->field));     \
    }

SETTING(cublasSetStream_v2, cublasGetStream_v2, cublasHandle_t, cudaStream_t, stream, true)
SETTING(cublasSetPointerMode_v2, cublasGetPointerMode_v2, cublasHandle_t, cublasPointerMode_t, pointer_mode,
        value <= CUBLAS_POINTER_MODE_DEVICE)
SETTING(cublasSetMathMode, cublasGetMathMode, cublasHandle_t, cublasMath_t, math_mode,
        value < 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
SETTING(cublasSetAtomicsMode, cublasGetAtomicsMode, cublasHandle_t, cublasAtomicsMode_t, atomics_mode,
        value <= CUBLAS_ATOMICS_ALLOWED)
SETTING(cublasSetSmCountTarget, cublasGetSmCountTarget, cublasHandle_t, int, multiprocessors, value >= 0)
SETTING(cublasSetEmulationStrategy, cublasGetEmulationStrategy, cublasHandle_t, cublasEmulationStrategy_t, emulation,
        value <= CUBLAS_EMULATION_STRATEGY_EAGER)
SETTING(cublasSetEmulationSpecialValuesSupport, cublasGetEmulationSpecialValuesSupport, cublasHandle_t,
        cudaEmulationSpecialValuesSupport, special_values, value <= CUDA_EMULATION_SPECIAL_VALUES_SUPPORT_DEFAULT)
SETTING(cublasSetFixedPointEmulationMantissaControl, cublasGetFixedPointEmulationMantissaControl, cublasHandle_t,
        cudaEmulationMantissaControl, mantissa_control, value <= CUDA_EMULATION_MANTISSA_CONTROL_FIXED)
SETTING(cublasSetFixedPointEmulationMaxMantissaBitCount, cublasGetFixedPointEmulationMaxMantissaBitCount,
        cublasHandle_t, int, most_mantissa_bits, value >= 0)
SETTING(cublasSetFixedPointEmulationMantissaBitOffset, cublasGetFixedPointEmulationMantissaBitOffset, cublasHandle_t,
        int, mantissa_offset, true)
SETTING(cublasXtSetBlockDim, cublasXtGetBlockDim, cublasXtHandle_t, int, block_side, value > 0)
SETTING(cublasXtSetPinningMemMode, cublasXtGetPinningMemMode, cublasXtHandle_t, cublasXtPinnedMemMode_t, pinning,
        value <= CUBLASXT_PINNING_ENABLED)

/* A handle takes its devices once, and computes nothing before that. */
cublasStatus_t cublas_cublasXtDeviceSelect(cublasXtHandle_t xt, int count, int *ordinals)
{
    cublasHandle_t handle = (cublasHandle_t)xt;
    VALID(count > 0 && ordinals && !handle->has_devices);
    for (int i = 0; i < count; i++)
        REQUIRE(!cuDeviceGet(&(CUdevice){0}, ordinals[i]), CUBLAS_STATUS_INTERNAL_ERROR);
    handle->has_devices = true;
    return CUBLAS_STATUS_SUCCESS;
}

/* Each model is a board of its own. */
cublasStatus_t cublas_cublasXtGetNumBoards(int count, int *ordinals, int *boards)
{
    VALID(count >= 0 && ordinals && GIVE(boards, count));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_cublasXtMaxBoards(int *boards)
{
    enum { MOST_BOARDS = 1024 };
    VALID(GIVE(boards, MOST_BOARDS));
    return CUBLAS_STATUS_SUCCESS;
}
