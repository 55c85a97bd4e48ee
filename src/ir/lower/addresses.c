/* Addresses, and their conversion between state spaces. */
#include "ir/lower/functions.h"

/* Global and constant addresses are generic as they are. */
static const uint64_t windows[IR_SPACE_COUNT] = {
    [IR_SHARED] = IR_SHARED_WINDOW,
    [IR_CLUSTER_SHARED] = IR_SHARED_WINDOW,
    [IR_LOCAL] = IR_LOCAL_WINDOW,
    [IR_PARAMETERS] = IR_PARAMETER_WINDOW,
};

enum ir_space space_named(const struct lowering *lowering, enum ptx_modifier modifier)
{
    switch (modifier) {
    case PTX_MOD_GLOBAL: return IR_GLOBAL;
    case PTX_MOD_CONST: return IR_CONSTANT_SPACE;
    case PTX_MOD_SHARED:
    case PTX_MOD_SHARED_CTA: return IR_SHARED;
    case PTX_MOD_SHARED_CLUSTER: return IR_CLUSTER_SHARED;
    case PTX_MOD_LOCAL:
    case PTX_MOD_PARAM_FUNC: return IR_LOCAL;
    case PTX_MOD_PARAM_ENTRY: return IR_PARAMETERS;
    case PTX_MOD_PARAM: {
        enum ptx_opcode opcode = lowering->instruction->opcode;
        bool is_access = opcode == PTX_OP_LD || opcode == PTX_OP_ST;
        bool in_kernel = lowering->frame->procedure->function->is_kernel;
        return is_access && (!in_kernel || opcode == PTX_OP_ST) ? IR_LOCAL : IR_PARAMETERS;
    }
    default: return IR_GENERIC;
    }
}

enum ir_space instruction_space(const struct lowering *lowering)
{
    enum ir_space space = IR_GENERIC;
    for (unsigned index = 0; index < lowering->instruction->modifier_count && space == IR_GENERIC; index++)
        space = space_named(lowering, lowering->instruction->modifiers[index]);
    return space;
}

static enum ir_space symbol_space(const struct lowering *lowering, const struct ptx_symbol *symbol)
{
    switch (symbol->space) {
    case PTX_SPACE_CONSTANT: return IR_CONSTANT_SPACE;
    case PTX_SPACE_SHARED: return IR_SHARED;
    case PTX_SPACE_LOCAL: return IR_LOCAL;
    case PTX_SPACE_PARAMETER:
        return is_kernel_parameter(lowering->frame->procedure->function, symbol) ? IR_PARAMETERS : IR_LOCAL;
    default: return IR_GLOBAL;
    }
}

ir_value symbol_address(struct lowering *lowering, const struct ptx_symbol *symbol)
{
    struct ir_builder *builder = lowering->builder;
    switch (symbol_space(lowering, symbol)) {
    case IR_PARAMETERS: return constant32(builder, symbol->offset);
    case IR_LOCAL: return storage_address(lowering, &lowering->frame->variables[symbol->index]);
    case IR_SHARED:
        return ir_with(builder, IR_ADD, ir_special(builder, IR_SHARED_ORIGIN),
                       lowering->options.shared_start + lowering->usage.shared_offsets[symbol->index]);
    default: return ir_leaf(builder, IR_SYMBOL, IR_B64, symbol->index);
    }
}

/* The constant's address of which these are the low 32 bits. */
static ir_value widen_constant_address(struct ir_builder *builder, ir_value address)
{
    ir_value bank = ir_special(builder, IR_CONSTANT_BANK);
    ir_value offset =
        ir_binary(builder, IR_SUBTRACT, resize(builder, address, IR_B32, false), resize(builder, bank, IR_B32, false));
    return ir_binary(builder, IR_ADD, bank, resize(builder, offset, IR_B64, true));
}

struct address read_address(struct lowering *lowering, const struct ptx_operand *operand, enum ir_space space)
{
    struct ir_builder *builder = lowering->builder;
    const struct ptx_operand *named = &operand->elements[0];
    ir_value base = read_whole(lowering, named);
    if (named->kind == PTX_OPERAND_SYMBOL)
        space = symbol_space(lowering, named->symbol);
    else if (space == IR_CONSTANT_SPACE && named->kind == PTX_OPERAND_IMMEDIATE)
        base = ir_binary(builder, IR_ADD, ir_special(builder, IR_CONSTANT_BANK), base);
    else if (space == IR_CONSTANT_SPACE && base->type == IR_B32)
        base = widen_constant_address(builder, base);
    base = resize(builder, base, ir_address_type(space), false);
    if (operand->value == (int32_t)operand->value)
        return (struct address){space, base, (int32_t)operand->value};
    ir_value offset = constant_like(builder, base, (uint64_t)operand->value);
    return (struct address){space, ir_binary(builder, IR_ADD, base, offset), 0};
}

