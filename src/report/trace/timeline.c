/* A host thread is the track of its own number. Streams, and the lanes in which graphs run, are threads with numbers
 * beyond any of the kernel's. A slice is written when it ends, from the records that were kept about it. */
#include "report/trace/timeline.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

enum { FIRST_LANE = 1 << 22, LANES_OF_DEVICE = 1 << 16, FIRST_STREAM = 1 << 24 };

#define KEY(number) make_key((char[24]){0}, number)

/* Where a record comes from, and what is remembered about its process. */
struct place {
    struct timeline *timeline;
    int64_t pid, thread, time;
    json_t *tracks;  /* Their names. */
    json_t *lanes;   /* Those that are taken. */
    json_t *work;    /* Unfinished: all its records, merged. */
    json_t *signals; /* Recorded events: the "track" and "time" that arrows to their waiters start from. */
    json_t *pools;   /* The pool of each allocation that has one. */
    json_t *bytes;   /* By counter. */
    json_t *ranges;  /* Open ones: a stack for each thread and domain, and for each identifier. */
};

static const char *make_key(char key[24], int64_t number)
{
    (void)snprintf(key, 24, "%" PRId64, number);
    return key;
}

/* An object's member, which is made by `make` if need be. */
static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static struct place find_place(struct timeline *timeline, const json_t *record)
{
    int64_t pid = record_number(record, "pid");
    json_t *process = member(timeline->processes, KEY(pid), json_object);
    json_object_set_new(process, "pid", json_integer(pid));
#define PART(name) .name = member(process, #name, json_object)
    return (struct place){timeline,
                          pid,
                          record_number(record, "thread"),
                          record_number(record, "time"),
                          PART(tracks),
                          PART(lanes),
                          PART(work),
                          PART(signals),
                          PART(pools),
                          PART(bytes),
                          PART(ranges)};
#undef PART
}

/* Further fields are as json_pack() takes them. */
static void emit(const struct place *place, const char *phase, int64_t track, int64_t time, const char *format, ...)
{
    struct timeline *timeline = place->timeline;
    json_t *event = json_pack("{ss sI sI sf}", "ph", phase, "pid", (json_int_t)place->pid, "tid", (json_int_t)track,
                              "ts", (double)(time - timeline->origin) / 1e3);
    va_list fields;
    va_start(fields, format);
    json_object_update_new(event, json_vpack_ex(NULL, 0, format, fields));
    va_end(fields);
    (void)fputs(timeline->has_events ? ",\n" : "\n", timeline->file);
    timeline->has_events = true;
    json_dumpf(event, timeline->file, JSON_COMPACT | JSON_REAL_PRECISION(DBL_DIG));
    json_decref(event);
}

/* Takes over `name`. */
static void name_track(const struct place *place, int64_t track, json_t *name, bool rename)
{
    if (rename || !json_object_get(place->tracks, KEY(track))) {
        json_object_set(place->tracks, KEY(track), name);
        emit(place, "M", track, place->timeline->origin, "{ss s{sO}}", "name", "thread_name", "args", "name", name);
    }
    json_decref(name);
}

static void name_thread(const struct place *place)
{
    name_track(place, place->thread, json_string(place->thread == place->pid ? "main thread" : "thread"), false);
}

static void draw_slice(const struct place *place, int64_t track, int64_t start, int64_t end, const char *category,
                       const char *name, json_t *details)
{
    emit(place, "X", track, start, "{sf ss ss sO*}", "dur", (double)(end - start) / 1e3, "cat", category, "name", name,
         "args", details);
}

/* Each end belongs to the slice that encloses it. */
static void draw_arrow(const struct place *place, const char *name, int64_t from, int64_t start, int64_t to,
                       int64_t end)
{
    json_int_t id = ++place->timeline->last_id;
    emit(place, "s", from, start, "{ss ss sI}", "cat", name, "name", name, "id", id);
    emit(place, "f", to, end, "{ss ss sI ss}", "cat", name, "name", name, "id", id, "bp", "e");
}

