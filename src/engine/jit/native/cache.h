/* Object files on disk, shared by processes without locks. Whatever goes wrong is only a miss. */
#pragma once
#include <xxhash.h>

#include "base/text.h"

struct cache {
    const char *folder; /* NULL: there is no cache. */
    uint64_t limit;
};

/* The one that the settings name. */
const struct cache *cache_configured(void);

/* `object` must be empty, and stays so on a miss. */
bool cache_read(const struct cache *cache, XXH128_hash_t key, struct text *object);
void cache_write(const struct cache *cache, XXH128_hash_t key, const struct text *object);
