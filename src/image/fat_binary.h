/* nvcc's container of images for several targets, and the wrapper that a program registers. */
#pragma once
#include "image/reader.h"

#define FAT_BINARY_MAGIC "\x50\xed\x55\xba"
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"

enum compression { COMPRESSION_NONE, COMPRESSION_LZ4, COMPRESSION_ZSTD };

struct fat_entry {
    struct image_target target;
    const char *source; /* The name of the file that it was compiled from, or NULL. */
    enum compression compression;
    struct bytes stored;
    uint64_t size; /* After decompression. */
};

struct fat_binary {
    size_t size;
    LIST(struct fat_entry) entries; /* Without kinds that we do not know. */
};

struct fat_wrapper {
    struct fat_binary linked;
    LIST(struct fat_binary) objects; /* With -rdc, what was linked: one for each object file. */
};

/* These two read headers only. */
struct fat_binary fat_binary_read(struct reader *reader, struct bytes bytes);
struct fat_wrapper fat_wrapper_read(struct reader *reader, struct bytes bytes);

struct bytes fat_entry_contents(struct reader *reader, const struct fat_entry *entry);
