#include "engine/builtins/services.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "engine/builtins/heap.h"
#include "engine/builtins/output.h"

#define FROZEN (UINT64_C(1) << 63)

/* As an H100's driver adjusts what it is asked for. */
static const struct {
    uint64_t least, most, step;
} ranges[SERVICES_LIMIT_COUNT] = {
    [SERVICES_PRINTF_SIZE] = {512 << 10, UINT64_C(2) << 30, 256},
    [SERVICES_HEAP_SIZE] = {4 << 20, 17681179680, 64 << 10},
};

struct services *services_create(struct services_host host)
{
    struct services *services = malloc(sizeof *services);
    if (!services)
        return NULL;
    *services = (struct services){
        .host = host,
        .limits = {[SERVICES_PRINTF_SIZE] = 8650752, [SERVICES_HEAP_SIZE] = 8 << 20},
        .output = output_create(),
        .heap = heap_create(),
    };
    if (services->output && services->heap)
        return services;
    services_destroy(services);
    return NULL;
}

void services_destroy(struct services *services)
{
    if (!services)
        return;
    output_destroy(services->output);
    heap_destroy(services->heap);
    free(services);
}

void services_flush(struct services *services)
{
    output_flush(services->output);
}

uint64_t services_limit(const struct services *services, enum services_limit limit)
{
    return services->limits[limit] & ~FROZEN;
}

bool services_set_limit(struct services *services, enum services_limit limit, uint64_t value)
{
    value = value < ranges[limit].most ? round_up(MAXIMUM(value, ranges[limit].least), ranges[limit].step) : UINT64_MAX;
    value = MINIMUM(value, ranges[limit].most);
    uint64_t old = services->limits[limit];
    while (!(old & FROZEN))
        if (atomic_compare_exchange_weak(&services->limits[limit], &old, value))
            return true;
    return false;
}

uint64_t services_freeze_limit(struct services *services, enum services_limit limit)
{
    return atomic_fetch_or(&services->limits[limit], FROZEN) & ~FROZEN;
}
