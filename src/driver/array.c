#include "driver/array.h"

#include "driver/graphs/capture.h"

static void close_array(void *object)
{
    struct array *array = object;
    object_close(array->storage);
}

static void destroy_array(void *object)
{
    struct array *array = object;
    object_release(array->storage);
}

static void close_mipmap(void *object)
{
    struct mipmap *mipmap = object;
    for (unsigned level = 0; level < mipmap->level_count; level++) {
        object_close(mipmap->levels[level]);
        object_release(mipmap->levels[level]);
    }
}

static const struct object_class array_class = {sizeof(struct array), close_array, destroy_array};
static const struct object_class mipmap_class = {sizeof(struct mipmap), .close = close_mipmap};

struct array *array_find(CUarray handle)
{
    return object_find(&array_class, handle);
}

struct mipmap *mipmap_find(CUmipmappedArray handle)
{
    return object_find(&mipmap_class, handle);
}

enum ir_geometry array_geometry(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    if (shape->Flags & CUDA_ARRAY3D_CUBEMAP)
        return IR_CUBE;
    if (!shape->Height)
        return IR_LINE;
    return shape->Depth && !(shape->Flags & CUDA_ARRAY3D_LAYERED) ? IR_VOLUME : IR_PLANE;
}

static bool is_within(const CUDA_ARRAY3D_DESCRIPTOR *shape, size_t width, size_t height, size_t depth)
{
    return shape->Width <= width && shape->Height <= height && shape->Depth <= depth;
}

