/* Integer arithmetic.
 *
 * The carry flag is the hardware's: a subtraction adds the complement, so it leaves the flag set when it does not
 * borrow. */
#include "ir/lower/lowering.h"

static bool is_signed(const struct lowering *lowering)
{
    return is_signed_type(type_at(lowering, 0));
}

typedef ir_value element_function(struct lowering *lowering, ir_value a, ir_value b);

/* Applies the function to each extended element of the first and the last source. */
static void map_integers(struct lowering *lowering, element_function *function)
{
    struct ir_builder *builder = lowering->builder;
    const struct ptx_type_info *type = type_at(lowering, 0);
    ir_value a = source(lowering, 1), b = source(lowering, lowering->instruction->operand_count - 1), packed = NULL;
    if (type->count == 1) {
        set_result(lowering, function(lowering, a, b));
        return;
    }
    unsigned width = type->bits / type->count;
    for (unsigned position = 0; position < type->bits; position += width) {
        ir_value first = field(builder, a, position, width, is_signed(lowering));
        ir_value second = field(builder, b, position, width, is_signed(lowering));
        packed = deposit(builder, packed, function(lowering, first, second), position, width);
    }
    set_result(lowering, packed);
}

static ir_value add_with_carry(struct lowering *lowering, ir_value a, ir_value b, ir_value carry)
{
    struct ir_builder *builder = lowering->builder;
    ir_value partial = ir_binary(builder, IR_ADD, a, b);
    ir_value total = ir_binary(builder, IR_ADD, partial, resize(builder, carry, a->type, false));
    if (has(lowering, PTX_MOD_CC)) {
        ir_value wrapped = ir_binary(builder, IR_LESS_UNSIGNED, partial, a);
        if (total != partial)
            wrapped = ir_binary(builder, IR_OR, wrapped, ir_binary(builder, IR_LESS_UNSIGNED, total, partial));
        write_variable(lowering, lowering->carry, bits_if(builder, wrapped, 1));
    }
    return total;
}

static ir_value sum(struct lowering *lowering, ir_value a, ir_value b)
{
    struct ir_builder *builder = lowering->builder;
    bool subtracts = is(lowering, PTX_OP_SUB) || is(lowering, PTX_OP_SUBC);
    bool reads_carry = is(lowering, PTX_OP_ADDC) || is(lowering, PTX_OP_SUBC) || is(lowering, PTX_OP_MADC);
    if (reads_carry || has(lowering, PTX_MOD_CC)) {
        ir_value carry = reads_carry ? ir_get(builder, lowering->carry) : constant32(builder, subtracts);
        return add_with_carry(lowering, a, subtracts ? ir_not(builder, b) : b, carry);
    }
    enum ir_operation operation = subtracts ? IR_SUBTRACT : IR_ADD;
    if (!has(lowering, PTX_MOD_SAT))
        return ir_binary(builder, operation, a, b);
    unsigned width = ptx_types[type_at(lowering, 0)->element].bits;
    enum ir_type wide = container_of_bits(width + 1);
    a = resize(builder, a, wide, is_signed(lowering));
    b = resize(builder, b, wide, is_signed(lowering));
    return clamp_to_width(builder, ir_binary(builder, operation, a, b), width, is_signed(lowering));
}

void lower_sum(struct lowering *lowering)
{
    map_integers(lowering, sum);
}

static ir_value wide_product(struct lowering *lowering, ir_value a, ir_value b, enum ir_type type)
{
    a = resize(lowering->builder, a, type, is_signed(lowering));
    b = resize(lowering->builder, b, type, is_signed(lowering));
    return ir_binary(lowering->builder, IR_MULTIPLY, a, b);
}

static ir_value product(struct lowering *lowering, ir_value a, ir_value b)
{
    struct ir_builder *builder = lowering->builder;
    unsigned bits = type_at(lowering, 0)->bits;
    bool high = has(lowering, PTX_MOD_HI);
    if (is(lowering, PTX_OP_MUL24) || is(lowering, PTX_OP_MAD24)) {
        a = field(builder, a, 0, 24, is_signed(lowering));
        b = field(builder, b, 0, 24, is_signed(lowering));
        bits = 16;
        if (high)
            a = resize(builder, a, IR_B64, is_signed(lowering));
    }
    if (has(lowering, PTX_MOD_WIDE))
        return wide_product(lowering, a, b, container_of_bits(2 * bits));
    if (!high)
        return ir_binary(builder, IR_MULTIPLY, a, b);
    if (bits > 16)
        return ir_binary(builder, is_signed(lowering) ? IR_MULTIPLY_HIGH_SIGNED : IR_MULTIPLY_HIGH_UNSIGNED, a, b);
    ir_value whole = wide_product(lowering, a, b, a->type);
    return resize(builder, ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, whole, 16), IR_B32, false);
}

void lower_product(struct lowering *lowering)
{
    ir_value result = product(lowering, source(lowering, 1), source(lowering, 2));
    set_result(lowering,
               lowering->instruction->operand_count > 3 ? sum(lowering, result, source(lowering, 3)) : result);
}

static void lower_by_sign(struct lowering *lowering, enum ir_operation if_signed, enum ir_operation if_unsigned)
{
    ir_value a = source(lowering, 1), b = source(lowering, 2);
    set_result(lowering, ir_binary(lowering->builder, is_signed(lowering) ? if_signed : if_unsigned, a, b));
}

void lower_quotient(struct lowering *lowering)
{
    lower_by_sign(lowering, IR_DIVIDE_SIGNED, IR_DIVIDE_UNSIGNED);
}

void lower_remainder(struct lowering *lowering)
{
    lower_by_sign(lowering, IR_REMAINDER_SIGNED, IR_REMAINDER_UNSIGNED);
}

static ir_value change_sign(struct lowering *lowering, ir_value a, ir_value same)
{
    ir_value negated = negate(lowering->builder, a);
    return is(lowering, PTX_OP_ABS) ? ir_binary(lowering->builder, IR_MAXIMUM_SIGNED, same, negated) : negated;
}

void lower_sign_change(struct lowering *lowering)
{
    map_integers(lowering, change_sign);
}

static ir_value extreme(struct lowering *lowering, ir_value a, ir_value b)
{
    ir_value result =
        ir_binary(lowering->builder, extreme_operation(is(lowering, PTX_OP_MAX), is_signed(lowering)), a, b);
    return has(lowering, PTX_MOD_RELU) ? ir_with(lowering->builder, IR_MAXIMUM_SIGNED, result, 0) : result;
}

void lower_extreme(struct lowering *lowering)
{
    map_integers(lowering, extreme);
}

void lower_sad(struct lowering *lowering)
{
    ir_value a = source(lowering, 1), b = source(lowering, 2);
    ir_value difference = absolute_difference(lowering->builder, a, b, is_signed(lowering));
    set_result(lowering, ir_binary(lowering->builder, IR_ADD, difference, source(lowering, 3)));
}

void lower_dot_product(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    unsigned count = is(lowering, PTX_OP_DP4A) ? 4 : 2, width = 32 / count;
    unsigned first_byte = has(lowering, PTX_MOD_HI) ? 2 : 0;
    ir_value a = source(lowering, 1), b = source(lowering, 2), total = source(lowering, 3);
    for (unsigned index = 0; index < count; index++) {
        ir_value left = field(builder, a, index * width, width, is_signed(lowering));
        ir_value right = field(builder, b, 8 * (first_byte + index), 8, is_signed_type(type_at(lowering, 1)));
        total = ir_binary(builder, IR_ADD, total, ir_binary(builder, IR_MULTIPLY, left, right));
    }
    set_result(lowering, total);
}
