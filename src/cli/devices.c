#include <stdio.h>

#include "cli/command.h"

static void list_models(UNUSED struct invocation *invocation)
{
    printf("%-8s  %-26s  %-6s  %3s  %8s  %s\n", "MODEL", "NAME", "TARGET", "SMS", "MEMORY", "FIGURES");
    for (size_t index = 0; model_name(index); index++) {
        struct model model;
        struct text error = {0};
        if (!model_load(model_name(index), &model, &error))
            fail(STATUS_FAILED, "%s", text_string(&error));
        printf("%-8s  %-26s  sm_%-3u  %3d  %4.1f GiB  %s\n", model_name(index), model.name, model_architecture(&model),
               model.attributes[ATTRIBUTE_MULTIPROCESSOR_COUNT], (double)model.memory / (1 << 30),
               model.recorded ? "recorded" : "nominal");
    }
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the GPU models",
    .description =
        "Lists the models that --device takes. A model's figures were either recorded on that GPU, or are its\n"
        "nominal ones.",
    .perform = list_models,
};
