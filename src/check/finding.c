#include "check/finding.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/settings.h"
#include "check/state.h"
#include "records/channel.h"

enum { BUCKET_COUNT = 4096 };

/* Entries are only ever added, at the head of their bucket, so they can be read without the lock. */
struct entry {
    enum finding_kind kind;
    const struct place *place, *other;
    struct entry *next, *next_reported;
    int64_t number, sent;
    _Atomic int64_t count;
};

static struct entry *_Atomic buckets[BUCKET_COUNT];
static struct entry *reported;
static atomic_bool counts_changed, has_device_finding;
static uint32_t ignored_kinds;
static void (*render_here)(json_t *record);

static struct entry *_Atomic *bucket_of(enum finding_kind kind, const struct place *place, const struct place *other)
{
    uint64_t state = kind + (uintptr_t)place * 31 + (uintptr_t)other;
    return &buckets[random_next(&state) % BUCKET_COUNT];
}

static struct entry *find(enum finding_kind kind, const struct place *place, const struct place *other)
{
    struct entry *entry = *bucket_of(kind, place, other);
    while (entry && (entry->kind != kind || entry->place != place || entry->other != other))
        entry = entry->next;
    return entry;
}

bool finding_is_wanted(enum finding_kind kind)
{
    return !(ignored_kinds >> kind & 1);
}

bool findings_explain_fault(void)
{
    return has_device_finding;
}

bool finding_repeats(enum finding_kind kind, const struct place *place, const struct place *other, uint64_t count)
{
    if (!has_device_finding && kind != FINDING_LEAK && place_is_on_device(place))
        has_device_finding = true;
    struct entry *entry = find(kind, place, other);
    if (entry) {
        entry->count += (int64_t)count;
        if (!counts_changed)
            counts_changed = true;
    }
    return entry || !finding_is_wanted(kind);
}

/* The command reads the program's own file through its process, which must therefore wait. */
static void deliver(json_t *record, bool wait)
{
    int saved_errno = errno;
    if (record && !channel_send(TOOL_CHECK, record, wait))
        render_here(record);
    json_decref(record);
    errno = saved_errno;
}

static json_t *describe_index(const uint32_t index[3])
{
    return json_pack("[III]", (json_int_t)index[0], (json_int_t)index[1], (json_int_t)index[2]);
}

static json_t *describe_site(const struct site *site)
{
    json_t *object = json_pack("{so* so*}", "label", record_text(site->label), "launches", record_text(site->kernel));
    place_describe(site->place, object);
    if (site->has_thread) {
        json_object_set_new(object, "block", describe_index(site->block));
        json_object_set_new(object, "thread", describe_index(site->thread));
    }
    return object;
}

static json_t *describe(const struct finding *finding)
{
    json_t *related = json_array();
    for (size_t index = 0; index < MOST_RELATED_SITES && finding->related[index].label; index++)
        json_array_append_new(related, describe_site(&finding->related[index]));
    return record_new("finding", "{ss so* so* so so so}", "name", finding_kinds[finding->kind].name, "message",
                      record_text(finding->sentence), "advice", record_text(finding->advice), "site",
                      describe_site(&finding->site), "other", describe_site(&(struct site){.place = finding->other}),
                      "related", related);
}

void finding_report(const struct finding *finding)
{
    int64_t count = (int64_t)MAXIMUM(finding->count, 1);
    const struct place *place = finding->site.place;
    if (finding_repeats(finding->kind, place, finding->other, count))
        return;
    /* Outside the lock, because naming a frame takes the dynamic loader's. */
    json_t *record = describe(finding);
    state_lock();
    struct entry *entry = finding_repeats(finding->kind, place, finding->other, count) ? NULL : malloc(sizeof *entry);
    if (entry) {
        struct entry *_Atomic *bucket = bucket_of(finding->kind, place, finding->other);
        int64_t number = reported ? reported->number + 1 : 1;
        *entry = (struct entry){finding->kind, place, finding->other, *bucket, reported, number, count, count};
        *bucket = reported = entry;
        json_object_set_new(record, "number", json_integer(number));
        json_object_set_new(record, "count", json_integer(count));
        deliver(json_incref(record), true);
    }
    state_unlock();
    json_decref(record);
}

void finding_relate(struct finding *finding, struct site site)
{
    size_t index = 0;
    while (index < MOST_RELATED_SITES && finding->related[index].label)
        index++;
    if (index < MOST_RELATED_SITES && site.place)
        finding->related[index] = site;
}

void finding_withdraw(enum finding_kind kind, const struct place *place, const struct place *other)
{
    struct entry *entry = find(kind, place, other);
    if (entry) {
        entry->count = 0;
        counts_changed = true;
    }
}

void findings_flush(void)
{
    if (!counts_changed)
        return;
    state_lock();
    counts_changed = false;
    for (struct entry *entry = reported; entry; entry = entry->next_reported) {
        int64_t more = entry->count - entry->sent;
        entry->sent += more;
        if (more)
            deliver(record_new("recurrence", "{sI sI}", "number", (json_int_t)entry->number, "count", (json_int_t)more),
                    false);
    }
    state_unlock();
}

static void tell_command(const char *kind)
{
    if (channel_exists(TOOL_CHECK))
        deliver(record_new(kind, "{}"), false);
}

void findings_note_chosen_kernel(void)
{
    static atomic_bool is_told;
    if (!atomic_exchange(&is_told, true))
        tell_command("kernel chosen");
}

void findings_end(void)
{
    findings_flush();
    state_lock();
    if (reported)
        deliver(record_new("end", "{}"), false);
    state_unlock();
}

/* What the parent found is the parent's to count. */
static void forget_in_child(void)
{
    for (const struct entry *entry = reported; entry; entry = entry->next_reported)
        *bucket_of(entry->kind, entry->place, entry->other) = NULL;
    reported = NULL;
}

void findings_start(void (*render)(json_t *record))
{
    render_here = render;
    finding_kinds_listed(settings()->check.ignore, &ignored_kinds);
    pthread_atfork(NULL, NULL, forget_in_child);
    tell_command("start");
}
