/* Video instructions. The scalar ones compute in B64, where their 34-bit results are exact.
 *
 * Current GPUs emulate these, and depart from the ISA in some rare scalar forms. We follow an H100, and say where. */
#include <string.h>

#include "ir/lower/lowering.h"

struct part {
    unsigned position, width;
};

static struct part selected_part(const struct ptx_operand *operand)
{
    if (!operand->selector)
        return (struct part){0, 32};
    unsigned width = operand->selector[0] == 'b' ? 8 : 16;
    return (struct part){width * (unsigned)(operand->selector[1] - '0'), width};
}

/* vset has no type for its result, which is unsigned. */
static bool is_signed_operand(const struct lowering *lowering, unsigned index)
{
    unsigned missing = 3 - lowering->instruction->type_count;
    return index >= missing && is_signed_type(type_at(lowering, index - missing));
}

static ir_value read_part(struct lowering *lowering, unsigned index)
{
    struct part part = selected_part(operand_at(lowering, index));
    bool is_signed = is_signed_operand(lowering, index);
    ir_value value = field(lowering->builder, source(lowering, index), part.position, part.width, is_signed);
    return resize(lowering->builder, value, IR_B64, is_signed);
}

static ir_value shift(struct lowering *lowering, enum ir_operation operation, ir_value value, ir_value count)
{
    struct ir_builder *builder = lowering->builder;
    count = resize(builder, count, IR_B32, false);
    count = has(lowering, PTX_MOD_WRAP) ? ir_with(builder, IR_AND, count, 31)
                                        : ir_with(builder, IR_MINIMUM_UNSIGNED, count, 32);
    value = ir_binary(builder, operation, value, count);
    return has(lowering, PTX_MOD_SAT) ? field(builder, value, 0, 34, true) : value;
}

/* Rounds away from zero. */
static ir_value average(struct ir_builder *builder, ir_value a, ir_value b)
{
    ir_value sum = ir_binary(builder, IR_ADD, a, b);
    sum = choose(builder, is_negative(builder, sum), sum, ir_with(builder, IR_ADD, sum, 1));
    return ir_with(builder, IR_SHIFT_RIGHT_SIGNED, sum, 1);
}

static ir_value operate(struct lowering *lowering, ir_value a, ir_value b)
{
    struct ir_builder *builder = lowering->builder;
    switch (lowering->instruction->opcode) {
    case PTX_OP_VADD:
    case PTX_OP_VADD2:
    case PTX_OP_VADD4: return ir_binary(builder, IR_ADD, a, b);
    case PTX_OP_VSUB:
    case PTX_OP_VSUB2:
    case PTX_OP_VSUB4: return ir_binary(builder, IR_SUBTRACT, a, b);
    case PTX_OP_VABSDIFF:
    case PTX_OP_VABSDIFF2:
    case PTX_OP_VABSDIFF4: return absolute_difference(builder, a, b, true);
    case PTX_OP_VMIN:
    case PTX_OP_VMIN2:
    case PTX_OP_VMIN4: return ir_binary(builder, IR_MINIMUM_SIGNED, a, b);
    case PTX_OP_VMAX:
    case PTX_OP_VMAX2:
    case PTX_OP_VMAX4: return ir_binary(builder, IR_MAXIMUM_SIGNED, a, b);
    case PTX_OP_VAVRG2:
    case PTX_OP_VAVRG4: return average(builder, a, b);
    case PTX_OP_VSHL: return shift(lowering, IR_SHIFT_LEFT, a, b);
    case PTX_OP_VSHR: return shift(lowering, IR_SHIFT_RIGHT_SIGNED, a, b);
    default: return resize(builder, bits_if(builder, compare(lowering, PTX_CLASS_SIGNED, a, b), 1), a->type, false);
    }
}

static ir_value replace_part(struct ir_builder *builder, ir_value whole, ir_value value, struct part part)
{
    whole = ir_with(builder, IR_AND, whole, (uint32_t)~(low_bits(part.width) << part.position));
    return deposit(builder, whole, resize(builder, value, IR_B32, false), part.position, part.width);
}

static bool is_sum(const struct lowering *lowering)
{
    return is(lowering, PTX_OP_VADD) || is(lowering, PTX_OP_VSUB);
}

static ir_value saturate_scalar(struct lowering *lowering, ir_value value, unsigned width)
{
    struct ir_builder *builder = lowering->builder;
    bool is_signed = is_signed_operand(lowering, 0);
    if (width < 32) /* Unlike the ISA: a negative value gives the upper bound too. */
        return ir_with(builder, IR_MINIMUM_UNSIGNED, value, low_bits(width - is_signed));
    if (!is_signed && (is_sum(lowering) || is(lowering, PTX_OP_VABSDIFF)))
        return ir_with(builder, IR_MAXIMUM_SIGNED, value, 0); /* Unlike the ISA: no upper bound. */
    return clamp_to_width(builder, value, width, is_signed);
}

