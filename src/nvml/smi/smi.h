/* nvidia-smi, as a client of NVML. */
#pragma once
#include <nvml.h>

#include "base/common.h"

struct value {
    char text[128]; /* Empty if the GPU has no such value. */
};

/* Something that --query-gpu or --query-compute-apps can ask for. */
struct field {
    const char *name, *alias, *unit;
    struct value (*read)(nvmlDevice_t device); /* NULL for what a simulated GPU never has. */
};

/* Each ends with a row that has no name. */
extern const struct field gpu_fields[], process_fields[];

/* NULL if there is none of that name. */
const struct field *field_find(const struct field *fields, const char *name);
/* Of a GPU field that exists. */
struct value field_value(const char *name, nvmlDevice_t device);
struct value cuda_version(void);

void print_table(const nvmlDevice_t *devices, unsigned count);
