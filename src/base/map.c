#include "base/map.h"

#include <string.h>
#include <xxhash.h>

struct map_entry {
    const void *key;
    void *value;
    uint32_t length, hash;
};

static struct map_entry *probe(const struct map *map, const void *key, size_t length, uint32_t hash)
{
    for (uint32_t index = hash;; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->length == length && !memcmp(entry->key, key, length)))
            return entry;
    }
}

static void grow(struct arena *arena, struct map *map)
{
    struct map larger = {.count = map->count, .capacity = MAXIMUM(2 * map->capacity, 8)};
    larger.entries = NEW_ARRAY(arena, struct map_entry, larger.capacity);
    for (uint32_t index = 0; index < map->capacity; index++) {
        struct map_entry *entry = &map->entries[index];
        if (entry->key)
            *probe(&larger, entry->key, entry->length, entry->hash) = *entry;
    }
    *map = larger;
}

void *map_find(const struct map *map, const void *key, size_t length)
{
    return map->count ? probe(map, key, length, XXH3_64bits(key, length))->value : NULL;
}

void **map_place(struct arena *arena, struct map *map, const void *key, size_t length)
{
    if (map->count >= map->capacity / 2)
        grow(arena, map);
    uint32_t hash = XXH3_64bits(key, length);
    struct map_entry *entry = probe(map, key, length, hash);
    if (!entry->key) {
        *entry = (struct map_entry){.key = arena_copy(arena, key, length), .length = length, .hash = hash};
        map->count++;
    }
    return &entry->value;
}
