/* Batches of copies. All are checked before any starts. */
#include <stdlib.h>

#include "driver/array.h"
#include "driver/copy.h"
#include "driver/stream.h"

struct item {
    CUDA_MEMCPY3D copy;
    CUmemcpySrcAccessOrder order;
    unsigned flags;
    struct work *work;
};

static CUresult check_item(struct item *item)
{
    if (item->order < CU_MEMCPY_SRC_ACCESS_ORDER_STREAM || item->order > CU_MEMCPY_SRC_ACCESS_ORDER_ANY ||
        item->flags & ~CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE)
        return CUDA_ERROR_INVALID_VALUE;
    return work_for_copy(&item->copy, &item->work);
}

/* Frees the items. */
static CUresult submit_items(struct item *items, size_t count, size_t *failed, CUstream handle)
{
    struct stream *stream = NULL;
    CUresult status = stream_get(handle, &stream);
    if (!status && stream->kind == STREAM_LEGACY)
        status = CUDA_ERROR_INVALID_VALUE;
    if (!status && stream->capturing)
        status = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    for (size_t i = 0; !status && i < count; i++)
        if ((status = check_item(&items[i])))
            OFFER(failed, i);
    object_retain(stream);
    for (size_t i = 0; i < count; i++) {
        bool reads_now = items[i].order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
        if (status || (status = context_status(stream->object.context)))
            work_release(items[i].work);
        else
            status = stream_submit(stream, items[i].work, reads_now ? SUBMIT_AND_STAGE : SUBMIT_AND_RETURN);
    }
    object_release(stream);
    free(items);
    return status;
}

bool batch_indices_are_valid(const size_t *firsts, size_t first_count, size_t count)
{
    if (!firsts || !first_count || firsts[0] || firsts[first_count - 1] >= count)
        return false;
    for (size_t i = 1; i < first_count; i++)
        if (firsts[i] <= firsts[i - 1])
            return false;
    return true;
}

CUresult driver_cuMemcpyBatchAsync(CUdeviceptr *targets, CUdeviceptr *sources, size_t *sizes, size_t count,
                                   CUmemcpyAttributes *attributes, size_t *firsts, size_t attribute_count,
                                   size_t *failed, CUstream stream)
{
    OFFER(failed, SIZE_MAX);
    if (!targets || !sources || !sizes || !attributes || !batch_indices_are_valid(firsts, attribute_count, count))
        return CUDA_ERROR_INVALID_VALUE;
    struct item *items = calloc(count, sizeof *items);
    if (!items)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0, at = 0; i < count; i++) {
        at += at + 1 < attribute_count && firsts[at + 1] == i;
        items[i].copy = copy_of_row(CU_MEMORYTYPE_UNIFIED, targets[i], CU_MEMORYTYPE_UNIFIED, sources[i], sizes[i]);
        items[i].order = attributes[at].srcAccessOrder;
        items[i].flags = attributes[at].flags;
    }
    return submit_items(items, count, failed, stream);
}

CUresult driver_cuMemcpyBatchAsync_v2(CUdeviceptr *targets, CUdeviceptr *sources, size_t *sizes, size_t count,
                                      CUmemcpyAttributes *attributes, size_t *firsts, size_t attribute_count,
                                      CUstream stream)
{
    return driver_cuMemcpyBatchAsync(targets, sources, sizes, count, attributes, firsts, attribute_count, NULL, stream);
}

/* Widths count the elements of an array if there is one, and else bytes. */
static size_t element_size(const CUDA_MEMCPY3D_BATCH_OP *operation)
{
    const CUmemcpy3DOperand *operand =
        operation->src.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? &operation->src : &operation->dst;
    const struct array *array =
        operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? array_find(operand->op.array.array) : NULL;
    return array ? array->format.size : 1;
}

/* Describes an operand as a source. */
static CUDA_MEMCPY3D describe_operand(const CUmemcpy3DOperand *operand, CUextent3D extent, size_t element)
{
    const CUoffset3D *offset = &operand->op.array.offset;
    if (operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY)
        return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                               .srcArray = operand->op.array.array,
                               .srcXInBytes = offset->x * element,
                               .srcY = offset->y,
                               .srcZ = offset->z};
    size_t row = operand->op.ptr.rowLength, height = operand->op.ptr.layerHeight;
    return (CUDA_MEMCPY3D){.srcMemoryType = operand->type == CU_MEMCPY_OPERAND_TYPE_POINTER ? CU_MEMORYTYPE_UNIFIED : 0,
                           .srcDevice = operand->op.ptr.ptr,
                           .srcPitch = (row ? row : extent.width) * element,
                           .srcHeight = height ? height : extent.height};
}

static CUDA_MEMCPY3D describe_operation(const CUDA_MEMCPY3D_BATCH_OP *operation)
{
    size_t element = element_size(operation);
    CUDA_MEMCPY3D copy = describe_operand(&operation->src, operation->extent, element);
    CUDA_MEMCPY3D to = describe_operand(&operation->dst, operation->extent, element);
    copy.dstMemoryType = to.srcMemoryType;
    copy.dstDevice = to.srcDevice;
    copy.dstArray = to.srcArray;
    copy.dstXInBytes = to.srcXInBytes;
    copy.dstY = to.srcY;
    copy.dstZ = to.srcZ;
    copy.dstPitch = to.srcPitch;
    copy.dstHeight = to.srcHeight;
    copy.WidthInBytes = operation->extent.width * element;
    copy.Height = operation->extent.height;
    copy.Depth = operation->extent.depth;
    return copy;
}

CUresult driver_cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP *operations, size_t *failed,
                                     unsigned long long flags, CUstream stream)
{
    OFFER(failed, SIZE_MAX);
    if (!count || !operations || flags)
        return CUDA_ERROR_INVALID_VALUE;
    struct item *items = calloc(count, sizeof *items);
    if (!items)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++)
        items[i] =
            (struct item){describe_operation(&operations[i]), operations[i].srcAccessOrder, operations[i].flags, NULL};
    return submit_items(items, count, failed, stream);
}

CUresult driver_cuMemcpy3DBatchAsync_v2(size_t count, CUDA_MEMCPY3D_BATCH_OP *operations, unsigned long long flags,
                                        CUstream stream)
{
    return driver_cuMemcpy3DBatchAsync(count, operations, NULL, flags, stream);
}
