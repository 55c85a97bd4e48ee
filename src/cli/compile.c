#include "cli/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/file_advice.h"
#include "cli/children.h"
#include "cli/paths.h"
#include "cli/temporary.h"
#include "cli/toolkit.h"

void add_flags(word_list *flags, const char *text)
{
    wordexp_t words;
    if (wordexp(text, &words, WRDE_NOCMD))
        fail(STATUS_USAGE, "--nvcc-flags has an open quote, a command or a bare | & ; < > ( ) { } in: %s", text);
    for (size_t index = 0; index < words.we_wordc; index++)
        ADD_WORD(*flags, FORMAT("%s", words.we_wordv[index]));
    wordfree(&words);
}

static bool names_target(word_list flags)
{
    FOR_EACH (flag, flags)
        if (starts_with(flag, "-arch") || starts_with(flag, "--gpu-architecture") || starts_with(flag, "-gencode") ||
            starts_with(flag, "--generate-code"))
            return true;
    return false;
}

/* The GPU's own architecture, or the nearest below it for an nvcc that is older than the GPU. */
static uint32_t choose_target(const char *nvcc, uint32_t architecture)
{
    const char *listing = output_of((const char *const[]){nvcc, "--list-gpu-code", NULL});
    if (!listing)
        fail(STATUS_FAILED, "%s does not list its targets. Name one with --nvcc-flags -arch=sm_%u", nvcc, architecture);
    uint32_t best = 0;
    word_list targets = split(listing, "sm_\n");
    FOR_EACH (target, targets) {
        uint32_t number = strtoul(target, NULL, 10);
        if (number <= architecture)
            best = MAXIMUM(best, number);
    }
    if (!best)
        fail(STATUS_FAILED,
             "%s cannot build for a GPU as old as sm_%u. Put an nvcc 12 first on PATH, such as "
             "conda-forge's cuda-nvcc=12.9, or choose a newer --device",
             nvcc, architecture);
    return best;
}

/* nvcc's intermediate files go there too. */
static int build_in(struct temporary_folder folder, word_list command)
{
    const char *output = FORMAT("%s/program", folder.path), *former = FORMAT("%s", variable("TMPDIR"));
    ADD_WORD(command, "-o");
    ADD_WORD(command, output);
    ADD_WORD(command, NULL);

    set_variable("TMPDIR", folder.path);
    int status = run_child(command.items, STDERR_FILENO);
    *former ? set_variable("TMPDIR", former) : (void)unsetenv("TMPDIR");
    return status ? -1 : open(output, O_RDONLY | O_CLOEXEC);
}

int compile(const char *libraries, const char *source, uint32_t architecture, word_list flags)
{
    const char *path = real_path(source);
    if (!path || access(path, R_OK))
        fail(STATUS_USAGE, "cannot read %s: %m. %s", source, file_advice(errno));
    if (exists(FORMAT("%s/.", path)))
        fail(STATUS_USAGE, "%s is a folder. %s", source, file_advice(EISDIR));
    if (strpbrk(path, "$`\"") || strpbrk(source, "$`\""))
        fail(STATUS_USAGE, "nvcc would let a shell interpret the $, ` or \" in the path of %s. Rename or move it",
             source);
    const char *nvcc = require_nvcc(libraries);
    /* First, since nvcc cannot even list its targets with a bad TMPDIR. */
    struct temporary_folder folder = temporary_folder_make();

    word_list command = {0};
    ADD_WORD(command, FORMAT("%s/bin/nvcc", libraries));
    ADD_WORD(command, *source == '-' ? FORMAT("./%s", source) : source);
    if (!names_target(flags))
        ADD_WORD(command, FORMAT("-arch=sm_%u", choose_target(nvcc, architecture)));
    FOR_EACH (flag, flags)
        ADD_WORD(command, flag);
    int program = build_in(folder, command);
    temporary_folder_remove(folder);
    if (program < 0 && !find_host_compiler())
        fail(STATUS_FAILED, "nvcc could not build %s without a C++ compiler. " HOST_COMPILER_ADVICE, source);
    if (program < 0)
        fail(STATUS_FAILED, "nvcc could not build %s. Mend the errors above; other files and flags go in --nvcc-flags",
             source);
    return program;
}
