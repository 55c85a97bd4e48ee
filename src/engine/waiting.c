/* Diverged lanes run earliest block first, so lanes wait at a block whenever others are at an earlier one. */
#include "engine/plan.h"

void plan_find_loops(struct plan *plan)
{
    uint32_t count = plan->program->blocks.count, latch = NO_BLOCK;
    plan->loops = NEW_ARRAY(plan->program->arena, struct loop_nest, count);
    for (uint32_t index = count; index--;) {
        while (latch != NO_BLOCK && plan->loops[latch].header > index)
            latch = plan->loops[latch].outer;
        const struct ir_block *block = plan_block(plan, index);
        if (block->targets.count && block->targets.items[0]->index <= index) {
            plan->loops[index] =
                (struct loop_nest){.header = block->targets.items[0]->index, .latch = index, .outer = latch};
            latch = index;
        } else {
            plan->loops[index] =
                (struct loop_nest){.header = latch == NO_BLOCK ? NO_BLOCK : plan->loops[latch].header, .latch = latch};
        }
    }
}

/* Lanes wait at `target` while others run `first`, and with it every loop around `first` that ends before `target`. */
static bool wait_at(const struct plan *plan, struct waiting *waiting, uint32_t target, uint32_t first)
{
    for (uint32_t latch = plan->loops[first].latch; latch < target; latch = plan->loops[latch].outer)
        first = plan->loops[latch].header;
    if (first >= waiting->since[target])
        return false;
    waiting->since[target] = first;
    return true;
}

static void find_nearest(struct waiting *waiting, uint32_t count)
{
    uint32_t nearest = NO_BLOCK;
    for (uint32_t index = count; index--;) {
        while (nearest != NO_BLOCK && waiting->since[nearest] > index)
            nearest = waiting->nearest[nearest];
        waiting->nearest[index] = nearest;
        nearest = index;
    }
}

struct waiting plan_waiting(struct arena *arena, const struct plan *plan, const bool *diverges)
{
    uint32_t count = plan->program->blocks.count;
    struct waiting waiting = {NEW_ARRAY(arena, uint32_t, count), NEW_ARRAY(arena, uint32_t, count)};
    for (uint32_t index = 0; index < count; index++)
        waiting.since[index] = NO_BLOCK;
    for (bool changed = true; changed;) {
        changed = false;
        find_nearest(&waiting, count);
        FOR_EACH (block, plan->program->blocks) {
            uint32_t first = waiting.nearest[block->index];
            if (!diverges || diverges[block->index])
                FOR_EACH (target, block->targets)
                    first = only_exits(target) ? first : MINIMUM(first, target->index);
            FOR_EACH (target, block->targets)
                if (first < target->index && !only_exits(target))
                    changed |= wait_at(plan, &waiting, target->index, first);
        }
    }
    return waiting;
}
