/* The tracer writes a record of each call, and for a timeline also of work, memory and NVTX ranges.
 * docs/trace.md lists the fields of a call. */
#pragma once
#include "records/record.h"

/* `render` gets the records that no command takes. */
void trace_subscribe(void (*render)(json_t *record));
/* Puts our functions into the tables of one copy of NVTX. False if it should do without. */
bool trace_attach_nvtx(const void *(*get_table)(uint32_t identifier));
