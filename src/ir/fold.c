/* Every rule here holds bit for bit, NaNs included. */
#include "ir/fold.h"

#include "ir/meaning.h"

static bool is_constant(const struct ir_instruction *value, uint64_t bits)
{
    return value->operation == IR_CONSTANT && value->constant == (bits & ir_all_ones(value->type));
}

static ir_value fold_constants(struct ir_builder *builder, ir_value instruction)
{
    uint64_t operands[3];
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        if (instruction->operands[index]->operation != IR_CONSTANT)
            return NULL;
        operands[index] = instruction->operands[index]->constant;
    }
    if (!ir_meaning_of(instruction->operation, instruction->type, instruction->operands[0]->type))
        return NULL; /* The validator names the mistake. */
    return ir_constant(builder, instruction->type, ir_evaluate_constant(instruction, operands));
}

static ir_value fold_identity(ir_value instruction)
{
    ir_value a = instruction->operands[0], b = instruction->operands[instruction->operand_count > 1];
    switch (instruction->operation) {
    case IR_ADD:
    case IR_SUBTRACT:
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT_SIGNED:
    case IR_SHIFT_RIGHT_UNSIGNED: return is_constant(b, 0) ? a : NULL;
    case IR_MULTIPLY: return is_constant(b, 1) ? a : is_constant(b, 0) ? b : NULL;
    case IR_AND:
        return is_constant(b, UINT64_MAX) || a == b || (a->operation == IR_AND && a->operands[1] == b) ? a
               : is_constant(b, 0)                                                                     ? b
                                                                                                       : NULL;
    case IR_OR: return is_constant(b, 0) || a == b ? a : is_constant(b, UINT64_MAX) ? b : NULL;
    case IR_XOR: return is_constant(b, 0) ? a : a->operation == IR_XOR && a->operands[1] == b ? a->operands[0] : NULL;
    case IR_SELECT:
        return is_constant(a, 1) || b == instruction->operands[2] ? b
               : is_constant(a, 0)                                ? instruction->operands[2]
                                                                  : NULL;
    case IR_TRUNCATE: return ir_extends(a) ? a->operands[0] : NULL;
    case IR_FLOAT_FLUSH: return a->operation == IR_FLOAT_FLUSH || a->operation == IR_FLOAT_FLUSH_RESULT ? a : NULL;
    default: return NULL;
    }
}

ir_value ir_fold(struct ir_builder *builder, ir_value instruction)
{
    ir_value *operands = instruction->operands;
    if (ir_is(instruction, IR_COMMUTES) && operands[0]->operation == IR_CONSTANT) {
        ir_value constant = operands[0];
        operands[0] = operands[1];
        operands[1] = constant;
    }
    ir_value folded = fold_constants(builder, instruction);
    folded = folded ? folded : fold_identity(instruction);
    return folded ? folded : instruction;
}
