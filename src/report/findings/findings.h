/* The findings of all processes of a program, with their places in the source. Those of the same lines are one.
 *
 * A finding has the shape that docs/check.md gives for JSON. */
#pragma once
#include "base/text.h"
#include "records/record.h"

struct findings {
    json_t *merged;   /* By what makes them one, in the order in which they came. */
    json_t *numbered; /* The same, by the process and the number that it gave them. */
    json_t *suppressions;
    bool has_process, has_kernel; /* Some process was checked, and some kernel looked into. */
};

/* False, with the reason, if the settings name a kind or a file of suppressions that cannot be used. */
bool findings_begin(struct findings *findings, struct text *error);
/* Returns the finding if it is a new one, and is not suppressed. */
const json_t *findings_take(struct findings *findings, const json_t *record);
/* A new list of those that stand, leaks last. */
json_t *findings_list(const struct findings *findings, size_t *suppressed);
