/* Printing calls from inside the program's process, when no command is there to do it. */
#pragma once
#include "records/record.h"

/* From any thread. */
void trace_inside(json_t *record);
