/* The records that only a timeline needs. */
#pragma once
#include "records/record.h"

bool trace_has_timeline(void);
void work_subscribe(void);
/* Sends a record that is of use only to the command, and releases it. */
void trace_send(json_t *record);
