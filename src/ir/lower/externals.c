/* The functions that the driver supplies to kernels. */
#include <string.h>

#include "ir/lower/functions.h"

enum { MOST_OPERANDS = 8 };

/* The operands are the first arguments of the call. */
static const struct external {
    const char *name;
    enum ir_builtin builtin;
    enum ir_type result, operands[MOST_OPERANDS];
} externals[] = {
    {"vprintf", IR_BUILTIN_PRINT, IR_B32, {IR_B64, IR_B64}},
    {"__assertfail", IR_BUILTIN_ASSERT_FAIL, IR_VOID, {IR_B64, IR_B64, IR_B32, IR_B64}},
    {"malloc", IR_BUILTIN_MALLOC, IR_B64, {IR_B64}},
    {"__cuda_syscall_aligned_malloc", IR_BUILTIN_MALLOC, IR_B64, {IR_B64, IR_B64}},
    {"cudaGraphSetConditional", IR_BUILTIN_SET_CONDITION, IR_VOID, {IR_B64, IR_B32}},
    {"free", IR_BUILTIN_FREE, IR_VOID, {IR_B64}},
};

static const struct external *find_external(struct lowering *lowering, const char *name)
{
    for (size_t index = 0; index < COUNT_OF(externals); index++)
        if (strcmp(externals[index].name, name) == 0)
            return &externals[index];
    refuse(lowering, "reaches the device function %s, which is not supported", name);
}

void call_external(struct lowering *lowering, const struct ptx_symbol *callee)
{
    if (call_device_runtime(lowering, callee))
        return;
    const struct external *external = find_external(lowering, callee->name);
    const struct ptx_operand *results = operand_at(lowering, 0), *arguments = operand_at(lowering, 2);
    ir_value operands[MOST_OPERANDS];
    uint32_t count = 0;
    for (; count < MOST_OPERANDS && external->operands[count] != IR_VOID; count++) {
        if (count == arguments->element_count)
            refuse(lowering, "gives %s too few arguments", callee->name);
        struct storage argument = operand_storage(lowering, &arguments->elements[count]);
        operands[count] = storage_load(lowering, &argument, 0, ir_bits(external->operands[count]) / 8);
    }
    ir_value value = call_builtin(lowering, external->builtin, external->result, count, operands);
    if (value && results->element_count) {
        struct storage result = operand_storage(lowering, &results->elements[0]);
        storage_store(lowering, &result, 0, ir_bits(value->type) / 8, value);
    }
}
