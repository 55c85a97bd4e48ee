/* PTX text, through the parser, the linker, lowering and the passes. A form feed begins a second unit. */
#include <string.h>

#include "fuzz.h"
#include "ir/lower/lower.h"
#include "ir/passes.h"
#include "ptx/editing.h"

struct job {
    struct arena arena;
    const struct ptx_module *module;
    const struct ptx_function *kernel;
    struct ir_program *program;
    struct text log;
};

static void lower(void *data)
{
    struct job *job = data;
    job->program = ir_lower(&job->arena, job->module, job->kernel, (struct lower_options){90, 1024, false}, &job->log);
    ir_optimize(job->program, &job->log);
    REQUIRE(ir_validate(job->program, &job->log));
}

static void lower_kernels(const struct ptx_module *module)
{
    FOR_EACH (symbol, module->symbols) {
        if (!symbol_is_kernel(symbol))
            continue;
        struct job job = {.module = module, .kernel = symbol->function};
        if (arena_try(&job.arena, lower, &job) == ARENA_ABANDONED)
            REQUIRE(job.log.length || (job.program && job.program->refusal));
        if (!strncmp(text_string(&job.log), "a bug in cusim", strlen("a bug in cusim"))) {
            fputs(text_string(&job.log), stderr);
            abort();
        }
        arena_release(&job.arena);
        text_release(&job.log);
    }
}

static bool is_wanted(const char *kernel)
{
    return strlen(kernel) % 2;
}

/* As `cusim lift --kernel` does. */
static void edit(struct ptx_source source)
{
    struct text ascii = {0}, excerpt = {0}, log = {0};
    struct ptx_module *module = NULL;
    ptx_make_ascii(source.text, source.length, &ascii);
    if (!ptx_check(&(struct ptx_source){NULL, text_string(&ascii), ascii.length, true}, &module, &log))
        ptx_excerpt(module, is_wanted, &excerpt);
    ptx_release(module);
    text_release(&ascii);
    text_release(&excerpt);
    text_release(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *text = (const char *)bytes, *second = memchr(text, '\f', size);
    size_t length = second ? (size_t)(second - text) : size;
    struct ptx_source units[] = {{.text = text, .length = length}, {.text = second, .length = size - length}};
    struct ptx_module *module;
    struct text log = {0};
    enum ptx_status status = ptx_load(units, second ? 2 : 1, true, &module, &log);
    REQUIRE(status == PTX_OUT_OF_MEMORY || (status != PTX_OK) == (log.length > 0));
    if (module)
        lower_kernels(module);
    ptx_release(module);
    text_release(&log);
    edit(units[0]);
    return 0;
}
