/* The memset calls. Each becomes a two-dimensional fill. */
#include "driver/copy.h"
#include "driver/memory.h"
#include "driver/stream.h"

CUresult work_for_fill(const CUDA_MEMSET_NODE_PARAMS *description, struct work **work)
{
    if (!description || !is_power_of_two(description->elementSize) || description->elementSize > sizeof(uint32_t))
        return CUDA_ERROR_INVALID_VALUE;
    struct fill_work fill = {*description, {.pitch = description->pitch}};
    size_t element = description->elementSize, rows = description->height, row_size, size;
    if (description->width && rows) {
        if (description->dst % element || __builtin_mul_overflow(description->width, element, &row_size) ||
            (rows > 1 && (fill.to.pitch < row_size || fill.to.pitch % element)) ||
            __builtin_mul_overflow(rows - 1, fill.to.pitch, &size) || __builtin_add_overflow(size, row_size, &size))
            return CUDA_ERROR_INVALID_VALUE;
        TRY(box_locate(&fill.to, "memset's destination", description->dst, size, true));
    }
    *work = work_create(WORK_FILL, 0);
    if (!*work)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*work)->fill = fill;
    return CUDA_SUCCESS;
}

/* Even the synchronous calls wait only when they write to memory that the host sees. */
static CUresult fill(CUDA_MEMSET_NODE_PARAMS description, CUstream handle, bool synchronous)
{
    struct stream *stream;
    struct work *work;
    TRY(stream_get(handle, &stream));
    if (!description.width || !description.height)
        return CUDA_SUCCESS;
    TRY(work_for_fill(&description, &work));
    bool waits = synchronous &&
                 (memory_is_on_host(work->fill.to.kind) || transfer_must_wait(stream->object.context, description.dst));
    return stream_submit(stream, work, waits ? SUBMIT_AND_WAIT : SUBMIT_AND_RETURN);
}

#define ROWS(to, pitch, value, width, height) \
    ((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof(value), width, height})

CUresult driver_cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count)
{
    return fill(ROWS(to, 0, value, count, 1), NULL, true);
}

CUresult driver_cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    return fill(ROWS(to, 0, value, count, 1), stream, false);
}

CUresult driver_cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count)
{
    return fill(ROWS(to, 0, value, count, 1), NULL, true);
}

CUresult driver_cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream)
{
    return fill(ROWS(to, 0, value, count, 1), stream, false);
}

CUresult driver_cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count)
{
    return fill(ROWS(to, 0, value, count, 1), NULL, true);
}

CUresult driver_cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    return fill(ROWS(to, 0, value, count, 1), stream, false);
}

CUresult driver_cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height)
{
    return fill(ROWS(to, pitch, value, width, height), NULL, true);
}

CUresult driver_cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                                  CUstream stream)
{
    return fill(ROWS(to, pitch, value, width, height), stream, false);
}

CUresult driver_cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height)
{
    return fill(ROWS(to, pitch, value, width, height), NULL, true);
}

CUresult driver_cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                                   CUstream stream)
{
    return fill(ROWS(to, pitch, value, width, height), stream, false);
}

CUresult driver_cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height)
{
    return fill(ROWS(to, pitch, value, width, height), NULL, true);
}

CUresult driver_cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                                   CUstream stream)
{
    return fill(ROWS(to, pitch, value, width, height), stream, false);
}
