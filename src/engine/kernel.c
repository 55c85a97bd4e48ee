#include "engine/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/conventions.h"
#include "base/message.h"
#include "base/settings.h"
#include "engine/stalls.h"
#include "ir/passes.h"

struct creation {
    struct kernel *kernel;
    const struct ptx_module *module;
    const struct ptx_function *function;
    struct lower_options options;
    struct text *log;
    const struct ir_program *program;
};

static struct block_layout lay_out_block(const struct kernel *kernel)
{
    struct block_layout layout;
    layout.extents = sizeof(struct block);
    layout.trails = layout.extents + kernel->plan.site_count * sizeof(struct extent);
    layout.pending = layout.trails + kernel->plan.site_count * sizeof(uint64_t);
    layout.observed = round_up(layout.pending + kernel->plan.program->blocks.count * sizeof(uint32_t), CACHE_LINE);
    layout.parameters =
        round_up(layout.observed + (kernel->observer ? kernel->observer->block_state_size : 0), CACHE_LINE);
    layout.temporaries = round_up(layout.parameters + kernel->plan.program->parameter_size, CACHE_LINE);
    layout.shared = round_up(layout.temporaries + kernel->steps.temporary_size + SHARED_PADDING, CACHE_LINE);
    return layout;
}

static void build(void *data)
{
    struct creation *creation = data;
    struct kernel *kernel = creation->kernel;
    struct ir_program *program =
        ir_lower(&kernel->arena, creation->module, creation->function, creation->options, creation->log);
    program->name = arena_format(&kernel->arena, "%s", program->name); /* A compilation may outlive the module. */
    creation->program = program;
    if (!creation->options.is_plain)
        PUBLISH(kernel_lowered, program);
    kernel->observer = program->observer;
    ir_optimize(program, creation->log);
    kernel->plan = plan_make(program);
    if (kernel->observer && kernel->observer->cluster_stalls)
        plan_find_polls(&kernel->plan);
    kernel->steps = steps_make(&kernel->plan);
    kernel->layout = lay_out_block(kernel);
}

void kernel_dump(const struct kernel *kernel, const char *suffix, const struct text *text)
{
    struct text path = {0};
    text_format(&path, "%s/%" PRIu64 "-%.100s.%s", settings()->dump, kernel->serial, kernel->plan.program->name,
                suffix);
    FILE *file = fopen(text_string(&path), "we");
    bool written = file && fputs(text_string(text), file) >= 0;
    if ((file && fclose(file)) || !written)
        message("cannot write %s: %m. Set CUSIM_DUMP to a folder that exists", text_string(&path));
    text_release(&path);
}

enum kernel_status kernel_create(const struct ptx_module *module, const struct ptx_function *function,
                                 struct lower_options options, struct kernel **kernel, struct text *log)
{
    static _Atomic uint64_t serials;
    USE_PLAIN_CONVENTIONS;
    struct creation creation = {calloc(1, sizeof **kernel), module, function, options, log, NULL};
    if (!creation.kernel)
        return KERNEL_OUT_OF_MEMORY;
    creation.kernel->serial = ++serials;
    creation.kernel->references = 1;
    enum arena_outcome outcome = arena_try(&creation.kernel->arena, build, &creation);
    if (outcome != ARENA_DONE) {
        if (creation.program && creation.program->refusal)
            text_format(log, "%s", creation.program->refusal);
        kernel_destroy(creation.kernel);
        return outcome == ARENA_ABANDONED ? KERNEL_UNSUPPORTED : KERNEL_OUT_OF_MEMORY;
    }
    if (settings()->dump) {
        struct text text = {0};
        ir_print(creation.kernel->plan.program, &text);
        kernel_dump(creation.kernel, "ir", &text);
        text_release(&text);
    }
    *kernel = creation.kernel;
    return KERNEL_READY;
}

struct observer *kernel_observer(const struct kernel *kernel)
{
    return kernel->observer;
}

void kernel_destroy(struct kernel *kernel)
{
    if (--kernel->references)
        return;
    if (kernel->observer && kernel->observer->kernel_ends)
        kernel->observer->kernel_ends(kernel->observer);
    variants_release(&kernel->variants);
    arena_release(&kernel->arena);
    free(kernel);
}