ir_value address_value(struct lowering *lowering, struct address address)
{
    ir_value offset = constant_like(lowering->builder, address.base, (uint64_t)address.offset);
    return ir_binary(lowering->builder, IR_ADD, address.base, offset);
}

struct ir_access access_at(const struct lowering *lowering, struct address address, unsigned size)
{
    static const struct modifier_meaning orders[] = {
        {PTX_MOD_ACQUIRE, IR_ACQUIRE}, {PTX_MOD_RELEASE, IR_RELEASE},  {PTX_MOD_ACQ_REL, IR_ACQUIRE_RELEASE},
        {PTX_MOD_RELAXED, IR_RELAXED}, {PTX_MOD_VOLATILE, IR_RELAXED}, {PTX_MOD_CV, IR_RELAXED},
        {PTX_MOD_CG, IR_RELAXED},      {PTX_MOD_NONE, IR_WEAK},
    };
    static const struct modifier_meaning scopes[] = {
        {PTX_MOD_CTA, IR_SCOPE_BLOCK},       {PTX_MOD_CLUSTER, IR_SCOPE_CLUSTER}, {PTX_MOD_SYS, IR_SCOPE_SYSTEM},
        {PTX_MOD_VOLATILE, IR_SCOPE_SYSTEM}, {PTX_MOD_CV, IR_SCOPE_SYSTEM},       {PTX_MOD_NONE, IR_SCOPE_DEVICE},
    };
    return (struct ir_access){
        .space = address.space,
        .size = (uint8_t)size,
        .count = 1,
        .offset = address.offset,
        .order = meaning_of(lowering, orders),
        .scope = meaning_of(lowering, scopes),
    };
}

ir_value to_generic(struct lowering *lowering, enum ir_space space, ir_value address)
{
    return ir_with(lowering->builder, IR_ADD, resize(lowering->builder, address, IR_B64, false), windows[space]);
}

void lower_cvta(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    enum ir_space space = instruction_space(lowering);
    ir_value address = source(lowering, 1);
    if (has(lowering, PTX_MOD_TO))
        address = ir_binary(builder, IR_SUBTRACT, address, constant_like(builder, address, windows[space]));
    else if (space == IR_CONSTANT_SPACE && operand_at(lowering, 1)->kind == PTX_OPERAND_REGISTER)
        address = widen_constant_address(builder, address); /* It may have passed through a 32-bit register. */
    else
        address = to_generic(lowering, space, address);
    set_result(lowering, address);
}

static ir_value is_within(struct ir_builder *builder, ir_value address, ir_value start, uint64_t size)
{
    return ir_with(builder, IR_LESS_UNSIGNED, ir_binary(builder, IR_SUBTRACT, address, start), size);
}

static ir_value is_in_space(struct lowering *lowering, enum ir_space space, ir_value address)
{
    struct ir_builder *builder = lowering->builder;
    switch (space) {
    case IR_CONSTANT_SPACE:
        return is_within(builder, address, ir_special(builder, IR_CONSTANT_BANK), lowering->module->constant_size);
    case IR_SHARED:
        return is_within(builder, address, to_generic(lowering, space, ir_special(builder, IR_SHARED_ORIGIN)),
                         1 << IR_SHARED_RANK_SHIFT);
    case IR_GLOBAL: {
        /* The window of the kernel's parameters counts as part of the global one. */
        ir_value other = is_in_space(lowering, IR_CONSTANT_SPACE, address);
        other = ir_binary(builder, IR_OR, other, is_in_space(lowering, IR_CLUSTER_SHARED, address));
        return ir_not(builder, ir_binary(builder, IR_OR, other, is_in_space(lowering, IR_LOCAL, address)));
    }
    default: return is_within(builder, address, ir_constant(builder, IR_B64, windows[space]), UINT64_C(1) << 32);
    }
}

void lower_isspacep(struct lowering *lowering)
{
    ir_value address = resize(lowering->builder, read_whole(lowering, operand_at(lowering, 1)), IR_B64, false);
    set_result(lowering, is_in_space(lowering, instruction_space(lowering), address));
}

/* A generic address of shared memory has the shared address as its low word, so these two serve both. */
void lower_mapa(struct lowering *lowering)
{
    struct ir_builder *builder = lowering->builder;
    ir_value address = source(lowering, 1);
    ir_value origin = ir_with(builder, IR_SHIFT_LEFT, source(lowering, 2), IR_SHARED_RANK_SHIFT);
    ir_value rank_bits = constant_like(builder, address, UINT32_MAX << IR_SHARED_RANK_SHIFT);
    set_result(lowering, merge_bits(builder, rank_bits, resize(builder, origin, address->type, false), address));
}

void lower_getctarank(struct lowering *lowering)
{
    ir_value address = resize(lowering->builder, source(lowering, 1), IR_B32, false);
    set_result(lowering, ir_with(lowering->builder, IR_SHIFT_RIGHT_UNSIGNED, address, IR_SHARED_RANK_SHIFT));
}
