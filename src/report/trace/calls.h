/* Chooses the calls that the settings ask for, and puts them in reading order: each before those beneath it. */
#pragma once
#include <regex.h>

#include "base/text.h"
#include "records/record.h"

struct calls {
    /* Gets an array: a call of the program, then any beneath it. */
    void (*show)(const json_t *calls, void *data);
    void *data;
    regex_t only;
    json_t *threads; /* For each that is inside a call: its "entered" record, and the calls "beneath" it so far. */
};

/* False, with the reason, if the settings' pattern is none. */
bool calls_start(struct calls *calls, struct text *error);
/* Ignores records that are not about calls. */
void calls_take(struct calls *calls, json_t *record);
/* A new array with a record for each call that has not returned. */
json_t *calls_unfinished(const struct calls *calls);
