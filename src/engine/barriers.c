#include "engine/barriers.h"

#include "engine/warp.h"
#include "ir/meaning.h"

static void let_pass(struct warp *warp, uint32_t votes)
{
    union lanes result;
    lanes_fill(&result, IR_B32, votes);
    warp_release(warp, warp->blocked, &result);
}

static void wake(struct block *block, uint32_t warps, uint32_t votes)
{
    FOR_EACH_BIT (number, warps & block->blocked_in_interpreter)
        let_pass(block_warp(block, number), votes);
    block->blocked_in_interpreter &= ~warps;
    block->runnable |= warps;
}

void barrier_complete(struct block *block, uint32_t number)
{
    wake(block, block->barriers[number].waiting, block->barriers[number].votes);
    block->barriers[number] = (struct barrier){0};
    block->open_barriers &= ~(1U << number);
}

void barrier_arrive(struct warp *warp, uint32_t number, uint32_t threads)
{
    let_pass(warp, 0);
    barrier_count(warp->block, number, threads);
}

static void recount_cluster(const struct cluster *cluster)
{
    for (uint32_t rank = 0; rank < cluster->block_count; rank++)
        if (cluster->blocks[rank]->live & ~cluster->blocks[rank]->at_cluster_barrier)
            return;
    for (uint32_t rank = 0; rank < cluster->block_count; rank++) {
        struct block *block = cluster->blocks[rank];
        wake(block, block->waiting_for_cluster, 0);
        block->at_cluster_barrier = block->waiting_for_cluster = 0;
    }
}

void cluster_barrier_arrive(struct warp *warp)
{
    let_pass(warp, 0);
    warp->block->at_cluster_barrier |= 1U << warp->number;
    recount_cluster(warp->block->cluster);
}

void cluster_barrier_wait(struct warp *warp)
{
    struct block *block = warp->block;
    uint32_t bit = 1U << warp->number;
    if (!(block->at_cluster_barrier & bit)) {
        let_pass(warp, 0);
        return;
    }
    block->waiting_for_cluster |= bit;
    block->blocked_in_interpreter |= bit;
    block->runnable &= ~bit;
}

void barriers_recount(struct block *block)
{
    FOR_EACH_BIT (number, block->open_barriers)
        if (!block->barriers[number].expected && block->barriers[number].arrived >= block->live_count)
            barrier_complete(block, number);
    if (block->at_cluster_barrier || block->cluster->block_count > 1)
        recount_cluster(block->cluster);
}
