/* nvidia-smi's options. Its exit statuses are those that NVIDIA documents. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "nvml/smi/smi.h"

enum { EXIT_INVALID_ARGUMENT = 2, EXIT_NOT_FOUND = 6, EXIT_NO_DRIVER = 9, MAXIMUM_COLUMNS = 256 };

enum action { TABLE = 0, LIST = 'L', HELP = 'h', VERSION = 256, QUERY_GPUS, QUERY_PROCESSES, LIST_FIELDS };

struct request {
    enum action action;
    char *identifiers;
    const struct field *columns[MAXIMUM_COLUMNS];
    unsigned column_count;
    bool without_header, without_units;
};

static const char usage[] = "nvidia-smi shows the GPUs that cusim simulates.\n\n"
                            "  -L, --list-gpus               one line for each GPU\n"
                            "  -i, --id=ID,...               only these, by index, UUID or PCI bus\n"
                            "  --query-gpu=FIELD,...         chosen values; --help-query-gpu lists them\n"
                            "  --query-compute-apps=FIELD,...\n"
                            "  --format=csv[,noheader][,nounits]\n"
                            "  --version\n";

static bool parse_columns(char *names, const struct field *fields, struct request *request)
{
    request->column_count = 0;
    for (const char *name = strtok(names, ", "); name; name = strtok(NULL, ", ")) {
        const struct field *field = field_find(fields, name);
        if (!field) {
            (void)fprintf(stderr, "nvidia-smi: \"%s\" is not a valid field to query. See --help-query-gpu.\n", name);
            return false;
        }
        if (request->column_count == MAXIMUM_COLUMNS) {
            (void)fprintf(stderr, "nvidia-smi: ask for at most %d fields.\n", MAXIMUM_COLUMNS);
            return false;
        }
        request->columns[request->column_count++] = field;
    }
    if (!request->column_count)
        (void)fputs("nvidia-smi: name a field to query. See --help-query-gpu.\n", stderr);
    return request->column_count;
}

static bool parse_format(char *words, struct request *request)
{
    for (const char *word = strtok(words, ", "); word; word = strtok(NULL, ", ")) {
        if (strcmp(word, "noheader") == 0) {
            request->without_header = true;
        } else if (strcmp(word, "nounits") == 0) {
            request->without_units = true;
        } else if (strcmp(word, "csv") != 0) {
            (void)fprintf(stderr, "nvidia-smi: \"%s\" is not a format. Use csv, noheader and nounits.\n", word);
            return false;
        }
    }
    return true;
}

static bool parse_option(int option, struct request *request)
{
    switch (option) {
    case '?': return false;
    case 'i': request->identifiers = optarg; return true;
    case 'f': return parse_format(optarg, request);
    default: request->action = option;
    }
    if (option == QUERY_GPUS || option == QUERY_PROCESSES)
        return parse_columns(optarg, option == QUERY_GPUS ? gpu_fields : process_fields, request);
    return true;
}

static bool parse(int count, char **arguments, struct request *request)
{
    static const struct option options[] = {
        {"list-gpus", no_argument, NULL, LIST},
        {"id", required_argument, NULL, 'i'},
        {"query-gpu", required_argument, NULL, QUERY_GPUS},
        {"query-compute-apps", required_argument, NULL, QUERY_PROCESSES},
        {"format", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, HELP},
        {"help-query-gpu", no_argument, NULL, LIST_FIELDS},
        {"version", no_argument, NULL, VERSION},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "Li:h", options, NULL)) != -1;)
        if (!parse_option(option, request))
            return false;
    if (optind < count)
        (void)fprintf(stderr, "nvidia-smi: cusim's version has no command \"%s\".\n", arguments[optind]);
    return optind == count;
}

static bool find_device(const char *identifier, nvmlDevice_t *device)
{
    char *end;
    unsigned long index = strtoul(identifier, &end, 10);
    if (!*end)
        return index < MAXIMUM_DEVICES && !nvmlDeviceGetHandleByIndex(index, device);
    return !nvmlDeviceGetHandleByUUID(identifier, device) || !nvmlDeviceGetHandleByPciBusId(identifier, device);
}

/* 0 if an identifier names no GPU. */
static unsigned select_devices(char *identifiers, nvmlDevice_t devices[MAXIMUM_DEVICES])
{
    unsigned count = 0;
    if (!identifiers) {
        while (count < MAXIMUM_DEVICES && !nvmlDeviceGetHandleByIndex(count, &devices[count]))
            count++;
        return count;
    }
    for (const char *identifier = strtok(identifiers, ","); identifier; identifier = strtok(NULL, ",")) {
        if (count == MAXIMUM_DEVICES || !find_device(identifier, &devices[count]))
            return 0;
        count++;
    }
    return count;
}

static void print_header(const struct request *request)
{
    for (unsigned i = 0; i < request->column_count; i++) {
        const struct field *field = request->columns[i];
        printf("%s%s", i ? ", " : "", field->name);
        if (field->unit)
            printf(" [%s]", field->unit);
    }
    putchar('\n');
}

static void print_row(const struct request *request, nvmlDevice_t device)
{
    for (unsigned i = 0; i < request->column_count; i++) {
        const struct field *field = request->columns[i];
        struct value value = field_value(field->name, device);
        printf("%s%s", i ? ", " : "", *value.text ? value.text : "[N/A]");
        if (*value.text && field->unit && !request->without_units)
            printf(" %s", field->unit);
    }
    putchar('\n');
}

static void answer(const struct request *request, const nvmlDevice_t *devices, unsigned count)
{
    switch (request->action) {
    case TABLE: print_table(devices, count); break;
    case HELP: printf("%s", usage); break;
    case LIST:
        for (unsigned i = 0; i < count; i++)
            printf("GPU %s: %s (UUID: %s)\n", field_value("index", devices[i]).text,
                   field_value("name", devices[i]).text, field_value("uuid", devices[i]).text);
        break;
    case LIST_FIELDS:
        for (const struct field *field = gpu_fields; field->name; field++)
            puts(field->name);
        break;
    case VERSION:
        printf("NVIDIA-SMI version  : cusim " CUSIM_VERSION "\nDRIVER version      : %s\nCUDA Version        : %s\n",
               field_value("driver_version", NULL).text, cuda_version().text);
        break;
    case QUERY_GPUS:
    case QUERY_PROCESSES:
        if (!request->without_header)
            print_header(request);
        for (unsigned i = 0; i < count && request->action == QUERY_GPUS; i++)
            print_row(request, devices[i]);
        break;
    }
}

int main(int count, char **arguments)
{
    struct request request = {0};
    nvmlDevice_t devices[MAXIMUM_DEVICES];
    if (!parse(count, arguments, &request)) {
        (void)fputs("Run 'nvidia-smi -h' for the options.\n", stderr);
        return EXIT_INVALID_ARGUMENT;
    }
    if (nvmlInit())
        return EXIT_NO_DRIVER;
    unsigned device_count = select_devices(request.identifiers, devices);
    if (!device_count) {
        puts("No devices were found");
        return EXIT_NOT_FOUND;
    }
    answer(&request, devices, device_count);
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
