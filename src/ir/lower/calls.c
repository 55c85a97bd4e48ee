/* Calls, and the stack. */
#include "ir/lower/functions.h"

static struct ir_variable *stack_pointer(const struct lowering *lowering)
{
    return lowering->builder->program->stack_pointer;
}

static struct ir_variable *save_stack_pointer(struct lowering *lowering)
{
    struct ir_variable *saved = ir_new_variable(lowering->builder->program, IR_B32);
    ir_set(lowering->builder, saved, ir_get(lowering->builder, stack_pointer(lowering)));
    return saved;
}

static void restore_stack_pointer(struct lowering *lowering, struct ir_variable *saved)
{
    ir_set(lowering->builder, stack_pointer(lowering), ir_get(lowering->builder, saved));
}

static ir_value align_up(struct ir_builder *builder, ir_value value, uint64_t alignment)
{
    return ir_with(builder, IR_AND, ir_with(builder, IR_ADD, value, alignment - 1), -alignment);
}

/* Takes `size` (B64) bytes from the stack, and gives their local address. */
static ir_value push(struct lowering *lowering, ir_value size, uint64_t alignment)
{
    struct ir_builder *builder = lowering->builder;
    ir_value start = resize(builder, ir_get(builder, stack_pointer(lowering)), IR_B64, false);
    if (alignment > IR_STACK_ALIGNMENT)
        start = align_up(builder, start, alignment);
    size = ir_with(builder, IR_MINIMUM_UNSIGNED, size, UINT32_MAX);
    ir_value end = ir_binary(builder, IR_ADD, start, align_up(builder, size, IR_STACK_ALIGNMENT));
    ir_value limit = resize(builder, ir_special(builder, IR_STACK_SIZE), IR_B64, false);
    ir_fault_if(builder, ir_binary(builder, IR_LESS_UNSIGNED, limit, end), IR_FAULT_STACK_OVERFLOW, end);
    ir_set(builder, stack_pointer(lowering), resize(builder, end, IR_B32, false));
    builder->program->has_dynamic_stack = true;
    return resize(builder, start, IR_B32, false);
}

void lower_alloca(struct lowering *lowering)
{
    uint64_t alignment = lowering->instruction->operand_count > 2 ? (uint64_t)operand_at(lowering, 2)->value : 0;
    set_result(lowering, push(lowering, resize(lowering->builder, source(lowering, 1), IR_B64, false), alignment));
}

void lower_stacksave(struct lowering *lowering)
{
    set_result(lowering, ir_get(lowering->builder, stack_pointer(lowering)));
}

void lower_stackrestore(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value saved = resize(builder, source(lowering, 0), IR_B32, false);
    ir_set(builder, stack_pointer(lowering), ir_with(builder, IR_AND, saved, (uint32_t)-IR_STACK_ALIGNMENT));
}

/* `places` are the callee's: results, then parameters. */
static void pass_arguments(struct lowering *lowering, const struct ptx_function *callee, const struct storage *places)
{
    const struct ptx_operand *arguments = operand_at(lowering, 2);
    for (uint32_t index = 0; index < MINIMUM(arguments->element_count, callee->parameters.count); index++) {
        struct storage argument = operand_storage(lowering, &arguments->elements[index]);
        storage_copy(lowering, &places[callee->results.count + index], &argument);
    }
}

static void take_results(struct lowering *lowering, const struct ptx_function *callee, const struct storage *places)
{
    const struct ptx_operand *results = operand_at(lowering, 0);
    for (uint32_t index = 0; index < MINIMUM(results->element_count, callee->results.count); index++) {
        struct storage result = operand_storage(lowering, &results->elements[index]);
        storage_copy(lowering, &result, &places[index]);
    }
}

static void call_inline(struct lowering *lowering, struct procedure *callee)
{
    struct frame *frame = new_frame(lowering, callee, lowering->frame);
    pass_arguments(lowering, callee->function, frame->variables);
    struct ir_variable *saved = callee->allocates ? save_stack_pointer(lowering) : NULL;
    lower_body(lowering, frame);
    if (saved)
        restore_stack_pointer(lowering, saved);
    take_results(lowering, callee->function, frame->variables);
}

static void prepare_for_calls(struct lowering *lowering, struct procedure *procedure)
{
    uint32_t count = procedure->function->results.count + procedure->function->parameters.count;
    procedure->entry = ir_new_block(lowering->builder->program);
    procedure->base = ir_new_variable(lowering->builder->program, IR_B32);
    procedure->transfers = NEW_ARRAY(lowering->arena, struct storage, count);
    for (uint32_t index = 0; index < count; index++) {
        procedure->transfers[index] = storage_in_words(lowering, procedure->layouts[index]);
        FOR_EACH (word, procedure->transfers[index].words)
            word.variable->is_transfer = true;
    }
}

static void call_out_of_line(struct lowering *lowering, struct procedure *callee)
{
    struct ir_builder *builder = lowering->builder;
    if (!callee->entry)
        prepare_for_calls(lowering, callee);
    APPEND(lowering->arena, lowering->frame->owner->called, callee);
    builder->program->has_dynamic_stack = true;
    pass_arguments(lowering, callee->function, callee->transfers);
    struct ir_block *targets[] = {callee->entry, ir_new_block(builder->program)};
    ir_end(builder, IR_CALL, NULL, 2, targets);
    builder->block = targets[1];
    take_results(lowering, callee->function, callee->transfers);
}

