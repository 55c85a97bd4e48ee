#pragma once

/* A C++ symbol as its source has it, for the caller to free. NULL for any other name. */
char *demangle(const char *symbol);
