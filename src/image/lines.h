/* A cubin's line tables. They are DWARF 2, but under names and relocations that libdw does not follow. */
#pragma once
#include "image/cubin.h"

struct line_row {
    uint64_t place; /* The section of code << 32 | the offset in it. */
    uint32_t file;  /* Among the table's files, from 1. 0 if none is named. */
    uint32_t line;
    uint32_t caller; /* The row at which this one's function was inlined, from 1, or 0. */
};

struct line_table {
    LIST(const char *) files;
    LIST(struct line_row) rows;
};

/* Empty if the section is absent. A damaged table gives the rows before the damage: code runs without them. */
struct line_table lines_read(struct arena *arena, const struct cubin *cubin, const char *section_name);
