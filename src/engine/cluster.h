/* Runs the clusters of a launch, one at a time, in memory that is reused. */
#pragma once
#include "engine/state.h"

/* Makes a zero-initialized or finished cluster ready for this launch. False if the host has no memory for it; it then
 * holds none. */
bool cluster_bind(struct cluster *cluster, const struct launch *launch);
void cluster_unbind(struct cluster *cluster);
void cluster_release(struct cluster *cluster);
/* Forgets extents that may no longer be valid. */
void cluster_refresh_extents(struct cluster *cluster);

enum cluster_outcome {
    CLUSTER_FINISHED,
    CLUSTER_WAITS,   /* It polls, and should be run again after others. */
    CLUSTER_FAULTED, /* See its `fault`. */
};

/* Runs the clusters numbered from `first`. Those of a kernel that polls must be run one at a time. */
enum cluster_outcome cluster_run(struct cluster *cluster, uint64_t first, uint64_t count);
enum cluster_outcome cluster_resume(struct cluster *cluster);

static inline uint32_t cluster_side(const struct launch *launch, unsigned axis)
{
    return MAXIMUM(launch->cluster[axis], 1);
}

static inline uint32_t cluster_block_count(const struct launch *launch)
{
    return cluster_side(launch, 0) * cluster_side(launch, 1) * cluster_side(launch, 2);
}
