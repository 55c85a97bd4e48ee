/* Texture and surface objects. */
#include "runtime/textures.h"

#include <string.h>

#include "runtime/formats.h"

/* The driver's view is the runtime's, followed by reserved words. */
static const size_t view_size = offsetof(CUDA_RESOURCE_VIEW_DESC, reserved);

static cudaError_t driver_resource(const struct cudaResourceDesc *resource, CUDA_RESOURCE_DESC *converted)
{
    if (!resource)
        return cudaErrorInvalidValue;
    memset(converted, 0, sizeof *converted);
    converted->resType = (CUresourcetype)resource->resType;
    const __typeof__(resource->res) *from = &resource->res;
    __typeof__(converted->res) *to = &converted->res;
    switch (resource->resType) {
    case cudaResourceTypeArray: to->array.hArray = (CUarray)from->array.array; return cudaSuccess;
    case cudaResourceTypeMipmappedArray:
        to->mipmap.hMipmappedArray = (CUmipmappedArray)from->mipmap.mipmap;
        return cudaSuccess;
    case cudaResourceTypeLinear:
        to->linear.devPtr = device_address(from->linear.devPtr);
        to->linear.sizeInBytes = from->linear.sizeInBytes;
        return driver_format(&from->linear.desc, &to->linear.format, &to->linear.numChannels);
    case cudaResourceTypePitch2D:
        to->pitch2D.devPtr = device_address(from->pitch2D.devPtr);
        to->pitch2D.width = from->pitch2D.width;
        to->pitch2D.height = from->pitch2D.height;
        to->pitch2D.pitchInBytes = from->pitch2D.pitchInBytes;
        return driver_format(&from->pitch2D.desc, &to->pitch2D.format, &to->pitch2D.numChannels);
    }
    return cudaErrorInvalidValue;
}

static cudaError_t runtime_resource(const CUDA_RESOURCE_DESC *resource, struct cudaResourceDesc *converted)
{
    if (!converted)
        return cudaErrorInvalidValue;
    memset(converted, 0, sizeof *converted);
    converted->resType = (enum cudaResourceType)resource->resType;
    const __typeof__(resource->res) *from = &resource->res;
    __typeof__(converted->res) *to = &converted->res;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY: to->array.array = (cudaArray_t)from->array.hArray; return cudaSuccess;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        to->mipmap.mipmap = (cudaMipmappedArray_t)from->mipmap.hMipmappedArray;
        return cudaSuccess;
    case CU_RESOURCE_TYPE_LINEAR:
        to->linear.devPtr = device_pointer(from->linear.devPtr);
        to->linear.sizeInBytes = from->linear.sizeInBytes;
        return runtime_format(from->linear.format, from->linear.numChannels, &to->linear.desc);
    case CU_RESOURCE_TYPE_PITCH2D:
        to->pitch2D.devPtr = device_pointer(from->pitch2D.devPtr);
        to->pitch2D.width = from->pitch2D.width;
        to->pitch2D.height = from->pitch2D.height;
        to->pitch2D.pitchInBytes = from->pitch2D.pitchInBytes;
        return runtime_format(from->pitch2D.format, from->pitch2D.numChannels, &to->pitch2D.desc);
    }
    return cudaErrorInvalidValue;
}

static cudaError_t resource_channels(const struct cudaResourceDesc *resource, struct cudaChannelFormatDesc *channels)
{
    CUarray level;
    switch (resource->resType) {
    case cudaResourceTypeArray: return runtime_cudaGetChannelDesc(channels, resource->res.array.array);
    case cudaResourceTypeMipmappedArray:
        TRY(cuMipmappedArrayGetLevel(&level, (CUmipmappedArray)resource->res.mipmap.mipmap, 0));
        return runtime_cudaGetChannelDesc(channels, (cudaArray_t)level);
    case cudaResourceTypeLinear: *channels = resource->res.linear.desc; return cudaSuccess;
    case cudaResourceTypePitch2D: *channels = resource->res.pitch2D.desc; return cudaSuccess;
    }
    return cudaErrorInvalidValue;
}

static bool holds_integers(struct cudaChannelFormatDesc channels)
{
    return channels.f == cudaChannelFormatKindSigned || channels.f == cudaChannelFormatKindUnsigned;
}

static bool holds_floats(struct cudaChannelFormatDesc channels)
{
    return channels.f == cudaChannelFormatKindFloat || channels.f == cudaChannelFormatKindUnsignedBlockCompressed6H ||
           channels.f == cudaChannelFormatKindSignedBlockCompressed6H;
}

/* Narrow integers may be read either way. Normalized formats must be read as such, and the others may not be. */
static cudaError_t check_sampling(struct cudaChannelFormatDesc channels, bool normalized, bool filtered)
{
    if (!holds_integers(channels))
        return normalized == holds_floats(channels) ? cudaErrorInvalidNormSetting : cudaSuccess;
    bool wide = channels.x == 32;
    if (filtered && (wide || !normalized))
        return cudaErrorInvalidFilterSetting;
    return wide && normalized ? cudaErrorInvalidNormSetting : cudaSuccess;
}

