/* Logic, shifts, and fields of bits. Much here leans on the IR's clamping of shift counts. */
#include "ir/lower/lowering.h"

void lower_logic(struct lowering *lowering)
{
    enum ptx_opcode opcode = lowering->instruction->opcode;
    enum ir_operation operation = opcode == PTX_OP_AND ? IR_AND : opcode == PTX_OP_OR ? IR_OR : IR_XOR;
    ir_value a = source(lowering, 1), b = source(lowering, 2);
    set_result(lowering, ir_binary(lowering->builder, operation, a, b));
}

void lower_not(struct lowering *lowering)
{
    set_result(lowering, ir_not(lowering->builder, source(lowering, 1)));
}

void lower_cnot(struct lowering *lowering)
{
    set_result(lowering, bits_if(lowering->builder, ir_with(lowering->builder, IR_EQUAL, source(lowering, 1), 0), 1));
}

/* The function of `count` inputs that has this truth table, whose upper half is where the first input is set. */
static ir_value apply_table(struct ir_builder *builder, unsigned table, const ir_value *inputs, unsigned count)
{
    if (!count)
        return constant32(builder, table ? UINT32_MAX : 0);
    unsigned rows = 1U << (count - 1), when_set = table >> rows, when_clear = table & low_bits(rows);
    ir_value clear = apply_table(builder, when_clear, inputs + 1, count - 1);
    ir_value change = apply_table(builder, when_set ^ when_clear, inputs + 1, count - 1);
    return ir_binary(builder, IR_XOR, clear, ir_binary(builder, IR_AND, inputs[0], change));
}

void lower_lop3(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value inputs[] = {source(lowering, 1), source(lowering, 2), source(lowering, 3)};
    ir_value result = apply_table(builder, operand_at(lowering, 4)->value & 0xff, inputs, 3);
    set_result_pair(lowering, result, combine_predicate(lowering, is_nonzero(builder, result)));
}

static enum ir_operation right_shift(const struct lowering *lowering)
{
    return is_signed_type(type_at(lowering, 0)) ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT_UNSIGNED;
}

void lower_shift(struct lowering *lowering)
{
    enum ir_operation operation = is(lowering, PTX_OP_SHL) ? IR_SHIFT_LEFT : right_shift(lowering);
    ir_value value = source(lowering, 1), count = source(lowering, 2);
    set_result(lowering, ir_binary(lowering->builder, operation, value, count));
}

/* A count of bits under .wrap or .clamp. */
static ir_value limited_count(struct lowering *lowering, unsigned index)
{
    ir_value count = source(lowering, index);
    return has(lowering, PTX_MOD_WRAP) ? ir_with(lowering->builder, IR_AND, count, 31)
                                       : ir_with(lowering->builder, IR_MINIMUM_UNSIGNED, count, 32);
}

static ir_value subtract_from(struct ir_builder *builder, uint32_t minuend, ir_value value)
{
    return ir_binary(builder, IR_SUBTRACT, constant32(builder, minuend), value);
}

/* A `type` with its lowest `count` bits set. */
static ir_value ones(struct ir_builder *builder, enum ir_type type, ir_value count)
{
    return ir_not(builder, ir_binary(builder, IR_SHIFT_LEFT, ir_constant(builder, type, ir_all_ones(type)), count));
}

void lower_funnel_shift(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value count = limited_count(lowering, 3), rest = subtract_from(builder, 32, count);
    bool left = has(lowering, PTX_MOD_L);
    ir_value low = ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, source(lowering, 1), left ? rest : count);
    ir_value high = ir_binary(builder, IR_SHIFT_LEFT, source(lowering, 2), left ? count : rest);
    set_result(lowering, ir_binary(builder, IR_OR, high, low));
}

void lower_popc(struct lowering *lowering)
{
    set_result(lowering, ir_unary(lowering->builder, IR_COUNT_ONES, source(lowering, 1)));
}

void lower_clz(struct lowering *lowering)
{
    set_result(lowering, ir_unary(lowering->builder, IR_COUNT_LEADING_ZEROS, source(lowering, 1)));
}

void lower_brev(struct lowering *lowering)
{
    set_result(lowering, ir_unary(lowering->builder, IR_REVERSE_BITS, source(lowering, 1)));
}

void lower_bfind(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value value = source(lowering, 1);
    unsigned top = ir_bits(value->type) - 1;
    if (is_signed_type(type_at(lowering, 0)))
        value = ir_binary(builder, IR_XOR, value, ir_with(builder, IR_SHIFT_RIGHT_SIGNED, value, top));
    ir_value zeros = resize(builder, ir_unary(builder, IR_COUNT_LEADING_ZEROS, value), IR_B32, false);
    set_result(lowering, has(lowering, PTX_MOD_SHIFTAMT)
                             ? choose(builder, is_nonzero(builder, value), zeros, constant32(builder, UINT32_MAX))
                             : subtract_from(builder, top, zeros));
}

static ir_value ones_below(struct ir_builder *builder, ir_value mask, ir_value position)
{
    return ir_unary(builder, IR_COUNT_ONES, ir_binary(builder, IR_AND, mask, ones(builder, IR_B32, position)));
}

