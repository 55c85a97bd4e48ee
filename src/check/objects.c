#include "check/objects.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/demangle.h"
#include "check/state.h"

enum { MOST_FREED = 1 << 20, RECENT_COUNT = 8 };

struct memory_object *object_pages[(1 << OBJECT_NUMBER_BITS) / OBJECTS_PER_PAGE];

/* The driver's own allocations hold others: variables, and blocks of the heap. */
static struct range *inner, *outer;
static uint32_t last_number, freed_count;
static struct memory_object *oldest_freed, *newest_freed;

static struct range **set_of(const struct memory_object *object)
{
    return object->kind == MEMORY_INTERNAL ? &outer : &inner;
}

static struct memory_object *first_within(struct range *set, uint64_t address, uint64_t size)
{
    _Static_assert(offsetof(struct memory_object, range) == 0, "a range is its object");
    return (struct memory_object *)ranges_find(set, address, size);
}

static struct memory_object *first_live(struct range *set, uint64_t address, uint64_t size)
{
    uint64_t end = address + size;
    struct memory_object *object = first_within(set, address, size);
    while (object && object->is_freed)
        object = range_end(&object->range) < end
                     ? first_within(set, range_end(&object->range), end - range_end(&object->range))
                     : NULL;
    return object;
}

struct memory_object *object_live_within(uint64_t address, uint64_t size)
{
    state_lock();
    struct memory_object *object = first_live(inner, address, size);
    state_unlock();
    return object;
}

struct memory_object *object_of_driver_at(uint64_t address)
{
    state_lock();
    struct memory_object *object = first_within(outer, address, 1);
    state_unlock();
    return object;
}

struct memory_object *object_at(uint64_t address)
{
    static _Thread_local struct memory_object *recent[RECENT_COUNT];
    static _Thread_local unsigned next;
    for (size_t index = 0; index < RECENT_COUNT && recent[index]; index++) {
        const struct memory_object *object = recent[index];
        if (!object->is_freed && range_holds(&object->range, address, 1) && object->is_listed &&
            object->kind != MEMORY_INTERNAL)
            return recent[index];
    }
    state_lock();
    struct memory_object *object = first_within(inner, address, 1);
    state_unlock();
    if (object && !object->is_freed)
        recent[next++ % RECENT_COUNT] = object;
    return object ? object : object_of_driver_at(address);
}

struct memory_object *object_near(uint64_t address, uint64_t reach)
{
    state_lock();
    struct memory_object *before = NULL, *after = first_within(inner, address, reach);
    for (struct range *node = inner; node; node = node->start <= address ? node->right : node->left)
        if (node->start <= address)
            before = (struct memory_object *)node;
    state_unlock();
    uint64_t behind = before ? address - MINIMUM(address, range_end(&before->range)) : UINT64_MAX;
    if (after && after->range.start - address < behind)
        return after;
    return behind < reach ? before : NULL;
}

uint32_t objects_last_number(void)
{
    return last_number;
}

static struct memory_object *take_record(void)
{
    if (freed_count > MOST_FREED) {
        struct memory_object *object = oldest_freed;
        oldest_freed = object->next_freed;
        freed_count--;
        object_unlist(object);
        return object;
    }
    uint32_t number = last_number + 1, page = number / OBJECTS_PER_PAGE;
    if (page == COUNT_OF(object_pages) ||
        (!object_pages[page] && !(object_pages[page] = calloc(OBJECTS_PER_PAGE, sizeof(struct memory_object)))))
        return NULL;
    object_numbered(number)->number = last_number = number;
    return object_numbered(number);
}

struct memory_object *object_create_like(const struct memory_object *model)
{
    state_lock();
    struct memory_object *object = take_record();
    if (object) {
        uint32_t number = object->number;
        *object = *model;
        object->number = number;
    }
    state_unlock();
    return object;
}

void object_unlist(struct memory_object *object)
{
    state_lock();
    if (object->is_listed && object->range.size)
        ranges_remove(set_of(object), &object->range);
    object->is_listed = false;
    state_unlock();
}

bool object_list(struct memory_object *object)
{
    uint64_t start = object->range.start, size = object->range.size;
    state_lock();
    if (!object->is_listed && !first_live(*set_of(object), start, size)) {
        for (struct memory_object *old; (old = first_within(*set_of(object), start, size));)
            object_unlist(old);
        for (struct memory_object *old; (old = first_within(inner, start, size)) && old->is_freed;)
            object_unlist(old);
        if (size)
            ranges_insert(set_of(object), &object->range);
        object->is_listed = true;
    }
    bool is_listed = object->is_listed;
    state_unlock();
    return is_listed;
}

bool object_mark_freed(struct memory_object *object, const struct place *place, uint64_t work)
{
    state_lock();
    bool was_live = !object->is_freed;
    if (was_live) {
        object->freed_at = place;
        object->freed_by = work;
        object->is_freed = true;
        *(freed_count++ ? &newest_freed->next_freed : &oldest_freed) = object;
        newest_freed = object;
    }
    state_unlock();
    return was_live;
}

struct memory_object *object_add_heap_block(uint64_t address, uint64_t size, const struct place *place)
{
    state_lock();
    const struct memory_object *heap = first_within(outer, address, 1);
    struct memory_object *block = NULL;
    if (heap)
        block = object_create_like(&(struct memory_object){.range = {.start = address, .size = MAXIMUM(size, 1)},
                                                           .host = heap->host + (address - heap->range.start),
                                                           .kind = MEMORY_DEVICE,
                                                           .device = heap->device,
                                                           .is_heap_block = true,
                                                           .allocated_at = place});
    /* The heap has given this out again, so whatever is there was freed where no probe saw it. */
    for (struct memory_object *old; block && (old = first_live(inner, address, block->range.size));)
        object_mark_freed(old, NULL, 0);
    if (block)
        object_list(block);
    state_unlock();
    return block;
}

void object_describe(const struct memory_object *object, struct text *text)
{
    static const char *const nouns[] = {
        [MEMORY_DEVICE] = "a device allocation",      [MEMORY_POOLED] = "a stream-ordered allocation",
        [MEMORY_GRAPH] = "a graph's allocation",      [MEMORY_VARIABLE] = "a variable",
        [MEMORY_INTERNAL] = "an area of the driver",  [MEMORY_MAPPED] = "a mapping",
        [MEMORY_IMPORTED] = "an imported allocation", [MEMORY_MANAGED] = "a managed allocation",
        [MEMORY_PINNED] = "a pinned allocation",      [MEMORY_REGISTERED] = "a registered buffer",
    };
    char *demangled = object->name ? demangle(object->name) : NULL;
    if (object->name)
        text_format(text, "the variable %s", demangled ? demangled : object->name);
    else if (object->is_heap_block || object->is_array)
        text_format(text, object->is_array ? "a CUDA array" : "a block of the device heap");
    else
        text_format(text, "%s", nouns[object->kind]);
    text_format(text, " of %" PRIu64 " byte%s", object->range.size, object->range.size == 1 ? "" : "s");
    free(demangled);
}

void object_relate(const struct memory_object *object, struct finding *finding)
{
    const char *label = object->kind == MEMORY_REGISTERED ? "registered here" : "allocated here";
    if (!object->name)
        finding_relate(finding, (struct site){.label = label, .place = object->allocated_at});
    finding_relate(finding, (struct site){.label = "freed here", .place = object->freed_at});
}
