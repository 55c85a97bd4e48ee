/* Walks a kernel once, and puts around each instruction what the other files have for it. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/pattern.h"
#include "check/instrument/instrumenter.h"
#include "check/kernels/deadlock.h"
#include "check/kernels/ordering.h"
#include "check/shadow.h"
#include "ir/graph.h"

static bool needs_origin(uint8_t carries, uint8_t uses)
{
    return carries & CARRIES_ORIGIN && uses & USED_IN_ADDRESS;
}

static struct ir_variable *add_variable(struct instrumenter *instrumenter, const struct ir_variable *original,
                                        ir_value initial)
{
    struct ir_variable *variable = ir_new_variable(instrumenter->builder.program, initial->type);
    variable->is_transfer = original->is_transfer;
    variable->is_unsaved = true;
    if (instrumenter->variables[original->index].starts_live)
        ir_set(&instrumenter->builder, variable, initial);
    return variable;
}

/* At the kernel's entry. A register that is read before it is written is unset too. */
static void add_variables(struct instrumenter *instrumenter)
{
    for (uint32_t index = 0; index < instrumenter->variable_count; index++) {
        struct variable_facts *facts = &instrumenter->variables[index];
        const struct ir_variable *original = instrumenter->builder.program->variables.items[index];
        if (facts->carries & CARRIES_UNSET)
            facts->shadow = add_variable(instrumenter, original,
                                         original->is_transfer ? word(instrumenter, 0)
                                                               : shadow_of_unwritten(instrumenter, original->type));
        if (needs_origin(facts->carries, facts->uses))
            facts->origin = add_variable(instrumenter, original, ir_constant(&instrumenter->builder, IR_B64, 0));
    }
}

static void follow_set(struct instrumenter *instrumenter, const struct ir_instruction *set)
{
    struct ir_builder *builder = &instrumenter->builder;
    const struct variable_facts *variable = &instrumenter->variables[set->variable->index];
    if (frame_begun_by(set))
        add_probe(instrumenter, probe_frame, NULL, 2,
                  (ir_value[]){low_word(instrumenter, set->operands[0]), word(instrumenter, frame_begun_by(set))}, 0,
                  NULL);
    if (variable->shadow)
        ir_set(builder, variable->shadow, shadow_or_zero(instrumenter, set->operands[0]));
    if (variable->origin)
        ir_set(builder, variable->origin, origin_of_operand(instrumenter, set));
}

static void follow_value(struct instrumenter *instrumenter, ir_value value)
{
    struct value_facts *facts = facts_of(instrumenter, value);
    if (value->operation == IR_GET) {
        const struct variable_facts *variable = &instrumenter->variables[value->variable->index];
        facts->shadow = variable->shadow ? ir_get(&instrumenter->builder, variable->shadow) : NULL;
        facts->origin = variable->origin ? ir_get(&instrumenter->builder, variable->origin) : NULL;
        return;
    }
    if (needs_origin(facts->carries, facts->uses))
        facts->origin = origin_for(instrumenter, value);
    if (!(facts->carries & CARRIES_UNSET))
        return;
    if (value->operation != IR_RESULT)
        facts->shadow = shadow_for(instrumenter, value);
    else if (value->operands[0]->operation == IR_ROUTINE) /* A product's sums. */
        facts->shadow = shadow_computed(instrumenter, 1, &value->operands[0]->operands[value->constant]);
}

/* CUB computes with the unset padding of its tiles, branches and all, and then drops the outcome. */
static bool is_in_cub(const struct instrumenter *instrumenter)
{
    const struct ptx_instruction *origin = instrumenter->builder.origin;
    if (!origin || !origin->location)
        return instrumenter->kernel->is_of_cub;
    return (instrumenter->kernel->is_of_cub || strstr(origin->location->file, "/cub/")) &&
           source_is_of_library(origin->location->file);
}

