#include "trace/work.h"

#include <errno.h>

#include "base/settings.h"
#include "events/events.h"
#include "records/channel.h"
#include "trace/kernels.h"
#include "trace/names.h"

/* Work without a name takes no time, and is not drawn. */
static const char *const work_names[WORK_CUSTOM + 1] = {
    [WORK_KERNEL] = "kernel",
    [WORK_COPY] = "copy",
    [WORK_FILL] = "fill",
    [WORK_HOST] = "host function",
    [WORK_LIBRARY] = "library",
    [WORK_RECORD] = "record event",
    [WORK_WAIT] = "wait for event",
    [WORK_VALUES] = "memory operations",
    [WORK_ALLOCATE] = "allocate",
    [WORK_FREE] = "free",
    [WORK_CUSTOM] = "graph boundary",
};

bool trace_has_timeline(void)
{
    return settings()->trace.is_on && settings()->trace.timeline && channel_exists(TOOL_TRACE);
}

void trace_send(json_t *record)
{
    int saved_errno = errno;
    channel_send(TOOL_TRACE, record, false);
    json_decref(record);
    errno = saved_errno;
}

static void work_submitted(const struct work_event *work)
{
    /* The program holds no handle of a thread's default stream. */
    json_t *name = work->stream_kind == STREAM_LEGACY
                       ? json_string("stream 0")
                       : names_handle("stream", (uintptr_t)work->stream_handle, NAME_IF_KNOWN);
    trace_send(record_new("submitted", "{sI sI so sI}", "work", (json_int_t)work->work, "stream",
                          (json_int_t)work->stream, "track", name ? name : json_string("stream per-thread"), "follows",
                          (json_int_t)work->record));
}

static const char *side(enum memory_kind kind)
{
    return kind == MEMORY_MANAGED ? "managed" : kind > MEMORY_MANAGED ? "host" : "device";
}

static void work_started(const struct start_event *start)
{
    /* Custom work that is in a stream begins or ends a graph's launch. Any other is the driver's own affair. */
    const char *category = work_names[start->kind];
    json_t *name = start->kind == WORK_COPY ? json_sprintf("copy %s to %s", side(start->from), side(start->to))
                                            : json_string(start->function ? start->function : category);
    trace_send(record_new("started", "{sI si ss* so* sb sb so*}", "work", (json_int_t)start->work, "device",
                          start->device, "category", category, "name", name, "needs_stream", start->kind == WORK_CUSTOM,
                          "is_signal", start->kind == WORK_RECORD, "details",
                          start->size ? json_pack("{sI}", "bytes", (json_int_t)start->size) : NULL));
}

static void launch_started(const struct launch_event *launch)
{
    const uint32_t *grid = launch->grid, *block = launch->block;
    trace_send(record_new("described", "{sI so s{s[iii] s[iii]}}", "work", (json_int_t)launch->work, "name",
                          record_kernel_title(launch->kernel), "details", "grid", grid[0], grid[1], grid[2], "block",
                          block[0], block[1], block[2]));
}

static void work_finished(uint64_t work)
{
    trace_send(record_new("finished", "{sI}", "work", (json_int_t)work));
}

static void work_awaited(uint64_t work)
{
    trace_send(record_new("awaited", "{sI}", "work", (json_int_t)work));
}

static void count_memory(const struct allocation_event *allocation, json_int_t change)
{
    /* The others are on the host, or are not the program's. */
    if (allocation->kind == MEMORY_INTERNAL || allocation->kind == MEMORY_IMPORTED || allocation->kind > MEMORY_MANAGED)
        return;
    json_t *pool = allocation->pool ? names_handle("pool", (uintptr_t)allocation->pool, NAME_ALWAYS) : NULL;
    trace_send(record_new("memory", "{sI si so* sI}", "address", (json_int_t)allocation->address, "device",
                          allocation->device, "pool", pool, "change", change));
}

static void memory_allocated(const struct allocation_event *allocation)
{
    count_memory(allocation, (json_int_t)allocation->size);
}

static void memory_freed(const struct allocation_event *allocation)
{
    count_memory(allocation, -(json_int_t)allocation->size);
}

void work_subscribe(void)
{
    static struct subscriber subscriber = {
        .work_submitted = work_submitted,
        .work_started = work_started,
        .launch_started = launch_started,
        .work_finished = work_finished,
        .work_awaited = work_awaited,
        .memory_allocated = memory_allocated,
        .memory_freed = memory_freed,
    };
    events_subscribe(&subscriber);
}
