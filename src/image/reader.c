#include "image/reader.h"

#include "base/host_access.h"

enum image_status reader_try(struct reader *reader, void (*job)(void *data), void *data)
{
    if (arena_try(reader->arena, job, data) == ARENA_OUT_OF_MEMORY) {
        text_format(reader->log, "the host ran out of memory");
        reader->failure = IMAGE_OUT_OF_MEMORY;
    }
    return reader->failure;
}

void reader_fail(struct reader *reader, enum image_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(reader->log, format, arguments);
    va_end(arguments);
    reader->failure = status;
    arena_abandon(reader->arena);
}

struct bytes reader_slice(struct reader *reader, struct bytes whole, uint64_t offset, uint64_t size, const char *what)
{
    size_t room = MINIMUM(whole.size, MINIMUM((size_t)PTRDIFF_MAX, UINTPTR_MAX - (uintptr_t)whole.start));
    if (offset > room || size > room - offset)
        reader_fail(reader, IMAGE_DAMAGED, "%s is cut short", what);
    return (struct bytes){whole.start + offset, size};
}

struct bytes reader_fetch(struct reader *reader, struct bytes whole, uint64_t offset, uint64_t size, const char *what)
{
    if (size > GIB(IMAGE_LIMIT_GIB))
        reader_fail(reader, IMAGE_DAMAGED, "%s claims %zu bytes, and the limit is %d GiB", what, (size_t)size,
                    IMAGE_LIMIT_GIB);
    struct bytes part = reader_slice(reader, whole, offset, size, what);
    if (!host_can_access(part.start, part.size, false))
        reader_fail(reader, IMAGE_DAMAGED, "%s lies in memory that cannot be read", what);
    return part;
}

struct bytes reader_text(struct reader *reader, struct bytes whole)
{
    size_t length = 0;
    while (length < whole.size) {
        size_t step = MINIMUM(rest_of_page((uintptr_t)whole.start + length), whole.size - length);
        size_t found = strnlen(reader_fetch(reader, whole, length, step, "the text").start, step);
        length += found;
        if (found < step)
            break;
        if (length > GIB(IMAGE_LIMIT_GIB))
            reader_fail(reader, IMAGE_DAMAGED, "the text is longer than the limit of %d GiB", IMAGE_LIMIT_GIB);
    }
    return (struct bytes){whole.start, length};
}
