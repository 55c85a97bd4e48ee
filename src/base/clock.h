#pragma once
#include <time.h>

#include "base/common.h"

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* For intervals. Every process of the machine reads the same time. */
static inline uint64_t clock_now(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC);
}
