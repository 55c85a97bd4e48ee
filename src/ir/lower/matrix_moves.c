/* ldmatrix, stmatrix and movmatrix. Each lane names one row of 16 bytes, and others fetch that address from it. */
#include "ir/lower/matrix.h"

enum { ROW_SIZE = 16 };

/* In an 8 x 8 block of 16-bit elements. */
static ir_value transpose(struct lowering *lowering, ir_value word)
{
    struct ir_builder *builder = lowering->builder;
    ir_value line = lane_line(lowering), result = NULL;
    ir_value first = scaled_sum(lowering, lane_in_line(lowering), 2 * BLOCK_WORDS,
                                ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, line, 1));
    ir_value shift = ir_with(builder, IR_MULTIPLY, ir_with(builder, IR_AND, line, 1), 16);
    for (unsigned i = 0; i < 2; i++) {
        ir_value pair = from_lane(lowering, word, ir_with(builder, IR_ADD, first, i * BLOCK_WORDS));
        result = deposit(builder, result, ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, pair, shift), 16 * i, 16);
    }
    return result;
}

void lower_movmatrix(struct lowering *lowering)
{
    set_result(lowering, transpose(lowering, source(lowering, 1)));
}

/* The rows that the first lanes name, 8 for each register. */
static struct address read_rows(struct lowering *lowering, unsigned index, unsigned registers)
{
    struct ir_builder *builder = lowering->builder;
    struct address address = read_address(lowering, operand_at(lowering, index), instruction_space(lowering));
    ir_value row = address_value(lowering, address);
    ir_value is_used = ir_with(builder, IR_LESS_UNSIGNED, ir_special(builder, IR_LANE), registers * BLOCK_LINES);
    ir_value is_misaligned = is_nonzero(builder, ir_with(builder, IR_AND, row, ROW_SIZE - 1));
    ir_fault_if(builder, ir_binary(builder, IR_AND, is_used, is_misaligned), IR_FAULT_MISALIGNED_ADDRESS,
                resize(builder, row, IR_B64, false));
    return (struct address){address.space, row, 0};
}

static ir_value place_in_row(struct lowering *lowering, struct address rows, ir_value row, ir_value byte)
{
    ir_value start = from_lane(lowering, rows.base, row);
    return ir_binary(lowering->builder, IR_ADD, start, resize(lowering->builder, byte, start->type, false));
}

static ir_value place_of_word(struct lowering *lowering, struct address rows, unsigned block)
{
    return place_in_row(lowering, rows, ir_with(lowering->builder, IR_ADD, lane_line(lowering), block * BLOCK_LINES),
                        ir_with(lowering->builder, IR_MULTIPLY, lane_in_line(lowering), 4));
}

/* `width` bits at this bit of a row, and whatever follows them. They may straddle bytes unless they are one. */
static ir_value load_bits(struct lowering *lowering, struct address rows, ir_value row, ir_value bit, unsigned width)
{
    struct ir_builder *builder = lowering->builder;
    ir_value place = place_in_row(lowering, rows, row, ir_with(builder, IR_SHIFT_RIGHT_UNSIGNED, bit, 3)), bits = NULL;
    for (; rows.offset < (int32_t)divide_rounding_up(width, 8) + (width == 6); rows.offset++) {
        ir_value byte;
        ir_load(builder, access_at(lowering, rows, 1), place, &byte);
        bits = deposit(builder, bits, byte, 8 * rows.offset, 8);
    }
    return ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, bits, ir_with(builder, IR_AND, bit, 7));
}

/* Four elements of 8, 6 or 4 bits, each in the low bits of a byte. */
static ir_value load_narrow(struct lowering *lowering, struct address rows, unsigned index)
{
    struct ir_builder *builder = lowering->builder;
    enum ptx_type stored = lowering->instruction->types[lowering->instruction->type_count - 1];
    unsigned width = stored == PTX_TYPE_B6X16_P32 ? 6 : stored == PTX_TYPE_B4X16_P64 ? 4 : 8;
    ir_value word = NULL;
    for (unsigned i = 0; i < 4; i++) {
        ir_value along = scaled_sum(lowering, lane_in_line(lowering), 4, constant32(builder, i));
        ir_value row = ir_with(builder, IR_ADD, lane_line(lowering), index * BLOCK_LINES), element = along;
        if (has(lowering, PTX_MOD_TRANS)) { /* Of 16 x 16, in two registers. */
            element = ir_with(builder, IR_AND, row, 2 * BLOCK_LINES - 1);
            row = ir_with(builder, IR_ADD, along, index / 2 * 2 * BLOCK_LINES);
        }
        ir_value bits = load_bits(lowering, rows, row, ir_with(builder, IR_MULTIPLY, element, width), width);
        word = deposit(builder, word, bits, 8 * i, width);
    }
    return word;
}

void lower_ldmatrix(struct lowering *lowering)
{
    struct fragment fragment = {.count = element_count(operand_at(lowering, 0))};
    struct address rows = read_rows(lowering, 1, fragment.count);
    for (unsigned i = 0; i < fragment.count; i++) {
        if (!has(lowering, PTX_MOD_M8N8)) {
            fragment.values[i] = load_narrow(lowering, rows, i);
            continue;
        }
        ir_load(lowering->builder, access_at(lowering, rows, 4), place_of_word(lowering, rows, i), &fragment.values[i]);
        if (has(lowering, PTX_MOD_TRANS))
            fragment.values[i] = transpose(lowering, fragment.values[i]);
    }
    write_fragment(lowering, &fragment);
}

/* 16 x 8 bytes in the layout of an accumulator, whose columns become the rows. */
static void store_bytes(struct lowering *lowering, struct address rows, unsigned index, ir_value word)
{
    struct ir_builder *builder = lowering->builder;
    for (unsigned i = 0; i < 4; i++) {
        ir_value row =
            scaled_sum(lowering, lane_in_line(lowering), 2, constant32(builder, index * BLOCK_LINES + i % 2));
        ir_value place =
            place_in_row(lowering, rows, row, ir_with(builder, IR_ADD, lane_line(lowering), i / 2 * BLOCK_LINES));
        ir_store(builder, access_at(lowering, rows, 1), place, (ir_value[]){field(builder, word, 8 * i, 8, false)});
    }
}

void lower_stmatrix(struct lowering *lowering)
{
    struct fragment fragment = read_fragment(lowering, 1);
    struct address rows = read_rows(lowering, 0, fragment.count);
    for (unsigned i = 0; i < fragment.count; i++) {
        if (!has(lowering, PTX_MOD_M8N8)) {
            store_bytes(lowering, rows, i, fragment.values[i]);
            continue;
        }
        ir_value word = has(lowering, PTX_MOD_TRANS) ? transpose(lowering, fragment.values[i]) : fragment.values[i];
        ir_store(lowering->builder, access_at(lowering, rows, 4), place_of_word(lowering, rows, i), &word);
    }
}
