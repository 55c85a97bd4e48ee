/* From the text of an LLVM module to code in this process, through the disk cache and the compiler process. */
#pragma once
#include "base/text.h"

/* The module names no target: it is compiled for this CPU, with its widest vectors. It defines the one external
 * function `run`, and refers to no symbol but its own and what LLVM itself may call (memcpy, fmaf and the like). */
struct native_code {
    void (*run)(void);
    void *mapping;
    size_t size;
};

/* Looks in the disk cache only: never starts LLVM. `name` is the code's name for profilers. */
bool native_find(const char *module, size_t length, const char *name, struct native_code *code);
/* Compiles, fills the cache and loads. Blocks meanwhile; thread-safe. On failure `log` says why. */
bool native_compile(const char *module, size_t length, const char *name, struct native_code *code, struct text *log);
void native_release(struct native_code *code);
