/* A hash table in an arena, from byte strings to pointers. */
#pragma once
#include "base/arena.h"

/* Zero-initialized, it is empty. */
struct map {
    struct map_entry *entries;
    uint32_t count, capacity;
};

/* NULL if the key is absent. */
void *map_find(const struct map *map, const void *key, size_t length);
/* Where the key's value is kept, NULL at first. Valid until the next call. The key is copied. */
void **map_place(struct arena *arena, struct map *map, const void *key, size_t length);
