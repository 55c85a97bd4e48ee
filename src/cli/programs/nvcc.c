/* Stands on PATH as `nvcc`, and calls the real one so that what it builds runs on cusim as well as on a GPU.
 *
 * NVCC_APPEND_FLAGS alone would nearly do. But nvcc warns when its flags clash with the user's, and projects make
 * warnings fatal. */
#include <string.h>

#include "cli/children.h"
#include "cli/paths.h"
#include "cli/toolkit.h"

static bool asks_for_debug(word_list words)
{
    return has_word(words, "-G") || has_word(words, "--device-debug");
}

static void call_nvcc(void *data)
{
    const char *nvcc = require_nvcc(library_folder(".."));
    word_list arguments = {0};
    ADD_WORD(arguments, nvcc);
    for (char **argument = (char **)data + 1; *argument; argument++) {
        const char *option = *argument + starts_with(*argument, "--");
        if (!strcmp(option, "-cudart") && argument[1])
            argument++;
        else if (!starts_with(option, "-cudart="))
            ADD_WORD(arguments, *argument);
    }
    bool debug = asks_for_debug(arguments) || asks_for_debug(split(variable("NVCC_PREPEND_FLAGS"), " \t")) ||
                 asks_for_debug(split(variable("NVCC_APPEND_FLAGS"), " \t"));
    set_variable("NVCC_APPEND_FLAGS", appended_flags(!debug));
    /* What we found may be a wrapper too, such as ccache, that calls the next nvcc on PATH. */
    set_variable("PATH", join(path_without_wrappers(), ":"));
    ADD_WORD(arguments, NULL);
    become(arguments.items);
}

int main(UNUSED int count, char **arguments)
{
    return process_main(call_nvcc, arguments);
}
