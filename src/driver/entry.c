/* A kernel of a library: what it needs of the device, and its executable form. */
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "device/occupancy.h"
#include "driver/library.h"

/* Only ptxas knows how many registers a kernel takes. Without its word, assume too few to limit occupancy. */
enum { ASSUMED_REGISTERS = 32 };

static void destroy_entry(void *object)
{
    struct entry *entry = object;
    if (entry->kernel)
        kernel_destroy(entry->kernel);
    if (entry->plain_kernel)
        kernel_destroy(entry->plain_kernel);
    object_release(entry->library);
}

const struct object_class entry_class = {sizeof(struct entry), .destroy = destroy_entry};

CUresult library_entry(struct library *library, const struct ptx_symbol *symbol, struct entry **entry)
{
    if (!symbol_is_kernel(symbol))
        return CUDA_ERROR_NOT_FOUND;
    struct entry **place = &library->entries[symbol->index];
    if (!*place) {
        if (!(*place = object_create(&entry_class, NULL)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        (*place)->library = object_retain(library);
        (*place)->function = symbol->function;
    }
    *entry = *place;
    return CUDA_SUCCESS;
}

const char *kernel_name(const struct ptx_function *function)
{
    static char *last;
    const char *name = function->symbol->name;
    free(last);
    last = demangle(name);
    return last ? last : name;
}

static uint32_t assumed_registers(const struct entry *entry)
{
    uint32_t limit =
        entry->function->maximum_registers ? entry->function->maximum_registers : entry->library->register_limit;
    return limit ? MINIMUM(limit, ASSUMED_REGISTERS) : ASSUMED_REGISTERS;
}

static uint32_t within_bound(uint32_t threads, const uint32_t bound[3])
{
    uint64_t product = (uint64_t)bound[0] * MAXIMUM(bound[1], 1) * MAXIMUM(bound[2], 1);
    return product ? MINIMUM(threads, product) : threads;
}

CUresult entry_measure(struct entry *entry)
{
    if (entry->is_measured || entry->failure)
        return entry->is_measured ? CUDA_SUCCESS : entry->failure;
    const struct ptx_function *function = entry->function;
    struct text log = {0};
    struct ptx_usage usage;
    entry->failure = library_measure(entry->library, function, &usage, &log);
    text_release(&log);
    TRY(entry->failure);
    const struct image_kernel *compiled = image_find_kernel(&entry->library->choice, function->symbol->name);
    entry->shared_size = usage.shared_size;
    entry->local_size = compiled ? compiled->frame_size : usage.local_size;
    entry->registers = compiled ? compiled->registers : assumed_registers(entry);
    entry->largest_block = within_bound(occupancy_largest_block(&model, entry->registers), function->maximum_threads);
    entry->is_measured = true;
    return CUDA_SUCCESS;
}

static CUresult make_kernel(struct entry *entry, bool is_plain, struct kernel **result)
{
    const struct ptx_function *function;
    TRY(entry->failure = entry_function_to_run(entry, &function));
    /* From Hopper on, what the driver reserves comes before a kernel's own shared memory. */
    uint32_t architecture = model_architecture(&model);
    struct lower_options options = {architecture, architecture >= 90 ? LIMIT(RESERVED_SHARED_MEMORY_PER_BLOCK) : 0,
                                    is_plain};
    struct text log = {0};
    struct kernel *kernel = NULL;
    enum kernel_status status = kernel_create(entry->library->ptx, function, options, &kernel, &log);
    if (status == KERNEL_READY)
        *result = kernel;
    if (status == KERNEL_UNSUPPORTED)
        entry->failure =
            driver_explain(CUDA_ERROR_NOT_SUPPORTED, "cannot run the kernel %s: %.*s", kernel_name(entry->function),
                           (int)strcspn(text_string(&log), "\n"), text_string(&log));
    text_release(&log);
    return status == KERNEL_OUT_OF_MEMORY ? CUDA_ERROR_OUT_OF_MEMORY : entry->failure;
}

CUresult entry_prepare(struct entry *entry)
{
    if (entry->kernel)
        return CUDA_SUCCESS;
    TRY(entry_measure(entry));
    TRY(entry->failure);
    return make_kernel(entry, false, &entry->kernel);
}

struct kernel *entry_plain_kernel(struct entry *entry)
{
    if (!entry->plain_kernel)
        (void)make_kernel(entry, true, &entry->plain_kernel);
    return entry->plain_kernel;
}