/* An instruction and its RESULTs. */
static void instrument(struct instrumenter *instrumenter, const ir_value *group, uint32_t count)
{
    struct ir_builder *builder = &instrumenter->builder;
    ir_value instruction = group[0];
    bool is_chosen = instrumenter->kernel->is_chosen;
    builder->origin = instruction->origin;
    if ((instruction->operation == IR_BRANCH || instruction->operation == IR_SWITCH) &&
        facts_of(instrumenter, instruction->operands[0])->shadow && !is_in_cub(instrumenter))
        check_decision(instrumenter, instruction->operands[0], DECIDES_BRANCH);
    ir_value kept = is_chosen ? synchronization_before(instrumenter, instruction) : NULL;
    memory_before(instrumenter, instruction);
    for (uint32_t index = 0; index < count; index++) {
        group[index]->block = builder->block;
        APPEND(builder->program->draft, builder->block->instructions, group[index]);
    }
    memory_after(instrumenter, instruction, group + 1);
    if (!is_chosen)
        return;
    synchronization_after(instrumenter, instruction, group + 1, kept);
    if (instruction->operation == IR_SET)
        follow_set(instrumenter, instruction);
    for (uint32_t index = 0; index < count; index++)
        follow_value(instrumenter, group[index]);
}

static void instrument_block(struct instrumenter *instrumenter, struct ir_block *block)
{
    struct ir_block original = *block;
    block->instructions = (__typeof__(block->instructions)){0};
    block->targets = (__typeof__(block->targets)){0};
    instrumenter->builder.block = block;
    if (block == instrumenter->builder.program->entry)
        add_variables(instrumenter);
    for (uint32_t index = 0, count; index < original.instructions.count; index += count) {
        count = 1 + ir_result_count(original.instructions.items[index]);
        instrument(instrumenter, &original.instructions.items[index], count);
    }
    instrumenter->builder.block->targets = original.targets;
}

static bool acquires(const struct ir_instruction *instruction)
{
    if (instruction->operation == IR_ROUTINE)
        return instruction->routine.builtin == IR_BUILTIN_EXCHANGE_WIDE;
    return instruction->operation == IR_FENCE ||
           (ir_is(instruction, IR_ACCESSES) && order_acquires(instruction->access.order));
}

/* Some projects wrap CUB in a namespace of their own. */
static bool is_name_of_cub(const char *symbol)
{
    return !fnmatch("_ZN3cub*", symbol, 0) || !fnmatch("_ZN6thrust*", symbol, 0) ||
           !fnmatch("_ZN*detail3cub*", symbol, 0);
}

static struct checked_kernel *create_kernel(struct ir_program *program)
{
    struct checked_kernel *kernel = NEW(program->arena, struct checked_kernel);
    kernel->name = program->name;
    kernel->is_chosen = kernel_is_chosen(program->name);
    kernel->is_of_cub = is_name_of_cub(program->name);
    kernel->shared_size = program->shared_size;
    APPEND(program->arena, kernel->causes, (struct cause){0});
    APPEND(program->arena, kernel->sites, NULL);
    FOR_EACH (block, program->blocks)
        FOR_EACH (instruction, block->instructions)
            kernel->has_acquires |= acquires(instruction);
    kernel_observe(kernel);
    return kernel;
}

static void kernel_lowered(struct ir_program *program)
{
    struct checked_kernel *kernel = create_kernel(program);
    struct instrumenter instrumenter = {.builder.program = program, .kernel = kernel};
    if (kernel->is_chosen) {
        findings_note_chosen_kernel();
        add_callers(program);
        probe_groups(&instrumenter);
    }
    ir_sort_blocks(program);
    instrumenter.values = NEW_ARRAY(program->draft, struct value_facts, program->value_count);
    instrumenter.variable_count = program->variables.count;
    instrumenter.variables = NEW_ARRAY(program->draft, struct variable_facts, program->variables.count);
    if (kernel->is_chosen)
        find_flows(&instrumenter);
    for (uint32_t index = 0, count = program->blocks.count; index < count; index++)
        instrument_block(&instrumenter, program->blocks.items[index]);

    kernel->places = (const struct place **)calloc(kernel->sites.count, sizeof(void *));
    for (uint32_t number = 1; kernel->places && number < kernel->sites.count; number++)
        kernel->places[number] = kernel->sites.items[number]->place;
    program->observer = &kernel->observer;
}

void kernels_subscribe(void)
{
    static struct subscriber subscriber = {
        .kernel_lowered = kernel_lowered,
        .work_started = deadlock_work_started,
        .work_finished = deadlock_work_finished,
    };
    events_subscribe(&subscriber);
}
