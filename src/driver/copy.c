/* Copies. Each becomes a three-dimensional one. */
#include "driver/copy.h"

#include "driver/array.h"
#include "driver/memory.h"
#include "driver/stream.h"

/* One end of a copy, as the program gave it. */
struct side {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, height;
    bool write;
};

#define SIDE(copy, end, is_written)                                                                                \
    ((struct side){(copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Device, (copy)->end##Array,            \
                   (copy)->end##XInBytes, (copy)->end##Y, (copy)->end##Z, (copy)->end##Pitch, (copy)->end##Height, \
                   is_written})

/* False if it does not fit in 64 bits. */
static bool box_offset(const struct box *box, size_t x, size_t y, size_t z, uint64_t *offset)
{
    uint64_t rows, slices;
    return !__builtin_mul_overflow(y, box->pitch, &rows) && !__builtin_mul_overflow(z, box->slice_pitch, &slices) &&
           !__builtin_add_overflow(rows, slices, offset) && !__builtin_add_overflow(*offset, x, offset);
}

static CUresult explain_bounds(const char *role, uint64_t address, uint64_t size)
{
    const struct allocation *allocation = allocation_at(address);
    if (!allocation)
        return driver_explain(
            CUDA_ERROR_INVALID_VALUE,
            "the %s, %#llx, is in no allocation that CUDA knows; check the direction, and that it was "
            "not freed",
            role, (unsigned long long)address);
    if (range_holds(&allocation->range, address, size))
        return driver_explain(CUDA_ERROR_INVALID_VALUE, "the %s, %#llx, does not allow that access; grant it first",
                              role, (unsigned long long)address);
    return driver_explain(CUDA_ERROR_INVALID_VALUE,
                          "the %s takes %llu bytes from offset %llu of an allocation of %llu; check the size", role,
                          (unsigned long long)size, (unsigned long long)(address - allocation->range.start),
                          (unsigned long long)allocation->range.size);
}

CUresult box_locate(struct box *box, const char *role, uint64_t address, uint64_t size, bool write)
{
    const struct allocation *allocation = allocation_holding(address, size, write);
    if (!allocation) {
        PUBLISH(memory_missed, address, size, write);
        return explain_bounds(role, address, size);
    }
    box->address = address;
    box->host = allocation_host(allocation, address);
    box->kind = allocation->kind == MEMORY_POOLED && !allocation->zone->hidden ? MEMORY_PINNED : allocation->kind;
    return CUDA_SUCCESS;
}

/* Rows, and then slices, are checked as one run if no page fits between them. A larger gap may be unmapped. */
static bool host_can_access_box(const struct box *box, const CUDA_MEMCPY3D *copy, bool write)
{
    size_t run = copy->WidthInBytes, rows = copy->Height, slices = copy->Depth;
    if (box->pitch - run < SMALLEST_PAGE) {
        run += (rows - 1) * box->pitch;
        rows = 1;
    }
    if (rows == 1 && box->slice_pitch - run < SMALLEST_PAGE) {
        run += (slices - 1) * box->slice_pitch;
        slices = 1;
    }
    for (size_t z = 0; z < slices; z++)
        for (size_t y = 0; y < rows; y++)
            if (!host_can_access(box->host + z * box->slice_pitch + y * box->pitch, run, write))
                return false;
    return true;
}

static CUresult locate_pageable(struct box *box, const char *role, uint64_t address, uint64_t size,
                                const CUDA_MEMCPY3D *copy, bool write)
{
    PUBLISH(memory_missed, address, size, write);
    box->host = (char *)(uintptr_t)address;
    box->kind = MEMORY_PAGEABLE;
    if (host_can_access_box(box, copy, write))
        return CUDA_SUCCESS;
    return driver_explain(CUDA_ERROR_INVALID_VALUE,
                          "the %s, %llu bytes at %#llx, is not memory that the host can %s; "
                          "check the pointer and the size",
                          role, (unsigned long long)size, (unsigned long long)address, write ? "write" : "read");
}

/* A pool on the host starts with no access for any device. cuda.core leaves it so, and still copies to and from it. */
static bool is_for_host_alone(const struct allocation *allocation, uint64_t address, uint64_t size)
{
    return allocation->kind == MEMORY_POOLED && !allocation->zone->hidden &&
           range_holds(&allocation->range, address, size) && !allocation_holding(address, size, false);
}

static CUresult resolve_linear(const struct side *side, const CUDA_MEMCPY3D *copy, struct box *box)
{
    const char *role = side->write ? "copy's destination" : "copy's source";
    size_t width = copy->WidthInBytes;
    /* A pitch or a height of 0 stands for the least that will do. */
    size_t pitch = side->pitch ? side->pitch : side->x + width,
           height = side->height ? side->height : side->y + copy->Height;
    bool has_slices = copy->Depth > 1 || side->z, has_rows = has_slices || copy->Height > 1 || side->y;
    if (width > pitch || side->x > pitch - width || (has_rows && pitch > LIMIT(MAX_PITCH)))
        return CUDA_ERROR_INVALID_VALUE;
    if (has_slices && (copy->Height > height || side->y > height - copy->Height))
        return CUDA_ERROR_INVALID_VALUE;

    uint64_t offset, size, address = side->type == CU_MEMORYTYPE_HOST ? (uintptr_t)side->host : side->device;
    box->pitch = pitch;
    if (!address || (has_slices && __builtin_mul_overflow(pitch, height, &box->slice_pitch)) ||
        !box_offset(box, side->x, side->y, side->z, &offset) || __builtin_add_overflow(address, offset, &address) ||
        !box_offset(box, width, copy->Height - 1, copy->Depth - 1, &size))
        return CUDA_ERROR_INVALID_VALUE;

    /* With unified addressing, what the driver knows of an address counts for more than what the program says. */
    const struct allocation *allocation = allocation_at(address);
    if (allocation ? is_for_host_alone(allocation, address, size) : side->type != CU_MEMORYTYPE_DEVICE)
        return locate_pageable(box, role, address, size, copy, side->write);
    return box_locate(box, role, address, size, side->write);
}

static CUresult resolve(const struct side *side, const CUDA_MEMCPY3D *copy, struct box *box)
{
    switch (side->type) {
    case CU_MEMORYTYPE_HOST:
    case CU_MEMORYTYPE_DEVICE:
    case CU_MEMORYTYPE_UNIFIED: return resolve_linear(side, copy, box);
    case CU_MEMORYTYPE_ARRAY: return array_box(side->array, side->x, side->y, side->z, copy, box);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

static bool is_empty(const CUDA_MEMCPY3D *copy)
{
    return !copy->WidthInBytes || !copy->Height || !copy->Depth;
}

CUresult work_for_copy(const CUDA_MEMCPY3D *description, struct work **work)
{
    if (!description || description->srcLOD || description->dstLOD)
        return CUDA_ERROR_INVALID_VALUE;
    struct copy_work copy = {.description = *description};
    if (!is_empty(description)) {
        TRY(resolve(&SIDE(description, src, false), description, &copy.from));
        TRY(resolve(&SIDE(description, dst, true), description, &copy.to));
    }
    *work = work_create(WORK_COPY, 0);
    if (!*work)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*work)->copy = copy;
    return CUDA_SUCCESS;
}

/* CUDA's rules on which copies return before they are done. */
static enum submission submission_of(const struct copy_work *copy, bool synchronous)
{
    enum memory_kind from = copy->from.kind, to = copy->to.kind;
    bool within_host = from >= MEMORY_PINNED && to >= MEMORY_PINNED;
    if (to == MEMORY_PAGEABLE || within_host || (synchronous && (memory_is_on_host(from) || memory_is_on_host(to))))
        return SUBMIT_AND_WAIT;
    return from == MEMORY_PAGEABLE ? SUBMIT_AND_STAGE : SUBMIT_AND_RETURN;
}

bool transfer_must_wait(const struct context *context, CUdeviceptr address)
{
    const struct allocation *allocation = allocation_at(address);
    return context->root->flags & CU_CTX_SYNC_MEMOPS || (allocation && allocation->synchronizes);
}

CUresult copy_submit(const CUDA_MEMCPY3D *description, CUstream handle, bool synchronous)
{
    struct stream *stream;
    struct work *work;
    TRY(stream_get(handle, &stream));
    if (description && is_empty(description))
        return CUDA_SUCCESS;
    TRY(work_for_copy(description, &work));
    bool must_wait = synchronous && transfer_must_wait(stream->object.context, description->dstDevice);
    return stream_submit(stream, work, must_wait ? SUBMIT_AND_WAIT : submission_of(&work->copy, synchronous));
}

CUDA_MEMCPY3D copy_of_row(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from, size_t size)
{
    return (CUDA_MEMCPY3D){
        .srcMemoryType = from_type,
        .srcHost = from_type == CU_MEMORYTYPE_HOST ? (void *)(uintptr_t)from : NULL,
        .srcDevice = from_type == CU_MEMORYTYPE_HOST ? 0 : from,
        .dstMemoryType = to_type,
        .dstHost = to_type == CU_MEMORYTYPE_HOST ? (void *)(uintptr_t)to : NULL,
        .dstDevice = to_type == CU_MEMORYTYPE_HOST ? 0 : to,
        .WidthInBytes = size,
        .Height = 1,
        .Depth = 1,
    };
}

static CUresult copy_row(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from, size_t size,
                         CUstream stream, bool synchronous)
{
    CUDA_MEMCPY3D copy = copy_of_row(to_type, to, from_type, from, size);
    return copy_submit(&copy, stream, synchronous);
}

CUresult driver_cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return copy_row(CU_MEMORYTYPE_UNIFIED, to, CU_MEMORYTYPE_UNIFIED, from, size, NULL, true);
}

CUresult driver_cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_row(CU_MEMORYTYPE_UNIFIED, to, CU_MEMORYTYPE_UNIFIED, from, size, stream, false);
}

