#include "ir/lower/matrix.h"

struct ptx_shape matrix_shape(const struct lowering *lowering)
{
    struct ptx_shape shape = {0};
    for (unsigned i = 0; i < lowering->instruction->modifier_count && !shape.m; i++)
        shape = ptx_shape(lowering->instruction->modifiers[i]);
    return shape;
}

void converge(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value operands[] = {constant32(builder, UINT32_MAX), ir_constant(builder, IR_PREDICATE, 1)};
    ir_append(builder, IR_BALLOT, IR_B32, COUNT_OF(operands), operands);
}

ir_value from_lane(struct lowering *lowering, ir_value value, ir_value lane)
{
    struct ir_builder *builder = lowering->builder;
    if (value->type == IR_B64) {
        ir_value low = from_lane(lowering, resize(builder, value, IR_B32, false), lane);
        return join_words(builder, from_lane(lowering, high_word(builder, value), lane), low);
    }
    return ir_append(builder, IR_SHUFFLE, IR_B32, 3, (ir_value[]){constant32(builder, UINT32_MAX), value, lane});
}

ir_value lane_line(struct lowering *lowering)
{
    return ir_with(lowering->builder, IR_SHIFT_RIGHT_UNSIGNED, ir_special(lowering->builder, IR_LANE), 2);
}

ir_value lane_in_line(struct lowering *lowering)
{
    return ir_with(lowering->builder, IR_AND, ir_special(lowering->builder, IR_LANE), BLOCK_WORDS - 1);
}

ir_value scaled_sum(struct lowering *lowering, ir_value value, unsigned factor, ir_value addend)
{
    return ir_binary(lowering->builder, IR_ADD, ir_with(lowering->builder, IR_MULTIPLY, value, factor), addend);
}

struct fragment read_fragment(struct lowering *lowering, unsigned index)
{
    const struct ptx_operand *operand = operand_at(lowering, index);
    struct fragment fragment = {.count = element_count(operand)};
    for (unsigned i = 0; i < fragment.count; i++)
        fragment.values[i] = read_operand(lowering, element_at(operand, i));
    return fragment;
}

void write_fragment(struct lowering *lowering, const struct fragment *fragment)
{
    for (unsigned i = 0; i < fragment->count; i++)
        write_operand(lowering, element_at(operand_at(lowering, 0), i), fragment->values[i]);
}

struct fragment read_sums(struct lowering *lowering, unsigned index, enum ptx_type type)
{
    struct fragment registers = read_fragment(lowering, index);
    if (type != PTX_TYPE_F16)
        return registers;
    struct fragment sums = {.count = 2 * registers.count};
    for (unsigned i = 0; i < sums.count; i++)
        sums.values[i] = ir_unary(lowering->builder, IR_FLOAT_FROM_HALF,
                                  field(lowering->builder, registers.values[i / 2], 16 * (i % 2), 16, false));
    return sums;
}

void write_sums(struct lowering *lowering, const struct fragment *sums, enum ptx_type type)
{
    if (type != PTX_TYPE_F16) {
        write_fragment(lowering, sums);
        return;
    }
    struct fragment pairs = {.count = sums->count / 2};
    for (unsigned i = 0; i < sums->count; i++)
        pairs.values[i / 2] = deposit(lowering->builder, pairs.values[i / 2],
                                      ir_unary(lowering->builder, IR_FLOAT_TO_HALF, sums->values[i]), 16 * (i % 2), 16);
    write_fragment(lowering, &pairs);
}
