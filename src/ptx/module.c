#include "ptx/module.h"

#include <stdlib.h>

#include "base/conventions.h"
#include "ptx/supplied.h"
#include "ptx/unit.h"

struct loading {
    struct ptx_storage *storage;
    const struct ptx_source *units;
    size_t count;
    bool is_whole;
    struct text *log;
    enum ptx_status status;
};

static void parse_and_link(void *data)
{
    struct loading *loading = data;
    loading->status = PTX_INVALID;
    for (size_t index = 0; index < loading->count; index++)
        ptx_parse_unit(loading->storage, loading->units[index], index, &loading->status, loading->log);
    if (map_find(&loading->storage->linked, GRID_GROUP_FUNCTION, strlen(GRID_GROUP_FUNCTION)))
        ptx_parse_unit(loading->storage, grid_group_unit, loading->count, &loading->status, loading->log);
    ptx_link(loading->storage, &loading->status, loading->log);
    loading->status = PTX_OK;
}

static void release_body(struct parsed_body *parsed)
{
    if (parsed)
        arena_release(&parsed->arena);
    free(parsed);
}

static bool is_unparsed(const struct ptx_symbol *symbol)
{
    return symbol->function && !symbol->is_external && !symbol->function->deferred->parsed;
}

/* Takes no lock, so that fork() cannot leave one held: threads that race each parse, and the first to finish wins. */
static enum ptx_status keep_body(struct ptx_storage *storage, const struct ptx_function *function, struct text *log)
{
    struct parsed_body *parsed = calloc(1, sizeof *parsed), *none = NULL;
    enum ptx_status status = parsed ? ptx_parse_body(storage, function, parsed, log) : PTX_OUT_OF_MEMORY;
    if (status || !atomic_compare_exchange_strong(&function->deferred->parsed, &none, parsed))
        release_body(parsed);
    return status;
}

static enum ptx_status keep_bodies(struct ptx_storage *storage, struct text *log)
{
    enum ptx_status status = PTX_OK;
    FOR_EACH (symbol, storage->module.symbols)
        if (!status && is_unparsed(symbol))
            status = keep_body(storage, symbol->function, log);
    storage->knows_addresses = !status;
    return status;
}

bool ptx_survey(struct ptx_storage *storage)
{
    struct text ignored = {0};
    bool has_memory = true;
    FOR_EACH (symbol, storage->module.symbols) {
        if (!has_memory || !is_unparsed(symbol))
            continue;
        struct parsed_body parsed = {0};
        has_memory = ptx_parse_body(storage, symbol->function, &parsed, &ignored) != PTX_OUT_OF_MEMORY;
        arena_release(&parsed.arena);
    }
    text_release(&ignored);
    if (has_memory)
        storage->knows_addresses = true;
    return has_memory;
}

static enum ptx_status load(struct loading loading, bool lazy, struct ptx_module **module)
{
    USE_PLAIN_CONVENTIONS;
    struct ptx_storage *storage = loading.storage = calloc(1, sizeof *storage);
    if (!storage)
        return PTX_OUT_OF_MEMORY;
    storage->module.storage = storage;
    storage->is_linked = loading.is_whole;
    if (arena_try(&storage->arena, parse_and_link, &loading) == ARENA_OUT_OF_MEMORY)
        loading.status = PTX_OUT_OF_MEMORY;
    if (!loading.status && !lazy)
        loading.status = keep_bodies(storage, loading.log);
    if (!loading.status && module)
        *module = &storage->module;
    else
        ptx_release(&storage->module);
    return loading.status;
}

enum ptx_status ptx_load(const struct ptx_source *units, size_t count, bool lazy, struct ptx_module **module,
                         struct text *log)
{
    *module = NULL;
    return load((struct loading){.units = units, .count = count, .is_whole = true, .log = log}, lazy, module);
}

enum ptx_status ptx_check(const struct ptx_source *unit, struct ptx_module **module, struct text *log)
{
    return load((struct loading){.units = unit, .count = 1, .log = log}, false, module);
}

void ptx_release(struct ptx_module *module)
{
    if (!module)
        return;
    FOR_EACH (symbol, module->symbols)
        if (symbol->function && !symbol->is_external)
            release_body(symbol->function->deferred->parsed);
    arena_release(&module->storage->arena);
    free(module->storage);
}

const struct ptx_symbol *ptx_find(const struct ptx_module *module, const char *name)
{
    return map_find(&module->storage->findable, name, strlen(name));
}

const struct ptx_body *ptx_body(const struct ptx_module *module, const struct ptx_function *function, struct text *log)
{
    if (!function->deferred) {
        text_format(log, "'%s' is supplied by the driver and has no body\n", function->symbol->name);
        return NULL;
    }
    if (!function->deferred->parsed && keep_body(module->storage, function, log) == PTX_OUT_OF_MEMORY)
        text_format(log, "out of memory while reading '%s'\n", function->symbol->name);
    const struct parsed_body *parsed = function->deferred->parsed;
    return parsed ? &parsed->body : NULL;
}

bool ptx_has(const struct ptx_instruction *instruction, enum ptx_modifier modifier)
{
    for (uint32_t index = 0; index < instruction->modifier_count; index++)
        if (instruction->modifiers[index] == modifier)
            return true;
    return false;
}

void ptx_describe_place(const struct ptx_instruction *instruction, struct text *text)
{
    if (!instruction->location)
        text_format(text, " at line %u of its PTX (build with -lineinfo for the source line)", instruction->line);
    for (const struct ptx_location *at = instruction->location; at; at = at->inlined_at)
        text_format(text, "%s %s:%u", at == instruction->location ? " at" : ", inlined at", at->file, at->line);
}
