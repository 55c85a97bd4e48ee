/* Passing driver calls to another driver, which does the work (CUSIM_FORWARD). See CALL_MAY_FORWARD. */
#pragma once
#include "events/events.h"

bool forward_takes(const struct call_event *call);
/* The other driver's function, or NULL. `kept` remembers it. */
void *forward_begin(const struct call_event *call, void *_Atomic *kept);
/* The status of a call that has no such function. */
int forward_failure(void);
/* Finishes the call, and returns its status. */
int forward_end(const struct call_event *call, int status);
