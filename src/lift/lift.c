#include "lift/lift.h"

#include <inttypes.h>

#include "lift/kernel.h"

static const uint32_t sources[] = {75, 80, 86, 89, 90, 120};

/* The first version of PTX that has each target. */
static const struct target {
    uint32_t architecture, version;
} targets[] = {{75, 63}, {80, 70},  {86, 71},  {87, 74},  {88, 90},  {89, 78},
               {90, 78}, {100, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88}};

struct job {
    struct reader reader;
    struct bytes bytes;
    const struct lift_options *options;
    struct lift_result *result;
    struct text listing, variables, kernels;
};

bool lift_knows(uint32_t architecture)
{
    for (size_t index = 0; index < COUNT_OF(sources); index++)
        if (sources[index] == architecture)
            return true;
    return false;
}

/* PTX runs on every later GPU, so the nearest target before serves one that we do not know. */
static const struct target *nearest_target(uint32_t architecture)
{
    const struct target *row = targets;
    while (row + 1 < targets + COUNT_OF(targets) && row[1].architecture <= architecture)
        row++;
    return row;
}

static _Noreturn void refuse_architecture(struct reader *reader, uint32_t architecture)
{
    const char *known = arena_format(reader->arena, "sm_%u", sources[0]);
    for (size_t index = 1; index < COUNT_OF(sources); index++)
        known = arena_format(reader->arena, "%s, sm_%u", known, sources[index]);
    reader_fail(reader, IMAGE_NO_MATCH, "machine code for sm_%u is not lifted, only that for %s", architecture, known);
}

static void decode(struct job *job, struct module *module)
{
    struct reader *reader = &job->reader;
    if (!job->options->decode(module->cubin.target.architecture, module->code, (size_t)module->count * INSTRUCTION_SIZE,
                              &job->listing, reader->log))
        arena_abandon(reader->arena);
    module->instructions = listing_parse(reader->arena, text_string(&job->listing), job->listing.length, module->count);
    module_mark_targets(module);
}

static void print_module(struct job *job, uint32_t source, struct demands demands)
{
    struct text *ptx = &job->result->ptx;
    const struct target *target = nearest_target(demands.target);
    uint32_t version = MAXIMUM(demands.version, target->version);
    text_format(ptx, "// Lifted by cusim from machine code for sm_%u. Labels give its addresses.\n\n", source);
    text_format(ptx, ".version %u.%u\n.target sm_%u\n.address_size 64\n\n", version / 10, version % 10,
                target->architecture);
    FOR_EACH_BIT (row, demands.externals)
        text_format(ptx, "%s;\n", lift_externals[row].declaration);
    if (demands.dynamic_alignment)
        text_format(ptx, ".extern .shared .align %" PRIu64 " .b8 $dynamic_shared[];\n", demands.dynamic_alignment);
    text_append(ptx, text_string(&job->variables), job->variables.length);
    text_append(ptx, text_string(&job->kernels), job->kernels.length);
    if (ptx->truncated || job->listing.truncated || job->variables.truncated || job->kernels.truncated)
        reader_fail(&job->reader, IMAGE_OUT_OF_MEMORY, "the host ran out of memory");
}

static void lift_module(void *data)
{
    struct job *job = data;
    const struct lift_options *options = job->options;
    struct reader *reader = &job->reader;
    struct module module = {.reader = reader, .cubin = cubin_read(reader, job->bytes), .options = options};
    uint32_t source = module.cubin.target.architecture;
    if (!lift_knows(source))
        refuse_architecture(reader, source);
    if (module.cubin.is_relocatable)
        reader_fail(reader, IMAGE_NO_MATCH,
                    "its device code is not linked yet; lift what nvcc -dlink or nvlink makes of it");
    struct demands demands = {.target = options->target ? options->target : OLDEST_TARGET, .version = OLDEST_VERSION};
    if (demands.target < OLDEST_TARGET)
        reader_fail(reader, IMAGE_NO_MATCH, "lifted code needs sm_%d or later, and the target is sm_%u", OLDEST_TARGET,
                    demands.target);

    struct cubin_resources resources = cubin_resources(reader->arena, &module.cubin);
    LIST(struct cubin_kernel) wanted = {0};
    FOR_EACH (kernel, resources.kernels)
        if (!options->is_wanted || options->is_wanted(kernel.name))
            APPEND(reader->arena, wanted, kernel);
    module_load(&module, wanted.items, wanted.count);
    variables_declare(&module, &job->variables);
    if (wanted.count)
        decode(job, &module);
    FOR_EACH (kernel, wanted) {
        const char *name = arena_format(reader->arena, "%s", kernel.name);
        const char *failure = kernel_lift(&module, &kernel, &demands, &job->kernels);
        APPEND(reader->arena, job->result->kernels, (struct lift_kernel){name, failure});
    }
    print_module(job, source, demands);
}

bool lift_cubin(const void *bytes, size_t size, const struct lift_options *options, struct lift_result *result,
                struct text *log)
{
    *result = (struct lift_result){0};
    struct job job = {
        .reader = {.arena = &result->arena, .log = log}, .bytes = {bytes, size}, .options = options, .result = result};
    enum arena_outcome outcome = arena_try(&result->arena, lift_module, &job);
    if (outcome == ARENA_OUT_OF_MEMORY)
        text_format(log, "the host ran out of memory");
    text_release(&job.listing);
    text_release(&job.variables);
    text_release(&job.kernels);
    return outcome == ARENA_DONE;
}

void lift_release(struct lift_result *result)
{
    text_release(&result->ptx);
    arena_release(&result->arena);
    *result = (struct lift_result){0};
}
