/* cusim's threads in the host's process. */
#pragma once
#include "base/common.h"

/* Detached, and deaf to all signals but its own faults: they belong to the program. */
bool thread_start(void *(*function)(void *data), void *data, const char *name);

/* From the cgroups of either version that are mounted at `groups`. UINT64_MAX if there is no quota. */
uint64_t processors_in_quota(const char *groups);
/* CUSIM_THREADS, else the processors that affinity and the container's quota allow. */
uint32_t worker_count(void);
