/* Copies and memsets of linear memory and of variables. */
#include "runtime/copies.h"

#include "runtime/registry.h"

static cudaError_t copy(void *target, const void *source, size_t count, enum cudaMemcpyKind kind,
                        const cudaStream_t *stream)
{
    CUdeviceptr to = device_address(target), from = device_address(source);
    if (!count)
        return cudaSuccess;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return runtime_status(stream ? cuMemcpyHtoDAsync_v2(to, source, count, *stream)
                                     : cuMemcpyHtoD_v2(to, source, count));
    case cudaMemcpyDeviceToHost:
        return runtime_status(stream ? cuMemcpyDtoHAsync_v2(target, from, count, *stream)
                                     : cuMemcpyDtoH_v2(target, from, count));
    case cudaMemcpyDeviceToDevice:
        return runtime_status(stream ? cuMemcpyDtoDAsync_v2(to, from, count, *stream)
                                     : cuMemcpyDtoD_v2(to, from, count));
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return runtime_status(stream ? cuMemcpyAsync(to, from, count, *stream) : cuMemcpy(to, from, count));
    }
    return cudaErrorInvalidMemcpyDirection;
}

cudaError_t runtime_cudaMemcpy(void *target, const void *source, size_t count, enum cudaMemcpyKind kind)
{
    return copy(target, source, count, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpyAsync(void *target, const void *source, size_t count, enum cudaMemcpyKind kind,
                                    cudaStream_t stream)
{
    return copy(target, source, count, kind, &stream);
}

static cudaError_t copy_between_devices(void *target, int target_device, const void *source, int source_device,
                                        size_t count, const cudaStream_t *stream)
{
    CUdeviceptr to = device_address(target), from = device_address(source);
    CUcontext to_context, from_context;
    if (!count)
        return cudaSuccess;
    TRY(runtime_primary_context(target_device, &to_context));
    TRY(runtime_primary_context(source_device, &from_context));
    return runtime_status(stream ? cuMemcpyPeerAsync(to, to_context, from, from_context, count, *stream)
                                 : cuMemcpyPeer(to, to_context, from, from_context, count));
}

cudaError_t runtime_cudaMemcpyPeer(void *target, int target_device, const void *source, int source_device, size_t count)
{
    return copy_between_devices(target, target_device, source, source_device, count, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpyPeerAsync(void *target, int target_device, const void *source, int source_device,
                                        size_t count, cudaStream_t stream)
{
    return copy_between_devices(target, target_device, source, source_device, count, &stream);
}

cudaError_t runtime_cudaGetSymbolAddress(void **pointer, const void *shadow)
{
    CUdeviceptr address;
    if (!pointer)
        return cudaErrorInvalidValue;
    TRY(registry_variable(shadow, &address, &(size_t){0}));
    *pointer = device_pointer(address);
    return cudaSuccess;
}

cudaError_t runtime_cudaGetSymbolSize(size_t *size, const void *shadow)
{
    return size ? registry_variable(shadow, &(CUdeviceptr){0}, size) : cudaErrorInvalidValue;
}

cudaError_t locate_in_variable(const void *shadow, size_t count, size_t offset, enum cudaMemcpyKind kind,
                               enum cudaMemcpyKind wrong_kind, void **pointer)
{
    CUdeviceptr address;
    size_t size;
    *pointer = NULL;
    if (!count)
        return cudaSuccess;
    TRY(registry_variable(shadow, &address, &size));
    if (offset > size || count > size - offset)
        return cudaErrorInvalidValue;
    if (kind == wrong_kind || kind == cudaMemcpyHostToHost)
        return cudaErrorInvalidMemcpyDirection;
    *pointer = device_pointer(address + offset);
    return cudaSuccess;
}

static cudaError_t copy_to_variable(const void *shadow, const void *source, size_t count, size_t offset,
                                    enum cudaMemcpyKind kind, const cudaStream_t *stream)
{
    void *target;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyDeviceToHost, &target));
    return copy(target, source, count, kind, stream);
}

static cudaError_t copy_from_variable(void *target, const void *shadow, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, const cudaStream_t *stream)
{
    void *source;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyHostToDevice, &source));
    return copy(target, source, count, kind, stream);
}

cudaError_t runtime_cudaMemcpyToSymbol(const void *shadow, const void *source, size_t count, size_t offset,
                                       enum cudaMemcpyKind kind)
{
    return copy_to_variable(shadow, source, count, offset, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpyToSymbolAsync(const void *shadow, const void *source, size_t count, size_t offset,
                                            enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_to_variable(shadow, source, count, offset, kind, &stream);
}

cudaError_t runtime_cudaMemcpyFromSymbol(void *target, const void *shadow, size_t count, size_t offset,
                                         enum cudaMemcpyKind kind)
{
    return copy_from_variable(target, shadow, count, offset, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpyFromSymbolAsync(void *target, const void *shadow, size_t count, size_t offset,
                                              enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_from_variable(target, shadow, count, offset, kind, &stream);
}

static cudaError_t fill(void *target, int value, size_t count, const cudaStream_t *stream)
{
    CUdeviceptr to = device_address(target);
    uint8_t byte = (uint8_t)value;
    if (!count)
        return cudaSuccess;
    return runtime_status(stream ? cuMemsetD8Async(to, byte, count, *stream) : cuMemsetD8_v2(to, byte, count));
}

static cudaError_t fill_rows(void *target, size_t pitch, int value, size_t width, size_t height,
                             const cudaStream_t *stream)
{
    CUdeviceptr to = device_address(target);
    uint8_t byte = (uint8_t)value;
    if (!width || !height)
        return cudaSuccess;
    return runtime_status(stream ? cuMemsetD2D8Async(to, pitch, byte, width, height, *stream)
                                 : cuMemsetD2D8_v2(to, pitch, byte, width, height));
}

static cudaError_t fill_box(struct cudaPitchedPtr target, int value, struct cudaExtent extent,
                            const cudaStream_t *stream)
{
    size_t rows;
    if (!extent.width || !extent.height || !extent.depth)
        return cudaSuccess;
    if (((target.ysize || extent.depth > 1) && extent.height > target.ysize) ||
        __builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cudaErrorInvalidValue;
    if (extent.height == target.ysize)
        return fill_rows(target.ptr, target.pitch, value, extent.width, rows, stream);
    for (size_t slice = 0; slice < extent.depth; slice++) {
        void *start = device_pointer(device_address(target.ptr) + slice * target.ysize * target.pitch);
        TRY(fill_rows(start, target.pitch, value, extent.width, extent.height, stream));
    }
    return cudaSuccess;
}

cudaError_t runtime_cudaMemset(void *target, int value, size_t count)
{
    return fill(target, value, count, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemsetAsync(void *target, int value, size_t count, cudaStream_t stream)
{
    return fill(target, value, count, &stream);
}

cudaError_t runtime_cudaMemset2D(void *target, size_t pitch, int value, size_t width, size_t height)
{
    return fill_rows(target, pitch, value, width, height, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemset2DAsync(void *target, size_t pitch, int value, size_t width, size_t height,
                                      cudaStream_t stream)
{
    return fill_rows(target, pitch, value, width, height, &stream);
}

cudaError_t runtime_cudaMemset3D(struct cudaPitchedPtr target, int value, struct cudaExtent extent)
{
    return fill_box(target, value, extent, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemset3DAsync(struct cudaPitchedPtr target, int value, struct cudaExtent extent,
                                      cudaStream_t stream)
{
    return fill_box(target, value, extent, &stream);
}
