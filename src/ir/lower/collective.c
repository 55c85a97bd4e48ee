/* Barriers, and what the lanes of a warp do together. */
#include "ir/lower/lowering.h"

enum { BARRIER_COUNT = 16, LANE_BITS = 5, SEGMENT_MASK_POSITION = 8 };

/* The last operand; or, in the forms without .sync of old targets, the lanes that are here. */
static ir_value members(struct lowering *lowering)
{
    if (has(lowering, PTX_MOD_SYNC))
        return source(lowering, lowering->instruction->operand_count - 1);
    return ir_append(lowering->builder, IR_ACTIVE_LANES, IR_B32, 0, NULL);
}

static ir_value ballot(struct lowering *lowering, ir_value predicate)
{
    return ir_append(lowering->builder, IR_BALLOT, IR_B32, 2, (ir_value[]){members(lowering), predicate});
}

/* Waits for the members, and gives those that have not exited. */
static ir_value gather(struct lowering *lowering)
{
    return ballot(lowering, ir_constant(lowering->builder, IR_PREDICATE, 1));
}

static ir_value holds_for_none(struct lowering *lowering, ir_value predicate)
{
    return ir_with(lowering->builder, IR_EQUAL, ballot(lowering, predicate), 0);
}

static void lower_block_barrier(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    bool reduces = has(lowering, PTX_MOD_RED), all = has(lowering, PTX_MOD_AND);
    unsigned count = lowering->instruction->operand_count;
    bool has_threads = count == (reduces ? 4 : 2);
    ir_value operands[] = {
        ir_with(builder, IR_AND, source(lowering, reduces), BARRIER_COUNT - 1),
        has_threads ? source(lowering, reduces + 1) : constant32(builder, 0),
        reduces ? source(lowering, count - 1) : ir_constant(builder, IR_PREDICATE, 0),
    };
    if (has(lowering, PTX_MOD_ARRIVE)) {
        ir_append(builder, IR_BARRIER_ARRIVE, IR_VOID, 2, operands);
        return;
    }
    if (all)
        operands[2] = ir_not(builder, operands[2]);
    ir_value tally = ir_append(builder, IR_BARRIER, IR_B32, 3, operands);
    if (has(lowering, PTX_MOD_POPC))
        set_result(lowering, tally);
    else if (reduces)
        set_result(lowering, all ? ir_with(builder, IR_EQUAL, tally, 0) : is_nonzero(builder, tally));
}

void lower_barrier(struct lowering *lowering)
{
    if (has(lowering, PTX_MOD_WARP))
        gather(lowering);
    else if (has(lowering, PTX_MOD_CLUSTER))
        ir_append(lowering->builder, has(lowering, PTX_MOD_WAIT) ? IR_CLUSTER_WAIT : IR_CLUSTER_ARRIVE, IR_VOID, 0,
                  NULL);
    else
        lower_block_barrier(lowering);
}

void lower_shfl(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value lane = ir_special(builder, IR_LANE), control = source(lowering, 3);
    ir_value distance = field(builder, source(lowering, 2), 0, LANE_BITS, false);
    ir_value segment = field(builder, control, SEGMENT_MASK_POSITION, LANE_BITS, false);
    ir_value bound = merge_bits(builder, segment, lane, field(builder, control, 0, LANE_BITS, false));
    bool up = has(lowering, PTX_MOD_UP);
    ir_value from;
    if (has(lowering, PTX_MOD_IDX))
        from = merge_bits(builder, segment, lane, distance);
    else
        from = ir_binary(builder, up ? IR_SUBTRACT : has(lowering, PTX_MOD_DOWN) ? IR_ADD : IR_XOR, lane, distance);
    ir_value outside = ir_binary(builder, IR_LESS_SIGNED, up ? from : bound, up ? bound : from);
    ir_value operands[] = {members(lowering), source(lowering, 1), choose(builder, outside, lane, from)};
    ir_value value = ir_append(builder, IR_SHUFFLE, IR_B32, 3, operands);
    set_result_pair(lowering, value, ir_not(builder, outside));
}

