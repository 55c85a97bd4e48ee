/* Makes a tier's version: lane analysis, LLVM text, then the cache or the compiler. */
#pragma once
#include "engine/jit/tiers.h"

/* The tier's stage says how far to go: STAGE_SEARCHING stops at the cache. Its stage is then moved on. */
struct compilation {
    struct kernel *kernel;
    struct variant *variant;
    bool masked;
};

void compile_now(struct compilation compilation);
/* On a thread of its own. */
void compile_later(struct compilation compilation);
void version_destroy(struct version *version);
