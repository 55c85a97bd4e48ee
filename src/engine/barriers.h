/* Barriers of blocks and clusters. They count whole warps, as the hardware's do.
 *
 * A warp arrives with all its live lanes: blocked in the interpreter, or in compiled form and already past the
 * instruction. A warp that waits is no longer `runnable`. */
#pragma once
#include "engine/state.h"

void barrier_complete(struct block *block, uint32_t number);
void barrier_arrive(struct warp *warp, uint32_t number, uint32_t threads);
void cluster_barrier_arrive(struct warp *warp);
void cluster_barrier_wait(struct warp *warp);
/* A warp has exited, so it is no longer waited for. */
void barriers_recount(struct block *block);

static inline void barrier_count(struct block *block, uint32_t number, uint32_t threads)
{
    struct barrier *barrier = &block->barriers[number];
    barrier->expected = threads ? divide_rounding_up(threads, WARP_SIZE) : 0;
    block->open_barriers |= 1U << number;
    if (++barrier->arrived >= (threads ? barrier->expected : block->live_count))
        barrier_complete(block, number);
}

static inline void barrier_wait(struct warp *warp, uint32_t number, uint32_t threads, uint32_t votes)
{
    struct block *block = warp->block;
    block->barriers[number].waiting |= 1U << warp->number;
    block->barriers[number].votes += votes;
    block->runnable &= ~(1U << warp->number);
    block->blocked_in_interpreter |= (uint32_t)!warp->version << warp->number;
    barrier_count(block, number, threads);
}
