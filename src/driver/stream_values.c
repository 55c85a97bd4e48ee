/* Stream memory operations: writing a word, and waiting for one. */
#include <string.h>

#include "driver/memory.h"
#include "driver/stream.h"

enum { LARGEST_BATCH = 256, WAIT_CONDITION = 3 };

static bool is_wait(CUstreamBatchMemOpType type)
{
    return type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

static bool is_wide(CUstreamBatchMemOpType type)
{
    return type == CU_STREAM_MEM_OP_WAIT_VALUE_64 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64;
}

/* Writes have the layout of waits. */
static CUresult check_operation(const CUstreamBatchMemOpParams *operation, void **word)
{
    CUstreamBatchMemOpType type = operation->operation;
    const struct CUstreamMemOpWaitValueParams_st *access = &operation->waitValue;
    *word = NULL;
    if (type == CU_STREAM_MEM_OP_BARRIER)
        return operation->memoryBarrier.flags > CU_STREAM_MEMORY_BARRIER_TYPE_GPU ? CUDA_ERROR_INVALID_VALUE
                                                                                  : CUDA_SUCCESS;
    if (type == CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES)
        return LIMIT(CAN_FLUSH_REMOTE_WRITES) ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
    if (!is_wait(type) && !is_wide(type) && type != CU_STREAM_MEM_OP_WRITE_VALUE_32)
        return CUDA_ERROR_INVALID_VALUE;

    size_t size = is_wide(type) ? sizeof(uint64_t) : sizeof(uint32_t);
    unsigned allowed = is_wait(type) ? WAIT_CONDITION | CU_STREAM_WAIT_VALUE_FLUSH : 0;
    if (access->flags & ~allowed || access->address % size)
        return CUDA_ERROR_INVALID_VALUE;
    if ((is_wide(type) && !LIMIT(CAN_USE_64_BIT_STREAM_MEM_OPS)) ||
        (access->flags & CU_STREAM_WAIT_VALUE_FLUSH && !LIMIT(CAN_FLUSH_REMOTE_WRITES)) ||
        ((access->flags & WAIT_CONDITION) == CU_STREAM_WAIT_VALUE_NOR && !LIMIT(CAN_USE_STREAM_WAIT_VALUE_NOR)))
        return CUDA_ERROR_NOT_SUPPORTED;
    const struct allocation *allocation = allocation_holding(access->address, size, !is_wait(type));
    if (!allocation)
        return CUDA_ERROR_INVALID_VALUE;
    *word = allocation_host(allocation, access->address);
    return CUDA_SUCCESS;
}

CUresult work_for_values(const CUstreamBatchMemOpParams *operations, unsigned count, struct work **work)
{
    void *words[LARGEST_BATCH];
    if (count > LARGEST_BATCH || (count && !operations))
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++)
        TRY(check_operation(&operations[i], &words[i]));
    size_t operations_size = count * sizeof *operations;
    struct work *made = *work = work_create(WORK_VALUES, operations_size + count * sizeof *words);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (count)
        made->values =
            (struct values_work){memcpy(made->storage, operations, operations_size),
                                 memcpy(made->storage + operations_size, words, count * sizeof *words), count};
    return CUDA_SUCCESS;
}

static bool wait_is_over(const struct CUstreamMemOpWaitValueParams_st *wait, const void *word)
{
    /* Narrow words are compared in the upper half, where their difference has the right sign. */
    bool wide = is_wide(wait->operation);
    uint64_t wanted = wide ? wait->value64 : (uint64_t)wait->value << 32;
    uint64_t found = wide ? *(const _Atomic uint64_t *)word : (uint64_t)*(const _Atomic uint32_t *)word << 32;
    switch (wait->flags & WAIT_CONDITION) {
    case CU_STREAM_WAIT_VALUE_GEQ: return (int64_t)(found - wanted) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ: return found == wanted;
    case CU_STREAM_WAIT_VALUE_AND: return found & wanted;
    default: return ~(found | wanted) >> (wide ? 0 : 32);
    }
}

bool values_run(const struct values_work *values, uint64_t *next)
{
    for (; *next < values->count; ++*next) {
        const CUstreamBatchMemOpParams *operation = &values->operations[*next];
        void *word = values->words[*next];
        if (is_wait(operation->operation) && !wait_is_over(&operation->waitValue, word))
            return false;
        if (operation->operation == CU_STREAM_MEM_OP_WRITE_VALUE_32)
            *(_Atomic uint32_t *)word = operation->writeValue.value;
        if (operation->operation == CU_STREAM_MEM_OP_WRITE_VALUE_64)
            *(_Atomic uint64_t *)word = operation->writeValue.value64;
    }
    return true;
}

CUresult driver_cuStreamBatchMemOp_v2(CUstream handle, unsigned count, CUstreamBatchMemOpParams *operations,
                                      unsigned flags)
{
    struct stream *stream;
    struct work *work;
    TRY(stream_get(handle, &stream));
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(work_for_values(operations, count, &work));
    return stream_submit(stream, work, SUBMIT_AND_RETURN);
}

static CUresult submit_one(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, uint64_t value,
                           unsigned flags)
{
    CUstreamBatchMemOpParams operation = {.waitValue = {type, address, {.value64 = value}, flags, 0}};
    return driver_cuStreamBatchMemOp_v2(stream, 1, &operation, 0);
}

CUresult driver_cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

CUresult driver_cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

CUresult driver_cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

CUresult driver_cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}
