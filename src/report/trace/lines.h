/* A call's record as a line of text. */
#pragma once
#include "base/text.h"
#include "records/record.h"

/* Appends the line. It says whose it is, unless that is the main thread of the process `first`. */
void line_of_call(struct text *text, const json_t *call, int64_t first);
