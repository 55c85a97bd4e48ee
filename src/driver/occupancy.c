/* The occupancy calculators. */
#include "device/occupancy.h"

#include "driver/module.h"

enum { MOST_CLUSTERED_BLOCKS = 8 }; /* On one multiprocessor. */

static int carveout_of(const struct function *function)
{
    return function_attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
}

static uint32_t dynamic_limit(const struct function *function)
{
    return function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

uint32_t function_occupancy(const struct function *function, uint32_t threads, uint64_t dynamic_shared_size)
{
    const struct entry *entry = function->entry;
    /* A GPU's answer heeds a limit that was raised, and not one that was lowered. */
    if (dynamic_shared_size > dynamic_limit(function) &&
        dynamic_shared_size >
            LIMIT(MAX_SHARED_MEMORY_PER_BLOCK) - MINIMUM(entry->shared_size, LIMIT(MAX_SHARED_MEMORY_PER_BLOCK)))
        return 0;
    struct block_needs needs = {threads, entry->registers, entry->shared_size + dynamic_shared_size,
                                carveout_of(function)};
    return occupancy_of(&model, needs).blocks;
}

CUresult driver_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle, int threads,
                                                                     size_t dynamic_shared_size, unsigned flags)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    if (threads <= 0 || flags & ~CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE)
        return CUDA_ERROR_INVALID_VALUE;
    return GIVE(blocks, function_occupancy(function, threads, dynamic_shared_size));
}

CUresult driver_cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction handle, int threads,
                                                            size_t dynamic_shared_size)
{
    return driver_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, threads, dynamic_shared_size, 0);
}

/* The largest block among those that keep the most threads resident. */
CUresult driver_cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction handle,
                                                          CUoccupancyB2DSize shared_size_for, size_t shared_size,
                                                          int limit, unsigned flags)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    if (!grid || !block || limit < 0 || flags & ~CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE)
        return CUDA_ERROR_INVALID_VALUE;
    uint32_t largest = function->entry->largest_block, multiprocessors = context_current()->multiprocessors;
    uint32_t best_threads = 0, best_blocks = 0;
    object_retain(function);
    for (uint32_t threads = limit ? MINIMUM((uint32_t)limit, largest) : largest; threads;
         threads = round_up(threads, WARP_SIZE) - WARP_SIZE) {
        if (shared_size_for) {
            driver_unlock();
            shared_size = shared_size_for((int)threads);
            driver_lock();
        }
        uint32_t blocks = function_occupancy(function, threads, shared_size);
        if (blocks * threads > best_blocks * best_threads) {
            best_blocks = blocks;
            best_threads = threads;
        }
    }
    object_release(function);
    *block = (int)best_threads;
    return GIVE(grid, best_blocks * multiprocessors);
}

CUresult driver_cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction handle,
                                                 CUoccupancyB2DSize shared_size_for, size_t shared_size, int limit)
{
    return driver_cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, handle, shared_size_for, shared_size, limit,
                                                            0);
}

CUresult driver_cuOccupancyAvailableDynamicSMemPerBlock(size_t *size, CUfunction handle, int blocks, int threads)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    if (blocks <= 0 || threads <= 0 || (uint32_t)blocks > function_occupancy(function, threads, 0))
        return CUDA_ERROR_INVALID_VALUE;
    uint32_t budget = occupancy_shared_budget(&model, carveout_of(function), blocks);
    budget -= MINIMUM(budget, function->entry->shared_size);
    return GIVE(size, MINIMUM(budget, dynamic_limit(function)));
}

/* How many blocks of this launch the context's multiprocessors hold, in clusters. */
static CUresult resident_blocks(CUfunction handle, const CUlaunchConfig *config, struct function **function,
                                uint32_t *blocks)
{
    TRY(function_get(handle, NULL, function));
    if (!config || (config->numAttrs && !config->attrs))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t rows = (uint64_t)config->blockDimX * config->blockDimY;
    uint64_t threads = MINIMUM(rows, UINT32_MAX) * config->blockDimZ;
    if (!threads || threads > LIMIT(MAX_THREADS_PER_BLOCK))
        return CUDA_ERROR_INVALID_VALUE;
    uint32_t each = function_occupancy(*function, threads, config->sharedMemBytes);
    *blocks = MINIMUM(each, MOST_CLUSTERED_BLOCKS) * context_current()->multiprocessors;
    return CUDA_SUCCESS;
}

static uint64_t size_of(const uint32_t cluster[3])
{
    return (uint64_t)MINIMUM(cluster[0], 1024) * MINIMUM(cluster[1], 1024) * MINIMUM(cluster[2], 1024);
}

CUresult driver_cuOccupancyMaxPotentialClusterSize(int *size, CUfunction handle, const CUlaunchConfig *config)
{
    struct function *function;
    uint32_t blocks, cluster[3];
    TRY(resident_blocks(handle, config, &function, &blocks));
    function_cluster(function, cluster);
    if (function->entry->function->explicit_cluster && !size_of(cluster))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    uint32_t largest = function_largest_cluster(function);
    return GIVE(size, MINIMUM(largest, blocks));
}

CUresult driver_cuOccupancyMaxActiveClusters(int *count, CUfunction handle, const CUlaunchConfig *config)
{
    struct function *function;
    uint32_t blocks, cluster[3];
    TRY(resident_blocks(handle, config, &function, &blocks));
    TRY(launch_cluster(function, config, cluster));
    return GIVE(count, size_of(cluster) ? blocks / size_of(cluster) : 0);
}
