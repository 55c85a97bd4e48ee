#include "report/inspection.h"

#include <inttypes.h>
#include <string.h>

#include "report/printable.h"

#define KERNEL_ROW "    %9s  %6s  %5s  %8s  %-*s  "

enum { NUMBER_SIZE = 24, WIDEST_PARAMETERS = 40 };

static bool is(const json_t *object, const char *field, const char *value)
{
    return !strcmp(record_string(object, field), value);
}

static void append_field(struct text *text, const char *before, const json_t *object, const char *field,
                         const char *after)
{
    if (!*record_string(object, field))
        return;
    text_format(text, "%s", before);
    line_append(text, record_string(object, field));
    text_format(text, "%s", after);
}

static const char *spell_number(const json_t *object, const char *field, char buffer[NUMBER_SIZE])
{
    snprintf(buffer, NUMBER_SIZE, "%" PRId64, record_number(object, field));
    return json_is_integer(json_object_get(object, field)) ? buffer : "-";
}

static struct text spell_parameters(const json_t *kernel)
{
    struct text text = {0};
    size_t index;
    json_t *parameter;
    json_array_foreach (json_object_get(kernel, "parameters"), index, parameter)
        text_format(&text, "%s%" PRId64, index ? "," : "", record_number(parameter, "size"));
    return text;
}

static void append_kernels(struct text *text, const json_t *kernels)
{
    size_t index, width = strlen("PARAMETERS");
    json_t *kernel;
    json_array_foreach (kernels, index, kernel) {
        struct text parameters = spell_parameters(kernel);
        width = MAXIMUM(width, MINIMUM(parameters.length, WIDEST_PARAMETERS));
        text_release(&parameters);
    }
    if (json_array_size(kernels))
        text_format(text, KERNEL_ROW "KERNEL\n", "REGISTERS", "SHARED", "LOCAL", "CONSTANT", (int)width, "PARAMETERS");
    json_array_foreach (kernels, index, kernel) {
        char numbers[4][NUMBER_SIZE];
        struct text parameters = spell_parameters(kernel);
        text_format(text, KERNEL_ROW, spell_number(kernel, "registers", numbers[0]),
                    spell_number(kernel, "shared_bytes", numbers[1]), spell_number(kernel, "local_bytes", numbers[2]),
                    spell_number(kernel, "constant_bytes", numbers[3]), (int)width,
                    parameters.length ? text_string(&parameters) : "none");
        append_field(text, "", kernel, "name", "");
        text_format(text, "\n");
        text_release(&parameters);
    }
}

static void append_image(struct text *text, const json_t *image)
{
    bool is_ptx = is(image, "kind", "ptx");
    text_format(text, "  %s: %s%s", record_string(image, "target"),
                record_flag(image, "relocatable") ? "relocatable " : "",
                is_ptx                       ? "PTX"
                : is(image, "kind", "cubin") ? "cubin"
                                             : "LTO IR");
    append_field(text, is_ptx ? " " : " of CUDA ", image, "version", "");
    text_format(text, ", %" PRId64 " bytes%s", record_number(image, "size"),
                record_flag(image, "carries_ptx") ? ", with its PTX inside" : "");
    if (record_number(image, "global_bytes") || record_number(image, "constant_bytes"))
        text_format(text, "; variables: %" PRId64 " bytes global, %" PRId64 " constant",
                    record_number(image, "global_bytes"), record_number(image, "constant_bytes"));
    text_format(text, "\n");
    append_field(text, "    cusim cannot read it: ", image, "error", "\n");
    append_kernels(text, json_object_get(image, "kernels"));
}

static void append_images(struct text *text, const json_t *images)
{
    int64_t module = 0;
    size_t index;
    json_t *image;
    json_array_foreach (images, index, image) {
        if (record_number(image, "module") != module) {
            text_format(text, "\nModule %" PRId64, module = record_number(image, "module"));
            append_field(text, ", in ", image, "member", "");
            append_field(text, ", from ", image, "source", "");
            text_format(text, "\n");
        }
        append_image(text, image);
    }
}

