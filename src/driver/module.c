#include "driver/module.h"

#include <stdlib.h>
#include <string.h>

#include "driver/memory.h"
#include "driver/texture.h"

/* A GPU gives each global this alignment, also one that asks for more. */
enum { VARIABLE_ALIGNMENT = 256 };

static struct range *code_ranges;

static void close_module(void *object)
{
    struct module *module = object;
    chain_remove(&module->library_link);
    ranges_remove(&code_ranges, &module->code);
    for (uint32_t i = 0; module->variables && module->functions && i < module->library->ptx->symbols.count; i++) {
        object_close(module->functions[i]);
        object_close(module->variables[i]);
    }
    object_close(module->data);
    for (struct link *link; (link = chain_take(&module->references));)
        object_close(CONTAINER(link, struct object, link));
    if (module->owns_library)
        object_close(module->library);
}

static void destroy_module(void *object)
{
    struct module *module = object;
    free(module->addresses);
    free(module->variables);
    free(module->functions);
    object_release(module->library);
}

static void destroy_function(void *object)
{
    struct function *function = object;
    free(function->staged);
    object_release(function->entry);
    object_release(function->module);
}

static const struct object_class module_class = {sizeof(struct module), close_module, destroy_module};
const struct object_class function_class = {sizeof(struct function), .destroy = destroy_function};

/* Above every address of the host, and above the windows of the other state spaces. */
static void place_code(struct module *module)
{
    static uint64_t next = UINT64_C(1) << 48;
    module->code.start = next;
    module->code.size = round_up((module->library->ptx->symbols.count + UINT64_C(1)) * IR_FUNCTION_SPACING, 1 << 16);
    next += module->code.size;
    ranges_insert(&code_ranges, &module->code);
}

struct module *module_at(uint64_t address, const struct ptx_symbol **symbol)
{
    struct range *range = ranges_find(code_ranges, address, 1);
    struct module *module = range ? CONTAINER(range, struct module, code) : NULL;
    uint64_t index = range ? (address - range->start) / IR_FUNCTION_SPACING : 0;
    if (!module || address % IR_FUNCTION_SPACING || index >= module->library->ptx->symbols.count)
        return NULL;
    *symbol = module->library->ptx->symbols.items[index];
    return (*symbol)->function ? module : NULL;
}

static bool is_reference(const struct ptx_symbol *symbol)
{
    return !symbol->function && ptx_types[symbol->type].class == PTX_CLASS_OPAQUE;
}

static bool has_storage(const struct ptx_symbol *symbol)
{
    return !symbol->function && !is_reference(symbol) && !symbol->is_external &&
           (symbol->space == PTX_SPACE_GLOBAL || symbol->space == PTX_SPACE_CONSTANT);
}

/* The constant bank comes first, and then each global. Sets their offsets, and returns the size of it all. */
static uint64_t lay_out(const struct ptx_module *ptx, uint64_t *offsets)
{
    uint64_t size = round_up(ptx->constant_size, VARIABLE_ALIGNMENT);
    FOR_EACH (symbol, ptx->symbols)
        if (has_storage(symbol) && symbol->space == PTX_SPACE_CONSTANT) {
            offsets[symbol->index] = symbol->offset;
        } else if (has_storage(symbol) && !symbol->is_managed) {
            offsets[symbol->index] = size;
            /* Cut so that the sum cannot wrap, and still too large to be had. */
            size += round_up(MINIMUM(symbol->size, model.memory + 1) + !symbol->size, VARIABLE_ALIGNMENT);
        }
    return size;
}

/* Its module or its library closes it, and no context does. */
static CUresult create_storage(enum memory_kind kind, struct context *context, uint64_t size, struct allocation **place)
{
    struct allocation *allocation;
    TRY(allocation_create(kind, context, size, &allocation));
    allocation_clear(allocation);
    object_disown(allocation);
    *place = allocation;
    return CUDA_SUCCESS;
}

static struct allocation **storage_of(const struct module *module, const struct ptx_symbol *symbol)
{
    return &(symbol->is_managed ? module->library->managed : module->variables)[symbol->index];
}

