#include <inttypes.h>

#include "ir/passes.h"
#include "ptx/module.h"

static void print_detail(const struct ir_instruction *instruction, struct text *text)
{
    const struct ir_access *access = &instruction->access;
    if (ir_is(instruction, IR_ACCESSES))
        text_format(text, " %s[%+d] %ux%u", ir_space_names[access->space], access->offset, access->count, access->size);
    else if (instruction->operation == IR_GET || instruction->operation == IR_SET)
        text_format(text, " $%u", instruction->variable->index);
    else if (instruction->operation == IR_SPECIAL)
        text_format(text, " #%u", instruction->special);
    else if (instruction->operation == IR_ROUTINE)
        text_format(text, " #%u", instruction->routine.builtin);
    else if (ir_is(instruction, IR_LEAF) || instruction->operation == IR_RESULT)
        text_format(text, " #%" PRIu64, instruction->constant);
    else if (instruction->rounding != IR_NEAREST)
        text_format(text, " rounding %u", instruction->rounding);
}

void ir_print_instruction(const struct ir_instruction *instruction, struct text *text)
{
    text_format(text, "    %%%u", instruction->index);
    if (instruction->type != IR_VOID)
        text_format(text, ":%u", ir_bits(instruction->type));
    text_format(text, " = %s", ir_operations[instruction->operation].name);
    print_detail(instruction, text);
    FOR_EACH_OPERAND (operand, instruction) {
        if ((*operand)->operation == IR_CONSTANT)
            text_format(text, " 0x%" PRIx64, (*operand)->constant);
        else
            text_format(text, " %%%u", (*operand)->index);
    }
    if (ir_is(instruction, IR_ENDS))
        FOR_EACH (target, instruction->block->targets)
            text_format(text, " -> %u", target->index);
    if (instruction->origin)
        text_format(text, "  ; line %u", instruction->origin->line);
    text_format(text, "\n");
}

void ir_print(const struct ir_program *program, struct text *text)
{
    text_format(text, "kernel %s\n", program->name);
    FOR_EACH (block, program->blocks) {
        text_format(text, "%u:\n", block->index);
        FOR_EACH (instruction, block->instructions)
            ir_print_instruction(instruction, text);
    }
}
