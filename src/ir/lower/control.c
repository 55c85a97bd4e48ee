/* Branches, and the ways in which a thread stops. */
#include "ir/lower/functions.h"

static void end_block(struct lowering *lowering, struct ir_block *target)
{
    ir_jump(lowering->builder, target);
    lowering->builder->block = NULL;
}

static void end_with_fault(struct lowering *lowering, enum ir_fault fault)
{
    struct ir_builder *builder = lowering->builder;
    ir_end(builder, IR_FAULT, ir_constant(builder, IR_B64, 0), 0, NULL)->fault = fault;
    builder->block = NULL;
}

void lower_bra(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    struct ir_block *target = label_block(lowering, operand_at(lowering, 0)->index);
    if (!lowering->guard) {
        end_block(lowering, target);
        return;
    }
    struct ir_block *next = ir_new_block(builder->program);
    ir_branch(builder, lowering->guard, target, next);
    builder->block = next;
}

void lower_brx(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    const struct ptx_operand *labels = operand_at(lowering, 1);
    uint32_t count = labels->element_count;
    struct ir_block **targets = NEW_ARRAY(lowering->arena, struct ir_block *, count + 1);
    for (uint32_t index = 0; index < count; index++)
        targets[index] = label_block(lowering, labels->elements[index].index);
    targets[count] = ir_new_block(builder->program);
    ir_end(builder, IR_SWITCH, source(lowering, 0), count + 1, targets);
    builder->block = targets[count];
    end_with_fault(lowering, IR_FAULT_ILLEGAL_INSTRUCTION);
}

void lower_ret(struct lowering *lowering)
{
    end_block(lowering, lowering->frame->exit);
}

void lower_exit(struct lowering *lowering)
{
    ir_end(lowering->builder, IR_EXIT, NULL, 0, NULL);
    lowering->builder->block = NULL;
}

/* With no debugger attached, a breakpoint is a trap. */
void lower_trap(struct lowering *lowering)
{
    end_with_fault(lowering, IR_FAULT_TRAP);
}

void lower_nanosleep(struct lowering *lowering)
{
    call_builtin(lowering, IR_BUILTIN_SLEEP, IR_VOID, 1, (ir_value[]){source(lowering, 0)});
}
