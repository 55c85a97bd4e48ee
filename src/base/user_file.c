#include "base/user_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_SOURCE = 64 << 20 };

enum user_file_outcome user_file_read(const char *path, size_t largest, struct text *text)
{
    FILE *file = text_resize(text, largest + 1) ? fopen(path, "re") : NULL;
    if (!file)
        return USER_FILE_UNREADABLE;
    size_t size = fread(text->characters, 1, largest + 1, file);
    int failure = ferror(file) ? errno : 0;
    (void)fclose(file);
    text_resize(text, size);
    errno = failure;
    if (failure)
        return USER_FILE_UNREADABLE;
    if (size > largest)
        return USER_FILE_TOO_LARGE;
    return memchr(text->characters, '\0', size) ? USER_FILE_NOT_TEXT : USER_FILE_READ;
}

FILE *user_file_open_source(const char *path)
{
    struct stat status;
    bool is_source = !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size <= LARGEST_SOURCE;
    return is_source ? fopen(path, "re") : NULL;
}

char *user_file_line(const char *path, int64_t number)
{
    FILE *file = number > 0 ? user_file_open_source(path) : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    size_t size;
    while (number && getline(&line, &size, file) >= 0)
        number--;
    (void)fclose(file);
    if (!number)
        return line;
    free(line);
    return NULL;
}

char *skip_byte_order_mark(char *text)
{
    size_t length = strlen(BYTE_ORDER_MARK);
    return strncmp(text, BYTE_ORDER_MARK, length) ? text : text + length;
}

char *trim_blanks(char *text)
{
    static const char blanks[] = " \t\r\f\v";
    text += strspn(text, blanks);
    for (char *end = text + strlen(text); end > text && strchr(blanks, end[-1]);)
        *--end = '\0';
    return text;
}
