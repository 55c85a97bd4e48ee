/* m8n8k4 on halves, which a GPU works out with one fused multiply-add after another. Each of its four products belongs
 * to two quads that are 16 lanes apart. A member is one of the eight lanes of such a pair. */
#include "ir/lower/formats.h"
#include "ir/lower/matrix.h"

enum { QUAD = 4, SIDE = 8 };

static ir_value lane_bits(struct lowering *lowering, uint32_t mask)
{
    return ir_with(lowering->builder, IR_AND, ir_special(lowering->builder, IR_LANE), mask);
}

static ir_value lane_of_member(struct lowering *lowering, ir_value member)
{
    struct ir_builder *builder = lowering->builder;
    ir_value in_low_quad = ir_binary(builder, IR_OR, lane_bits(lowering, 12), ir_with(builder, IR_AND, member, 3));
    return scaled_sum(lowering, ir_with(builder, IR_AND, member, QUAD), 4, in_low_quad);
}

/* Half number `index` of a member's fragment, as f32. */
static ir_value half_of_member(struct lowering *lowering, const struct fragment *fragment, ir_value member,
                               ir_value index)
{
    struct ir_builder *builder = lowering->builder;
    ir_value lane = lane_of_member(lowering, member), which = ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, index, 1);
    ir_value word = fragment->values[which->operation == IR_CONSTANT ? which->constant : 0];
    word = from_lane(lowering, word, lane);
    for (unsigned i = 1; i < fragment->count && which->operation != IR_CONSTANT; i++)
        word =
            choose(builder, ir_with(builder, IR_EQUAL, which, i), from_lane(lowering, fragment->values[i], lane), word);
    ir_value shift = ir_with(builder, IR_MULTIPLY, ir_with(builder, IR_AND, index, 1), 16);
    return ir_unary(builder, IR_FLOAT_FROM_HALF, ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, word, shift));
}

/* Element k of a row of A or a column of B. A member holds one line or, across, one k of four lines. */
static ir_value factor_element(struct lowering *lowering, const struct fragment *fragment, bool is_across,
                               ir_value line, unsigned k)
{
    struct ir_builder *builder = lowering->builder;
    if (!is_across)
        return half_of_member(lowering, fragment, line, constant32(builder, k));
    return half_of_member(lowering, fragment, ir_with(builder, IR_OR, ir_with(builder, IR_AND, line, QUAD), k),
                          ir_with(builder, IR_AND, line, QUAD - 1));
}

/* Whether the layout of A (0) or B (1) is this one. */
static bool has_layout(const struct lowering *lowering, unsigned which, enum ptx_modifier layout)
{
    const enum ptx_modifier *modifier = lowering->instruction->modifiers;
    while ((*modifier != PTX_MOD_ROW && *modifier != PTX_MOD_COL) || which--)
        modifier++;
    return *modifier == layout;
}

void lower_quad_pair_product(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    const enum ptx_type *types = lowering->instruction->types;
    bool gives_halves = types[0] == PTX_TYPE_F16, takes_halves = types[3] == PTX_TYPE_F16;
    struct fragment a = read_fragment(lowering, 1), b = read_fragment(lowering, 2), c = read_fragment(lowering, 3);
    struct fragment sums = {.count = SIDE};
    ir_value first_row =
        ir_binary(builder, IR_OR, ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, lane_bits(lowering, 16), 2),
                  lane_bits(lowering, gives_halves ? 3 : 1));
    for (unsigned i = 0; i < SIDE; i++) {
        ir_value row = gives_halves ? first_row : ir_with(builder, IR_OR, first_row, i & 2);
        ir_value column =
            gives_halves ? constant32(builder, i) : ir_with(builder, IR_OR, lane_bits(lowering, 2), i & 5);
        ir_value addend = takes_halves ? half_of_member(lowering, &c, row, column) : c.values[i];
        /* As recorded: a sum in f32 takes C last. */
        ir_value sum = gives_halves ? addend : constant32(builder, 0);
        for (unsigned k = 0; k < QUAD; k++) {
            ir_value left = factor_element(lowering, &a, has_layout(lowering, 0, PTX_MOD_COL), row, k);
            ir_value right = factor_element(lowering, &b, has_layout(lowering, 1, PTX_MOD_ROW), column, k);
            sum = ir_ternary(builder, IR_FLOAT_MULTIPLY_ADD, left, right, sum);
        }
        sums.values[i] = gives_halves ? sum : ir_binary(builder, IR_FLOAT_ADD, sum, addend);
    }
    write_sums(lowering, &sums, types[0]);
}
