/* Walks a function's instructions, applies their guards and hands each to its row of instructions.def. */
#include "ir/lower/functions.h"

enum guarding { SELECTS, SKIPS, BRANCHES };

typedef void lowering_function(struct lowering *lowering);

static const struct {
    lowering_function *function, *for_floats;
    enum guarding guarding;
} rows[PTX_OP_COUNT] = {
#define INSTRUCTION(opcode, name, kind) [PTX_OP_##opcode].function = (name), [PTX_OP_##opcode].guarding = (kind),
#define FLOAT_INSTRUCTION(opcode, name) [PTX_OP_##opcode].for_floats = (name),
#include "ir/lower/instructions.def"
#undef INSTRUCTION
#undef FLOAT_INSTRUCTION
};

bool only_computes(enum ptx_opcode opcode)
{
    return rows[opcode].guarding == SELECTS;
}

void refuse(struct lowering *lowering, const char *format, ...)
{
    const struct ptx_instruction *instruction = lowering->instruction;
    if (instruction)
        text_format(lowering->log, "line %u of the PTX: `%s` ", instruction->line, instruction->spelling);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(lowering->log, format, arguments);
    va_end(arguments);
    arena_abandon(lowering->arena);
}

void unsupported(struct lowering *lowering)
{
    refuse(lowering, "is not supported");
}

unsigned meaning_of(const struct lowering *lowering, const struct modifier_meaning *table)
{
    while (table->modifier != PTX_MOD_NONE && !has(lowering, table->modifier))
        table++;
    return table->meaning;
}

ir_value call_builtin(struct lowering *lowering, enum ir_builtin builtin, enum ir_type type, uint32_t count,
                      const ir_value *operands)
{
    ir_value result = NULL;
    struct ir_routine routine = {.builtin = builtin, .result_count = type != IR_VOID};
    ir_routine(lowering->builder, routine, count, operands, &type, &result);
    return result;
}

/* Goes on in the block, which the current one falls into. */
static void fall_into(struct ir_builder *builder, struct ir_block *block)
{
    if (builder->block)
        ir_jump(builder, block);
    builder->block = block;
}

static void lower_instruction(struct lowering *lowering, const struct ptx_instruction *instruction, uint32_t caller)
{
    struct ir_builder *builder = lowering->builder;
    lowering->instruction = builder->origin = instruction;
    if (instruction->unknown)
        refuse(lowering, "is not supported: %s", instruction->unknown);
    lowering_function *function = rows[instruction->opcode].function;
    if (!function)
        unsupported(lowering);
    if (rows[instruction->opcode].for_floats && type_at(lowering, 0)->class == PTX_CLASS_FLOAT)
        function = rows[instruction->opcode].for_floats;

    struct ir_block *after = NULL;
    ir_value guard = instruction->guard ? read_operand(lowering, instruction->guard) : NULL;
    const struct ir_block *block = builder->block;
    ir_value previous = block->instructions.count ? block->instructions.items[block->instructions.count - 1] : NULL;
    lowering->start = builder->program->starts.count;
    APPEND(lowering->arena, builder->program->starts,
           (struct ir_start){instruction, builder->block, previous, guard, builder->program->value_count, caller});
    if (guard && rows[instruction->opcode].guarding == SKIPS) {
        struct ir_block *guarded = ir_new_block(builder->program);
        after = ir_new_block(builder->program);
        ir_branch(builder, guard, guarded, after);
        builder->block = guarded;
    } else {
        lowering->guard = guard;
    }
    function(lowering);
    lowering->guard = NULL;
    if (after)
        fall_into(builder, after);
}

void lower_body(struct lowering *lowering, struct frame *frame)
{
    struct ir_builder *builder = lowering->builder;
    struct frame *caller = lowering->frame;
    const struct ptx_instruction *call = lowering->instruction;
    const struct ptx_body *body = frame->procedure->body;
    uint32_t call_start = frame->owner != frame->procedure ? lowering->start : IR_NO_START;
    lowering->frame = frame;
    for (uint32_t index = 0; index <= body->instructions.count; index++) {
        if (frame->procedure->jumps_to[index])
            fall_into(builder, label_block(lowering, index));
        if (builder->block && index < body->instructions.count)
            lower_instruction(lowering, &body->instructions.items[index], call_start);
        if (builder->program->value_count > IR_LIMIT_VALUES)
            refuse(lowering, "takes the kernel past the limit of %d primitives", IR_LIMIT_VALUES);
    }
    fall_into(builder, frame->exit);
    lowering->frame = caller;
    lowering->start = call_start;
    lowering->instruction = builder->origin = call;
}

struct ir_program *ir_lower(struct arena *arena, const struct ptx_module *module, const struct ptx_function *kernel,
                            struct lower_options options, struct text *log)
{
    struct ir_program *program = ir_new_program(arena, kernel->symbol->name);
    struct ir_builder builder = {.program = program};
    struct lowering lowering = {
        .arena = arena,
        .log = log,
        .module = module,
        .kernel = kernel,
        .options = options,
        .usage = ptx_usage(arena, module, kernel, log),
        .builder = &builder,
        .carry = ir_new_variable(program, IR_B32),
        .procedures = NEW_ARRAY(arena, struct procedure *, module->symbols.count),
    };
    program->module = module;
    program->kernel = kernel;
    program->parameter_size = kernel->parameter_size;
    program->shared_size = options.shared_start + lowering.usage.shared_size;
    lower_procedures(&lowering, plan_calls(&lowering));
    return program;
}
