/* One thread's call of the runtime inside a kernel, as the driver gets it. */
#pragma once
#include "ir/lower/device_runtime.h"

/* A cudaMemcpy3DParms. */
struct device_box_copy {
    struct device_box {
        uint64_t array, position[3];
        uint64_t address, pitch, width, height;
    } from, to;
    uint64_t extent[3];
    uint32_t kind;
};

struct device_request {
    struct device_function function;
    uint64_t block, thread; /* Numbers, in the grid and in the block. */
    uint64_t arguments[MOST_DEVICE_ARGUMENTS];
    struct device_box_copy box;

    /* The driver's answer. */
    uint64_t result;
    size_t given_size;
    char given[64];
};
