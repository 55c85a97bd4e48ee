/* The first version of the memory calls, with 32-bit addresses and sizes. Bindings that name the unsuffixed symbols
 * get these, and they work only in a context of that version. */
#include <limits.h>

#include "driver/copy.h"
#include "driver/memory.h"

CUresult driver_require_first_context(void)
{
    TRY(driver_require_context());
    if (context_current()->root->api_version == FIRST_API_VERSION)
        return CUDA_SUCCESS;
    return driver_explain(CUDA_ERROR_INVALID_CONTEXT,
                          "the program called a first-version function, with 32-bit addresses, in a newer context; "
                          "bind the symbol that ends in _v2, such as cuMemAlloc_v2");
}

static CUresult refuse_first_context(void)
{
    const struct context *context = context_current();
    if (!context || context->root->api_version != FIRST_API_VERSION)
        return CUDA_SUCCESS;
    return driver_explain(CUDA_ERROR_INVALID_CONTEXT,
                          "this context comes from the unsuffixed symbol cuCtxCreate, and the _v2 functions do not "
                          "work in it; bind cuCtxCreate_v2");
}

CUresult driver_require_second_version(void)
{
    TRY(driver_require_init());
    return refuse_first_context();
}

CUresult driver_require_second_context(void)
{
    TRY(driver_require_context());
    return refuse_first_context();
}

CUresult driver_cuMemAlloc(CUdeviceptr_v1 *address, unsigned size)
{
    CUdeviceptr wide = 0;
    TRY(driver_cuMemAlloc_v2(address ? &wide : NULL, size));
    return GIVE(address, (CUdeviceptr_v1)wide);
}

CUresult driver_cuMemAllocPitch(CUdeviceptr_v1 *address, unsigned *pitch, unsigned width, unsigned height,
                                unsigned element_size)
{
    CUdeviceptr wide = 0;
    size_t wide_pitch;
    TRY(driver_cuMemAllocPitch_v2(address ? &wide : NULL, pitch ? &wide_pitch : NULL, width, height, element_size));
    OFFER(pitch, (unsigned)wide_pitch);
    return GIVE(address, (CUdeviceptr_v1)wide);
}

CUresult driver_cuMemAllocHost(void **pointer, unsigned size)
{
    return driver_cuMemAllocHost_v2(pointer, size);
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
    CUdeviceptr wide = 0;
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
