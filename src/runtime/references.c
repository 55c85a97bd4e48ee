/* Texture and surface references, which CUDA 12 withdrew. */
#include "runtime/formats.h"
#include "runtime/registry.h"
#include "runtime/textures.h"

#if CUDART_VERSION < 12000
static cudaError_t apply_sampling(CUtexref texture, const struct textureReference *reference, bool reads_normalized,
                                  const struct cudaResourceDesc *resource)
{
    CUDA_TEXTURE_DESC converted;
    sampling_description sampling = {
        .filterMode = reference->filterMode,
        .readMode = reads_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = reference->sRGB,
        .normalizedCoords = reference->normalized,
        .disableTrilinearOptimization = reference->disableTrilinearOptimization,
    };
    TRY(driver_sampling(&sampling, resource, &converted));
    TRY(cuTexRefSetFlags(texture, converted.flags));
    TRY(cuTexRefSetFilterMode(texture, converted.filterMode));
    for (int axis = 0; axis < (int)COUNT_OF(reference->addressMode); axis++)
        TRY(cuTexRefSetAddressMode(texture, axis, (CUaddress_mode)reference->addressMode[axis]));
    TRY(cuTexRefSetMaxAnisotropy(texture, reference->maxAnisotropy));
    TRY(cuTexRefSetMipmapFilterMode(texture, (CUfilter_mode)reference->mipmapFilterMode));
    TRY(cuTexRefSetMipmapLevelBias(texture, reference->mipmapLevelBias));
    return runtime_status(
        cuTexRefSetMipmapLevelClamp(texture, reference->minMipmapLevelClamp, reference->maxMipmapLevelClamp));
}

static cudaError_t attach_linear(CUtexref texture, const struct cudaResourceDesc *resource, size_t *offset)
{
    CUarray_format format;
    unsigned count;
    CUdeviceptr address = device_address(resource->res.linear.devPtr), base;
    size_t size;
    TRY(driver_format(&resource->res.linear.desc, &format, &count));
    TRY(cuTexRefSetFormat(texture, format, (int)count));
    /* The size that C++ callers leave out is UINT_MAX, and means the rest of the allocation. */
    if (cuMemGetAddressRange_v2(&base, &size, address))
        return cudaErrorInvalidValue;
    size = MINIMUM(resource->res.linear.sizeInBytes, base + size - address);
    return runtime_status(cuTexRefSetAddress_v2(offset, texture, address, size));
}

static cudaError_t attach(CUtexref texture, const struct cudaResourceDesc *resource, size_t *offset)
{
    const __typeof__(resource->res) *memory = &resource->res;
    CUDA_ARRAY_DESCRIPTOR shape = {.Width = memory->pitch2D.width, .Height = memory->pitch2D.height};
    switch (resource->resType) {
    case cudaResourceTypeArray:
        return runtime_status(cuTexRefSetArray(texture, (CUarray)memory->array.array, CU_TRSA_OVERRIDE_FORMAT));
    case cudaResourceTypeMipmappedArray:
        return runtime_status(
            cuTexRefSetMipmappedArray(texture, (CUmipmappedArray)memory->mipmap.mipmap, CU_TRSA_OVERRIDE_FORMAT));
    case cudaResourceTypeLinear: return attach_linear(texture, resource, offset);
    case cudaResourceTypePitch2D:
        TRY(driver_format(&memory->pitch2D.desc, &shape.Format, &shape.NumChannels));
        return runtime_status(cuTexRefSetAddress2D_v3(texture, &shape, device_address(memory->pitch2D.devPtr),
                                                      memory->pitch2D.pitchInBytes));
    }
    return cudaErrorInvalidValue;
}

static cudaError_t bind(const struct textureReference *reference, const struct cudaResourceDesc *resource,
                        size_t *offset)
{
    CUtexref texture;
    struct texture_binding *binding;
    size_t misalignment = 0;
    TRY(registry_texture(reference, &texture, &binding));
    TRY(apply_sampling(texture, reference, binding->reads_normalized, resource));
    TRY(attach(texture, resource, &misalignment));
    if (offset)
        *offset = misalignment;
    else if (misalignment)
        return cudaErrorInvalidValue;
    binding->bound = true;
    binding->offset = misalignment;
    binding->resource = *resource;
    return cudaSuccess;
}

