#include "profile/writing.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "records/channel.h"

/* A record must fit one datagram, with each byte of a name escaped. */
enum { LONGEST_NAME = 8192, MOST_LINE_BYTES = 64 << 10, NUMBER_BYTES = 21 };

static void (*render_here)(json_t *record);

void writing_start(void (*render)(json_t *record))
{
    render_here = render;
}

void write_record(json_t *record)
{
    int saved_errno = errno;
    if (channel_exists(TOOL_PROFILE))
        channel_send(TOOL_PROFILE, record, false);
    else
        render_here(record);
    json_decref(record);
    errno = saved_errno;
}

void write_device(const struct model *model)
{
    struct peaks peaks = model_peaks(model);
    write_record(record_new("profiled device", "{s{so si si sb s{sf sf sf sf sf sf}}}", "device", "name",
                            record_text(model->name), "architecture", model_architecture(model), "multiprocessors",
                            model->attributes[ATTRIBUTE_MULTIPROCESSOR_COUNT], "calibrated", model->calibrated, "peaks",
                            "dram", peaks.dram, "l2", peaks.l2, "fp16", peaks.fp16, "fp32", peaks.fp32, "fp64",
                            peaks.fp64, "tensor", peaks.tensor));
}

static json_t *bounded_text(const char *text)
{
    char *start = strndup(text, LONGEST_NAME);
    json_t *result = start ? record_text(start) : NULL;
    free(start);
    return result;
}

/* Launches that agree in all of this are added up. "code" tells apart kernels of one name in different modules. */
static json_t *identify(const struct measurement *measurement)
{
    static const char *const provenances[] = {[FROM_CUBIN] = "cubin", [FROM_PTXAS] = "ptxas"};
    const struct profiled_kernel *kernel = measurement->kernel;
    const uint32_t *grid = measurement->grid, *block = measurement->block;
    const char *symbol = kernel->function->symbol->name;
    char *signature = demangle(symbol);
    json_t *identity = json_pack(
        "{so so so s[iii] s[iii] ss ss ss sb s[iiii]}", "name", record_kernel_title(symbol), "signature",
        bounded_text(signature ?: symbol), "symbol", bounded_text(symbol), "grid", grid[0], grid[1], grid[2], "block",
        block[0], block[1], block[2], "registers_from", provenances[kernel->registers_from] ?: "unknown",
        "instructions_from", provenances[kernel->table_from] ?: "ptx", "occupancy_limiter",
        measurement_limiter(measurement), "has_uncounted_traffic", kernel->has_uncounted_traffic, "code",
        measurement->dynamic_shared_size, kernel->shared_size, kernel->registers, kernel->sites.count);
    free(signature);
    return identity;
}

static json_t *list_counters(const int64_t counters[COUNTER_COUNT])
{
    json_t *pairs = json_array();
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counters[counter]) {
            json_array_append_new(pairs, json_integer(counter));
            json_array_append_new(pairs, json_integer(counters[counter]));
        }
    }
    return pairs;
}

/* Writes records of lines until the rest are few enough to go with the launch's own, and returns those. */
static json_t *write_most_lines(const struct measurement *measurement, json_t *identity)
{
    json_t *lines = json_array();
    size_t bytes = 0;
    for (uint32_t index = 0; index < measurement->kernel->places.count; index++) {
        struct place place = measurement->kernel->places.items[index];
        json_t *counters = list_counters(measurement->lines[index]), *file = bounded_text(place.file);
        if (json_array_size(counters)) {
            bytes += 2 * json_string_length(file) + (json_array_size(counters) + 2) * NUMBER_BYTES;
            json_array_append_new(lines,
                                  json_pack("{sO si sO}", "file", file, "line", place.line, "counters", counters));
        }
        json_decref(counters);
        json_decref(file);
        if (bytes > MOST_LINE_BYTES) {
            write_record(record_new("profiled launch", "{sO so}", "kernel", identity, "lines", lines));
            lines = json_array();
            bytes = 0;
        }
    }
    return lines;
}

void write_launch(const struct measurement *measurement)
{
    static const char *const class_names[] = {
#define CLASS(name, word) word,
        FOR_EACH_CLASS(CLASS)
#undef CLASS
    };
    json_t *identity = identify(measurement), *mix = json_object(), *limits = json_object();
    for (enum instruction_class class = 0; class < CLASS_COUNT; class ++)
        json_object_set_new(mix, class_names[class], json_integer(measurement->mix[class]));
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        json_object_set_new(limits, limiter_names[limiter],
                            json_integer(llround(measurement->duration.alone[limiter])));
    json_t *lines = write_most_lines(measurement, identity);
    write_record(record_new("profiled launch", "{so so so so so so s{sI}}", "kernel", identity, "lines", lines,
                            "counters", list_counters(measurement->counters), "mix", mix, "limits", limits, "advice",
                            advise(measurement), "bound", limiter_names[measurement->duration.limiter],
                            (json_int_t)measurement->counters[COUNTER_NANOSECONDS]));
}
