/* The memory that the program has, or had: allocations, variables, and blocks of the device heap.
 *
 * An object's life is that of stream order: one from a pool or a graph ends when its stream gets to the free, and
 * each launch of a graph that allocates makes a new one. So what is live at an address while work runs is what the
 * work may use. The record of a freed object is kept until a million others were freed. Any thread may call these. */
#pragma once
#include <stdatomic.h>

#include "base/text.h"
#include "check/finding.h"
#include "device/ranges.h"
#include "events/events.h"

enum { OBJECT_NUMBER_BITS = 24, OBJECTS_PER_PAGE = 4096 };

struct memory_object {
    struct range range;
    char *host;      /* Where cusim reaches its first byte. */
    uint32_t number; /* Never 0. */
    enum memory_kind kind;
    int device;
    bool is_heap_block; /* From malloc in a kernel. It lies within an object of MEMORY_INTERNAL. */
    bool is_array;      /* The memory behind a CUDA array, which is of MEMORY_INTERNAL too. */
    _Atomic bool is_freed;
    _Atomic bool is_exported;                    /* Another process may read and write it. */
    bool is_listed;                              /* It can be found by its address. */
    const char *name;                            /* Of a variable, or NULL. */
    const struct place *allocated_at, *freed_at; /* The second is set when the free is submitted. */
    /* The works that do so in stream order, or 0. Every use must follow the first and precede the second. */
    _Atomic uint64_t allocated_by, freed_by;
    void *shadow;            /* Belongs to check/kernels. */
    struct staging *staging; /* Belongs to staging.c. */
    struct memory_object *next_freed;
};

extern struct memory_object *object_pages[(1 << OBJECT_NUMBER_BITS) / OBJECTS_PER_PAGE];

/* Only for a number that was given out. */
static inline struct memory_object *object_numbered(uint32_t number)
{
    return &object_pages[number / OBJECTS_PER_PAGE][number % OBJECTS_PER_PAGE];
}

/* The object at an address: the live one, else the last that was freed there, else NULL. A block of the heap goes
 * before the heap. Takes no lock if this thread has lately found the same object. */
struct memory_object *object_at(uint64_t address);
/* The object that is closest to an address outside all, within `reach` bytes, or NULL. */
struct memory_object *object_near(uint64_t address, uint64_t reach);

/* For malloc in kernels. Blocks that are live at exit are reported as leaks. NULL if memory ran out. */
struct memory_object *object_add_heap_block(uint64_t address, uint64_t size, const struct place *place);
/* False if it was freed before. */
bool object_mark_freed(struct memory_object *object, const struct place *place, uint64_t work);

/* Appends such as "a device allocation of 256 bytes" or "the variable table of 64 bytes". */
void object_describe(const struct memory_object *object, struct text *text);
/* Adds "allocated here" and, if it was, "freed here" to a finding's related sites. */
void object_relate(const struct memory_object *object, struct finding *finding);

static inline bool object_is_on_host(const struct memory_object *object)
{
    return (uintptr_t)object->host == object->range.start;
}

/* The rest is for lives.c, and takes the lock. A new object is not yet listed; NULL if memory ran out. */
struct memory_object *object_create_like(const struct memory_object *model);
/* Lets it be found, in place of the freed ones there. False if a live one is in the way. */
bool object_list(struct memory_object *object);
void object_unlist(struct memory_object *object);
/* The first live one that shares a byte with these, the driver's own apart. */
struct memory_object *object_live_within(uint64_t address, uint64_t size);
struct memory_object *object_of_driver_at(uint64_t address);
/* Numbers go from 1 up to this. */
uint32_t objects_last_number(void);
