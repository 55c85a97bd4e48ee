/* What can be asked of functions and kernels, and set on them. */
#include "driver/module.h"

enum { PORTABLE_CLUSTER_SIZE = 8, LARGEST_CLUSTER_SIZE = 16 };

CUresult function_get(CUfunction handle, struct context *context, struct function **function)
{
    *function = object_find(&function_class, handle);
    if (!*function) {
        const struct entry *entry = object_find(&entry_class, handle);
        struct module *module;
        if (!entry)
            return CUDA_ERROR_INVALID_HANDLE;
        if (!context)
            TRY(context_get_current(&context));
        TRY(module_of(entry->library, context, &module));
        TRY(module_function(module, entry->function->symbol, function));
    }
    TRY(context_status((*function)->module->object.context));
    (*function)->is_loaded = true;
    return entry_measure((*function)->entry);
}

static int compiled_attribute(const struct entry *entry, CUfunction_attribute attribute)
{
    const struct ptx_function *function = entry->function;
    const struct library *library = entry->library;
    const uint32_t *cluster = function->required_cluster;
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return entry->largest_block;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return entry->shared_size;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return library->ptx->constant_size;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return entry->local_size;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return entry->registers;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return library->ptx->target.architecture;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return library->choice.taken.kind == IMAGE_CUBIN ? library->choice.taken.architecture
                                                         : model_architecture(&model);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return MAXIMUM(LIMIT(MAX_SHARED_MEMORY_PER_BLOCK), entry->shared_size) - entry->shared_size;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return CU_SHAREDMEM_CARVEOUT_DEFAULT;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return function->explicit_cluster;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return cluster[0];
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: return cluster[0] ? MAXIMUM(cluster[1], 1) : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return cluster[0] ? MAXIMUM(cluster[2], 1) : 0;
    default: return 0;
    }
}

static int entry_attribute(const struct entry *entry, int device, CUfunction_attribute attribute)
{
    const struct preferences *preferences = &entry->preferences[device];
    return preferences->are_set >> attribute & 1 ? preferences->values[attribute]
                                                 : compiled_attribute(entry, attribute);
}

int function_attribute(const struct function *function, CUfunction_attribute attribute)
{
    if (function->preferences.are_set >> attribute & 1)
        return function->preferences.values[attribute];
    return entry_attribute(function->entry, function->module->object.context->device->ordinal, attribute);
}

void function_cluster(const struct function *function, uint32_t cluster[3])
{
    for (int i = 0; i < 3; i++)
        cluster[i] = function_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i);
}

uint32_t function_largest_cluster(const struct function *function)
{
    uint32_t size = function_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
                        ? LARGEST_CLUSTER_SIZE
                        : PORTABLE_CLUSTER_SIZE;
    return LIMIT(CLUSTER_LAUNCH) ? size : 0;
}

static bool may_set(const struct entry *entry, CUfunction_attribute attribute, int value)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return value >= 0 && (uint64_t)value + entry->shared_size <= LIMIT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return value >= 0;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return value == 0 || value == 1;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
    default: return false;
    }
}

static CUresult prefer(struct preferences *preferences, const struct entry *entry, CUfunction_attribute attribute,
                       int value)
{
    if (!may_set(entry, attribute, value))
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
        attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH && entry->function->required_cluster[0])
        return CUDA_ERROR_INVALID_VALUE;
    preferences->are_set |= 1U << attribute;
    preferences->values[attribute] = value;
    return CUDA_SUCCESS;
}

static bool is_attribute(CUfunction_attribute attribute)
{
    return (unsigned)attribute < CU_FUNC_ATTRIBUTE_MAX;
}

CUresult driver_cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    return is_attribute(attribute) ? GIVE(value, function_attribute(function, attribute)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    return prefer(&function->preferences, function->entry, attribute, value);
}

/* From either kind of handle. */
static CUresult find_entry(const void *handle, struct entry **entry)
{
    const struct function *function = object_find(&function_class, handle);
    *entry = function ? function->entry : object_find(&entry_class, handle);
    return *entry ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult get_entry(CUkernel handle, CUdevice device, struct entry **entry)
{
    TRY(find_entry(handle, entry));
    return device_at(device) ? entry_measure(*entry) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult driver_cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice device)
{
    struct entry *entry;
    TRY(get_entry(handle, device, &entry));
    return is_attribute(attribute) ? GIVE(value, entry_attribute(entry, device, attribute)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice device)
{
    struct entry *entry;
    TRY(get_entry(handle, device, &entry));
    return prefer(&entry->preferences[device], entry, attribute, value);
}

CUresult driver_cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config, CUdevice device)
{
    struct entry *entry;
    TRY(get_entry(handle, device, &entry));
    return (unsigned)config > CU_FUNC_CACHE_PREFER_EQUAL ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult driver_cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache config)
{
    return driver_cuKernelSetCacheConfig((CUkernel)handle, config, 0);
}

CUresult driver_cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig config)
{
    struct entry *entry;
    TRY(find_entry(handle, &entry));
    return driver_cuCtxSetSharedMemConfig(config);
}

CUresult driver_cuFuncGetModule(CUmodule *module, CUfunction handle)
{
    struct function *function;
    TRY(function_get(handle, NULL, &function));
    return GIVE(module, object_handle(function->module));
}

CUresult driver_cuKernelGetName(const char **name, CUkernel handle)
{
    struct entry *entry;
    TRY(find_entry(handle, &entry));
    return GIVE(name, entry->function->symbol->name);
}

CUresult driver_cuFuncGetName(const char **name, CUfunction handle)
{
    return driver_cuKernelGetName(name, (CUkernel)handle);
}

CUresult driver_cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size)
{
    struct entry *entry;
    TRY(find_entry(handle, &entry));
    if (index >= entry->function->parameters.count)
        return CUDA_ERROR_INVALID_VALUE;
    const struct ptx_symbol *parameter = entry->function->parameters.items[index];
    OFFER(size, parameter->size);
    return GIVE(offset, parameter->offset);
}

CUresult driver_cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    return driver_cuKernelGetParamInfo((CUkernel)handle, index, offset, size);
}

CUresult driver_cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle)
{
    const struct function *function = object_find(&function_class, handle);
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    return GIVE(state, function->is_loaded ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED);
}

CUresult driver_cuFuncLoad(CUfunction handle)
{
    struct function *function;
    return function_get(handle, NULL, &function);
}
