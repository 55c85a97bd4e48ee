/* The first version of the calls on arrays and texture references, with 32-bit addresses and sizes. */
#include <limits.h>

#include "driver/driver.h"

static CUDA_ARRAY_DESCRIPTOR widened(const CUDA_ARRAY_DESCRIPTOR_v1 *shape)
{
    return (CUDA_ARRAY_DESCRIPTOR){shape->Width, shape->Height, shape->Format, shape->NumChannels};
}

CUresult driver_cuArrayCreate(CUarray *array, const CUDA_ARRAY_DESCRIPTOR_v1 *shape)
{
    if (!shape)
        return CUDA_ERROR_INVALID_VALUE;
    CUDA_ARRAY_DESCRIPTOR wide = widened(shape);
    return driver_cuArrayCreate_v2(array, &wide);
}

CUresult driver_cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR_v1 *shape, CUarray array)
{
    CUDA_ARRAY_DESCRIPTOR wide;
    TRY(driver_cuArrayGetDescriptor_v2(&wide, array));
    return GIVE(shape, (CUDA_ARRAY_DESCRIPTOR_v1){wide.Width, wide.Height, wide.Format, wide.NumChannels});
}

CUresult driver_cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR_v1 *shape)
{
    if (!shape)
        return CUDA_ERROR_INVALID_VALUE;
    return driver_cuArray3DCreate_v2(array,
                                     &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, shape->Depth,
                                                                shape->Format, shape->NumChannels, shape->Flags});
}

CUresult driver_cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR_v1 *shape, CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR wide;
    TRY(driver_cuArray3DGetDescriptor_v2(&wide, array));
    return GIVE(shape, (CUDA_ARRAY3D_DESCRIPTOR_v1){wide.Width, wide.Height, wide.Depth, wide.Format, wide.NumChannels,
                                                    wide.Flags});
}

CUresult driver_cuTexRefSetAddress(unsigned *offset, CUtexref reference, CUdeviceptr_v1 address, unsigned size)
{
    size_t wide = 0;
    TRY(driver_cuTexRefSetAddress_v2(offset ? &wide : NULL, reference, address, size));
    OFFER(offset, (unsigned)wide);
    return CUDA_SUCCESS;
}

CUresult driver_cuTexRefSetAddress2D(CUtexref reference, const CUDA_ARRAY_DESCRIPTOR_v1 *shape, CUdeviceptr_v1 address,
                                     unsigned pitch)
{
    if (!shape)
        return CUDA_ERROR_INVALID_VALUE;
    CUDA_ARRAY_DESCRIPTOR wide = widened(shape);
    return driver_cuTexRefSetAddress2D_v3(reference, &wide, address, pitch);
}

CUresult driver_cuTexRefGetAddress(CUdeviceptr_v1 *address, CUtexref reference)
{
    CUdeviceptr wide;
    TRY(driver_cuTexRefGetAddress_v2(&wide, reference));
    return wide > UINT_MAX ? CUDA_ERROR_INVALID_VALUE : GIVE(address, (CUdeviceptr_v1)wide);
}
