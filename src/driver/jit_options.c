/* The options of a load or a link. Those that only steer NVIDIA's compiler are accepted and have no effect. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "driver/library.h"

static void read_size(struct jit_log *log, void **value)
{
    log->capacity = (uintptr_t)*value;
    log->size = value;
}

CUresult jit_options_read(unsigned count, CUjit_option *options, void **values, struct jit_options *result)
{
    *result = (struct jit_options){.start_time = clock_now()};
    unsigned bound_symbols = 0;
    if (count && (!options || !values))
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        unsigned number = (uintptr_t)values[i];
        switch (options[i]) {
        case CU_JIT_INFO_LOG_BUFFER: result->information.buffer = values[i]; break;
        case CU_JIT_ERROR_LOG_BUFFER: result->errors.buffer = values[i]; break;
        case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: read_size(&result->information, &values[i]); break;
        case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: read_size(&result->errors, &values[i]); break;
        case CU_JIT_WALL_TIME: result->time = &values[i]; break;
        case CU_JIT_MAX_REGISTERS: result->register_limit = number; break;
        case CU_JIT_GLOBAL_SYMBOL_COUNT: bound_symbols = number; break;
        default:
            if ((unsigned)options[i] >= CU_JIT_NUM_OPTIONS)
                return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return bound_symbols ? driver_gap("CU_JIT_GLOBAL_SYMBOL_NAMES", "PTX symbols cannot be bound to host addresses")
                         : CUDA_SUCCESS;
}

static void fill_log(const struct jit_log *log, const char *text)
{
    if (!log->buffer || !log->capacity)
        return;
    (void)snprintf(log->buffer, log->capacity, "%s", text);
    *log->size = (void *)(*text ? strlen(log->buffer) + 1 : 0);
}

void jit_options_answer(const struct jit_options *options, const char *errors)
{
    fill_log(&options->information, "");
    fill_log(&options->errors, errors);
    float milliseconds = (float)(clock_now() - options->start_time) / 1e6F;
    if (options->time)
        memcpy(options->time, &milliseconds, sizeof milliseconds);
}
