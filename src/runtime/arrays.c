/* Arrays and mipmapped arrays. Their handles and flags are the driver's. */
#include "runtime/formats.h"

static cudaError_t describe(const struct cudaChannelFormatDesc *channels, struct cudaExtent extent, unsigned flags,
                            CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    *shape = (CUDA_ARRAY3D_DESCRIPTOR){
        .Width = extent.width, .Height = extent.height, .Depth = extent.depth, .Flags = flags};
    return driver_format(channels, &shape->Format, &shape->NumChannels);
}

cudaError_t runtime_cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                                      struct cudaExtent extent, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(describe(channels, extent, flags, &shape));
    return runtime_status(cuArray3DCreate_v2((CUarray *)array, &shape));
}

cudaError_t runtime_cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels, size_t width,
                                    size_t height, unsigned flags)
{
    return runtime_cudaMalloc3DArray(array, channels, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t runtime_cudaMallocMipmappedArray(cudaMipmappedArray_t *array, const struct cudaChannelFormatDesc *channels,
                                             struct cudaExtent extent, unsigned levels, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(describe(channels, extent, flags, &shape));
    return runtime_status(cuMipmappedArrayCreate((CUmipmappedArray *)array, &shape, levels));
}

cudaError_t runtime_cudaFreeArray(cudaArray_t array)
{
    return array ? runtime_status(cuArrayDestroy((CUarray)array)) : cudaSuccess;
}

cudaError_t runtime_cudaFreeMipmappedArray(cudaMipmappedArray_t array)
{
    return array ? runtime_status(cuMipmappedArrayDestroy((CUmipmappedArray)array)) : cudaSuccess;
}

cudaError_t runtime_cudaArrayGetInfo(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent, unsigned *flags,
                                     cudaArray_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(cuArray3DGetDescriptor_v2(&shape, (CUarray)array));
    if (extent)
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    if (flags)
        *flags = shape.Flags;
    return channels ? runtime_format(shape.Format, shape.NumChannels, channels) : cudaSuccess;
}

cudaError_t runtime_cudaGetChannelDesc(struct cudaChannelFormatDesc *channels, cudaArray_const_t array)
{
    return channels ? runtime_cudaArrayGetInfo(channels, NULL, NULL, (cudaArray_t)array) : cudaErrorInvalidValue;
}
