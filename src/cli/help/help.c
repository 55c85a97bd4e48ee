#include "cli/help/help.h"

#include <stdio.h>

#include "cli/help/rows.h"

static void print_rows(const char *title, row_list rows)
{
    if (rows.count)
        printf("\n%s\n", title);
    FOR_EACH (row, rows)
        printf("  %-22s %s\n", row_synopsis(row), row.flag.help);
}

static void print_settings(void)
{
    print_rows(
        "Options, each also a variable (--device is CUSIM_DEVICE). Defaults are in parentheses; =0 turns a switch off:",
        shared_options());
    print_rows("Other variables:", other_variables());
}

void print_overview(void)
{
    puts("Usage: cusim COMMAND [OPTIONS] [ARGUMENTS]\n\n"
         "cusim " TAGLINE ".\n\n"
         "  cusim run saxpy.cu\n"
         "  cusim run --device rtx5090 -- make test\n\n"
         "Commands, each with its own --help:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
    print_settings();
}

void print_help(const struct command *command)
{
    printf("Usage: %s\n\n%s\n", command_synopsis(command), command->description);
    print_rows(command->simulates ? "Its own options:" : "Options:", own_options(command));
    if (command->simulates)
        print_settings();
}
