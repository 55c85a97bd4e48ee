/* What the built-ins keep for each context. Every function is thread-safe. */
#pragma once
#include "base/common.h"

/* What the built-ins ask of the driver. They call it on a worker, in the middle of a launch. */
struct services_host {
    void *context;
    /* The address of new device memory, aligned to 256 bytes, or 0. The context owns it. */
    uint64_t (*allocate)(void *context, uint64_t size);
};

enum services_limit { SERVICES_PRINTF_SIZE, SERVICES_HEAP_SIZE, SERVICES_LIMIT_COUNT };

struct services {
    struct services_host host;
    _Atomic uint64_t limits[SERVICES_LIMIT_COUNT];
    struct output *output; /* Of printf and assert. */
    struct heap *heap;
    struct texture_table *_Atomic textures; /* The driver's, or NULL. */
};

/* With CUDA's default limits. NULL if memory ran out. */
struct services *services_create(struct services_host host);
/* No launch may be unfinished. What was not flushed is lost. */
void services_destroy(struct services *services);

/* Hands what kernels have printed to stdout, and their failed assertions to stderr. One atomic load if there is none.
 * Call it on the program's thread, wherever a GPU's driver flushes, and also after a fault. */
void services_flush(struct services *services);

uint64_t services_limit(const struct services *services, enum services_limit limit);
/* The value is rounded and clamped as by a GPU's driver. False once a kernel has used the service. */
bool services_set_limit(struct services *services, enum services_limit limit, uint64_t value);
/* For the built-ins: the limit, which can no longer be set. */
uint64_t services_freeze_limit(struct services *services, enum services_limit limit);
