/* The options of a load or a link. Those that only steer NVIDIA's compiler are accepted and have no effect. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "driver/library.h"

static void **find(const struct jit_options *options, CUjit_option option)
{
    for (unsigned i = options->count; i-- > 0;)
        if (options->options[i] == option)
            return &options->values[i];
    return NULL;
}

static unsigned number(const struct jit_options *options, CUjit_option option)
{
    void **value = find(options, option);
    return value ? (unsigned)(uintptr_t)*value : 0;
}

CUresult jit_options_read(unsigned count, CUjit_option *options, void **values, struct jit_options *result)
{
    *result = (struct jit_options){count, options, values, .start_time = clock_now()};
    if (count && (!options || !values))
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++)
        if ((unsigned)options[i] >= CU_JIT_NUM_OPTIONS)
            return CUDA_ERROR_INVALID_VALUE;
    if (number(result, CU_JIT_GLOBAL_SYMBOL_COUNT))
        return driver_gap("CU_JIT_GLOBAL_SYMBOL_NAMES", "PTX symbols cannot be bound to host addresses");
    result->register_limit = number(result, CU_JIT_MAX_REGISTERS);
    return CUDA_SUCCESS;
}

static void fill_log(const struct jit_options *options, CUjit_option buffer_option, CUjit_option size_option,
                     const char *text)
{
    void **buffer = find(options, buffer_option), **size = find(options, size_option);
    unsigned capacity = number(options, size_option);
    if (!buffer || !*buffer || !capacity)
        return;
    (void)snprintf(*buffer, capacity, "%s", text);
    *size = (void *)(*text ? strlen(*buffer) + 1 : 0);
}

void jit_options_answer(const struct jit_options *options, const char *errors)
{
    fill_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    fill_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, errors);
    void **time = find(options, CU_JIT_WALL_TIME);
    float milliseconds = (float)(clock_now() - options->start_time) / 1e6F;
    if (time)
        memcpy(time, &milliseconds, sizeof milliseconds);
}
