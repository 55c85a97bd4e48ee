/* Comparison and selection. */
#include <math.h>

#include "ir/lower/formats.h"

/* A comparison is the set of the outcomes for which it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, ORDERED = 7, UNORDERED = 8 };

static const struct modifier_meaning comparisons[] = {
    {PTX_MOD_EQ, EQUAL},
    {PTX_MOD_NE, LESS | GREATER},
    {PTX_MOD_LT, LESS},
    {PTX_MOD_LO, LESS},
    {PTX_MOD_LE, LESS | EQUAL},
    {PTX_MOD_LS, LESS | EQUAL},
    {PTX_MOD_GT, GREATER},
    {PTX_MOD_HI, GREATER},
    {PTX_MOD_GE, GREATER | EQUAL},
    {PTX_MOD_HS, GREATER | EQUAL},
    {PTX_MOD_EQU, UNORDERED | EQUAL},
    {PTX_MOD_NEU, UNORDERED | LESS | GREATER},
    {PTX_MOD_LTU, UNORDERED | LESS},
    {PTX_MOD_LEU, UNORDERED | LESS | EQUAL},
    {PTX_MOD_GTU, UNORDERED | GREATER},
    {PTX_MOD_GEU, UNORDERED | GREATER | EQUAL},
    {PTX_MOD_NUM, ORDERED},
    {PTX_MOD_NONE, UNORDERED},
};

static ir_value compare_floats(struct ir_builder *builder, unsigned outcomes, ir_value a, ir_value b)
{
    switch (outcomes) {
    case EQUAL: return ir_binary(builder, IR_FLOAT_EQUAL, a, b);
    case LESS: return ir_binary(builder, IR_FLOAT_LESS, a, b);
    case GREATER: return ir_binary(builder, IR_FLOAT_LESS, b, a);
    case LESS | EQUAL: return ir_binary(builder, IR_FLOAT_LESS_EQUAL, a, b);
    case GREATER | EQUAL: return ir_binary(builder, IR_FLOAT_LESS_EQUAL, b, a);
    case UNORDERED: return ir_binary(builder, IR_FLOAT_UNORDERED, a, b);
    case LESS | GREATER: {
        ir_value less = compare_floats(builder, LESS, a, b);
        return ir_binary(builder, IR_OR, less, compare_floats(builder, GREATER, a, b));
    }
    default: return ir_not(builder, compare_floats(builder, outcomes ^ (ORDERED | UNORDERED), a, b));
    }
}

static ir_value compare_integers(struct ir_builder *builder, unsigned outcomes, enum ir_operation less, ir_value a,
                                 ir_value b)
{
    switch (outcomes) {
    case EQUAL: return ir_binary(builder, IR_EQUAL, a, b);
    case LESS: return ir_binary(builder, less, a, b);
    case GREATER: return ir_binary(builder, less, b, a);
    default: return ir_not(builder, compare_integers(builder, outcomes ^ ORDERED, less, a, b));
    }
}

ir_value compare(struct lowering *lowering, enum ptx_class class, ir_value a, ir_value b)
{
    unsigned outcomes = meaning_of(lowering, comparisons);
    if (class == PTX_CLASS_FLOAT)
        return compare_floats(lowering->builder, outcomes, a, b);
    if (outcomes >= ORDERED)
        unsupported(lowering);
    return compare_integers(lowering->builder, outcomes, class == PTX_CLASS_SIGNED ? IR_LESS_SIGNED : IR_LESS_UNSIGNED,
                            a, b);
}

ir_value combine_predicate(struct lowering *lowering, ir_value predicate)
{
    static const struct modifier_meaning operations[] = {
        {PTX_MOD_AND, IR_AND}, {PTX_MOD_OR, IR_OR}, {PTX_MOD_XOR, IR_XOR}, {PTX_MOD_NONE, IR_OPERATION_COUNT}};
    enum ir_operation operation = meaning_of(lowering, operations);
    if (operation == IR_OPERATION_COUNT)
        return predicate;
    return ir_binary(lowering->builder, operation, predicate,
                     source(lowering, lowering->instruction->operand_count - 1));
}

static const struct ptx_type_info *compared_type(const struct lowering *lowering)
{
    return type_at(lowering, lowering->instruction->type_count - 1);
}

static ir_value comparand(struct lowering *lowering, unsigned index, unsigned element)
{
    bool is_float = compared_type(lowering)->class == PTX_CLASS_FLOAT;
    return is_float ? float_source(lowering, index, element) : source(lowering, index);
}

static ir_value compare_element(struct lowering *lowering, unsigned element)
{
    ir_value a = comparand(lowering, 1, element), b = comparand(lowering, 2, element);
    return compare(lowering, compared_type(lowering)->class, a, b);
}

void lower_setp(struct lowering *lowering)
{
    ir_value first = compare_element(lowering, 0), second = NULL;
    if (operand_at(lowering, 0)->kind == PTX_OPERAND_PAIR) {
        second = compared_type(lowering)->count > 1 ? compare_element(lowering, 1) : ir_not(lowering->builder, first);
        second = combine_predicate(lowering, second);
    }
    set_result_pair(lowering, combine_predicate(lowering, first), second);
}

void lower_set(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    const struct ptx_type_info *type = type_at(lowering, 0);
    unsigned count = compared_type(lowering)->count, width = type->bits / count;
    ir_value zero = constant32(builder, 0), truth = constant32(builder, UINT32_MAX), packed = NULL;
    if (type->class == PTX_CLASS_FLOAT)
        truth = encode_float(builder, type->element, float_like(builder, zero, 1), (struct rounding){0});
    for (unsigned element = 0; element < count; element++) {
        ir_value holds = combine_predicate(lowering, compare_element(lowering, element));
        packed = deposit(builder, packed, choose(builder, holds, truth, zero), element * width, width);
    }
    set_result(lowering, packed);
}

static void select_source(struct lowering *lowering, ir_value predicate)
{
    ir_value a = read_operand(lowering, operand_at(lowering, 1)), b = read_operand(lowering, operand_at(lowering, 2));
    set_result(lowering, choose(lowering->builder, predicate, a, b));
}

void lower_selp(struct lowering *lowering)
{
    select_source(lowering, source(lowering, 3));
}

void lower_slct(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value value = comparand(lowering, 3, 0);
    select_source(lowering, compared_type(lowering)->class == PTX_CLASS_FLOAT
                                ? compare_floats(builder, GREATER | EQUAL, value, constant32(builder, 0))
                                : ir_not(builder, is_negative(builder, value)));
}

/* Each class is a comparison of the magnitude with infinity, once subnormals are set apart. Zero counts as normal. */
void lower_testp(struct lowering *lowering)
{
    static const struct modifier_meaning classes[] = {
        {PTX_MOD_INFINITE, EQUAL}, {PTX_MOD_NUMBER, ORDERED}, {PTX_MOD_NOTANUMBER, UNORDERED}, {PTX_MOD_NONE, LESS}};
    struct ir_builder *builder = lowering->builder;
    ir_value magnitude = ir_unary(builder, IR_FLOAT_ABSOLUTE, source(lowering, 1));
    ir_value result =
        compare_floats(builder, meaning_of(lowering, classes), magnitude, float_like(builder, magnitude, INFINITY));
    if (has(lowering, PTX_MOD_NORMAL) || has(lowering, PTX_MOD_SUBNORMAL)) {
        ir_value is_subnormal = compare_floats(builder, LESS, ir_unary(builder, IR_FLOAT_FLUSH, magnitude), magnitude);
        result = has(lowering, PTX_MOD_SUBNORMAL) ? is_subnormal : ir_binary(builder, IR_XOR, result, is_subnormal);
    }
    set_result(lowering, result);
}
