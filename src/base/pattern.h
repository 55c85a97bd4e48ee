/* The regular expressions by which users choose functions and kernels, and patterns of paths. */
#pragma once
#include <regex.h>

#include "base/text.h"

/* NULL matches everything. False, with the reason, if it is none; `example` is shown then. */
bool pattern_compile(regex_t *pattern, const char *text, const char *example, struct text *error);

/* False, with the reason, if --kernel is no regular expression. */
bool kernel_choice_is_valid(struct text *error);
/* Whether --kernel matches this symbol, or its name in the source. All are chosen unless it is given and valid. */
bool kernel_is_chosen(const char *symbol);

/* These patterns are the shell's. */
bool path_matches_any(const char *const *patterns, size_t count, const char *path);
/* Whether this is a file of the toolkit or the system, and not the user's. It may ask the file system. */
bool source_is_of_library(const char *file);
