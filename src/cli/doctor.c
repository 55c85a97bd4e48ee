#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cache_folder.h"
#include "base/original.h"
#include "cli/children.h"
#include "cli/command.h"
#include "cli/paths.h"
#include "cli/toolkit.h"

enum state { GOOD, LACKING, BROKEN };

struct diagnosis {
    enum state state;
    const char *found, *advice;
};

/* The first line of the output that holds `sought`, from there on. NULL if there is none, or the program failed. */
static const char *ask_version(const char *program, const char *sought)
{
    const char *output = is_program(program) ? output_of((const char *const[]){program, "--version", NULL}) : NULL;
    const char *found = output ? strstr(output, sought) : NULL;
    return found ? arena_string(&scratch, found, strcspn(found, "\n")) : NULL;
}

static struct diagnosis examine_libraries(const char *libraries)
{
    static const char *const names[] = {"libcuda.so.1", "libcudart.so.13", "libcusim_libraries.so"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (!dlopen(FORMAT("%s/%s", libraries, names[index]), RTLD_NOW))
            return (struct diagnosis){BROKEN, FORMAT("%s", dlerror()), "Install that library, or install cusim again"};
    return (struct diagnosis){GOOD, FORMAT("cusim " CUSIM_VERSION ", in %s", libraries), NULL};
}

static struct diagnosis examine_settings(UNUSED const char *libraries)
{
    struct model model;
    struct text error = {0};
    if (settings()->error || !model_load(settings()->device, &model, &error))
        return (struct diagnosis){BROKEN, settings()->error ? settings()->error : text_string(&error),
                                  "Correct or unset that CUSIM_ variable"};
    return (struct diagnosis){GOOD, FORMAT("%s (sm_%u)", model.name, model_architecture(&model)), NULL};
}

static struct diagnosis examine_llvm(const char *libraries)
{
    const char *compiler = FORMAT("%s/cusim-compiler", libraries), *version = ask_version(compiler, "LLVM");
    if (!version)
        return (struct diagnosis){BROKEN,
                                  FORMAT("%s does not start, so kernels stay in the slower interpreter", compiler),
                                  "Install the LLVM that cusim was built with (Debian: libllvm19), or cusim's wheel"};
    return (struct diagnosis){GOOD, version, NULL};
}

static struct diagnosis examine_cache(UNUSED const char *libraries)
{
    struct text path = {0};
    cache_folder_find(&path);
    const char *folder = text_string(&path), *nearest = folder;
    const char *advice = "Set CUSIM_CACHE to a folder of your own with mode 700";
    if (!path.length)
        return (struct diagnosis){LACKING, "off, so each run compiles its kernels again", advice};
    struct stat status;
    while (stat(nearest, &status) && strcmp(nearest, "/") != 0)
        nearest = parent_folder(nearest);
    if (!S_ISDIR(status.st_mode))
        return (struct diagnosis){LACKING, FORMAT("%s is no folder", nearest), advice};
    if (nearest == folder && !is_private(&status))
        return (struct diagnosis){LACKING, FORMAT("other users can write to %s, so it is not used", folder), advice};
    if (access(nearest, W_OK | X_OK))
        return (struct diagnosis){LACKING, FORMAT("cannot write to %s: %s", nearest, strerror(errno)), advice};
    return (struct diagnosis){GOOD, FORMAT("%s%s", folder, nearest == folder ? "" : ", made at first use"), NULL};
}

static struct diagnosis examine_tool(const char *name, const char *libraries, const char *use, const char *advice)
{
    const char *tool = find_tool(name, libraries), *release = tool ? ask_version(tool, "release") : NULL;
    if (!tool)
        return (struct diagnosis){LACKING, FORMAT("none; only %s needs it", use), advice};
    if (!release)
        return (struct diagnosis){LACKING, FORMAT("%s does not tell its release", tool), advice};
    return (struct diagnosis){GOOD, FORMAT("%.*s, at %s", (int)strcspn(release, ","), release, tool), NULL};
}

static struct diagnosis examine_nvcc(const char *libraries)
{
    return examine_tool("nvcc", libraries, "building .cu files", NVCC_ADVICE);
}

static struct diagnosis examine_nvdisasm(const char *libraries)
{
    return examine_tool("nvdisasm", libraries, "'cusim lift'", NVDISASM_ADVICE);
}

static struct diagnosis examine_host_compiler(UNUSED const char *libraries)
{
    const char *chosen = variable("NVCC_CCBIN"), *found = find_host_compiler();
    if (!found)
        return (struct diagnosis){LACKING, *chosen ? FORMAT("NVCC_CCBIN names %s, which is not there", chosen) : "none",
                                  HOST_COMPILER_ADVICE};
    return (struct diagnosis){GOOD, found, NULL};
}

static struct diagnosis examine_driver(UNUSED const char *libraries)
{
    struct text error = {0};
    struct link_map *object;
    void *driver = original_driver(&error);
    if (driver && !dlinfo(driver, RTLD_DI_LINKMAP, (void *)&object))
        return (struct diagnosis){GOOD, FORMAT("%s; only 'cusim trace --forward' uses it", object->l_name), NULL};
    if (settings()->driver)
        return (struct diagnosis){LACKING, text_string(&error), "Correct or unset CUSIM_FORWARD_TO"};
    return (struct diagnosis){LACKING, "none; only 'cusim trace --forward' needs it",
                              "On a machine with a GPU, install NVIDIA's driver or name it in CUSIM_FORWARD_TO"};
}

static void examine(UNUSED struct invocation *invocation)
{
    static const char *const states[] = {[GOOD] = "ok", [LACKING] = "lacking", [BROKEN] = "BROKEN"};
    static const struct {
        const char *subject;
        struct diagnosis (*examine)(const char *libraries);
    } examinations[] = {
        {"libraries", examine_libraries}, {"device", examine_settings},    {"LLVM", examine_llvm},
        {"cache", examine_cache},         {"nvcc", examine_nvcc},          {"C++ compiler", examine_host_compiler},
        {"nvdisasm", examine_nvdisasm},   {"real driver", examine_driver},
    };
    const char *libraries = library_folder("../lib/cusim");
    bool is_broken = false;
    for (size_t index = 0; index < COUNT_OF(examinations); index++) {
        struct diagnosis diagnosis = examinations[index].examine(libraries);
        printf("%-13s %-8s %s\n", examinations[index].subject, states[diagnosis.state], diagnosis.found);
        if (diagnosis.advice)
            printf("%-22s %s\n", "", diagnosis.advice);
        is_broken |= diagnosis.state == BROKEN;
    }
    if (is_broken)
        exit(STATUS_FAILED);
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check this installation, and say what to do about each lack",
    .description = "Says what cusim finds of its libraries, LLVM, its cache, nvcc and a real driver, and what to do\n"
                   "about each lack. Exits with 1 if something is broken, and not for a mere lack.",
    .perform = examine,
};
