/* From what the program asks for to the texture that kernels read. */
#include <math.h>
#include <string.h>

#include "driver/texture.h"

/* The attribute holds for the largest texels. Smaller ones may be more. */
static size_t widest_buffer(const struct texel_format *format)
{
    return (size_t)LIMIT(MAXIMUM_TEXTURE1D_LINEAR_WIDTH) * LARGEST_TEXEL / MAXIMUM(format->size, 4);
}

CUresult driver_cuDeviceGetTexture1DLinearMaxWidth(size_t *width, CUarray_format number, unsigned channels,
                                                   CUdevice ordinal)
{
    struct texel_format format;
    if (!device_at(ordinal))
        return CUDA_ERROR_INVALID_DEVICE;
    return format_find(number, channels, &format) ? GIVE(width, widest_buffer(&format)) : CUDA_ERROR_INVALID_VALUE;
}

/* As on a GPU, whether the memory is there shows only when a kernel reads it. */
static CUresult describe_memory(CUdeviceptr address, CUarray_format number, unsigned channels, struct texture *texture)
{
    if (number == CU_AD_FORMAT_UNORM_INT_101010_2 && is_power_of_two(channels))
        channels = TEXTURE_CHANNELS;
    if (!address || !format_is_plain(number) || !format_find(number, channels, &texture->format))
        return CUDA_ERROR_INVALID_VALUE;
    if (address % LIMIT(TEXTURE_ALIGNMENT))
        return driver_explain(CUDA_ERROR_INVALID_VALUE, "a texture's memory, at %#llx, must be aligned to %u bytes",
                              address, LIMIT(TEXTURE_ALIGNMENT));
    texture->address = address;
    texture->level_count = 1;
    return CUDA_SUCCESS;
}

static CUresult describe_buffer(const CUDA_RESOURCE_DESC *resource, struct texture *texture)
{
    TRY(describe_memory(resource->res.linear.devPtr, resource->res.linear.format, resource->res.linear.numChannels,
                        texture));
    size_t width = resource->res.linear.sizeInBytes / texture->format.size;
    if (width > widest_buffer(&texture->format))
        return CUDA_ERROR_INVALID_VALUE;
    texture->geometry = IR_LINE;
    texture->is_buffer = true;
    texture->levels[0] = (struct texture_level){.size = {width, 1, 1}};
    texture->size = width * texture->format.size;
    return CUDA_SUCCESS;
}

static CUresult describe_rows(const CUDA_RESOURCE_DESC *resource, struct texture *texture)
{
    size_t width = resource->res.pitch2D.width, height = resource->res.pitch2D.height;
    size_t pitch = resource->res.pitch2D.pitchInBytes;
    TRY(describe_memory(resource->res.pitch2D.devPtr, resource->res.pitch2D.format, resource->res.pitch2D.numChannels,
                        texture));
    if (pitch % LIMIT(TEXTURE_PITCH_ALIGNMENT))
        return driver_explain(CUDA_ERROR_INVALID_VALUE,
                              "a texture's pitch, %zu, must be a multiple of %u bytes; use cudaMallocPitch", pitch,
                              LIMIT(TEXTURE_PITCH_ALIGNMENT));
    if (width > LIMIT(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) || height > LIMIT(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) ||
        pitch > LIMIT(MAXIMUM_TEXTURE2D_LINEAR_PITCH))
        return CUDA_ERROR_INVALID_VALUE;
    texture->geometry = IR_PLANE;
    texture->levels[0] = (struct texture_level){.pitch = pitch, .size = {width, height, 1}};
    texture->size = width && height ? (height - 1) * pitch + width * texture->format.size : 0;
    return CUDA_SUCCESS;
}

/* A view gives the texels another format of the same size, or takes each for a compressed block. */
static CUresult apply_view(const CUDA_RESOURCE_VIEW_DESC *view, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                           struct texture *texture)
{
    struct texel_format format;
    if (texture->format.compression || !format_of_view(view->format, &format) || format.size != texture->format.size ||
        (format.compression && shape->Format != CU_AD_FORMAT_UNSIGNED_INT32))
        return CUDA_ERROR_INVALID_VALUE;
    unsigned side = format.compression ? COMPRESSED_SIDE : 1, faces = texture->geometry == IR_CUBE ? CUBE_FACES : 1;
    size_t layer_count = texture->is_layered ? shape->Depth / faces : 1;
    if (view->width != shape->Width * side || view->height != shape->Height * side || view->depth != shape->Depth ||
        view->firstMipmapLevel > view->lastMipmapLevel || view->lastMipmapLevel >= texture->level_count ||
        view->firstLayer > view->lastLayer || view->lastLayer >= layer_count)
        return CUDA_ERROR_INVALID_VALUE;
    texture->format = format;
    texture->level_count = view->lastMipmapLevel - view->firstMipmapLevel + 1;
    for (unsigned index = 0; index < texture->level_count; index++) {
        struct texture_level level = texture->levels[view->firstMipmapLevel + index];
        level.size[0] *= side;
        level.size[1] *= shape->Height ? side : 1;
        if (texture->is_layered) {
            level.offset += level.slice_pitch * view->firstLayer * faces;
            level.size[2] = (view->lastLayer - view->firstLayer + 1) * faces;
        }
        texture->levels[index] = level;
    }
    return CUDA_SUCCESS;
}

