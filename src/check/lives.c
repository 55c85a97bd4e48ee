/* The driver gives out an address when the call is made, and a pool may give it out again while work on the last
 * owner is still queued. So the objects that calls mean are kept apart from those that running work means.
 *
 * The events come under the driver's lock, one at a time. */
#include "check/lives.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/pattern.h"
#include "check/calls.h"
#include "check/order.h"
#include "check/shadow.h"
#include "check/staging.h"
#include "check/state.h"

struct tag {
    struct range range;
    struct memory_object *object;
};

/* By address, and by the number of the work that will allocate or free them. */
static struct range *named, *scheduled;

static struct memory_object *take_tag(struct range **set, uint64_t key)
{
    state_lock();
    struct tag *tag = (struct tag *)ranges_find(*set, key, 1);
    struct memory_object *object = tag ? tag->object : NULL;
    if (tag)
        ranges_remove(set, &tag->range);
    state_unlock();
    free(tag);
    return object;
}

static void add_tag(struct range **set, uint64_t key, uint64_t size, struct memory_object *object)
{
    struct tag *tag = malloc(sizeof *tag);
    if (!tag)
        return;
    *tag = (struct tag){{.start = key, .size = size}, object};
    state_lock();
    for (const struct range *old; (old = ranges_find(*set, key, size));)
        take_tag(set, old->start);
    ranges_insert(set, &tag->range);
    state_unlock();
}

struct memory_object *lives_object_named(uint64_t address)
{
    state_lock();
    const struct tag *tag = (struct tag *)ranges_find(named, address, 1);
    struct memory_object *object = tag && tag->object->kind != MEMORY_GRAPH ? tag->object : object_at(address);
    state_unlock();
    return object;
}

static void begin(struct memory_object *object)
{
    staging_add(object);
    shadow_object_allocated(object);
}

static void end(struct memory_object *object, const struct place *place, uint64_t work)
{
    if (!object || !object_mark_freed(object, place, work))
        return;
    for (struct memory_object *block; object->kind == MEMORY_INTERNAL &&
                                      (block = object_live_within(object->range.start, object->range.size)) &&
                                      block->is_heap_block;)
        object_mark_freed(block, place, 0);
    shadow_object_freed(object);
    staging_remove(object);
    /* It is the host's ordinary memory again. */
    if (object->kind == MEMORY_REGISTERED)
        object_unlist(object);
}

void lives_memory_allocated(const struct allocation_event *allocation)
{
    bool is_graphs = allocation->kind == MEMORY_GRAPH;
    struct memory_object *object = object_create_like(&(struct memory_object){
        .range = {.start = allocation->address, .size = allocation->size},
        .host = allocation->host,
        .kind = allocation->kind,
        .device = allocation->device,
        .is_array = allocation->kind == MEMORY_INTERNAL && calls_create_array(),
        .is_freed = is_graphs, /* It is only the model for those that launches will make. */
        .allocated_at = calls_place(),
    });
    if (!object)
        return;
    if (is_graphs || object->kind == MEMORY_POOLED)
        add_tag(&named, allocation->address, allocation->size, object);
    if (!is_graphs)
        begin(object);
    object_list(object);
}

void lives_memory_freed(const struct allocation_event *allocation)
{
    const struct place *place = calls_place();
    if (allocation->kind == MEMORY_POOLED) {
        end(take_tag(&named, allocation->address), place, 0);
        return;
    }
    if (allocation->kind == MEMORY_GRAPH)
        take_tag(&named, allocation->address);
    for (struct memory_object *object; (object = object_live_within(allocation->address, allocation->size));)
        end(object, place, 0);
    if (allocation->kind == MEMORY_INTERNAL)
        end(object_of_driver_at(allocation->address), place, 0);
}

void lives_variable_placed(uint64_t address, const char *name)
{
    struct memory_object *object = object_at(address);
    if (object)
        object->name = state_string(name);
}

void lives_memory_exported(uint64_t address)
{
    struct memory_object *object = lives_object_named(address);
    if (object)
        object->is_exported = true;
}

void lives_graph_memory_freed(uint64_t address, uint64_t work)
{
    end(object_live_within(address, 1), work ? order_site(work, NULL).place : calls_place(), work);
}

