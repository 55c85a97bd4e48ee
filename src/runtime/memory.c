/* Allocation, and what is known about a pointer. Unlike the driver, the runtime grants an empty allocation: NULL. */
#include "runtime/runtime.h"

static cudaError_t allocate_nothing(void **pointer)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    return cudaSuccess;
}

cudaError_t runtime_cudaMalloc(void **pointer, size_t size)
{
    TRY(allocate_nothing(pointer));
    return size ? runtime_status(cuMemAlloc_v2((CUdeviceptr *)pointer, size)) : cudaSuccess;
}

cudaError_t runtime_cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    TRY(allocate_nothing(pointer));
    return size ? runtime_status(cuMemAllocManaged((CUdeviceptr *)pointer, size, flags)) : cudaSuccess;
}

cudaError_t runtime_cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    TRY(allocate_nothing(pointer));
    return size ? runtime_status(cuMemHostAlloc(pointer, size, flags)) : cudaSuccess;
}

cudaError_t runtime_cudaMallocHost(void **pointer, size_t size)
{
    return runtime_cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

cudaError_t runtime_cudaFreeHost(void *pointer)
{
    return pointer ? runtime_status(cuMemFreeHost(pointer)) : cudaSuccess;
}

cudaError_t runtime_cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    enum { SMALLEST_ELEMENT = 4 };
    if (!pitch)
        return cudaErrorInvalidValue;
    TRY(allocate_nothing(pointer));
    *pitch = 0;
    if (!width || !height)
        return cudaSuccess;
    return runtime_status(cuMemAllocPitch_v2((CUdeviceptr *)pointer, pitch, width, height, SMALLEST_ELEMENT));
}

cudaError_t runtime_cudaMalloc3D(struct cudaPitchedPtr *volume, struct cudaExtent extent)
{
    size_t rows;
    if (!volume)
        return cudaErrorInvalidValue;
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cudaErrorMemoryAllocation;
    TRY(runtime_cudaMallocPitch(&volume->ptr, &volume->pitch, extent.width, rows));
    volume->xsize = extent.width;
    volume->ysize = extent.height;
    return cudaSuccess;
}

cudaError_t runtime_cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    struct cudaPointerAttributes found = {0};
    unsigned type = 0, managed = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                    CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&type, &managed, &found.device, &found.devicePointer, &found.hostPointer};
    if (!attributes)
        return cudaErrorInvalidValue;
    TRY(cuPointerGetAttributes(COUNT_OF(wanted), wanted, values, device_address(pointer)));
    found.type = managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    if (found.type == cudaMemoryTypeUnregistered)
        found = (struct cudaPointerAttributes){.device = cudaInvalidDeviceId, .hostPointer = (void *)pointer};
    *attributes = found;
    return cudaSuccess;
}
