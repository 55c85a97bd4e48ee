/* Run by the build: `describe man|bash FILE` writes the man page or the shell's completion. */
#include <stdio.h>
#include <string.h>

#include "cli/help/help.h"

static void describe(void *data)
{
    char **arguments = data;
    if (!arguments[1] || !arguments[2])
        fail(STATUS_USAGE, "usage: describe man|bash FILE");
    if (!freopen(arguments[2], "w", stdout))
        fail(STATUS_FAILED, "cannot write %s: %m", arguments[2]);
    (strcmp(arguments[1], "man") ? print_bash_completion : print_man_page)();
}

int main(UNUSED int count, char **arguments)
{
    return process_main(describe, arguments);
}
