/* Records as a timeline in Chrome's Trace Event Format, written as they come. */
#pragma once
#include <stdio.h>

#include "records/record.h"

struct timeline {
    FILE *file;
    int64_t origin, last_id;
    bool has_events;
    json_t *processes; /* What is known of each, by pid. */
};

void timeline_start(struct timeline *timeline, FILE *file, int64_t origin);
void timeline_take(struct timeline *timeline, json_t *record);
/* Work and ranges that are still open end here. */
void timeline_finish(struct timeline *timeline);
