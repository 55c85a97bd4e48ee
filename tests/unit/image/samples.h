/* Images laid out as nvcc lays them out. Release each with text_release(). */
#pragma once
#include "image/fat_binary.h"

struct sample_entry {
    struct image_target target;
    enum compression compression;
    const char *ptx; /* The entry's text or, in a cubin, the text inside it, if any. */
    bool is_empty_cubin;
};

enum { SAMPLE_REGISTERS = 23, SAMPLE_FRAME_SIZE = 160 };

/* With the kernel `k`. Its line tables put line 4 of the PTX at a.cu:7, and line 6 at b.h:30 inlined at a.cu:9. */
struct text sample_cubin(struct sample_entry entry);
/* The list ends with an architecture of 0. */
struct text sample_fat_binary(const struct sample_entry *entries);
