#include "ir/build.h"
#include "ir/passes.h"

/* Chooses among targets[first] and the count - 1 after it, knowing that the index is not below `first`. */
static void choose(struct ir_builder *builder, ir_value index, struct ir_block *const *targets, uint32_t first,
                   uint32_t count) // NOLINT(misc-no-recursion)
{
    uint32_t same = 1;
    while (same < count && targets[first + same] == targets[first])
        same++;
    if (same == count) {
        ir_jump(builder, targets[first]);
        return;
    }
    struct ir_block *lower = ir_new_block(builder->program), *upper = ir_new_block(builder->program);
    uint32_t half = count / 2;
    ir_branch(builder, ir_binary(builder, IR_LESS_UNSIGNED, ir_constant(builder, IR_B32, first + half - 1), index),
              upper, lower);
    builder->block = lower;
    choose(builder, index, targets, first, half);
    builder->block = upper;
    choose(builder, index, targets, first + half, count - half);
}

void ir_expand_switches(struct ir_program *program)
{
    for (uint32_t number = program->blocks.count; number--;) {
        struct ir_block *block = program->blocks.items[number];
        ir_value end = ir_terminator(block);
        if (end->operation != IR_SWITCH)
            continue;
        __auto_type targets = block->targets;
        struct ir_builder builder = {.program = program, .block = block, .origin = end->origin};
        block->targets = (__typeof__(targets)){0};
        block->instructions.count--;
        choose(&builder, end->operands[0], targets.items, 0, targets.count);
    }
}
