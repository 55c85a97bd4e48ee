/* Maps an object file that our compiler wrote. Its pages are writable while it is linked, and executable only after. */
#pragma once
#include "engine/jit/native.h"

/* The object is trusted: it comes from the compiler, or from the cache with its checksum. */
bool loader_load(const struct text *object, const char *name, struct native_code *code, struct text *log);
