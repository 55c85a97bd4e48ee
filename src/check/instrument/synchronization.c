/* The probes of barriers, collectives, fences and the waits for asynchronous work. */
#include <stdlib.h>
#include <string.h>

#include "base/pattern.h"
#include "base/user_file.h"
#include "check/instrument/instrumenter.h"

static bool is_collective(const struct ir_instruction *instruction)
{
    return ir_is(instruction, IR_WAITS) && !ir_is_barrier(instruction);
}

static void check_members(struct instrumenter *instrumenter, ir_value members)
{
    struct ir_builder *builder = &instrumenter->builder;
    if (members->operation == IR_ACTIVE_LANES || (members->operation == IR_CONSTANT && members->constant == ALL_LANES))
        return;
    ir_value own = ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, members, ir_special(builder, IR_LANE));
    add_probe_if(instrumenter, ir_with(builder, IR_EQUAL, ir_with(builder, IR_AND, own, 1), 0), probe_omitted_lanes,
                 present_place(instrumenter), members);
}

/* Those that __syncthreads and a block's sync() in cooperative groups become. */
static bool is_plain_barrier(const struct ir_instruction *barrier)
{
    const struct ptx_instruction *origin = barrier->origin;
    const struct ir_instruction *number = barrier->operands[0];
    return number->operation == IR_CONSTANT && !number->constant &&
           (origin->opcode == PTX_OP_BAR || ptx_has(origin, PTX_MOD_ALIGNED) ||
            (origin->location && source_is_of_library(origin->location->file)));
}

/* Whoever writes a barrier in PTX may mean whole warps to meet at it from different places. A fat binary has lost the
 * comments that mark inline assembly, so only the source can tell. */
static bool is_inline_assembly(const struct ptx_location *location)
{
    char *line =
        location && !source_is_of_library(location->file) ? user_file_line(location->file, location->line) : NULL;
    bool is_assembly = line && strstr(line, "asm") && !strstr(line, "__syncthreads");
    free(line);
    return is_assembly;
}

static struct barrier_site *barrier_site_of(struct instrumenter *instrumenter, const struct ir_instruction *barrier)
{
    struct barrier_site *site = NEW(instrumenter->builder.program->arena, struct barrier_site);
    *site = (struct barrier_site){present_place(instrumenter), .is_for_cluster = !barrier->operand_count};
    return site;
}

static const struct barrier_site *arrival_site_of(struct instrumenter *instrumenter,
                                                  const struct ir_instruction *barrier)
{
    struct barrier_site *site = barrier_site_of(instrumenter, barrier);
    site->is_alike_for_warp = barrier->operation == IR_BARRIER && is_plain_barrier(barrier);
    site->is_alike_for_all = site->is_alike_for_warp && !is_inline_assembly(barrier->origin->location);
    return site;
}

static const enum ir_scope *scope_of_fence(const struct ptx_instruction *origin)
{
    static const enum ir_scope block = IR_SCOPE_BLOCK, device = IR_SCOPE_DEVICE, system = IR_SCOPE_SYSTEM;
    return ptx_has(origin, PTX_MOD_CTA) ? &block : ptx_has(origin, PTX_MOD_SYS) ? &system : &device;
}

ir_value synchronization_before(struct instrumenter *instrumenter, ir_value instruction)
{
    ir_value generation = NULL;
    if (is_collective(instruction))
        check_members(instrumenter, instruction->operands[0]);
    else if (instruction->operation == IR_FENCE)
        add_probe(instrumenter, probe_fence, scope_of_fence(instruction->origin), 0, NULL, 0, NULL);
    else if (ir_is_barrier(instruction) && instruction->operation != IR_CLUSTER_WAIT)
        add_probe(instrumenter, probe_arrival, arrival_site_of(instrumenter, instruction),
                  MINIMUM(instruction->operand_count, 2), instruction->operands, instruction->operand_count > 0,
                  &generation);
    return generation;
}

static bool orders_warp(const struct ir_instruction *instruction)
{
    enum ptx_opcode opcode = instruction->operation == IR_BALLOT ? instruction->origin->opcode : PTX_OP_VOTE;
    return opcode == PTX_OP_BAR || opcode == PTX_OP_TENSORMAP;
}

static bool exchanges(const struct ptx_instruction *origin)
{
    return origin->opcode == PTX_OP_SHFL || origin->opcode == PTX_OP_VOTE || origin->opcode == PTX_OP_MATCH ||
           origin->opcode == PTX_OP_REDUX;
}

void synchronization_after(struct instrumenter *instrumenter, ir_value instruction, const ir_value *results,
                           ir_value kept)
{
    struct ir_builder *builder = &instrumenter->builder;
    const ir_value *operands = instruction->operands;
    if (instruction->operation == IR_BARRIER)
        add_probe(instrumenter, probe_departure, barrier_site_of(instrumenter, instruction), 3,
                  (ir_value[]){operands[0], operands[1], kept}, 0, NULL);
    else if (instruction->operation == IR_CLUSTER_WAIT)
        add_probe(instrumenter, probe_departure, barrier_site_of(instrumenter, instruction), 0, NULL, 0, NULL);
    else if (orders_warp(instruction))
        add_probe(instrumenter, probe_warp_barrier, NULL, 1, operands, 0, NULL);
    else if (is_collective(instruction) && exchanges(instruction->origin))
        add_probe(instrumenter, probe_exchange, NULL, 0, NULL, 0, NULL);
    else if (instruction->operation == IR_ROUTINE && instruction->routine.builtin == IR_BUILTIN_MBARRIER_TEST)
        add_probe(instrumenter, probe_mbarrier_test, NULL, 3,
                  (ir_value[]){operands[0], operands[1], ir_not(builder, ir_with(builder, IR_EQUAL, results[0], 0))}, 0,
                  NULL);
}

static void insert_probe(struct instrumenter *instrumenter, const struct ir_start *start, const struct queue_site *site)
{
    instrumenter->builder.block = start->block;
    instrumenter->builder.origin = start->instruction;
    add_probe(instrumenter, probe_queue, site, 0, NULL, 0, NULL);
    ir_value *first = start->block->instructions.items, *last = first + start->block->instructions.count - 1;
    ir_value probe = *last, *at = last;
    while (at > first && at[-1] != start->previous)
        at--;
    memmove((void *)(at + 1), (void *)at, (last - at) * sizeof(ir_value));
    *at = probe;
}

/* Backward, because neighbours have the same start. A guard is passed over, which can only end a wait sooner. */
void probe_groups(struct instrumenter *instrumenter)
{
    struct ir_program *program = instrumenter->builder.program;
    for (uint32_t index = program->starts.count; index--;) {
        const struct ptx_instruction *instruction = program->starts.items[index].instruction;
        bool is_for_all = ptx_has(instruction, PTX_MOD_WAIT_ALL), waits = ptx_has(instruction, PTX_MOD_WAIT_GROUP);
        struct queue_site site = {
            .queue = instruction->opcode == PTX_OP_WGMMA  ? QUEUE_MATRIX_READS
                     : ptx_has(instruction, PTX_MOD_BULK) ? QUEUE_BULK_READS
                                                          : QUEUE_COPIES,
            .commits = is_for_all || ptx_has(instruction, PTX_MOD_COMMIT_GROUP),
            .waits = is_for_all || waits,
            .groups_left = waits ? instruction->operands[0].value : 0,
        };
        if (site.commits || site.waits)
            insert_probe(instrumenter, &program->starts.items[index], arena_copy(program->arena, &site, sizeof site));
    }
}
