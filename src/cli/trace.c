#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/original.h"
#include "cli/watch.h"
#include "report/calls.h"
#include "report/lines.h"
#include "report/summary.h"
#include "report/timeline.h"

enum { LINES, JSON, TIMELINE, OUTPUT_COUNT };

struct report {
    struct output {
        const char *path; /* NULL if it was not asked for. */
        FILE *file;
        int error;
    } outputs[OUTPUT_COUNT];
    int64_t origin;
    struct watcher watcher;
    struct calls calls;
    struct timeline timeline;
    json_t *totals;
};

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && !stat(first, &a) && !stat(second, &b) && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Nothing is emptied until all can be written. */
static void open_outputs(struct output *outputs, const char *program)
{
    for (struct output *output = outputs; output < outputs + OUTPUT_COUNT; output++) {
        if (is_same_file(output->path, program))
            fail(STATUS_USAGE, "%s is the program, and would be overwritten", output->path);
        if (output->path && !(output->file = fopen(output->path, "ae")))
            fail(STATUS_USAGE, "cannot write to %s: %m", output->path);
        for (const struct output *other = outputs; other < output; other++)
            if (is_same_file(output->path, other->path))
                fail(STATUS_USAGE, "%s is named for two reports. Give each its own file", output->path);
    }
    for (struct output *output = outputs; output < outputs + OUTPUT_COUNT; output++)
        if (output->file && ftruncate(fileno(output->file), 0) && errno != EINVAL)
            fail(STATUS_USAGE, "cannot write to %s: %m", output->path);
    if (!outputs[LINES].file)
        outputs[LINES].file = stderr;
}

static void write_json(const struct report *report, json_t *call, FILE *file)
{
    json_t *line = json_pack("{si}", "version", 1);
    json_object_update(line, call);
    json_object_del(line, "kind");
    json_object_set_new(line, "time", json_integer(record_number(call, "time") - report->origin));
    json_dumpf(line, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(line);
}

static void show(const json_t *calls, void *data)
{
    struct report *report = data;
    struct text text = {0};
    size_t index;
    json_t *call;
    json_array_foreach (calls, index, call) {
        if (report->totals)
            summary_add(report->totals, call);
        else
            line_of_call(&text, call, report->watcher.program);
        if (report->outputs[JSON].file)
            write_json(report, call, report->outputs[JSON].file);
    }
    fputs(text_string(&text), report->outputs[LINES].file);
    text_release(&text);
}

static void take(json_t *record, void *data)
{
    struct report *report = data;
    if (report->outputs[TIMELINE].file)
        timeline_take(&report->timeline, record);
    calls_take(&report->calls, record);
}

static void flush(void *data)
{
    struct output *outputs = ((struct report *)data)->outputs;
    for (struct output *output = outputs; output < outputs + OUTPUT_COUNT; output++)
        if (output->path && !output->error && (fflush(output->file) || ferror(output->file)))
            output->error = errno;
}

static void finish(struct report *report)
{
    json_t *unfinished = calls_unfinished(&report->calls);
    for (size_t index = 0; index < json_array_size(unfinished); index++)
        take(json_array_get(unfinished, index), report);
    json_decref(unfinished);
    if (json_object_size(report->totals))
        summary_print(report->totals, report->outputs[LINES].file);
    if (report->outputs[TIMELINE].file)
        timeline_finish(&report->timeline);
    flush(report);
    for (const struct output *output = report->outputs; output < report->outputs + OUTPUT_COUNT; output++)
        if (output->error)
            fail(STATUS_FAILED, "%s is incomplete: %s", output->path, strerror(output->error));
}

static void prepare_program(struct invocation *invocation)
{
    const struct trace_settings *options = &settings()->trace;
    set_variable("CUSIM_TRACE", "1");
    if (options->timeline)
        set_variable("NVTX_INJECTION64_PATH", FORMAT("%s/libcusim.so", invocation->environment.libraries));
    if (options->errors && ends_with(invocation->operands[0], ".cu"))
        ADD_WORD(invocation->nvcc_flags, "-g");
    /* The program may change its folder. */
    const char *driver = settings()->driver ? real_path(settings()->driver) : NULL;
    if (driver)
        set_variable("CUSIM_FORWARD_TO", driver);
}

static void trace(struct invocation *invocation)
{
    static struct report report = {
        .watcher = {.take = take, .pause = flush, .data = &report},
        .calls = {.show = show, .data = &report},
    };
    const struct trace_settings *options = &settings()->trace;
    struct text error = {0};
    if (!calls_start(&report.calls, &error) || (settings()->forward && !original_driver(&error)))
        fail(STATUS_USAGE, "%s", text_string(&error));
    report.outputs[LINES].path = options->output;
    report.outputs[JSON].path = options->json;
    report.outputs[TIMELINE].path = options->timeline;
    open_outputs(report.outputs, invocation->operands[0]);
    report.origin = (int64_t)clock_now();
    report.totals = options->summary ? json_object() : NULL;
    if (options->timeline)
        timeline_start(&report.timeline, report.outputs[TIMELINE].file, report.origin);
    flush(&report); /* Or a child that cannot start would write it again. */
    prepare_program(invocation);
    int status = watch(invocation, &report.watcher);
    finish(&report);
    end_like(status);
}

const struct command trace_command = {
    .name = "trace",
    .operands = "PROGRAM|FILE.cu [ARGUMENTS]",
    .summary = "run a program, and show each CUDA call that it makes",
    .description = "Runs PROGRAM as 'cusim run' does, and prints each CUDA call with its arguments and its result.",
    .simulates = true,
    .builds = true,
    .settings = trace_setting_table,
    .perform = trace,
};