CUresult driver_cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    return copy_row(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_HOST, (uintptr_t)from, size, NULL, true);
}

CUresult driver_cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return copy_row(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_HOST, (uintptr_t)from, size, stream, false);
}

CUresult driver_cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    return copy_row(CU_MEMORYTYPE_HOST, (uintptr_t)to, CU_MEMORYTYPE_DEVICE, from, size, NULL, true);
}

CUresult driver_cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_row(CU_MEMORYTYPE_HOST, (uintptr_t)to, CU_MEMORYTYPE_DEVICE, from, size, stream, false);
}

CUresult driver_cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return copy_row(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, size, NULL, true);
}

CUresult driver_cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_row(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, size, stream, false);
}

static CUresult copy_2d(const CUDA_MEMCPY2D *given, CUstream stream, bool synchronous)
{
    if (!given)
        return CUDA_ERROR_INVALID_VALUE;
    return copy_submit(&(CUDA_MEMCPY3D){COPY_FIELDS_2D(given), .Depth = 1}, stream, synchronous);
}

CUresult driver_cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_2d(copy, NULL, true);
}

CUresult driver_cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    return copy_2d(copy, stream, false);
}

CUresult driver_cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy)
{
    return copy_submit(copy, NULL, true);
}

CUresult driver_cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    return copy_submit(copy, stream, false);
}