/* Works out how many set bits lie below the one that is wanted, and finds that place by halving. */
void lower_fns(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value mask = source(lowering, 1), base = source(lowering, 2), offset = source(lowering, 3);
    ir_value before = ones_below(builder, mask, base);
    ir_value through = ones_below(builder, mask, ir_with(builder, IR_ADD, base, 1));
    ir_value start = choose(builder, is_negative(builder, offset), through, ir_with(builder, IR_SUBTRACT, before, 1));
    ir_value rank = ir_binary(builder, IR_ADD, start, offset), position = constant32(builder, 0);
    for (unsigned step = 16; step; step /= 2) {
        ir_value further = ir_with(builder, IR_OR, position, step);
        ir_value too_far = ir_binary(builder, IR_LESS_UNSIGNED, rank, ones_below(builder, mask, further));
        position = choose(builder, too_far, position, further);
    }
    ir_value stays = ir_with(builder, IR_EQUAL, offset, 0);
    ir_value found = choose(builder, stays, ir_binary(builder, IR_LESS_UNSIGNED, before, through),
                            ir_binary(builder, IR_LESS_UNSIGNED, rank, ir_unary(builder, IR_COUNT_ONES, mask)));
    set_result(lowering, choose(builder, found, choose(builder, stays, base, position), constant32(builder, ~0U)));
}

/* The lowest `length` bits, extended as the instruction's type says. */
static ir_value extend_low_bits(struct lowering *lowering, ir_value value, ir_value length)
{
    struct ir_builder *builder = lowering->builder;
    if (!is_signed_type(type_at(lowering, 0)))
        return ir_binary(builder, IR_AND, value, ones(builder, value->type, length));
    unsigned width = ir_bits(value->type);
    ir_value above = subtract_from(builder, width, ir_with(builder, IR_MINIMUM_UNSIGNED, length, width));
    return ir_binary(builder, IR_SHIFT_RIGHT_SIGNED, ir_binary(builder, IR_SHIFT_LEFT, value, above), above);
}

/* A position or a length. Only the 32-bit forms cut it to a byte. */
static ir_value field_count(struct lowering *lowering, unsigned index)
{
    return ir_with(lowering->builder, IR_AND, source(lowering, index),
                   type_at(lowering, 0)->bits == 32 ? UINT8_MAX : UINT32_MAX);
}

void lower_bfe(struct lowering *lowering)
{
    ir_value value = source(lowering, 1);
    value = ir_binary(lowering->builder, right_shift(lowering), value, field_count(lowering, 2));
    set_result(lowering, extend_low_bits(lowering, value, field_count(lowering, 3)));
}

void lower_szext(struct lowering *lowering)
{
    ir_value value = source(lowering, 1);
    set_result(lowering, extend_low_bits(lowering, value, limited_count(lowering, 2)));
}

void lower_bfi(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value position = field_count(lowering, 3);
    ir_value part = ir_binary(builder, IR_SHIFT_LEFT, source(lowering, 1), position);
    ir_value mask = ir_binary(builder, IR_SHIFT_LEFT, ones(builder, part->type, field_count(lowering, 4)), position);
    set_result(lowering, merge_bits(builder, mask, part, source(lowering, 2)));
}

void lower_bmsk(struct lowering *lowering)
{
    ir_value mask = ones(lowering->builder, IR_B32, limited_count(lowering, 2));
    set_result(lowering, ir_binary(lowering->builder, IR_SHIFT_LEFT, mask, limited_count(lowering, 1)));
}

/* Each mode of prmt is four selectors of the general form, of which the control's two lowest bits pick one. */
static ir_value permute_selectors(struct lowering *lowering, ir_value control)
{
    static const struct {
        enum ptx_modifier mode;
        uint64_t selectors;
    } modes[] = {
        {PTX_MOD_F4E, 0x6543543243213210}, {PTX_MOD_B4E, 0x0123701267015670}, {PTX_MOD_RC8, 0x3333222211110000},
        {PTX_MOD_ECL, 0x3333322232113210}, {PTX_MOD_ECR, 0x3210221011100000}, {PTX_MOD_RC16, 0x3232101032321010},
    };
    struct ir_builder *builder = lowering->builder;
    for (size_t index = 0; index < COUNT_OF(modes); index++) {
        if (has(lowering, modes[index].mode)) {
            ir_value position = deposit(builder, NULL, control, 4, 2);
            ir_value all = ir_constant(builder, IR_B64, modes[index].selectors);
            return resize(builder, ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, all, position), IR_B32, false);
        }
    }
    return control;
}

void lower_prmt(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value a = source(lowering, 1), b = source(lowering, 2), result = NULL;
    ir_value selectors = permute_selectors(lowering, source(lowering, 3));
    for (unsigned index = 0; index < 4; index++) {
        ir_value selector = field(builder, selectors, 4 * index, 4, false);
        ir_value word = choose(builder, is_nonzero(builder, ir_with(builder, IR_AND, selector, 4)), b, a);
        ir_value byte = ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, word, deposit(builder, NULL, selector, 3, 2));
        ir_value copies_sign = is_nonzero(builder, ir_with(builder, IR_AND, selector, 8));
        byte = choose(builder, copies_sign, field(builder, byte, 7, 1, true), byte);
        result = deposit(builder, result, byte, 8 * index, 8);
    }
    set_result(lowering, result);
}
