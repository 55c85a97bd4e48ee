#include "device/occupancy.h"

/* Registers go to whole warps in units, and each partition of a multiprocessor has its own. */
enum { WARP_THREADS = 32, REGISTER_UNIT = 256, PARTITIONS = 4 };

static uint32_t shared_unit(const struct model *model)
{
    return model_architecture(model) < 80 ? 256 : 128;
}

/* From Volta on, shared memory is carved out of the L1 cache in one of a few sizes. */
static uint64_t shared_capacity(const struct model *model, int carveout, uint64_t at_least)
{
    static const uint32_t kibibytes[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
    uint64_t largest = model->attributes[ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR];
    if (carveout < 0 || model_architecture(model) < 70)
        return largest;
    uint64_t wanted = MAXIMUM(largest * carveout / 100, at_least);
    if (model_architecture(model) == 75)
        wanted = MAXIMUM(wanted, largest / 2);
    for (size_t i = 0; i < COUNT_OF(kibibytes); i++) {
        uint64_t size = (uint64_t)kibibytes[i] << 10;
        if (size >= wanted)
            return MINIMUM(size, largest);
    }
    return largest;
}

static uint32_t warps_that_fit(uint32_t register_file, uint32_t registers)
{
    return register_file / PARTITIONS / round_up((uint64_t)MAXIMUM(registers, 1) * WARP_THREADS, REGISTER_UNIT) *
           PARTITIONS;
}

uint32_t occupancy_largest_block(const struct model *model, uint32_t registers)
{
    uint32_t threads = warps_that_fit(model->attributes[ATTRIBUTE_MAX_REGISTERS_PER_BLOCK], registers) * WARP_THREADS;
    return MINIMUM(threads, (uint32_t)model->attributes[ATTRIBUTE_MAX_THREADS_PER_BLOCK]);
}

uint32_t occupancy_shared_budget(const struct model *model, int carveout, uint32_t blocks)
{
    return shared_capacity(model, carveout, 1) / blocks / shared_unit(model) * shared_unit(model);
}

struct occupancy occupancy_of(const struct model *model, struct block_needs needs)
{
    const int *attributes = model->attributes;
    struct occupancy result = {.by_slots = attributes[ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR]};
    uint32_t warps = divide_rounding_up(needs.threads, WARP_THREADS);
    if (needs.threads <= (uint32_t)attributes[ATTRIBUTE_MAX_THREADS_PER_BLOCK])
        result.by_warps = attributes[ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] / WARP_THREADS / warps;
    if (needs.threads <= occupancy_largest_block(model, needs.registers))
        result.by_registers =
            warps_that_fit(attributes[ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR], needs.registers) / warps;
    if (needs.shared_size <= (uint64_t)attributes[ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]) {
        uint64_t size =
            round_up(needs.shared_size + attributes[ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK], shared_unit(model));
        result.by_shared_memory = size ? shared_capacity(model, needs.carveout, size) / size : UINT32_MAX;
    }
    uint32_t by_threads = MINIMUM(result.by_slots, result.by_warps);
    uint32_t by_storage = MINIMUM(result.by_registers, result.by_shared_memory);
    result.blocks = MINIMUM(by_threads, by_storage);
    return result;
}