static void call_directly(struct lowering *lowering, const struct ptx_symbol *symbol)
{
    struct procedure *callee = lowering->procedures[symbol->index];
    if (symbol->is_external)
        call_external(lowering, symbol);
    else if (callee->function->is_kernel)
        refuse(lowering, "calls the kernel %s as a function", symbol->name);
    else if (callee->is_inlined)
        call_inline(lowering, callee);
    else
        call_out_of_line(lowering, callee);
}

/* Compares the pointer with each function that it may name. */
static void call_indirectly(struct lowering *lowering, const struct ptx_operand *callee)
{
    struct ir_builder *builder = lowering->builder;
    struct ir_block *after = ir_new_block(builder->program);
    FOR_EACH (function, lowering->usage.address_taken) {
        if (!fits_call(function, lowering->instruction))
            continue;
        struct ir_block *found = ir_new_block(builder->program), *next = ir_new_block(builder->program);
        ir_value pointer = read_whole(lowering, callee);
        ir_value address = resize(builder, symbol_address(lowering, function->symbol), pointer->type, false);
        ir_branch(builder, ir_binary(builder, IR_EQUAL, pointer, address), found, next);
        builder->block = found;
        call_directly(lowering, function->symbol);
        ir_jump(builder, after);
        builder->block = next;
    }
    ir_value pointer = resize(builder, read_whole(lowering, callee), IR_B64, false);
    ir_end(builder, IR_FAULT, pointer, 0, NULL)->fault = IR_FAULT_INVALID_FUNCTION;
    builder->block = after;
}

void lower_call(struct lowering *lowering)
{
    const struct ptx_operand *callee = operand_at(lowering, 1);
    if (callee->kind == PTX_OPERAND_SYMBOL)
        call_directly(lowering, callee->symbol);
    else
        call_indirectly(lowering, callee);
}

/* The entry block comes last here and below, because the size of the frame is known only then. */
static void lower_kernel(struct lowering *lowering, struct procedure *kernel)
{
    struct ir_builder *builder = lowering->builder;
    struct ir_block *start = builder->block = ir_new_block(builder->program);
    lower_body(lowering, new_frame(lowering, kernel, NULL));
    ir_end(builder, IR_EXIT, NULL, 0, NULL);

    builder->block = builder->program->entry;
    ir_set(builder, stack_pointer(lowering), constant32(builder, round_up(kernel->local_size, IR_STACK_ALIGNMENT)));
    ir_jump(builder, start);
}

static void lower_called(struct lowering *lowering, struct procedure *procedure)
{
    struct ir_builder *builder = lowering->builder;
    const struct ptx_function *function = procedure->function;
    struct ir_block *start = builder->block = ir_new_block(builder->program);
    struct frame *frame = lowering->frame = new_frame(lowering, procedure, NULL);
    lower_body(lowering, frame);

    builder->block = procedure->entry;
    builder->origin = procedure->body->instructions.count ? procedure->body->instructions.items : NULL;
    /* Transfers are read at once, even for parameters in the memory that is yet to be taken. */
    struct storage *arguments = NEW_ARRAY(lowering->arena, struct storage, function->parameters.count);
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        uint32_t variable = function->results.count + index;
        arguments[index] = storage_in_words(lowering, procedure->layouts[variable]);
        storage_copy(lowering, &arguments[index], &procedure->transfers[variable]);
    }
    struct ir_variable *saved = save_stack_pointer(lowering);
    if (procedure->local_size)
        ir_set(builder, procedure->base,
               push(lowering, ir_constant(builder, IR_B64, procedure->local_size), procedure->local_alignment));
    for (uint32_t index = 0; index < function->parameters.count; index++)
        storage_copy(lowering, &frame->variables[function->results.count + index], &arguments[index]);
    ir_jump(builder, start);

    builder->block = frame->exit;
    for (uint32_t index = 0; index < function->results.count; index++)
        storage_copy(lowering, &procedure->transfers[index], &frame->variables[index]);
    restore_stack_pointer(lowering, saved);
    ir_end(builder, IR_RETURN, NULL, 0, NULL);
}

/* Callees come first, so only a recursive call finds one that is not yet measured. */
static void measure_stack(struct procedure *procedure)
{
    uint64_t deepest = 0;
    FOR_EACH (callee, procedure->called) {
        deepest = MAXIMUM(deepest, callee->stack_size);
        procedure->call_depth = MAXIMUM(procedure->call_depth, callee == procedure ? 1 : callee->call_depth + 1);
    }
    bool realigns = procedure->base && procedure->local_alignment > IR_STACK_ALIGNMENT;
    procedure->stack_size =
        round_up(procedure->local_size, IR_STACK_ALIGNMENT) + (realigns ? procedure->local_alignment : 0) + deepest;
}

void lower_procedures(struct lowering *lowering, struct procedures procedures)
{
    struct procedures pending = {0};
    struct procedure *kernel = procedures.items[procedures.count - 1];
    lower_kernel(lowering, kernel);
    APPEND(lowering->arena, pending, kernel);
    while (pending.count) {
        const struct procedure *caller = pending.items[--pending.count];
        FOR_EACH (callee, caller->called) {
            if (!callee->entry->instructions.count) {
                lower_called(lowering, callee);
                APPEND(lowering->arena, pending, callee);
            }
        }
    }
    FOR_EACH (procedure, procedures)
        measure_stack(procedure);
    lowering->builder->program->frame_size = MINIMUM(kernel->stack_size, INT32_MAX);
    lowering->builder->program->call_depth = kernel->call_depth;
}
