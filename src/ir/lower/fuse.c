/* Which multiplications and additions become one fma, as they do on a GPU.
 *
 * The ISA leaves that to the assembler when neither has a rounding mode. This is the rule that an H100's results show:
 *
 * - A product is a candidate if its every use is such an addition or subtraction, in the same basic block and with the
 *   same .ftz. Moves and negations in between do not count as uses.
 * - Sums fuse in order: first those with a candidate that has no other use, and then the rest.
 * - Of two candidates in one sum, that with fewer uses fuses, or else the first. The other is a candidate no more.
 * - Nothing fuses in a debug build. */
#include "ir/lower/functions.h"

struct product {
    const struct ptx_instruction *instruction;
    uint32_t index, use_count;
    bool is_needed; /* As a rounded value. */
};

/* What a register holds: a product or its negation, or nothing of interest. */
struct holding {
    struct product *product;
    bool is_negated;
};

struct sum {
    uint32_t index;
    struct holding terms[2];
};

struct register_state {
    struct holding holding;
    uint32_t block;                     /* The last that wrote it, counted from 1. */
    bool is_live_on_entry;              /* To some block. */
    LIST(struct product *) left_behind; /* What it held at the ends of earlier blocks. */
};

struct search {
    struct arena *arena;
    struct register_state *registers;
    uint32_t block;
    LIST(struct sum) sums;
};

static struct holding read_register(struct search *search, const struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_REGISTER)
        return (struct holding){0};
    struct register_state *state = &search->registers[operand->index];
    state->is_live_on_entry |= state->block != search->block;
    return state->block == search->block ? state->holding : (struct holding){0};
}

static void need(struct holding holding)
{
    if (holding.product)
        holding.product->is_needed = true;
}

static void need_operand(struct search *search, const struct ptx_operand *operand)
{
    need(read_register(search, operand));
    for (uint32_t index = 0; index < operand->element_count; index++)
        need_operand(search, &operand->elements[index]);
}

static void write_registers(struct search *search, const struct ptx_operand *operand, struct holding holding)
{
    for (uint32_t index = 0; index < operand->element_count; index++)
        write_registers(search, &operand->elements[index], holding);
    if (operand->kind != PTX_OPERAND_REGISTER)
        return;
    struct register_state *state = &search->registers[operand->index];
    if (state->block != search->block && state->holding.product)
        APPEND(search->arena, state->left_behind, state->holding.product);
    state->holding = holding;
    state->block = search->block;
}

static bool may_fuse(const struct ptx_instruction *instruction)
{
    if (instruction->type_count != 1 || ptx_types[instruction->types[0]].class != PTX_CLASS_FLOAT)
        return false;
    for (unsigned index = 0; index < instruction->modifier_count; index++)
        if (instruction->modifiers[index] != PTX_MOD_FTZ && instruction->modifiers[index] != PTX_MOD_SAT)
            return false;
    return true;
}

/* The product in a source, if this instruction could take its exact value. */
static struct holding read_term(struct search *search, const struct ptx_instruction *instruction, unsigned index)
{
    struct holding holding = read_register(search, &instruction->operands[index]);
    if (!holding.product)
        return holding;
    const struct ptx_instruction *product = holding.product->instruction;
    bool flushes = ptx_has(instruction, PTX_MOD_FTZ), product_flushes = ptx_has(product, PTX_MOD_FTZ);
    bool is_sum = instruction->opcode == PTX_OP_ADD || instruction->opcode == PTX_OP_SUB;
    if (product->types[0] == instruction->types[0] &&
        (is_sum ? flushes == product_flushes : flushes <= product_flushes))
        return holding;
    need(holding);
    return (struct holding){0};
}

static void note_sum(struct search *search, const struct ptx_instruction *instruction, uint32_t index)
{
    struct sum sum = {index, {read_term(search, instruction, 1), read_term(search, instruction, 2)}};
    if (sum.terms[0].product == sum.terms[1].product) {
        need(sum.terms[0]);
        return;
    }
    for (unsigned term = 0; term < 2; term++)
        if (sum.terms[term].product)
            sum.terms[term].product->use_count++;
    APPEND(search->arena, search->sums, sum);
}

/* The sign of a constant 1 or -1, and otherwise 0. Only f32 and f64 have constants. */
static int unit_sign(const struct ptx_operand *operand)
{
    bool is_wide = operand->type == PTX_TYPE_F64;
    uint64_t one = is_wide ? 0x3ff0000000000000 : 0x3f800000, sign = UINT64_C(1) << (is_wide ? 63 : 31);
    if (operand->kind != PTX_OPERAND_IMMEDIATE || ((uint64_t)operand->value & ~sign) != one)
        return 0;
    return operand->value & sign ? -1 : 1;
}

