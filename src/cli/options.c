#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "cli/command.h"
#include "cli/compile.h"
#include "cli/help/help.h"
#include "cli/help/rows.h"
#include "cli/paths.h"
#include "cli/spelling.h"

/* What getopt_long() returns. A long option's is OPTION_ROW plus its place among the rows. */
enum { OPTION_OPERAND = 1, OPTION_HELP = 'h', OPTION_ROW = 256 };

static bool takes_one_file(const struct command *command)
{
    return command->flags[0].name;
}

static const struct option *list_options(row_list rows)
{
    LIST(struct option) options = {0};
    APPEND(&scratch, options, (struct option){"help", no_argument, NULL, OPTION_HELP});
    for (uint32_t row = 0; row < rows.count; row++) {
        const struct flag *flag = &rows.items[row].flag;
        int takes = flag->placeholder ? required_argument : rows.items[row].setting ? optional_argument : no_argument;
        APPEND(&scratch, options, (struct option){flag->name, takes, NULL, OPTION_ROW + (int)row});
    }
    APPEND(&scratch, options, (struct option){0});
    return options.items;
}

/* '+' stops at the program, whose options are its own. '-' goes on, and hands over each operand in its turn.
 * ':' leaves the complaining to us. */
static const char *list_letters(const struct command *command, row_list rows)
{
    const char *letters = takes_one_file(command) ? "-:h" : "+:h";
    FOR_EACH (row, rows)
        if (row.flag.letter)
            letters = FORMAT("%s%c%s", letters, row.flag.letter, row.flag.placeholder ? ":" : "");
    return letters;
}

static int row_of(row_list rows, int found)
{
    int row = 0;
    while (found != OPTION_ROW + row && found != rows.items[row].flag.letter)
        row++;
    return row;
}

static _Noreturn void refuse_option(const struct command *command, row_list rows, const char *argument)
{
    const char *start = argument + strspn(argument, "-"), *name = FORMAT("%.*s", (int)strcspn(start, "="), start);
    if (optopt >= OPTION_ROW)
        fail(STATUS_USAGE, "--%s takes no value. Leave out '%s'", name, start + strlen(name));
    word_list known = {0};
    FOR_EACH (row, rows)
        ADD_WORD(known, row.flag.name);
    const char *hint = suggest(name, known, "--");
    for (const struct command *const *other = commands; *other && !*hint; other++) {
        row_list its_own = own_options(*other);
        FOR_EACH (row, its_own)
            if (!strcmp(row.flag.name, name))
                hint = FORMAT("'cusim %s' has it. ", (*other)->name);
    }
    if (!*hint && command->builds && argument[1] != '-')
        hint = "Flags for nvcc go in --nvcc-flags. ";
    fail(STATUS_USAGE, "'cusim %s' has no option %s. %sSee 'cusim %s --help'", command->name, argument, hint,
         command->name);
}

static _Noreturn void ask_for_value(struct row row)
{
    fail(STATUS_USAGE, "--%s needs a value. Write %s: %s", row.flag.name, row_synopsis(row), row.flag.help);
}

static void apply_setting(const struct setting *setting, const char *text, struct environment *environment)
{
    struct settings trial = {0};
    if (!setting_parse(setting, text, &trial))
        fail(STATUS_USAGE, "--%s is '%s', but it must be %s", setting->flag, text, setting->kind->expected);
    if (setting->kind->is_list && *variable(setting->variable))
        text = FORMAT("%s,%s", variable(setting->variable), text);
    environment_set(environment, setting->variable, text);
}

/* A command's flags are its first rows. */
static void apply_option(row_list rows, int index, const char *last_word, struct invocation *invocation)
{
    struct row row = rows.items[index];
    bool is_next_option = optarg && optarg == last_word && starts_with(optarg, "--");
    if (!strcmp(row.flag.name, NVCC_FLAGS_OPTION))
        add_flags(&invocation->nvcc_flags, optarg);
    else if (is_next_option || (optarg && !*optarg && !row.setting))
        ask_for_value(row);
    else if (row.setting)
        apply_setting(row.setting, optarg ? optarg : "1", &invocation->environment);
    else
        invocation->flags[index] = optarg ? optarg : "";
}

static bool is_built_in(const char *device)
{
    for (size_t index = 0; model_name(index); index++)
        if (!strcasecmp(device, model_name(index)))
            return true;
    return false;
}

/* A mistake is reported here, once, and not by each process that the program starts. */
static void check_settings(struct invocation *invocation)
{
    if (settings()->error)
        fail(STATUS_USAGE, "%s", settings()->error);
    unsigned long long memory = settings()->memory;
    if (memory && memory < 1024)
        complain("each GPU has only %llu bytes. For gigabytes, write --memory %lluG", memory, memory);
    const char *device = settings()->device;
    struct text error = {0};
    if (!model_load(device, &invocation->model, &error))
        fail(STATUS_USAGE, "%s", text_string(&error));
    /* The program may change its folder. */
    const char *path = is_built_in(device) ? NULL : real_path(device);
    if (path)
        environment_set(&invocation->environment, "CUSIM_DEVICE", path);
}

void parse_command_line(const struct command *command, char **arguments, struct invocation *invocation)
{
    row_list rows = all_options(command);
    const struct option *options = list_options(rows);
    const char *letters = list_letters(command, rows);
    int count = 0;
    while (arguments[count])
        count++;
    LIST(char *) operands = {0};
    for (int found, at = optind; (found = getopt_long(count, arguments, letters, options, NULL)) != -1; at = optind) {
        switch (found) {
        case OPTION_OPERAND: APPEND(&scratch, operands, optarg); break;
        case OPTION_HELP: print_help(command); exit(0);
        case ':': ask_for_value(rows.items[row_of(rows, optopt)]);
        case '?': refuse_option(command, rows, arguments[at]);
        default: apply_option(rows, row_of(rows, found), arguments[optind - 1], invocation);
        }
    }
    for (int index = optind; index < count; index++)
        APPEND(&scratch, operands, arguments[index]);
    APPEND(&scratch, operands, NULL);
    invocation->operands = operands.items;
    if (command->operands && !operands.items[0])
        fail(STATUS_USAGE, "'cusim %s' needs %s. See 'cusim %s --help'", command->name, command->operands,
             command->name);
    const char *surplus = !command->operands ? operands.items[0] : takes_one_file(command) ? operands.items[1] : NULL;
    if (surplus)
        fail(STATUS_USAGE, "'cusim %s' has no use for '%s'. Write: %s", command->name, surplus,
             command_synopsis(command));
    if (command->simulates)
        check_settings(invocation);
}
