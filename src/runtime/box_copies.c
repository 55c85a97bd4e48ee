/* Copies of rectangles and boxes, and copies that involve an array. Each becomes one of the driver's 3D copies. */
#include "runtime/copies.h"
#include "runtime/formats.h"

/* One end of a copy: an array, or else linear memory. Its position's x counts bytes. */
struct end {
    cudaArray_const_t array;
    struct cudaPitchedPtr linear;
    struct cudaPos position;
    bool missing_array;
};

static const struct {
    CUmemorytype source, target;
} directions[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

static struct end in_rows(const void *pointer, size_t pitch)
{
    return (struct end){.linear = {.ptr = (void *)pointer, .pitch = pitch}};
}

static struct end in_array(cudaArray_const_t array, size_t x, size_t y)
{
    return (struct end){.array = array, .position = {.x = x, .y = y}, .missing_array = !array};
}

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

static cudaError_t check_end(const struct end *end, struct cudaExtent bytes, CUmemorytype *type)
{
    if (end->missing_array)
        return cudaErrorInvalidResourceHandle;
    if (end->array) {
        bool on_host = *type == CU_MEMORYTYPE_HOST;
        *type = CU_MEMORYTYPE_ARRAY;
        return on_host ? cudaErrorInvalidMemcpyDirection : cudaSuccess;
    }
    bool one_row = bytes.height <= 1 && bytes.depth <= 1;
    if ((!one_row && bytes.width > end->linear.pitch) || (bytes.depth > 1 && bytes.height > end->linear.ysize))
        return cudaErrorInvalidPitchValue;
    /* A single row may leave out its pitch, and a single slice its height, but one that is given must be enough. */
    bool fits = (!end->linear.pitch || bytes.width <= end->linear.pitch) &&
                (!end->linear.ysize || bytes.height <= end->linear.ysize);
    return fits ? cudaSuccess : cudaErrorInvalidValue;
}

static cudaError_t describe(struct end target, struct end source, struct cudaExtent bytes, enum cudaMemcpyKind kind,
                            CUDA_MEMCPY3D *copy)
{
    if ((size_t)kind >= COUNT_OF(directions))
        return cudaErrorInvalidMemcpyDirection;
    CUmemorytype source_type = directions[kind].source, target_type = directions[kind].target;
    TRY(check_end(&source, bytes, &source_type));
    TRY(check_end(&target, bytes, &target_type));
    *copy = (CUDA_MEMCPY3D){
        .srcXInBytes = source.position.x,
        .srcY = source.position.y,
        .srcZ = source.position.z,
        .srcMemoryType = source_type,
        .srcHost = source.linear.ptr,
        .srcDevice = device_address(source.linear.ptr),
        .srcArray = (CUarray)source.array,
        .srcPitch = source.linear.pitch,
        .srcHeight = source.linear.ysize,
        .dstXInBytes = target.position.x,
        .dstY = target.position.y,
        .dstZ = target.position.z,
        .dstMemoryType = target_type,
        .dstHost = target.linear.ptr,
        .dstDevice = device_address(target.linear.ptr),
        .dstArray = (CUarray)target.array,
        .dstPitch = target.linear.pitch,
        .dstHeight = target.linear.ysize,
        .WidthInBytes = bytes.width,
        .Height = bytes.height,
        .Depth = bytes.depth,
    };
    return cudaSuccess;
}

static cudaError_t submit(const CUDA_MEMCPY3D *copy, const cudaStream_t *stream)
{
    return runtime_status(stream ? cuMemcpy3DAsync_v2(copy, *stream) : cuMemcpy3D_v2(copy));
}

/* The element in which a 3D copy counts: that of its arrays, which must agree, or else a byte. */
static cudaError_t common_element(cudaArray_const_t source, cudaArray_const_t target, struct element *element)
{
    struct element other;
    *element = (struct element){.bytes = 1, .side = 1};
    if (source || target)
        TRY(array_element(source ? source : target, element));
    if (!source || !target)
        return cudaSuccess;
    TRY(array_element(target, &other));
    return other.bytes == element->bytes ? cudaSuccess : cudaErrorInvalidValue;
}

/* Saturates, so that a size past the address space stays out of bounds. */
static size_t row_bytes(size_t width, struct element element)
{
    size_t bytes;
    return __builtin_mul_overflow(divide_rounding_up(width, element.side), element.bytes, &bytes) ? SIZE_MAX : bytes;
}

static struct end in_bytes(cudaArray_const_t array, struct cudaPitchedPtr linear, struct cudaPos position,
                           struct element element)
{
    if (array)
        position = (struct cudaPos){row_bytes(position.x, element), position.y / element.side, position.z};
    return (struct end){.array = array, .linear = linear, .position = position};
}

cudaError_t driver_copy(const struct cudaMemcpy3DParms *copy, CUDA_MEMCPY3D *converted)
{
    struct element element;
    if (!copy || !copy->srcArray == !copy->srcPtr.ptr || !copy->dstArray == !copy->dstPtr.ptr)
        return cudaErrorInvalidValue;
    TRY(common_element(copy->srcArray, copy->dstArray, &element));
    struct cudaExtent bytes = {row_bytes(copy->extent.width, element),
                               divide_rounding_up(copy->extent.height, element.side), copy->extent.depth};
    cudaError_t status =
        describe(in_bytes(copy->dstArray, copy->dstPtr, copy->dstPos, element),
                 in_bytes(copy->srcArray, copy->srcPtr, copy->srcPos, element), bytes, copy->kind, converted);
    /* Unlike the 2D calls, this one blames the value when a valid kind puts an array on the host. */
    return status == cudaErrorInvalidMemcpyDirection && copy->kind <= cudaMemcpyDefault ? cudaErrorInvalidValue
                                                                                        : status;
}

static struct end in_elements(CUmemorytype type, CUarray array, const void *host, CUdeviceptr device,
                              struct cudaPitchedPtr shape, struct cudaPos position, struct element element)
{
    if (type == CU_MEMORYTYPE_ARRAY)
        return (struct end){
            .array = (cudaArray_t)array,
            .position = {position.x / element.bytes * element.side, position.y * element.side, position.z}};
    shape.ptr = type == CU_MEMORYTYPE_HOST ? (void *)host : device_pointer(device);
    return (struct end){.linear = shape, .position = position};
}

static enum cudaMemcpyKind kind_between(CUmemorytype source, CUmemorytype target)
{
    if (source == CU_MEMORYTYPE_UNIFIED || target == CU_MEMORYTYPE_UNIFIED)
        return cudaMemcpyDefault;
    if (source == CU_MEMORYTYPE_HOST)
        return target == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
    return target == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

cudaError_t runtime_copy(const CUDA_MEMCPY3D *copy, struct cudaMemcpy3DParms *converted)
{
    struct element element;
    TRY(common_element(copy->srcMemoryType == CU_MEMORYTYPE_ARRAY ? (cudaArray_t)copy->srcArray : NULL,
                       copy->dstMemoryType == CU_MEMORYTYPE_ARRAY ? (cudaArray_t)copy->dstArray : NULL, &element));
    struct end source = in_elements(copy->srcMemoryType, copy->srcArray, copy->srcHost, copy->srcDevice,
                                    (struct cudaPitchedPtr){.pitch = copy->srcPitch, .ysize = copy->srcHeight},
                                    (struct cudaPos){copy->srcXInBytes, copy->srcY, copy->srcZ}, element);
    struct end target = in_elements(copy->dstMemoryType, copy->dstArray, copy->dstHost, copy->dstDevice,
                                    (struct cudaPitchedPtr){.pitch = copy->dstPitch, .ysize = copy->dstHeight},
                                    (struct cudaPos){copy->dstXInBytes, copy->dstY, copy->dstZ}, element);
    *converted = (struct cudaMemcpy3DParms){
        .srcArray = (cudaArray_t)source.array,
        .srcPos = source.position,
        .srcPtr = source.linear,
        .dstArray = (cudaArray_t)target.array,
        .dstPos = target.position,
        .dstPtr = target.linear,
        .extent = {copy->WidthInBytes / element.bytes * element.side, copy->Height * element.side, copy->Depth},
        .kind = kind_between(copy->srcMemoryType, copy->dstMemoryType),
    };
    return cudaSuccess;
}

static cudaError_t copy_box(const struct cudaMemcpy3DParms *copy, const cudaStream_t *stream)
{
    CUDA_MEMCPY3D converted;
    if (copy && is_empty(copy->extent))
        return cudaSuccess;
    TRY(driver_copy(copy, &converted));
    return submit(&converted, stream);
}

cudaError_t runtime_cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
{
    return copy_box(copy, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    return copy_box(copy, &stream);
}

static cudaError_t copy_box_between_devices(const struct cudaMemcpy3DPeerParms *copy, const cudaStream_t *stream)
{
    /* The two differ only in that one has contexts where the other has reserved fields. */
    union {
        CUDA_MEMCPY3D plain;
        CUDA_MEMCPY3D_PEER peer;
    } converted;
    if (!copy)
        return cudaErrorInvalidValue;
    if (is_empty(copy->extent))
        return cudaSuccess;
    TRY(driver_copy(&(struct cudaMemcpy3DParms){copy->srcArray, copy->srcPos, copy->srcPtr, copy->dstArray,
                                                copy->dstPos, copy->dstPtr, copy->extent, cudaMemcpyDeviceToDevice},
                    &converted.plain));
    TRY(runtime_primary_context(copy->srcDevice, &converted.peer.srcContext));
    TRY(runtime_primary_context(copy->dstDevice, &converted.peer.dstContext));
    return runtime_status(stream ? cuMemcpy3DPeerAsync(&converted.peer, *stream) : cuMemcpy3DPeer(&converted.peer));
}

cudaError_t runtime_cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy)
{
    return copy_box_between_devices(copy, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream)
{
    return copy_box_between_devices(copy, &stream);
}

static cudaError_t copy_rectangle(struct end target, struct end source, size_t width, size_t height,
                                  enum cudaMemcpyKind kind, const cudaStream_t *stream)
{
    CUDA_MEMCPY3D copy;
    if (!width || !height)
        return cudaSuccess;
    TRY(describe(target, source, (struct cudaExtent){width, height, 1}, kind, &copy));
    return submit(&copy, stream);
}

cudaError_t runtime_cudaMemcpy2D(void *target, size_t target_pitch, const void *source, size_t source_pitch,
                                 size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy_rectangle(in_rows(target, target_pitch), in_rows(source, source_pitch), width, height, kind,
                          SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpy2DAsync(void *target, size_t target_pitch, const void *source, size_t source_pitch,
                                      size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_rectangle(in_rows(target, target_pitch), in_rows(source, source_pitch), width, height, kind, &stream);
}

cudaError_t runtime_cudaMemcpy2DToArray(cudaArray_t target, size_t x, size_t y, const void *source, size_t pitch,
                                        size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy_rectangle(in_array(target, x, y), in_rows(source, pitch), width, height, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpy2DToArrayAsync(cudaArray_t target, size_t x, size_t y, const void *source, size_t pitch,
                                             size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_rectangle(in_array(target, x, y), in_rows(source, pitch), width, height, kind, &stream);
}

cudaError_t runtime_cudaMemcpy2DFromArray(void *target, size_t pitch, cudaArray_const_t source, size_t x, size_t y,
                                          size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy_rectangle(in_rows(target, pitch), in_array(source, x, y), width, height, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpy2DFromArrayAsync(void *target, size_t pitch, cudaArray_const_t source, size_t x, size_t y,
                                               size_t width, size_t height, enum cudaMemcpyKind kind,
                                               cudaStream_t stream)
{
    return copy_rectangle(in_rows(target, pitch), in_array(source, x, y), width, height, kind, &stream);
}

cudaError_t runtime_cudaMemcpy2DArrayToArray(cudaArray_t target, size_t target_x, size_t target_y,
                                             cudaArray_const_t source, size_t source_x, size_t source_y, size_t width,
                                             size_t height, enum cudaMemcpyKind kind)
{
    return copy_rectangle(in_array(target, target_x, target_y), in_array(source, source_x, source_y), width, height,
                          kind, SYNCHRONOUS);
}

/* An end of a copy that runs on from one row of an array into the next. Linear memory is one endless row. */
struct cursor {
    struct end end;
    size_t row_bytes;
};

static cudaError_t start_cursor(struct end end, size_t count, struct cursor *cursor)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    struct element element;
    *cursor = (struct cursor){end, SIZE_MAX};
    if (!end.array)
        return cudaSuccess;
    TRY(cuArray3DGetDescriptor_v2(&shape, (CUarray)end.array));
    TRY(array_element(end.array, &element));
    cursor->row_bytes = row_bytes(shape.Width, element);
    size_t rows = divide_rounding_up(MAXIMUM(shape.Height, 1), element.side);
    bool inside = end.position.x < cursor->row_bytes && end.position.y < rows &&
                  count <= (rows - end.position.y) * cursor->row_bytes - end.position.x;
    return inside ? cudaSuccess : cudaErrorInvalidValue;
}

static void advance(struct cursor *cursor, size_t bytes)
{
    struct end *end = &cursor->end;
    if (!end->array) {
        end->linear.ptr = device_pointer(device_address(end->linear.ptr) + bytes);
        return;
    }
    end->position.y += (end->position.x + bytes) / cursor->row_bytes;
    end->position.x = (end->position.x + bytes) % cursor->row_bytes;
}

static bool takes_whole_rows(const struct cursor *cursor, size_t width)
{
    return !cursor->end.array || width == cursor->row_bytes;
}

static cudaError_t copy_across_rows(struct end target, struct end source, size_t count, enum cudaMemcpyKind kind,
                                    const cudaStream_t *stream)
{
    struct cursor to, from;
    if (!count)
        return cudaSuccess;
    TRY(start_cursor(target, count, &to));
    TRY(start_cursor(source, count, &from));
    while (count) {
        size_t room = MINIMUM(to.row_bytes - to.end.position.x, from.row_bytes - from.end.position.x);
        size_t width = MINIMUM(count, room);
        size_t height = takes_whole_rows(&to, width) && takes_whole_rows(&from, width) ? count / width : 1;
        to.end.linear.pitch = from.end.linear.pitch = width;
        TRY(copy_rectangle(to.end, from.end, width, height, kind, stream));
        advance(&to, width * height);
        advance(&from, width * height);
        count -= width * height;
    }
    return cudaSuccess;
}

cudaError_t runtime_cudaMemcpyToArray(cudaArray_t target, size_t x, size_t y, const void *source, size_t count,
                                      enum cudaMemcpyKind kind)
{
    return copy_across_rows(in_array(target, x, y), in_rows(source, 0), count, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpyToArrayAsync(cudaArray_t target, size_t x, size_t y, const void *source, size_t count,
                                           enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_across_rows(in_array(target, x, y), in_rows(source, 0), count, kind, &stream);
}

cudaError_t runtime_cudaMemcpyFromArray(void *target, cudaArray_const_t source, size_t x, size_t y, size_t count,
                                        enum cudaMemcpyKind kind)
{
    return copy_across_rows(in_rows(target, 0), in_array(source, x, y), count, kind, SYNCHRONOUS);
}

cudaError_t runtime_cudaMemcpyFromArrayAsync(void *target, cudaArray_const_t source, size_t x, size_t y, size_t count,
                                             enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_across_rows(in_rows(target, 0), in_array(source, x, y), count, kind, &stream);
}

cudaError_t runtime_cudaMemcpyArrayToArray(cudaArray_t target, size_t target_x, size_t target_y,
                                           cudaArray_const_t source, size_t source_x, size_t source_y, size_t count,
                                           enum cudaMemcpyKind kind)
{
    return copy_across_rows(in_array(target, target_x, target_y), in_array(source, source_x, source_y), count, kind,
                            SYNCHRONOUS);
}
