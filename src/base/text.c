#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(struct text *text, size_t length)
{
    if (text->truncated)
        return false;
    if (text->length + length < text->capacity)
        return true;
    size_t capacity = 2 * (text->length + length) + 128;
    char *larger = realloc(text->characters, capacity);
    text->truncated = !larger;
    if (larger) {
        text->characters = larger;
        text->capacity = capacity;
    }
    return larger;
}

void text_append(struct text *text, const char *characters, size_t length)
{
    if (!make_room(text, length))
        return;
    memcpy(text->characters + text->length, characters, length);
    text->length += length;
    text->characters[text->length] = '\0';
}

void text_format_list(struct text *text, const char *format, va_list arguments)
{
    char short_text[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(short_text, sizeof short_text, format, arguments);
    if (length < 0)
        text->truncated = true;
    else if ((size_t)length < sizeof short_text)
        text_append(text, short_text, length);
    else if (make_room(text, length))
        text->length += vsnprintf(text->characters + text->length, (size_t)length + 1, format, again);
    va_end(again);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

bool text_resize(struct text *text, size_t length)
{
    if (!make_room(text, length - MINIMUM(length, text->length)))
        return false;
    text->length = length;
    text->characters[length] = '\0';
    return true;
}

void text_release(struct text *text)
{
    free(text->characters);
    *text = (struct text){0};
}
