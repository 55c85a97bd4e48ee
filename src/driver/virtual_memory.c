#include "driver/virtual_memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/pool.h"
#include "driver/sharing.h"
#include "driver/task.h"

/* Memory that has no address yet. It stays open while the program holds its handle or it is mapped. */
struct physical {
    struct object object;
    CUmemAllocationProp properties;
    size_t users, mappings; /* Its mappings are among its users. */
    uint64_t size;
    struct zone *zone; /* Where it counts as used. NULL if it was imported. */
    struct range block;
    /* Memory that can be exported has a file of its own, so that it can outlive this process's use of it. The rest
     * is in its zone's file: programs make thousands, and descriptors are few. */
    bool owns_file;
    int file;
    uint64_t offset;
};

struct reservation {
    struct range range, block;
};

struct mapping {
    struct physical *physical;
    const struct reservation *reservation;
    CUmemAccess_flags host_access;
};

/* What an exported file holds after the memory. */
struct trailer {
    uint64_t mark;
    CUmemAllocationProp properties;
};

#define TRAILER_MARK UINT64_C(0x6d656d6d69737563)

static struct range *reservations;

static void close_physical(void *object)
{
    struct physical *physical = object;
    if (physical->owns_file)
        close(physical->file);
    if (physical->zone)
        zone_free(physical->zone, &physical->block);
}

static const struct object_class physical_class = {sizeof(struct physical), .close = close_physical};

static struct physical *find_physical(CUmemGenericAllocationHandle handle)
{
    return object_find(&physical_class, (void *)(uintptr_t)handle);
}

static void drop_user(struct physical *physical)
{
    if (!--physical->users)
        object_close(physical);
}

const CUmemAllocationProp *mapping_properties(const struct allocation *mapping)
{
    return &((const struct mapping *)mapping->owner)->physical->properties;
}

const struct range *mapping_reservation(const struct allocation *mapping)
{
    return &((const struct mapping *)mapping->owner)->reservation->range;
}

CUresult driver_cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr wish,
                                    unsigned long long flags)
{
    if (!address || !size || size % PAGE_BYTES || wish % sysconf(_SC_PAGESIZE) || flags ||
        (alignment && !is_power_of_two(alignment)))
        return CUDA_ERROR_INVALID_VALUE;
    struct reservation *reservation = malloc(sizeof *reservation);
    if (!reservation)
        return CUDA_ERROR_OUT_OF_MEMORY;
    reservation->block = (struct range){.start = wish, .size = size};
    if (!zone_allocate(mapping_zone(), &reservation->block, alignment, access_for(0))) {
        free(reservation);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    reservation->range = reservation->block;
    ranges_insert(&reservations, &reservation->range);
    return GIVE(address, reservation->range.start);
}

static struct reservation *reservation_at(uint64_t address)
{
    struct range *range = ranges_find(reservations, address, 1);
    return range ? CONTAINER(range, struct reservation, range) : NULL;
}

CUresult driver_cuMemAddressFree(CUdeviceptr address, size_t size)
{
    struct reservation *reservation = reservation_at(address);
    if (!reservation || reservation->range.start != address || reservation->range.size != size ||
        allocation_overlapping(address, size))
        return CUDA_ERROR_INVALID_VALUE;
    ranges_remove(&reservations, &reservation->range);
    zone_free(mapping_zone(), &reservation->block);
    free(reservation);
    return CUDA_SUCCESS;
}

CUresult check_handle_types(CUmemAllocationHandleType types)
{
    if (types & ~(CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR | CU_MEM_HANDLE_TYPE_FABRIC))
        return CUDA_ERROR_INVALID_VALUE;
    if (types & ~LIMIT(MEMPOOL_SUPPORTED_HANDLE_TYPES))
        return CUDA_ERROR_NOT_SUPPORTED;
    /* As on a machine without an IMEX channel. */
    return types & CU_MEM_HANDLE_TYPE_FABRIC ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
}

static CUresult check_properties(const CUmemAllocationProp *properties)
{
    if (!properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    if (location_is_host(properties->location) || location_device(properties->location))
        return CUDA_SUCCESS;
    return properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE ? CUDA_ERROR_INVALID_DEVICE
                                                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                              CUmemAllocationGranularity_flags option)
{
    if (!properties || (unsigned)option > CU_MEM_ALLOC_GRANULARITY_RECOMMENDED)
        return CUDA_ERROR_INVALID_VALUE;
    return GIVE(granularity, PAGE_BYTES);
}

static CUresult give_file(struct physical *physical)
{
    struct zone *zone = physical->zone;
    if (!physical->properties.requestedHandleTypes) {
        if (!zone_share(zone, physical->block.start, physical->size, false))
            return sharing_failed("create memory");
        physical->file = zone->file;
        physical->offset = physical->block.start - zone->addresses.start;
        return CUDA_SUCCESS;
    }
    struct trailer trailer = {TRAILER_MARK, physical->properties};
    physical->file = memfd_create("cusim", MFD_CLOEXEC);
    physical->owns_file = physical->file >= 0;
    if (!physical->owns_file ||
        pwrite(physical->file, &trailer, sizeof trailer, (off_t)physical->size) != sizeof trailer)
        return sharing_failed("create memory that can be exported");
    return CUDA_SUCCESS;
}

static struct physical *create_physical(const CUmemAllocationProp *properties, uint64_t size)
{
    struct physical *physical = object_create(&physical_class, NULL);
    if (physical) {
        physical->properties = *properties;
        physical->size = physical->block.size = size;
        physical->users = 1;
    }
    return physical;
}

static CUresult give_physical(CUmemGenericAllocationHandle *handle, struct physical *physical, CUresult status)
{
    if (status)
        object_close(physical);
    return status ? status : GIVE(handle, (uintptr_t)physical->object.handle);
}

CUresult driver_cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                            unsigned long long flags)
{
    if (!handle || !size || size % PAGE_BYTES || flags)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_properties(properties));
    TRY(check_handle_types(properties->requestedHandleTypes));
    struct device *device = location_device(properties->location);
    struct zone *zone = device ? &device->memory : host_zone();
    struct physical *physical = create_physical(properties, size);
    if (!physical || !memory_take_block(zone, &physical->block, access_for(0)))
        return give_physical(handle, physical, CUDA_ERROR_OUT_OF_MEMORY);
    physical->zone = zone;
    return give_physical(handle, physical, give_file(physical));
}

