/* How many blocks of a kernel a multiprocessor holds at once. */
#pragma once
#include "device/model.h"

struct block_needs {
    uint32_t threads;     /* At least 1. */
    uint32_t registers;   /* Of each thread. */
    uint64_t shared_size; /* Static and dynamic, without what the driver reserves. */
    int carveout;         /* The preferred share of the largest shared memory, in percent, or -1. */
};

/* The blocks that each resource would allow by itself, and the least of them. */
struct occupancy {
    uint32_t by_slots, by_warps, by_registers, by_shared_memory;
    uint32_t blocks;
};

struct occupancy occupancy_of(const struct model *model, struct block_needs needs);
/* The largest block that the registers allow. */
uint32_t occupancy_largest_block(const struct model *model, uint32_t registers);
/* The most shared memory that each of so many resident blocks could have, what the driver reserves included. */
uint32_t occupancy_shared_budget(const struct model *model, int carveout, uint32_t blocks);
