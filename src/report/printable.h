/* The program's own text, made fit for a line of a report. */
#pragma once
#include "base/text.h"

/* No control character stays one. */
void line_append(struct text *text, const char *string);
/* Of UTF-8. */
bool continues_character(char byte);
/* How much of its first line fits in `most` bytes, in whole characters. */
size_t length_of_start(const char *line, size_t most);