CUresult driver_cuMemRelease(CUmemGenericAllocationHandle handle)
{
    struct physical *physical = find_physical(handle);
    if (!physical || physical->users == physical->mappings)
        return CUDA_ERROR_INVALID_VALUE;
    drop_user(physical);
    return CUDA_SUCCESS;
}

CUresult driver_cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    const struct allocation *allocation = allocation_at((uintptr_t)address);
    if (!handle || !allocation || allocation->kind != MEMORY_MAPPED)
        return CUDA_ERROR_INVALID_VALUE;
    struct physical *physical = ((struct mapping *)allocation->owner)->physical;
    physical->users++;
    return give_physical(handle, physical, CUDA_SUCCESS);
}

CUresult driver_cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                       CUmemGenericAllocationHandle handle)
{
    const struct physical *physical = find_physical(handle);
    return physical ? GIVE(properties, physical->properties) : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle handle,
                                             CUmemAllocationHandleType type, unsigned long long flags)
{
    const struct physical *physical = find_physical(handle);
    if (!descriptor || !physical || !physical->owns_file || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || flags)
        return CUDA_ERROR_INVALID_VALUE;
    return descriptor_copy(physical->file, descriptor);
}

CUresult driver_cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor,
                                               CUmemAllocationHandleType type)
{
    int file = (int)(intptr_t)descriptor;
    struct stat status;
    struct trailer trailer;
    if (!handle || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || fstat(file, &status) ||
        status.st_size % PAGE_BYTES != sizeof trailer ||
        pread(file, &trailer, sizeof trailer, status.st_size - (off_t)sizeof trailer) != sizeof trailer ||
        trailer.mark != TRAILER_MARK)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(check_properties(&trailer.properties));
    trailer.properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_NONE;
    struct physical *physical = create_physical(&trailer.properties, status.st_size - sizeof trailer);
    if (!physical)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = descriptor_copy(file, &physical->file);
    physical->owns_file = !result;
    return give_physical(handle, physical, result);
}

static void unmap(struct allocation *allocation)
{
    struct mapping *mapping = allocation->owner;
    zone_protect(allocation->zone, allocation->range.start, allocation->range.size, access_for(0));
    zone_unmap(allocation->zone, allocation->range.start, allocation->range.size);
    mapping->physical->mappings--;
    drop_user(mapping->physical);
    free(mapping);
}

static bool is_reserved(uint64_t address, uint64_t size)
{
    const struct reservation *next = reservation_at(address);
    while (next && range_end(&next->range) - address < size)
        next = reservation_at(range_end(&next->range));
    return next;
}

