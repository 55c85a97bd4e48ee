#include "ir/lower/compose.h"

ir_value constant32(struct ir_builder *builder, uint32_t bits)
{
    return ir_constant(builder, IR_B32, bits);
}

ir_value constant_like(struct ir_builder *builder, ir_value model, uint64_t bits)
{
    return ir_constant(builder, model->type, bits & ir_all_ones(model->type));
}

ir_value float_like(struct ir_builder *builder, ir_value model, double number)
{
    union {
        float f32;
        double f64;
        uint32_t b32;
        uint64_t b64;
    } narrow = {.f32 = (float)number}, wide = {.f64 = number};
    return constant_like(builder, model, model->type == IR_B64 ? wide.b64 : narrow.b32);
}

ir_value choose(struct ir_builder *builder, ir_value predicate, ir_value if_true, ir_value if_false)
{
    return ir_ternary(builder, IR_SELECT, predicate, if_true, if_false);
}

ir_value is_nonzero(struct ir_builder *builder, ir_value value)
{
    return ir_not(builder, ir_with(builder, IR_EQUAL, value, 0));
}

ir_value is_negative(struct ir_builder *builder, ir_value value)
{
    return ir_with(builder, IR_LESS_SIGNED, value, 0);
}

ir_value bits_if(struct ir_builder *builder, ir_value predicate, uint32_t bits)
{
    return choose(builder, predicate, constant32(builder, bits), constant32(builder, 0));
}

ir_value negate(struct ir_builder *builder, ir_value value)
{
    return ir_binary(builder, IR_SUBTRACT, constant_like(builder, value, 0), value);
}

ir_value absolute_difference(struct ir_builder *builder, ir_value a, ir_value b, bool is_signed)
{
    ir_value larger = ir_binary(builder, extreme_operation(true, is_signed), a, b);
    ir_value smaller = ir_binary(builder, extreme_operation(false, is_signed), a, b);
    return ir_binary(builder, IR_SUBTRACT, larger, smaller);
}

ir_value resize(struct ir_builder *builder, ir_value value, enum ir_type type, bool is_signed)
{
    if (value->type == type)
        return value;
    enum ir_operation extend = is_signed ? IR_EXTEND_SIGNED : IR_EXTEND_UNSIGNED;
    return ir_convert(builder, type == IR_B64 ? extend : IR_TRUNCATE, type, value);
}

ir_value high_word(struct ir_builder *builder, ir_value value)
{
    return resize(builder, ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, value, 32), IR_B32, false);
}

ir_value join_words(struct ir_builder *builder, ir_value high, ir_value low)
{
    ir_value raised = ir_with(builder, IR_SHIFT_LEFT, resize(builder, high, IR_B64, false), 32);
    return ir_binary(builder, IR_OR, raised, resize(builder, low, IR_B64, false));
}

ir_value field(struct ir_builder *builder, ir_value value, unsigned position, unsigned width, bool is_signed)
{
    unsigned above = ir_bits(value->type) - position - width;
    if (is_signed) {
        ir_value raised = ir_with(builder, IR_SHIFT_LEFT, value, above);
        return ir_with(builder, IR_SHIFT_RIGHT_SIGNED, raised, above + position);
    }
    ir_value lowered = ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, value, position);
    return above ? ir_with(builder, IR_AND, lowered, low_bits(width)) : lowered;
}

ir_value deposit(struct ir_builder *builder, ir_value whole, ir_value part, unsigned position, unsigned width)
{
    if (position + width < ir_bits(part->type))
        part = field(builder, part, 0, width, false);
    part = ir_with(builder, IR_SHIFT_LEFT, part, position);
    return whole ? ir_binary(builder, IR_OR, whole, part) : part;
}

ir_value merge_bits(struct ir_builder *builder, ir_value mask, ir_value a, ir_value b)
{
    ir_value taken = ir_binary(builder, IR_AND, a, mask);
    return ir_binary(builder, IR_OR, taken, ir_binary(builder, IR_AND, b, ir_not(builder, mask)));
}

ir_value clamp_to_width(struct ir_builder *builder, ir_value value, unsigned width, bool to_signed)
{
    uint64_t largest = low_bits(width - to_signed);
    value = ir_binary(builder, IR_MAXIMUM_SIGNED, value, constant_like(builder, value, to_signed ? ~largest : 0));
    return ir_with(builder, IR_MINIMUM_SIGNED, value, largest);
}

ir_value is_nan(struct ir_builder *builder, ir_value value)
{
    return ir_binary(builder, IR_FLOAT_UNORDERED, value, value);
}

ir_value magnitude_of(struct ir_builder *builder, ir_value value)
{
    return ir_with(builder, IR_AND, value, ir_all_ones(value->type) >> 1);
}

ir_value sign_of(struct ir_builder *builder, ir_value value)
{
    return ir_with(builder, IR_AND, value, UINT64_C(1) << (ir_bits(value->type) - 1));
}