static void append_answer(struct text *text, const json_t *device)
{
    size_t index, refused = 0;
    json_t *target, *modules = json_object_get(device, "modules");
    if (!record_number(device, "status")) {
        json_array_foreach (json_object_get(device, "takes"), index, target)
            text_format(text, "%s%s %s", index ? ", " : "", *json_string_value(target) == 's' ? "takes" : "compiles",
                        json_string_value(target));
        return;
    }
    text_format(text, "error %" PRId64 " (%s)", record_number(device, "status"), record_string(device, "error"));
    json_array_foreach (modules, index, target)
        refused += json_is_null(target);
    if (refused && refused < json_array_size(modules))
        text_format(text, " for %zu of %zu modules", refused, json_array_size(modules));
    append_field(text, ": add ", device, "gencode", record_flag(device, "needs_nvcc_12") ? " (nvcc 12)" : "");
}

static void append_devices(struct text *text, const json_t *devices)
{
    size_t index;
    json_t *device;
    text_format(text, "\n%-8s  %-6s  %s\n", "MODEL", "TARGET", "ITS DRIVER");
    json_array_foreach (devices, index, device) {
        struct text name = {0};
        line_append(&name, record_string(device, "name"));
        text_format(text, "%-8s  sm_%-3" PRId64 "  ", text_string(&name), record_number(device, "architecture"));
        append_answer(text, device);
        text_format(text, "\n");
        text_release(&name);
    }
}

/* NULL stands for having none. */
static bool has_problem(const json_t *device, const json_t *wanted)
{
    size_t index;
    json_t *problem;
    json_array_foreach (json_object_get(device, "problems"), index, problem)
        if (json_equal(problem, wanted))
            return true;
    return !wanted && record_flag(device, "cusim_runs");
}

/* One sentence for all the devices that have this problem, unless one before `first` has it too. */
static void append_sentence(struct text *text, const json_t *devices, size_t first, const json_t *problem)
{
    size_t index, count = 0;
    bool was_said = false;
    json_t *device;
    struct text names = {0};
    json_array_foreach (devices, index, device) {
        if (!has_problem(device, problem))
            continue;
        was_said |= index < first;
        append_field(&names, count++ ? ", " : "", device, "name", "");
    }
    if (count && !was_said) {
        text_format(text, "cusim %s run it as %s", problem ? "cannot" : "can",
                    count > 1 && count == json_array_size(devices) ? "any model" : text_string(&names));
        append_field(text, ": ", problem, "cause", "");
        append_field(text, ". ", problem, "fix", "");
        text_format(text, ".\n");
    }
    text_release(&names);
}

static void append_verdicts(struct text *text, const json_t *report)
{
    size_t first, index;
    json_t *devices = json_object_get(report, "devices"), *device, *problem;
    text_format(text, "\n");
    append_sentence(text, devices, 0, NULL);
    json_array_foreach (devices, first, device)
        json_array_foreach (json_object_get(device, "problems"), index, problem)
            append_sentence(text, devices, first, problem);
    if (is(report, "kind", "object") || is(report, "kind", "archive"))
        text_format(text, "For cusim, link it with -cudart shared.\n");
}

void inspection_print(const json_t *report, FILE *file)
{
    struct text text = {0};
    append_field(&text, "", report, "file", ": ");
    append_field(&text, "", report, "kind", "");
    append_field(&text, ", with the ", report, "runtime", " CUDA runtime");
    const json_t *images = json_object_get(report, "images");
    text_format(&text, json_array_size(images) ? "\n" : " and no GPU code of its own\n");
    append_images(&text, images);
    if (json_array_size(images))
        append_devices(&text, json_object_get(report, "devices"));
    append_verdicts(&text, report);
    fputs(text_string(&text), file);
    text_release(&text);
}