CUresult driver_cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                         unsigned long long flags)
{
    struct physical *physical = find_physical(handle);
    if (!physical || !size || (address | size) % PAGE_BYTES || flags || !is_reserved(address, size) ||
        allocation_overlapping(address, size))
        return CUDA_ERROR_INVALID_VALUE;
    if (offset || size != physical->size)
        return CUDA_ERROR_NOT_SUPPORTED;

    struct device *device = location_device(physical->properties.location);
    struct mapping *mapping = malloc(sizeof *mapping);
    struct allocation *allocation = allocation_prepare(MEMORY_MAPPED, NULL, device ? device : device_at(0));
    if (!mapping || !allocation || !zone_map(mapping_zone(), address, size, physical->file, physical->offset)) {
        free(mapping);
        object_close(allocation);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *mapping = (struct mapping){physical, reservation_at(address), CU_MEM_ACCESS_FLAGS_PROT_NONE};
    physical->users++;
    physical->mappings++;
    allocation->owner = mapping;
    allocation->release = unmap;
    allocation_settle(allocation, mapping_zone(), address, size);
    return CUDA_SUCCESS;
}

/* Whether the range is exactly a row of whole mappings. */
static bool is_mapped(uint64_t address, uint64_t size)
{
    const struct allocation *next = allocation_starting(address, MEMORY_MAPPED);
    while (next && range_end(&next->range) - address < size)
        next = allocation_starting(range_end(&next->range), MEMORY_MAPPED);
    return next && range_end(&next->range) - address == size;
}

static bool splits_mapping(uint64_t address)
{
    const struct allocation *allocation = allocation_at(address);
    return allocation && allocation->range.start != address;
}

CUresult driver_cuMemUnmap(CUdeviceptr address, size_t size)
{
    if (!size || (address | size) % PAGE_BYTES || !is_reserved(address, size) || splits_mapping(address) ||
        splits_mapping(address + size))
        return CUDA_ERROR_INVALID_VALUE;
    for (struct allocation *next; (next = allocation_overlapping(address, size));)
        object_close(next);
    return CUDA_SUCCESS;
}

static bool flags_are_valid(CUmemAccess_flags flags)
{
    return flags == CU_MEM_ACCESS_FLAGS_PROT_NONE || flags == CU_MEM_ACCESS_FLAGS_PROT_READ ||
           flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

CUresult access_change(struct access *access, const CUmemAccessDesc *description, CUmemLocation home)
{
    const struct device *device = location_device(description->location), *owner = location_device(home);
    if (!device || !flags_are_valid(description->flags))
        return CUDA_ERROR_INVALID_VALUE;
    if (description->flags && owner && owner != device && !device_can_reach(device, owner))
        return CUDA_ERROR_INVALID_DEVICE;
    uint32_t bit = device_bit(device);
    access->read = description->flags ? access->read | bit : access->read & ~bit;
    access->write =
        description->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? access->write | bit : access->write & ~bit;
    return CUDA_SUCCESS;
}

static CUresult set_access(struct allocation *allocation, const CUmemAccessDesc *description)
{
    struct mapping *mapping = allocation->owner;
    const struct physical *physical = mapping->physical;
    const struct range *range = &allocation->range;
    if (location_is_host(description->location)) {
        _Static_assert(CU_MEM_ACCESS_FLAGS_PROT_READWRITE == (PROT_READ | PROT_WRITE), "the flags are mmap's");
        if (!location_is_host(physical->properties.location))
            return CUDA_ERROR_NOT_SUPPORTED;
        if (!flags_are_valid(description->flags))
            return CUDA_ERROR_INVALID_VALUE;
        mapping->host_access = description->flags;
        return zone_reveal(range->start, range->size, (int)description->flags, physical->file, physical->offset)
                   ? CUDA_SUCCESS
                   : CUDA_ERROR_OUT_OF_MEMORY;
    }
    struct access access = page_table_access(range->start);
    TRY(access_change(&access, description, physical->properties.location));
    return zone_protect(allocation->zone, range->start, range->size, access) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult driver_cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *descriptions, size_t count)
{
    if (!descriptions || !count || !is_mapped(address, size))
        return CUDA_ERROR_INVALID_VALUE;
    for (uint64_t at = address; at < address + size; at += allocation_at(at)->range.size)
        for (size_t i = 0; i < count; i++)
            TRY(set_access(allocation_at(at), &descriptions[i]));
    return CUDA_SUCCESS;
}

CUresult driver_cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address)
{
    const struct allocation *allocation = allocation_at(address);
    if (!location || !allocation || allocation->kind != MEMORY_MAPPED)
        return CUDA_ERROR_INVALID_VALUE;
    if (location_is_host(*location))
        return GIVE(flags, ((const struct mapping *)allocation->owner)->host_access);
    const struct device *device = location_device(*location);
    return device ? GIVE(flags, access_flags(page_table_access(address), device)) : CUDA_ERROR_INVALID_VALUE;
}
