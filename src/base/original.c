/* The loader cannot be asked, since it would answer with ours. So we look where it looks. */
#include "base/original.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

#define DRIVER "libcuda.so.1"

static void *open_in(const char *folder)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/libcusim.so", folder);
    if (!access(path, F_OK))
        return NULL;
    (void)snprintf(path, sizeof path, "%s/" DRIVER, folder);
    return dlopen(path, RTLD_LAZY);
}

/* LD_LIBRARY_PATH and the system's own folders. */
static void *open_on_search_path(void)
{
    void *program = dlopen(NULL, RTLD_LAZY), *library = NULL;
    Dl_serinfo size;
    Dl_serinfo *search = dlinfo(program, RTLD_DI_SERINFOSIZE, &size) ? NULL : malloc(size.dls_size);
    if (search) {
        *search = size;
        const Dl_serpath *folders = search->dls_serpath;
        unsigned count = dlinfo(program, RTLD_DI_SERINFO, search) ? 0 : search->dls_cnt;
        for (unsigned index = 0; !library && index < count; index++)
            library = open_in(folders[index].dls_name);
    }
    free(search);
    dlclose(program);
    return library;
}

static void *open_in_listed_folder(const char *list)
{
    FILE *file = fopen(list, "re");
    if (!file)
        return NULL;
    void *library = NULL;
    for (char line[PATH_MAX]; !library && fgets(line, sizeof line, file);) {
        line[strcspn(line, "#\n")] = '\0';
        library = *line == '/' ? open_in(line) : NULL;
    }
    (void)fclose(file);
    return library;
}

/* Containers and WSL name the driver's folder to ldconfig. */
static void *open_in_configured_folder(void)
{
    glob_t lists;
    void *library = NULL;
    if (glob("/etc/ld.so.conf{,.d/*.conf}", GLOB_BRACE, NULL, &lists))
        return NULL;
    for (size_t index = 0; !library && index < lists.gl_pathc; index++)
        library = open_in_listed_folder(lists.gl_pathv[index]);
    globfree(&lists);
    return library;
}

void *original_driver(struct text *error)
{
    const char *named = settings()->driver;
    void *library = named ? dlopen(named, RTLD_LAZY) : open_on_search_path();
    if (named && !library)
        text_format(error, "cannot forward calls to %s", dlerror());
    else if (!library && !(library = open_in_configured_folder()))
        text_format(error, "there is no real driver to forward calls to: NVIDIA's " DRIVER " is not installed. Trace "
                           "without forwarding, or name the driver's file in CUSIM_FORWARD_TO");
    return library;
}
