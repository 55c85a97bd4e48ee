#include "engine/plan.h"

#include "engine/state.h"
#include "ir/passes.h"

static void add_to_site(struct site *site, const struct ir_instruction *instruction,
                        const struct ir_instruction *last_effect)
{
    const struct ir_access *access = &instruction->access;
    uint32_t bytes = access->size * access->count;
    site->lowest = MINIMUM(site->lowest, access->offset);
    site->end = MAXIMUM(site->end, (int64_t)access->offset + bytes);
    site->writes |= instruction->operation != IR_LOAD;
    site->elements += access->count;
    site->is_snapshot &= !site->writes && access->order == IR_WEAK && access->size == site->first->access.size &&
                         last_effect == site->last_effect;
    site->has_wide |= access->size == 8;
    site->contradictory |=
        ((uint32_t)access->offset - (uint32_t)site->aligned_offset) % MINIMUM(bytes, site->alignment) != 0;
    if (bytes > site->alignment) {
        site->alignment = bytes;
        site->aligned_offset = access->offset;
    }
}

static void find_sites(struct plan *plan)
{
    struct arena *arena = plan->program->arena;
    struct map sites = {0};
    ir_value last_effect = NULL;
    plan->site_of = NEW_ARRAY(arena, struct site *, plan->program->value_count);
    FOR_EACH (block, plan->program->blocks) {
        plan->instruction_count += block->instructions.count;
        plan->polls |= ir_terminator(block)->operation == IR_SPIN;
        FOR_EACH (instruction, block->instructions) {
            last_effect = ir_must_run(instruction) ? instruction : last_effect;
            if (!ir_is(instruction, IR_ACCESSES))
                continue;
            uint32_t key[] = {block->index, instruction->operands[0]->index, instruction->access.space,
                              plan_is_checked_access(instruction)};
            void **place = map_place(arena, &sites, key, sizeof key);
            if (!*place) {
                struct site site = {.index = plan->site_count++,
                                    .first = instruction,
                                    .lowest = INT64_MAX,
                                    .end = INT64_MIN,
                                    .alignment = 1,
                                    .is_snapshot = true,
                                    .last_effect = last_effect};
                *place = arena_copy(arena, &site, sizeof site);
            }
            plan->site_of[instruction->index] = *place;
            add_to_site(*place, instruction, last_effect);
        }
    }
}

/* Numbers the slots of each type, by a scan over the blocks during which each cell is in use. */
static uint32_t *number_slots(const struct plan *plan, uint32_t *slot_counts)
{
    struct arena *arena = plan->program->arena;
    uint32_t block_count = plan->program->blocks.count;
    const uint32_t *since = plan_waiting(arena, plan, NULL).since;
    ir_numbers *starting = NEW_ARRAY(arena, ir_numbers, block_count),
               *ending = NEW_ARRAY(arena, ir_numbers, block_count);
    for (uint32_t number = 0; number < plan->liveness.cells.count; number++) {
        const struct ir_cell *cell = &plan->liveness.cells.items[number];
        uint32_t first = NO_BLOCK, last = 0;
        FOR_EACH (index, cell->writers) {
            first = MINIMUM(first, index);
            last = MAXIMUM(last, index);
        }
        FOR_EACH (index, cell->live_at) {
            first = MINIMUM(first, MINIMUM(index, since[index]));
            last = MAXIMUM(last, index);
        }
        if (first != NO_BLOCK) {
            APPEND(arena, starting[first], number);
            APPEND(arena, ending[last], number);
        }
    }
    uint32_t *numbers = NEW_ARRAY(arena, uint32_t, plan->liveness.cells.count);
    ir_numbers unused[IR_B64 + 1] = {0};
    for (uint32_t index = 0; index < block_count; index++) {
        FOR_EACH (cell, starting[index]) {
            enum ir_type type = plan->liveness.cells.items[cell].type;
            numbers[cell] = unused[type].count ? unused[type].items[--unused[type].count] : slot_counts[type]++;
        }
        FOR_EACH (cell, ending[index])
            APPEND(arena, unused[plan->liveness.cells.items[cell].type], numbers[cell]);
    }
    return numbers;
}

static void place_cells(struct plan *plan)
{
    uint32_t counts[IR_B64 + 1] = {0};
    const uint32_t *numbers = number_slots(plan, counts);
    struct slot starts[IR_B64 + 1];
    uint32_t offset = sizeof(struct warp);
    for (enum ir_type type = IR_PREDICATE; type <= IR_B64; type++) {
        starts[type].scalar = offset + plan->row_stride;
        plan->row_stride += counts[type] * sizeof(uint64_t);
    }
    offset += MOST_ROWS * plan->row_stride;
    for (enum ir_type type = IR_PREDICATE; type <= IR_B64; type++) {
        starts[type].lanes = offset;
        offset = round_up(offset + counts[type] * lanes_size(type), CACHE_LINE);
    }
    plan->warp_size = offset | CACHE_LINE; /* An odd number of lines spreads the warps over the cache's sets. */
    plan->slots = NEW_ARRAY(plan->program->arena, struct slot, plan->liveness.cells.count);
    for (uint32_t cell = 0; cell < plan->liveness.cells.count; cell++) {
        enum ir_type type = plan->liveness.cells.items[cell].type;
        plan->slots[cell].lanes = starts[type].lanes + numbers[cell] * lanes_size(type);
        plan->slots[cell].scalar = starts[type].scalar + numbers[cell] * sizeof(uint64_t);
    }
}

struct plan plan_make(struct ir_program *program)
{
    struct plan plan = {.program = program};
    plan_split_blocks(program);
    ir_remove_dead_code(program);
    plan.liveness = ir_find_liveness(program);
    plan_find_loops(&plan);
    find_sites(&plan);
    place_cells(&plan);
    return plan;
}
