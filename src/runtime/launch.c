/* Kernel launches, by <<< >>> and by call. */
#include "runtime/launch.h"

#include <limits.h>

#include "runtime/registry.h"
#include "runtime/textures.h"

/* Configurations nest when a launch's arguments themselves launch kernels. */
enum { MAXIMUM_NESTING = 16 };

static _Thread_local struct {
    cudaLaunchConfig_t entries[MAXIMUM_NESTING];
    unsigned count;
} pending;

unsigned runtime___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    if (pending.count == MAXIMUM_NESTING) {
        api_report_gap("a launch nested in the arguments of 16 others", "take its result first");
        runtime_note_error(cudaErrorNotSupported);
        return cudaErrorNotSupported;
    }
    pending.entries[pending.count++] =
        (cudaLaunchConfig_t){.gridDim = grid, .blockDim = block, .dynamicSmemBytes = shared_bytes, .stream = stream};
    return cudaSuccess;
}

cudaError_t runtime___cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream)
{
    if (!pending.count) {
        runtime_note_error(cudaErrorMissingConfiguration);
        return cudaErrorMissingConfiguration;
    }
    const cudaLaunchConfig_t *configuration = &pending.entries[--pending.count];
    *grid = configuration->gridDim;
    *block = configuration->blockDim;
    *shared_bytes = configuration->dynamicSmemBytes;
    *stream = configuration->stream;
    return cudaSuccess;
}

#if CUDART_VERSION >= 12000
/* Generated code asks once and only passes the handle to __cudaLaunchKernel. With the stub as the handle, an image
 * that cannot be loaded fails every launch with its own status. */
cudaError_t runtime___cudaGetKernel(cudaKernel_t *kernel, const void *stub)
{
    *kernel = (cudaKernel_t)stub;
    return cudaSuccess;
}
#endif

static bool fits(dim3 size, CUdevice device, CUdevice_attribute first_limit)
{
    const unsigned extents[] = {size.x, size.y, size.z};
    for (unsigned axis = 0; axis < COUNT_OF(extents); axis++) {
        int limit;
        if (cuDeviceGetAttribute(&limit, first_limit + axis, device) || !extents[axis] ||
            extents[axis] > (unsigned)limit)
            return false;
    }
    return true;
}

/* Before CUDA 13, a shape that no kernel could have on the device has a status of its own. */
static cudaError_t launch_status(CUresult status, dim3 grid, dim3 block)
{
    CUdevice device;
    int threads;
    if (CUDART_VERSION >= 13000 || status != CUDA_ERROR_INVALID_VALUE)
        return runtime_status(status);
    TRY(cuCtxGetDevice(&device));
    TRY(cuDeviceGetAttribute(&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device));
    bool possible = fits(grid, device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
                    fits(block, device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
                    block.x * block.y * block.z <= (unsigned)threads;
    return possible ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
}

static cudaError_t prepare(const void *stub, CUfunction *function)
{
#if CUDART_VERSION < 12000
    TRY(references_refresh(stub));
#endif
    return registry_function(stub, function);
}

/* A request too large for the driver's parameter must stay too large. */
static unsigned saturated(size_t bytes)
{
    return (unsigned)MINIMUM(bytes, UINT_MAX);
}

CUlaunchConfig driver_launch_configuration(const cudaLaunchConfig_t *configuration)
{
    dim3 grid = configuration->gridDim, block = configuration->blockDim;
    return (CUlaunchConfig){grid.x,
                            grid.y,
                            grid.z,
                            block.x,
                            block.y,
                            block.z,
                            saturated(configuration->dynamicSmemBytes),
                            configuration->stream,
                            (CUlaunchAttribute *)configuration->attrs,
                            configuration->numAttrs};
}

cudaError_t runtime_cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                                     cudaStream_t stream)
{
    CUfunction function;
    TRY(prepare(stub, &function));
    CUresult status = cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                     saturated(shared_bytes), stream, arguments, NULL);
    return launch_status(status, grid, block);
}

cudaError_t runtime_cudaLaunchCooperativeKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                                                size_t shared_bytes, cudaStream_t stream)
{
    CUfunction function;
    TRY(prepare(stub, &function));
    CUresult status = cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                                saturated(shared_bytes), stream, arguments);
    return launch_status(status, grid, block);
}

cudaError_t runtime_cudaLaunchKernelExC(const cudaLaunchConfig_t *configuration, const void *stub, void **arguments)
{
    CUfunction function;
    if (!configuration)
        return cudaErrorInvalidValue;
    TRY(prepare(stub, &function));
    CUlaunchConfig converted = driver_launch_configuration(configuration);
    CUresult status = cuLaunchKernelEx(&converted, function, arguments, NULL);
    return launch_status(status, configuration->gridDim, configuration->blockDim);
}

#if CUDART_VERSION < 13000
cudaError_t runtime_cudaLaunchCooperativeKernelMultiDevice(struct cudaLaunchParams *launches, unsigned count,
                                                           unsigned flags)
{
    int present;
    TRY(cuDeviceGetCount(&present));
    if (!launches || !count || count > (unsigned)present ||
        flags & ~(cudaCooperativeLaunchMultiDeviceNoPreSync | cudaCooperativeLaunchMultiDeviceNoPostSync))
        return cudaErrorInvalidValue;
    if (count > 1) {
        api_report_gap("cudaLaunchCooperativeKernelMultiDevice", "grids that span devices are not simulated");
        return cudaErrorNotSupported;
    }
    return runtime_cudaLaunchCooperativeKernel(launches->func, launches->gridDim, launches->blockDim, launches->args,
                                               launches->sharedMem, launches->stream);
}

/* It narrowed arguments for devices without double precision. Every model has it. */
cudaError_t runtime_cudaSetDoubleForDevice(UNUSED double *value)
{
    return cudaSuccess;
}
#endif