static bool fits_device(const CUDA_ARRAY3D_DESCRIPTOR *shape, bool is_mipmap)
{
    bool is_surface = shape->Flags & CUDA_ARRAY3D_SURFACE_LDST, is_layered = shape->Flags & CUDA_ARRAY3D_LAYERED;
#define MOST(name) (is_surface ? LIMIT(MAXIMUM_SURFACE##name) : LIMIT(MAXIMUM_TEXTURE##name))
    switch (array_geometry(shape)) {
    case IR_LINE:
        if (is_layered)
            return is_within(shape, MOST(1D_LAYERED_WIDTH), 0, MOST(1D_LAYERED_LAYERS));
        return is_within(shape, is_mipmap ? LIMIT(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH) : MOST(1D_WIDTH), 0, 0);
    case IR_PLANE:
        if (is_layered)
            return is_within(shape, MOST(2D_LAYERED_WIDTH), MOST(2D_LAYERED_HEIGHT), MOST(2D_LAYERED_LAYERS));
        if (shape->Flags & CUDA_ARRAY3D_TEXTURE_GATHER)
            return is_within(shape, LIMIT(MAXIMUM_TEXTURE2D_GATHER_WIDTH), LIMIT(MAXIMUM_TEXTURE2D_GATHER_HEIGHT), 0);
        if (is_mipmap)
            return is_within(shape, LIMIT(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH), LIMIT(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT),
                             0);
        return is_within(shape, MOST(2D_WIDTH), MOST(2D_HEIGHT), 0);
    case IR_VOLUME:
        return is_within(shape, MOST(3D_WIDTH), MOST(3D_HEIGHT), MOST(3D_DEPTH)) ||
               (!is_surface &&
                is_within(shape, LIMIT(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE), LIMIT(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
                          LIMIT(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE)));
    default:
        if (is_layered)
            return is_within(shape, MOST(CUBEMAP_LAYERED_WIDTH), SIZE_MAX, MOST(CUBEMAP_LAYERED_LAYERS));
        return is_within(shape, MOST(CUBEMAP_WIDTH), SIZE_MAX, CUBE_FACES);
    }
#undef MOST
}

static bool is_well_formed(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    enum ir_geometry geometry = array_geometry(shape);
    unsigned allowed = CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP |
                       CUDA_ARRAY3D_DEFERRED_MAPPING | CUDA_ARRAY3D_VIDEO_ENCODE_DECODE |
                       (geometry == IR_PLANE && !shape->Depth ? CUDA_ARRAY3D_TEXTURE_GATHER : 0) |
                       (geometry != IR_LINE ? CUDA_ARRAY3D_SPARSE : 0);
    if (!shape->Width || shape->Flags & ~allowed)
        return false;
    if (geometry == IR_CUBE)
        return shape->Width == shape->Height && shape->Depth && shape->Depth % CUBE_FACES == 0;
    return shape->Flags & CUDA_ARRAY3D_LAYERED ? shape->Depth : shape->Height || !shape->Depth;
}

static CUresult check_shape(const CUDA_ARRAY3D_DESCRIPTOR *shape, bool is_mipmap, struct texel_format *format)
{
    if (!shape || !is_well_formed(shape))
        return CUDA_ERROR_INVALID_VALUE;
    if (format_is_video(shape->Format) && shape->Flags & CUDA_ARRAY3D_VIDEO_ENCODE_DECODE)
        return driver_gap("an array in a video format", "there is no video engine");
    if (!format_find(shape->Format, shape->NumChannels, format))
        return CUDA_ERROR_INVALID_VALUE;
    if (format->compression && shape->Flags & CUDA_ARRAY3D_SURFACE_LDST)
        return CUDA_ERROR_NOT_SUPPORTED;
    if ((format->compression && !shape->Height) || !fits_device(shape, is_mipmap))
        return CUDA_ERROR_INVALID_VALUE;
    if (shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return driver_gap("a sparse or deferred array", "memory cannot be mapped into arrays");
    return CUDA_SUCCESS;
}

/* Returns where it ends. */
static uint64_t lay_out(struct array *array, uint64_t offset)
{
    const CUDA_ARRAY3D_DESCRIPTOR *shape = &array->shape;
    struct texture_level *layout = &array->layout;
    unsigned side = array->format.compression ? COMPRESSED_SIDE : 1;
    *layout =
        (struct texture_level){offset, .size = {shape->Width, MAXIMUM(shape->Height, 1), MAXIMUM(shape->Depth, 1)}};
    layout->pitch = round_up(divide_rounding_up(layout->size[0], side) * array->format.size, sizeof(uint64_t));
    layout->slice_pitch = layout->pitch * divide_rounding_up(layout->size[1], side);
    return offset + layout->slice_pitch * layout->size[2];
}

static size_t halve(size_t size, unsigned times)
{
    return size ? MAXIMUM(size >> times, 1) : 0;
}

/* Makes `count` arrays in one storage, each half the size of the one before. On failure it leaves none. */
static CUresult create_levels(const CUDA_ARRAY3D_DESCRIPTOR *shape, struct texel_format format, unsigned count,
                              struct array **levels)
{
    struct context *context = context_current();
    struct allocation *storage;
    uint64_t size = 0;
    unsigned made = 0;
    TRY(capture_forbid_unsafe("an array was allocated; allocate it before"));
    for (; made < count && (levels[made] = object_create(&array_class, context->root)); made++) {
        struct array *array = levels[made];
        array->format = format;
        array->shape = *shape;
        array->shape.Width = halve(shape->Width, made);
        array->shape.Height = halve(shape->Height, made);
        array->shape.Depth = halve(shape->Depth, array_geometry(shape) == IR_VOLUME ? made : 0);
        size = lay_out(array, size);
    }
    CUresult status =
        made < count ? CUDA_ERROR_OUT_OF_MEMORY : allocation_create(MEMORY_INTERNAL, context, size, &storage);
    for (unsigned level = 0; level < made; level++)
        if (status)
            object_close(levels[level]);
        else
            levels[level]->storage = object_retain(storage);
    return status;
}

CUresult driver_cuArray3DCreate_v2(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    struct texel_format format;
    struct array *array;
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_shape(shape, false, &format));
    TRY(create_levels(shape, format, 1, &array));
    return GIVE(handle, array->object.handle);
}

CUresult driver_cuArrayCreate_v2(CUarray *handle, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    if (!shape)
        return CUDA_ERROR_INVALID_VALUE;
    return driver_cuArray3DCreate_v2(
        handle, &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0});
}

