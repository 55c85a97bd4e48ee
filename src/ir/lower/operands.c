/* Reads and writes operands. */
#include "ir/lower/functions.h"

static struct ir_variable *variable_of(struct lowering *lowering, const struct ptx_operand *operand, unsigned half)
{
    return register_variable(lowering, lowering->frame, operand->index, half);
}

static unsigned declared_bits(const struct lowering *lowering, const struct ptx_operand *operand)
{
    return ptx_types[lowering->frame->procedure->body->registers.items[operand->index]].bits;
}

ir_value read_whole(struct lowering *lowering, const struct ptx_operand *operand)
{
    struct ir_builder *builder = lowering->builder;
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER: return ir_get(builder, variable_of(lowering, operand, 0));
    case PTX_OPERAND_IMMEDIATE: return ir_constant(builder, IR_B64, (uint64_t)operand->value);
    case PTX_OPERAND_SPECIAL: return read_special_register(lowering, operand);
    case PTX_OPERAND_SINK: return ir_constant(builder, IR_B64, 0);
    case PTX_OPERAND_SYMBOL: {
        ir_value address = symbol_address(lowering, operand->symbol);
        return ir_binary(builder, IR_ADD, address, constant_like(builder, address, (uint64_t)operand->value));
    }
    default: refuse(lowering, "has an operand of a kind that is not supported there");
    }
}

ir_value read_operand(struct lowering *lowering, const struct ptx_operand *operand)
{
    struct ir_builder *builder = lowering->builder;
    unsigned bits = ptx_types[operand->type].bits;
    ir_value value = read_whole(lowering, operand);
    if (bits == 1) {
        if (value->type != IR_PREDICATE)
            value = is_nonzero(builder, value);
        return operand->negated ? ir_not(builder, value) : value;
    }
    value = resize(builder, value, container_of_bits(bits), false);
    bool is_exact = operand->kind == PTX_OPERAND_REGISTER && declared_bits(lowering, operand) == bits;
    return bits < 32 && !is_exact ? field(builder, value, 0, bits, false) : value;
}

void write_variable(struct lowering *lowering, struct ir_variable *variable, ir_value value)
{
    struct ir_builder *builder = lowering->builder;
    if (lowering->guard)
        value = choose(builder, lowering->guard, value, ir_get(builder, variable));
    ir_set(builder, variable, value);
}

void write_operand(struct lowering *lowering, const struct ptx_operand *operand, ir_value value)
{
    struct ir_builder *builder = lowering->builder;
    if (operand->kind == PTX_OPERAND_SINK)
        return;
    struct ir_variable *variable = variable_of(lowering, operand, 0);
    if (variable->type != IR_PREDICATE) {
        const struct ptx_type_info *type = &ptx_types[operand->type];
        unsigned declared = declared_bits(lowering, operand);
        bool extends_sign = is_signed_type(type) && declared > type->bits;
        value = resize(builder, value, container_of_bits(type->bits), false);
        if (type->bits < 32)
            value = field(builder, value, 0, type->bits, extends_sign);
        if (extends_sign && declared < 32)
            value = field(builder, value, 0, declared, false);
        value = resize(builder, value, variable->type, extends_sign);
        if (declared == 128)
            write_variable(lowering, variable_of(lowering, operand, 1),
                           ir_with(builder, extends_sign ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT_UNSIGNED, value, 64));
    }
    write_variable(lowering, variable, value);
}

void read_halves(struct lowering *lowering, const struct ptx_operand *operand, ir_value halves[2])
{
    halves[0] = resize(lowering->builder, read_whole(lowering, operand), IR_B64, false);
    halves[1] = operand->kind == PTX_OPERAND_REGISTER ? ir_get(lowering->builder, variable_of(lowering, operand, 1))
                                                      : ir_constant(lowering->builder, IR_B64, 0);
}

void write_halves(struct lowering *lowering, const struct ptx_operand *operand, const ir_value halves[2])
{
    for (unsigned half = 0; half < 2 && operand->kind != PTX_OPERAND_SINK; half++)
        write_variable(lowering, variable_of(lowering, operand, half), halves[half]);
}

ir_value source(struct lowering *lowering, unsigned index)
{
    const struct ptx_operand *operand = operand_at(lowering, index);
    const struct ptx_type_info *type = &ptx_types[operand->type];
    ir_value value = read_operand(lowering, operand);
    return is_signed_type(type) && type->bits < 32 ? field(lowering->builder, value, 0, type->bits, true) : value;
}

void set_result(struct lowering *lowering, ir_value value)
{
    write_operand(lowering, operand_at(lowering, 0), value);
}

void set_result_pair(struct lowering *lowering, ir_value first, ir_value second)
{
    const struct ptx_operand *results = operand_at(lowering, 0);
    write_operand(lowering, element_at(results, 0), first);
    if (results->kind == PTX_OPERAND_PAIR)
        write_operand(lowering, element_at(results, 1), second);
}
