/* Calls of the runtime inside kernels. */
#include "ir/lower/device_runtime.h"

#include <string.h>

#include "ir/lower/functions.h"

static const struct {
    const char *name, *parameters;
} rows[] = {
#define FUNCTION(name, function, parameters) {#name, parameters},
#include "ir/lower/device_runtime.def"
#undef FUNCTION
};

/* False if the runtime has no such function. CUDA 12 renamed them all. */
static bool find_function(const char *name, struct device_function *function)
{
    static const char current[] = "__cudaCDP2", former[] = "cuda";
    const char *prefix = name[0] == '_' ? current : former;
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    size_t length = strcspn(name, "_");
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        if (strncmp(name, rows[row].name, length) != 0 || rows[row].name[length])
            continue;
        char first = rows[row].parameters[0];
        *function = (struct device_function){row, first == 'i', first == '&', !strcmp(name + length, "_ptsz")};
        return !name[length] || function->is_per_thread;
    }
    return false;
}

/* Returns how many operands the argument has become. */
static uint32_t read_argument(struct lowering *lowering, const struct ptx_operand *argument, char kind,
                              ir_value *operands)
{
    struct storage storage = operand_storage(lowering, argument);
    uint32_t size = kind == 'w' || kind == 'd' ? 4 : 8, count = kind == 'p' ? 4 : kind == 'd' || kind == 'e' ? 3 : 1;
    for (uint32_t index = 0; index < count; index++)
        operands[index] =
            resize(lowering->builder, storage_load(lowering, &storage, (int64_t)index * size, size), IR_B64, false);
    if (kind == 'm')
        operands[count++] = call_builtin(lowering, IR_BUILTIN_MALLOC, IR_B64, 1, operands);
    if (kind == 'f')
        call_builtin(lowering, IR_BUILTIN_FREE, IR_VOID, 1, operands);
    return count;
}

bool call_device_runtime(struct lowering *lowering, const struct ptx_symbol *callee)
{
    struct device_function *function = NEW(lowering->arena, struct device_function);
    if (!find_function(callee->name, function))
        return false;
    const struct ptx_operand *results = operand_at(lowering, 0), *arguments = operand_at(lowering, 2);
    const char *kinds = rows[function->row].parameters + function->gives_address;
    if (arguments->element_count < strlen(kinds))
        refuse(lowering, "gives %s too few arguments", callee->name);
    ir_value operands[MOST_DEVICE_ARGUMENTS], value;
    uint32_t count = 0;
    for (size_t index = 0; kinds[index]; index++)
        count += read_argument(lowering, &arguments->elements[index], kinds[index], &operands[count]);

    struct ir_routine routine = {.builtin = IR_BUILTIN_DEVICE_RUNTIME, .result_count = 1, .detail = function};
    ir_routine(lowering->builder, routine, count, operands, (enum ir_type[]){IR_B64}, &value);
    if (results->element_count) {
        struct storage result = operand_storage(lowering, &results->elements[0]);
        enum ir_type type = container_of_bits(8 * result.size);
        storage_store(lowering, &result, 0, ir_bits(type) / 8, resize(lowering->builder, value, type, false));
    }
    return true;
}