static cudaError_t refresh(const void *reference)
{
    CUtexref texture;
    struct texture_binding *binding;
    TRY(registry_texture(reference, &texture, &binding));
    cudaError_t status = apply_sampling(texture, reference, binding->reads_normalized, &binding->resource);
    /* An array may be freed while a texture that this kernel does not read is still bound to it. */
    return status == cudaErrorInvalidResourceHandle ? cudaSuccess : status;
}

cudaError_t references_refresh(const void *stub)
{
    return registry_visit_textures(stub, refresh);
}

cudaError_t runtime_cudaBindTexture(size_t *offset, const struct textureReference *reference, const void *pointer,
                                    const struct cudaChannelFormatDesc *channels, size_t size)
{
    if (!channels)
        return cudaErrorInvalidValue;
    struct cudaResourceDesc resource = {cudaResourceTypeLinear, {.linear = {(void *)pointer, *channels, size}}};
    return bind(reference, &resource, offset);
}

cudaError_t runtime_cudaBindTexture2D(size_t *offset, const struct textureReference *reference, const void *pointer,
                                      const struct cudaChannelFormatDesc *channels, size_t width, size_t height,
                                      size_t pitch)
{
    if (!channels)
        return cudaErrorInvalidValue;
    struct cudaResourceDesc resource = {cudaResourceTypePitch2D,
                                        {.pitch2D = {(void *)pointer, *channels, width, height, pitch}}};
    return bind(reference, &resource, offset);
}

cudaError_t runtime_cudaBindTextureToArray(const struct textureReference *reference, cudaArray_const_t array,
                                           UNUSED const struct cudaChannelFormatDesc *channels)
{
    struct cudaResourceDesc resource = {cudaResourceTypeArray, {.array = {(cudaArray_t)array}}};
    return bind(reference, &resource, NULL);
}

cudaError_t runtime_cudaBindTextureToMipmappedArray(const struct textureReference *reference,
                                                    cudaMipmappedArray_const_t array,
                                                    UNUSED const struct cudaChannelFormatDesc *channels)
{
    struct cudaResourceDesc resource = {cudaResourceTypeMipmappedArray, {.mipmap = {(cudaMipmappedArray_t)array}}};
    return bind(reference, &resource, NULL);
}

cudaError_t runtime_cudaUnbindTexture(const struct textureReference *reference)
{
    CUtexref texture;
    struct texture_binding *binding;
    TRY(registry_texture(reference, &texture, &binding));
    binding->bound = false;
    return runtime_status(cuTexRefSetAddress_v2(&binding->offset, texture, 0, 0));
}

cudaError_t runtime_cudaGetTextureAlignmentOffset(size_t *offset, const struct textureReference *reference)
{
    struct texture_binding *binding;
    TRY(registry_texture(reference, &(CUtexref){NULL}, &binding));
    if (!binding->bound)
        return cudaErrorInvalidTextureBinding;
    if (!offset)
        return cudaErrorInvalidValue;
    *offset = binding->offset;
    return cudaSuccess;
}

cudaError_t runtime_cudaGetTextureReference(const struct textureReference **reference, const void *shadow)
{
    struct texture_binding *binding;
    if (!reference)
        return cudaErrorInvalidValue;
    TRY(registry_texture(shadow, &(CUtexref){NULL}, &binding));
    *reference = shadow;
    return cudaSuccess;
}

cudaError_t runtime_cudaBindSurfaceToArray(const struct surfaceReference *reference, cudaArray_const_t array,
                                           UNUSED const struct cudaChannelFormatDesc *channels)
{
    CUsurfref surface;
    TRY(registry_surface(reference, &surface));
    return runtime_status(cuSurfRefSetArray(surface, (CUarray)array, 0));
}

cudaError_t runtime_cudaGetSurfaceReference(const struct surfaceReference **reference, const void *shadow)
{
    if (!reference)
        return cudaErrorInvalidValue;
    TRY(registry_surface(shadow, &(CUsurfref){NULL}));
    *reference = shadow;
    return cudaSuccess;
}
#endif
