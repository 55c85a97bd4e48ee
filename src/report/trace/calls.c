#include "report/trace/calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/pattern.h"
#include "base/settings.h"
#include "report/source.h"

bool calls_start(struct calls *calls, struct text *error)
{
    if (!pattern_compile(&calls->only, settings()->trace.only, "Memcpy|Malloc", error))
        return false;
    calls->threads = json_object();
    return true;
}

static bool matches(const struct calls *calls, const json_t *call, const char *field)
{
    return json_object_get(call, field) && !regexec(&calls->only, record_string(call, field), 0, NULL, 0);
}

static bool is_named(const struct calls *calls, const json_t *call)
{
    return matches(calls, call, "function") || matches(calls, call, "symbol") || matches(calls, call, "kernel");
}

/* All that is beneath a chosen call is shown with it, and a chosen driver call is shown under its runtime call. */
static void show(const struct calls *calls, json_t *call, const json_t *beneath)
{
    if (settings()->trace.errors && !record_flag(call, "failed"))
        return;
    bool is_chosen = is_named(calls, call);
    json_t *group = json_pack("[O]", call), *inner;
    size_t index;
    json_array_foreach (beneath, index, inner) {
        if (is_chosen || is_named(calls, inner))
            json_array_append(group, inner);
    }
    if (is_chosen || json_array_size(group) > 1) {
        json_object_set_new(call, "source",
                            source_of_stack(json_object_get(call, "stack"), record_string(call, "kernel")));
        json_object_del(call, "stack");
        calls->show(group, calls->data);
    }
    json_decref(group);
}

/* A call's record comes when it returns, and so after those of the calls beneath it. */
static void hold(json_t *beneath, json_t *call)
{
    size_t place = json_array_size(beneath);
    while (place && record_number(json_array_get(beneath, place - 1), "time") > record_number(call, "time"))
        place--;
    json_array_insert(beneath, place, call);
}

void calls_take(struct calls *calls, json_t *record)
{
    const char *kind = record_string(record, "kind");
    bool is_entry = !strcmp(kind, "entered");
    if (!is_entry && strcmp(kind, "call") != 0)
        return;
    char key[24];
    (void)snprintf(key, sizeof key, "%" PRId64, record_number(record, "thread"));
    if (!json_object_get(calls->threads, key))
        json_object_set_new(calls->threads, key, json_pack("{s[]}", "beneath"));
    json_t *thread = json_object_get(calls->threads, key), *beneath = json_object_get(thread, "beneath");
    if (is_entry) {
        json_object_set(thread, "entered", record);
    } else if (record_number(record, "depth")) {
        hold(beneath, record);
    } else {
        show(calls, record, beneath);
        json_object_del(calls->threads, key);
    }
}

json_t *calls_unfinished(const struct calls *calls)
{
    const char *key;
    json_t *thread, *unfinished = json_array();
    json_object_foreach (calls->threads, key, thread) {
        json_t *call = json_object_get(thread, "entered");
        json_int_t duration = (json_int_t)clock_now() - record_number(call, "time");
        json_object_update_new(call, json_pack("{ss sI si sb sn ss}", "kind", "call", "duration", duration, "depth", 0,
                                               "failed", true, "arguments", "result", "unfinished"));
        json_array_append(unfinished, call);
    }
    return unfinished;
}