/* Unlike the ISA: a sum is cut to 32 bits first, and vset takes the sign from its first source. */
static ir_value secondary_extreme(struct lowering *lowering, ir_value value)
{
    struct ir_builder *builder = lowering->builder;
    bool is_signed = is_signed_type(type_at(lowering, 0));
    if (is_sum(lowering))
        value = field(builder, value, 0, 32, true);
    ir_value c = resize(builder, source(lowering, 3), IR_B64, is_signed);
    return ir_binary(builder, extreme_operation(has(lowering, PTX_MOD_MAX), is_signed), value, c);
}

void lower_scalar_video(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    struct part part = selected_part(operand_at(lowering, 0));
    ir_value a = read_part(lowering, 1), b = read_part(lowering, 2), result = operate(lowering, a, b);
    if (has(lowering, PTX_MOD_SAT))
        result = saturate_scalar(lowering, result, part.width);
    if (has(lowering, PTX_MOD_MIN) || has(lowering, PTX_MOD_MAX)) {
        result = secondary_extreme(lowering, result);
    } else if (has(lowering, PTX_MOD_ADD)) {
        result = ir_binary(builder, IR_ADD, resize(builder, result, IR_B32, false), source(lowering, 3));
    } else if (lowering->instruction->operand_count > 3) {
        if (part.width == 16) /* Unlike the ISA: .h1 takes the upper half of the result. */
            result = ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, result, part.position);
        result = replace_part(builder, source(lowering, 3), result, part);
    }
    set_result(lowering, result);
}

/* Unlike the ISA: every whole word is read as signed. */
void lower_vmad(struct lowering *lowering)
{
    static const struct modifier_meaning scales[] = {{PTX_MOD_SHR7, 7}, {PTX_MOD_SHR15, 15}, {PTX_MOD_NONE, 0}};
    struct ir_builder *builder = lowering->builder;
    bool negates_product = operand_at(lowering, 1)->negated != operand_at(lowering, 2)->negated;
    bool negates_addend = operand_at(lowering, 3)->negated;
    bool is_signed =
        is_signed_operand(lowering, 1) || is_signed_operand(lowering, 2) || negates_product || negates_addend;
    ir_value a = field(builder, read_part(lowering, 1), 0, 32, true),
             b = field(builder, read_part(lowering, 2), 0, 32, true);
    ir_value product = ir_binary(builder, IR_MULTIPLY, a, b),
             addend = resize(builder, source(lowering, 3), IR_B64, true);
    ir_value result = ir_binary(builder, negates_addend ? IR_SUBTRACT : IR_ADD,
                                negates_product ? negate(builder, product) : product, addend);
    result = ir_with(builder, IR_ADD, result, has(lowering, PTX_MOD_PO));
    result = ir_with(builder, IR_SHIFT_RIGHT_SIGNED, result, meaning_of(lowering, scales));
    set_result(lowering, has(lowering, PTX_MOD_SAT) ? clamp_to_width(builder, result, 32, is_signed) : result);
}

/* A selector numbers the elements of both sources, and lists the highest lane first. */
static ir_value read_lane(struct lowering *lowering, unsigned index, unsigned lane, unsigned count)
{
    const char *selector = operand_at(lowering, index)->selector;
    unsigned element = selector ? (unsigned)(selector[count - lane] - '0') : (index - 1) * count + lane;
    unsigned width = 32 / count;
    return field(lowering->builder, source(lowering, element < count ? 1 : 2), element % count * width, width,
                 is_signed_operand(lowering, index));
}

static void lower_video_lanes(struct lowering *lowering, unsigned count)
{
    const char *mask = operand_at(lowering, 0)->selector;
    unsigned width = 32 / count;
    ir_value result = source(lowering, 3);
    for (unsigned lane = 0; lane < count; lane++) {
        if (mask && !strchr(mask, '0' + (int)lane))
            continue;
        ir_value a = read_lane(lowering, 1, lane, count), b = read_lane(lowering, 2, lane, count);
        ir_value value = operate(lowering, a, b);
        if (has(lowering, PTX_MOD_SAT))
            value = clamp_to_width(lowering->builder, value, width, is_signed_operand(lowering, 0));
        result = has(lowering, PTX_MOD_ADD)
                     ? ir_binary(lowering->builder, IR_ADD, result, value)
                     : replace_part(lowering->builder, result, value, (struct part){lane * width, width});
    }
    set_result(lowering, result);
}

void lower_video_pair(struct lowering *lowering)
{
    lower_video_lanes(lowering, 2);
}

void lower_video_quad(struct lowering *lowering)
{
    lower_video_lanes(lowering, 4);
}
