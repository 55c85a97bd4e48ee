/* The options of a run, read once from the CUSIM_ variables. */
#pragma once
#include "base/common.h"

enum engine_choice { ENGINE_AUTO, ENGINE_INTERPRETER, ENGINE_JIT };

struct settings {
    const char *device; /* A model's name, or the path of a file that describes one. */
    uint32_t devices;
    uint64_t memory; /* 0: the model's own. */
    enum engine_choice engine;
    uint32_t threads; /* 0: as many as the process may use. */
    bool shuffle;
    uint64_t shuffle_seed;
    bool quiet, stats;
    const char *dump;  /* A folder for the IR and the LLVM text of each kernel, or NULL. */
    const char *error; /* Why a variable's value was refused, or NULL. */
};

const struct settings *settings(void);
