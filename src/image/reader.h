/* What the readers of every format share. They run inside arena_try(), and abandon it on bad input. */
#pragma once
#include <string.h>

#include "image/bounds.h"
#include "image/image.h"

struct bytes {
    const char *start;
    size_t size;
};

struct reader {
    struct arena *arena;
    struct text *log;
    enum image_status failure;
    uint64_t decompressed;
};

/* arena_try() for a job that uses this reader. */
enum image_status reader_try(struct reader *reader, void (*job)(void *data), void *data);
PRINTF_LIKE(3, 4) _Noreturn void reader_fail(struct reader *reader, enum image_status status, const char *format, ...);

/* A part of `whole`, which is not touched. `what` names it if it does not fit. */
struct bytes reader_slice(struct reader *reader, struct bytes whole, uint64_t offset, uint64_t size, const char *what);
/* The same, once the part is known to be mapped: a header may claim more than the program has. */
struct bytes reader_fetch(struct reader *reader, struct bytes whole, uint64_t offset, uint64_t size, const char *what);
/* Up to the first NUL, or all of it. */
struct bytes reader_text(struct reader *reader, struct bytes whole);

/* Copies an object out of bytes of any alignment. */
#define READ_AT(reader, whole, offset, object, what) \
    memcpy(&(object), reader_fetch(reader, whole, offset, sizeof(object), what).start, sizeof(object))
