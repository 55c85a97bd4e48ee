#include "engine/warp.h"

#include "engine/barriers.h"
#include "engine/kernel.h"

static void resume_at(struct warp *warp, uint32_t lanes, uint32_t block)
{
    FOR_EACH_BIT (lane, lanes)
        warp->resume[lane] = block;
}

void warp_park(struct warp *warp, uint32_t lanes, uint32_t block)
{
    resume_at(warp, lanes, block);
    warp->parked |= lanes;
}

static uint32_t lanes_resuming_at(const struct warp *warp, uint32_t block)
{
    uint32_t lanes = 0;
    FOR_ALL_LANES (lane)
        lanes |= (uint32_t)(warp->resume[lane] == block) << lane;
    return lanes;
}

struct group warp_group(const struct warp *warp, uint32_t lanes)
{
    uint32_t block = warp->resume[__builtin_ctz(lanes)];
    return (struct group){block, lanes_resuming_at(warp, block) & lanes};
}

void warp_choose(struct warp *warp)
{
    if (warp->blocked)
        warp_resolve(warp);
    uint32_t earliest = NO_BLOCK;
    FOR_EACH_BIT (lane, warp->parked)
        earliest = MINIMUM(earliest, warp->resume[lane]);
    warp->current = (struct group){earliest, warp->parked ? lanes_resuming_at(warp, earliest) & warp->parked : 0};
    warp->parked &= ~warp->current.lanes;
}

static void send(struct warp *warp, uint32_t lanes, const struct ir_block *target)
{
    if (only_exits(target))
        warp->live &= ~lanes;
    else
        warp_park(warp, lanes, target->index);
}

void warp_branch(struct warp *warp, uint32_t taken)
{
    struct ir_block *const *targets = plan_block(&warp->block->kernel->plan, warp->current.block)->targets.items;
    uint32_t lanes = warp->current.lanes;
    if (!warp->parked && (!(lanes & taken) || !(lanes & ~taken))) {
        warp->current.block = targets[!(lanes & taken)]->index;
        return;
    }
    if (!warp->parked && !only_exits(targets[0]) && !only_exits(targets[1]) && targets[0] != targets[1]) {
        bool earlier = targets[1]->index < targets[0]->index;
        warp->current = (struct group){targets[earlier]->index, lanes & (earlier ? ~taken : taken)};
        warp_park(warp, lanes & ~warp->current.lanes, targets[!earlier]->index);
        return;
    }
    if (lanes & taken)
        send(warp, lanes & taken, targets[0]);
    if (lanes & ~taken)
        send(warp, lanes & ~taken, targets[1]);
    warp_choose(warp);
}

void warp_exit(struct warp *warp)
{
    warp->live &= ~warp->current.lanes;
    warp_choose(warp);
}

void warp_yield(struct warp *warp, const struct ir_instruction *spin)
{
    resume_at(warp, warp->current.lanes, spin->block->targets.items[0]->index);
    warp->yielded |= warp->current.lanes;
    warp->patience = PATIENCE;
    warp->block->cluster->polls_beyond |= spin->polling == IR_POLLS_ANYONE;
    warp_choose(warp);
}

void warp_release(struct warp *warp, uint32_t lanes, const union lanes *result)
{
    const struct plan *plan = &warp->block->kernel->plan;
    warp->blocked &= ~lanes;
    while (lanes) {
        struct group group = warp_group(warp, lanes);
        const struct ir_block *block = plan_block(plan, group.block);
        int32_t cell = plan->liveness.cell_of_value[waiting_instruction(block)->index];
        if (cell != IR_NO_CELL)
            lanes_blend((union lanes *)((char *)warp + plan->slots[cell].lanes), result, IR_B32, group.lanes);
        warp_park(warp, group.lanes, block->targets.items[0]->index);
        lanes &= ~group.lanes;
    }
}

void warp_fault(struct warp *warp, unsigned lane, const struct ir_instruction *instruction, struct fault fault)
{
    struct cluster *cluster = warp->block->cluster;
    for (unsigned axis = 0; axis < 3; axis++) {
        fault.block[axis] = warp_special(warp, lane, IR_BLOCK_X + axis);
        fault.thread[axis] = warp_special(warp, lane, IR_THREAD_X + axis);
    }
    fault.origin = instruction->origin;
    cluster->fault = fault;
    _longjmp(cluster->escape, 1);
}
