/* The host's memory as devices see it: pinned, and registered. */
#include <unistd.h>

#include "driver/graphs/capture.h"
#include "driver/memory.h"

static uint64_t host_memory_size(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

struct zone *host_zone(void)
{
    static struct zone zone;
    if (!zone.capacity)
        zone.capacity = host_memory_size() + model.memory * device_count;
    return &zone;
}

CUresult driver_cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    struct allocation *allocation;
    if (!pointer || flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED))
        return CUDA_ERROR_INVALID_VALUE;
    if (!size)
        return GIVE(pointer, NULL);
    if (size > host_memory_size())
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(capture_forbid_unsafe("pinned memory was allocated"));
    TRY(allocation_create(MEMORY_PINNED, context_current(), size, &allocation));
    allocation->flags = flags | CU_MEMHOSTALLOC_DEVICEMAP;
    return GIVE(pointer, allocation->host);
}

CUresult driver_cuMemAllocHost_v2(void **pointer, size_t size)
{
    return driver_cuMemHostAlloc(pointer, size, 0);
}

CUresult driver_cuMemFreeHost(void *pointer)
{
    return pointer ? allocation_free(allocation_starting((uintptr_t)pointer, MEMORY_PINNED)) : CUDA_SUCCESS;
}

static void unregister(struct allocation *allocation)
{
    page_table_set((struct extent){allocation->range.start, allocation->range.size, allocation->host}, access_for(0));
}

CUresult driver_cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    const unsigned known = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_IOMEMORY |
                           CU_MEMHOSTREGISTER_READ_ONLY;
    bool read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY;
    uint64_t address = (uintptr_t)pointer;
    if (!size || flags & ~known)
        return CUDA_ERROR_INVALID_VALUE;
    if (!LIMIT(HOST_REGISTER_SUPPORTED) || (read_only && !LIMIT(READ_ONLY_HOST_REGISTER_SUPPORTED)))
        return CUDA_ERROR_NOT_SUPPORTED;
    struct allocation *allocation = allocation_overlapping(address, size);
    if (allocation)
        return allocation->kind == MEMORY_REGISTERED ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                                     : CUDA_ERROR_INVALID_VALUE;
    /* The addresses between pinned allocations are not the program's either. */
    const struct range *pinned = &host_zone()->addresses;
    if (!host_can_access(pointer, size, !read_only) || (address < range_end(pinned) && address + size > pinned->start))
        return CUDA_ERROR_INVALID_VALUE;

    TRY(capture_forbid_unsafe("memory was registered"));
    allocation = allocation_prepare(MEMORY_REGISTERED, context_current(), context_current()->device);
    /* To the byte and not to the page, whose rest may be cusim's own heap. */
    struct access access = {all_devices(), read_only ? 0 : all_devices()};
    if (!allocation || !page_table_set((struct extent){address, size, pointer}, access)) {
        object_close(allocation);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    allocation->flags = (flags & CU_MEMHOSTALLOC_PORTABLE) | CU_MEMHOSTALLOC_DEVICEMAP;
    allocation->release = unregister;
    allocation_settle(allocation, NULL, address, size);
    return CUDA_SUCCESS;
}

CUresult driver_cuMemHostUnregister(void *pointer)
{
    if (pointer && !allocation_at((uintptr_t)pointer))
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return allocation_free(allocation_starting((uintptr_t)pointer, MEMORY_REGISTERED));
}

static const struct allocation *locked_memory_at(const void *pointer)
{
    const struct allocation *allocation = allocation_at((uintptr_t)pointer);
    return allocation && memory_is_on_host(allocation->kind) ? allocation : NULL;
}

CUresult driver_cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    return flags || !locked_memory_at(pointer) ? CUDA_ERROR_INVALID_VALUE : GIVE(address, (uintptr_t)pointer);
}

CUresult driver_cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    const struct allocation *allocation = locked_memory_at(pointer);
    return allocation && allocation->kind != MEMORY_MANAGED ? GIVE(flags, allocation->flags) : CUDA_ERROR_INVALID_VALUE;
}