static CUresult describe_arrays(struct array *const *levels, unsigned count, const CUDA_RESOURCE_VIEW_DESC *view,
                                struct texture *texture)
{
    const struct array *first = levels[0];
    texture->address = first->storage->range.start;
    texture->size = first->storage->range.size;
    texture->geometry = array_geometry(&first->shape);
    texture->is_layered = first->shape.Flags & CUDA_ARRAY3D_LAYERED;
    texture->format = first->format;
    texture->level_count = count;
    for (unsigned level = 0; level < count; level++)
        texture->levels[level] = levels[level]->layout;
    bool is_surface = texture->role == SURFACE_OBJECT || texture->role == SURFACE_REFERENCE;
    if (texture->geometry == IR_LINE && !texture->is_layered && !is_surface)
        texture->geometry = IR_PLANE;
    return view->format ? apply_view(view, &first->shape, texture) : CUDA_SUCCESS;
}

static CUresult describe_resource(const struct texture_request *request, struct texture *texture)
{
    const CUDA_RESOURCE_DESC *resource = &request->resource;
    struct array *array = array_find(resource->res.array.hArray);
    const struct mipmap *mipmap = mipmap_find(resource->res.mipmap.hMipmappedArray);
    if (resource->flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY && array)
        return describe_arrays(&array, 1, &request->view, texture);
    texture->is_mipmapped = resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    if (texture->is_mipmapped && mipmap)
        return describe_arrays(mipmap->levels, mipmap->level_count, &request->view, texture);
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR && !request->view.format)
        return describe_buffer(resource, texture);
    if (resource->resType == CU_RESOURCE_TYPE_PITCH2D && !request->view.format)
        return describe_rows(resource, texture);
    return CUDA_ERROR_INVALID_VALUE;
}

/* Narrow integers are read as fractions unless the program says otherwise. */
static CUresult interpret_format(unsigned flags, struct texel_format *format)
{
    if (format->compression == UNDECODED)
        return driver_gap("a texture in the format BC6H or BC7", "only BC1 to BC5 are decoded");
    if (format->kind == TEXEL_SRGB && !(flags & CU_TRSF_SRGB))
        return CUDA_ERROR_INVALID_VALUE;
    bool is_integer = format->kind == TEXEL_UNSIGNED || format->kind == TEXEL_SIGNED;
    if (is_integer && format->bits[0] < 32 && !(flags & CU_TRSF_READ_AS_INTEGER))
        format->kind = format->kind == TEXEL_SIGNED ? TEXEL_SIGNED_NORMALIZED : TEXEL_UNSIGNED_NORMALIZED;
    if (format->kind == TEXEL_UNSIGNED_NORMALIZED && format->bits[0] == 8 && flags & CU_TRSF_SRGB)
        format->kind = TEXEL_SRGB;
    return CUDA_SUCCESS;
}

static int32_t fixed_level(float level)
{
    return isnan(level) ? 0 : (int32_t)(fminf(fmaxf(level, -TEXTURE_LEVELS), TEXTURE_LEVELS) * WHOLE);
}

bool sampling_is_valid(const CUDA_TEXTURE_DESC *sampling)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (sampling->addressMode[axis] > CU_TR_ADDRESS_MODE_BORDER)
            return false;
    return sampling->filterMode <= CU_TR_FILTER_MODE_LINEAR && sampling->mipmapFilterMode <= CU_TR_FILTER_MODE_LINEAR &&
           sampling->flags < 2 * CU_TRSF_SEAMLESS_CUBEMAP;
}

_Static_assert((int)ADDRESS_CLAMP == CU_TR_ADDRESS_MODE_CLAMP && (int)ADDRESS_MIRROR == CU_TR_ADDRESS_MODE_MIRROR &&
                   (int)ADDRESS_BORDER == CU_TR_ADDRESS_MODE_BORDER,
               "address modes pass through unchanged");

/* Cubes and mipmaps take normalized coordinates whatever the flags say, and only those can repeat. */
static CUresult describe_sampling(const CUDA_TEXTURE_DESC *sampling, struct texture *texture)
{
    texture->is_seamless = sampling->flags & CU_TRSF_SEAMLESS_CUBEMAP;
    if (!sampling_is_valid(sampling) || (texture->is_seamless && texture->geometry != IR_CUBE))
        return CUDA_ERROR_INVALID_VALUE;
    texture->is_normalized =
        sampling->flags & CU_TRSF_NORMALIZED_COORDINATES || texture->is_mipmapped || texture->geometry == IR_CUBE;
    for (unsigned axis = 0; axis < 3; axis++) {
        enum address_mode mode = (enum address_mode)sampling->addressMode[axis];
        bool applies = !texture->is_seamless && (texture->is_normalized || mode == ADDRESS_BORDER);
        texture->modes[axis] = applies ? mode : ADDRESS_CLAMP;
    }
    texture->is_filtered = sampling->filterMode == CU_TR_FILTER_MODE_LINEAR;
    texture->blends_levels = texture->is_mipmapped && sampling->mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR;
    texture->is_anisotropic = sampling->maxAnisotropy > 1;
    texture->level_bias = fixed_level(sampling->mipmapLevelBias);
    texture->least_level = fixed_level(sampling->minMipmapLevelClamp);
    texture->greatest_level = fixed_level(sampling->maxMipmapLevelClamp);
    TRY(interpret_format(sampling->flags, &texture->format));
    uint32_t border[TEXTURE_CHANNELS];
    memcpy(border, sampling->borderColor, sizeof border);
    texel_encode(&texture->format, border, false, texture->border);
    return CUDA_SUCCESS;
}

CUresult texture_describe(const struct texture_request *request, enum texture_role role, struct texture *texture)
{
    memset(texture, 0, sizeof *texture);
    texture->role = role;
    TRY(describe_resource(request, texture));
    bool is_surface = role == SURFACE_OBJECT || role == SURFACE_REFERENCE;
    return describe_sampling(is_surface ? &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER} : &request->sampling,
                             texture);
}
