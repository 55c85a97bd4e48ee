/* A call's arguments and result as JSON, by their descriptions (api/description.h). */
#pragma once
#include "events/events.h"
#include "records/record.h"

/* Adds "arguments", "result" and, if the call is about one, "kernel". The call has finished. */
void values_add(json_t *record, const struct call_event *call, const void *result, int status, bool is_outermost);
/* For a driver call that is not shown. Only such a call can tell which kernel the runtime's call is about. */
void values_note_kernel(const struct call_event *call, int status);
