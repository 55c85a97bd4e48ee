/* A kernel launches another in two calls: it asks for a buffer, writes the parameters there, and hands it back. */
#include "driver/device_runtime/family.h"
#include "driver/memory.h"
#include "driver/module.h"

CUresult family_kernel(const struct family *family, uint64_t address, struct function **function)
{
    const struct ptx_symbol *symbol;
    struct module *module = module_at(address, &symbol);
    if (!module || !symbol_is_kernel(symbol)) {
        driver_explain(INVALID_DEVICE_FUNCTION,
                       "a kernel named %#llx as a kernel, and none is there; take the address in device code",
                       (unsigned long long)address);
        return INVALID_DEVICE_FUNCTION;
    }
    TRY(module_function(module, symbol, function));
    return function_get(object_handle(*function), family->task->context, function);
}

/* From the arguments for a grid, a block and the size of dynamic shared memory. */
static CUlaunchConfig read_config(const uint64_t *shape)
{
    return (CUlaunchConfig){shape[0], shape[1], shape[2], shape[3], shape[4], shape[5], shape[6], NULL, NULL, 0};
}

static CUresult create_buffer(struct family *family, struct device_request *request, uint64_t size,
                              struct record **buffer)
{
    struct allocation *memory;
    TRY(allocation_create(MEMORY_INTERNAL, family->task->context, MAXIMUM(size, 1), &memory));
    *buffer = family_record(family, RECORD_BUFFER, memory->range.start, true);
    if (!*buffer) {
        object_close(memory);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    (*buffer)->memory = memory;
    request->result = memory->range.start;
    return CUDA_SUCCESS;
}

CUresult device_get_buffer(struct family *family, struct device_request *request)
{
    struct record *buffer;
    return create_buffer(family, request, request->arguments[1], &buffer);
}

CUresult device_prepare_launch(struct family *family, struct device_request *request)
{
    struct function *function;
    struct record *buffer;
    TRY(family_kernel(family, request->arguments[0], &function));
    TRY(create_buffer(family, request, function->entry->function->parameter_size, &buffer));
    buffer->kernel = request->arguments[0];
    buffer->config = read_config(&request->arguments[1]);
    return CUDA_SUCCESS;
}

/* A kernel without parameters needs no buffer. */
static CUresult describe_launch(struct family *family, uint64_t kernel, const CUlaunchConfig *config,
                                const struct record *buffer, struct work **work)
{
    struct function *function;
    TRY(family_kernel(family, kernel, &function));
    size_t size = function->entry->function->parameter_size;
    if (size && !buffer)
        return CUDA_ERROR_INVALID_VALUE;
    size = buffer ? MINIMUM(size, buffer->memory->range.size) : 0;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer ? buffer->memory->host : NULL, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &size, CU_LAUNCH_PARAM_END};
    CUresult status = work_for_kernel(family->task->context, object_handle(function), config, NULL, extra, work);
    return status == CUDA_ERROR_INVALID_VALUE ? INVALID_CONFIGURATION : status;
}

static CUresult launch(struct family *family, const struct device_request *request, uint64_t kernel,
                       CUlaunchConfig config, struct record *buffer, uint64_t stream)
{
    struct work *work;
    CUresult status = describe_launch(family, kernel, &config, buffer, &work);
    if (buffer)
        family_forget(family, buffer);
    return status ? status : family_submit(family, request, stream, work);
}

CUresult device_launch(struct family *family, struct device_request *request)
{
    const uint64_t *arguments = request->arguments;
    struct record *buffer = family_record(family, RECORD_BUFFER, arguments[1], false);
    return launch(family, request, arguments[0], read_config(&arguments[2]), buffer, arguments[9]);
}

CUresult device_launch_prepared(struct family *family, struct device_request *request)
{
    struct record *buffer = family_record(family, RECORD_BUFFER, request->arguments[0], false);
    if (!buffer)
        return CUDA_ERROR_INVALID_VALUE;
    return launch(family, request, buffer->kernel, buffer->config, buffer, request->arguments[1]);
}
