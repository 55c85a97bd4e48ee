/* A few compiler processes, each started on need and used for one module after another. */
#pragma once
#include "base/text.h"

enum { MOST_COMPILERS = 4 };

/* Waits for a free compiler and for its answer. `object` must be empty. On failure `log` says why. */
bool compilers_run(const char *module, size_t length, struct text *object, struct text *log);
