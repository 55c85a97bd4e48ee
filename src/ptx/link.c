/* Which definition each name stands for, within a unit and among several. */
#include <inttypes.h>

#include "ptx/unit.h"

/* Functions that the driver supplies. The device runtime's are too many to list; lowering names any that it lacks. */
static bool is_built_in(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", "__cuda_syscall_aligned_malloc"};
    static const char *const prefixes[] = {"cuda", "__cuda"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (!strcmp(name, names[index]))
            return true;
    for (size_t index = 0; index < COUNT_OF(prefixes); index++)
        if (!strncmp(name, prefixes[index], strlen(prefixes[index])))
            return true;
    return false;
}

static bool is_usable(const struct ptx_symbol *symbol)
{
    return !symbol->is_external || symbol->space == PTX_SPACE_SHARED || (symbol->function && is_built_in(symbol->name));
}

/* Whether `later` replaces `earlier`, which has the same name. */
static bool prevails(struct lexer *lexer, const struct entity *later, const struct entity *earlier)
{
    const struct ptx_symbol *symbol = &later->symbol, *other = &earlier->symbol;
    if (symbol->space != other->space ||
        (symbol->function && symbol->function->is_kernel != other->function->is_kernel))
        lexer_fail(lexer, later->place, "'%s' is declared as something else at %s:%u", symbol->name,
                   earlier->unit->name, earlier->place.line);
    if (symbol->is_external || other->is_external)
        return !symbol->is_external;
    if (later->unit == earlier->unit || (later->linkage == LINKAGE_VISIBLE && earlier->linkage == LINKAGE_VISIBLE)) {
        *lexer->status = later->unit == earlier->unit ? PTX_INVALID : PTX_DUPLICATE;
        lexer_fail(lexer, later->place, "'%s' is defined twice: first at %s:%u", symbol->name, earlier->unit->name,
                   earlier->place.line);
    }
    if (later->linkage == LINKAGE_COMMON && earlier->linkage == LINKAGE_COMMON)
        return symbol->size > other->size;
    return later->linkage > earlier->linkage;
}

struct entity *ptx_declare(struct ptx_storage *storage, struct lexer *lexer, struct unit *unit, struct entity *entity)
{
    struct token name = entity->place;
    entity->unit = unit;
    void **own = map_place(lexer->arena, &unit->names, name.start, name.length);
    void **linked = entity->linkage ? map_place(lexer->arena, &storage->linked, name.start, name.length) : NULL;
    struct entity *named = *own ? *own : linked ? *linked : NULL;
    if (!named) {
        named = entity;
        APPEND(lexer->arena, storage->entities, entity);
    } else if (prevails(lexer, entity, named)) {
        /* In place, because initializers already point to it. */
        *named = *entity;
    } else {
        named->symbol.alignment = MAXIMUM(named->symbol.alignment, entity->symbol.alignment);
    }
    if (linked && !*linked)
        *linked = named;
    return *own = named;
}

const struct entity *ptx_resolve(const struct ptx_storage *storage, struct lexer *lexer, struct token place,
                                 const struct entity *entity)
{
    if (entity->alias)
        entity = entity->alias;
    if (storage->is_linked && !is_usable(&entity->symbol)) {
        *lexer->status = PTX_UNRESOLVED;
        lexer_fail(lexer, place, "'%s' is used but defined nowhere: link the unit that defines it",
                   entity->symbol.name);
    }
    return entity;
}

static void place_constant(struct ptx_module *module, struct lexer *lexer, struct entity *entity)
{
    uint64_t offset = round_up(module->constant_size, entity->symbol.alignment), end = offset + entity->symbol.size;
    if (end > PTX_LIMIT_CONSTANTS)
        lexer_fail(lexer, entity->place, "with '%s' the constants take %" PRIu64 " bytes, and a module may have %d",
                   entity->symbol.name, end, PTX_LIMIT_CONSTANTS);
    entity->symbol.offset = offset;
    module->constant_size = end;
}

void ptx_link(struct ptx_storage *storage, enum ptx_status *status, struct text *log)
{
    struct arena *arena = &storage->arena;
    struct ptx_module *module = &storage->module;
    storage->address_taken = NEW_ARRAY(arena, atomic_bool, storage->entities.count);
    FOR_EACH (entity, storage->entities) {
        if (entity->alias || !is_usable(&entity->symbol))
            continue;
        storage->has_dynamic_shared |= entity->symbol.space == PTX_SPACE_SHARED && entity->symbol.is_external;
        entity->symbol.is_visible = entity->linkage == LINKAGE_VISIBLE;
        entity->symbol.index = module->symbols.count;
        APPEND(arena, module->symbols, &entity->symbol);
    }
    FOR_EACH (entity, storage->entities) {
        struct lexer lexer = {.arena = arena, .log = log, .status = status, .name = entity->unit->name};
        struct ptx_symbol *symbol = &entity->symbol;
        for (uint32_t index = 0; index < symbol->relocations.count; index++) {
            const struct ptx_symbol **target = &symbol->relocations.items[index].target;
            *target = &ptx_resolve(storage, &lexer, entity->place, (const struct entity *)*target)->symbol;
            storage->address_taken[(*target)->index] = true;
        }
        struct entity *definition = entity->alias ? entity->alias : entity;
        if (definition->symbol.is_external)
            continue;
        if (symbol->space == PTX_SPACE_CONSTANT)
            place_constant(module, &lexer, entity);
        void **found = map_place(arena, &storage->findable, entity->place.start, entity->place.length);
        if (!*found || entity->linkage != LINKAGE_PRIVATE)
            *found = &definition->symbol;
    }
}
