#include <stdio.h>
#include <string.h>

#include "cli/help/help.h"
#include "cli/paths.h"
#include "cli/spelling.h"

static const struct command *find_command(const char *name)
{
    word_list known = {0};
    for (const struct command *const *command = commands; *command; command++) {
        if (!strcmp(name, (*command)->name))
            return *command;
        ADD_WORD(known, (*command)->name);
    }
    if (*name == '-')
        fail(STATUS_USAGE, "a command must come before %s. See 'cusim --help'", name);
    if (exists(name))
        fail(STATUS_USAGE, "'%s' is not a command. To run that file, write 'cusim run %s'", name, quoted(name));
    fail(STATUS_USAGE, "'%s' is not a command. %sSee 'cusim --help'", name, suggest(name, known, ""));
}

static void dispatch(void *data)
{
    char **arguments = (char **)data + 1;
    if (!*arguments)
        fail(STATUS_USAGE, "give a command, as in 'cusim run FILE.cu'. See 'cusim --help'");
    if (!strcmp(*arguments, "--help") || !strcmp(*arguments, "-h")) {
        print_overview();
    } else if (!strcmp(*arguments, "help")) {
        arguments[1] ? print_help(find_command(arguments[1])) : print_overview();
    } else if (!strcmp(*arguments, "--version") || !strcmp(*arguments, "version")) {
        puts("cusim " CUSIM_VERSION);
    } else {
        const struct command *command = find_command(*arguments);
        struct invocation invocation = {0};
        parse_command_line(command, arguments, &invocation);
        if (command->simulates) {
            invocation.environment.libraries = library_folder("../lib/cusim");
            environment_enter(&invocation.environment);
        }
        command->perform(&invocation);
    }
}

int main(UNUSED int count, char **arguments)
{
    return process_main(dispatch, arguments);
}
