#include "report/findings/findings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/pattern.h"
#include "base/settings.h"
#include "records/finding_kinds.h"
#include "report/findings/suppressions.h"
#include "report/source.h"

enum { MOST_HOST_CALLERS = 4 };

bool findings_begin(struct findings *findings, struct text *error)
{
    const struct check_settings *options = &settings()->check;
    *findings = (struct findings){.merged = json_object(), .numbered = json_object(), .suppressions = json_array()};
    uint32_t ignored;
    if (finding_kinds_listed(options->ignore, &ignored))
        return !options->suppressions || suppressions_read(options->suppressions, findings->suppressions, error);
    text_format(error, "cannot ignore '%s'. The kinds are", options->ignore);
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        text_format(error, "%s %s", kind ? "," : "", finding_kinds[kind].name);
    return false;
}

/* The lines of a device site from the first that the user wrote, or all if there is none. */
static json_t *users_lines(const json_t *lines)
{
    json_t *kept = json_array();
    for (size_t index = 0; index < json_array_size(lines); index++)
        if (json_array_size(kept) || !source_is_of_library(record_string(json_array_get(lines, index), "file")))
            json_array_append(kept, json_array_get(lines, index));
    if (!json_array_size(kept))
        json_array_extend(kept, (json_t *)lines);
    return kept;
}

static void copy_field(json_t *to, const json_t *from, const char *field)
{
    json_object_set(to, field, json_object_get(from, field));
}

/* Fills in a site of the report, and appends to `key` what tells it from other places. */
static void locate(const json_t *site, json_t *located, struct text *key)
{
    const json_t *stack = json_object_get(site, "stack");
    const char *kernel = record_string(site, "kernel");
    json_t *title = record_kernel_title(stack ? record_string(site, "launches") : kernel);
    json_t *lines = stack ? source_calls(stack, json_string_value(title) ?: "", 1 + MOST_HOST_CALLERS)
                          : users_lines(json_object_get(site, "lines"));
    const json_t *first = json_array_get(lines, 0);
    bool has_line = record_number(first, "line");
    json_object_update(located, (json_t *)first);
    for (size_t index = 0; has_line && index < (stack ? 1 : json_array_size(lines)); index++)
        text_format(key, "%s:%" PRId64 " ", record_string(json_array_get(lines, index), "file"),
                    record_number(json_array_get(lines, index), "line"));
    for (size_t index = 0; !has_line && index < json_array_size(stack); index++)
        text_format(key, "%" PRId64 " ", record_number(json_array_get(stack, index), "offset"));
    if (!has_line)
        text_format(key, "%s:%" PRId64, kernel, record_number(site, "ptx_line"));
    if (!json_array_remove(lines, 0) && json_array_size(lines))
        json_object_set(located, "callers", lines);
    if (stack || *kernel)
        json_object_set_new(located, "side", json_string(stack ? "host" : "device"));
    if (*kernel) {
        json_object_set(located, "kernel", title);
        copy_field(located, site, "ptx_line");
    }
    copy_field(located, site, "block");
    copy_field(located, site, "thread");
    json_decref(lines);
    json_decref(title);
}

/* A race of two places is the same whichever came first. */
static json_t *describe(const json_t *record, struct text *key)
{
    struct text places[2] = {0}, unused = {0};
    json_t *finding = json_pack("{ss ss si s[]}", "kind", record_string(record, "name"), "message",
                                record_string(record, "message"), "count", 0, "processes");
    json_t *other = json_object(), *related = json_array(), *site;
    copy_field(finding, record, "advice");
    locate(json_object_get(record, "site"), finding, &places[0]);
    locate(json_object_get(record, "other"), other, &places[1]);
    size_t index, lower = strcmp(text_string(&places[0]), text_string(&places[1])) > 0;
    text_format(key, "%s\n%s\n%s", record_string(record, "name"), text_string(&places[lower]),
                text_string(&places[!lower]));
    json_array_foreach (json_object_get(record, "related"), index, site) {
        json_t *located = json_pack("{ss}", "label", record_string(site, "label"));
        locate(site, located, &unused);
        json_array_append_new(related, located);
    }
    json_object_set_new(finding, "related", related);
    json_decref(other);
    text_release(&places[0]);
    text_release(&places[1]);
    text_release(&unused);
    return finding;
}

static void add_process(json_t *processes, int64_t pid)
{
    for (size_t index = json_array_size(processes); index-- > 0;)
        if (json_integer_value(json_array_get(processes, index)) == pid)
            return;
    json_array_append_new(processes, json_integer(pid));
}

const json_t *findings_take(struct findings *findings, const json_t *record)
{
    char number[48];
    (void)snprintf(number, sizeof number, "%" PRId64 " %" PRId64, record_number(record, "pid"),
                   record_number(record, "number"));
    const char *kind = record_string(record, "kind");
    findings->has_process = true;
    findings->has_kernel |= !strcmp(kind, "kernel chosen");
    json_t *fresh = NULL;
    if (!strcmp(kind, "finding")) {
        struct text key = {0};
        fresh = describe(record, &key);
        /* A rule may name a caller, and must not hide what the same line does for others. */
        text_format(&key, "\n%d", suppressions_match(findings->suppressions, fresh));
        json_t *known = json_object_get(findings->merged, text_string(&key));
        json_object_set(findings->numbered, number, known ? known : fresh);
        if (known)
            json_decref(fresh);
        if (known || json_object_set_new(findings->merged, text_string(&key), fresh))
            fresh = NULL;
        text_release(&key);
    } else if (strcmp(kind, "recurrence") != 0) {
        return NULL;
    }
    json_t *finding = json_object_get(findings->numbered, number);
    json_integer_set(json_object_get(finding, "count"),
                     record_number(finding, "count") + record_number(record, "count"));
    add_process(json_object_get(finding, "processes"), record_number(record, "pid"));
    return fresh && !suppressions_match(findings->suppressions, fresh) ? fresh : NULL;
}

json_t *findings_list(const struct findings *findings, size_t *suppressed)
{
    json_t *list = json_array(), *leaks = json_array(), *finding;
    const char *key;
    *suppressed = 0;
    json_object_foreach (findings->merged, key, finding) {
        if (record_number(finding, "count") <= 0)
            continue;
        if (suppressions_match(findings->suppressions, finding))
            ++*suppressed;
        else
            json_array_append(strcmp(record_string(finding, "kind"), finding_kinds[FINDING_LEAK].name) ? list : leaks,
                              finding);
    }
    json_array_extend(list, leaks);
    json_decref(leaks);
    return list;
}