/* Takes note of the sources of an instruction that runs for every lane, and gives what its result holds. */
static struct holding follow(struct search *search, const struct ptx_instruction *instruction, uint32_t index)
{
    const struct ptx_operand *operands = instruction->operands;
    if (instruction->opcode == PTX_OP_MOV && operands[0].kind == PTX_OPERAND_REGISTER &&
        operands[1].kind == PTX_OPERAND_REGISTER)
        return read_register(search, &operands[1]);
    bool multiplies = instruction->opcode == PTX_OP_MUL && may_fuse(instruction) && !ptx_has(instruction, PTX_MOD_SAT);
    bool negates =
        instruction->opcode == PTX_OP_NEG && may_fuse(instruction) && instruction->types[0] != PTX_TYPE_BF16X2;
    int sign = negates ? -1 : multiplies ? unit_sign(&operands[2]) : 0;
    if (sign) {
        struct holding holding = read_term(search, instruction, 1);
        return (struct holding){holding.product, holding.is_negated != (sign < 0)};
    }
    for (unsigned operand = 1; operand < instruction->operand_count; operand++)
        need_operand(search, &operands[operand]);
    if (!multiplies)
        return (struct holding){0};
    struct product *product = NEW(search->arena, struct product);
    *product = (struct product){.instruction = instruction, .index = index};
    return (struct holding){product, false};
}

/* In the GPU's code, where some instructions are subroutines. */
static bool ends_block(const struct ptx_instruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_BRA:
    case PTX_OP_BRX:
    case PTX_OP_CALL:
    case PTX_OP_RET:
    case PTX_OP_EXIT:
    case PTX_OP_TRAP: return true;
    case PTX_OP_DIV:
    case PTX_OP_REM:
    case PTX_OP_RCP:
    case PTX_OP_SQRT:
        if (ptx_types[instruction->types[0]].class != PTX_CLASS_FLOAT)
            return ptx_types[instruction->types[0]].bits == 64;
        return !ptx_has(instruction, PTX_MOD_APPROX) && !ptx_has(instruction, PTX_MOD_FULL);
    default: return instruction->guard && !only_computes(instruction->opcode);
    }
}

static void note_instruction(struct search *search, const struct ptx_instruction *instruction, uint32_t index)
{
    const struct ptx_operand *first = instruction->operands;
    struct holding result = {0};
    if (!instruction->operand_count)
        return;
    if ((instruction->opcode == PTX_OP_ADD || instruction->opcode == PTX_OP_SUB) && may_fuse(instruction))
        note_sum(search, instruction, index);
    else
        result = follow(search, instruction, index);
    if (first->kind == PTX_OPERAND_ADDRESS || instruction->guard || instruction->opcode == PTX_OP_WGMMA) {
        need(result);
        need_operand(search, first);
    } else {
        write_registers(search, first, result);
    }
}

static void need_live_products(struct search *search, const struct procedure *procedure)
{
    FOR_EACH (result, procedure->function->results)
        if (result->space == PTX_SPACE_REGISTER)
            search->registers[result->first_register].is_live_on_entry = true;
    for (uint32_t index = 0; index < procedure->body->registers.count; index++) {
        const struct register_state *state = &search->registers[index];
        if (!state->is_live_on_entry)
            continue;
        need(state->holding);
        FOR_EACH (product, state->left_behind)
            product->is_needed = true;
    }
}

static uint32_t use_count(struct holding holding)
{
    return holding.product && !holding.product->is_needed ? holding.product->use_count : UINT32_MAX;
}

static void fuse(struct lowering *lowering, struct fusion *fusions, struct sum sum, unsigned term)
{
    const struct product *product = sum.terms[term].product;
    struct fusion *kept = &fusions[product->index];
    enum ir_type type = container_of_bits(ptx_types[product->instruction->types[0]].bits);
    for (unsigned factor = 0; factor < 2 && !kept->factors[1]; factor++)
        kept->factors[factor] = ir_new_variable(lowering->builder->program, type);
    fusions[sum.index] = (struct fusion){{kept->factors[0], kept->factors[1]}, term, sum.terms[term].is_negated};
}

static void fuse_sums(struct lowering *lowering, struct fusion *fusions, const struct search *search,
                      uint32_t most_uses)
{
    FOR_EACH (sum, search->sums) {
        unsigned better = use_count(sum.terms[1]) < use_count(sum.terms[0]);
        if (!fusions[sum.index].factors[0] && use_count(sum.terms[better]) <= most_uses) {
            fuse(lowering, fusions, sum, better);
            need(sum.terms[!better]);
        }
    }
}

struct fusion *plan_fusions(struct lowering *lowering, const struct procedure *procedure)
{
    const struct ptx_body *body = procedure->body;
    struct fusion *fusions = NEW_ARRAY(lowering->arena, struct fusion, body->instructions.count);
    if (procedure->function->is_debug)
        return fusions;
    struct search search = {
        .arena = lowering->arena,
        .registers = NEW_ARRAY(lowering->arena, struct register_state, body->registers.count),
        .block = 1,
    };
    for (uint32_t index = 0; index < body->instructions.count; index++) {
        const struct ptx_instruction *instruction = &body->instructions.items[index];
        if (instruction->unknown)
            continue;
        bool jumps_to_next = instruction->opcode == PTX_OP_BRA && instruction->operands[0].index == index + 1;
        note_instruction(&search, instruction, index);
        search.block += procedure->jumps_to[index + 1] > jumps_to_next || (!jumps_to_next && ends_block(instruction));
    }
    need_live_products(&search, procedure);
    fuse_sums(lowering, fusions, &search, 1);
    fuse_sums(lowering, fusions, &search, UINT32_MAX - 1);
    return fusions;
}

const struct fusion *current_fusion(const struct lowering *lowering)
{
    const struct procedure *procedure = lowering->frame->procedure;
    const struct fusion *fusion = &procedure->fusions[lowering->instruction - procedure->body->instructions.items];
    return fusion->factors[0] ? fusion : NULL;
}
