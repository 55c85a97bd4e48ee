#include "report/printable.h"

#include <string.h>

void line_append(struct text *text, const char *string)
{
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            text_format(text, "\\u%04x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            text_format(text, "\\x%02x", *at);
        else
            text_append(text, (const char *)at, 1);
    }
}

bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

size_t length_of_start(const char *line, size_t most)
{
    size_t length = MINIMUM(strcspn(line, "\r\n"), most);
    while (length && continues_character(line[length]))
        length--;
    return length;
}