static void draw_signal(const struct place *place, int64_t work, int64_t track, int64_t time)
{
    const json_t *signal = json_object_get(place->signals, KEY(work));
    if (signal)
        draw_arrow(place, "event", record_number(signal, "track"), record_number(signal, "time"), track, time);
}

static void take_call(const struct place *place, json_t *call)
{
    json_t *details = json_pack("{sO* sO*}", "arguments", json_object_get(call, "arguments"), "result",
                                json_object_get(call, "result"));
    name_thread(place);
    draw_slice(place, place->thread, place->time, place->time + record_number(call, "duration"), "call",
               record_string(call, "function"), details);
    json_decref(details);
}

static json_t *find_work(const struct place *place, const json_t *record)
{
    return member(place->work, KEY(record_number(record, "work")), json_object);
}

static void take_submitted(const struct place *place, json_t *record)
{
    json_object_set(find_work(place, record), "submitted", record);
}

static int64_t take_lane(const struct place *place, int device)
{
    int64_t first = FIRST_LANE + (int64_t)device * LANES_OF_DEVICE, lane = first;
    while (json_object_get(place->lanes, KEY(lane)))
        lane++;
    json_object_set_new(place->lanes, KEY(lane), json_true());
    name_track(place, lane, json_sprintf("device %d graph lane %" PRId64, device, lane - first + 1), false);
    return lane;
}

/* A wait starts again each time that it is looked at. */
static void take_started(const struct place *place, json_t *record)
{
    json_t *work = find_work(place, record);
    const json_t *submitted = json_object_get(work, "submitted");
    if (json_object_get(work, "track") || !json_object_get(record, "name") ||
        (!submitted && record_flag(record, "needs_stream")))
        return;
    int device = (int)record_number(record, "device");
    int64_t track = submitted ? FIRST_STREAM + record_number(submitted, "stream") : take_lane(place, device);
    name_track(place, track, json_sprintf("device %d %s", device, record_string(submitted, "track")), false);
    json_object_update(work, record);
    json_object_set_new(work, "track", json_integer(track));
}

static void take_described(const struct place *place, json_t *record)
{
    json_object_del(record, "time");
    json_object_update(find_work(place, record), record);
}

static void draw_work(const struct place *place, const json_t *work)
{
    const json_t *submitted = json_object_get(work, "submitted");
    int64_t track = record_number(work, "track"), start = record_number(work, "time");
    if (!track)
        return;
    draw_slice(place, track, start, place->time, record_string(work, "category"), record_string(work, "name"),
               json_object_get(work, "details"));
    json_object_del(place->lanes, KEY(track));
    if (submitted)
        draw_arrow(place, "submission", record_number(submitted, "thread"), record_number(submitted, "time"), track,
                   start);
    draw_signal(place, record_number(submitted, "follows"), track, start);
    if (record_flag(work, "is_signal"))
        json_object_set_new(place->signals, KEY(record_number(work, "work")),
                            json_pack("{sI sI}", "track", (json_int_t)track, "time", (json_int_t)start));
}

static void take_finished(const struct place *place, json_t *record)
{
    draw_work(place, find_work(place, record));
    json_object_del(place->work, KEY(record_number(record, "work")));
}

static void take_awaited(const struct place *place, json_t *record)
{
    draw_signal(place, record_number(record, "work"), place->thread, place->time);
}

/* Takes over `name`. */
static void count_bytes(const struct place *place, json_t *name, int64_t change)
{
    json_int_t bytes = record_number(place->bytes, json_string_value(name)) + change;
    json_object_set_new(place->bytes, json_string_value(name), json_integer(bytes));
    emit(place, "C", place->pid, place->time, "{so s{sI}}", "name", name, "args", "bytes", bytes);
}

