#include "base/clock.h"
#include "base/original.h"
#include "cli/outputs.h"
#include "cli/paths.h"
#include "cli/watch.h"
#include "report/trace/calls.h"
#include "report/trace/lines.h"
#include "report/trace/summary.h"
#include "report/trace/timeline.h"

enum { LINES, JSON, TIMELINE, OUTPUT_COUNT };

struct report {
    struct output outputs[OUTPUT_COUNT];
    int64_t origin;
    struct watcher watcher;
    struct calls calls;
    struct timeline timeline;
    json_t *totals;
    bool has_begun;
};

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

/* The files keep what they hold until the program is known to have started. */
static void begin(struct report *report)
{
    if (report->has_begun)
        return;
    report->has_begun = true;
    outputs_empty(report->outputs, OUTPUT_COUNT);
    if (report->outputs[TIMELINE].file)
        timeline_start(&report->timeline, report->outputs[TIMELINE].file, report->origin);
}

static void take(json_t *record, void *data)
{
    struct report *report = data;
    begin(report);
    if (report->outputs[TIMELINE].file)
        timeline_take(&report->timeline, record);
    calls_take(&report->calls, record);
}

static void flush(void *data)
{
    outputs_flush(((struct report *)data)->outputs, OUTPUT_COUNT);
}

static void finish(struct report *report)
{
    begin(report);
    json_t *unfinished = calls_unfinished(&report->calls);
    for (size_t index = 0; index < json_array_size(unfinished); index++)
        take(json_array_get(unfinished, index), report);
    json_decref(unfinished);
    if (json_object_size(report->totals))
        summary_print(report->totals, report->outputs[LINES].file);
    if (report->outputs[TIMELINE].file)
        timeline_finish(&report->timeline);
    outputs_finish(report->outputs, OUTPUT_COUNT);
}

static void prepare_program(struct invocation *invocation)
{
    const struct trace_settings *options = &settings()->trace;
    set_variable("CUSIM_TRACE", "1");
    if (options->timeline)
        set_variable("NVTX_INJECTION64_PATH", FORMAT("%s%s/libcusim.so", invocation->environment.libraries,
                                                     settings()->forward ? "/forward" : ""));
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
        .watcher = {.tool = TOOL_TRACE, .take = take, .pause = flush, .data = &report},
        .calls = {.show = show, .data = &report},
    };
    const struct trace_settings *options = &settings()->trace;
    struct text error = {0};
    if (!calls_start(&report.calls, &error) || (settings()->forward && !original_driver(&error)))
        fail(STATUS_USAGE, "%s", text_string(&error));
    report.outputs[LINES].path = options->output;
    report.outputs[JSON].path = options->json;
    report.outputs[TIMELINE].path = options->timeline;
    outputs_open(report.outputs, OUTPUT_COUNT, (const char *[]){invocation->operands[0], NULL});
    if (!options->output)
        report.outputs[LINES].file = stderr;
    report.origin = (int64_t)clock_now();
    report.totals = options->summary ? json_object() : NULL;
    prepare_program(invocation);
    int status = watch(invocation, &report.watcher);
    if (report.watcher.has_run)
        finish(&report);
    else
        outputs_abandon(report.outputs, OUTPUT_COUNT);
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
