/* What a kernel may ask the runtime. */
#include <string.h>

#include "api/api.h"
#include "driver/device_runtime/family.h"
#include "driver/memory.h"
#include "driver/module.h"

enum { RUNTIME_VERSION = 6000 }; /* The device's runtime has said so ever since. */

/* A copy of one of our strings, where kernels can read it. It lasts as long as its context. */
struct device_text {
    struct object object;
    const char *text;
    uint64_t address;
};

static const struct object_class text_class = {.size = sizeof(struct device_text)};

CUresult device_peek_last_error(struct family *family, struct device_request *request)
{
    const struct record *thread = family_thread(family, request, false);
    request->result = thread ? thread->last_error : CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

CUresult device_take_last_error(struct family *family, struct device_request *request)
{
    struct record *thread = family_thread(family, request, false);
    if (thread) {
        request->result = thread->last_error;
        thread->last_error = CUDA_SUCCESS;
    }
    return CUDA_SUCCESS;
}

static CUresult give_text(struct context *context, struct device_request *request, const char *text)
{
    text = text ? text : "unrecognized error code";
    for (struct link *link = context->objects.last; link; link = link->previous) {
        const struct device_text *known = (const struct device_text *)CONTAINER(link, struct object, link);
        if (known->object.class == &text_class && known->text == text) {
            request->result = known->address;
            return CUDA_SUCCESS;
        }
    }
    struct allocation *memory;
    TRY(allocation_create(MEMORY_INTERNAL, context, strlen(text) + 1, &memory));
    memcpy(memory->host, text, memory->range.size);
    request->result = memory->range.start;
    struct device_text *known = object_create(&text_class, context);
    if (known)
        known->text = text, known->address = request->result;
    return CUDA_SUCCESS;
}

CUresult device_get_error_name(struct family *family, struct device_request *request)
{
    return give_text(family->task->context->root, request, api_runtime_status_name((int)request->arguments[0]));
}

CUresult device_get_error_string(struct family *family, struct device_request *request)
{
    int status = (int)request->arguments[0];
    return give_text(family->task->context->root, request,
                     api_runtime_status_name(status) ? api_status_description(status) : NULL);
}

CUresult device_get_version(struct family *family UNUSED, struct device_request *request)
{
    return ANSWER(request, int, RUNTIME_VERSION);
}

CUresult device_get_ordinal(struct family *family, struct device_request *request)
{
    return ANSWER(request, int, family->task->context->device->ordinal);
}

CUresult device_get_count(struct family *family UNUSED, struct device_request *request)
{
    return ANSWER(request, int, device_count);
}

CUresult device_get_attribute(struct family *family UNUSED, struct device_request *request)
{
    int value;
    TRY(driver_cuDeviceGetAttribute(&value, (CUdevice_attribute)request->arguments[1],
                                    (CUdevice)request->arguments[2]));
    return ANSWER(request, int, value);
}

/* A GPU gives all ones for a limit that it lacks, and leaves the last error alone. */
CUresult device_get_limit(struct family *family, struct device_request *request)
{
    size_t value = SIZE_MAX;
    request->result = context_limit(family->task->context, (CUlimit)request->arguments[1], &value);
    return ANSWER(request, size_t, value);
}

CUresult device_get_cache_config(struct family *family, struct device_request *request)
{
    return ANSWER(request, int, family->task->context->root->cache_config);
}

CUresult device_get_bank_size(struct family *family UNUSED, struct device_request *request)
{
    return ANSWER(request, int, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

/* The part of a cudaFuncAttributes that all versions have. It begins with the attributes that are size_t. */
CUresult device_describe_kernel(struct family *family, struct device_request *request)
{
    enum { SIZE_COUNT = 3, NUMBER_COUNT = 7 };
    static const CUfunction_attribute order[SIZE_COUNT + NUMBER_COUNT] = {
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        CU_FUNC_ATTRIBUTE_NUM_REGS,
        CU_FUNC_ATTRIBUTE_PTX_VERSION,
        CU_FUNC_ATTRIBUTE_BINARY_VERSION,
        CU_FUNC_ATTRIBUTE_CACHE_MODE_CA,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    };
    struct {
        size_t sizes[SIZE_COUNT];
        int numbers[NUMBER_COUNT];
    } attributes;
    struct function *function;
    TRY(family_kernel(family, request->arguments[1], &function));
    for (size_t i = 0; i < SIZE_COUNT; i++)
        attributes.sizes[i] = function_attribute(function, order[i]);
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        attributes.numbers[i] = function_attribute(function, order[SIZE_COUNT + i]);
    return request_give(request, &attributes, sizeof attributes.sizes + sizeof attributes.numbers);
}

CUresult device_get_occupancy(struct family *family, struct device_request *request)
{
    const uint64_t *arguments = request->arguments;
    struct function *function;
    int blocks;
    TRY(family_kernel(family, arguments[1], &function));
    TRY(driver_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, object_handle(function), (int)arguments[2],
                                                                    arguments[3], arguments[4]));
    return ANSWER(request, int, blocks);
}
