/* Text files that users write, as their editors save them. */
#pragma once
#include <stdio.h>

#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum user_file_outcome {
    USER_FILE_READ,
    USER_FILE_UNREADABLE, /* errno says why. */
    USER_FILE_TOO_LARGE,
    USER_FILE_NOT_TEXT, /* It holds a zero byte, as UTF-16 does. */
};

/* Reads a whole file of at most `largest` bytes. The caller releases `text`, whatever the outcome. */
enum user_file_outcome user_file_read(const char *path, size_t largest, struct text *text);
/* Opens a source file to quote from. NULL unless it is a plain file of a size that a source can have. */
FILE *user_file_open_source(const char *path);
/* One line of such a file, counted from 1, for the caller to free. NULL if there is none. */
char *user_file_line(const char *path, int64_t number);

char *skip_byte_order_mark(char *text);
/* Cuts the blanks off both ends, in place. */
char *trim_blanks(char *text);
