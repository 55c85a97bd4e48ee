#include "base/pattern.h"

#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/settings.h"

bool pattern_compile(regex_t *pattern, const char *text, const char *example, struct text *error)
{
    int status = regcomp(pattern, text ? text : "", REG_EXTENDED | REG_NOSUB);
    if (status) {
        char reason[128];
        regerror(status, pattern, reason, sizeof reason);
        text_format(error, "'%s' is not a regular expression such as '%s': %s", text, example, reason);
    }
    return !status;
}

static regex_t kernels;
static bool is_valid;
static struct text complaint;

static void compile_choice(void)
{
    is_valid = pattern_compile(&kernels, settings()->kernel, "scan|reduce", &complaint);
}

bool kernel_choice_is_valid(struct text *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_choice);
    if (!is_valid && error)
        text_format(error, "%s", text_string(&complaint));
    return is_valid;
}

bool kernel_is_chosen(const char *symbol)
{
    if (!settings()->kernel || !kernel_choice_is_valid(NULL) || !regexec(&kernels, symbol, 0, NULL, 0))
        return true;
    char *name = demangle(symbol);
    bool is_chosen = name && !regexec(&kernels, name, 0, NULL, 0);
    free(name);
    return is_chosen;
}

bool path_matches_any(const char *const *patterns, size_t count, const char *path)
{
    for (size_t index = 0; index < count; index++)
        if (!fnmatch(patterns[index], path, 0))
            return true;
    return false;
}

/* A toolkit may be installed under any name, so its folder of headers is known by what it holds. */
static bool is_in_toolkit(const char *file)
{
    char header[PATH_MAX];
    for (const char *at = file; (at = strstr(at, "/include/")); at++) {
        int length = snprintf(header, sizeof header, "%.*s/include/cuda_runtime_api.h", (int)(at - file), file);
        if (length < (int)sizeof header && !access(header, F_OK))
            return true;
    }
    return false;
}

bool source_is_of_library(const char *file)
{
    static const char *const certain[] = {
        "/usr/include/*",      "*/include/c++/*", "*/sysdeps/*",  "*.stub.c",       "*__nv_nvrtc_*",
        "*-packages/nvidia/*", "*/cub/*.cuh",     "*/thrust/*.h", "*/thrust/*.inl", "*/triton/language/*",
    };
    /* Projects have such names too, so they count only for a file that is not here: the program was built elsewhere,
     * or NVRTC holds the header in itself. */
    static const char *const likely[] = {
        "*/bin/..*/include/*",     "*/targets/*-linux/include/*", "*/cuda/include/*",
        "*/cuda-[0-9]*/include/*", "*/cuda_runtime*.h",           "*/crt/*.h",
        "*_intrinsics.hpp",        "*_atomic_functions.hpp",
    };
    if (path_matches_any(certain, COUNT_OF(certain), file))
        return true;
    return access(file, F_OK) ? path_matches_any(likely, COUNT_OF(likely), file) : is_in_toolkit(file);
}
