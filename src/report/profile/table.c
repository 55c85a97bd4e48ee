/* A profile for the terminal. */
#include <math.h>
#include <string.h>

#include "report/printable.h"
#include "report/profile/forms.h"
#include "report/profile/metrics.h"
#include "report/profile/units.h"

enum { MOST_ROWS = 20, MOST_ADVICE = 8, LONGEST_NAME = 100 };

enum audience { EVERYONE, NSIGHT, NVPROF };

static const struct column {
    const char *heading, *metric;
    enum audience audience;
} columns[] = {
    {"   ~time", METRIC_DURATION, EVERYONE},
    {"registers", METRIC_REGISTERS, EVERYONE},
    {"occupancy", METRIC_OCCUPANCY, EVERYONE},
    {"sectors/ld", METRIC_SECTORS_EACH("global_op_ld"), NSIGHT},
    {"sectors/st", METRIC_SECTORS_EACH("global_op_st"), NSIGHT},
    {"gld_efficiency", "gld_efficiency", NVPROF},
    {"gst_efficiency", "gst_efficiency", NVPROF},
    {"conflicts", METRIC_CONFLICTS, EVERYONE},
    {"~lanes", METRIC_WARP_EFFICIENCY, EVERYONE},
    {"  ~L1", METRIC_L1_HIT_RATE, EVERYONE},
    {"  ~L2", METRIC_L2_HIT_RATE, EVERYONE},
    {"   ~DRAM", METRIC_DRAM_BYTES, EVERYONE},
};

static void append_name(struct text *text, const json_t *kernel)
{
    const char *name = record_string(kernel, "name");
    size_t length = length_of_start(name, LONGEST_NAME);
    char start[LONGEST_NAME + 1] = "";
    memcpy(start, name, length);
    line_append(text, start);
    line_append(text, name[length] ? "..." : "");
}

static void append_shape(struct text *text, const json_t *shape)
{
    size_t count = json_array_size(shape);
    while (count > 1 && json_integer_value(json_array_get(shape, count - 1)) == 1)
        count--;
    for (size_t axis = 0; axis < count; axis++)
        text_format(text, "%s%lld", axis ? "x" : "", json_integer_value(json_array_get(shape, axis)));
}

/* The headings, if `kernel` is NULL. */
static void append_row(struct text *text, const json_t *profile, const json_t *kernel)
{
    enum audience others = metrics_are_for_nvprof(json_object_get(profile, "device")) ? NSIGHT : NVPROF;
    if (kernel)
        text_format(text, "%8lld", (long long)record_number(kernel, "launches"));
    else
        text_format(text, "launches");
    for (const struct column *column = columns; column < columns + COUNT_OF(columns); column++) {
        if (column->audience == others)
            continue;
        const json_t *definition = json_object_get(json_object_get(profile, "definitions"), column->metric);
        const json_t *value = json_object_get(json_object_get(kernel, "metrics"), column->metric);
        struct quantity figure = quantity(json_number_value(value), record_string(definition, "unit"));
        const char *absent = strcmp(column->metric, METRIC_REGISTERS) ? "-" : "unknown";
        const char *cell = value ? figure.text : absent;
        text_format(text, " %*s", (int)strlen(column->heading), kernel ? cell : column->heading);
        if (!strcmp(column->metric, METRIC_OCCUPANCY)) {
            const char *limiter = kernel ? record_string(kernel, "occupancy_limiter") : "limiter";
            text_format(text, " %-9.*s", (int)strcspn(limiter, " "), limiter);
        }
    }
    text_format(text, "  %-13s ", kernel ? record_string(kernel, "bound") : "~bound by");
    if (kernel) {
        append_name(text, kernel);
        text_format(text, "<<<");
        append_shape(text, json_object_get(kernel, "grid"));
        text_format(text, ", ");
        append_shape(text, json_object_get(kernel, "block"));
    }
    text_format(text, "%s\n", kernel ? ">>>" : "kernel");
}

static void append_kernels(struct text *text, const json_t *profile)
{
    const json_t *kernels = json_object_get(profile, "kernels"), *kernel;
    size_t index, count = json_array_size(kernels);
    bool lacks_registers = false, lacks_table = false, lacks_traffic = false;
    append_row(text, profile, NULL);
    json_array_foreach (kernels, index, kernel) {
        if (index < MOST_ROWS)
            append_row(text, profile, kernel);
        lacks_registers |= !strcmp(record_string(kernel, "registers_from"), "unknown");
        lacks_table |= !strcmp(record_string(kernel, "instructions_from"), "ptx");
        lacks_traffic |= record_flag(kernel, "has_uncounted_traffic");
    }
    if (count > MOST_ROWS)
        text_format(text, "And %zu that took less time. --json, --csv and --html hold them all.\n", count - MOST_ROWS);
    if (lacks_registers)
        text_format(text, "Where registers are unknown, occupancy is an upper bound.\n");
    if (lacks_table)
        text_format(text, "Some counts are of PTX as written. For the GPU's own, build for this GPU with -lineinfo, or "
                          "put a ptxas that knows it on PATH.\n");
    if (lacks_traffic)
        text_format(text, "Textures, surfaces and tensor copies are left out of the estimates.\n");
}