static CUresult place_symbol(struct module *module, const struct ptx_symbol *symbol)
{
    struct context *context = module->object.context;
    struct allocation **storage = storage_of(module, symbol);
    uint64_t *address = &module->addresses[symbol->index];
    if (symbol->function)
        *address = module->code.start + (uint64_t)symbol->index * IR_FUNCTION_SPACING;
    if (is_reference(symbol))
        return reference_create(module, symbol);
    if (!has_storage(symbol))
        return CUDA_SUCCESS;
    if (symbol->is_managed) {
        if (!*storage)
            TRY(create_storage(MEMORY_MANAGED, context, MAXIMUM(symbol->size, 1), storage));
        *address = (*storage)->range.start;
        PUBLISH(variable_placed, *address, symbol->name);
        return CUDA_SUCCESS;
    }
    *address += module->constant_bank;
    if (!symbol->size)
        return CUDA_SUCCESS;
    if (!(*storage = allocation_prepare(MEMORY_VARIABLE, context, context->device)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    chain_remove(&(*storage)->object.link);
    allocation_settle(*storage, module->data->zone, *address, symbol->size);
    PUBLISH(variable_placed, *address, symbol->name);
    return CUDA_SUCCESS;
}

static void initialize(const struct module *module, const struct ptx_symbol *symbol, char *bytes)
{
    if (symbol->initializer_size)
        memcpy(bytes, symbol->initializer, symbol->initializer_size);
    FOR_EACH (relocation, symbol->relocations) {
        uint64_t address = module->addresses[relocation.target->index] + relocation.addend;
        memcpy(bytes + relocation.offset, (char *)&address + relocation.first_byte, relocation.size);
    }
}

/* A first-version context cannot link the functions that the driver supplies. */
static CUresult check_version(const struct library *library, const struct context *context)
{
    if (context->api_version != FIRST_API_VERSION)
        return CUDA_SUCCESS;
    FOR_EACH (symbol, library->ptx->symbols)
        if (symbol->function && symbol->is_external)
            return driver_explain(CUDA_ERROR_INVALID_IMAGE,
                                  "%s calls %s, which a first-version context lacks. The program made one by naming "
                                  "the unsuffixed symbol cuCtxCreate; bind cuCtxCreate_v2 instead",
                                  library->name, symbol->name);
    return CUDA_SUCCESS;
}

static CUresult populate(struct module *module)
{
    struct library *library = module->library;
    const struct ptx_module *ptx = library->ptx;
    module->addresses = calloc(ptx->symbols.count + 1, sizeof *module->addresses);
    module->variables = calloc(ptx->symbols.count + 1, sizeof *module->variables);
    module->functions = calloc(ptx->symbols.count + 1, sizeof *module->functions);
    if (!module->addresses || !module->variables || !module->functions)
        return CUDA_ERROR_OUT_OF_MEMORY;
    uint64_t size = lay_out(ptx, module->addresses);
    if (size) {
        TRY(create_storage(MEMORY_INTERNAL, module->object.context, size, &module->data));
        allocation_withdraw(module->data);
        module->constant_bank = module->data->range.start;
    }
    FOR_EACH (symbol, ptx->symbols)
        TRY(place_symbol(module, symbol));
    FOR_EACH (symbol, ptx->symbols) {
        const struct allocation *storage = *storage_of(module, symbol);
        if (storage && !(symbol->is_managed && library->was_loaded))
            initialize(module, symbol, storage->host);
    }
    library->was_loaded = true;
    return CUDA_SUCCESS;
}

CUresult module_of(struct library *library, struct context *context, struct module **result)
{
    for (struct link *link = library->modules.first; link; link = link->next) {
        *result = CONTAINER(link, struct module, library_link);
        if ((*result)->object.context == context->root)
            return CUDA_SUCCESS;
    }
    TRY(library_parse(library));
    TRY(check_version(library, context->root));
    struct module *module = *result = object_create(&module_class, context->root);
    if (!module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    module->library = object_retain(library);
    chain_append(&library->modules, &module->library_link);
    place_code(module);
    CUresult status = populate(module);
    if (status)
        object_close(module);
    return status;
}

CUresult module_function(struct module *module, const struct ptx_symbol *symbol, struct function **function)
{
    struct function **place = &module->functions[symbol->index];
    if (!*place) {
        struct entry *entry;
        TRY(library_entry(module->library, symbol, &entry));
        if (!(*place = object_create(&function_class, NULL)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        (*place)->module = object_retain(module);
        (*place)->entry = object_retain(entry);
    }
    *function = *place;
    return CUDA_SUCCESS;
}

static CUresult load(CUmodule *handle, enum library_source source, const void *code, const struct jit_options *options)
{
    struct library *library;
    struct module *module;
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(library_create(source, code, options, false, &library));
    CUresult status = module_of(library, context_current(), &module);
    if (status) {
        object_close(library);
        return status;
    }
    module->owns_library = true;
    return GIVE(handle, module->object.handle);
}

CUresult driver_cuModuleLoad(CUmodule *handle, const char *path)
{
    return load(handle, LIBRARY_FROM_FILE, path, &(struct jit_options){0});
}

CUresult driver_cuModuleLoadData(CUmodule *handle, const void *image)
{
    return load(handle, LIBRARY_FROM_BYTES, image, &(struct jit_options){0});
}

CUresult driver_cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *options,
                                   void **values)
{
    struct jit_options given;
    TRY(jit_options_read(count, options, values, &given));
    return load(handle, LIBRARY_FROM_BYTES, image, &given);
}

CUresult module_get(CUmodule handle, struct module **module)
{
    *module = object_find(&module_class, handle);
    return *module ? context_status((*module)->object.context) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult driver_cuModuleUnload(CUmodule handle)
{
    struct module *module;
    TRY(module_get(handle, &module));
    if (!module->owns_library)
        return CUDA_ERROR_NOT_PERMITTED;
    TRY(context_synchronize(module->object.context));
    return object_close_handle(&module_class, handle);
}

CUresult driver_cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    return GIVE(mode, CU_MODULE_LAZY_LOADING);
}

CUresult driver_cuModuleGetFunction(CUfunction *result, CUmodule handle, const char *name)
{
    struct module *module;
    const struct ptx_symbol *symbol;
    struct function *function;
    TRY(module_get(handle, &module));
    TRY(library_find(module->library, name, &symbol));
    TRY(module_function(module, symbol, &function));
    function->is_loaded = true;
    return GIVE(result, function->object.handle);
}

CUresult driver_cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    struct module *module;
    TRY(module_get(handle, &module));
    return GIVE(count, library_count_kernels(module->library));
}

CUresult driver_cuModuleEnumerateFunctions(CUfunction *handles, unsigned count, CUmodule handle)
{
    struct module *module;
    struct function *function;
    TRY(module_get(handle, &module));
    FOR_EACH (symbol, module->library->ptx->symbols)
        if (count && symbol_is_kernel(symbol)) {
            TRY(module_function(module, symbol, &function));
            TRY(GIVE(handles, function->object.handle));
            handles++, count--;
        }
    return CUDA_SUCCESS;
}

CUresult module_variable(const struct module *module, const char *name, bool managed_only, CUdeviceptr *address,
                         size_t *size)
{
    const struct ptx_symbol *symbol;
    if (!address && !size)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(library_find(module->library, name, &symbol));
    if (symbol->function || is_reference(symbol))
        return CUDA_ERROR_INVALID_VALUE;
    if (!has_storage(symbol) || (managed_only && !symbol->is_managed))
        return CUDA_ERROR_NOT_FOUND;
    OFFER(address, module->addresses[symbol->index]);
    OFFER(size, symbol->size);
    return CUDA_SUCCESS;
}

CUresult driver_cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    struct module *module;
    TRY(module_get(handle, &module));
    return module_variable(module, name, false, address, size);
}
