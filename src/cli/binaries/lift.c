#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/pattern.h"
#include "cli/binaries/originals.h"
#include "cli/binaries/saving.h"
#include "cli/command.h"
#include "cli/nvdisasm.h"
#include "cli/outputs.h"
#include "cli/paths.h"

enum { FLAG_OUTPUT, FLAG_KERNEL, FLAG_TARGET, FLAG_STACK };
enum { OLDEST_TARGET = 50, NEWEST_TARGET = 999 };

struct result {
    const char *name; /* In a folder. */
    const char *origin;
    struct bytes text;
    bool is_partial;
};

struct lifting {
    const char *pattern;
    uint32_t target; /* 0 if none is asked for. */
    uint32_t spare_stack;
    LIST(struct result) results;
    uint32_t refused_modules;
    bool has_given_objects, has_failed;
    const char *last_refusal;
};

static uint32_t parse_target(const char *text)
{
    const char *digits = text + (starts_with(text, "sm_")        ? strlen("sm_")
                                 : starts_with(text, "compute_") ? strlen("compute_")
                                                                 : 0);
    unsigned long target = strtoul(digits, NULL, 10);
    if (digits[strspn(digits, "0123456789")] || target < OLDEST_TARGET || target > NEWEST_TARGET)
        fail(STATUS_USAGE, "--target is '%s', but it must be an architecture such as sm_90", text);
    return target;
}

static uint32_t parse_stack(const char *text)
{
    unsigned long size = strtoul(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || size > LIFT_LARGEST_STACK)
        fail(STATUS_USAGE, "--stack is '%s', but it must be a number of bytes, at most %d", text, LIFT_LARGEST_STACK);
    return size;
}

static const char *module_name(const struct module *module)
{
    if (module->input->binary.kind == BINARY_CUBIN || module->input->binary.kind == BINARY_TEXT)
        return module->input->path;
    return FORMAT("module %u of %s", module->number, module->input->path);
}

static void refuse(struct lifting *lifting, const struct module *module, const char *cause)
{
    if (!lifting->last_refusal || strcmp(cause, lifting->last_refusal) != 0)
        complain("cannot lift %s: %s", module_name(module), printable(cause));
    else
        complain("cannot lift %s either", module_name(module));
    lifting->last_refusal = cause;
    lifting->refused_modules++;
    lifting->has_failed = true;
}

static void give_back(struct lifting *lifting, const struct module *module, original_list originals)
{
    lifting->has_given_objects |= originals.items[0].image->object;
    if (lifting->pattern && !narrow_originals(originals))
        return;
    FOR_EACH (original, originals) {
        const struct module_image *image = original.image;
        const char *origin = FORMAT(
            "the original PTX for %s, which %s still carries%s", spell_target(original.target), module_name(module),
            originals.count > 1 || module->found->awaits_link ? "; it is one unit of a link" : "");
        struct bytes text = {arena_copy(&scratch, original.text.start, original.text.size), original.text.size};
        const char *name = FORMAT("%s.ptx", saving_stem(module, image));
        APPEND(&scratch, lifting->results, (struct result){name, origin, text, false});
    }
}

/* Code that we lift goes first; then that for the target or an older GPU, newest first; then the rest, oldest first. */
static int64_t preference(struct image_target image, uint32_t target)
{
    int64_t age = !target || image.architecture <= target ? image.architecture : -(int64_t)image.architecture;
    return (int64_t)lift_knows(image.architecture) * (INT64_C(1) << 40) + age * 2 + !image.variant;
}

static const struct module_image *choose_cubin(const struct module *module, uint32_t target)
{
    const struct module_image *best = NULL;
    for (uint32_t index = 0; index < module->contents.images.count; index++) {
        const struct module_image *image = &module->contents.images.items[index];
        if (image->entry->target.kind == IMAGE_CUBIN && !image->object &&
            (!best || preference(image->entry->target, target) > preference(best->entry->target, target)))
            best = image;
    }
    return best;
}

static bool has_chosen_kernel(const struct module_image *image)
{
    FOR_EACH (kernel, image->resources.kernels)
        if (kernel_is_chosen(kernel.name))
            return true;
    return false;
}

static void take_lifted(struct lifting *lifting, const struct module *module, const struct module_image *image,
                        struct lift_result *lifted)
{
    uint32_t count = 0;
    FOR_EACH (kernel, lifted->kernels) {
        if (kernel.failure)
            complain("cannot lift the kernel %s: %s", printable(kernel.name), printable(kernel.failure));
        count += !kernel.failure;
    }
    bool is_partial = count < lifted->kernels.count;
    lifting->has_failed |= is_partial;
    if (is_partial && !count) {
        lifting->refused_modules++;
        return;
    }
    const char *origin = FORMAT("%u of %u kernels, lifted from the %s code of %s", count, lifted->kernels.count,
                                spell_target(image->entry->target), module_name(module));
    struct bytes text = {.size = lifted->ptx.length};
    text.start = take_text(&lifted->ptx);
    APPEND(&scratch, lifting->results,
           (struct result){FORMAT("%s.ptx", saving_stem(module, image)), origin, text, is_partial});
}