/* An allocation may outlive its pool's handle. */
static void take_memory(const struct place *place, json_t *record)
{
    const char *address = KEY(record_number(record, "address"));
    int64_t change = record_number(record, "change");
    count_bytes(place, json_sprintf("device %d memory", (int)record_number(record, "device")), change);
    if (change > 0)
        json_object_set(place->pools, address, json_object_get(record, "pool"));
    if (json_object_get(place->pools, address))
        count_bytes(place, json_sprintf("%s memory", record_string(place->pools, address)), change);
    if (change < 0)
        json_object_del(place->pools, address);
}

/* Ranges of the default domain nest with the thread's calls. Others need not nest, so each gets a track by its name. */
static void draw_range(const struct place *place, const json_t *range)
{
    const char *name = record_string(range, "name"), *domain = record_string(range, "domain");
    int64_t thread = record_number(range, "thread"), start = record_number(range, "time");
    if (!*domain && !record_number(range, "id")) {
        draw_slice(place, thread, start, place->time, "nvtx", name, NULL);
        return;
    }
    json_int_t id = ++place->timeline->last_id;
    emit(place, "b", thread, start, "{ss ss sI s{ss}}", "cat", "nvtx", "name", name, "id", id, "args", "domain",
         domain);
    emit(place, "e", thread, place->time, "{ss ss sI}", "cat", "nvtx", "name", name, "id", id);
}

static void close_range(const struct place *place, json_t *stack)
{
    size_t last = json_array_size(stack) - 1;
    if (json_array_get(stack, last))
        draw_range(place, json_array_get(stack, last));
    json_array_remove(stack, last);
}

static void take_annotation(const struct place *place, json_t *record)
{
    const char *action = record_string(record, "action"), *name = record_string(record, "name");
    int64_t id = record_number(record, "id");
    name_thread(place);
    if (!strcmp(action, "name")) {
        name_track(place, id, json_string(name), true);
    } else if (!strcmp(action, "mark")) {
        emit(place, "i", place->thread, place->time, "{ss ss ss}", "cat", "nvtx", "name", name, "s", "t");
    } else {
        json_t *key =
            id ? json_string(KEY(id)) : json_sprintf("%s in %s", KEY(place->thread), record_string(record, "domain"));
        json_t *stack = member(place->ranges, json_string_value(key), json_array);
        if (!strcmp(action, "push") || !strcmp(action, "start"))
            json_array_append(stack, record);
        else
            close_range(place, stack);
        if (!json_array_size(stack))
            json_object_del(place->ranges, json_string_value(key));
        json_decref(key);
    }
}

static const struct {
    const char *kind;
    void (*take)(const struct place *place, json_t *record);
} takers[] = {
    {"call", take_call},           {"submitted", take_submitted},   {"started", take_started},
    {"described", take_described}, {"finished", take_finished},     {"awaited", take_awaited},
    {"memory", take_memory},       {"annotation", take_annotation},
};

void timeline_start(struct timeline *timeline, FILE *file, int64_t origin)
{
    *timeline = (struct timeline){.file = file, .origin = origin, .processes = json_object()};
    (void)fputs("{\"version\":1,\"traceEvents\":[", file);
}

void timeline_take(struct timeline *timeline, json_t *record)
{
    struct place place = find_place(timeline, record);
    for (size_t index = 0; index < COUNT_OF(takers); index++)
        if (!strcmp(takers[index].kind, record_string(record, "kind")))
            takers[index].take(&place, record);
}

void timeline_finish(struct timeline *timeline)
{
    const char *pid, *key;
    json_t *process, *open;
    json_object_foreach (timeline->processes, pid, process) {
        struct place place = find_place(timeline, process);
        place.time = (int64_t)clock_now();
        json_object_foreach (place.work, key, open) {
            draw_work(&place, open);
        }
        json_object_foreach (place.ranges, key, open) {
            while (json_array_size(open))
                close_range(&place, open);
        }
    }
    (void)fputs("\n]}\n", timeline->file);
}
