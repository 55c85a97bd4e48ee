/* Allocations: every range of memory that the driver knows by address. */
#pragma once
#include "base/host_access.h"
#include "driver/context.h"
#include "events/events.h"

/* Closing it frees it. Its context may be NULL, and then it outlives all contexts. */
struct allocation {
    struct object object;
    struct range range; /* Exactly the bytes that were asked for. */
    enum memory_kind kind;
    struct device *device;
    char *host; /* Where the driver reaches its first byte. */
    uint64_t id;
    unsigned flags; /* Of pinned and registered memory. */
    bool synchronizes;
    struct advice *advice; /* For each page of managed memory, or NULL. */
    struct zone *zone;     /* Whose memory it is. NULL if it is the program's. */
    struct range block;    /* Its own part of that zone, or empty if the memory belongs to `owner`. */
    void *owner;
    void (*release)(struct allocation *allocation); /* Called when it is closed, or NULL. */
};

extern const struct object_class allocation_class;

static inline bool memory_is_on_host(enum memory_kind kind)
{
    return kind >= MEMORY_MANAGED;
}

/* For pinned and managed memory. */
struct zone *host_zone(void);
/* For addresses whose memory comes from a file. */
struct zone *mapping_zone(void);

/* Like zone_allocate(), but takes back what pools do not use before it gives up. */
bool memory_take_block(struct zone *zone, struct range *block, struct access access);

/* New memory on the context's device, or on the host if that is where `kind` lives. Its contents are arbitrary. */
CUresult allocation_create(enum memory_kind kind, struct context *context, uint64_t size, struct allocation **result);
/* An allocation without a place yet. Give it one with either of the next two.
 * The first accepts NULL, and closes the allocation if it fails. */
struct allocation *allocation_prepare(enum memory_kind kind, struct context *context, struct device *device);
CUresult allocation_take_block(struct allocation *allocation, struct zone *zone, uint64_t size, struct access access);
void allocation_settle(struct allocation *allocation, struct zone *zone, uint64_t address, uint64_t size);
/* Zeroes a new allocation, without committing pages that are zero already. */
void allocation_clear(struct allocation *allocation);
/* Takes it out of the program's sight, ahead of being closed. */
void allocation_withdraw(struct allocation *allocation);
/* Waits for its context, if it has one, and closes it. */
CUresult allocation_free(struct allocation *allocation);

/* The lowest allocation that shares a byte with these, or NULL. */
struct allocation *allocation_overlapping(uint64_t address, uint64_t size);
/* The allocation at an address, or NULL. The driver's own are not found. */
struct allocation *allocation_at(uint64_t address);
/* The same if all of the bytes may be read, or written. They may span neighbouring mappings. */
struct allocation *allocation_holding(uint64_t address, uint64_t size, bool write);
/* The allocation of this kind that starts exactly there, or NULL. */
struct allocation *allocation_starting(uint64_t address, enum memory_kind kind);

/* The allocation that cuMemFree would take. */
CUresult allocation_to_free(uint64_t address, struct allocation **result);

static inline char *allocation_host(const struct allocation *allocation, uint64_t address)
{
    return allocation->host + (address - allocation->range.start);
}

/* The status for a device that had no room, with a message if the host is the cause. */
CUresult memory_exhausted(const struct device *device, uint64_t size);