CUresult driver_cuMipmappedArrayCreate(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned count)
{
    struct texel_format format;
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_shape(shape, true, &format));
    size_t sides = shape->Width | shape->Height | (array_geometry(shape) == IR_VOLUME ? shape->Depth : 0);
    unsigned most = MINIMUM(64 - __builtin_clzll(sides), TEXTURE_LEVELS);
    count = count ? MINIMUM(count, most) : 1;
    struct mipmap *mipmap = object_create(&mipmap_class, context_current()->root);
    CUresult status = mipmap ? create_levels(shape, format, count, mipmap->levels) : CUDA_ERROR_OUT_OF_MEMORY;
    if (status) {
        object_close(mipmap);
        return status;
    }
    for (; mipmap->level_count < count; mipmap->level_count++) {
        struct array *level = object_retain(mipmap->levels[mipmap->level_count]);
        level->is_level = true;
    }
    return GIVE(handle, mipmap->object.handle);
}

/* Like cuMemFree, it waits for the device. */
static CUresult destroy(const struct object_class *class, const void *handle)
{
    const struct object *object = object_find(class, handle);
    if (!object)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(capture_forbid_unsafe("an array was freed; free it afterwards"));
    TRY(context_synchronize(object->context));
    return object_close_handle(class, handle);
}

CUresult driver_cuArrayDestroy(CUarray handle)
{
    const struct array *array = array_find(handle);
    return array && array->is_level ? CUDA_SUCCESS : destroy(&array_class, handle);
}

CUresult driver_cuMipmappedArrayDestroy(CUmipmappedArray handle)
{
    return destroy(&mipmap_class, handle);
}

CUresult driver_cuMipmappedArrayGetLevel(CUarray *result, CUmipmappedArray handle, unsigned level)
{
    const struct mipmap *mipmap = mipmap_find(handle);
    if (!mipmap)
        return CUDA_ERROR_INVALID_HANDLE;
    return level < mipmap->level_count ? GIVE(result, object_handle(mipmap->levels[level])) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray handle)
{
    const struct array *array = array_find(handle);
    return array ? GIVE(shape, array->shape) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult driver_cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *result, CUarray handle)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(driver_cuArray3DGetDescriptor_v2(&shape, handle));
    return GIVE(result, (CUDA_ARRAY_DESCRIPTOR){shape.Width, shape.Height, shape.Format, shape.NumChannels});
}

/* The next five ask about video, sparse and deferred arrays. This is a GPU's answer for all others. */

static CUresult refuse_question(const void *object)
{
    return object ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
}

CUresult driver_cuArrayGetPlane(UNUSED CUarray *plane, CUarray handle, UNUSED unsigned index)
{
    return refuse_question(array_find(handle));
}

CUresult driver_cuArrayGetSparseProperties(UNUSED CUDA_ARRAY_SPARSE_PROPERTIES *properties, CUarray handle)
{
    return refuse_question(array_find(handle));
}

CUresult driver_cuMipmappedArrayGetSparseProperties(UNUSED CUDA_ARRAY_SPARSE_PROPERTIES *properties,
                                                    CUmipmappedArray handle)
{
    return refuse_question(mipmap_find(handle));
}

CUresult driver_cuArrayGetMemoryRequirements(UNUSED CUDA_ARRAY_MEMORY_REQUIREMENTS *requirements, CUarray handle,
                                             UNUSED CUdevice device)
{
    return refuse_question(array_find(handle));
}

CUresult driver_cuMipmappedArrayGetMemoryRequirements(UNUSED CUDA_ARRAY_MEMORY_REQUIREMENTS *requirements,
                                                      CUmipmappedArray handle, UNUSED CUdevice device)
{
    return refuse_question(mipmap_find(handle));
}
