#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pattern.h"
#include "cli/outputs.h"
#include "cli/paths.h"
#include "cli/watch.h"
#include "report/findings/findings.h"
#include "report/findings/print.h"
#include "report/findings/sarif.h"

enum { JSON, SARIF, OUTPUT_COUNT };

static void take(json_t *record, void *findings)
{
    findings_take(findings, record);
}

static void print(const json_t *findings, size_t suppressed, int status)
{
    struct text text = {0};
    for (size_t index = 0; index < json_array_size(findings); index++)
        print_finding(&text, json_array_get(findings, index), wants_colour(STDERR_FILENO));
    if (WIFSIGNALED(status))
        text_format(&text, "cusim: the program was ended by signal %d (%s).\n", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    print_totals(&text, findings, suppressed);
    (void)fputs(text_string(&text), stderr);
    text_release(&text);
}

static void say_what_was_missed(const struct findings *findings)
{
    if (!findings->has_process)
        complain("nothing was checked, because no process made a CUDA call under cusim. Name the program that does");
    else if (settings()->kernel && !findings->has_kernel)
        complain("no kernel that ran matches '%s', so only the host was checked. 'cusim trace' shows their names",
                 settings()->kernel);
}

static void write_report(const struct output *output, json_t *report)
{
    if (output->path) {
        json_dumpf(report, output->file, JSON_INDENT(2));
        (void)fputc('\n', output->file);
    }
    json_decref(report);
}

static json_t *json_of_findings(json_t *findings, size_t suppressed, int status)
{
    return json_pack("{si sO sI si}", "version", 1, "findings", findings, "suppressed", (json_int_t)suppressed,
                     WIFSIGNALED(status) ? "signal" : "status",
                     WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

static void prepare_program(struct invocation *invocation)
{
    set_variable("CUSIM_CHECK", "1");
    environment_separate_tensors(&invocation->environment);
    /* The program may change its folder, and reads the file itself if it cannot reach us. */
    const char *suppressions = settings()->check.suppressions ? real_path(settings()->check.suppressions) : NULL;
    if (suppressions)
        set_variable("CUSIM_CHECK_SUPPRESSIONS", suppressions);
    if (!ends_with(invocation->operands[0], ".cu"))
        return;
    ADD_WORD(invocation->nvcc_flags, "-g");
    if (!has_word(invocation->nvcc_flags, "-G") && !has_word(invocation->nvcc_flags, "--device-debug"))
        ADD_WORD(invocation->nvcc_flags, "-lineinfo");
}

static void check(struct invocation *invocation)
{
    const struct check_settings *options = &settings()->check;
    static struct findings findings;
    struct text error = {0};
    if (!kernel_choice_is_valid(&error) || !findings_begin(&findings, &error))
        fail(STATUS_USAGE, "%s", text_string(&error));
    if (settings()->forward)
        fail(STATUS_USAGE, "CUSIM_FORWARD is set, but only a simulated GPU can be checked. Unset it");
    struct output outputs[OUTPUT_COUNT] = {[JSON].path = options->json, [SARIF].path = options->sarif};
    outputs_open(outputs, OUTPUT_COUNT, (const char *[]){invocation->operands[0], options->suppressions, NULL});
    prepare_program(invocation);
    struct watcher watcher = {.tool = TOOL_CHECK, .take = take, .data = &findings};
    int status = watch(invocation, &watcher);
    if (!watcher.has_run) {
        outputs_abandon(outputs, OUTPUT_COUNT);
        end_like(status);
    }
    size_t suppressed;
    json_t *list = findings_list(&findings, &suppressed);
    say_what_was_missed(&findings);
    print(list, suppressed, status);
    outputs_empty(outputs, OUTPUT_COUNT);
    write_report(&outputs[JSON], json_of_findings(list, suppressed, status));
    write_report(&outputs[SARIF], sarif_of_findings(list));
    outputs_finish(outputs, OUTPUT_COUNT);
    if (json_array_size(list))
        exit(STATUS_FAILED);
    end_like(status);
}

#define KIND(constant, name, meaning) "\n  " name ": " meaning
static const char description[] =
    "Runs PROGRAM as 'cusim run' does, and reports its mistakes. Exits with 1 if there are any, and otherwise\n"
    "as the program did. Build it with -g -lineinfo for source lines. The kinds of finding:\n"
#include "records/finding_kinds.def"
    ;
#undef KIND

const struct command check_command = {
    .name = "check",
    .operands = "PROGRAM|FILE.cu [ARGUMENTS]",
    .summary = "run a program, and report bad accesses, races, leaks and other mistakes",
    .description = description,
    .simulates = true,
    .builds = true,
    .settings = check_setting_table,
    .perform = check,
};
