/* The first version of the memory calls, with 32-bit addresses and sizes. Bindings that name the unsuffixed symbols
 * get these, and they work only in a context of that version. */
#include <limits.h>

#include "driver/copy.h"
#include "driver/memory.h"

CUresult driver_require_first_context(void)
{
    TRY(driver_require_context());
    return memory_check_version(context_current(), FIRST_API_VERSION);
}

CUresult driver_cuMemAlloc(CUdeviceptr_v1 *address, unsigned size)
{
    CUdeviceptr wide;
    TRY(memory_allocate(FIRST_API_VERSION, address ? &wide : NULL, size));
    return GIVE(address, (CUdeviceptr_v1)wide);
}

CUresult driver_cuMemAllocPitch(CUdeviceptr_v1 *address, unsigned *pitch, unsigned width, unsigned height,
                                unsigned element_size)
{
    size_t wide_pitch, size;
    TRY(memory_pitch(width, height, element_size, &wide_pitch, &size));
    TRY(GIVE(pitch, (unsigned)wide_pitch));
    return size > UINT_MAX ? CUDA_ERROR_OUT_OF_MEMORY : driver_cuMemAlloc(address, (unsigned)size);
}

CUresult driver_cuMemAllocHost(void **pointer, unsigned size)
{
    return memory_allocate_host(FIRST_API_VERSION, pointer, size, 0);
}

CUresult driver_cuMemGetInfo(unsigned *available, unsigned *total)
{
    size_t wide_available, wide_total;
    TRY(driver_cuMemGetInfo_v2(&wide_available, &wide_total));
    OFFER(available, MINIMUM(wide_available, UINT_MAX));
    OFFER(total, MINIMUM(wide_total, UINT_MAX));
    return CUDA_SUCCESS;
}

static CUresult give_range(CUdeviceptr_v1 *start, unsigned *size, CUdeviceptr wide_start, size_t wide_size)
{
    if (wide_start > UINT_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    OFFER(start, (CUdeviceptr_v1)wide_start);
    OFFER(size, (unsigned)wide_size);
    return CUDA_SUCCESS;
}

CUresult driver_cuMemGetAddressRange(CUdeviceptr_v1 *start, unsigned *size, CUdeviceptr_v1 address)
{
    CUdeviceptr wide_start;
    size_t wide_size;
    TRY(driver_cuMemGetAddressRange_v2(&wide_start, &wide_size, address));
    return give_range(start, size, wide_start, wide_size);
}

CUresult driver_cuModuleGetGlobal(CUdeviceptr_v1 *start, unsigned *size, CUmodule module, const char *name)
{
    CUdeviceptr wide_start;
    size_t wide_size;
    TRY(driver_cuModuleGetGlobal_v2(&wide_start, &wide_size, module, name));
    return give_range(start, size, wide_start, wide_size);
}

CUresult driver_cuMemHostGetDevicePointer(CUdeviceptr_v1 *address, void *pointer, unsigned flags)
{
    CUdeviceptr wide;
    TRY(driver_cuMemHostGetDevicePointer_v2(address ? &wide : NULL, pointer, flags));
    return give_range(address, NULL, wide, 0);
}

CUresult driver_cuMemcpy2D(const CUDA_MEMCPY2D_v1 *copy)
{
    return copy_submit(copy ? &(CUDA_MEMCPY3D){COPY_FIELDS_2D(copy), .Depth = 1} : NULL, NULL, true);
}

CUresult driver_cuMemcpy2DAsync(const CUDA_MEMCPY2D_v1 *copy, CUstream stream)
{
    return copy_submit(copy ? &(CUDA_MEMCPY3D){COPY_FIELDS_2D(copy), .Depth = 1} : NULL, stream, false);
}

CUresult driver_cuMemcpy3D(const CUDA_MEMCPY3D_v1 *copy)
{
    return copy_submit(copy ? &(CUDA_MEMCPY3D){COPY_FIELDS_3D(copy)} : NULL, NULL, true);
}

CUresult driver_cuMemcpy3DAsync(const CUDA_MEMCPY3D_v1 *copy, CUstream stream)
{
    return copy_submit(copy ? &(CUDA_MEMCPY3D){COPY_FIELDS_3D(copy)} : NULL, stream, false);
}
