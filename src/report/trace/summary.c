#include "report/trace/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/printable.h"

struct row {
    const char *name;
    int64_t calls, errors, nanoseconds;
};

static struct row read_row(const char *name, const json_t *total)
{
    return (struct row){name, record_number(total, "calls"), record_number(total, "errors"),
                        record_number(total, "time")};
}

void summary_add(json_t *totals, const json_t *call)
{
    const char *function = record_string(call, "function"), *kernel = record_string(call, "kernel");
    bool is_launch = *kernel && !strcmp(function, "cudaLaunchKernel");
    struct text name = {0};
    line_append(&name, is_launch ? kernel : function);
    line_append(&name, is_launch ? "<<<>>>" : "");
    struct row row = read_row(NULL, json_object_get(totals, text_string(&name)));
    json_object_set_new(totals, text_string(&name),
                        json_pack("{sI sI sI}", "calls", (json_int_t)row.calls + 1, "errors",
                                  (json_int_t)row.errors + record_flag(call, "failed"), "time",
                                  (json_int_t)row.nanoseconds + record_number(call, "duration")));
    text_release(&name);
}

static int compare_times(const void *first, const void *second)
{
    int64_t a = ((const struct row *)first)->nanoseconds, b = ((const struct row *)second)->nanoseconds;
    return (a < b) - (a > b);
}

void summary_print(json_t *totals, FILE *file)
{
    struct row *rows = calloc(json_object_size(totals) + 1, sizeof *rows), *end = rows;
    if (!rows)
        return;
    const char *name;
    json_t *total;
    json_object_foreach (totals, name, total) {
        *end++ = read_row(name, total);
    }
    qsort(rows, end - rows, sizeof *rows, compare_times);
    (void)fprintf(file, "%9s %7s %12s %12s  %s\n", "calls", "errors", "total ms", "each us", "function");
    for (const struct row *row = rows; row < end; row++) {
        double time = (double)row->nanoseconds;
        (void)fprintf(file, "%9" PRId64 " %7" PRId64 " %12.3f %12.1f  %s\n", row->calls, row->errors, time / 1e6,
                      time / 1e3 / (double)row->calls, row->name);
    }
    free(rows);
}
