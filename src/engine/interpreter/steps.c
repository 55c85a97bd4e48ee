#include "engine/interpreter/steps.h"

struct encoder {
    struct arena *arena;
    const struct plan *plan;
    struct steps steps;
    struct use {
        const struct ir_instruction *last; /* In its own block. */
        bool after_sets;
        uint32_t place;
    } *uses; /* By value index. */
    LIST(ir_value) constants;
    uint32_t constant_size;
    ir_numbers unused[IR_B64 + 1];
    uint32_t most_pointers;
};

static uint32_t aligned_size(enum ir_type type)
{
    return round_up(lanes_size(type), CACHE_LINE);
}

static uint32_t new_temporary(struct encoder *encoder, enum ir_type type)
{
    if (encoder->unused[type].count)
        return encoder->unused[type].items[--encoder->unused[type].count];
    encoder->steps.temporary_size += aligned_size(type);
    return (encoder->steps.temporary_size - aligned_size(type)) | IN_TEMPORARIES;
}

static void release_temporary(struct encoder *encoder, enum ir_type type, uint32_t place)
{
    if ((place & PLACE_BASE_MASK) == IN_TEMPORARIES)
        APPEND(encoder->arena, encoder->unused[type], place);
}

static uint32_t cell_place(const struct encoder *encoder, uint32_t cell)
{
    return encoder->plan->slots[cell].lanes | IN_WARP;
}

static uint32_t place_of(struct encoder *encoder, ir_value value, const struct ir_block *user)
{
    struct use *use = &encoder->uses[value->index];
    if (value->operation == IR_CONSTANT && !use->place) {
        use->place = encoder->constant_size | IN_CONSTANTS;
        encoder->constant_size += aligned_size(value->type);
        APPEND(encoder->arena, encoder->constants, value);
    }
    return value->block && value->block != user
               ? cell_place(encoder, encoder->plan->liveness.cell_of_value[value->index])
               : use->place;
}

static void keep(struct encoder *encoder, enum ir_type type, uint32_t place, uint32_t cell)
{
    const uint32_t *places =
        arena_copy(encoder->arena, (uint32_t[]){place, cell_place(encoder, cell)}, 2 * sizeof place);
    APPEND(encoder->arena, encoder->steps.all,
           ((struct step){.kind = STEP_KEEP, .type = type, .operands = places, .results = places + 1}));
}

static const uint32_t *place_operands(struct encoder *encoder, const struct ir_instruction *instruction)
{
    uint32_t count = MAXIMUM(instruction->operand_count, 3), *places = NEW_ARRAY(encoder->arena, uint32_t, count);
    for (uint32_t index = 0; index < count; index++)
        places[index] = index < instruction->operand_count
                            ? place_of(encoder, instruction->operands[index], instruction->block)
                            : places[0];
    if (instruction->operation == IR_GET)
        places[0] = cell_place(encoder, instruction->variable->index);
    return places;
}

/* The RESULTs follow their instruction. One that nothing uses is gone, and gets room for any type. */
static const uint32_t *place_results(struct encoder *encoder, const ir_value *at)
{
    uint32_t count = ir_result_count(*at), *places = NEW_ARRAY(encoder->arena, uint32_t, count + 1);
    if ((*at)->type != IR_VOID)
        places[0] = encoder->uses[(*at)->index].place = new_temporary(encoder, (*at)->type);
    for (const ir_value *result = at + 1; count && (*result)->operation == IR_RESULT; result++)
        places[(*result)->constant] = encoder->uses[(*result)->index].place = new_temporary(encoder, (*result)->type);
    ir_numbers ignored = {0};
    for (uint32_t index = 0; index < count; index++) {
        if (!places[index]) {
            places[index] = new_temporary(encoder, IR_B64);
            APPEND(encoder->arena, ignored, places[index]);
        }
    }
    FOR_EACH (place, ignored)
        release_temporary(encoder, IR_B64, place);
    return places;
}

