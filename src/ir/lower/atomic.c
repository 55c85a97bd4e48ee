/* atom and red. A vector is atomic only element by element. */
#include "ir/lower/asynchronous.h"
#include "ir/lower/formats.h"

static enum ir_atomic atomic_operation(const struct lowering *lowering)
{
    const struct ptx_type_info *type = type_at(lowering, 0);
    const struct modifier_meaning operations[] = {
        {PTX_MOD_AND, IR_ATOMIC_AND},
        {PTX_MOD_OR, IR_ATOMIC_OR},
        {PTX_MOD_XOR, IR_ATOMIC_XOR},
        {PTX_MOD_MIN, is_signed_type(type) ? IR_ATOMIC_MINIMUM_SIGNED : IR_ATOMIC_MINIMUM_UNSIGNED},
        {PTX_MOD_MAX, is_signed_type(type) ? IR_ATOMIC_MAXIMUM_SIGNED : IR_ATOMIC_MAXIMUM_UNSIGNED},
        {PTX_MOD_INC, IR_ATOMIC_INCREMENT},
        {PTX_MOD_DEC, IR_ATOMIC_DECREMENT},
        {PTX_MOD_EXCH, IR_ATOMIC_EXCHANGE},
        {PTX_MOD_CAS, IR_ATOMIC_COMPARE_EXCHANGE},
        {PTX_MOD_NONE, type->class == PTX_CLASS_FLOAT ? IR_ATOMIC_FLOAT_ADD : IR_ATOMIC_ADD},
    };
    return meaning_of(lowering, operations);
}

static ir_value combine_halves(struct lowering *lowering, ir_value old, ir_value operand)
{
    static const struct modifier_meaning operations[] = {
        {PTX_MOD_MIN, IR_FLOAT_MINIMUM}, {PTX_MOD_MAX, IR_FLOAT_MAXIMUM}, {PTX_MOD_NONE, IR_FLOAT_ADD}};
    struct ir_builder *builder = lowering->builder;
    const struct ptx_type_info *type = type_at(lowering, 0);
    ir_value packed = NULL;
    for (unsigned position = 0; position < type->bits; position += 16) {
        ir_value a = decode_float(builder, type->element, field(builder, old, position, 16, false));
        ir_value b = decode_float(builder, type->element, field(builder, operand, position, 16, false));
        ir_value result = ir_binary(builder, meaning_of(lowering, operations), a, b);
        packed =
            deposit(builder, packed, encode_float(builder, type->element, result, (struct rounding){0}), position, 16);
    }
    return packed;
}

/* The IR has no atomics of 16-bit floats, so this tries compare and exchange until it holds. */
static ir_value update_halves(struct lowering *lowering, struct ir_access access, ir_value address, ir_value operand)
{
    struct ir_builder *builder = lowering->builder;
    struct ir_variable *seen = ir_new_variable(builder->program, IR_B32);
    struct ir_block *attempt = ir_new_block(builder->program), *done = ir_new_block(builder->program);
    ir_set(builder, seen, constant32(builder, 0));
    ir_jump(builder, attempt);

    builder->block = attempt;
    access.atomic = IR_ATOMIC_COMPARE_EXCHANGE;
    ir_value expected = ir_get(builder, seen);
    ir_value old = ir_atomic(builder, access, address, expected, combine_halves(lowering, expected, operand));
    ir_set(builder, seen, old);
    ir_branch(builder, ir_binary(builder, IR_EQUAL, old, expected), done, attempt);
    builder->block = done;
    return old;
}

static void exchange_wide(struct lowering *lowering, struct address address)
{
    bool compares = has(lowering, PTX_MOD_CAS);
    ir_value operands[5] = {to_generic(lowering, address.space, address_value(lowering, address))}, old[2];
    read_halves(lowering, operand_at(lowering, compares ? 3 : 2), &operands[1]);
    if (compares)
        read_halves(lowering, operand_at(lowering, 2), &operands[3]);
    struct ir_routine routine = {.builtin = IR_BUILTIN_EXCHANGE_WIDE, .result_count = 2};
    ir_routine(lowering->builder, routine, compares ? 5 : 3, operands, (enum ir_type[]){IR_B64, IR_B64}, old);
    write_halves(lowering, operand_at(lowering, 0), old);
}

/* The address of a vector's first element, which must be aligned for the whole. */
static ir_value vector_start(struct lowering *lowering, struct address address, unsigned size)
{
    struct ir_builder *builder = lowering->builder;
    ir_value start = address_value(lowering, address);
    ir_fault_if(builder, is_nonzero(builder, ir_with(builder, IR_AND, start, size - 1)), IR_FAULT_MISALIGNED_ADDRESS,
                resize(builder, start, IR_B64, false));
    return start;
}

void lower_atomic(struct lowering *lowering)
{
    const struct ptx_type_info *type = type_at(lowering, 0);
    bool has_result = is(lowering, PTX_OP_ATOM);
    struct address address = read_address(lowering, operand_at(lowering, has_result), instruction_space(lowering));
    if (type->bits == 128) {
        exchange_wide(lowering, address);
        return;
    }
    const struct ptx_operand *data = operand_at(lowering, has_result + 1);
    unsigned count = element_count(data), size = type->bits / 8;
    if (count > 1)
        address = (struct address){address.space, vector_start(lowering, address, count * size), 0};
    struct ir_access access = access_at(lowering, address, size);
    access.atomic = atomic_operation(lowering);
    if (access.order == IR_WEAK)
        access.order = IR_RELAXED;

    ir_value *old = NEW_ARRAY(lowering->arena, ir_value, count);
    for (unsigned index = 0; index < count; index++) {
        ir_value operand = read_operand(lowering, element_at(data, index));
        ir_value replacement = has(lowering, PTX_MOD_CAS) ? source(lowering, 3) : NULL;
        access.offset = address.offset + (int32_t)(index * size);
        old[index] = type->element == PTX_TYPE_F16 || type->element == PTX_TYPE_BF16
                         ? update_halves(lowering, access, address.base, operand)
                         : ir_atomic(lowering->builder, access, address.base, operand, replacement);
    }
    signal_stored_bytes(lowering, address, size);
    for (unsigned index = 0; has_result && index < element_count(operand_at(lowering, 0)); index++)
        write_operand(lowering, element_at(operand_at(lowering, 0), index), old[index]);
}