static void lift_machine_code(struct lifting *lifting, const struct module *module)
{
    const struct module_image *image = choose_cubin(module, lifting->target);
    if (!image) {
        refuse(lifting, module,
               lifting->target ? FORMAT("it has no machine code, and no PTX that sm_%u runs", lifting->target)
                               : "it has no linked machine code, and not all of its PTX");
        return;
    }
    if (lifting->pattern && !has_chosen_kernel(image))
        return;
    struct lift_options options = {.decode = run_nvdisasm,
                                   .is_wanted = kernel_is_chosen,
                                   .target = lifting->target,
                                   .spare_stack = lifting->spare_stack};
    struct lift_result lifted = {0};
    struct text log = {0};
    if (lift_cubin(image->bytes.start, image->bytes.size, &options, &lifted, &log))
        take_lifted(lifting, module, image, &lifted);
    else
        refuse(lifting, module, take_text(&log));
    lift_release(&lifted);
}

static void lift_module(const struct module *module, void *data)
{
    struct lifting *lifting = data;
    if (module->found->repeats_objects && lifting->has_given_objects)
        return;
    original_list originals = find_originals(module, lifting->target);
    if (originals.count)
        give_back(lifting, module, originals);
    else
        lift_machine_code(lifting, module);
}

/* A module that lacks some kernels never takes the place of a file that may have them. */
static const char *spare_name(const struct result *result, const char *path, const char *name)
{
    struct stat status;
    if (!result->is_partial || stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
        return name;
    complain("%s is left as it was", path);
    return FORMAT("%.*s.partial.ptx", (int)(strlen(name) - (ends_with(name, ".ptx") ? strlen(".ptx") : 0)), name);
}

static bool names_folder(const char *path)
{
    return path && (ends_with(path, "/") || exists(FORMAT("%s/.", path)));
}

static void write_results(const struct lifting *lifting, const struct input *input, const char *output)
{
    bool is_folder = lifting->results.count + lifting->refused_modules > 1 || names_folder(output);
    if (output && standard_stream_named(output) == STDOUT_FILENO) {
        if (is_folder)
            fail(STATUS_USAGE, "%s gives several files, so -o must name a folder", input->path);
        output = NULL;
    }
    const char *folder = output ? output : saving_default_folder(input, ".lifted");
    word_list notes = {0};
    FOR_EACH (result, lifting->results) {
        const char *path = "standard output";
        if (is_folder)
            path = save_in_folder(input, folder, spare_name(&result, FORMAT("%s/%s", folder, result.name), result.name),
                                  result.text);
        else if (output)
            save_as(input, path = spare_name(&result, output, output), result.text);
        else
            fwrite(result.text.start, 1, result.text.size, stdout);
        ADD_WORD(notes, FORMAT("%s has %s", path, result.origin));
    }
    saving_finish();
    FOR_EACH (note, notes)
        message("%s", note);
}

static void lift(struct invocation *invocation)
{
    const char *const *flags = invocation->flags;
    struct lifting lifting = {flags[FLAG_KERNEL], .target = flags[FLAG_TARGET] ? parse_target(flags[FLAG_TARGET]) : 0,
                              .spare_stack = flags[FLAG_STACK] ? parse_stack(flags[FLAG_STACK]) : LIFT_SPARE_STACK};
    struct text error = {0};
    set_variable("CUSIM_KERNEL", lifting.pattern ? lifting.pattern : "");
    if (!kernel_choice_is_valid(&error))
        fail(STATUS_USAGE, "%s", text_string(&error));
    struct input input;
    input_open(invocation->operands[0], &input);
    input_take_modules(&input, lift_module, &lifting);
    if (!lifting.results.count && !lifting.has_failed)
        fail(STATUS_FAILED, "no kernel of %s matches '%s'. 'cusim inspect' lists them", input.path, lifting.pattern);
    write_results(&lifting, &input, flags[FLAG_OUTPUT]);
    if (lifting.has_failed)
        exit(STATUS_FAILED);
}

const struct command lift_command = {
    .name = "lift",
    .operands = "FILE",
    .summary = "turn a cubin back into PTX, for other NVIDIA GPUs",
    .description =
        "Gives back the PTX that FILE still carries, or else lifts its machine code, which takes nvdisasm. FILE is of\n"
        "any kind that 'cusim inspect' takes. This is for kernels that you have the right to translate, and the "
        "result\n"
        "is for NVIDIA GPUs.",
    .flags =
        {
            [FLAG_OUTPUT] = {"output", 'o', "PATH",
                             "the file (standard output); for several modules, the folder (NAME.lifted)"},
            [FLAG_KERNEL] = {"kernel", 0, "PATTERN", "only the kernels that match this regular expression"},
            [FLAG_TARGET] = {"target", 0, "sm_NN", "the GPU that the result is for (the oldest that it suits)"},
            [FLAG_STACK] = {"stack", 0, "BYTES", "each thread's stack for recursion and alloca (4096)"},
        },
    .perform = lift,
};
