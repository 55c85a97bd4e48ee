/* From the profiler's records to one profile, in the JSON that docs/profile.md describes. Every other form of the
 * report is made from that. */
#pragma once
#include "base/map.h"
#include "report/profile/memory.h"

/* Zero-initialized, it is empty. It grows with the kernels and their lines, and not with the launches. */
struct gathering {
    struct arena arena;
    bool lacked_memory;
    json_t *device;
    struct map kernels_by_identity;
    LIST(struct kernel_sums *) kernels;
    int64_t lost_launches;
    struct memory_history memory;
};

/* `data` is a struct gathering. */
void gathering_take(json_t *record, void *data);
/* NULL if memory ran out. `device` must be set, by a record or by the caller. */
json_t *gathering_finish(struct gathering *gathering, const char *program);
