/* What can be asked of a context, and its limits. */
#include "driver/context.h"
#include "driver/graphs/capture.h"
#include "driver/stream.h"
#include "engine/builtins/services.h"

enum { LARGEST_STACK = 512 << 10, DEEPEST_SYNCHRONIZATION = 24, FEWEST_PENDING_LAUNCHES = 32 };
#define LARGEST_HEAP (UINT64_C(16) << 30)

/* These answer for a context that has failed, too. */
static CUresult identify(CUcontext handle, struct context **context)
{
    *context = handle ? object_find(&context_class, handle) : context_current();
    return *context && (*context)->active ? CUDA_SUCCESS : context_get(handle, context);
}

CUresult driver_cuCtxGetDevice_v2(CUdevice *device, CUcontext handle)
{
    struct context *context;
    TRY(identify(handle, &context));
    return GIVE(device, context->device->ordinal);
}

CUresult driver_cuCtxGetDevice(CUdevice *device)
{
    return driver_cuCtxGetDevice_v2(device, NULL);
}

CUresult driver_cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    struct context *context;
    TRY(identify(handle, &context));
    return GIVE(id, context->id);
}

CUresult driver_cuCtxGetApiVersion(CUcontext handle, unsigned *version)
{
    struct context *context;
    TRY(identify(handle, &context));
    return GIVE(version, context->root->api_version);
}

CUresult driver_cuCtxGetFlags(unsigned *flags)
{
    struct context *context;
    TRY(identify(NULL, &context));
    return GIVE(flags, context->root->flags | (context->root == context->device->primary ? CU_CTX_MAP_HOST : 0));
}

/* The L2 cache is set aside in tenths of the most that may be. */
static size_t persisting_step(void)
{
    return LIMIT(MAX_PERSISTING_L2_CACHE_SIZE) / 10;
}

void context_reset_limits(struct context *context)
{
    size_t *limits = context->limits;
    limits[CU_LIMIT_STACK_SIZE] = 1024;
    limits[CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH] = 2;
    limits[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048;
    limits[CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64;
    limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE] = 3 * persisting_step();
    limits[CU_LIMIT_SHMEM_SIZE] = LIMIT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
}

static enum services_limit services_limit_of(CUlimit limit)
{
    return limit == CU_LIMIT_PRINTF_FIFO_SIZE ? SERVICES_PRINTF_SIZE : SERVICES_HEAP_SIZE;
}

static CUresult check_limit(CUlimit limit)
{
    if ((unsigned)limit >= CU_LIMIT_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    bool is_absent = (limit == CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH && model_architecture(&model) >= 90) ||
                     (limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE && !persisting_step()) ||
                     limit == CU_LIMIT_CIG_SHMEM_FALLBACK_ENABLED;
    return is_absent ? CUDA_ERROR_UNSUPPORTED_LIMIT : CUDA_SUCCESS;
}

CUresult context_limit(const struct context *context, CUlimit limit, size_t *value)
{
    context = context->root;
    TRY(check_limit(limit));
    if (limit == CU_LIMIT_PRINTF_FIFO_SIZE || limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        return GIVE(value, services_limit(context->services, services_limit_of(limit)));
    return GIVE(value, context->limits[limit]);
}

CUresult driver_cuCtxGetLimit(size_t *value, CUlimit limit)
{
    return context_limit(context_current(), limit, value);
}

/* A GPU sets a stack aside for every thread that it can hold. */
static CUresult check_stack_size(const struct device *device, size_t size)
{
    if (size > LARGEST_STACK)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t threads = (uint64_t)LIMIT(MULTIPROCESSOR_COUNT) * LIMIT(MAX_THREADS_PER_MULTIPROCESSOR);
    if (size > context_current()->root->limits[CU_LIMIT_STACK_SIZE] &&
        size * threads > device->memory.capacity - device->memory.used)
        return driver_explain(CUDA_ERROR_OUT_OF_MEMORY,
                              "stacks of %zu bytes for the %llu threads that the %s holds do not fit in its memory; "
                              "ask for a smaller stack",
                              size, (unsigned long long)threads, model.name);
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxSetLimit(CUlimit limit, size_t value)
{
    struct context *context = context_current()->root;
    TRY(check_limit(limit));
    TRY(capture_forbid_unsafe("a limit was set"));
    size_t most = SIZE_MAX;
    switch (limit) {
    case CU_LIMIT_PRINTF_FIFO_SIZE:
    case CU_LIMIT_MALLOC_HEAP_SIZE:
        value = MINIMUM(value, LARGEST_HEAP);
        if (value > model.memory)
            return CUDA_ERROR_OUT_OF_MEMORY;
        if (services_set_limit(context->services, services_limit_of(limit), value))
            return CUDA_SUCCESS;
        return driver_explain(CUDA_ERROR_INVALID_VALUE,
                              "the size of the %s is fixed once a kernel has used it; set it "
                              "before the first launch",
                              limit == CU_LIMIT_MALLOC_HEAP_SIZE ? "heap" : "printf buffer");
    case CU_LIMIT_STACK_SIZE:
        TRY(check_stack_size(context->device, value));
        context->limits[limit] = round_up(value, 16);
        return context_synchronize(context);
    case CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH: most = DEEPEST_SYNCHRONIZATION; break;
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: most = 128; break;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
        most = LIMIT(MAX_PERSISTING_L2_CACHE_SIZE);
        value = value > most ? value : round_up(value, persisting_step());
        break;
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT: value = MAXIMUM(value, FEWEST_PENDING_LAUNCHES); break;
    default: return CUDA_ERROR_NOT_PERMITTED;
    }
    if (value > most)
        return CUDA_ERROR_INVALID_VALUE;
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxGetCacheConfig(CUfunc_cache *config)
{
    return GIVE(config, context_current()->root->cache_config);
}

CUresult driver_cuCtxSetCacheConfig(CUfunc_cache config)
{
    if ((unsigned)config > CU_FUNC_CACHE_PREFER_EQUAL)
        return CUDA_ERROR_INVALID_VALUE;
    context_current()->root->cache_config = config;
    return CUDA_SUCCESS;
}

/* Banks have had a fixed width since Maxwell. */
CUresult driver_cuCtxGetSharedMemConfig(CUsharedconfig *config)
{
    return GIVE(config, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

CUresult driver_cuCtxSetSharedMemConfig(CUsharedconfig config)
{
    return (unsigned)config > CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult driver_cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    OFFER(least, 0);
    OFFER(greatest, GREATEST_PRIORITY);
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxResetPersistingL2Cache(void)
{
    return CUDA_SUCCESS;
}

CUresult driver_cuCtxGetExecAffinity(CUexecAffinityParam *affinity, CUexecAffinityType type)
{
    if (type != CU_EXEC_AFFINITY_TYPE_SM_COUNT)
        return CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY;
    return GIVE(affinity, (CUexecAffinityParam){type, .param.smCount.val = context_current()->multiprocessors});
}

CUresult driver_cuFlushGPUDirectRDMAWrites(CUflushGPUDirectRDMAWritesTarget target,
                                           CUflushGPUDirectRDMAWritesScope scope)
{
    bool is_valid =
        target == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX &&
        (scope == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER || scope == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES);
    return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
