/* The tables of a cubin. Its instructions are never looked at. */
#pragma once
#include "image/reader.h"

#define CUBIN_PTX_SECTION ".nv_debug_ptx_txt" /* In a linked cubin, one for each unit, with a suffix. */

struct cubin_section {
    const char *name;
    uint32_t type, info;
    struct bytes bytes;
};

struct cubin_symbol {
    const char *name;
    uint32_t section;
    uint64_t value;
};

struct cubin {
    struct image_target target;
    LIST(struct cubin_section) sections; /* By index, as are the symbols. */
    LIST(struct cubin_symbol) symbols;
};

size_t cubin_measure(struct reader *reader, struct bytes bytes);
struct cubin cubin_read(struct reader *reader, struct bytes bytes);

/* NULL if there is none. */
const struct cubin_section *cubin_find_section(const struct cubin *cubin, const char *name);
bool cubin_section_begins(const struct cubin_section *section, const char *prefix);
/* Whether it defines no function and no variable. */
bool cubin_is_empty(const struct cubin *cubin);
/* Adds a struct image_kernel for each function, by name. */
void cubin_list_kernels(const struct cubin *cubin, struct arena *arena, struct map *kernels);
