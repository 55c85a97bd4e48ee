/* The address space as a kernel sees it. */
#pragma once
#include "base/common.h"

/* A run of device addresses that are all mapped, alike, onto one run of host memory. */
struct extent {
    uint64_t start, size;
    char *host;
};

/* The longest extent around an address that kernels on this device may read, or also write. As on a GPU, that is
 * whole pages and not single allocations. Thread-safe and quick. */
bool extent_find(int device, uint64_t address, bool write, struct extent *extent);

/* Changes whenever an extent that was found earlier may have become invalid. One atomic load. */
uint64_t extent_epoch(void);
