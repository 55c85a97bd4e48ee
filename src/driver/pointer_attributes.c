#include <string.h>

#include "driver/graphs/memory_nodes.h"
#include "driver/memory.h"
#include "driver/pool.h"
#include "driver/virtual_memory.h"

/* The size of each attribute's value. */
static const uint8_t sizes[] = {
    [CU_POINTER_ATTRIBUTE_CONTEXT] = sizeof(CUcontext),
    [CU_POINTER_ATTRIBUTE_MEMORY_TYPE] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_DEVICE_POINTER] = sizeof(CUdeviceptr),
    [CU_POINTER_ATTRIBUTE_HOST_POINTER] = sizeof(void *),
    [CU_POINTER_ATTRIBUTE_SYNC_MEMOPS] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_BUFFER_ID] = sizeof(unsigned long long),
    [CU_POINTER_ATTRIBUTE_IS_MANAGED] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL] = sizeof(int),
    [CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_RANGE_START_ADDR] = sizeof(CUdeviceptr),
    [CU_POINTER_ATTRIBUTE_RANGE_SIZE] = sizeof(size_t),
    [CU_POINTER_ATTRIBUTE_MAPPED] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES] = sizeof(unsigned long long),
    [CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_ACCESS_FLAGS] = sizeof(unsigned),
    [CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE] = sizeof(CUmemoryPool),
    [CU_POINTER_ATTRIBUTE_MAPPING_SIZE] = sizeof(size_t),
    [CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR] = sizeof(CUdeviceptr),
    [CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID] = sizeof(unsigned long long),
    [CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE] = sizeof(unsigned),
};

static bool host_can_use(const struct allocation *allocation)
{
    if (allocation->kind == MEMORY_MAPPED)
        return location_is_host(mapping_properties(allocation)->location);
    return !allocation->zone || !allocation->zone->hidden;
}

static uint64_t value_of(CUpointer_attribute attribute, const struct allocation *allocation, uint64_t address)
{
    const struct range *range = &allocation->range;
    const struct pool *pool = pool_of(allocation);
    bool is_mapped = allocation->kind == MEMORY_MAPPED;
    const CUmemAllocationProp *physical = is_mapped ? mapping_properties(allocation) : NULL;
    uint64_t first_page = allocation->zone ? range->start / PAGE_BYTES * PAGE_BYTES : range->start;
    const struct device *device = context_current() ? context_current()->device : allocation->device;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return (uintptr_t)object_handle(allocation->object.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return host_can_use(allocation) && !allocation_is_managed(allocation) ? CU_MEMORYTYPE_HOST
                                                                              : CU_MEMORYTYPE_DEVICE;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return address;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return host_can_use(allocation) ? address : 0;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return allocation->synchronizes || allocation->kind == MEMORY_MANAGED;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return allocation->id;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return allocation_is_managed(allocation);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return allocation->device->ordinal;
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return allocation->kind == MEMORY_DEVICE;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return (is_mapped ? mapping_reservation(allocation) : range)->start;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return (is_mapped ? mapping_reservation(allocation) : range)->size;
    case CU_POINTER_ATTRIBUTE_MAPPED: return true;
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        return physical ? physical->requestedHandleTypes : pool ? pool->properties.handleTypes : 0;
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
        return physical ? physical->allocFlags.gpuDirectRDMACapable
                        : allocation->kind == MEMORY_DEVICE && LIMIT(GPU_DIRECT_RDMA_SUPPORTED);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: return access_flags(page_table_access(address), device);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return (uintptr_t)object_handle(pool);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return allocation->zone ? round_up(range_end(range), PAGE_BYTES) - first_page : range->size;
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return first_page;
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return first_page / PAGE_BYTES;
    default: return 0;
    }
}

static CUresult check_attribute(CUpointer_attribute attribute, const void *place)
{
    if (attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS)
        return driver_gap("CU_POINTER_ATTRIBUTE_P2P_TOKENS", "there is no kernel driver to give them to");
    return place && (unsigned)attribute < COUNT_OF(sizes) && sizes[attribute] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void store(void *place, CUpointer_attribute attribute, uint64_t value)
{
    uint32_t narrow = (uint32_t)value;
    memcpy(place, sizes[attribute] == sizeof narrow ? (void *)&narrow : &value, sizes[attribute]);
}

static const struct allocation *live_allocation_at(uint64_t address)
{
    const struct allocation *allocation = allocation_at(address);
    return allocation && !allocation_is_dormant(allocation) ? allocation : NULL;
}

CUresult driver_cuPointerGetAttribute(void *place, CUpointer_attribute attribute, CUdeviceptr address)
{
    const struct allocation *allocation = live_allocation_at(address);
    TRY(check_attribute(attribute, place));
    if (!allocation || (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !host_can_use(allocation)))
        return CUDA_ERROR_INVALID_VALUE;
    store(place, attribute, value_of(attribute, allocation, address));
    return CUDA_SUCCESS;
}

CUresult driver_cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **places,
                                       CUdeviceptr address)
{
    const struct allocation *allocation = live_allocation_at(address);
    if (!count || !attributes || !places)
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        TRY(check_attribute(attributes[i], places[i]));
        uint64_t unknown = attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? (uint64_t)CU_DEVICE_INVALID
                           : attributes[i] == CU_POINTER_ATTRIBUTE_HOST_POINTER ? address
                                                                                : 0;
        store(places[i], attributes[i], allocation ? value_of(attributes[i], allocation, address) : unknown);
    }
    return CUDA_SUCCESS;
}

CUresult driver_cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    struct allocation *allocation = allocation_at(address);
    if (!value || !allocation || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDA_ERROR_INVALID_VALUE;
    allocation->synchronizes = *(const unsigned *)value;
    return CUDA_SUCCESS;
}
