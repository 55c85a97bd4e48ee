/* Looks over each function that a kernel reaches, and decides which of them to inline. */
#include "ir/lower/functions.h"

/* Inlining may double a kernel, and add this many instructions besides. */
enum { INLINING_ALLOWANCE = 20000, DEEPEST_INLINING = 48 };

static uint64_t operand_size(const struct ptx_body *body, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_SYMBOL)
        return operand->symbol->size;
    const struct ptx_operand *first = element_at(operand, 0);
    enum ptx_type type = first->kind == PTX_OPERAND_REGISTER ? body->registers.items[first->index] : first->type;
    return (uint64_t)element_count(operand) * ptx_types[type].bits / 8;
}

/* Sizes are compared in registers, in which a GPU passes arguments. Only a declared parameter has a size to trust. */
static bool fits_operand(const struct ptx_symbol *parameter, const struct ptx_operand *operand)
{
    return operand->kind != PTX_OPERAND_SYMBOL || !parameter->size ||
           round_up(operand->symbol->size, 4) == round_up(parameter->size, 4);
}

bool fits_call(const struct ptx_function *function, const struct ptx_instruction *call)
{
    const struct ptx_operand *results = &call->operands[0], *arguments = &call->operands[2];
    if (function->is_kernel || results->element_count > function->results.count ||
        arguments->element_count != function->parameters.count)
        return false;
    for (uint32_t index = 0; index < results->element_count; index++)
        if (!fits_operand(function->results.items[index], &results->elements[index]))
            return false;
    for (uint32_t index = 0; index < arguments->element_count; index++)
        if (!fits_operand(function->parameters.items[index], &arguments->elements[index]))
            return false;
    return true;
}

static struct procedure *procedure_of(struct lowering *lowering, const struct ptx_function *function)
{
    struct procedure **place = &lowering->procedures[function->symbol->index];
    if (*place)
        return *place;
    const struct ptx_body *body = ptx_body(lowering->module, function, lowering->log);
    if (!body)
        arena_abandon(lowering->arena);
    struct procedure *procedure = NEW(lowering->arena, struct procedure);
    procedure->function = function;
    procedure->body = body;
    procedure->jumps_to = NEW_ARRAY(lowering->arena, uint32_t, body->instructions.count + 1);
    procedure->layouts = NEW_ARRAY(lowering->arena, struct layout, body->variables.count);
    FOR_EACH (variable, body->variables)
        procedure->layouts[variable->index] =
            (struct layout){.size = variable->size, .in_memory = variable->space == PTX_SPACE_LOCAL};
    return *place = procedure;
}

static void note_callee(struct lowering *lowering, struct procedure *caller, const struct ptx_function *function,
                        const struct ptx_operand *arguments)
{
    if (function->symbol->is_external)
        return;
    struct procedure *callee = procedure_of(lowering, function);
    callee->call_count++;
    APPEND(lowering->arena, caller->callees, callee);
    /* An array parameter of no stated size holds the largest argument that it is given. */
    for (uint32_t index = 0; index < MINIMUM(arguments->element_count, function->parameters.count); index++) {
        uint32_t variable = function->results.count + index;
        uint64_t *size = &callee->layouts[variable].size;
        if (!function->parameters.items[index]->size)
            *size = MAXIMUM(*size, operand_size(caller->body, &arguments->elements[index]));
    }
}

static void note_call(struct lowering *lowering, struct procedure *caller, const struct ptx_instruction *call)
{
    if (call->operands[1].kind == PTX_OPERAND_SYMBOL) {
        note_callee(lowering, caller, call->operands[1].symbol->function, &call->operands[2]);
        return;
    }
    FOR_EACH (function, lowering->usage.address_taken)
        if (fits_call(function, call))
            note_callee(lowering, caller, function, &call->operands[2]);
}

static bool names_parameter(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_SYMBOL && operand->symbol->space == PTX_SPACE_PARAMETER;
}

static void note_operand(struct procedure *procedure, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_LABEL)
        procedure->jumps_to[operand->index]++;
    if (names_parameter(operand))
        procedure->layouts[operand->symbol->index].in_memory = true;
    for (uint32_t index = 0; index < operand->element_count; index++)
        note_operand(procedure, &operand->elements[index]);
}

