/* What cusim says to the user, on standard error. */
#pragma once
#include "base/common.h"

/* Writes "cusim: TEXT\n" in one piece, unless CUSIM_QUIET is set. TEXT names the cause and then the fix. */
PRINTF_LIKE(1, 2) void message(const char *format, ...);
