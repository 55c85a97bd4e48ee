#include "engine/jit/compile.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "base/settings.h"
#include "engine/kernel.h"
#include "engine/threads.h"
#include "events/events.h"

struct translation {
    struct version *version;
    const struct shape *shapes;
    struct arena scratch;
    struct text text;
};

static void analyze(void *data)
{
    struct translation *translation = data;
    translation->shapes = version_analyze(translation->version);
}

static void write_text(void *data)
{
    struct translation *translation = data;
    version_emit(translation->version, translation->shapes, &translation->scratch, &translation->text);
}

void version_destroy(struct version *version)
{
    if (version->code.run)
        native_release(&version->code);
    arena_release(&version->arena);
    free(version);
}

static bool make_code(struct version *version, const struct text *text, bool may_compile)
{
    struct text name = {0}, log = {0};
    const char *kind = version->specialization.masked ? "masked.ll" : "converged.ll";
    if (settings()->dump)
        kernel_dump(version->kernel, kind, text);
    text_format(&name, "%s.%.*s", version->plan->program->name, (int)strcspn(kind, "."), kind);
    bool made = native_find(text->characters, text->length, text_string(&name), &version->code);
    if (made) {
        PUBLISH(engine_counted, "versions found in the cache", 1);
    } else if (may_compile) {
        made = native_compile(text->characters, text->length, text_string(&name), &version->code, &log);
        PUBLISH(engine_counted, made ? "versions compiled" : "versions that failed to compile", 1);
        if (!made)
            message("%s could not be compiled, and runs slowly in the interpreter: %s", text_string(&name),
                    text_string(&log));
    }
    text_release(&name);
    text_release(&log);
    return made;
}

static struct version *make_version(struct compilation compilation, uint32_t distrusted, bool may_compile)
{
    struct version *version = calloc(1, sizeof *version);
    if (!version)
        return NULL;
    version->kernel = compilation.kernel;
    version->plan = &compilation.kernel->plan;
    version->specialization = (struct specialization){
        .clustered = compilation.variant->clustered, .masked = compilation.masked, .distrusted = distrusted};
    memcpy(version->specialization.block, compilation.variant->block, sizeof version->specialization.block);
    struct translation translation = {.version = version};
    bool made = arena_try(&version->arena, analyze, &translation) == ARENA_DONE &&
                arena_try(&translation.scratch, write_text, &translation) == ARENA_DONE;
    arena_release(&translation.scratch);
    made = made && !translation.text.truncated && make_code(version, &translation.text, may_compile);
    text_release(&translation.text);
    if (made)
        return version;
    version_destroy(version);
    return NULL;
}

void compile_now(struct compilation compilation)
{
    const uint32_t affects_code = ~(1U << SIDE_EXIT_DIVERGED);
    struct tier *tier = &compilation.variant->tiers[compilation.masked];
    bool may_compile = tier->stage == STAGE_COMPILING;
    struct version *version;
    do {
        version = make_version(compilation, compilation.variant->distrusted & affects_code, may_compile);
        if (version) {
            version->older = atomic_exchange(&compilation.kernel->variants.versions, version);
            tier->ready = version;
        }
    } while (version && version->specialization.distrusted != (compilation.variant->distrusted & affects_code));
    tier->stage = version || may_compile ? STAGE_DONE : STAGE_NOT_CACHED;
}

static void *compile_in_background(void *data)
{
    struct compilation *compilation = data;
    if (compilation->kernel->references > 1)
        compile_now(*compilation);
    kernel_destroy(compilation->kernel);
    free(compilation);
    return NULL;
}

void compile_later(struct compilation compilation)
{
    struct compilation *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = compilation;
    compilation.kernel->references++;
    if (!thread_start(compile_in_background, copy, "cusim compiler")) {
        compilation.kernel->references--;
        free(copy);
    }
}
