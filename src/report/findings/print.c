#include "report/findings/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/user_file.h"
#include "records/finding_kinds.h"
#include "report/printable.h"
#include "report/source.h"

enum { LONGEST_QUOTE = 200 };

static const char bold[] = "\33[1m", red[] = "\33[1;31m", cyan[] = "\33[1;36m", green[] = "\33[1;32m";

struct printer {
    struct text *text;
    bool colour;
};

bool wants_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(descriptor) && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

/* Names and source lines are the user's, and must not steer the terminal. `style` may be NULL. */
static PRINTF_LIKE(3, 4) void put(const struct printer *printer, const char *style, const char *format, ...)
{
    struct text plain = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&plain, format, arguments);
    va_end(arguments);
    bool is_styled = style && printer->colour;
    text_format(printer->text, "%s", is_styled ? style : "");
    for (const unsigned char *at = (const unsigned char *)text_string(&plain); *at; at++) {
        bool is_wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_wide_control;
        text_append(printer->text,
                    (*at < ' ' && *at != '\t') || *at == 0x7f || is_wide_control ? "?" : (const char *)at, 1);
    }
    text_format(printer->text, "%s", is_styled ? "\33[0m" : "");
    text_release(&plain);
}

static void end_line(const struct printer *printer)
{
    text_append(printer->text, "\n", 1);
}

static void put_location(const struct printer *printer, const char *style, const json_t *site)
{
    if (record_number(site, "line"))
        put(printer, style, "%s:%" PRId64, source_short_path(record_string(site, "file")), record_number(site, "line"));
    else if (record_number(site, "ptx_line"))
        put(printer, style, "%s, PTX line %" PRId64, record_string(site, "kernel"), record_number(site, "ptx_line"));
    else if (json_object_get(site, "function") || json_object_get(site, "kernel"))
        put(printer, style, "%s%s", record_string(site, "function"), record_string(site, "kernel"));
    else
        put(printer, style, "%s", json_object_get(site, "binary") ? record_string(site, "binary") : "cusim");
    if (record_number(site, "column"))
        put(printer, style, ":%" PRId64, record_number(site, "column"));
}

static void put_quote(const struct printer *printer, const json_t *site)
{
    char *line = user_file_line(record_string(site, "file"), record_number(site, "line"));
    if (!line)
        return;
    size_t whole = strcspn(line, "\r\n"), length = length_of_start(line, LONGEST_QUOTE);
    put(printer, NULL, "%5" PRId64 " | %.*s%s", record_number(site, "line"), (int)length, line,
        length < whole ? "..." : "");
    end_line(printer);
    size_t column = record_number(site, "column");
    if (column && column <= length) {
        put(printer, NULL, "%*s | ", MAXIMUM(5, snprintf(NULL, 0, "%" PRId64, record_number(site, "line"))), "");
        for (size_t index = 0; index + 1 < column; index++)
            if (!continues_character(line[index]))
                text_append(printer->text, line[index] == '\t' ? "\t" : " ", 1);
        put(printer, green, "^");
        end_line(printer);
    }
    free(line);
}

static void put_index(const struct printer *printer, const json_t *site, const char *field)
{
    json_int_t x, y, z;
    if (!json_unpack(json_object_get(site, field), "[III]", &x, &y, &z))
        put(printer, NULL, ", %s (%lld,%lld,%lld)", field, x, y, z);
}

static void put_details(const struct printer *printer, const json_t *site, size_t most_host_callers)
{
    put_quote(printer, site);
    const json_t *callers = json_object_get(site, "callers");
    bool is_on_device = json_object_get(site, "kernel");
    for (size_t index = 0; (index < most_host_callers || is_on_device) && index < json_array_size(callers); index++) {
        put(printer, NULL, is_on_device ? "  inlined at " : "  called from ");
        put_location(printer, NULL, json_array_get(callers, index));
        end_line(printer);
    }
    if (!is_on_device)
        return;
    put(printer, NULL, "  in kernel %s", record_string(site, "kernel"));
    put_index(printer, site, "block");
    put_index(printer, site, "thread");
    end_line(printer);
}

void print_finding(struct text *text, const json_t *finding, bool colour)
{
    const struct printer *printer = &(struct printer){text, colour};
    put_location(printer, bold, finding);
    put(printer, bold, ": ");
    put(printer, red, "error: ");
    put(printer, bold, "%s", record_string(finding, "message"));
    put(printer, NULL, " [%s]", record_string(finding, "kind"));
    end_line(printer);
    put_details(printer, finding, SIZE_MAX);
    size_t processes = json_array_size(json_object_get(finding, "processes"));
    if (record_number(finding, "count") > 1) {
        put(printer, NULL, "  %" PRId64 " times", record_number(finding, "count"));
        if (processes > 1)
            put(printer, NULL, ", in %zu processes", processes);
        end_line(printer);
    }
    const json_t *related = json_object_get(finding, "related");
    for (size_t index = 0; index < json_array_size(related); index++) {
        const json_t *site = json_array_get(related, index);
        put_location(printer, bold, site);
        put(printer, bold, ": ");
        put(printer, cyan, "note: ");
        put(printer, NULL, "%s", record_string(site, "label"));
        end_line(printer);
        put_details(printer, site, 1);
    }
    if (json_object_get(finding, "advice")) {
        put(printer, green, "help: ");
        put(printer, NULL, "%s", record_string(finding, "advice"));
        end_line(printer);
    }
    end_line(printer);
}

static bool lacks_line(const json_t *sites, const char *side)
{
    for (size_t index = 0; index < json_array_size(sites); index++) {
        const json_t *site = json_array_get(sites, index);
        if ((!strcmp(record_string(site, "side"), side) && !record_number(site, "line")) ||
            lacks_line(json_object_get(site, "related"), side))
            return true;
    }
    return false;
}

void print_totals(struct text *text, const json_t *findings, size_t suppressed)
{
    if (lacks_line(findings, "device"))
        text_format(text, "cusim: build with -lineinfo for the source lines of kernels.\n");
    if (lacks_line(findings, "host"))
        text_format(text, "cusim: build with -g for the source lines of the host.\n");
    size_t total = json_array_size(findings);
    if (total)
        text_format(text, "cusim: %zu finding%s", total, total == 1 ? "" : "s");
    else
        text_format(text, "cusim: no findings");
    const char *separator = ":";
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        size_t count = 0;
        for (size_t index = 0; index < total; index++)
            count += !strcmp(record_string(json_array_get(findings, index), "kind"), finding_kinds[kind].name);
        if (count) {
            text_format(text, "%s %zu %s", separator, count, finding_kinds[kind].name);
            separator = ",";
        }
    }
    if (suppressed)
        text_format(text, " (%zu suppressed)", suppressed);
    text_format(text, ".\n");
}
