#include <stdio.h>

#include "cli/help/help.h"
#include "cli/help/rows.h"

/* As text, whatever roff would make of it. */
static void print_line(const char *text)
{
    printf("\\&");
    for (; *text; text++) {
        switch (*text) {
        case '\\': printf("\\e"); break;
        case '-': printf("\\-"); break;
        case '\'': printf("\\(aq"); break;
        case '\n': printf(text[1] == ' ' ? "\n" : "\n\\&"); break;
        default: putchar(*text);
        }
    }
    putchar('\n');
}

static void print_item(const char *term, const char *meaning)
{
    puts(".TP\n.B");
    print_line(term);
    print_line(meaning);
}

static void print_rows(row_list rows)
{
    FOR_EACH (row, rows)
        print_item(row_synopsis(row), row.flag.name && row.setting
                                          ? FORMAT("%s; also %s", row.flag.help, row.setting->variable)
                                          : row.flag.help);
}

void print_man_page(void)
{
    puts(".TH CUSIM 1 \"\" \"cusim " CUSIM_VERSION "\"\n.nh\n.ad l\n.SH NAME\ncusim \\- " TAGLINE
         "\n.SH SYNOPSIS\n.nf");
    for (const struct command *const *command = commands; *command; command++)
        print_line(command_synopsis(*command));
    puts(".fi\n.SH DESCRIPTION\n"
         "cusim stands in for NVIDIA's driver and runtime. Standard input and output, signals and the exit status\n"
         "belong to the program; cusim writes to standard error. Options come before the program.\n.SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++) {
        printf(".SS cusim %s\n", (*command)->name);
        print_line((*command)->description);
        print_rows(own_options(*command));
    }
    puts(".SH OPTIONS\nFor the commands that simulate a GPU. Defaults are in parentheses.");
    print_rows(shared_options());
    puts(".SH ENVIRONMENT");
    print_rows(other_variables());
    puts(".SH EXIT STATUS\nThe program's own, unless it never started or a command's section says otherwise.");
    print_item(FORMAT("%d", STATUS_FAILED), "FILE.cu did not build, or the command failed.");
    print_item(FORMAT("%d", STATUS_USAGE), "A mistake in the command line, a variable or a file that they name.");
    print_item(FORMAT("%d", STATUS_TIMED_OUT), "The run took longer than --timeout.");
    print_item(FORMAT("%d", STATUS_CANNOT_RUN), "The program cannot be executed.");
    print_item(FORMAT("%d", STATUS_NOT_FOUND), "The program, or nvcc, was not found.");
    puts(".SH SEE ALSO\nThe manual is in\n.I share/doc/cusim\nbeside the command's folder.");
}