/* One change mends a kernel in all its shapes, so their savings are added. The slowest shape gives the words. */
static json_t *join_advice(const json_t *kernels)
{
    json_t *joined = json_object(), *kernel, *advice;
    size_t index, row;
    json_array_foreach (kernels, index, kernel) {
        json_array_foreach (json_object_get(kernel, "advice"), row, advice) {
            struct text key = {0};
            text_format(&key, "%s %s %lld %s", record_string(kernel, "symbol"), record_string(advice, "rule"),
                        (long long)record_number(advice, "line"), record_string(advice, "file"));
            if (!json_object_get(joined, text_string(&key)))
                json_object_set_new(joined, text_string(&key),
                                    json_pack("{sO sO}", "kernel", kernel, "advice", advice));
            json_t *item = json_object_get(joined, text_string(&key));
            double saves =
                json_number_value(json_object_get(advice, "saves")) * (double)record_number(kernel, "launches");
            json_object_set_new(item, "saves", json_integer(record_number(item, "saves") + llround(saves)));
            text_release(&key);
        }
    }
    return joined;
}

struct ranked {
    const json_t *kernel, *advice;
    int64_t saves;
};

static size_t rank_advice(json_t *joined, struct ranked best[MOST_ADVICE + 1])
{
    size_t count = 0;
    const char *key;
    json_t *item;
    json_object_foreach (joined, key, item) {
        int64_t saves = record_number(item, "saves");
        size_t place = count;
        for (; place && best[place - 1].saves < saves; place--)
            best[place] = best[place - 1];
        best[place] = (struct ranked){json_object_get(item, "kernel"), json_object_get(item, "advice"), saves};
        count += count < MOST_ADVICE;
    }
    return count;
}

static void append_advice(struct text *text, const json_t *kernels)
{
    struct ranked best[MOST_ADVICE + 1];
    json_t *joined = join_advice(kernels);
    size_t count = rank_advice(joined, best);
    if (count)
        text_format(text, "\n  ~saves  advice, over all launches\n");
    for (const struct ranked *item = best; item < best + count; item++) {
        text_format(text, "%8s  ", item->saves ? quantity((double)item->saves, "ns").text : "-");
        append_name(text, item->kernel);
        text_format(text, ": ");
        if (json_object_get(item->advice, "line")) {
            const char *file = record_string(item->advice, "file"), *slash = strrchr(file, '/');
            line_append(text, slash ? slash + 1 : file);
            text_format(text, " line %lld ", (long long)record_number(item->advice, "line"));
        }
        text_format(text, "%s.\n%10s%s.\n", record_string(item->advice, "text"), "",
                    record_string(item->advice, "fix"));
    }
    json_decref(joined);
}

static struct quantity bytes_of(const json_t *owner, const char *field)
{
    return quantity((double)record_number(owner, field), "bytes");
}

static void append_memory(struct text *text, const json_t *memory)
{
    const char *direction;
    json_t *item;
    size_t index;
    text_format(text, "\nmemory: %s at the peak", bytes_of(memory, "peak").text);
    json_object_foreach (json_object_get(memory, "copies"), direction, item) {
        if (!record_number(item, "count"))
            continue;
        text_format(text, "; %s copied from ", bytes_of(item, "bytes").text);
        for (const char *at = direction; *at; at++)
            text_append(text, *at == '_' ? " " : at, 1);
    }
    text_format(text, "\n");
    json_array_foreach (json_object_get(memory, "pools"), index, item) {
        if (index == MOST_ROWS) {
            text_format(text, "More pools are in --json and --html.\n");
            break;
        }
        text_format(text, "%s: %s used and %s reserved at the peak; %lld of %lld allocations reused its memory\n",
                    record_string(item, "name"), bytes_of(item, "peak_used").text, bytes_of(item, "peak_reserved").text,
                    (long long)record_number(item, "reused_allocations"),
                    (long long)record_number(item, "allocations"));
        if (*record_string(item, "advice"))
            text_format(text, "%s: %s.\n", record_string(item, "name"), record_string(item, "advice"));
    }
}

void profile_table_write(const json_t *profile, FILE *file)
{
    const json_t *device = json_object_get(profile, "device"), *kernels = json_object_get(profile, "kernels");
    struct text text = {0};
    text_format(&text, "cusim: profile for the ");
    line_append(&text, record_string(device, "name"));
    if (json_array_size(kernels)) {
        text_format(&text, ". Figures are for one launch, and ~ marks an estimate%s.\n",
                    record_flag(device, "calibrated") ? "" : ", which for this GPU is uncalibrated");
        append_kernels(&text, profile);
        append_advice(&text, kernels);
    } else {
        text_format(&text, ". No kernel was profiled.\n");
    }
    if (record_number(profile, "lost_launches"))
        text_format(&text, "Launches left out, for a fault or for lack of memory: %lld\n",
                    (long long)record_number(profile, "lost_launches"));
    if (record_number(json_object_get(profile, "memory"), "peak"))
        append_memory(&text, json_object_get(profile, "memory"));
    (void)fputs(text_string(&text), file);
    text_release(&text);
}
