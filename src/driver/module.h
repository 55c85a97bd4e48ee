/* A module is a library in one context, where its variables and functions have addresses. */
#pragma once
#include "driver/library.h"

struct module {
    struct object object;
    struct library *library;
    bool owns_library; /* It was loaded as a module, and nothing else knows that library. */
    struct link library_link;
    struct range code;       /* The addresses of its functions. They are never used again, and hold no memory. */
    struct allocation *data; /* The memory behind its variables, or NULL. */
    uint64_t constant_bank;
    /* These are by symbol index. */
    uint64_t *addresses;
    struct allocation **variables;
    struct function **functions; /* Made on demand. */
    struct chain references;     /* To textures and surfaces. */
};

/* A kernel of a module: what a CUfunction stands for. */
struct function {
    struct object object;
    struct module *module;
    struct entry *entry;
    struct preferences preferences;
    bool is_loaded;
    struct staged_launch *staged; /* For cuLaunch and its kin, or NULL. */
};

extern const struct object_class function_class;

CUresult module_get(CUmodule handle, struct module **module);
/* The library's module in a context. It is loaded if need be. */
CUresult module_of(struct library *library, struct context *context, struct module **result);
CUresult module_function(struct module *module, const struct ptx_symbol *symbol, struct function **function);
CUresult module_variable(const struct module *module, const char *name, bool managed_only, CUdeviceptr *address,
                         size_t *size);
/* The loaded module that has a function at this address, or NULL. */
struct module *module_at(uint64_t address, const struct ptx_symbol **symbol);

/* Takes a CUfunction, or a CUkernel that it looks up in `context`: NULL for the current one. It is measured. */
CUresult function_get(CUfunction handle, struct context *context, struct function **function);
/* With what the program has set on the function or on its kernel. */
int function_attribute(const struct function *function, CUfunction_attribute attribute);
/* The cluster's shape that it must be launched with, or zeros. */
void function_cluster(const struct function *function, uint32_t cluster[3]);
uint32_t function_largest_cluster(const struct function *function);
/* The cluster's shape in a launch, or zeros. */
CUresult launch_cluster(const struct function *function, const CUlaunchConfig *config, uint32_t cluster[3]);
/* How many of its blocks one multiprocessor holds. */
uint32_t function_occupancy(const struct function *function, uint32_t threads, uint64_t dynamic_shared_size);
