/* Managed memory. It lives on the host, where every device reaches it, so advice and prefetching are only recorded. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/copy.h"
#include "driver/graphs/capture.h"
#include "driver/memory.h"
#include "driver/pool.h"
#include "driver/stream.h"

enum { HOST_BIT = MAXIMUM_DEVICES };

/* What was said about one of the host's pages. Zeros mean nothing was. */
struct advice {
    uint32_t accessed_by; /* A bit for each device, and HOST_BIT. */
    struct place {
        uint8_t type, id;
    } preferred, prefetched;
    bool read_mostly;
};

/* The advice for a range of managed memory. */
struct pages {
    struct advice *first;
    size_t count;
};

CUresult driver_cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    struct allocation *allocation;
    if (!address || !size || (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST))
        return CUDA_ERROR_INVALID_VALUE;
    if (!LIMIT(MANAGED_MEMORY))
        return CUDA_ERROR_NOT_SUPPORTED;
    TRY(capture_forbid_unsafe("memory was allocated"));
    TRY(allocation_create(MEMORY_MANAGED, context_current(), size, &allocation));
    /* Programs count on new managed memory being zero, as it is on a GPU. */
    allocation_clear(allocation);
    return GIVE(address, allocation->range.start);
}

static CUresult find_pages(uint64_t address, size_t size, struct pages *pages)
{
    struct allocation *allocation = allocation_holding(address, size, false);
    if (!size || !allocation || !allocation_is_managed(allocation))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t page = sysconf(_SC_PAGESIZE), origin = allocation->range.start / page;
    if (!allocation->advice)
        allocation->advice =
            calloc(divide_rounding_up(range_end(&allocation->range), page) - origin, sizeof(struct advice));
    if (!allocation->advice)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *pages = (struct pages){allocation->advice + (address / page - origin),
                            divide_rounding_up(address + size, page) - address / page};
    return CUDA_SUCCESS;
}

static CUresult find_place(CUmemLocation location, struct place *place)
{
    if (location.type == CU_MEM_LOCATION_TYPE_DEVICE && !location_device(location))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!location_device(location) && !location_is_host(location))
        return CUDA_ERROR_INVALID_VALUE;
    bool is_current = location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT;
    *place = (struct place){is_current ? CU_MEM_LOCATION_TYPE_HOST_NUMA : location.type,
                            location_device(location) ? location.id : 0};
    return CUDA_SUCCESS;
}

static CUmemLocation location_of(CUdevice device)
{
    return device == CU_DEVICE_CPU ? (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST, .id = 0}
                                   : (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

CUresult driver_cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location)
{
    struct pages pages;
    struct place place = {0};
    if (advice < CU_MEM_ADVISE_SET_READ_MOSTLY || advice > CU_MEM_ADVISE_UNSET_ACCESSED_BY)
        return CUDA_ERROR_INVALID_VALUE;
    if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY)
        TRY(find_place(location, &place));
    TRY(find_pages(address, size, &pages));
    uint32_t bit = 1U << (place.type == CU_MEM_LOCATION_TYPE_DEVICE ? place.id : HOST_BIT);
    for (struct advice *page = pages.first; page < pages.first + pages.count; page++)
        if (advice <= CU_MEM_ADVISE_UNSET_READ_MOSTLY)
            page->read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
        else if (advice <= CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION)
            page->preferred = place;
        else
            page->accessed_by =
                advice == CU_MEM_ADVISE_SET_ACCESSED_BY ? page->accessed_by | bit : page->accessed_by & ~bit;
    return CUDA_SUCCESS;
}

CUresult driver_cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device)
{
    return driver_cuMemAdvise_v2(address, size, advice, location_of(device));
}

static CUresult prefetch(CUdeviceptr address, size_t size, CUmemLocation location)
{
    struct pages pages;
    struct place place;
    TRY(find_place(location, &place));
    TRY(find_pages(address, size, &pages));
    for (size_t i = 0; i < pages.count; i++)
        pages.first[i].prefetched = place;
    return CUDA_SUCCESS;
}

/* These calls move nothing, but they take part in the order between the legacy stream and the others. */
static CUresult submit_marker(struct stream *stream)
{
    struct work *work = work_create(WORK_NOTHING, 0);
    return work ? stream_submit(stream, work, SUBMIT_AND_RETURN) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult driver_cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                                      CUstream handle)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    TRY(flags ? CUDA_ERROR_INVALID_VALUE : prefetch(address, size, location));
    return submit_marker(stream);
}

CUresult driver_cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, CUstream stream)
{
    return driver_cuMemPrefetchAsync_v2(address, size, location_of(device), 0, stream);
}

