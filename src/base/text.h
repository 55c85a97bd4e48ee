/* Text that grows on the heap. */
#pragma once
#include <stdarg.h>

#include "base/common.h"

/* Zero-initialized, it is empty. When memory runs out it keeps what it has and is marked as truncated. */
struct text {
    char *characters;
    size_t length, capacity;
    bool truncated;
};

void text_append(struct text *text, const char *characters, size_t length);
PRINTF_LIKE(2, 3) void text_format(struct text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_format_list(struct text *text, const char *format, va_list arguments);
/* Makes it this long, for the caller to fill. False if memory ran out. */
bool text_resize(struct text *text, size_t length);
void text_release(struct text *text);

static inline const char *text_string(const struct text *text)
{
    return text->characters ? text->characters : "";
}
