/* Most branches that part a warp are short: `if (lane == 0) store`. Leaving the converged version there would cost far
 * more than the branch does, so it takes such a detour under a mask, provided that no scalar is lost by it. */
#include "engine/jit/shape.h"

enum { LONGEST_DETOUR = 32 }; /* Blocks. */

/* The lanes must all come out again, and none may ask which others are active. */
static bool may_run_masked(const struct ir_block *block)
{
    FOR_EACH (instruction, block->instructions)
        if (ir_is(instruction, IR_WAITS) || instruction->operation == IR_ACTIVE_LANES)
            return false;
    FOR_EACH (target, block->targets)
        if (target->index <= block->index || only_exits(target))
            return false;
    return block->targets.count;
}

/* The block at which all paths from this branch meet, with no other way into those between; or NO_BLOCK. */
static uint32_t find_join(const struct plan *plan, uint32_t branch)
{
    uint32_t join = branch + 1;
    for (uint32_t index = branch; index < join; index++) {
        const struct ir_block *block = plan_block(plan, index);
        if (index - branch > LONGEST_DETOUR || (index > branch && !may_run_masked(block)))
            return NO_BLOCK;
        FOR_EACH (source, block->sources)
            if (index > branch && (source->index < branch || source->index >= index))
                return NO_BLOCK;
        FOR_EACH (target, block->targets) {
            if (only_exits(target))
                return NO_BLOCK;
            join = MAXIMUM(join, target->index);
        }
    }
    return join;
}

static bool loses_scalar(const struct version *version, uint32_t branch, uint32_t join)
{
    const struct ir_liveness *liveness = &version->plan->liveness;
    for (uint32_t index = branch + 1; index < join; index++) {
        FOR_EACH (instruction, plan_block(version->plan, index)->instructions) {
            if (instruction->operation != IR_SET || version->cells[instruction->variable->index].form != FORM_SCALAR)
                continue;
            /* Predicates and floats gain little from being scalars; indexes gain much. */
            if (instruction->variable->type == IR_PREDICATE ||
                version->cells[instruction->variable->index].nan == NAN_RAW)
                continue;
            for (uint32_t later = index + 1; later <= join; later++)
                if (ir_contains(&liveness->live_in[later], instruction->variable->index))
                    return true;
        }
    }
    return false;
}

void version_find_detours(const struct version *version, const bool *varies, bool *may_diverge)
{
    for (uint32_t branch = 0; branch < version->plan->program->blocks.count; branch++) {
        uint32_t join = varies[branch] ? find_join(version->plan, branch) : NO_BLOCK;
        if (join == NO_BLOCK || loses_scalar(version, branch, join))
            continue;
        while (branch < join)
            may_diverge[branch++] = true;
        branch--;
    }
}
