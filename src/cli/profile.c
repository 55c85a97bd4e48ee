#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/pattern.h"
#include "cli/outputs.h"
#include "cli/paths.h"
#include "cli/toolkit.h"
#include "cli/watch.h"
#include "report/profile/baseline.h"
#include "report/profile/forms.h"
#include "report/profile/gather.h"

static json_t *identify_device(const struct model *model)
{
    return json_pack("{so si si}", "name", record_text(model->name), "architecture", model_architecture(model),
                     "multiprocessors", model->attributes[ATTRIBUTE_MULTIPROCESSOR_COUNT]);
}

/* The program may change its folder, and a toolkit need not be on PATH. */
static void choose_ptxas(const char *libraries)
{
    const char *chosen = settings()->profile.ptxas;
    if (chosen && !strcmp(chosen, "off"))
        return;
    if (chosen && !is_program(chosen))
        fail(STATUS_USAGE, "--ptxas is '%s', but it must be the path of a program, or off", chosen);
    if (chosen || (chosen = find_tool("ptxas", libraries)))
        set_variable("CUSIM_PTXAS", real_path(chosen));
}

static void write_files(const json_t *profile, struct output *outputs)
{
    outputs_empty(outputs, PROFILE_FILE_COUNT);
    for (size_t index = 0; index < PROFILE_FILE_COUNT; index++)
        if (outputs[index].path)
            profile_file(index).write(profile, outputs[index].file);
    outputs_finish(outputs, PROFILE_FILE_COUNT);
}

static json_t *describe_ending(int status)
{
    return WIFSIGNALED(status) ? json_sprintf("signal %d", WTERMSIG(status))
                               : json_sprintf("exit %d", WEXITSTATUS(status));
}

static void profile(struct invocation *invocation)
{
    static struct gathering gathering;
    const struct profile_settings *options = &settings()->profile;
    const char *program = invocation->operands[0];
    struct text error = {0}, verdict = {0};
    gathering.device = identify_device(&invocation->model);
    json_t *baseline = options->baseline ? baseline_read(options->baseline, gathering.device, &error) : NULL;
    if (error.length || !kernel_choice_is_valid(&error))
        fail(STATUS_USAGE, "%s", text_string(&error));
    if (settings()->forward)
        fail(STATUS_USAGE, "CUSIM_FORWARD is set, but only a simulated GPU can be profiled. Unset it");
    choose_ptxas(invocation->environment.libraries);
    struct output outputs[PROFILE_FILE_COUNT];
    for (size_t index = 0; index < PROFILE_FILE_COUNT; index++)
        outputs[index] = (struct output){.path = profile_file(index).path};
    outputs_open(outputs, PROFILE_FILE_COUNT, (const char *[]){program, options->baseline, NULL});

    set_variable("CUSIM_PROFILE", "1");
    struct watcher watcher = {.tool = TOOL_PROFILE, .take = gathering_take, .data = &gathering};
    int status = watch(invocation, &watcher);
    json_t *result = watcher.has_run ? gathering_finish(&gathering, program) : NULL;
    if (!result) {
        outputs_abandon(outputs, PROFILE_FILE_COUNT);
        if (watcher.has_run)
            fail(STATUS_FAILED, "there is no profile, because the host ran out of memory");
        end_like(status);
    }
    json_object_set_new(result, "ending", describe_ending(status));
    profile_table_write(result, stderr);
    if (settings()->kernel && !json_array_size(json_object_get(result, "kernels")))
        complain("--kernel chooses only those that match '%s'. 'cusim trace' shows their names", settings()->kernel);
    write_files(result, outputs);
    bool is_met = !baseline || baseline_is_met(baseline, result, options->tolerance, &verdict);
    (void)fputs(text_string(&verdict), stderr);
    if (!status && !is_met)
        exit(STATUS_FAILED);
    end_like(status);
}

const struct command profile_command = {
    .name = "profile",
    .operands = "PROGRAM|FILE.cu [ARGUMENTS]",
    .summary = "run a program, and show what its kernels would cost on a GPU",
    .description = "Runs PROGRAM as 'cusim run' does, and reports each kernel's counters, its estimated time on the\n"
                   "chosen GPU, and what to change.",
    .simulates = true,
    .builds = true,
    .settings = profile_setting_table,
    .perform = profile,
};
