/* After this pass the engines know nothing of calls: a callee may wait at a barrier like any other code. */
#include "ir/build.h"
#include "ir/graph.h"
#include "ir/liveness.h"
#include "ir/passes.h"

typedef LIST(struct ir_block *) blocks;

struct site {
    struct ir_block *block, *callee;
};

enum { SITE_BYTES = 4 };

static struct ir_access stack_word(enum ir_type type, int32_t offset)
{
    return (struct ir_access){.space = IR_LOCAL, .size = type == IR_B64 ? 8 : 4, .count = 1, .offset = offset};
}

static void save(struct ir_builder *builder, struct ir_variable *variable, ir_value frame, int32_t offset)
{
    ir_value value = ir_get(builder, variable);
    if (variable->type == IR_PREDICATE)
        value = ir_ternary(builder, IR_SELECT, value, ir_constant(builder, IR_B32, 1), ir_constant(builder, IR_B32, 0));
    ir_store(builder, stack_word(variable->type, offset), frame, &value);
}

static void restore(struct ir_builder *builder, struct ir_variable *variable, ir_value frame, int32_t offset)
{
    ir_value value;
    ir_load(builder, stack_word(variable->type, offset), frame, &value);
    ir_set(builder, variable, variable->type == IR_PREDICATE ? ir_with(builder, IR_EQUAL, value, 1) : value);
}

/* The frame holds the live variables, and in its last word the number of the site. Returns the block to return to. */
static struct ir_block *expand_call(struct ir_program *program, struct site site, uint32_t number,
                                    const ir_numbers *live, uint32_t *largest_frame)
{
    struct ir_block *continuation = site.block->targets.items[0];
    struct ir_builder call = {.program = program, .block = site.block, .origin = ir_terminator(site.block)->origin};
    struct ir_builder back = {.program = program, .block = ir_new_block(program), .origin = call.origin};
    struct saved {
        struct ir_variable *variable;
        int32_t offset;
    };
    LIST(struct saved) contents = {0};
    uint32_t size = 0;
    FOR_EACH (cell, *live) {
        struct ir_variable *variable = cell < program->variables.count ? program->variables.items[cell] : NULL;
        if (!variable || variable->is_transfer || variable == program->stack_pointer)
            continue;
        if (variable->is_unsaved) {
            ir_set(&back, variable, ir_constant(&back, variable->type, 0));
            continue;
        }
        uint32_t bytes = stack_word(variable->type, 0).size;
        size = round_up(size, bytes) + bytes;
        APPEND(program->arena, contents, ((struct saved){variable, (int32_t)(size - bytes)}));
    }
    size = round_up(size + SITE_BYTES, IR_STACK_ALIGNMENT);
    *largest_frame = MAXIMUM(*largest_frame, size);

    site.block->instructions.count--;
    ir_value frame = ir_get(&call, program->stack_pointer), top = ir_with(&call, IR_ADD, frame, size);
    ir_value overflows = ir_binary(&call, IR_LESS_UNSIGNED, ir_special(&call, IR_STACK_SIZE), top);
    ir_fault_if(&call, overflows, IR_FAULT_STACK_OVERFLOW, ir_constant(&call, IR_B64, 0));
    FOR_EACH (item, contents)
        save(&call, item.variable, frame, item.offset);
    ir_store(&call, stack_word(IR_B32, (int32_t)size - SITE_BYTES), frame,
             (ir_value[]){ir_constant(&call, IR_B32, number)});
    ir_set(&call, program->stack_pointer, top);
    ir_jump(&call, site.callee);

    frame = ir_with(&back, IR_SUBTRACT, ir_get(&back, program->stack_pointer), size);
    FOR_EACH (item, contents)
        restore(&back, item.variable, frame, item.offset);
    ir_set(&back, program->stack_pointer, frame);
    ir_jump(&back, continuation);
    return back.block;
}

/* The blocks that end in RETURN, of the function that starts at `entry`. */
static blocks find_returns(struct arena *arena, struct ir_block *entry, bool *visited)
{
    blocks pending = {0}, returns = {0};
    APPEND(arena, pending, entry);
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        if (visited[block->index])
            continue;
        visited[block->index] = true;
        if (ir_terminator(block)->operation == IR_RETURN)
            APPEND(arena, returns, block);
        FOR_EACH (target, block->targets)
            APPEND(arena, pending, target);
    }
    return returns;
}

static void expand_returns(struct ir_program *program, const blocks *returns, const blocks *destinations)
{
    struct ir_builder shared = {.program = program, .block = ir_new_block(program)};
    FOR_EACH (block, *returns) {
        struct ir_builder builder = {.program = program, .block = block, .origin = ir_terminator(block)->origin};
        shared.origin = builder.origin;
        block->instructions.count--;
        ir_jump(&builder, shared.block);
    }
    ir_value number;
    ir_load(&shared, stack_word(IR_B32, -SITE_BYTES), ir_get(&shared, program->stack_pointer), &number);
    ir_end(&shared, IR_SWITCH, number, destinations->count, destinations->items);
}

void ir_expand_calls(struct ir_program *program)
{
    struct arena *arena = program->arena;
    LIST(struct site) sites = {0};
    FOR_EACH (block, program->blocks) {
        if (ir_terminator(block)->operation != IR_CALL)
            continue;
        APPEND(arena, sites, ((struct site){block, block->targets.items[0]}));
        /* Each function stands alone while liveness is found. */
        block->targets.items[0] = block->targets.items[--block->targets.count];
    }
    if (!sites.count)
        return;
    program->has_dynamic_stack = true;
    ir_number_blocks(program);
    struct ir_liveness liveness = ir_find_liveness(program);

    uint32_t count = program->blocks.count, largest_frame = 0;
    blocks *returns = NEW_ARRAY(arena, blocks, count), *destinations = NEW_ARRAY(arena, blocks, count);
    bool *visited = NEW_ARRAY(arena, bool, count);
    FOR_EACH (site, sites)
        if (!visited[site.callee->index])
            returns[site.callee->index] = find_returns(arena, site.callee, visited);
    FOR_EACH (site, sites) {
        blocks *list = &destinations[site.callee->index];
        struct ir_block *back = expand_call(program, site, list->count,
                                            &liveness.live_in[site.block->targets.items[0]->index], &largest_frame);
        APPEND(arena, *list, back);
        if (program->value_count > IR_LIMIT_VALUES) {
            program->refusal =
                arena_format(arena, "its calls take it past the limit of %d primitives", IR_LIMIT_VALUES);
            arena_abandon(arena);
        }
    }
    /* A GPU sizes the stack for calls that do not recur, whatever the limit. */
    program->frame_size = MINIMUM(program->frame_size + (uint64_t)program->call_depth * largest_frame, INT32_MAX);
    for (uint32_t index = 0; index < count; index++)
        if (returns[index].count)
            expand_returns(program, &returns[index], &destinations[index]);
}