static struct memory_object *tagged(uint64_t address)
{
    const struct tag *tag = (struct tag *)ranges_find(named, address, 1);
    return tag ? tag->object : NULL;
}

void lives_work_created(const struct creation_event *creation)
{
    struct memory_object *object = creation->address ? tagged(creation->address) : NULL;
    if (creation->kind == WORK_FREE && !object)
        object = object_live_within(creation->address, 1);
    if (!object || object->kind == MEMORY_GRAPH)
        return;
    add_tag(&scheduled, creation->work, 1, object);
    if (creation->kind == WORK_ALLOCATE) {
        object->allocated_by = creation->work;
    } else {
        object->freed_at = calls_place();
        take_tag(&named, creation->address);
    }
}

static void allocate_for_graph(const struct start_event *start)
{
    const struct memory_object *model = tagged(start->address);
    /* A launch may free what the last one left. */
    end(object_live_within(start->address, 1), order_site(start->work, NULL).place, start->work);
    struct memory_object *object =
        model ? object_create_like(&(struct memory_object){.range = {.start = start->address, .size = start->size},
                                                           .host = model->host,
                                                           .kind = MEMORY_GRAPH,
                                                           .device = model->device,
                                                           .allocated_at = model->allocated_at,
                                                           .allocated_by = start->work})
              : NULL;
    if (object) {
        begin(object);
        object_list(object);
    }
}

void lives_work_started(const struct start_event *start)
{
    if (start->kind != WORK_ALLOCATE && start->kind != WORK_FREE)
        return;
    struct memory_object *object = take_tag(&scheduled, start->work);
    if (start->kind == WORK_FREE && object)
        end(object, object->freed_at, start->work);
    else if (start->kind == WORK_FREE)
        lives_graph_memory_freed(start->address, start->work);
    else if (!object)
        allocate_for_graph(start);
    else if (!object->is_freed)
        object_list(object);
}

/* PyTorch's allocators keep their blocks for reuse until the process ends, whatever becomes of the tensors. */
static bool is_cached_by_pytorch(const struct memory_object *object)
{
    static const char *const allocators[] = {"*/libc10_cuda.so", "*/libtorch_cuda.so"};
    const void *const *frames;
    Dl_info caller;
    return place_frames(object->allocated_at, &frames) && dladdr(frames[0], &caller) &&
           path_matches_any(allocators, COUNT_OF(allocators), caller.dli_fname);
}

/* A free that is still queued at exit counts. What another process lent is that one's to free. */
static bool is_leak(const struct memory_object *object)
{
    const uint32_t unowned =
        1 << MEMORY_VARIABLE | 1 << MEMORY_INTERNAL | 1 << MEMORY_IMPORTED | 1 << MEMORY_REGISTERED;
    return !object->is_freed && !object->freed_at && !object->name &&
           (object->is_array || !(unowned >> object->kind & 1)) && !is_cached_by_pytorch(object);
}

static const char *advice_for_leak(const struct memory_object *object)
{
    if (object->is_heap_block)
        return "call free or delete in a kernel; the heap outlives the thread that took from it";
    if (object->is_array)
        return "call cudaFreeArray on every path, or let a destructor do it";
    switch (object->kind) {
    case MEMORY_PINNED: return "call cudaFreeHost on every path, or let a destructor do it";
    case MEMORY_MAPPED: return "call cuMemUnmap and cuMemRelease on every path";
    case MEMORY_POOLED:
    case MEMORY_GRAPH: return "call cudaFreeAsync on every path; destroying a stream, a pool or a graph frees nothing";
    default: return "call cudaFree on every path, or let a destructor do it";
    }
}

void lives_report_leaks(void)
{
    for (uint32_t number = 1; number <= objects_last_number(); number++) {
        const struct memory_object *object = object_numbered(number);
        if (!is_leak(object) || finding_repeats(FINDING_LEAK, object->allocated_at, NULL, 1))
            continue;
        struct text text = {0};
        object_describe(object, &text);
        text_format(&text, " is never freed");
        finding_report(&(struct finding){FINDING_LEAK, text_string(&text), advice_for_leak(object),
                                         .site.place = object->allocated_at});
        text_release(&text);
    }
}