void lower_vote(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value predicate = source(lowering, 1);
    if (has(lowering, PTX_MOD_BALLOT)) {
        set_result(lowering, ballot(lowering, predicate));
    } else if (has(lowering, PTX_MOD_ANY)) {
        set_result(lowering, is_nonzero(builder, ballot(lowering, predicate)));
    } else {
        ir_value all = holds_for_none(lowering, ir_not(builder, predicate));
        if (has(lowering, PTX_MOD_UNI))
            all = ir_binary(builder, IR_OR, all, holds_for_none(lowering, predicate));
        set_result(lowering, all);
    }
}

void lower_match(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value peers = ir_append(builder, IR_MATCH, IR_B32, 2, (ir_value[]){members(lowering), source(lowering, 1)});
    if (has(lowering, PTX_MOD_ANY)) {
        set_result(lowering, peers);
        return;
    }
    ir_value all = ir_binary(builder, IR_EQUAL, peers, gather(lowering));
    set_result_pair(lowering, choose(builder, all, peers, constant32(builder, 0)), all);
}

static ir_value reduce(struct lowering *lowering, enum ir_operation operation, ir_value value)
{
    ir_value result = ir_append(lowering->builder, IR_REDUCE, IR_B32, 2, (ir_value[]){members(lowering), value});
    result->combine = operation;
    return result;
}

/* Turns floats into signed integers of the same order, and back. */
static ir_value flip_negative(struct ir_builder *builder, ir_value value)
{
    return ir_binary(builder, IR_XOR, value, bits_if(builder, is_negative(builder, value), INT32_MAX));
}

/* A NaN becomes the integer that always wins, or always loses. Both of those turn back into NaNs. */
static ir_value reduce_floats(struct lowering *lowering, ir_value value)
{
    struct ir_builder *builder = lowering->builder;
    bool largest = has(lowering, PTX_MOD_MAX);
    if (has(lowering, PTX_MOD_ABS))
        value = magnitude_of(builder, value);
    uint32_t for_nan = largest == has(lowering, PTX_MOD_PROPAGATE_NAN) ? INT32_MAX : (uint32_t)INT32_MIN;
    value = choose(builder, is_nan(builder, value), constant32(builder, for_nan), flip_negative(builder, value));
    value = flip_negative(builder, reduce(lowering, extreme_operation(largest, true), value));
    return choose(builder, is_nan(builder, value), constant32(builder, IR_SINGLE_NAN), value);
}

void lower_redux(struct lowering *lowering)
{
    bool is_signed = is_signed_type(type_at(lowering, 0));
    const struct modifier_meaning operations[] = {
        {PTX_MOD_MIN, extreme_operation(false, is_signed)},
        {PTX_MOD_MAX, extreme_operation(true, is_signed)},
        {PTX_MOD_AND, IR_AND},
        {PTX_MOD_OR, IR_OR},
        {PTX_MOD_XOR, IR_XOR},
        {PTX_MOD_NONE, IR_ADD},
    };
    ir_value value = source(lowering, 1);
    set_result(lowering, type_at(lowering, 0)->class == PTX_CLASS_FLOAT
                             ? reduce_floats(lowering, value)
                             : reduce(lowering, meaning_of(lowering, operations), value));
}

/* The lowest lane wins. */
void lower_elect(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value leader = ir_unary(builder, IR_COUNT_LEADING_ZEROS, ir_unary(builder, IR_REVERSE_BITS, gather(lowering)));
    set_result_pair(lowering, leader, ir_binary(builder, IR_EQUAL, leader, ir_special(builder, IR_LANE)));
}

void lower_activemask(struct lowering *lowering)
{
    set_result(lowering, members(lowering));
}