static void add_step(struct encoder *encoder, const ir_value *at)
{
    ir_value instruction = *at;
    struct step step = {.kind = ir_is(instruction, IR_ENDS) ? STEP_END : STEP_OTHER,
                        .type = instruction->type,
                        .instruction = instruction};
    step.operands = place_operands(encoder, instruction);
    step.results = place_results(encoder, at);
    if (ir_is(instruction, IR_PURE)) {
        step.meaning = ir_meaning_of(instruction->operation, instruction->type, instruction->operands[0]->type);
        step.kind = instruction->rounding == IR_NEAREST ? STEP_COMPUTE : STEP_OTHER;
    }
    if (instruction->operation == IR_ROUTINE)
        encoder->most_pointers =
            MAXIMUM(encoder->most_pointers, instruction->operand_count + ir_result_count(instruction));
    encoder->steps.of_value[instruction->index] = encoder->steps.all.count;
    APPEND(encoder->arena, encoder->steps.all, step);
}

static void encode(struct encoder *encoder, const ir_value *at)
{
    ir_value instruction = *at;
    struct use *use = &encoder->uses[instruction->index];
    if (instruction->operation == IR_SET)
        keep(encoder, instruction->variable->type, place_of(encoder, instruction->operands[0], instruction->block),
             instruction->variable->index);
    else if (instruction->operation == IR_GET && !use->after_sets)
        use->place = cell_place(encoder, instruction->variable->index);
    else if (instruction->operation != IR_RESULT)
        add_step(encoder, at);

    int32_t cell = encoder->plan->liveness.cell_of_value[instruction->index];
    if (cell != IR_NO_CELL)
        keep(encoder, instruction->type, use->place, cell);
    if (!use->last)
        release_temporary(encoder, instruction->type, use->place);
    FOR_EACH_OPERAND (operand, instruction) {
        struct use *used = &encoder->uses[(*operand)->index];
        if (used->last == instruction) {
            release_temporary(encoder, (*operand)->type, used->place);
            used->last = NULL;
        }
    }
}

static void encode_block(struct encoder *encoder, const struct ir_block *block)
{
    FOR_EACH (instruction, block->instructions) {
        FOR_EACH_OPERAND (operand, instruction) {
            if ((*operand)->block == block) {
                encoder->uses[(*operand)->index].last = instruction;
                encoder->uses[(*operand)->index].after_sets =
                    instruction->operation == IR_SET || ir_is(instruction, IR_ENDS);
            }
        }
    }
    for (uint32_t index = 0; index < block->instructions.count; index++)
        encode(encoder, &block->instructions.items[index]);
    encoder->steps.first_of_block[block->index + 1] = encoder->steps.all.count;
}

struct steps steps_make(const struct plan *plan)
{
    const struct ir_program *program = plan->program;
    struct arena *arena = program->arena;
    struct encoder encoder = {.arena = arena, .plan = plan, .uses = NEW_ARRAY(arena, struct use, program->value_count)};
    encoder.steps.first_of_block = NEW_ARRAY(arena, uint32_t, program->blocks.count + 1);
    encoder.steps.of_value = NEW_ARRAY(arena, uint32_t, program->value_count);
    FOR_EACH (block, program->blocks)
        encode_block(&encoder, block);

    char *constants = arena_allocate(arena, 1, encoder.constant_size + CACHE_LINE);
    constants += -(uintptr_t)constants % CACHE_LINE;
    FOR_EACH (constant, encoder.constants)
        lanes_fill((union lanes *)(constants + encoder.uses[constant->index].place - IN_CONSTANTS), constant->type,
                   constant->constant);
    encoder.steps.constants = constants;
    encoder.steps.pointers = encoder.steps.temporary_size;
    encoder.steps.temporary_size += encoder.most_pointers * sizeof(union lanes *);
    return encoder.steps;
}