/* Discarded memory may hold anything, and so also what it held. */
static CUresult check_batch(const CUdeviceptr *addresses, const size_t *sizes, size_t count, unsigned long long flags,
                            CUstream handle, struct stream **stream)
{
    struct pages pages;
    TRY(stream_get(handle, stream));
    if (!addresses || !sizes || !count || flags || (*stream)->kind == STREAM_LEGACY)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < count; i++)
        TRY(find_pages(addresses[i], sizes[i], &pages));
    return CUDA_SUCCESS;
}

CUresult driver_cuMemDiscardBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count, unsigned long long flags,
                                       CUstream handle)
{
    struct stream *stream;
    TRY(check_batch(addresses, sizes, count, flags, handle, &stream));
    return submit_marker(stream);
}

CUresult driver_cuMemPrefetchBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count, CUmemLocation *locations,
                                        size_t *firsts, size_t location_count, unsigned long long flags,
                                        CUstream handle)
{
    struct stream *stream;
    TRY(check_batch(addresses, sizes, count, flags, handle, &stream));
    if (!locations || !batch_indices_are_valid(firsts, location_count, count))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0, at = 0; i < count; i++) {
        at += at + 1 < location_count && firsts[at + 1] == i;
        TRY(prefetch(addresses[i], sizes[i], locations[at]));
    }
    return submit_marker(stream);
}

CUresult driver_cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t size, unsigned flags)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    const struct allocation *allocation = allocation_starting(address, MEMORY_MANAGED);
    if (!allocation || (size && size != allocation->range.size) || !is_power_of_two(flags) ||
        flags > CU_MEM_ATTACH_SINGLE || (flags == CU_MEM_ATTACH_SINGLE && stream->kind == STREAM_LEGACY))
        return CUDA_ERROR_INVALID_VALUE;
    return submit_marker(stream);
}

static struct place common_place(struct place a, struct place b)
{
    return a.type == b.type && a.id == b.id ? a : (struct place){0};
}

static struct advice common_advice(struct pages pages)
{
    struct advice common = *pages.first;
    for (size_t i = 1; i < pages.count; i++) {
        common.accessed_by &= pages.first[i].accessed_by;
        common.read_mostly &= pages.first[i].read_mostly;
        common.preferred = common_place(common.preferred, pages.first[i].preferred);
        common.prefetched = common_place(common.prefetched, pages.first[i].prefetched);
    }
    return common;
}

static int device_of(struct place place)
{
    return place.type == CU_MEM_LOCATION_TYPE_DEVICE ? place.id : place.type ? CU_DEVICE_CPU : CU_DEVICE_INVALID;
}

static int id_of(struct place place)
{
    return place.type == CU_MEM_LOCATION_TYPE_HOST_NUMA ? place.id : device_of(place);
}

static CUresult give_attribute(int *values, size_t size, CUmem_range_attribute attribute, struct advice advice)
{
    if (!values || !size || size % sizeof *values ||
        (size != sizeof *values && attribute != CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY))
        return CUDA_ERROR_INVALID_VALUE;
    switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return GIVE(values, advice.read_mostly);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: return GIVE(values, device_of(advice.preferred));
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: return GIVE(values, advice.preferred.type);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: return GIVE(values, id_of(advice.preferred));
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: return GIVE(values, device_of(advice.prefetched));
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: return GIVE(values, advice.prefetched.type);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: return GIVE(values, id_of(advice.prefetched));
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
        for (size_t i = 0; i < size / sizeof *values; i++, advice.accessed_by &= advice.accessed_by - 1) {
            int bit = __builtin_ffs((int)advice.accessed_by) - 1;
            values[i] = bit < 0 ? CU_DEVICE_INVALID : bit == HOST_BIT ? CU_DEVICE_CPU : bit;
        }
        return CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult driver_cuMemRangeGetAttributes(void **values, size_t *sizes, CUmem_range_attribute *attributes, size_t count,
                                        CUdeviceptr address, size_t size)
{
    struct pages pages;
    if (!values || !sizes || !attributes || !count)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(find_pages(address, size, &pages));
    struct advice advice = common_advice(pages);
    for (size_t i = 0; i < count; i++)
        TRY(give_attribute(values[i], sizes[i], attributes[i], advice));
    return CUDA_SUCCESS;
}

CUresult driver_cuMemRangeGetAttribute(void *value, size_t value_size, CUmem_range_attribute attribute,
                                       CUdeviceptr address, size_t size)
{
    return driver_cuMemRangeGetAttributes(&value, &value_size, &attribute, 1, address, size);
}