cudaError_t driver_sampling(const sampling_description *sampling, const struct cudaResourceDesc *resource,
                            CUDA_TEXTURE_DESC *converted)
{
    struct cudaChannelFormatDesc channels;
    bool normalized = sampling->readMode == cudaReadModeNormalizedFloat;
    TRY(resource_channels(resource, &channels));
    TRY(check_sampling(channels, normalized, sampling->filterMode == cudaFilterModeLinear));
    bool as_integers = holds_integers(channels) && !normalized;
    *converted = (CUDA_TEXTURE_DESC){
        .filterMode = (CUfilter_mode)sampling->filterMode,
        .flags = (as_integers ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (sampling->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (sampling->sRGB ? CU_TRSF_SRGB : 0) |
                 (sampling->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (sampling->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = sampling->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)sampling->mipmapFilterMode,
        .mipmapLevelBias = sampling->mipmapLevelBias,
        .minMipmapLevelClamp = sampling->minMipmapLevelClamp,
        .maxMipmapLevelClamp = sampling->maxMipmapLevelClamp,
    };
    memcpy(converted->addressMode, sampling->addressMode, sizeof converted->addressMode);
    memcpy(converted->borderColor, sampling->borderColor, sizeof converted->borderColor);
    return cudaSuccess;
}

static cudaError_t create_texture(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                  const sampling_description *sampling, const struct cudaResourceViewDesc *view)
{
    CUDA_RESOURCE_DESC converted_resource;
    CUDA_TEXTURE_DESC converted_sampling;
    CUDA_RESOURCE_VIEW_DESC converted_view = {0};
    TRY(driver_resource(resource, &converted_resource));
    if (!sampling)
        return cudaErrorInvalidResourceHandle;
    TRY(driver_sampling(sampling, resource, &converted_sampling));
    if (view)
        memcpy(&converted_view, view, view_size);
    return runtime_status(
        cuTexObjectCreate(texture, &converted_resource, &converted_sampling, view ? &converted_view : NULL));
}

static cudaError_t get_sampling(sampling_description *sampling, cudaTextureObject_t texture)
{
    CUDA_TEXTURE_DESC found;
    struct cudaResourceDesc resource;
    struct cudaChannelFormatDesc channels;
    if (!sampling)
        return cudaErrorInvalidValue;
    TRY(cuTexObjectGetTextureDesc(&found, texture));
    TRY(runtime_cudaGetTextureObjectResourceDesc(&resource, texture));
    TRY(resource_channels(&resource, &channels));
    bool normalized = !holds_floats(channels) && !(found.flags & CU_TRSF_READ_AS_INTEGER);
    *sampling = (sampling_description){
        .filterMode = (enum cudaTextureFilterMode)found.filterMode,
        .readMode = normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .sRGB = !!(found.flags & CU_TRSF_SRGB),
        .normalizedCoords = !!(found.flags & CU_TRSF_NORMALIZED_COORDINATES),
        .maxAnisotropy = found.maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)found.mipmapFilterMode,
        .mipmapLevelBias = found.mipmapLevelBias,
        .minMipmapLevelClamp = found.minMipmapLevelClamp,
        .maxMipmapLevelClamp = found.maxMipmapLevelClamp,
        .disableTrilinearOptimization = !!(found.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
        .seamlessCubemap = !!(found.flags & CU_TRSF_SEAMLESS_CUBEMAP),
    };
    memcpy(sampling->addressMode, found.addressMode, sizeof found.addressMode);
    memcpy(sampling->borderColor, found.borderColor, sizeof found.borderColor);
    return cudaSuccess;
}

/* In CUDA 11, cudaTextureDesc lacks the last field. */
cudaError_t runtime_cudaCreateTextureObject(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                            const struct cudaTextureDesc *sampling,
                                            const struct cudaResourceViewDesc *view)
{
    sampling_description whole = {0};
    return create_texture(texture, resource, sampling ? memcpy(&whole, sampling, sizeof *sampling) : NULL, view);
}

cudaError_t runtime_cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *sampling, cudaTextureObject_t texture)
{
    sampling_description whole;
    if (!sampling)
        return cudaErrorInvalidValue;
    TRY(get_sampling(&whole, texture));
    memcpy(sampling, &whole, sizeof *sampling);
    return cudaSuccess;
}

#if CUDART_VERSION < 12000
cudaError_t runtime_cudaCreateTextureObject_v2(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                               const sampling_description *sampling,
                                               const struct cudaResourceViewDesc *view)
{
    return create_texture(texture, resource, sampling, view);
}

cudaError_t runtime_cudaGetTextureObjectTextureDesc_v2(sampling_description *sampling, cudaTextureObject_t texture)
{
    return get_sampling(sampling, texture);
}
#endif

cudaError_t runtime_cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource, cudaTextureObject_t texture)
{
    CUDA_RESOURCE_DESC found;
    TRY(cuTexObjectGetResourceDesc(&found, texture));
    return runtime_resource(&found, resource);
}

cudaError_t runtime_cudaGetTextureObjectResourceViewDesc(struct cudaResourceViewDesc *view, cudaTextureObject_t texture)
{
    CUDA_RESOURCE_VIEW_DESC found = {0};
    if (!view)
        return cudaErrorInvalidValue;
    TRY(cuTexObjectGetResourceViewDesc(&found, texture));
    memcpy(view, &found, sizeof *view);
    return cudaSuccess;
}

cudaError_t runtime_cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource)
{
    CUDA_RESOURCE_DESC converted;
    TRY(driver_resource(resource, &converted));
    return runtime_status(cuSurfObjectCreate(surface, &converted));
}

cudaError_t runtime_cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource, cudaSurfaceObject_t surface)
{
    CUDA_RESOURCE_DESC found;
    TRY(cuSurfObjectGetResourceDesc(&found, surface));
    return runtime_resource(&found, resource);
}
