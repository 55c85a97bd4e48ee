/* The oldest way to launch: the block and the parameters are set on the function, one call at a time. */
#include <stdlib.h>
#include <string.h>

#include "driver/module.h"

enum { LARGEST_PARAMETERS = 4096 };

struct staged_launch {
    CUlaunchConfig config;
    size_t size;
    char parameters[LARGEST_PARAMETERS];
};

static CUresult get_staged(CUfunction handle, struct staged_launch **staged)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    if (!function->staged)
        function->staged = calloc(1, sizeof *function->staged);
    *staged = function->staged;
    return *staged ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult driver_cuFuncSetBlockShape(CUfunction handle, int x, int y, int z)
{
    struct staged_launch *staged;
    TRY(get_staged(handle, &staged));
    if (x <= 0 || y <= 0 || z <= 0 || (double)x * y * z > LIMIT(MAX_THREADS_PER_BLOCK))
        return CUDA_ERROR_INVALID_VALUE;
    staged->config.blockDimX = x;
    staged->config.blockDimY = y;
    staged->config.blockDimZ = z;
    return CUDA_SUCCESS;
}

CUresult driver_cuFuncSetSharedSize(CUfunction handle, unsigned size)
{
    struct staged_launch *staged;
    TRY(get_staged(handle, &staged));
    staged->config.sharedMemBytes = size;
    return CUDA_SUCCESS;
}

CUresult driver_cuParamSetSize(CUfunction handle, unsigned size)
{
    struct staged_launch *staged;
    TRY(get_staged(handle, &staged));
    if (size > LARGEST_PARAMETERS)
        return CUDA_ERROR_INVALID_VALUE;
    staged->size = size;
    return CUDA_SUCCESS;
}

CUresult driver_cuParamSetv(CUfunction handle, int offset, void *bytes, unsigned size)
{
    struct staged_launch *staged;
    TRY(get_staged(handle, &staged));
    if (!bytes || offset < 0 || (uint64_t)offset + size > LARGEST_PARAMETERS)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(staged->parameters + offset, bytes, size);
    return CUDA_SUCCESS;
}

CUresult driver_cuParamSeti(CUfunction handle, int offset, unsigned value)
{
    return driver_cuParamSetv(handle, offset, &value, sizeof value);
}

CUresult driver_cuParamSetf(CUfunction handle, int offset, float value)
{
    return driver_cuParamSetv(handle, offset, &value, sizeof value);
}

CUresult driver_cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream)
{
    struct staged_launch *staged;
    TRY(get_staged(handle, &staged));
    CUlaunchConfig config = staged->config;
    config.gridDimX = width;
    config.gridDimY = height;
    config.gridDimZ = 1;
    config.hStream = stream;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, staged->parameters, CU_LAUNCH_PARAM_BUFFER_SIZE, &staged->size,
                     CU_LAUNCH_PARAM_END};
    return driver_cuLaunchKernelEx(&config, handle, NULL, extra);
}

CUresult driver_cuLaunchGrid(CUfunction handle, int width, int height)
{
    return driver_cuLaunchGridAsync(handle, width, height, NULL);
}

CUresult driver_cuLaunch(CUfunction handle)
{
    return driver_cuLaunchGridAsync(handle, 1, 1, NULL);
}