/* A load or store of a parameter by its name does not take its address. Returns whether this is one. */
static bool note_parameter_access(struct procedure *procedure, const struct ptx_instruction *instruction)
{
    if (instruction->opcode != PTX_OP_LD && instruction->opcode != PTX_OP_ST)
        return false;
    bool loads = instruction->opcode == PTX_OP_LD;
    const struct ptx_operand *address = &instruction->operands[loads], *data = &instruction->operands[!loads];
    if (!names_parameter(&address->elements[0]))
        return false;
    uint64_t first = (uint64_t)(address->value + address->elements[0].value) / 8;
    uint64_t count = element_count(data) * (uint64_t)(ptx_types[instruction->types[0]].bits / 64);
    if (first < LARGEST_PARAMETER_IN_WORDS / 8)
        procedure->layouts[address->elements[0].symbol->index].wide_words |= (uint32_t)(low_bits(count) << first);
    return true;
}

static void survey(struct lowering *lowering, struct procedure *procedure)
{
    for (uint32_t index = 0; index < procedure->body->instructions.count; index++) {
        const struct ptx_instruction *instruction = &procedure->body->instructions.items[index];
        if (instruction->unknown || note_parameter_access(procedure, instruction))
            continue;
        procedure->allocates |= instruction->opcode == PTX_OP_ALLOCA;
        if (instruction->opcode == PTX_OP_CALL)
            note_call(lowering, procedure, instruction);
        else
            for (unsigned operand = 0; operand < instruction->operand_count; operand++)
                note_operand(procedure, &instruction->operands[operand]);
    }
}

/* Depth first, on a stack of our own because a chain of calls may be long. Each cycle gets a recursive member. */
static struct procedures order_callees_first(struct lowering *lowering)
{
    struct step {
        struct procedure *procedure;
        uint32_t next_callee;
    };
    LIST(struct step) path = {0};
    struct procedures order = {0};
    APPEND(lowering->arena, path, (struct step){procedure_of(lowering, lowering->kernel), 0});
    while (path.count) {
        struct step *step = &path.items[path.count - 1];
        struct procedure *procedure = step->procedure;
        if (!procedure->is_visited) {
            procedure->is_visited = procedure->is_on_path = true;
            survey(lowering, procedure);
            procedure->fusions = plan_fusions(lowering, procedure);
        }
        if (step->next_callee == procedure->callees.count) {
            procedure->is_on_path = false;
            APPEND(lowering->arena, order, procedure);
            path.count--;
            continue;
        }
        struct procedure *callee = procedure->callees.items[step->next_callee++];
        callee->is_recursive |= callee->is_on_path;
        if (!callee->is_visited)
            APPEND(lowering->arena, path, (struct step){callee, 0});
    }
    return order;
}

/* Inlines what has one caller or at most `limit` instructions, and returns the size of the whole program. */
static uint64_t inline_up_to(struct procedures procedures, uint64_t limit)
{
    uint64_t total = 0;
    FOR_EACH (procedure, procedures) {
        procedure->size = procedure->body->instructions.count + 1;
        procedure->depth = 0;
        FOR_EACH (callee, procedure->callees) {
            if (callee->is_inlined) {
                procedure->size += callee->size;
                procedure->depth = MAXIMUM(procedure->depth, callee->depth + 1);
            }
        }
        procedure->is_inlined = !procedure->function->is_kernel && !procedure->is_recursive &&
                                procedure->depth < DEEPEST_INLINING &&
                                (procedure->call_count == 1 || procedure->size <= limit);
        if (!procedure->is_inlined)
            total += procedure->size;
    }
    return total;
}

struct procedures plan_calls(struct lowering *lowering)
{
    struct procedures procedures = order_callees_first(lowering);
    uint64_t budget = 2 * inline_up_to(procedures, 0) + INLINING_ALLOWANCE;
    uint64_t limit = budget;
    while (inline_up_to(procedures, limit) > budget)
        limit /= 2;
    return procedures;
}
