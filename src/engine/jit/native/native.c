#include "engine/jit/native.h"

#include <pthread.h>

#include "engine/jit/native/cache.h"
#include "engine/jit/native/compilers.h"
#include "engine/jit/native/cpu.h"
#include "engine/jit/native/loader.h"
#include "engine/jit/native/recipe.h"

/* Of all but the module that decides what code comes out. */
static XXH128_hash_t surroundings;

static void hash_surroundings(void)
{
    struct text facts = {0};
    text_format(&facts, "%s\n%s\n%s\n%s\n", CUSIM_VERSION, CUSIM_LLVM_VERSION, RECIPE_PASSES, RECIPE_LEVEL);
    cpu_identify(&facts);
    surroundings = XXH3_128bits(facts.characters, facts.length);
    text_release(&facts);
}

static XXH128_hash_t key_of(const char *module, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_surroundings);
    XXH128_hash_t parts[] = {surroundings, XXH3_128bits(module, length)};
    return XXH3_128bits(parts, sizeof parts);
}

bool native_find(const char *module, size_t length, const char *name, struct native_code *code)
{
    struct text object = {0}, ignored = {0};
    bool found =
        cache_read(cache_configured(), key_of(module, length), &object) && loader_load(&object, name, code, &ignored);
    text_release(&object);
    text_release(&ignored);
    return found;
}

bool native_compile(const char *module, size_t length, const char *name, struct native_code *code, struct text *log)
{
    struct text object = {0};
    bool loaded = compilers_run(module, length, &object, log) && loader_load(&object, name, code, log);
    if (loaded)
        cache_write(cache_configured(), key_of(module, length), &object);
    text_release(&object);
    return loaded;
}
